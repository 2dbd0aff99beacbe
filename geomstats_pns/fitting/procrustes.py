"""Mean shapes."""

from collections.abc import Callable
from dataclasses import replace

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import mean as means
from geomstats_pns.fitting.directions import Directions, hold_if_small
from geomstats_pns.fitting.linear import with_signs
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import ShapeMap, align, as_landmarks, overlaps
from geomstats_pns.geometry.rotations import nearest_rotations

_TOL = 1e-9

Loss = Callable[[Array], tuple[Array, Array]]
"""From the cosines of distances: each one's cost, and minus half its slope."""


def procrustes_mean(preshapes: Rows, ambient_dim: int) -> means.Mean:
    """Return the full Procrustes mean: the shape of least mean squared sine of distance."""
    start = preshapes.first(_first_row)
    return _mean_shape(
        preshapes.weighted(None), _squared_sines, start, ambient_dim, _TOL, means.MAX_ITER
    )


def kendall_mean(
    preshapes: Rows, start: ShapeMap, weights: Array | None, tol: float, max_iter: int
) -> means.Mean:
    """Return the Fréchet mean in Kendall's shape space."""
    rows, ambient_dim = preshapes.weighted(weights), start.ambient_dim
    mean = _mean_shape(rows, means.squared_angles, start.mean.ravel(), ambient_dim, tol, max_iter)
    aligned = rows.view(_align_pair, mean.point, ambient_dim)
    return replace(mean, variance=float(aligned.sum(means.squared_distances, mean.point)))


def aligned_to(preshapes: Rows, alignment: ShapeMap, precision: float) -> Directions:
    """Return the rows rotated to the alignment's mean, as points of a sphere."""
    width = alignment.n_inputs
    rows = preshapes.view(_align, alignment.mean.ravel(), alignment.ambient_dim)
    return Directions(hold_if_small(rows, width), width, precision, True, alignment.rigid_motions())


def _mean_shape(
    rows: Rows, loss: Loss, start: np.ndarray, ambient_dim: int, tol: float, max_iter: int
) -> means.Mean:
    def aligned_sums(pair: tuple[Array, Array], points: np.ndarray) -> Array:
        # Each rotation is optimal, so its own change adds nothing to the gradient.
        block, weights = pair
        products = overlaps(block, backend.like(points[0], block), ambient_dim)
        rotations = nearest_rotations(products).reshape((len(block), -1))
        losses, slopes = loss(sphere.inner(products.reshape(rotations.shape), rotations)[:, 0])
        weights = backend.like(weights, block)
        # The weighted sum of the rotated specimens, without rotating any of them.
        mixed = block.T @ (rotations * (slopes * weights)[:, None])
        pull = gs.einsum("kiij->kj", mixed.reshape((-1, *[ambient_dim] * 3)))
        return gs.concatenate([(losses @ weights)[None], pull.reshape(-1)])[None]

    run = means.MeanRun(start, len(start))
    means.descend(rows, aligned_sums, [run], tol, max_iter)
    point = _in_standard_pose(sphere.normalize(run.point), ambient_dim)
    return means.Mean(point, run.cost, True, run.n_iter, run.converged)


def _in_standard_pose(point: np.ndarray, ambient_dim: int) -> np.ndarray:
    """Turn a shape to its principal axes, so that it owes nothing to the pose of any specimen."""
    landmarks = as_landmarks(point, ambient_dim)
    axes = np.linalg.svd(landmarks, full_matrices=False)[2]
    along = axes @ landmarks.T
    axes[:-1] *= np.sign(sphere.inner(along[:-1], with_signs(along[:-1])) + 1e-300)
    axes[-1] *= np.sign(np.linalg.det(axes))
    return (landmarks @ axes.T).ravel()


def _first_row(block: Array) -> np.ndarray:
    return backend.to_host(block[0])


def _align(block: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return align(block, backend.like(target, block), ambient_dim)


def _align_pair(
    pair: tuple[Array, Array], target: np.ndarray, ambient_dim: int
) -> tuple[Array, Array]:
    return _align(pair[0], target, ambient_dim), pair[1]


def _squared_sines(cosines: Array) -> tuple[Array, Array]:
    return 1 - cosines * cosines, cosines
