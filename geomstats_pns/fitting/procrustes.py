"""Mean shapes."""

from dataclasses import replace
from functools import partial

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import losses
from geomstats_pns.fitting import mean as means
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.multistart import N_MESH_STARTS, Minima
from geomstats_pns.fitting.rounding import HALF_DIGITS, LEAST_SPREAD
from geomstats_pns.fitting.rows import BLOCK_ENTRIES, Block, Rows
from geomstats_pns.fitting.scatter import PROBED_ROWS
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import (
    ShapeMap,
    align,
    as_landmarks,
    kendall_dist,
    to_preshapes,
)

# In thousands of trials, no rival minimum arose until the cost was 0.6 of the mean's least inertia.
_DIFFUSE = 0.4
_MOST_STARTS = 48


def procrustes_mean(preshapes: Rows, ambient_dim: int) -> means.Mean:
    """Return the full Procrustes mean: the shape of least mean squared sine of distance."""
    start = preshapes.first(_rough_mean, ambient_dim)
    found = mean_shapes(preshapes, losses.squared_sines, start, ambient_dim, HALF_DIGITS)
    return found.only()


def kendall_mean(preshapes: Rows, start: ShapeMap, tol: float, max_iter: int) -> means.Mean:
    """Return the Fréchet mean in Kendall's shape space."""
    point, ambient_dim = start.mean.ravel(), start.ambient_dim
    mean = mean_shapes(preshapes, losses.squared_angles, point, ambient_dim, tol, max_iter)
    aligned = preshapes.view(_align, mean.point[0], ambient_dim)
    return replace(mean, variance=aligned.mean(means.squared_distances, mean.point)).only()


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
    tol: float = means.TOL,
    max_iter: int = means.MAX_ITER,
) -> means.Mean:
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

    problems = means.MeanProblems(rows, partial(losses.to_shapes, loss, ambient_dim))
    starts, distance = (
        np.tile(start, (rows.n_entries, 1)),
        partial(kendall_dist, ambient_dim=ambient_dim),
    )
    return means.lowest_mean(problems, starts, is_diffuse, random_shapes, distance, tol, max_iter)


def _rough_mean(block: Block, ambient_dim: int) -> np.ndarray:
    head = backend.to_host(block.points[:PROBED_ROWS])
    return sphere.normalize(align(head, head[0], ambient_dim).sum(0))


def _align(points: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return align(points, backend.like(target, points), ambient_dim)
