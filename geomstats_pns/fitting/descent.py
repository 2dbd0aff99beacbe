"""Minimisation over unit vectors, a step at a time, so that many runs can share a data pass."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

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
"""This many of the cheapest join a race."""

_LONGEST_STEP, _PROBE = 0.4, 1e-4
# BFGS is not trusted to shrink its next step by more than this.
_FASTEST_RATE = 0.01
# A run stays in a race while this many times its promised gain would put it in the lead.
_OPTIMISM = 6.0
# One that must shed more than this share of its cost is only sliding into another's basin.
_MOST_GAIN = 0.4
_SAME_BASIN = math.cos(0.02)


class Descent:
    """A BFGS run on a cost that depends only on the direction of its argument.

    The caller evaluates the cost at ``trial`` and hands it to :meth:`update`, until ``converged``.
    Then ``trial`` is within about ``tol`` of the minimum, or as close as rounding allows.

    Parameters
    ----------
    start : array, shape=[size]
        A unit vector.
    curvatures : array, shape=[size]
        Those of a rough model of the cost, ``sum(curvatures * w**2)``.
    tol : float
        The angle from the minimum at which to stop.
    """

    max_stalls: float = 3
    """Stop after this many steps that changed the cost by no more than its rounding error."""

    def __init__(self, start: np.ndarray, curvatures: np.ndarray, tol: float) -> None:
        self.trial = self.point = self.gradient = start
        self.curvatures, self.tol = curvatures, tol
        self.cost = math.inf
        self.promise = 0.0
        """The fall in cost that the next step is expected to bring."""
        self.length, self.reach = 0.0, _LONGEST_STEP
        self.n_iter = self.n_stalls = 0
        self.converged = False
        # The inverse Hessian is diag(diagonal) + left.T @ right, and is never formed.
        self.left = self.right = np.empty((0, len(start)))

    @property
    def best(self) -> np.ndarray:
        """The best estimate of the minimum so far."""
        return self.trial if self.converged else self.point

    def update(
        self, cost: float, gradient: np.ndarray, rounding: float, hessian: np.ndarray | None = None
    ) -> bool:
        """Take in the trial's cost, known to within ``rounding``; tell whether it was accepted.

        A ``hessian`` replaces what the run has learnt, for a Newton step.
        """
        self.n_iter += 1
        self.n_stalls += abs(cost - self.cost) <= rounding
        if self.n_iter == 1:
            self.diagonal = self._first_inverse_hessian(cost)
        else:
            self._learn(self.trial - self.point, gradient - self.gradient)
        accepted = cost <= self.cost + rounding
        if accepted:
            self.point, self.cost, self.gradient = self.trial, cost, gradient
        is_newton = accepted and hessian is not None and self._adopt(hessian)
        self.reach = min(2 * self.reach, _LONGEST_STEP) if accepted else self.length / 3

        if self.cost <= rounding or self.n_stalls >= self.max_stalls:
            self.trial, self.promise, self.converged = self.point, 0.0, True
        else:
            self._propose(0.0 if is_newton else _FASTEST_RATE)
            if self.converged and self.n_iter == 1:
                self._probe(rounding)
        return accepted

    def _propose(self, fastest_rate: float) -> None:
        step = self._solve(self.gradient)
        step -= (step @ self.point) * self.point
        length, last_length = math.sqrt(step @ step), self.length
        self.length = min(length, self.reach)
        if length > self.reach:
            step *= self.reach / length
        self.promise = 0.5 * (step @ self.gradient)
        self.trial = (self.point - step) / math.hypot(1, self.length)
        # If steps keep shrinking at this rate, the next would be under tol: skip that data pass.
        rate = min(max(length / last_length, fastest_rate), 1.0) if last_length else 1.0
        self.converged = self.length * rate < self.tol

    def _probe(self, rounding: float) -> None:
        """Step aside from a start without slope, unless the model vouches for it.

        Symmetric data put starts on saddles, and a row exactly on an axis puts one on a peak.
        """
        if abs(self.cost - self.curvatures @ self.point**2) > 1e-6 * self.cost + rounding:
            aside = 0.3 ** np.arange(len(self.point))
            aside -= (aside @ self.point) * self.point
            self.length, self.converged = _PROBE, False
            self.trial = (self.point + _PROBE * aside) / math.sqrt(1 + _PROBE**2 * (aside @ aside))

    def _first_inverse_hessian(self, cost: float) -> np.ndarray:
        height = self.curvatures @ self.point**2
        return self._invert_gaps(abs(self.curvatures - height), cost - height, cost)

    def _invert_gaps(self, gaps: np.ndarray, model_error: float, cost: float) -> np.ndarray:
        # The model's gaps mean nothing below its own error.
        gaps = np.maximum(gaps, 0.1 * abs(model_error) + 1e-6 * cost)
        own = abs(self.point).argmax()
        gaps[own] = math.inf
        gaps[own] = gaps.min()
        return 0.5 / (gaps + 1e-200)

    def _adopt(self, hessian: np.ndarray) -> bool:
        """Use this Hessian, and tell whether it is that of a minimum."""
        across = np.linalg.qr(self.point[:, None], mode="complete")[0][:, 1:]
        values, axes = np.linalg.eigh(across.T @ hessian @ across)
        # Where the cost curves downward, step away from the peak as far as one would step to it.
        self.right, sizes = (across @ axes).T, np.maximum(abs(values), 1e-9 * self.cost)
        self.diagonal, self.left = 0 * self.point, self.right / sizes[:, None]
        return bool(values[0] > 0)

    def _solve(self, vector: np.ndarray) -> np.ndarray:
        return self.diagonal * vector + (self.right @ vector) @ self.left

    def _learn(self, step: np.ndarray, change: np.ndarray) -> None:
        bend = step @ change
        if bend > 0:
            echo = self._solve(change)
            half = (step * (0.5 + 0.5 * (change @ echo) / bend) - echo) / bend
        else:
            # The cost curves downward here, so stride out in this direction.
            half = step / (abs(step @ self.gradient) + 1e-200)
        self.left = np.concatenate([self.left, [step, half]])
        self.right = np.concatenate([self.right, [half, step]])


Run = TypeVar("Run", bound=Descent)


def race(fields: list[list[Run]], advance: Callable[[list[Run]], None], max_iter: int) -> list[Run]:
    """Return the winner of each field. ``advance`` updates the runs of all of them in one pass."""
    for _ in range(max_iter):
        live = [run for field in fields for run in field if not run.converged]
        if not live:
            break
        advance(live)
        fields = [_contenders(field) for field in fields]
    return [field[0] for field in fields]


def _contenders(runs: Iterable[Run]) -> list[Run]:
    """Return the leader of a race, and the runs that may still overtake it from another basin."""
    leader, *others = sorted(runs, key=lambda run: run.cost)
    kept = [leader]
    for run in others:
        if run.cost - min(_OPTIMISM * run.promise, _MOST_GAIN * run.cost) < leader.cost and all(
            abs(run.trial @ other.trial) < _SAME_BASIN for other in kept
        ):
            kept.append(run)
    return kept
