"""PCA of blocks of rows: choosing the solver and its precision, signs and whitening."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import principal
from geomstats_pns.fitting.principal import SPARE_AXES, WORTH_ITERATING, PrincipalAxes, lanczos
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import Scatter, centred_moments
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

# The names that scikit-learn and cuML give to solvers of each kind.
_FULL, _ITERATIVE = ("full", "covariance_eigh"), ("iterative", "randomized", "arpack", "jacobi")
_MAX_PASSES = 300
_FLOAT32 = np.finfo(np.float32)
# A sum in float32 runs over one block, whose centred copy stays in cache.
_BLOCK_ROWS = 4096
# Rounding the rows moves a variance by up to 2 eps sqrt(variance * largest), and rounding their
# products by about eps * largest. Down to this share of the largest, the two are alike.
_LEAST_SHARE = 1 / 64
# Axes that take more iterations than this are better found from all of the covariance.
_MOST_ITERATIONS = 12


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


def float32_axes(matrix: Array, count: int) -> tuple[np.ndarray, PrincipalAxes] | None:
    """Return the mean and ``count`` axes, or ``None`` if it takes float64 to resolve them."""
    n_rows, width = matrix.shape
    is_tall = count < width < WORTH_ITERATING and n_rows > 2 * _BLOCK_ROWS
    can_iterate = 2 * _MOST_ITERATIONS * (count + SPARE_AXES) < min(n_rows, width)
    is_float32 = isinstance(matrix, np.ndarray) and matrix.dtype == np.float32
    if not (is_float32 and (is_tall or (can_iterate and min(n_rows, width) >= WORTH_ITERATING))):
        return None
    parts = np.split(matrix, range(_BLOCK_ROWS, n_rows, _BLOCK_ROWS))
    probe = matrix[:: n_rows // WORTH_ITERATING + 1]
    with np.errstate(all="ignore"):
        center = probe.mean(axis=0, dtype=float).astype(np.float32)
        if not _rounds_at_random(probe - center):
            return None
        if is_tall:
            blocks = (Block(part, range(len(part))) for part in parts)
            moments = sum(centred_moments(block, center).astype(float) for block in blocks) / n_rows
            shift, covariance = moments[0], moments[1:] - np.outer(moments[0], moments[0])
            total = covariance.trace()
        else:
            parts = [part - center for part in parts]
            shift = sum((np.ones(len(part), "f4") @ part).astype(float) for part in parts) / n_rows
            total = sum(backend.squared_norms(part).sum(dtype=float) for part in parts) / n_rows
            total -= shift @ shift
    if not _FLOAT32.tiny**0.5 < total < _FLOAT32.max**0.5:
        return None

    def times(axes: np.ndarray) -> np.ndarray:
        if is_tall:
            return covariance @ axes
        sums = sum(((part @ axes.astype(np.float32)).T @ part).T.astype(float) for part in parts)
        return sums / n_rows - np.outer(shift, shift @ axes)

    rng, eps = np.random.default_rng(0), float(_FLOAT32.eps)
    found = lanczos(times, width, count, 0, _MOST_ITERATIONS, rng, eps) if can_iterate else None
    if found is None or not found.converged:
        if not is_tall:
            return None
        values, axes = np.linalg.eigh(covariance)
        found = PrincipalAxes(values[::-1], axes[:, ::-1], total)
    values, axes = found.values[:count], found.axes[:, :count]
    # The variance that is left out is reported too.
    if min(values[-1], total - values.sum()) < _LEAST_SHARE * (values[0] + shift @ shift):
        return None
    return center + shift, PrincipalAxes(values, axes, total, found.n_iter)


def _rounds_at_random(probe: np.ndarray) -> bool:
    """Sum squares in both precisions: where values repeat, their rounding errors add up."""
    probe = probe[:, :: 2 * probe.shape[1] // WORTH_ITERATING + 1]
    exact = backend.squared_column_norms(probe.astype(float))
    return bool(abs((probe.T @ probe).diagonal() - exact).sum() < 3 * _FLOAT32.eps * exact.sum())
