"""The optimiser: BFGS over unit vectors, for a stack of runs at once.

The cost depends only on the direction of its argument. Every array has a row per run, and no
function changes its arguments.
"""

from typing import NamedTuple

import numpy as np

from geomstats_pns.fitting.rounding import TINY

# In radians.
_LONGEST_STEP, _PROBE = 0.4, 1e-4
# BFGS is not trusted to shrink its next step by more than this.
_FASTEST_RATE = 0.01


class Evaluation(NamedTuple):
    """What a problem finds at some points."""

    cost: np.ndarray
    gradient: np.ndarray
    rounding: np.ndarray
    """The error of each cost."""
    by_product: np.ndarray
    """A number that the problem wants to know at its minimum, such as the best radius."""


class Runs(NamedTuple):
    """Where each run stands, what it has learnt, and where it will look next."""

    point: np.ndarray
    cost: np.ndarray
    gradient: np.ndarray
    by_product: np.ndarray
    diagonal: np.ndarray
    pairs: np.ndarray
    """The inverse Hessian is ``diag(diagonal) + pairs.T @ pairs[::-1]``, and is never formed."""
    reach: np.ndarray
    """The longest step allowed."""
    trial: np.ndarray
    length: np.ndarray
    """Of the step to ``trial``."""
    gain: np.ndarray
    """The fall in cost that this step is expected to bring."""
    is_converged: np.ndarray
    """Whether ``trial`` is within about ``tol`` of a minimum, or as close as rounding allows."""


class Stopping(NamedTuple):
    """When a run has converged: its next step is under ``tol``, in radians."""

    tol: float
    is_thorough: bool
    """Whether that step must have been worked out, rather than foreseen from the last ones."""


def start(point: np.ndarray, found: Evaluation, curvatures: np.ndarray, stop: Stopping) -> Runs:
    """Return the first step from each point. ``curvatures`` is a rough diagonal of the Hessian."""
    pairs, zeros = np.empty((len(point), 0, point.shape[1])), np.zeros(len(point))
    runs = _propose(point, found, 1 / curvatures, pairs, zeros + _LONGEST_STEP, zeros, stop)
    if stop.is_thorough or not np.count_nonzero(runs.is_converged):
        return runs
    # Symmetric data put starts on saddles, and a row exactly on an axis puts one on a peak. So a
    # start without slope first looks a little aside.
    is_flat = runs.is_converged & (found.cost > found.rounding)
    probe = point + _PROBE * _tangent(np.exp(-np.arange(point.shape[1])), point)
    trial = np.where(is_flat[:, None], probe / np.linalg.norm(probe, axis=1)[:, None], runs.trial)
    return runs._replace(trial=trial, is_converged=runs.is_converged & ~is_flat)


def step(runs: Runs, found: Evaluation, stop: Stopping) -> Runs:
    """Take in what was found at the trial points, and return the next step."""
    pairs, reach = _updated_pairs(runs, found.gradient), np.minimum(2 * runs.reach, _LONGEST_STEP)
    is_better = found.cost <= runs.cost + found.rounding
    if np.count_nonzero(is_better) == len(reach):
        return _propose(runs.trial, found, runs.diagonal, pairs, reach, runs.length, stop)

    point = np.where(is_better[:, None], runs.trial, runs.point)
    reach = np.where(is_better, reach, np.maximum(runs.length, stop.tol) / 3)
    kept = Evaluation(
        np.where(is_better, found.cost, runs.cost),
        np.where(is_better[:, None], found.gradient, runs.gradient),
        found.rounding,
        np.where(is_better, found.by_product, runs.by_product),
    )
    runs = _propose(point, kept, runs.diagonal, pairs, reach, runs.length * is_better, stop)
    # A run whose last step failed takes no further one on trust.
    stays = runs.is_converged & ~is_better
    return runs._replace(trial=np.where(stays[:, None], point, runs.trial))


def _propose(
    point: np.ndarray,
    found: Evaluation,
    diagonal: np.ndarray,
    pairs: np.ndarray,
    reach: np.ndarray,
    last_length: np.ndarray,
    stop: Stopping,
) -> Runs:
    cost, gradient, rounding, by_product = found
    full_step = _tangent(_solve(diagonal, pairs, gradient), point)
    full_length = np.sqrt(np.vecdot(full_step, full_step)) + TINY
    # A perfect fit stays where it is: its gradient is all rounding.
    length = np.minimum(full_length, reach) * (cost > rounding)
    stride = (length / full_length)[:, None] * full_step
    trial, gain = (point - stride) / np.hypot(1, length)[:, None], 0.5 * np.vecdot(stride, gradient)
    # If steps keep shrinking at this rate, the next would be under tol: skip that data pass.
    rate = np.maximum(
        full_length / np.maximum(last_length, full_length), 1 if stop.is_thorough else _FASTEST_RATE
    )
    # An error e in each residual moves their mean square by 2 e sqrt(cost), and feigns a gain e^2.
    is_rounding = abs(gain) * cost * full_length <= (0.5 * rounding) ** 2 * length
    is_converged = (full_length * rate < stop.tol) | is_rounding
    learnt = (point, cost, gradient, by_product, diagonal, pairs, reach)
    return Runs(*learnt, trial, length, gain, is_converged)


def _updated_pairs(runs: Runs, gradient: np.ndarray) -> np.ndarray:
    """Return the BFGS update of the inverse Hessian, which is ``stride' half + half' stride``."""
    stride, change = runs.trial - runs.point, gradient - runs.gradient
    echo = _solve(runs.diagonal, runs.pairs, change)
    bend = np.vecdot(stride, change)[:, None]
    is_convex = bend > TINY
    divisor = np.where(is_convex, bend, np.inf)
    half = (stride * (0.5 + np.vecdot(change, echo)[:, None] / (2 * divisor)) - echo) / divisor
    if np.count_nonzero(is_convex) < len(bend):
        # The cost curves downward here, so stride out in this direction.
        slope = np.maximum(abs(np.vecdot(stride, runs.gradient))[:, None], -bend)
        half += ~is_convex * stride / (slope + TINY)
    return np.concatenate([stride[:, None], runs.pairs, half[:, None]], axis=1)


def _solve(diagonal: np.ndarray, pairs: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    if not pairs.size:
        return diagonal * vectors
    mirrored = (vectors[:, None] @ pairs.mT)[..., ::-1].copy()
    return diagonal * vectors + (mirrored @ pairs)[:, 0]


def _tangent(vectors: np.ndarray, point: np.ndarray) -> np.ndarray:
    return vectors - np.vecdot(vectors, point)[:, None] * point
