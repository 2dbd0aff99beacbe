"""Principal axes: the one engine under PCA, tangent PCA and the top levels of PNS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.fitting.spectrum import spectrum
from geomstats_pns.validation import check_memory

FULL_SIZE = 4096
"""The full solver is the default while the rows or the columns number no more than this."""

_SPARE_AXES = 10
_EPS = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """Mean squares along the leading axes (columns), largest first, and their sum over all axes."""

    values: np.ndarray
    axes: np.ndarray
    total: float
    n_iter: int = 1
    converged: bool = True


def full_axes(
    scatter: Scatter, count: int, remedy: str, n_needed: Callable[[np.ndarray], int] = len
) -> PrincipalAxes:
    """Return ``count`` axes from the smaller of the two Gram matrices of the data.

    ``count`` is at most the number of rows or of columns, whichever is smaller. The axes of wide
    data are costly, so ``n_needed`` may look at the values and settle for fewer of them.
    """
    n_rows, width = scatter.rows.n_rows, len(scatter.center)
    job = f"Finding {count} axes of {n_rows} x {width} data"
    check_memory(8 * 6 * min(n_rows, width) ** 2, job, remedy)
    if width <= n_rows:
        values, axes = spectrum(scatter.matrix(), scatter.matrix_along, count)
        return PrincipalAxes(values[:count], axes[:, :count], values.sum())

    columns = scatter.transpose()
    values, mixtures = spectrum(
        columns.sum(Block.gram), lambda mixtures: columns.sum(_gram_of_mixed, mixtures), count
    )
    values = values / n_rows
    mixtures = np.ascontiguousarray(mixtures[:, : n_needed(values[:count])])
    check_memory(8 * 4 * width * mixtures.shape[1], job, remedy)
    axes = orthonormalize(backend.to_host(columns.gather(_mixed, mixtures)))
    return PrincipalAxes(values[:count], axes, values.sum())


def iterative_axes(
    scatter: Scatter, count: int, tol: float, max_iter: int, rng: np.random.Generator
) -> PrincipalAxes:
    """Return ``count`` axes by block Lanczos with thick restarts, at one data pass an iteration."""
    values, axes, n_iter, converged = _lanczos(
        scatter.times, len(scatter.center), count, tol, max_iter, rng
    )
    values, turn = spectrum(np.diag(values), lambda turn: scatter.matrix_along(axes @ turn), count)
    return PrincipalAxes(values[:count], axes @ turn[:, :count], scatter.trace(), n_iter, converged)


def leading_axes(covariance: np.ndarray, count: int, tol: float) -> PrincipalAxes:
    """Return ``count`` axes of a matrix, iterating where that may beat decomposing all of it."""
    width, converged = len(covariance), False
    budget = width // (2 * (count + _SPARE_AXES))
    if budget >= 10:
        rng = np.random.default_rng(0)
        values, axes, _, converged = _lanczos(covariance.dot, width, count, tol, budget, rng)
    if not converged:
        values, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance))
    return PrincipalAxes(values[:count], axes[:, :count], covariance.trace())


def _lanczos(
    times: Callable[[np.ndarray], np.ndarray],
    width: int,
    count: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """Return leading values and axes with some to spare, the iterations, and whether it converged.

    It has converged when each ``|C axis - value axis|`` is under ``tol * value``.
    """
    size = min(count + _SPARE_AXES, width)
    check_memory(8 * 16 * width * size, f"Finding {count} axes", "Ask for fewer components.")
    basis = images = np.empty((width, 0))
    fresh, n_iter, converged = rng.standard_normal((width, size)), 0, False
    while not converged and n_iter < max_iter:
        n_iter += 1
        fresh = fresh[:, : width - basis.shape[1]]
        for _ in range(2):
            fresh = orthonormalize(fresh - basis @ (basis.T @ fresh))
        basis, images = np.hstack([basis, fresh]), np.hstack([images, times(fresh)])
        values, turn = np.linalg.eigh(basis.T @ images)
        values, turn = values[::-1], np.ascontiguousarray(turn[:, ::-1])

        axes = basis @ turn[:, :size]
        fresh = images @ turn[:, :size] - axes * values[:size]
        rounding = 64 * _EPS * abs(values[0])
        errors = np.sqrt(backend.squared_column_norms(fresh[:, :count]))
        is_accurate = errors <= tol * values[:count] + rounding
        converged = basis.shape[1] == width or bool(is_accurate.all())
        # An axis that is already exact must still offer a new direction.
        fresh += (rounding / width) * rng.standard_normal(fresh.shape)
        if basis.shape[1] >= 4 * size:
            basis, images = basis @ turn[:, : 2 * size], images @ turn[:, : 2 * size]
    return values[:size], axes, n_iter, converged


def can_afford_full(rows: Rows, width: int) -> bool:
    """Tell whether the full solver is quick enough, and whether wide rows can be held at once."""
    n_rows = rows.n_rows
    if width <= n_rows:
        return width <= FULL_SIZE
    if rows.first(_is_sparse):
        return n_rows <= FULL_SIZE and n_rows * width <= 2**27
    n_bytes = 16 * n_rows * width
    return n_rows <= FULL_SIZE and (n_bytes < 2**28 or n_bytes < backend.free_bytes())


def orthonormalize(columns: np.ndarray) -> np.ndarray:
    """Return orthonormal columns with the same nested spans and signs."""
    if len(columns) > 2048:
        # On tall, well-conditioned input, Cholesky QR is as exact and many times faster.
        gram = backend.gram(columns)
        lengths = np.sqrt(gram.diagonal()) + 1e-150
        extremes = np.linalg.eigvalsh(gram / lengths / lengths[:, None])[[0, -1]]
        if extremes[1] < 10 * extremes[0]:
            return columns @ np.linalg.inv(np.linalg.cholesky(gram)).T
    orthonormal, triangle = np.linalg.qr(columns)
    return orthonormal * np.where(triangle.diagonal() < 0, -1.0, 1.0)


def complete(columns: np.ndarray, count: int, avoided: np.ndarray | None = None) -> np.ndarray:
    """Return ``count`` orthonormal columns that start with these, and go on in a fixed way.

    They are perpendicular to the ``avoided`` columns.
    """
    width, n_missing = len(columns), count - columns.shape[1]
    parts = [columns[:, :count]] if avoided is None else [avoided, columns[:, :count]]
    if n_missing > 0:
        check_memory(32 * width * count, f"A basis of {count} axes", "Ask for fewer components.")
        parts.append(np.random.default_rng(0).standard_normal((n_missing, width)).T)
    return orthonormalize(np.concatenate(parts, axis=1))[:, -count:]


def _is_sparse(block: Block) -> bool:
    return sparse.issparse(block.points)


def _mixed(block: Block, mixtures: np.ndarray) -> Array:
    return block.points @ backend.like(mixtures, block.points)


def _gram_of_mixed(block: Block, mixtures: np.ndarray) -> Array:
    return backend.gram(_mixed(block, mixtures))
