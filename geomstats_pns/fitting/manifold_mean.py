"""The Fréchet mean on any geomstats manifold, from its logarithm and exponential alone."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.mean import N_MEAN_STARTS, Mean, are_lowest
from geomstats_pns.geometry.tangent_frames import TangentSpace

GRADIENT = 1e-8
"""Where the rounding of a metric keeps ``tol`` out of reach, a gradient under this will do."""

_GRADIENT_ROUNDING = 1e-13
# The square of a step this short is lost in rounding.
_TINY = 1e-7
_LONGEST_STEP, _SHORTEST_STEP = 8.0, 1e-6
_N_PROBES = 3
# Lengths that differ by a smaller share are equal.
_SAME_LENGTH = 1e-3


@dataclass(frozen=True, eq=False)
class ManifoldMean(Mean):
    """A mean with its squared distance to each row, which would be slow to measure again."""

    squares: np.ndarray = field(kw_only=True)


class _Visit(NamedTuple):
    """What the rows look like from one point."""

    tangent: TangentSpace
    logs: Array
    squares: np.ndarray
    """Of the lengths of the logarithms."""
    pull: Array
    """The mean logarithm, which is minus half the gradient of the cost."""
    cost: float
    gradient: float
    """The length of ``pull``."""
    overshoot: float
    """The inner product of ``pull`` with the vector back to the last point."""


def manifold_mean(space: Manifold, rows: Array, weights: Array, tol: float, max_iter: int) -> Mean:
    """Return the mean of flat rows, whose positive ``weights`` sum to one.

    The cost has one minimum if the rows lie within half the injectivity radius (Afsari 2011). Few
    metrics know that radius, so it is probed. Only if the probe fails are other starts tried.
    """
    first, n_iter = _descend(
        space, rows, weights, _first_start(space, rows, weights), tol, max_iter
    )
    runs = [(first, n_iter)]
    if first.cost > GRADIENT**2 and not _stays_shortest(first):
        ranks = np.unique(np.linspace(0, len(rows) - 1, N_MEAN_STARTS).astype(int))
        for index in np.argsort(first.squares)[ranks]:
            # A metric raises where a row lies on the cut locus of the start.
            with suppress(ValueError):
                runs.append(_descend(space, rows, weights, rows[index], tol, max_iter))
    ties = list(compress(runs, are_lowest(np.array([visit.cost for visit, _ in runs]))))
    best, n_iter = min(ties, key=lambda run: run[0].gradient)
    apart = _SAME_LENGTH * best.squares.max()
    is_unique = all(abs(visit.squares - best.squares).max() <= apart for visit, _ in ties)
    point = backend.to_host(best.tangent.base_point).ravel().copy()
    converged = best.gradient <= max(tol, _enough(best))
    return ManifoldMean(point, best.cost, is_unique, n_iter, converged, squares=best.squares)


def _first_start(space: Manifold, rows: Array, weights: Array) -> Array:
    """Return the average row or its projection if that is a point, and else the heaviest row."""
    with np.errstate(all="ignore"), suppress(ValueError, NotImplementedError):
        start = (weights @ rows).reshape(space.shape)
        # A projection can move even a point, as that of SPD matrices does tiny eigenvalues.
        start = start if space.belongs(start) else space.projection(start)
        if len(rows) > 2 and space.belongs(start):
            return start.reshape(-1)
    return rows[int(weights.argmax())]


def _descend(
    space: Manifold, rows: Array, weights: Array, start: Array, tol: float, max_iter: int
) -> tuple[_Visit, int]:
    """Follow the mean logarithm, with steps that learn the curvature (Barzilai and Borwein)."""
    here, step = _visit(space, rows, weights, start), 1.0
    if not math.isfinite(here.cost):
        raise ValueError(
            f"The logarithm of this {type(space).__name__} is NaN at row "
            f"{np.isfinite(here.squares).argmin()} of X. Leave that row out, or use another metric."
        )
    n_iter = 1
    while n_iter < max_iter and here.gradient > tol * min(1, math.sqrt(here.cost)):
        trial = _visit(space, rows, weights, _moved(here, step), here, step)
        n_iter += 1
        is_flatter, is_enough = trial.gradient < here.gradient, here.gradient <= _enough(here)
        if is_enough and not trial.gradient < here.gradient / 2:
            return (trial if is_flatter else here), n_iter
        # Near the minimum the cost stops changing long before the gradient does.
        if trial.cost < here.cost or (is_flatter and trial.cost < here.cost * (1 + GRADIENT)):
            curvature = (1 + trial.overshoot / (step * here.gradient**2)) / step
            here, step = trial, 1 / max(curvature, 1 / _LONGEST_STEP)
        elif (step := step / 3) < _SHORTEST_STEP:
            break
    return here, n_iter


def _moved(here: _Visit, step: float) -> Array:
    """Step along the pull. A tiny step, which some metrics take for zero, is just added."""
    point, vector = here.tangent.base_point.reshape(-1), step * here.pull
    is_tiny = step * here.gradient < _TINY or abs(vector).max() < _TINY * abs(point).max()
    return point + vector if is_tiny else here.tangent.exp(vector)


def _visit(
    space: Manifold,
    rows: Array,
    weights: Array,
    point: Array,
    last: _Visit | None = None,
    step: float = 0.0,
) -> _Visit:
    tangent, xp = TangentSpace.at(space, point), backend.namespace(rows)
    # A step that is too long may overflow, and is then taken back.
    with np.errstate(all="ignore"):
        if last is not None and step * last.gradient > _SAME_LENGTH:
            found = tangent.log(xp.concatenate([rows, last.tangent.base_point.reshape(1, -1)]))
            logs, back = found[:-1], found[-1]
        else:
            # After a short step the tangent space is the same, and a logarithm would be noisy.
            logs = tangent.log(rows)
            back = 0 * point if last is None else -step * last.pull
        pull = tangent.project(weights @ logs)
        both = xp.concatenate([logs, pull[None], pull[None]])
        products = tangent.inner(both, xp.concatenate([both[:-1], back[None]]))
    products = backend.to_host(products)
    squares, gradient = abs(products[:-2]), math.sqrt(abs(products[-2]))
    cost = float(backend.to_host(weights) @ squares)
    return _Visit(tangent, logs, squares, pull, cost, gradient, float(products[-1]))


def _enough(visit: _Visit) -> float:
    return max(GRADIENT, _GRADIENT_ROUNDING * math.sqrt(visit.cost))


def _stays_shortest(visit: _Visit) -> bool:
    """Tell whether the geodesics to the farthest rows stay the shortest at twice the length."""
    farthest = np.argsort(-visit.squares)[:_N_PROBES]
    with np.errstate(all="ignore"), suppress(ValueError):
        back = visit.tangent.log(visit.tangent.exp(2 * visit.logs[farthest]))
        squares = backend.to_host(visit.tangent.inner(back, back))
        return not (squares < 4 * visit.squares[farthest] * (1 - _SAME_LENGTH)).any()
    return False
