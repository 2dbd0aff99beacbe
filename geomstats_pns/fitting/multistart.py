"""The one loop that drives the optimiser: many problems, each from several starts."""

import enum
import itertools
import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from geomstats_pns.fitting import bfgs
from geomstats_pns.fitting.bfgs import Evaluation, Runs
from geomstats_pns.fitting.rounding import HALF_DIGITS, TINY

MESH = np.array(
    [
        np.divide(corner, math.hypot(*corner))
        for corner in itertools.product(range(-2, 3), repeat=3)
        if corner > (0, 0, 0) and 2 in map(abs, corner)
    ]
)
"""Starts through half of a cube's surface. Flipping a coordinate gives the same set of lines, so a
search from them does not depend on the signs of eigenvectors."""
N_MESH_STARTS = 4
"""This many of the cheapest are run."""

# A run goes on while this many times its expected gain would put it in the lead.
_OPTIMISM = 6.0
# One that must shed more than this share of its cost is only sliding into another's basin.
_MOST_GAIN = 0.4
_SAME_BASIN = math.cos(0.02)
# A run has stalled if this many steps lowered neither its cost nor its slope.
_PATIENCE = 20
# The gaps of a quadratic model mean nothing below this share of the model's own error.
_LEAST_GAP = 0.1


class Status(enum.IntEnum):
    """Why a run ended."""

    CONVERGED = 0
    STALLED = 1
    """Its steps no longer help, and yet do not shrink as they would near a minimum."""
    OUT_OF_ITERATIONS = 2


class Problems(Protocol):
    """A stack of costs of unit vectors. It is given one point for each."""

    def select(self, index: np.ndarray) -> Self:
        """Return these of the problems, in this order. They may repeat."""

    def evaluate(self, points: np.ndarray) -> Evaluation:
        """Return the costs and their gradients, from one pass over the data."""

    def curvatures(self, points: np.ndarray, found: Evaluation) -> np.ndarray:
        """Return a rough, positive diagonal of each Hessian."""


class Minima(NamedTuple):
    """Where runs ended. Each array has a row per problem, or a table of problems and starts."""

    point: np.ndarray
    cost: np.ndarray
    by_product: np.ndarray
    n_iter: np.ndarray
    status: np.ndarray


def minimise(
    problems: Problems,
    starts: np.ndarray,
    is_used: np.ndarray,
    tol: float,
    max_iter: int,
    *,
    thorough: bool = False,
) -> Minima:
    """Return each problem's lowest minimum, from those of its ``starts`` that ``is_used`` marks.

    All runs share each pass over the data, and none steers those of another problem. A
    ``thorough`` search finishes every run and returns them all, for the caller to judge.
    """
    (n_problems, n_starts, size), (live,) = starts.shape, is_used.ravel().nonzero()
    costs, by_products, old_costs, old_slopes = np.full((4, is_used.size), np.inf)
    n_iters, statuses = np.full((2, is_used.size), int(Status.OUT_OF_ITERATIONS))
    ends = Minima(starts.reshape(-1, size).copy(), costs, by_products, n_iters, statuses)
    has_rivals, stop = len(live) > n_problems and not thorough, bfgs.Stopping(tol, thorough)
    stack, points = problems.select(live // n_starts), ends.point[live]
    found = stack.evaluate(points)
    runs = bfgs.start(points, found, stack.curvatures(points, found), stop)
    for n_iter in range(1, max_iter + 1):
        is_over = runs.is_converged
        if n_iter % _PATIENCE == 0:
            slopes = np.vecdot(runs.gradient, runs.gradient)
            is_stalled = (runs.cost >= old_costs[live] - found.rounding) & (
                slopes >= old_slopes[live]
            )
            old_costs[live], old_slopes[live] = runs.cost, slopes
            statuses[live[is_stalled]], is_over = Status.STALLED, is_over | is_stalled
        if has_rivals:
            ends.point[live], costs[live] = runs.trial, runs.cost
            is_hopeless = _cannot_overtake(runs, live, ends, n_starts)
            is_over = is_over | is_hopeless
        (going,) = (~is_over).nonzero()
        if len(going) < len(live) or n_iter == max_iter:
            ends.point[live] = np.where(runs.is_converged[:, None], runs.trial, runs.point)
            costs[live], by_products[live], n_iters[live] = runs.cost, runs.by_product, n_iter
            statuses[live[runs.is_converged]] = int(Status.CONVERGED)
            if has_rivals:
                costs[live[is_hopeless]] = np.inf
                has_rivals = np.count_nonzero(costs < np.inf) > n_problems
            if not len(going) or n_iter == max_iter:
                break
            runs, live = Runs(*[field[going] for field in runs]), live[going]
            stack = problems.select(live // n_starts)
        found = stack.evaluate(runs.trial)
        runs = bfgs.step(runs, found, stop)
    if thorough:
        return Minima(*[field.reshape(*is_used.shape, *field.shape[1:]) for field in ends])
    leaders = _leaders(costs, n_starts)
    return Minima(*[field[leaders] for field in ends])


def _leaders(costs: np.ndarray, n_starts: int) -> np.ndarray:
    return costs.reshape(-1, n_starts).argmin(axis=1) + np.arange(0, len(costs), n_starts)


def _cannot_overtake(runs: Runs, live: np.ndarray, ends: Minima, n_starts: int) -> np.ndarray:
    """Tell which runs trail their problem's leader by too much, or have joined it."""
    leaders = _leaders(ends.cost, n_starts)[live // n_starts]
    hope = runs.cost - np.minimum(_OPTIMISM * runs.gain, _MOST_GAIN * runs.cost)
    has_joined = abs(np.vecdot(runs.trial, ends.point[leaders])) > _SAME_BASIN
    return (leaders != live) & (has_joined | (hope >= ends.cost[leaders]))


def cheapest(starts: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    """Return, for each problem, the ``count`` starts of least cost."""
    return np.take_along_axis(starts, costs.argsort(axis=1)[:, :count, None], axis=1)


def quadratic_curvatures(values: np.ndarray, points: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Return the curvatures of the model ``sum(values * point**2)`` of an ``actual`` quantity."""
    squares, actual = points * points, actual[:, None]
    height = np.vecdot(values, squares)[:, None]
    least = _LEAST_GAP * abs(actual - height) + HALF_DIGITS * actual + TINY
    gaps = np.maximum(abs(values - height), least)
    # A point's own coordinate has no gap, and moves as freely as the softest other.
    own = np.arange(len(points)), squares.argmax(axis=1)
    gaps[own] = np.inf
    gaps[own] = gaps.min(axis=1)
    return 2 * gaps
