"""Principal axes: the one engine under PCA, tangent PCA and the top levels of PNS."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import HALF_DIGITS, LEAST_SPREAD, TINY
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.validation import check_memory

FULL_SIZE = 4096
"""The full solver is the default while the rows or the columns number no more than this."""

WORTH_ITERATING = 1000
"""From this size on, an eigendecomposition costs more than a few passes for a few axes."""
SPARE_AXES = 8
"""An iteration carries at least so many more axes, up to a multiple of it, which BLAS favours."""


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
    found = lanczos(scatter.times, len(scatter.center), count, tol, max_iter, rng, LEAST_SPREAD)
    values, turn = spectrum(
        np.diag(found.values), lambda turn: scatter.matrix_along(found.axes @ turn), count
    )
    return replace(
        found, values=values[:count], axes=found.axes @ turn[:, :count], total=scatter.trace()
    )


def lanczos(
    times: Callable[[np.ndarray], np.ndarray],
    width: int,
    count: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
    precision: float,
) -> PrincipalAxes:
    """Return leading axes of the operator ``times``, with some to spare, and no total.

    It has converged when each ``|C axis - value axis|`` is under ``tol * value``, or within the
    operator's relative ``precision``.
    """
    size = min(count + SPARE_AXES + -count % SPARE_AXES, width)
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
        rounding = 2 * precision * abs(values[0])
        errors = np.sqrt(backend.squared_column_norms(fresh[:, :count]))
        is_accurate = errors <= tol * values[:count] + rounding
        converged = basis.shape[1] == width or bool(is_accurate.all())
        # An axis that is already exact must still offer a new direction.
        fresh += (rounding / width) * rng.standard_normal(fresh.shape)
        if basis.shape[1] >= 4 * size:
            basis, images = basis @ turn[:, : 2 * size], images @ turn[:, : 2 * size]
    return PrincipalAxes(values[:size], axes, np.nan, n_iter, converged)


def can_afford_full(rows: Rows, width: int) -> bool:
    """Tell whether the full solver is quick enough, and whether wide rows can be held at once."""
    n_rows = rows.n_rows
    if width <= n_rows:
        return width <= FULL_SIZE
    if rows.first(_is_sparse):
        return n_rows <= FULL_SIZE and n_rows * width <= 2**27
    n_bytes = 16 * n_rows * width
    return n_rows <= FULL_SIZE and (n_bytes < 2**28 or n_bytes < backend.free_bytes())


def orthonormalize(columns: np.ndarray, mode: Any = "reduced") -> np.ndarray:
    """Return orthonormal columns with the same nested spans and signs, in this mode of QR."""
    width, count = columns.shape
    if mode == "reduced" and width >= max(WORTH_ITERATING, 2 * count):
        # On tall, well-conditioned input, Cholesky QR is as exact and many times faster.
        gram = backend.gram(columns)
        lengths = np.sqrt(gram.diagonal()) + TINY
        extremes = np.linalg.eigvalsh(gram / lengths / lengths[:, None])[[0, -1]]
        if extremes[1] < 10 * extremes[0]:
            return columns @ np.linalg.inv(np.linalg.cholesky(gram)).T
    orthonormal, triangle = np.linalg.qr(columns, mode)
    orthonormal[:, :count] *= np.where(triangle.diagonal() < 0, -1.0, 1.0)
    return orthonormal


def complete(columns: np.ndarray, count: int, avoided: np.ndarray | None = None) -> np.ndarray:
    """Return ``count`` orthonormal columns that start with these, and go on in a fixed way.

    They are perpendicular to the ``avoided`` columns.
    """
    width, n_missing = len(columns), count - columns.shape[1]
    first, is_square = 0 if avoided is None else avoided.shape[1], 2 * n_missing > width
    parts = [columns[:, :count]] if avoided is None else [avoided, columns[:, :count]]
    if n_missing > 0:
        check_memory(32 * width * count, f"A basis of {count} axes", "Ask for fewer components.")
    if n_missing > 0 and not is_square:
        parts.append(np.random.default_rng(0).standard_normal((n_missing, width)).T)
    basis = orthonormalize(np.hstack(parts), "complete" if is_square else "reduced")
    return basis[:, first : first + count]


def _is_sparse(block: Block) -> bool:
    return sparse.issparse(block.points)


def _mixed(block: Block, mixtures: np.ndarray) -> Array:
    return block.points @ backend.like(mixtures, block.points)


def _gram_of_mixed(block: Block, mixtures: np.ndarray) -> Array:
    return backend.gram(_mixed(block, mixtures))


def spectrum(
    moments: np.ndarray,
    moments_along: Callable[[np.ndarray], np.ndarray],
    n_wanted: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return eigenvalues, largest first, and eigenvectors as columns, of a matrix or a stack.

    If the first ``n_wanted`` span too many orders of magnitude, the moments are summed again along
    the eigenvectors found, by ``moments_along``. There the small directions no longer hide behind
    the large ones, and the result is as accurate as an SVD of the data.
    """
    values, axes = np.linalg.eigh(moments)
    values, axes = values[..., ::-1], np.ascontiguousarray(axes[..., ::-1])
    if not np.count_nonzero(values[..., :n_wanted][..., -1] <= HALF_DIGITS * values[..., 0]):
        return np.maximum(values, 0), axes

    moments = moments_along(axes)
    spreads = np.sqrt(abs(moments.diagonal(axis1=-2, axis2=-1)))[..., None, :]
    divisor = np.where(spreads > 0, spreads, 1.0)
    shares, mixtures = np.linalg.eigh(moments / divisor / divisor.mT)
    root = np.sqrt(np.maximum(shares, 0))[..., None] * mixtures.mT * spreads
    singular_values, turn = _right_svd(root)
    return singular_values**2, axes @ turn.mT


def _right_svd(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the singular values and right singular vectors of a square matrix or a stack."""
    try:
        return np.linalg.svd(matrices)[1:]
    except np.linalg.LinAlgError:
        # LAPACK's quick method can fail on a finite matrix, where its slow one does not.
        values, turns = np.empty(matrices.shape[:-1]), np.empty_like(matrices)
        for at in np.ndindex(matrices.shape[:-2]):
            _, values[at], turns[at] = linalg.svd(matrices[at], lapack_driver="gesvd")
        return values, turns
