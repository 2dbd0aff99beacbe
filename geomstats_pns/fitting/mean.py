"""Fréchet means on a sphere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import losses
from geomstats_pns.fitting.bfgs import Evaluation
from geomstats_pns.fitting.multistart import Minima, Status, cheapest, minimise
from geomstats_pns.fitting.rounding import HALF_DIGITS, LEAST_SPREAD
from geomstats_pns.fitting.rows import Block, Kernel, Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.sphere import TIE, circle_mean

type Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]

MEAN_TOL, MEAN_MAX_ITER = 1e-11, 500

N_SCREENED, N_MEAN_STARTS = 128, 12
# Minima this far apart whose costs tie are both means.
_APART = 1e-3
# Where the cost is flat or curves downward, the first step takes it to curve this much.
_LEAST_BEND = 0.02


@dataclass(frozen=True, eq=False)
class Mean:
    """A point of least mean squared distance to the rows. A stack has an array in each field."""

    point: np.ndarray
    variance: Any
    is_unique: Any = True
    n_iter: Any = 1
    converged: Any = True

    def only(self) -> Mean:
        """Return the mean of a stack of one."""
        return Mean(*[each[0] if each.ndim > 1 else each.item() for each in vars(self).values()])


@dataclass(frozen=True, eq=False)
class MeanProblems:
    """The mean of each entry of ``rows``, under a loss such as :func:`losses.to_points`."""

    rows: Rows
    loss: Kernel

    def select(self, index: np.ndarray) -> MeanProblems:
        """Return these of the problems."""
        return replace(self, rows=self.rows.select(index))

    def evaluate(self, points: np.ndarray) -> Evaluation:
        """Return the costs and their gradients. The by-products are ``mean(angle cot(angle))``."""
        points = sphere.normalize(points)
        sums = self.rows.mean(self.loss, points)
        convexity = np.vecdot(sums[:, 1:], points)
        gradients = 2 * (convexity[:, None] * points - sums[:, 1:])
        return Evaluation(sums[:, 0], gradients, np.full(len(points), LEAST_SPREAD), convexity)

    def curvatures(self, points: np.ndarray, found: Evaluation) -> np.ndarray:
        """Return each Hessian's mean eigenvalue.

        A row bends the cost by 1 along its geodesic, and by ``angle cot(angle)`` across it.
        """
        bend = found.by_product + (1 - found.by_product) / (points.shape[1] - 1)
        return 2 * np.maximum(bend, _LEAST_BEND)[:, None]


def frechet_mean(rows: Rows, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
    """Return, for each entry, the point where the mean logarithm is shorter than ``tol``.

    The squared angle is convex in its cosine. So at a critical point ``p``, with
    ``h = mean(angle * cot(angle))``, the cost at any ``q`` exceeds that at ``p`` by at least
    ``2 h (1 - p.q)``: a positive ``h`` proves that ``p`` is the one mean. Only without that proof
    are other starts tried.
    """
    starts = sphere.normalize(rows.sum(Block.sum)).reshape(rows.n_entries, -1)
    width = starts.shape[1]

    def lacks_proof(found: Minima) -> np.ndarray:
        return (found.status != Status.CONVERGED) | (found.by_product < HALF_DIGITS)

    def screened(entries: Rows) -> np.ndarray:
        half = np.random.default_rng(0).standard_normal((N_SCREENED // 2, width))
        drawn = np.tile(sphere.normalize(np.concatenate([half, -half])), (entries.n_entries, 1, 1))
        costs = entries.sum(losses.to_points, drawn.reshape(-1, width))[:, 0]
        return cheapest(drawn, costs.reshape(len(drawn), -1), N_MEAN_STARTS)

    if width == 2:
        angles, is_unique = circle_mean(rows.gather(_longitudes, axis=-1), rows.weights)
        points, ones = np.column_stack([np.cos(angles), np.sin(angles)]), np.ones(len(starts), int)
        mean = Mean(points, 0.0 * ones, is_unique.reshape(-1), ones, ones > 0)
    else:
        problems = MeanProblems(rows, losses.to_points)
        mean = lowest_mean(problems, starts, lacks_proof, screened, sphere.dist, tol, max_iter)
    # A small variance from cosines has lost digits.
    if mean.variance.min() ** 2 > HALF_DIGITS:
        return mean
    return replace(mean, variance=rows.mean(squared_distances, mean.point))


def lowest_mean(
    problems: MeanProblems,
    starts: np.ndarray,
    is_doubtful: Callable[[Minima], np.ndarray],
    more_starts: Callable[[Rows], np.ndarray],
    distance: Distance,
    tol: float,
    max_iter: int,
) -> Mean:
    """Descend from one start for each entry and, where that leaves a doubt, from many more."""
    best, is_unique = _lowest(problems, starts[:, None], distance, tol, max_iter)
    (entries,) = is_doubtful(best).nonzero()
    if len(entries):
        stack = problems.select(entries)
        starts = np.hstack([starts[entries, None], more_starts(stack.rows)])
        better, is_unique[entries] = _lowest(stack, starts, distance, tol, max_iter)
        for field, found in zip(best, better, strict=True):
            field[entries] = found
    return _as_mean(best, is_unique)


def mean_from(
    problems: MeanProblems, starts: np.ndarray, distance: Distance, tol: float, max_iter: int
) -> Mean:
    """Descend from all of each entry's starts at once."""
    return _as_mean(*_lowest(problems, starts, distance, tol, max_iter))


def _lowest(
    problems: MeanProblems, starts: np.ndarray, distance: Distance, tol: float, max_iter: int
) -> tuple[Minima, np.ndarray]:
    """Return each entry's lowest minimum, and whether no other one ties with it."""
    # The mean logarithm is no longer than a step.
    runs = minimise(problems, starts, np.ones(starts.shape[:2], bool), tol, max_iter, thorough=True)
    if starts.shape[1] == 1:
        return Minima(*[field[:, 0] for field in runs]), np.ones(len(starts), dtype=bool)
    is_tied = are_lowest(runs.cost)
    chosen = np.arange(len(starts)), np.where(is_tied, runs.status, np.inf).argmin(axis=1)
    best = Minima(*[field[chosen] for field in runs])
    is_apart = distance(runs.point, best.point[:, None]) > _APART
    return best, ~(is_tied & is_apart).any(axis=1)


def _as_mean(best: Minima, is_unique: np.ndarray) -> Mean:
    converged = best.status == Status.CONVERGED
    return Mean(sphere.normalize(best.point), best.cost, is_unique, best.n_iter, converged)


def are_lowest(costs: np.ndarray) -> np.ndarray:
    """Tell which costs of a mean tie with the least along the last axis."""
    return costs <= costs.min(axis=-1, keepdims=True) * (1 + 10 * TIE) + LEAST_SPREAD


def squared_distances(block: Block, points: np.ndarray) -> Array:
    """Sum the squared angles to each entry's point, exactly even where they are tiny."""
    if sparse.issparse(block.points):
        return losses.to_points(block, points)[:, 0]
    angles = sphere.dist(block.points, backend.like(points, block.points)[:, None])
    return backend.row_products(block.weigh(angles), angles)


def _longitudes(block: Block) -> Array:
    axes = np.tile(np.eye(2), (len(block.points) if block.points.ndim == 3 else 1, 1, 1))
    columns = block.dot(axes)
    return gs.arctan2(columns[:, 1], columns[:, 0])
