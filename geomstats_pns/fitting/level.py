"""One level of PNS: its points, their algebraic fits, and the step to the level below.

The algebraic fit of a subsphere gives the geometric fit its starts and its coordinates.
To first order in the residuals, the mean squared angle from a subsphere with axis ``v`` is::

    great:  v' M v / v' v                  M: second moments of the points
    small:  v' C v / v' (I - mu mu') v     C, mu: their covariance and mean (Pratt's fit)

In the eigenvectors of either quotient, the geometric cost is close to ``sum(values * w**2)`` on the
unit sphere, be the data a tight cluster or a wide band.
"""

import math
from typing import NamedTuple

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.principal import spectrum
from geomstats_pns.fitting.rounding import EPS, ROUNDING, TINY
from geomstats_pns.fitting.rows import Block, Rows

COSTLY_REBUILD = 1e6
"""Building a level takes rows x dim^2 operations. Above this many, it pays to put that off."""
# One axis may be dropped without a rebuild for every so many dimensions.
_DIMS_PER_DROP = 8
# The rows' weights may drift by this much before they mix neighbouring eigenvectors.
_MOST_DRIFT = 0.02
# Cosines hold too few digits of points that have bunched more than this.
_LEAST_SPREAD = 1e-4


class Chart(NamedTuple):
    """Coordinates ``w`` for the axes of each entry: the axis is along ``w @ directions``."""

    values: np.ndarray
    """The algebraic cost of each direction, lowest first."""
    directions: np.ndarray
    ring: np.ndarray
    """Coordinates of the mean, which is the axis of a ring around the data's centre."""


def great_chart(rows: Rows, mean: np.ndarray, covariance: np.ndarray) -> Chart:
    """Return the coordinates in which to fit great spheres."""
    values, axes = spectrum(
        covariance + mean[:, :, None] * mean[:, None],
        lambda axes: rows.mean(offsets.moments, offsets.as_affine(axes.mT)),
    )
    directions = axes.mT[:, ::-1].copy()
    return Chart(values[:, ::-1], directions, np.vecdot(directions, mean[:, None]))


def small_chart(
    rows: Rows, mean: np.ndarray, offset: np.ndarray, covariance: np.ndarray, spread: np.ndarray
) -> Chart:
    """Return the coordinates in which to fit small spheres. ``offset`` is ``mean - pole``."""
    width, mean = np.sqrt(spread)[:, None, None], mean[:, None]
    pull = mean / (width * (1 + width))

    def whiten(vectors: np.ndarray) -> np.ndarray:
        # Multiplies each row by (I - mean mean')^(-1/2), as the spread is 1 - |mean|^2.
        return vectors + (vectors @ mean.mT) * pull

    def moments_along(axes: np.ndarray) -> np.ndarray:
        directions = whiten(axes.mT)
        readings = np.concatenate([-directions @ offset[..., None], directions], axis=2)
        return rows.mean(offsets.moments, readings)

    values, axes = spectrum(whiten(whiten(covariance).mT), moments_along)
    axes = axes.mT[:, ::-1]
    return Chart(values[:, ::-1], whiten(axes), np.vecdot(axes, mean))


def chart_below(chart: Chart, axis: np.ndarray, growth: float, mean: np.ndarray | None) -> Chart:
    """Return roughly the chart of one entry's level below, where variances grow by ``growth``.

    A reflection turns all the directions but one perpendicular to the axis. It is made where each
    has unit cost, so that they stay uncorrelated. ``mean`` is that below, for a small chart.
    """
    directions, units = chart.directions[0], 1 / np.sqrt(chart.values[0] + TINY)
    mirror = units * (directions @ axis)
    gone = abs(mirror).argmax()
    mirror[gone] += np.copysign(np.sqrt(mirror @ mirror), mirror[gone])
    shift = (mirror * units) @ directions * (2 / (mirror @ mirror))
    directions = directions - (mirror / units)[:, None] * shift
    along_mean = np.zeros(len(units)) if mean is None else directions @ mean
    lengths = np.sqrt(abs(np.vecdot(directions, directions) - along_mean**2) + TINY)
    values = chart.values[0] * growth / lengths**2
    values[gone] = np.inf
    kept = values.argsort()[None, :-1]
    directions /= lengths[:, None]
    return Chart(values[kept], directions[kept], (along_mean / lengths)[kept])


class Level:
    """A stack of points on a sphere, stored as :mod:`offsets`, in the coordinates of ``frame``.

    Attributes
    ----------
    top : Level or None
        The top level, if the rows are lazy. They are held only there, and derived on each pass.
    dim : int
        Dimension of the sphere.
    mean, offset : array, shape=[n_entries, dim + 1]
        The points' Euclidean mean, and the same less the pole.
    spread : array, shape=[n_entries]
        Their total variance, ``1 - |mean|^2``.
    """

    def __init__(self, rows: Rows, frame: np.ndarray, top: Level | None = None) -> None:
        self.rows, self.frame, self.top, self.dim = rows, frame, top, frame.shape[2] - 1
        self.dropped: list[np.ndarray] = []
        self.drift, self.shrinkage = 0.0, 1.0
        self._charts: dict[bool, Chart] = {}
        raw = rows.mean(offsets.moments)
        self.offset = raw[:, 0, 1:]
        self.mean = self.offset.copy()
        self.mean[:, 0] += 1
        self._covariance = raw[:, 1:, 1:] - self.offset[:, :, None] * self.offset[:, None]
        self.spread = np.maximum(self._covariance.trace(axis1=1, axis2=2), (EPS * EPS) ** 2)

    def chart(self, is_small: bool) -> Chart:
        """Return the coordinates in which to fit a subsphere of this kind."""
        if is_small not in self._charts:
            self._charts[is_small] = self._make_chart(is_small)
        return self._charts[is_small]

    def _make_chart(self, is_small: bool) -> Chart:
        if is_small:
            return small_chart(self.rows, self.mean, self.offset, self._covariance, self.spread)
        return great_chart(self.rows, self.mean, self._covariance)

    def below(
        self, axis: np.ndarray, radius: np.ndarray, cost: np.ndarray, may_borrow: bool
    ) -> Level:
        """Return the level that is left when the points are projected on these subspheres."""
        rows = self.rows
        is_costly = len(axis) == 1 and rows.n_rows * self.dim**2 > COSTLY_REBUILD
        if is_costly and may_borrow and not rows.is_lazy:
            # The mean squared sine of the angles from the axis.
            shrinkage = math.sin(radius[0]) ** 2 + cost[0] * math.cos(2 * radius[0]) + EPS
            drift = self.drift + self.dim * cost[0] * (cost[0] + 1 / shrinkage - 1)
            if (
                len(self.dropped) < self.dim // _DIMS_PER_DROP - 1
                and drift < _MOST_DRIFT
                and self.spread[0] * self.shrinkage * shrinkage > _LEAST_SPREAD
            ):
                return BorrowedLevel(self, axis[0], drift, shrinkage)
        return Level(*self.projected(axis), (self.top or self) if rows.is_lazy else None)

    def projected(self, *axis: np.ndarray) -> tuple[Rows, np.ndarray]:
        """Return the rows and the frame that are left without this axis and those dropped."""
        step = offsets.frame_below(*self.dropped, *axis)
        frame = self.frame @ step
        if self.rows.is_lazy:
            return (self.top or self).rows.then(offsets.descend, frame), frame
        return self.rows.then(offsets.descend, step).keep(), frame


class BorrowedLevel(Level):
    """A level of one entry that keeps the points, coordinates and charts of one a few steps above.

    In high dimension a step down changes the points very little. So each block only records the
    lengths of its points off the dropped axes, and the old charts still make good starts. The cost
    that is minimised remains exact.
    """

    def __init__(self, above: Level, axis: np.ndarray, drift: float, shrinkage: float) -> None:
        self.frame, self.dim, self.top = above.frame, above.dim - 1, None
        self.dropped = [*above.dropped, axis[None]]
        self.drift, self.shrinkage = drift, above.shrinkage * shrinkage
        self._above, self._growth, self._charts = above, 1 / shrinkage, {}
        self.rows = above.rows.then(_shorten, offsets.as_affine(axis)).keep()
        sums, dropped = self.rows.mean(_sum_of_rescaled), np.concatenate(self.dropped)
        mean = np.append(sums[0] + sums[1], sums[2:])
        self.mean = (mean - (dropped @ mean) @ dropped)[None]
        self.offset = self.mean - np.eye(1, len(mean))
        self.spread = 1 - np.vecdot(self.mean, self.mean)

    def _make_chart(self, is_small: bool) -> Chart:
        mean = self.mean[0] if is_small else None
        return chart_below(self._above.chart(is_small), self.dropped[-1][0], self._growth, mean)


def _shorten(block: Block, reading: np.ndarray) -> Block:
    along, squares = block.dot(reading), 1 if block.lengths is None else block.lengths**2
    lengths = gs.sqrt(abs(squares - along * along) + ROUNDING**2)
    return Block(block.points, block.positions, block.weights, lengths)


def _sum_of_rescaled(block: Block) -> Array:
    return block.combine(backend.like(1 / block.lengths, block.points))  # type: ignore[operator]
