"""Mean shapes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import mean as means
from geomstats_pns.fitting.directions import Directions, hold_if_small
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import (
    ShapeMap,
    align,
    as_landmarks,
    kendall_dist,
    overlap_matrix,
    to_preshapes,
)
from geomstats_pns.geometry.rotations import nearest_rotations

_TOL, _ROUNDING = 1e-9, 1e-14
# In thousands of trials, no rival minimum arose until the cost was 0.6 of the mean's girth.
_DIFFUSE = 0.4
_FEWEST_STARTS, _MOST_STARTS, _SEARCHED_ENTRIES = 4, 48, 2**20

Loss = Callable[[Array], tuple[Array, Array]]
"""From the cosines of distances: each one's cost, and minus half its slope."""


def procrustes_mean(preshapes: Rows, ambient_dim: int) -> means.Mean:
    """Return the full Procrustes mean: the shape of least mean squared sine of distance."""
    rows, start = preshapes.weighted(None), preshapes.first(_rough_mean, ambient_dim)
    return _mean_shape(rows, _squared_sines, start, ambient_dim, _TOL, means.MAX_ITER)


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
    """Descend from ``start`` and, if the specimens are diffuse, from many other shapes too."""
    sums, width = partial(_aligned_sums, loss, ambient_dim), len(start)
    runs = [means.MeanRun(start, width)]
    means.descend(rows, sums, runs, tol, max_iter)
    if runs[0].cost > _DIFFUSE * _girth(runs[0].point, ambient_dim) + _ROUNDING:
        count = np.clip(_SEARCHED_ENTRIES // (rows.n_rows * width), _FEWEST_STARTS, _MOST_STARTS)
        starts = to_preshapes(np.random.default_rng(0).standard_normal((count, width)), ambient_dim)
        runs += [means.MeanRun(start, width) for start in starts]
        means.descend(rows, sums, runs[1:], tol, max_iter)
    return means.lowest_of(runs, partial(kendall_dist, ambient_dim=ambient_dim))


def _aligned_sums(
    loss: Loss, ambient_dim: int, pair: tuple[Array, Array], points: np.ndarray
) -> Array:
    """For each point: the weighted loss, then the pull of the specimens when rotated to it."""
    block, weights = pair
    weights, n_points = backend.like(weights, block), len(points)
    products = block @ overlap_matrix(backend.like(points, block), ambient_dim)
    rotations = nearest_rotations(products.reshape((-1, ambient_dim, ambient_dim)))
    rotations = rotations.reshape((len(block), n_points, -1))
    losses, slopes = loss(gs.einsum("npi,npi->np", products.reshape(rotations.shape), rotations))
    # Each rotation is optimal, so its own change adds nothing to the gradient. This is the weighted
    # sum of the rotated specimens, without rotating any of them.
    mixed = block.T @ (rotations * (slopes * weights[:, None])[..., None]).reshape(products.shape)
    mixed = mixed.reshape((-1, ambient_dim, n_points, ambient_dim, ambient_dim))
    pulls = gs.einsum("kipij->pkj", mixed).reshape((n_points, -1))
    return gs.concatenate([(weights @ losses)[:, None], pulls], axis=1)


def _girth(point: np.ndarray, ambient_dim: int) -> float:
    """Return a shape's least moment of inertia: how firmly it fixes the rotation of a specimen."""
    moments = np.linalg.eigvalsh(backend.gram(as_landmarks(point, ambient_dim)))
    return float(moments[:2].sum())


def _rough_mean(block: Array, ambient_dim: int) -> np.ndarray:
    head = backend.to_host(block[:256])
    return sphere.normalize(align(head, head[0], ambient_dim).sum(0))


def _align(block: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return align(block, backend.like(target, block), ambient_dim)


def _align_pair(
    pair: tuple[Array, Array], target: np.ndarray, ambient_dim: int
) -> tuple[Array, Array]:
    return _align(pair[0], target, ambient_dim), pair[1]


def _squared_sines(cosines: Array) -> tuple[Array, Array]:
    return 1 - cosines * cosines, cosines
