"""One level of the descent: its points, their moments, and the step to the level below."""

import math

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.algebraic import Chart, great_chart, small_chart
from geomstats_pns.fitting.rows import Rows, drawn

_SAMPLE_ROWS = 2048
# Copies of a row end up no further apart than this.
_SAME_POINT = 4e-15
# Rebuilding a level takes rows x dim^2 operations. Above this many, it pays to put that off.
_COSTLY_REBUILD = 1e6
_LEAST_BORROWING_DIM = 16
# A level that took longer than this had a poor chart, which is not worth passing on.
_MOST_ITERATIONS = 12
# Borrowing ends once the rows' weights have drifted by enough to mix neighbouring eigenvectors,
# or the points have shrunk or bunched so much that cosines no longer hold enough digits.
_MOST_DRIFT, _MOST_GROWTH, _LEAST_SPREAD = 0.02, 100.0, 1e-4


class Level:
    """Points on a sphere, as blocks of :mod:`offsets`, in coordinates that are ``frame``'s columns.

    Attributes
    ----------
    top : Level or None
        The top level, if rows are distant. They are held only there, and derived on each pass.
    dim : int
        Dimension of the sphere.
    mean, offset : array
        The points' Euclidean mean, and the same less the pole.
    spread : float
        Their total variance, ``1 - |mean|^2``.
    """

    def __init__(self, rows: Rows, frame: np.ndarray, top: "Level | None" = None) -> None:
        self.top = top
        self.rows, self.frame, self.dim = rows, frame, frame.shape[1] - 1
        self.own_rows = rows
        """The blocks as they were built, at this level or at the one that lends them."""
        self.dropped: list[np.ndarray] = []
        self.drift, self.growth = 0.0, 1.0
        self._charts: dict[bool, Chart] = {}
        self._sample: Level | None = None
        raw = rows.mean(offsets.moments)
        self.offset = raw[0, 1:]
        self.mean = offsets.from_pole(self.offset)
        self._covariance = raw[1:, 1:] - self.offset[:, None] * self.offset
        self.spread = max(float(self._covariance.trace()), 1e-60)

    def sample(self) -> "Level":
        """Return a random few of the points: enough to rank starts by."""
        share = _SAMPLE_ROWS / self.rows.n_rows
        if share > 0.5 or self.dropped:
            return self
        if self.top is not None:
            rows = self.top.sample().rows.view(offsets.descend, self.frame)
            return Level(rows.keep(), self.frame)
        if self._sample is None:
            block = self.rows.numbered().gather(_draw, share).T
            self._sample = Level(Rows([block], [block.shape[1]]), self.frame)
        return self._sample

    def count_distinct(self) -> int:
        """Return how many different points there are; all, if a large sample holds no copy."""
        sample = self.sample()
        if sample is not self and sample.count_distinct() == sample.rows.n_rows:
            return self.rows.n_rows
        # No lattice or symmetry of the data lines up with this direction.
        direction = np.cos(np.arange(self.dim + 2) ** 2.0) / math.sqrt(self.dim)
        direction[0] = 0
        heights = gs.sort(self.rows.gather(_heights, direction))
        return 1 + int((heights[1:] - heights[:-1] > _SAME_POINT).sum())

    def chart(self, is_small: bool) -> Chart:
        """Return the coordinates in which to fit a subsphere of this kind."""
        if is_small not in self._charts:
            self._charts[is_small] = self._make_chart(is_small)
        return self._charts[is_small]

    def _make_chart(self, is_small: bool) -> Chart:
        if is_small:
            return small_chart(self.rows, self.mean, self.offset, self._covariance)
        return great_chart(self.rows, self.mean, self._covariance)

    def below(self, axis: np.ndarray, radius: float, cost: float, n_iter: int) -> "Level":
        """Return the level that is left when the points are projected on this subsphere.

        ``n_iter`` is the most iterations that a fit on this level took.
        """
        growth = 1 / max(math.sin(radius) ** 2 + cost * math.cos(2 * radius), 1e-30)
        drift = self.dim * cost * (cost + (growth - 1))
        n_rows = self.rows.n_rows
        if (
            not self.rows.is_lazy
            and self.dim > _LEAST_BORROWING_DIM
            and n_rows * self.dim**2 > _COSTLY_REBUILD
            and len(self.dropped) < self.dim // 8
            and n_iter <= _MOST_ITERATIONS
            and self.drift + drift < _MOST_DRIFT
            and self.growth * growth < _MOST_GROWTH
            and self.spread > _LEAST_SPREAD
        ):
            return _BorrowingLevel(self, axis, drift, growth)
        return Level(*self.rebuilt(axis), (self.top or self) if self.rows.is_lazy else None)

    def rebuilt(self, axis: np.ndarray) -> tuple[Rows, np.ndarray]:
        """Return the rows and the frame of the level below."""
        step = offsets.frame_below(np.array([*self.dropped, axis]))
        frame = self.frame @ step
        if self.rows.is_lazy:
            return (self.top or self).rows.view(offsets.descend, frame), frame
        return self.own_rows.view(offsets.descend, step).keep(), frame


class _BorrowingLevel(Level):
    """A level that keeps the blocks, coordinates and charts of one a few steps above.

    In high dimension a step down changes the points very little. So each block is only paired with
    the lengths of its points off the dropped axes, and the old charts still make good starts. The
    cost that is minimised remains exact.
    """

    def __init__(self, above: Level, axis: np.ndarray, drift: float, growth: float) -> None:
        self.frame, self.dim, self.own_rows = above.frame, above.dim - 1, above.own_rows
        self.top = None
        self.dropped = [*above.dropped, axis]
        self.drift, self.growth = above.drift + drift, above.growth * growth
        self._above, self._last_growth, self._charts = above, growth, {}
        self.rows = above.rows.view(_shorten, offsets.as_affine(axis[None])).keep()
        sums = self.rows.mean(_sum_of_rescaled)
        mean, dropped = np.append(sums[0] + sums[1], sums[2:]), np.array(self.dropped)
        self.mean = mean - (dropped @ mean) @ dropped
        self.offset = np.append(self.mean[0] - 1, self.mean[1:])
        self.spread = 1 - float(self.mean @ self.mean)

    def _make_chart(self, is_small: bool) -> Chart:
        chart = self._above.chart(is_small)
        return chart.without(self.dropped[-1], self._last_growth, self.mean)


def _draw(numbered_block: tuple[Array, int], share: float) -> Array:
    block, first_row = numbered_block
    return block[:, drawn(block.shape[1], first_row, share)].T


def _heights(block: Array, direction: np.ndarray) -> Array:
    return backend.like(direction, block) @ block


def _shorten(block: Array, reading: np.ndarray) -> tuple[Array, Array]:
    block, lengths = offsets.with_lengths(block)
    along = (backend.like(reading, block) @ block)[0]
    squares = 1 if lengths is None else lengths * lengths
    return block, gs.sqrt(abs(squares - along * along) + 1e-30)


def _sum_of_rescaled(pair: tuple[Array, Array]) -> Array:
    block, lengths = pair
    return block @ (1 / lengths)
