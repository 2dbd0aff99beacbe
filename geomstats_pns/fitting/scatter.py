"""The covariance of blocks of rows, as a matrix or as an operator."""

from dataclasses import dataclass

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rows import Kernel, Rows
from geomstats_pns.geometry.sphere import to_tangent

OFFSET = 16.0
"""Past this ratio of squared mean to variance, subtracting the mean afterwards costs digits."""

_FAR = 1e8
_FEW_ENTRIES, _CHUNK_ENTRIES = 2**12, 2**20


def column_sums(block: Array) -> Array:
    """Sum a block's rows."""
    return backend.filled(block.shape[0], 1, block) @ block


def refined_mean(rows: Rows, mean: np.ndarray) -> np.ndarray:
    """Return the mean to its last digit, where the error of a plain sum would pass for variance."""
    if mean @ mean <= _FAR * rows.first(_rough_variance, mean):
        return mean
    return mean + rows.mean(_centred_sums, mean)


@dataclass(frozen=True, eq=False)
class Scatter:
    """Rows less ``center``, and less their component along the unit vector ``normal`` if given.

    Neither is subtracted from a sparse block, so sparse rows stay sparse.
    """

    rows: Rows
    center: np.ndarray
    normal: np.ndarray | None = None
    is_mean: bool = True
    """Whether ``center`` is the mean of the rows. If not, it is zero or lies along ``normal``."""

    def flatten(self, vectors: np.ndarray) -> np.ndarray:
        """Remove the component along ``normal`` from each row of ``vectors``."""
        return vectors if self.normal is None else to_tangent(vectors, self.normal)

    def matrix(self) -> np.ndarray:
        """Return the mean outer product."""
        center = self.center
        # Sparing the subtraction does not repay a probe of few rows, or of distant ones.
        may_pay = self.rows.n_rows * len(center) > _FEW_ENTRIES and not self.rows.is_lazy
        if may_pay and center @ center <= OFFSET * self.rows.first(_rough_variance, center):
            moments = self.rows.mean(backend.gram) - center[:, None] * center
            if center @ center <= OFFSET * moments.trace():
                return self.flatten(self.flatten(moments).T)
        return self.flatten(self.flatten(self._recentred(centred_moments)).T)

    def matrix_along(self, axes: np.ndarray) -> np.ndarray:
        """Return the mean outer product of the coordinates along the columns of ``axes``."""
        return self._recentred(_moments_along, self.flatten(axes.T).T)

    def _recentred(self, kernel: Kernel, *args: np.ndarray) -> np.ndarray:
        """Sum second moments, and take out what rounding left of the mean."""
        moments = self.rows.mean(kernel, self.center, *args)
        return moments[1:] - self.is_mean * moments[0][:, None] * moments[0]

    def times(self, axes: np.ndarray) -> np.ndarray:
        """Return ``matrix() @ axes`` without the matrix."""
        axes = np.ascontiguousarray(self.flatten(axes.T).T)
        return self.flatten(self.rows.mean(_scatter_times, self.center, axes).T).T

    def trace(self) -> float:
        """Return the total variance."""
        total = float(self.rows.mean(_sum_of_squares, self.center))
        if self.normal is not None:
            total -= self.rows.mean(_moments_along, self.center, self.normal[:, None])[1, 0]
        return total

    def transpose(self) -> Rows:
        """Return the same matrix as dense blocks of its columns, each made when it is read."""
        blocks = list(self.rows.each(lambda block: block))
        if sparse.issparse(blocks[0]):
            blocks = [sparse.vstack(blocks, format="csc")]
        normal = np.zeros_like(self.center) if self.normal is None else self.normal
        heights = self.rows.gather(_coordinates, self.center, normal)

        def columns(part: slice) -> Array:
            dense = gs.concatenate([_centre(block[:, part], self.center[part]) for block in blocks])
            upward = backend.like(normal[part], dense)
            return (dense - backend.like(heights, dense)[:, None] * upward).T

        size = max(_CHUNK_ENTRIES // self.rows.n_rows, 256)
        parts = [slice(first, first + size) for first in range(0, len(normal), size)]
        return Rows(parts, [len(normal[part]) for part in parts]).view(columns)


def _centre(block: Array, center: np.ndarray) -> Array:
    block = backend.to_backend(block.toarray()) if sparse.issparse(block) else block
    return block - backend.like(center, block)


def _coordinates(block: Array, center: np.ndarray, axes: np.ndarray) -> Array:
    if sparse.issparse(block):
        block, center = backend.centre_full_columns(block, center)
        return block @ axes - center @ axes
    return _centre(block, center) @ backend.like(axes, block)


def _centred_sums(block: Array, center: np.ndarray) -> Array:
    if sparse.issparse(block):
        block, center = backend.centre_full_columns(block, center)
        return column_sums(block) - block.shape[0] * center
    return column_sums(_centre(block, center))


def _sums_and_gram(rows: Array) -> Array:
    return backend.namespace(rows).concatenate([column_sums(rows)[None], backend.gram(rows)])


def centred_moments(block: Array, center: np.ndarray) -> Array:
    """Return the sum of the rows less ``center``, and below it their Gram matrix."""
    return _sums_and_gram(_centre(block, center))


def _moments_along(block: Array, center: np.ndarray, axes: np.ndarray) -> Array:
    return _sums_and_gram(_coordinates(block, center, axes))


def _scatter_times(block: Array, center: np.ndarray, axes: np.ndarray) -> Array:
    if sparse.issparse(block):
        block, center = backend.centre_full_columns(block, center)
        coordinates = block @ axes - center @ axes
        return block.T @ coordinates - np.outer(center, coordinates.sum(0))
    centred = _centre(block, center)
    return centred.T @ (centred @ backend.like(axes, block))


def _sum_of_squares(block: Array, center: np.ndarray) -> Array:
    if sparse.issparse(block):
        n_zeros = block.shape[0] - np.bincount(block.indices, minlength=len(center))
        return np.sum((block.data - center[block.indices]) ** 2) + n_zeros @ center**2
    return backend.squared_norms(_centre(block, center)).sum()


def _rough_variance(block: Array, center: np.ndarray) -> float:
    head = block[:64]
    return float(_sum_of_squares(head, center)) / head.shape[0]
