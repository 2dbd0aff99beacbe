"""The algebraic fit of a subsphere, which gives the geometric fit its starts and its coordinates.

To first order in the residuals, the mean squared angle from a subsphere with axis ``v`` is::

    great:  v' M v / v' v                  M: second moments of the points
    small:  v' C v / v' (I - mu mu') v     C, mu: their covariance and mean (Pratt's fit)

In the eigenvectors of either quotient, the geometric cost is close to ``sum(values * w**2)`` on the
unit sphere, be the data a tight cluster or a wide band.
"""

from typing import NamedTuple

import numpy as np

from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.rounding import TINY
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.spectrum import spectrum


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
