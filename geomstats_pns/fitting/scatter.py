"""The weighted covariance of blocks of rows, as a matrix or as an operator."""

from dataclasses import dataclass
from operator import attrgetter

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import HALF_DIGITS
from geomstats_pns.fitting.rows import BLOCK_ENTRIES, BLOCK_ROWS, Block, Kernel, Rows
from geomstats_pns.geometry.sphere import to_tangent

OFFSET = 16.0
"""Past this ratio of squared mean to variance, subtracting the mean afterwards costs digits."""
PROBED_ROWS = 64
"""A rough variance is taken from this many rows."""


def refined_mean(rows: Rows, mean: np.ndarray) -> np.ndarray:
    """Return the mean to its last digit, where the error of a plain sum would pass for variance."""
    if HALF_DIGITS * (mean @ mean) <= rows.first(_rough_variance, mean):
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
        # Sparing the subtraction does not repay a probe of few rows, or of lazy ones.
        may_pay = self.rows.n_rows * len(center) > BLOCK_ROWS and not self.rows.is_lazy
        if may_pay and center @ center <= OFFSET * self.rows.first(_rough_variance, center):
            moments = self.rows.mean(Block.gram) - center[:, None] * center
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
        """Return the columns, times the roots of the weights, in dense blocks made when read."""
        rows, width = self.rows, len(self.center)
        blocks = list(rows.each(attrgetter("points")))
        if sparse.issparse(blocks[0]):
            blocks = [sparse.vstack(blocks, format="csc")]
        normal = np.zeros(width) if self.normal is None else self.normal
        heights = rows.gather(_coordinates, self.center, normal)

        def columns(part: slice) -> Array:
            dense = gs.concatenate([_centre(block[:, part], self.center[part]) for block in blocks])
            dense -= backend.like(heights, dense)[:, None] * backend.like(normal[part], dense)
            return (
                dense.T
                if rows.weights is None
                else dense.T * backend.like(rows.weights**0.5, dense)
            )

        size = BLOCK_ENTRIES // (2 * rows.n_rows) + 1
        parts = [slice(first, first + size) for first in range(0, width, size)]
        return Rows([Block(part, range(width)[part]) for part in parts], width).view(columns)


def _centre(points: Array, center: np.ndarray) -> Array:
    points = backend.to_backend(points.toarray()) if sparse.issparse(points) else points
    return points - backend.like(center, points)


def _shifted(block: Block, center: np.ndarray) -> tuple[Array, Array | None]:
    """Return the points less as much of ``center`` as keeps them sparse, and any rest of it."""
    if sparse.issparse(block.points):
        return backend.centre_full_columns(block.points, center)
    return _centre(block.points, center), None


def _product(points: Array, rest: Array | None, axes: np.ndarray) -> Array:
    return points @ backend.like(axes, points) if rest is None else points @ axes - rest @ axes


def _coordinates(block: Block, center: np.ndarray, axes: np.ndarray) -> Array:
    return _product(*_shifted(block, center), axes)


def _centred_sums(block: Block, center: np.ndarray) -> Array:
    points, rest = _shifted(block, center)
    return block.sum(points) if rest is None else block.sum(points) - block.total_weight() * rest


def _sums_and_gram(block: Block, rows: Array) -> Array:
    return backend.namespace(rows).concatenate([block.sum(rows)[None], block.gram(rows)])


def centred_moments(block: Block, center: np.ndarray) -> Array:
    """Return the sum of the rows less ``center``, and below it their Gram matrix."""
    return _sums_and_gram(block, _centre(block.points, center))


def _moments_along(block: Block, center: np.ndarray, axes: np.ndarray) -> Array:
    return _sums_and_gram(block, _coordinates(block, center, axes))


def _scatter_times(block: Block, center: np.ndarray, axes: np.ndarray) -> Array:
    points, rest = _shifted(block, center)
    weighted = block.weigh(_product(points, rest, axes).T)
    product = (weighted @ points).T
    return product if rest is None else product - np.outer(rest, weighted.sum(1))


def _sum_of_squares(block: Block, center: np.ndarray) -> Array:
    points, rest = _shifted(block, center)
    squares = backend.squared_norms(points)
    if rest is not None:
        squares += rest @ rest - 2 * (points @ rest)
    return block.weigh(squares).sum()


def _rough_variance(block: Block, center: np.ndarray) -> float:
    head = block.take(slice(PROBED_ROWS))
    return float(_sum_of_squares(head, center) / head.total_weight())
