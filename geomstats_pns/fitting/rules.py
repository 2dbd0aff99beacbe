"""Great or small? The rules that judge a level's two fits, and the rows that count as evidence."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.significance import (
    curvature_test,
    error_ratio,
    hole_test,
    isotropy_bound,
    isotropy_test,
    likelihood_ratio,
    likelihood_ratio_test,
)
from geomstats_pns.fitting.subsphere import Subspheres
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

EVIDENCE = ("p_likelihood_ratio", "p_hole", "p_isotropy", "error_ratio")
KINDS = ("small", "great")
_RETEST = "retest"
_RULES = ("auto", "sequential", "bic", *KINDS)
# All small spheres together may raise the squared error of one component by this factor.
_MOST_HARM = 1.04


class Rule:
    """The checked settings of a PNS fit on a sphere of dimension ``dim``."""

    def __init__(
        self, subsphere: Any, dim: int, alpha: float, tol: float, max_iter: int, random_state: Any
    ) -> None:
        self.by_dim = _rules_by_dim(subsphere, dim)
        """Entry ``m`` is the rule for the step down from the m-sphere."""
        self.alpha, self.tol = check_real("alpha", alpha, 0, 1), check_real("tol", tol, 0)
        self.max_iter = check_integer("max_iter", max_iter, 1)
        self.rng = as_generator(random_state) if "sequential" in self.by_dim[-1:] else None

    def retest(self, dims: Iterable[int]) -> None:
        """For bootstrap resamples: step down from these spheres by the test of curvature alone."""
        for dim in dims:
            self.by_dim[dim] = _RETEST


class Judge:
    """Applies a rule to the levels of one stack, from the top down.

    Attributes
    ----------
    n_rows : array, shape=[n_entries]
        The rows that count as evidence.
    is_open : array, shape=[n_entries]
        Whether the entry may still take a small sphere.
    harm : array, shape=[n_entries]
        The product of the error ratios above 1 of the small spheres so far.
    """

    def __init__(self, rule: Rule, top: Level, n_rows: np.ndarray) -> None:
        self.by_dim, self.alpha, self.n_levels = rule.by_dim, rule.alpha, top.dim - 1
        self.n_rows, self.is_open, self.harm = n_rows, n_rows > 0, np.ones(len(n_rows))
        self.rngs = [rule.rng, *(copy.deepcopy(rule.rng) for _ in n_rows[1:] if rule.rng)]

    def has_choice(self, dim: int) -> np.ndarray:
        """Tell which entries the tests decide. Any ``dim + 1`` points lie on a small sphere."""
        if self.by_dim[dim] == "auto":
            return self.is_open & (self.n_rows > dim + 1)
        return self.is_open & (self.by_dim[dim] not in KINDS)

    def test(
        self, level: Level, great: Subspheres, small: Subspheres
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run the tests in order, until an entry fails one. Return who passed, and the evidence."""
        n_rows, alpha, passes = self.n_rows, self.alpha, self.has_choice(level.dim)
        evidence = np.full((len(passes), len(EVIDENCE)), np.nan)

        def note(column: str, values: np.ndarray, limit: Any = alpha) -> int:
            np.copyto(evidence[:, EVIDENCE.index(column)], values, where=passes)
            return int(np.count_nonzero(np.logical_and(passes, values <= limit, out=passes)))

        name = self.by_dim[level.dim]
        if name == _RETEST:
            # The uneven counts of a resample halve its effective number of rows.
            p_values = curvature_test(small, great, level, 2 * n_rows, passes, alpha)
            note("p_likelihood_ratio", p_values)
            return passes, evidence
        if name == "auto":
            p_values = curvature_test(small, great, level, n_rows, passes, alpha)
            if (
                note("p_likelihood_ratio", p_values)
                and note("p_hole", hole_test(small, level, n_rows))
                and note("p_isotropy", isotropy_bound(small, level, n_rows, self.n_levels))
            ):
                note("error_ratio", error_ratio(small, level), _MOST_HARM / self.harm)
            return passes, evidence
        ratio = likelihood_ratio(small.cost, great.cost, n_rows)
        note("p_likelihood_ratio", likelihood_ratio_test(ratio))
        if name == "bic":
            return ratio > np.log(n_rows), evidence
        p_values = np.zeros(len(passes))
        for entry in passes.nonzero()[0]:
            arguments = small, level, entry, round(n_rows[entry]), alpha, self.rngs[entry]
            p_values[entry] = isotropy_test(*arguments)
        note("p_isotropy", p_values)
        return passes, evidence

    def remember(self, is_small: np.ndarray, evidence: np.ndarray) -> None:
        """Take note of a level's decision, which bears on those below."""
        *_, p_isotropy, ratios = evidence.T
        self.harm *= np.fmax(ratios * is_small, 1)
        if "sequential" in self.by_dim[-1:]:
            # Once the data are a round cluster, all lower levels are great.
            self.is_open &= ~(p_isotropy > self.alpha)


def _rules_by_dim(subsphere: Any, dim: int) -> list[str]:
    if isinstance(subsphere, str) or not isinstance(subsphere, Sequence | np.ndarray):
        check_choice("subsphere", subsphere, _RULES)
        return [subsphere] * (dim + 1)
    if len(subsphere) != dim - 1:
        raise ValueError(
            f"A subsphere list needs {dim - 1} entries, one for each step from the {dim}-sphere "
            f"down to the circle; got {len(subsphere)}."
        )
    for kind in subsphere:
        check_choice("Each entry of subsphere", kind, KINDS)
    return ["", "", *reversed(subsphere)]


def count_evidence(level: Level) -> tuple[np.ndarray, np.ndarray, Level | None]:
    """Return each entry's count of rows, the entries that have far rows, and those without them.

    A row's pull on the curvature grows as the fourth power of its distance from the mean. So it
    matches that of all the others from about ``n ** (1 / 4)`` mean distances on.
    """
    rows, (count, width) = level.rows, level.mean.shape
    readings = np.empty((count, 2, width + 1))
    readings[:, 0, 0], readings[:, 0, 1:] = np.vecdot(level.offset, level.offset), -2 * level.mean
    # No lattice or symmetry of the data lines up with this direction.
    readings[:, 1] = np.sin(np.arange(width + 1) ** 2.0) / width**0.5
    found = rows.gather(Block.dot, readings, axis=2)
    distances, heights = gs.sqrt(abs(found[:, 0])), found[:, 1]
    weights = None if rows.weights is None else backend.like(rows.weights, found)
    n_rows = _count(heights, weights)
    mean_distances = (distances if weights is None else distances * weights).mean(1)
    reach = (1 + n_rows**0.25) * backend.to_host(mean_distances)
    is_far = distances > backend.like(reach, found)[:, None]
    (entries,) = backend.to_host((is_far if weights is None else is_far * weights).any(1)).nonzero()
    if not len(entries):
        return n_rows, entries, None

    kept = (backend.like(~is_far, found) * (1 if weights is None else weights))[entries]
    n_rows[entries], shares = _count(heights[entries], kept), backend.to_host(kept.mean(1))
    near = rows.select(entries).then(_without_far, readings[entries, 0], reach[entries], shares)
    return n_rows, entries, Level(near if near.is_lazy else near.keep(), level.frame[entries])


def _count(heights: Array, weights: Array | None) -> np.ndarray:
    """Return the number of different heights or, if that is less, the effective number of rows."""
    if weights is None:
        heights = gs.sort(heights, axis=1)
        return 1.0 + backend.to_host((heights[:, 1:] - heights[:, :-1] > LEAST_SPREAD).sum(1))
    # A row without weight becomes a copy of the lowest row that has some.
    xp = backend.namespace(heights)
    lowest = xp.amin(xp.where(weights > 0, heights, np.inf), 1)[:, None]
    n_effective = backend.to_host(weights.sum(-1) ** 2 / backend.squared_norms(weights))
    return np.minimum(_count(xp.where(weights > 0, heights, lowest), None), n_effective)


def _without_far(
    block: Block, readings: np.ndarray, reach: np.ndarray, shares: np.ndarray
) -> Block:
    squares = block.dot(readings)
    is_near = gs.sqrt(abs(squares)) <= backend.like(reach, squares)[:, None]
    return replace(block, weights=block.weigh(is_near / backend.like(shares, squares)[:, None]))
