"""Great or small? The rules that decide at each level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomstats_pns.fitting import significance
from geomstats_pns.fitting.cost import ROUNDING
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.subsphere import Subsphere, fit_subspheres
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

_KINDS = ("small", "great")
_RULES = ("auto", "sequential", "bic", *_KINDS)
# To fake this likelihood ratio, the rows that decide would need 25 times the others' variance.
_BEYOND_NOISE = 100.0
# Past this likelihood ratio, the p-value is zero in floating point.
_OVERWHELMING = 1500.0
# All small spheres together may raise the squared error of one component by this factor.
_MOST_HARM = 1.04


@dataclass(frozen=True)
class Decision:
    """The subsphere chosen, and the evidence behind the choice: NaN where a test was not run."""

    subsphere: Subsphere
    converged: bool
    n_iter: int
    """The most iterations that either kind of subsphere took."""
    p_likelihood_ratio: float = math.nan
    p_hole: float = math.nan
    p_isotropy: float = math.nan
    error_ratio: float = math.nan


class Rule:
    """Fits and chooses the subsphere of each level in turn, from the top down."""

    def __init__(
        self, subsphere: Any, dim: int, alpha: float, tol: float, max_iter: int, random_state: Any
    ) -> None:
        self.by_dim = _rules_by_dim(subsphere, dim)
        self.alpha = check_real("alpha", alpha, 0, 1)
        self.tol = check_real("tol", tol, 0)
        self.max_iter = check_integer("max_iter", max_iter, 1)
        self.rng = as_generator(random_state) if "sequential" in self.by_dim[-1:] else None
        self.found_isotropic = self.last_was_great = False
        self.harm = 1.0
        """The product of the error ratios above 1 of the small spheres so far."""
        self.n_rows = self.n_levels = 0
        """The rows that count as evidence, and the levels to decide. The top level sets both."""
        self.on_near_rows: dict[int, Decision] = {}
        """By dimension, what was decided with the far rows set aside, if there are any."""

    def decide(self, level: Level) -> Decision:
        """Return the subsphere for this level."""
        if not self.n_levels:
            self._survey(level)
        if level.dim not in self.on_near_rows:
            return self._decide(level)
        decided = self.on_near_rows[level.dim]
        (fit,) = self._fit(level, decided.subsphere.is_small)
        converged, n_iter = fit.converged and decided.converged, max(fit.n_iter, decided.n_iter)
        return replace(decided, subsphere=fit, converged=converged, n_iter=n_iter)

    def _survey(self, top: Level) -> None:
        """Count the evidence. If some rows are far, decide every level on the others."""
        self.n_levels, self.n_rows = top.dim - 1, top.rows.n_rows
        if self.by_dim[top.dim] != "auto":
            return
        self.n_rows = top.count_distinct()
        level = significance.without_far_rows(top, self.n_rows)
        if level is None:
            return
        self.n_rows = level.count_distinct()
        for dim in range(top.dim, 1, -1):
            self.on_near_rows[dim] = decided = self._decide(level)
            if dim > 2:
                fit = decided.subsphere
                level = level.below(fit.axis, fit.radius, fit.cost, decided.n_iter)

    def _decide(self, level: Level) -> Decision:
        rule, n_rows = self.by_dim[level.dim], self.n_rows
        # Any dim + 1 points lie on a small sphere, which therefore says nothing.
        if self.found_isotropic or (rule == "auto" and n_rows <= level.dim + 1):
            rule = "great"
        if rule in _KINDS:
            (only,) = self._fit(level, rule == "small")
            return Decision(only, only.converged, only.n_iter)

        # No great sphere costs less than its algebraic fit. If that already loses, do not fit it.
        least_great_cost = level.chart(False).values[0]

        def great_is_beaten(small_cost: float) -> bool:
            ratio = significance.likelihood_ratio(small_cost, least_great_cost, n_rows)
            return ratio > _OVERWHELMING and not level.dropped

        # Fits made together share their passes, and one great level is a sign of another.
        needs_great = self.last_was_great or not great_is_beaten(level.chart(True).values[0])
        small, *great = self._fit(level, *([True, False] if needs_great else [True]))
        if not great and not great_is_beaten(small.cost):
            great = self._fit(level, False)
        great_cost = great[0].cost if great else least_great_cost
        is_small, evidence = self._judge(rule, level, small, great_cost, *great)
        self.last_was_great = not is_small
        if not is_small and not great:
            great = self._fit(level, False)
        converged = all(fit.converged for fit in [small, *great])
        n_iter = max(fit.n_iter for fit in [small, *great])
        return Decision(small if is_small else great[0], converged, n_iter, **evidence)

    def _fit(self, level: Level, *kinds: bool) -> list[Subsphere]:
        return fit_subspheres(level, list(kinds), self.tol, self.max_iter)

    def _judge(
        self, rule: str, level: Level, small: Subsphere, great_cost: float, *great: Subsphere
    ) -> tuple[bool, dict[str, float]]:
        """Run the rule's tests in order until one fails; tell whether the sphere is small."""
        n_rows, alpha = self.n_rows, self.alpha
        ratio = significance.likelihood_ratio(small.cost, great_cost, n_rows)
        if rule == "auto":
            gain, noise = great_cost - small.cost, max(small.cost, ROUNDING**2)
            p_value = significance.f_test(gain if ratio else 0, noise, level.dim, n_rows)
            if p_value <= alpha and ratio <= _BEYOND_NOISE:
                noise = max(noise, significance.noise_where_fits_differ(small, great[0], level))
                p_value = significance.f_test(gain, noise, level.dim, n_rows)
        else:
            p_value = significance.likelihood_ratio_test(ratio)
        found = {"p_likelihood_ratio": p_value}
        if rule == "bic":
            return ratio > math.log(n_rows), found
        if found["p_likelihood_ratio"] > alpha:
            return False, found
        if rule == "sequential":
            assert self.rng is not None
            found["p_isotropy"] = significance.isotropy_test(small, level, alpha, self.rng)
            self.found_isotropic = found["p_isotropy"] > alpha
            return not self.found_isotropic, found

        found["p_hole"] = significance.hole_test(small, level, n_rows)
        if found["p_hole"] <= alpha:
            # Every level is another chance for few rows to look thin.
            bound = significance.isotropy_bound(small, level, n_rows)
            found["p_isotropy"] = min(self.n_levels * bound, 1.0)
        if max(found.values()) > alpha:
            return False, found
        found["error_ratio"] = significance.error_ratio(small, level)
        harm = self.harm * max(found["error_ratio"], 1)
        if harm > _MOST_HARM:
            return False, found
        self.harm = harm
        return True, found


def _rules_by_dim(subsphere: Any, dim: int) -> list[str]:
    """Return a list whose entry ``m`` is the rule for the step down from the m-sphere."""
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
