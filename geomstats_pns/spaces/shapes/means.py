"""Mean shapes, and what alignment leaves open: their pose and their handedness."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import losses
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.mean import (
    MEAN_MAX_ITER,
    MEAN_TOL,
    Mean,
    MeanProblems,
    lowest_mean,
    squared_distances,
)
from geomstats_pns.fitting.multistart import N_MESH_STARTS, Minima
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rounding import HALF_DIGITS, LEAST_SPREAD
from geomstats_pns.fitting.rows import BLOCK_ENTRIES, Block, Rows
from geomstats_pns.fitting.scatter import PROBED_ROWS
from geomstats_pns.geometry import sphere
from geomstats_pns.spaces.shapes.nearest_rotations import nearest_rotations
from geomstats_pns.spaces.shapes.procrustes import (
    ShapeMap,
    align,
    as_landmarks,
    handedness,
    kendall_dist,
    overlap_matrix,
    same_hand,
    to_preshapes,
)

# In thousands of trials, no rival minimum arose until the cost was 0.6 of the mean's least inertia.
_DIFFUSE = 0.4
_MOST_STARTS = 48
_MOST_ROUNDS = 50
# A flat shape is its own mirror image, and its handedness is rounding error.
_FLAT = 1e-14


def procrustes_mean(preshapes: Rows, ambient_dim: int) -> Mean:
    """Return the full Procrustes mean: the shape of least mean squared sine of distance."""
    start = preshapes.first(_rough_mean, ambient_dim)
    found = mean_shapes(preshapes, squared_sines, start, ambient_dim, HALF_DIGITS)
    return found.only()


def kendall_mean(preshapes: Rows, start: ShapeMap, tol: float, max_iter: int) -> Mean:
    """Return the Fréchet mean in Kendall's shape space."""
    point, ambient_dim = start.mean.ravel(), start.ambient_dim
    mean = mean_shapes(preshapes, losses.squared_angles, point, ambient_dim, tol, max_iter)
    aligned = preshapes.view(_align, mean.point[0], ambient_dim)
    return replace(mean, variance=aligned.mean(squared_distances, mean.point)).only()


def aligned_to(preshapes: Rows, alignment: ShapeMap, precision: float) -> Directions:
    """Return the rows rotated to the alignment's mean, as points of a sphere."""
    width = alignment.n_inputs
    rows = preshapes.view(_align, alignment.mean.ravel(), alignment.ambient_dim)
    return Directions(rows.keep_if_small(width), width, precision, True, alignment.rigid_motions())


def mean_shapes(
    rows: Rows,
    loss: losses.CosineLoss,
    start: np.ndarray,
    ambient_dim: int,
    tol: float = MEAN_TOL,
    max_iter: int = MEAN_MAX_ITER,
) -> Mean:
    """Return the mean under each weight vector, from ``start`` and, if diffuse, other shapes."""

    def is_diffuse(found: Minima) -> np.ndarray:
        # The least moment of inertia is how firmly a mean fixes the rotation of a specimen.
        moments = np.linalg.eigvalsh(backend.gram(as_landmarks(found.point, ambient_dim)))
        return found.cost > _DIFFUSE * moments[:, :2].sum(axis=1) + LEAST_SPREAD

    def random_shapes(entries: Rows) -> np.ndarray:
        count = np.clip(
            BLOCK_ENTRIES // (2 * rows.n_rows * len(start)), N_MESH_STARTS, _MOST_STARTS
        )
        drawn = np.random.default_rng(0).standard_normal((count, len(start)))
        return np.tile(to_preshapes(drawn, ambient_dim), (entries.n_entries, 1, 1))

    problems = MeanProblems(rows, partial(to_shapes, loss, ambient_dim))
    starts, distance = (
        np.tile(start, (rows.n_entries, 1)),
        partial(kendall_dist, ambient_dim=ambient_dim),
    )
    return lowest_mean(problems, starts, is_diffuse, random_shapes, distance, tol, max_iter)


def _rough_mean(block: Block, ambient_dim: int) -> np.ndarray:
    head = backend.to_host(block.points[:PROBED_ROWS])
    return sphere.normalize(align(head, head[0], ambient_dim).sum(0))


def _align(points: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return align(points, backend.like(target, points), ambient_dim)


def principal_pose(point: np.ndarray, ambient_dim: int, reflect: bool) -> np.ndarray:
    """Return a shape's principal axes as rows, with signs that its pose does not change."""
    landmarks = as_landmarks(point, ambient_dim)
    axes = np.linalg.svd(landmarks, full_matrices=False)[2]
    along = axes @ landmarks.T
    axes *= np.where(sphere.inner(along, with_signs(along)) < 0, -1, 1)
    if not reflect:
        axes[-1] *= np.sign(np.linalg.det(axes))
    return axes


def among_specimens(
    point: np.ndarray, preshapes: Rows, ambient_dim: int, reflect: bool
) -> np.ndarray:
    """Turn a shape to the pose that is closest to the specimens as they lie."""
    return align(point, preshapes.sum(Block.sum), ambient_dim, reflect)


def of_one_hand(preshapes: Rows, target: np.ndarray, ambient_dim: int) -> Rows:
    """Return the specimens, each mirrored if that takes it closer to a flat ``target``."""
    return preshapes.view(_same_hand, target, ambient_dim)


def mean_of_either_hand(
    find_mean: Callable[[Rows], Mean], preshapes: Rows, ambient_dim: int
) -> Mean:
    """Mirror specimens towards the mean and find it again, until none changes hands."""
    target = preshapes.first(_first_row)
    for _ in range(_MOST_ROUNDS):
        rows = of_one_hand(preshapes, target, ambient_dim)
        mean = find_mean(rows)
        target = mean.point
        if not rows.sum(_count_mirrored, target, ambient_dim):
            return mean
    return Mean(mean.point, mean.variance, n_iter=mean.n_iter, converged=False)


def _first_row(block: Block) -> np.ndarray:
    return backend.to_host(block.points[0])


def _same_hand(block: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return same_hand(block, backend.like(target, block), ambient_dim)


def _count_mirrored(block: Block, target: np.ndarray, ambient_dim: int) -> Array:
    return (
        handedness(block.points, backend.like(target, block.points), ambient_dim) < -_FLAT
    ).sum()


def squared_sines(cosines: Array) -> tuple[Array, Array]:
    """Return the loss of a full Procrustes mean."""
    return 1 - cosines * cosines, cosines


def to_shapes(loss: losses.CosineLoss, ambient_dim: int, block: Block, shapes: np.ndarray) -> Array:
    """For each shape: the loss of the specimens when rotated to it, then their pull on it."""
    specimens, n_shapes = block.points, len(shapes)
    products = specimens @ overlap_matrix(backend.like(shapes, specimens), ambient_dim)
    rotations = nearest_rotations(products.reshape((-1, ambient_dim, ambient_dim)))
    rotations = rotations.reshape((len(specimens), n_shapes, -1))
    costs, slopes = loss(gs.einsum("npi,npi->pn", products.reshape(rotations.shape), rotations))
    # Each rotation is optimal, so its own change adds nothing to the gradient. This is the weighted
    # sum of the rotated specimens, without rotating any of them.
    mixed = specimens.T @ (rotations * block.weigh(slopes).T[..., None]).reshape(products.shape)
    mixed = mixed.reshape((-1, ambient_dim, n_shapes, ambient_dim, ambient_dim))
    pulls = gs.einsum("kipij->pkj", mixed).reshape((n_shapes, -1))
    return gs.concatenate([block.weigh(costs).sum(1)[:, None], pulls], axis=1)
