"""The fit of principal axes that PCA and tangent PCA share."""

from typing import Any, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.core.record import Variances
from geomstats_pns.fitting.pca_solver import Solver, whitening_gains, with_signs
from geomstats_pns.fitting.principal import PrincipalAxes, complete
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.scatter import OFFSET, Scatter
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.learning.component_count import chosen_components
from geomstats_pns.validation import check_choice, warn

_EQUAL_ROWS = 1e-15


class Options(Protocol):
    """The parameters that both estimators have."""

    n_components: Any
    whiten: bool
    svd_solver: str
    iterated_power: int | str
    tol: float
    random_state: Any


def solver_of(options: Options) -> Solver:
    """Check the parameters, and return the solver that they name."""
    check_choice("whiten", options.whiten, (False, True))
    return Solver(options.svd_solver, options.iterated_power, options.tol, options.random_state)


def find_axes(
    solver: Solver, scatter: Scatter, most: int, avoided: np.ndarray | None = None
) -> PrincipalAxes:
    """Return as many of ``most`` axes as the rows can span, and warn if they did not converge."""
    count = min(most, scatter.rows.n_rows - 1, _n_free_axes(scatter, avoided))
    with backend.undisturbed():
        found = solver.solve(scatter, count)
    if not found.converged:
        warn(
            f"The principal axes did not converge in {found.n_iter} passes. Raise "
            'iterated_power or tol, or use svd_solver="full".',
            ConvergenceWarning,
        )
    return found


def keep_axes(
    options: Options,
    found: PrincipalAxes,
    scatter: Scatter,
    most: int,
    precision: float,
    avoided: np.ndarray | None = None,
) -> tuple[LinearMap, Variances]:
    """Return the map to at most ``most`` scores, and their variances."""
    n_rows, width, normal = scatter.rows.n_rows, len(scatter.center), scatter.normal
    n_free = _n_free_axes(scatter, avoided)
    # One weight may be so large that the effective number of rows rounds to 1.
    unbiased = 1 + 1 / max(scatter.rows.n_effective - 1, LEAST_SPREAD)
    variances = np.append(found.values, np.zeros(most - len(found.values))) * unbiased
    total = found.total * unbiased
    # Rows that differ only by rounding have no variance to share out.
    magnitude = found.axes[:, 0] ** 2 @ scatter.center**2 if normal is None else 1.0
    shares = variances / (total if total > _EQUAL_ROWS**2 * magnitude else np.inf)
    count = chosen_components(options.n_components, most, shares)
    variances, axes = variances[:count], found.axes[:, :count]

    if normal is not None:
        # An axis without variance may lean on the normal: keep that out, and put it last.
        axes = np.column_stack([normal, axes[:, variances[: axes.shape[1]] > LEAST_SPREAD**2]])
        axes = np.roll(complete(axes, min(count, n_free) + 1, avoided), -1, axis=1)
    elif axes.shape[1] < count:
        axes = complete(axes, count)
    mean = scatter.flatten(scatter.center)
    components, gains = with_signs(np.ascontiguousarray(axes[:, :count].T)), np.ones(count)
    if options.whiten:
        offset = mean if normal is None else None
        gains = whitening_gains(variances, components, precision, offset)
    gains[n_free:] = 0

    is_offset = bool(mean @ mean > OFFSET * variances[-1] * width)
    n_left, left = min(n_rows, n_free) - count, max(float(total - variances.sum()), 0.0)
    noise = left / n_left if n_left > 0 else 0.0
    linear = LinearMap(mean, components, gains, is_offset)
    return linear, Variances(variances, shares[:count], noise=noise)


def _n_free_axes(scatter: Scatter, avoided: np.ndarray | None) -> int:
    n_avoided = 0 if avoided is None else avoided.shape[1]
    return len(scatter.center) - (scatter.normal is not None) - n_avoided
