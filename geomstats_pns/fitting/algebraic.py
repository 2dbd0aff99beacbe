"""The algebraic fit of a subsphere, which gives the geometric fit its starts and its coordinates.

To first order in the residuals, the mean squared angle from a subsphere with axis ``v`` is::

    great:  v' M v / v' v                  M: second moments of the points
    small:  v' C v / v' (I - mu mu') v     C, mu: their covariance and mean (Pratt's fit)

In the eigenvectors of either quotient, the geometric cost is close to ``sum(values * w**2)`` on the
unit sphere, be the data a tight cluster or a wide band.
"""

from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.spectrum import spectrum


@dataclass(frozen=True, eq=False)
class Chart:
    """Coordinates ``w`` for axes: the axis is along ``w @ directions``."""

    is_small: bool
    values: np.ndarray
    """The algebraic cost of each direction, lowest first."""
    directions: np.ndarray
    ring: np.ndarray
    """Coordinates of the mean, which is the axis of a ring around the data's centre."""

    def without(self, axis: np.ndarray, growth: float, mean_below: np.ndarray) -> "Chart":
        """Return roughly the chart of the level below, where variances grow by ``growth``.

        The soft direction nearest to the axis goes, and the others take as much of it as makes them
        perpendicular to the axis.
        """
        overlaps = self.directions @ axis
        gone = np.argmax(overlaps**2 / (self.values + 1e-100))
        mixes = overlaps / overlaps[gone]
        directions = self.directions - mixes[:, None] * self.directions[gone]
        along_mean = directions @ mean_below
        squares = np.einsum("ij,ij->i", directions, directions) - self.is_small * along_mean**2
        squares[gone] = 1
        values = (self.values + mixes**2 * self.values[gone]) * growth / squares
        values[gone] = np.inf
        kept, lengths = values.argsort()[:-1], np.sqrt(squares)
        directions /= lengths[:, None]
        return Chart(self.is_small, values[kept], directions[kept], (along_mean / lengths)[kept])


def great_chart(rows: Rows, mean: np.ndarray, covariance: np.ndarray) -> Chart:
    """Return the coordinates in which to fit a great sphere."""
    values, axes = spectrum(
        covariance + mean[:, None] * mean,
        lambda axes: rows.mean(offsets.moments, offsets.as_affine(axes.T)),
    )
    directions = axes.T[::-1].copy()
    return Chart(False, values[::-1], directions, directions @ mean)


def small_chart(rows: Rows, mean: np.ndarray, offset: np.ndarray, covariance: np.ndarray) -> Chart:
    """Return the coordinates in which to fit a small sphere. ``offset`` is ``mean - pole``."""
    width = max(float(covariance.trace()), 1e-60) ** 0.5
    pull = mean / (width * (1 + width))

    def whiten(vectors: np.ndarray) -> np.ndarray:
        # Multiplies each row by (I - mean mean')^(-1/2), as the trace is 1 - |mean|^2.
        return vectors + (vectors @ mean)[:, None] * pull

    def moments_along(axes: np.ndarray) -> np.ndarray:
        directions = whiten(axes.T)
        return rows.mean(offsets.moments, np.column_stack([-directions @ offset, directions]))

    values, axes = spectrum(whiten(whiten(covariance).T), moments_along)
    axes = axes.T[::-1]
    return Chart(True, values[::-1], whiten(axes), axes @ mean)
