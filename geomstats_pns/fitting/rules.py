"""Great or small? The rules that decide at each level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns.fitting import significance
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.subsphere import Subsphere, fit_subspheres
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

_KINDS = ("small", "great")
_RULES = ("auto", "sequential", "bic", *_KINDS)
# From this many rows per squared dimension on, the hole test is not fooled by a fitted axis.
_AMPLE_ROWS = 8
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

    def decide(self, level: Level) -> Decision:
        """Return the subsphere for this level."""
        rule = self.by_dim[level.dim]
        if not self.n_levels:
            self.n_levels = level.dim - 1
            self.n_rows = level.count_distinct() if rule == "auto" else level.rows.n_rows
        n_rows = self.n_rows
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
        ratio = significance.likelihood_ratio(small.cost, great_cost, n_rows)
        is_small, evidence = self._judge(rule, ratio, small, level)
        self.last_was_great = not is_small
        if not is_small and not great:
            great = self._fit(level, False)
        converged = all(fit.converged for fit in [small, *great])
        n_iter = max(fit.n_iter for fit in [small, *great])
        return Decision(small if is_small else great[0], converged, n_iter, **evidence)

    def _fit(self, level: Level, *kinds: bool) -> list[Subsphere]:
        return fit_subspheres(level, list(kinds), self.tol, self.max_iter)

    def _judge(
        self, rule: str, ratio: float, small: Subsphere, level: Level
    ) -> tuple[bool, dict[str, float]]:
        """Run the rule's tests in order until one fails; tell whether the sphere is small."""
        n_rows, alpha = self.n_rows, self.alpha
        found = {"p_likelihood_ratio": significance.likelihood_ratio_test(ratio)}
        if rule == "bic":
            return ratio > math.log(n_rows), found
        if found["p_likelihood_ratio"] > alpha:
            return False, found
        if rule == "sequential":
            assert self.rng is not None
            found["p_isotropy"] = significance.isotropy_test(small, level, alpha, self.rng)
            self.found_isotropic = found["p_isotropy"] > alpha
            return not self.found_isotropic, found

        found["p_hole"] = significance.hole_test(small, n_rows)
        if found["p_hole"] <= alpha and n_rows < _AMPLE_ROWS * level.dim**2:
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
