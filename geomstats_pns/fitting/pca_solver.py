"""PCA of blocks of rows: choosing the solver, signs and whitening."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns.fitting import principal
from geomstats_pns.fitting.principal import PrincipalAxes
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

# The names that scikit-learn and cuML give to solvers of each kind.
_FULL, _ITERATIVE = ("full", "covariance_eigh"), ("iterative", "randomized", "arpack", "jacobi")
_MAX_PASSES = 300


@dataclass(frozen=True)
class Solver:
    """The settings of an estimator that choose and steer the search for principal axes."""

    name: str
    iterated_power: int | str
    tol: float
    random_state: Any

    def __post_init__(self) -> None:
        check_choice("svd_solver", self.name, ["auto", *_FULL, *_ITERATIVE])
        # Zero, scikit-learn's default, asks for all the digits that rounding leaves.
        if isinstance(self.tol, bool) or self.tol != 0:
            check_real("tol, if not zero,", self.tol, 0)
        if self.iterated_power != "auto":
            check_integer('iterated_power, if not "auto",', self.iterated_power, 1)

    def solve(self, scatter: Scatter, count: int) -> PrincipalAxes:
        """Return ``count`` axes. ``"auto"`` is the full solver unless iterating is quicker."""
        rows, width = scatter.rows, len(scatter.center)
        size = min(rows.n_rows, width)
        max_iter = _MAX_PASSES if self.iterated_power == "auto" else int(self.iterated_power)
        rng = as_generator(self.random_state)
        if self.name == "auto" and principal.can_afford_full(rows, width):
            # Stop iterating before it has cost what the full solver does.
            budget = min(size // (8 * (count + principal.SPARE_AXES)), max_iter)
            if size >= principal.WORTH_ITERATING and budget >= 4 and not rows.is_lazy:
                found = principal.iterative_axes(scatter, count, self.tol, budget, rng)
                if found.converged:
                    return found
        elif self.name in _ITERATIVE or (self.name == "auto" and 4 * count <= size):
            return principal.iterative_axes(scatter, count, self.tol, max_iter, rng)
        remedy = 'Set n_components to a small integer, with svd_solver="auto".'
        return principal.full_axes(scatter, count, remedy)


def with_signs(components: np.ndarray) -> np.ndarray:
    """Make the largest entry of each row positive, as scikit-learn does.

    Of entries that tie almost exactly, the first counts, so that no solver breaks the tie.
    """
    sizes = np.abs(components)
    largest = (sizes >= (1 - 1e-5) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return components * np.sign(components[np.arange(len(components)), largest])[:, None]


def whitening_gains(
    variances: np.ndarray, components: np.ndarray, precision: float, mean: np.ndarray | None
) -> np.ndarray:
    """Return one over each spread, or zero along an axis whose spread is only rounding error.

    The input was rounded to a relative ``precision``. It has this ``mean``, or else unit rows.
    """
    if mean is None:
        noise = max(precision, LEAST_SPREAD) ** 2
    else:
        # An offset is rounded about once; the spread may have been through some arithmetic.
        magnitudes = components**2 @ (mean**2 + 16 * variances @ components**2)
        noise = np.maximum(precision**2 * magnitudes, LEAST_SPREAD**2 * variances[0])
    return (variances > noise) / np.sqrt(np.where(variances > 0, variances, 1))
