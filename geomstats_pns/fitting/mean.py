"""The Fréchet mean on a sphere."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.descent import Descent, race
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.circle import circle_mean

TOL = 1e-11
MAX_ITER = 500

Sums = Callable[[tuple[Array, Array], np.ndarray], Array]
"""For weighted rows and each of some points: the cost, then minus half its Euclidean gradient."""

_ROUNDING = 1e-14
_N_SCREENED, _N_STARTS = 128, 12
# Minima this far apart whose costs differ by less than _TIE are both means.
_APART, _TIE = 1e-3, 1e-11
# Below this, a variance from cosines has lost digits.
_TIGHT = 1e-4


@dataclass(frozen=True, eq=False)
class Mean:
    """A point of least mean squared distance to the rows."""

    point: np.ndarray
    variance: float
    is_unique: bool = True
    n_iter: int = 1
    converged: bool = True


class MeanRun(Descent):
    """Ends on a small gradient, which can be told long after the cost has stopped changing."""

    max_stalls = math.inf

    def __init__(self, start: np.ndarray, dim: int) -> None:
        super().__init__(start, np.zeros(len(start)), 0.0)
        self.dim, self.convexity = dim, 1.0

    def _first_inverse_hessian(self, cost: float) -> np.ndarray:
        # The Hessian's mean eigenvalue: each row bends the cost by 1 along its geodesic, and by
        # angle * cot(angle) across it.
        bend = max(self.convexity + (1 - self.convexity) / self.dim, 0.02)
        return self.curvatures + 0.5 / bend


def frechet_mean(data: Directions, weights: Array | None, tol: float, max_iter: int) -> Mean:
    """Return the point where the mean logarithm is shorter than ``tol``. ``weights`` sum to one.

    The squared angle is convex in its cosine. So at a critical point ``p``, with
    ``h = mean(angle * cot(angle))``, the cost at any ``q`` exceeds that at ``p`` by at least
    ``2 h (1 - p.q)``: a positive ``h`` proves that ``p`` is the one mean. Only without that proof
    are other starts tried.
    """
    if data.width == 2:
        return _on_circle(data.rows, weights)
    rows = data.rows.weighted(weights)
    runs = [MeanRun(sphere.normalize(rows.sum(_weighted_sum)), data.width - 1)]
    descend(rows, angle_sums, runs, tol, max_iter)
    if not (runs[0].converged and runs[0].convexity > 1e-9):
        half = np.random.default_rng(0).standard_normal((_N_SCREENED // 2, data.width))
        starts = sphere.normalize(np.concatenate([half, -half]))
        lowest = np.argsort(rows.sum(angle_sums, starts)[:, 0])[:_N_STARTS]
        runs += [MeanRun(start, data.width - 1) for start in starts[lowest]]
        descend(rows, angle_sums, runs[1:], tol, max_iter)

    mean = lowest_of(runs, sphere.dist)
    if mean.variance > _TIGHT:
        return mean
    return replace(mean, variance=float(rows.sum(squared_distances, mean.point)))


def lowest_of(runs: list[MeanRun], distance: Callable[[np.ndarray, np.ndarray], Array]) -> Mean:
    """Return the best of finished runs, and whether another did as well at some distance."""
    lowest_cost = min(run.cost for run in runs)
    ties = [run for run in runs if run.cost <= lowest_cost + _TIE]
    best = max(ties, key=lambda run: run.converged)
    is_unique = all(run is best or distance(run.point, best.point) < _APART for run in ties)
    return Mean(sphere.normalize(best.point), best.cost, is_unique, best.n_iter, best.converged)


def descend(rows: Rows, sums_of: Sums, runs: list[MeanRun], tol: float, max_iter: int) -> None:
    """Advance the runs, which share each pass over the weighted rows, until all have converged."""

    def advance(live: list[MeanRun]) -> None:
        points = sphere.normalize(np.array([run.trial for run in live]))
        for run, point, sums in zip(live, points, rows.sum(sums_of, points), strict=True):
            cost, pull = sums[0], sums[1:]
            run.convexity = pull @ point
            mean_log = pull - run.convexity * point
            accepted = run.update(cost, -2 * mean_log, _ROUNDING)
            run.converged |= accepted and bool(mean_log @ mean_log < tol**2)

    # Each run has a field to itself, since one that only ties with the best must finish too.
    race([[run] for run in runs], advance, max_iter)


def _weighted_sum(pair: tuple[Array, Array]) -> Array:
    block, weights = pair
    return backend.like(weights, block) @ block


def angle_sums(pair: tuple[Array, Array], points: np.ndarray) -> Array:
    """For each point: the weighted sum of squared angles, then of ``angle / sin(angle) * row``."""
    block, weights = pair
    cosines = backend.transposed_product(block, points.T)
    squares, stretches = squared_angles(cosines)
    weights = backend.like(weights, cosines)
    pulls = backend.to_backend(backend.like(stretches * weights, block) @ block)
    return gs.concatenate([sphere.inner(squares, weights), pulls], axis=1)


def squared_angles(cosines: Array) -> tuple[Array, Array]:
    """Return the squared angles, and minus half their slope in the cosine: ``angle / sine``."""
    sines = gs.sqrt(abs(1 - cosines * cosines) + 1e-30)
    angles = gs.arctan2(sines, cosines)
    return angles * angles, angles / sines


def squared_distances(pair: tuple[Array, Array], point: np.ndarray) -> Array:
    """Return the weighted sum of squared angles to a point, exact even where they are tiny."""
    block, weights = pair
    if sparse.issparse(block):
        return angle_sums(pair, point[None])[0, 0]
    return sphere.dist(block, backend.like(point, block)) ** 2 @ backend.like(weights, block)


def _on_circle(rows: Rows, weights: Array | None) -> Mean:
    angles = rows.gather(_longitudes)
    shares = None if weights is None else backend.like(weights, angles)
    angle, is_unique = circle_mean(angles, shares)
    point = np.array([math.cos(angle), math.sin(angle)])
    return Mean(point, float(rows.weighted(weights).sum(squared_distances, point)), is_unique)


def _longitudes(block: Array) -> Array:
    x, y = backend.transposed_product(block, np.eye(2))
    return gs.arctan2(y, x)
