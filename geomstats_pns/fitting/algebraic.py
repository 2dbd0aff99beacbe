"""The algebraic fit of a subsphere, which gives the geometric fit its starts and its coordinates.

To first order in the residuals, the mean squared angle from a subsphere with axis ``v`` is::

    great:  v' M v / v' v                  M: second moments of the points
    small:  v' C v / v' (I - mu mu') v     C, mu: their covariance and mean (Pratt's fit)

In the eigenvectors of either quotient, the geometric cost is close to ``sum(values * w**2)`` on the
unit sphere, be the data a tight cluster or a wide band.
"""

from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting import level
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
    """Coordinates of the mean direction, the axis of a ring around the data's centre."""


class Moments:
    """Mean and covariance of the points of a level."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        raw = rows.mean(level.moments)
        self.offset = raw[0, 1:]
        self.covariance = raw[1:, 1:] - self.offset[:, None] * self.offset
        self.mean = self.offset.copy()
        self.mean[0] += 1
        # Equal to 1 - |mean|^2, and free of its cancellation.
        self.spread = max(float(self.covariance.trace()), 1e-60)

    def great_chart(self) -> Chart:
        """Return the coordinates in which to fit a great sphere."""
        values, axes = spectrum(
            self.covariance + self.mean[:, None] * self.mean,
            lambda axes: self.rows.mean(level.moments, level.as_affine(axes.T)),
        )
        directions = axes.T[::-1].copy()
        return Chart(False, values[::-1], directions, directions @ self.mean)

    def small_chart(self) -> Chart:
        """Return the coordinates in which to fit a small sphere."""
        mean, width = self.mean, self.spread**0.5
        pull = mean / (width * (1 + width))

        def whiten(rows: np.ndarray) -> np.ndarray:
            # Multiplies by (I - mean mean')^(-1/2).
            return rows + (rows @ mean)[:, None] * pull

        def moments_along(axes: np.ndarray) -> np.ndarray:
            directions = whiten(axes.T)
            centred = np.column_stack([-directions @ self.offset, directions])
            return self.rows.mean(level.moments, centred)

        values, axes = spectrum(whiten(whiten(self.covariance).T), moments_along)
        axes = axes.T[::-1]
        return Chart(True, values[::-1], whiten(axes), axes @ mean)
