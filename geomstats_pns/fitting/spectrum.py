"""Eigenvalues of matrices of second moments, without the loss of digits that squaring brings."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from geomstats_pns.fitting.rounding import HALF_DIGITS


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
