"""Eigenvalues of matrices of second moments, without the loss of digits that squaring brings."""

from collections.abc import Callable

import numpy as np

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
    _, singular_values, turn = np.linalg.svd(root)
    return singular_values**2, axes @ turn.mT
