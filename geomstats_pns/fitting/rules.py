"""Great or small? The rules that decide at each level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns.fitting import significance
from geomstats_pns.fitting.algebraic import Moments
from geomstats_pns.fitting.subsphere import Subsphere, fit_subspheres
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

_KINDS = ("small", "great")
_RULES = ("auto", "sequential", "bic", *_KINDS)
# From this many rows per squared dimension on, the hole test is not fooled by a fitted axis.
_AMPLE_ROWS = 8


@dataclass(frozen=True)
class Decision:
    """The subsphere chosen, and the p-values behind the choice: NaN where a test was not run."""

    subsphere: Subsphere
    converged: bool
    p_likelihood_ratio: float = math.nan
    p_hole: float = math.nan
    p_isotropy: float = math.nan


class Rule:
    """Fits and chooses the subsphere of each level in turn, from the top down."""

    def __init__(
        self, subsphere: Any, dim: int, alpha: float, tol: float, max_iter: int, random_state: Any
    ) -> None:
        self.by_dim = _rules_by_dim(subsphere, dim)
        self.alpha = check_real("alpha", alpha, 0, 1)
        self.tol = check_real("tol", tol, 0)
        self.max_iter = check_integer("max_iter", max_iter, 1)
        self.rng = as_generator(random_state)
        self.found_isotropic = False

    def decide(self, moments: Moments) -> Decision:
        """Return the subsphere for the level that has these moments."""
        n_rows, dim = moments.rows.n_rows, len(moments.mean) - 1
        rule = self.by_dim[dim]
        # Any dim + 1 points lie on a small sphere, which therefore says nothing.
        if self.found_isotropic or (rule == "auto" and n_rows <= dim + 1):
            rule = "great"
        charts = [] if rule == "great" else [moments.small_chart()]
        charts += [] if rule == "small" else [moments.great_chart()]
        fits = fit_subspheres(moments, charts, self.tol, self.max_iter)
        if rule in _KINDS:
            return Decision(fits[0], fits[0].converged)

        small, great = fits
        p_values = {"p_likelihood_ratio": significance.likelihood_ratio_test(small, great, n_rows)}
        if rule == "bic":
            is_small = significance.likelihood_ratio(small, great, n_rows) > math.log(n_rows)
        else:
            if p_values["p_likelihood_ratio"] <= self.alpha:
                further_tests = self._auto if rule == "auto" else self._sequential
                p_values |= further_tests(small, moments)
            is_small = max(p_values.values()) <= self.alpha
        return Decision(
            small if is_small else great, small.converged and great.converged, **p_values
        )

    def _auto(self, small: Subsphere, moments: Moments) -> dict[str, float]:
        n_rows, dim = moments.rows.n_rows, len(small.axis) - 1
        p_values = {"p_hole": significance.hole_test(small, n_rows)}
        if p_values["p_hole"] <= self.alpha and n_rows < _AMPLE_ROWS * dim**2:
            p_values["p_isotropy"] = significance.isotropy_bound(small, moments)
        return p_values

    def _sequential(self, small: Subsphere, moments: Moments) -> dict[str, float]:
        p_value = significance.isotropy_test(small, moments, self.alpha, self.rng)
        self.found_isotropic = p_value > self.alpha
        return {"p_isotropy": p_value}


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
