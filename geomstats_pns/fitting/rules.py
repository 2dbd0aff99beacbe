"""Great or small? The rules that decide at each level, for each entry of a stack."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from geomstats_pns.fitting import significance
from geomstats_pns.fitting.evidence import count_evidence
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.multistart import Status
from geomstats_pns.fitting.subsphere import Subspheres, fit_subspheres
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

EVIDENCE = ("p_likelihood_ratio", "p_hole", "p_isotropy", "error_ratio")

_KINDS = ("small", "great")
_RULES = ("auto", "sequential", "bic", *_KINDS)
# Past this likelihood ratio, the p-value is zero in floating point.
_OVERWHELMING = -2 * np.log(np.finfo(float).smallest_subnormal)
# Past this one, uneven noise cannot be the cause.
_BEYOND_NOISE = 100.0
# All small spheres together may raise the squared error of one component by this factor.
_MOST_HARM = 1.04
# A level that takes more iterations than this has a poor chart, which is not worth borrowing.
_QUICK = 12


class Decision(NamedTuple):
    """For each entry, the kind of subsphere that a level took, and how that came about."""

    is_small: np.ndarray
    evidence: np.ndarray
    """A column for each name in ``EVIDENCE``: NaN where a test was not run."""
    n_iter: np.ndarray
    """The most iterations that either kind of subsphere took."""
    converged: np.ndarray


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


class Descent:
    """Fits and chooses the subsphere of each level in turn, from ``level`` down.

    Attributes
    ----------
    n_rows : array, shape=[n_entries]
        The rows that count as evidence.
    harm : array, shape=[n_entries]
        The product of the error ratios above 1 of the small spheres so far.
    """

    def __init__(self, level: Level, rule: Rule, n_rows: np.ndarray | None = None) -> None:
        count = len(level.mean)
        self.level, self.rule, self.n_levels = level, rule, level.dim - 1
        self.harm, self.n_iter = np.ones(count), np.zeros(count, dtype=int)
        self.chosen: Subspheres | None = None
        self.is_open, self.was_small = np.ones((2, count), dtype=bool)
        self.n_rows = np.zeros(count) + (level.rows.n_effective if n_rows is None else n_rows)
        self.rngs = [rule.rng, *(copy.deepcopy(rule.rng) for _ in range(count - 1) if rule.rng)]
        self.of_near_rows: Descent | None = None
        if n_rows is None and rule.by_dim[level.dim] == "auto":
            self.n_rows, self.with_far_rows, near = count_evidence(level)
            if near is not None:
                # A few far rows can bend a sphere, so there the other rows decide.
                self.of_near_rows = Descent(near, rule, self.n_rows[self.with_far_rows])
                self.is_open[self.with_far_rows] = False

    def step(self) -> tuple[Subspheres, Decision]:
        """Return the subspheres of the next level, in the coordinates of ``self.level``."""
        if (above := self.chosen) is not None:
            self.level = self.level.below(*above[:3], may_borrow=self.n_iter[0] <= _QUICK)
        dim, count = self.level.dim, len(self.harm)
        name, evidence = self.rule.by_dim[dim], np.zeros((count, len(EVIDENCE))) + np.nan
        is_small = np.array([name == "small"]).repeat(count)
        if self.of_near_rows is not None:
            _, near = self.of_near_rows.step()
            is_small[self.with_far_rows], evidence[self.with_far_rows] = near[:2]
        # Any dim + 1 points lie on a small sphere, which therefore says nothing.
        is_open = self.is_open & (self.n_rows > dim + 1) if name == "auto" else self.is_open
        if name in _KINDS or not np.count_nonzero(is_open):
            self.chosen = self._fit_given(is_small)
            self.n_iter, status = self.chosen.n_iter, self.chosen.status
        else:
            fits = self._choose(name, is_open, is_small, evidence)
            pick = is_small.astype(int), np.arange(count)
            self.chosen = Subspheres(*[field[pick] for field in fits])
            self.n_iter, status = np.maximum(*fits.n_iter), np.maximum(*fits.status)
        converged = status == int(Status.CONVERGED)
        if self.of_near_rows is not None:
            converged[self.with_far_rows] &= near.converged
        return self.chosen, Decision(is_small, evidence, self.n_iter, converged)

    def _fit(self, is_wanted: np.ndarray) -> Subspheres:
        """Fit as :func:`fit_subspheres` does. A borrowed level that is slow is built after all."""
        level, rule = self.level, self.rule
        max_iter = min(rule.max_iter, 2 * _QUICK) if level.dropped else rule.max_iter
        found = fit_subspheres(level, is_wanted, rule.tol, max_iter)
        if level.dropped and np.count_nonzero(found.status):
            self.level = Level(*level.projected())
            return self._fit(is_wanted)
        return found

    def _fit_given(self, is_small: np.ndarray) -> Subspheres:
        found = self._fit(np.array([~is_small, is_small]))
        if len(is_small) == 1:
            return found
        places = is_small.argsort(kind="stable").argsort()
        return Subspheres(*[field[places] for field in found])

    def _choose(
        self, name: str, is_open: np.ndarray, is_small: np.ndarray, evidence: np.ndarray
    ) -> Subspheres:
        """Fill in ``is_small`` and ``evidence``. Return a row of great fits over one of small."""
        is_wanted = np.array([~is_small | is_open, is_small | is_open])
        # No great sphere costs less than its algebraic fit. If that already loses, do not fit it.
        # But fits made together share their passes, and one great level is a sign of another.
        is_spared = is_open & self.was_small & (not self.level.dropped)
        if np.count_nonzero(is_spared):
            is_spared &= self._is_great_beaten(self.level.chart(True).values[:, 0])
            is_wanted[0] &= ~is_spared
        found = self._fit(is_wanted)
        fits = Subspheres(
            *[np.zeros((*is_wanted.shape, *field.shape[1:]), field.dtype) for field in found]
        )

        def enter(is_fitted: np.ndarray, found: Subspheres) -> None:
            for field, values in zip(fits, found, strict=True):
                field[is_fitted] = values

        def fit_great_after_all(is_needed: np.ndarray) -> None:
            if np.count_nonzero(is_needed):
                is_spared[is_needed], is_wanted = False, np.array([is_needed, is_needed & False])
                enter(is_wanted, self._fit(is_wanted))

        enter(is_wanted, found)
        if np.count_nonzero(is_spared):
            fits.cost[0, is_spared] = self.level.chart(False).values[is_spared, 0]
            fit_great_after_all(is_spared & ~self._is_great_beaten(fits.cost[1]))
        with np.errstate(all="ignore"):
            is_small |= self._judge(name, fits, is_open, evidence)
        fit_great_after_all(is_spared & ~is_small)
        self.was_small = is_small
        return fits

    def _is_great_beaten(self, small_cost: np.ndarray) -> np.ndarray:
        least_great_cost = self.level.chart(False).values[:, 0]
        ratio = significance.likelihood_ratio(small_cost, least_great_cost, self.n_rows)
        return ratio > _OVERWHELMING

    def _judge(
        self, name: str, fits: Subspheres, is_open: np.ndarray, evidence: np.ndarray
    ) -> np.ndarray:
        """Run the rule's tests in order, each until an entry fails one; tell which are small."""
        level, n_rows, alpha, passes = self.level, self.n_rows, self.rule.alpha, is_open.copy()
        great, small = (Subspheres(*[field[kind] for field in fits]) for kind in range(2))

        def note(column: str, values: np.ndarray, limit: Any = alpha) -> bool:
            np.copyto(evidence[:, EVIDENCE.index(column)], values, where=passes)
            np.logical_and(passes, values <= limit, out=passes)
            return bool(np.count_nonzero(passes))

        ratio = significance.likelihood_ratio(small.cost, great.cost, n_rows)
        if name == "auto":
            is_close = passes & (ratio <= _BEYOND_NOISE)
            p_values = significance.curvature_test(small, great, level, n_rows, is_close, alpha)
            if (
                note("p_likelihood_ratio", p_values)
                and note("p_hole", significance.hole_test(small, level, n_rows))
                and note(
                    "p_isotropy", significance.isotropy_bound(small, level, n_rows, self.n_levels)
                )
            ):
                ratios = significance.error_ratio(small, level)
                note("error_ratio", ratios, _MOST_HARM / self.harm)
                self.harm = np.where(passes, self.harm * np.maximum(ratios, 1), self.harm)
            return passes
        note("p_likelihood_ratio", significance.likelihood_ratio_test(ratio))
        if name == "bic":
            return is_open & (ratio > np.log(n_rows))
        p_values = np.full(len(passes), np.nan)
        for entry in passes.nonzero()[0]:
            arguments = small, level, entry, round(n_rows[entry]), alpha, self.rngs[entry]
            p_values[entry] = significance.isotropy_test(*arguments)
        note("p_isotropy", p_values)
        # Once the data are a round cluster, all lower levels are great.
        self.is_open &= ~(p_values > alpha)
        return passes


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
        check_choice("Each entry of subsphere", kind, _KINDS)
    return ["", "", *reversed(subsphere)]
