"""Parallels and meridians at round degrees, and ticks that leave room for their labels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import Locator

from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.sphere import to_range

_STEPS = [factor * 10.0**power for power in range(-8, 1) for factor in (1, 2, 5)]
_STEPS += [10, 15, 30, 60, 90, 180]
_N_POINTS = 361


def from_degrees(places: np.ndarray) -> np.ndarray:
    """Return the unit vectors of rows of longitude and latitude."""
    return sphere.from_lat_lon(np.radians(places[..., 1]), np.radians(places[..., 0]))


def to_degrees(points: np.ndarray, middle: float = 0.0) -> np.ndarray:
    """Undo that, with longitudes within half a turn of ``middle``."""
    north, east = sphere.to_lat_lon(points)
    return np.stack([to_range(east, 360.0, middle), np.degrees(north)], -1)


def multiples(step: float, low: float, high: float) -> np.ndarray:
    """Return the multiples of ``step`` from ``low`` to ``high``."""
    return step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def round_degrees(low: float, high: float, most_steps: int) -> np.ndarray:
    """Return evenly spaced round angles, which cut the range into at most so many steps."""
    return multiples(next(step for step in _STEPS if step * most_steps >= high - low), low, high)


def graticule(
    center: np.ndarray, radius: float
) -> tuple[dict[float, np.ndarray], dict[float, np.ndarray]]:
    """Return the parallels and the meridians near a point, as unit vectors by their degrees.

    They cover all that lies within ``radius`` radians of ``center``.
    """
    longitude, latitude = to_degrees(center)
    south, north = np.clip(latitude + np.array([-1, 1]) * math.degrees(radius), -90, 90)
    if south == -90 or north == 90:
        west, east, longitudes = -180, 180, multiples(30, -150, 180)
    else:
        half_width = math.degrees(math.asin(math.sin(radius) / math.cos(math.radians(latitude))))
        west, east = longitude - half_width, longitude + half_width
        longitudes = round_degrees(west, east, 8)
    latitudes = [each for each in round_degrees(south, north, 6) if abs(each) < 90]
    return (
        {at: from_degrees(np.linspace([west, at], [east, at], _N_POINTS)) for at in latitudes},
        {at: from_degrees(np.linspace([at, south], [at, north], _N_POINTS)) for at in longitudes},
    )


def longitude_label(degrees: float, _position: Any = None) -> str:
    """Write a longitude of any range as east or west."""
    return _label(math.remainder(degrees, 360), "WE")


def latitude_label(degrees: float, _position: Any = None) -> str:
    """Write a latitude as north or south."""
    return _label(degrees, "SN")


def _label(degrees: float, sides: str) -> str:
    size = round(abs(degrees), 8)
    return f"{size:.10g}°" + ("" if size in (0, 180) else sides[int(degrees > 0)])


class DegreeLocator(Locator):
    """Ticks at round degrees, as close as their labels allow at the size that is drawn."""

    axis: Any

    def __call__(self) -> Sequence[float]:
        """Return the places of the ticks."""
        low, high = sorted(self.axis.get_view_interval())
        axes, is_across = self.axis.axes, self.axis.axis_name == "x"
        length = (axes.bbox.width if is_across else axes.bbox.height) * 72 / axes.figure.dpi
        font_size = self.axis.get_major_ticks(1)[0].label1.get_size()
        write = self.axis.get_major_formatter()
        for step in _STEPS:
            if 8 * step < high - low:
                continue
            ticks = multiples(step, low, high)
            n_letters = max((len(write(tick)) for tick in ticks), default=0)
            # A digit is about two thirds of the font's size wide, and one more parts the labels.
            needed = font_size * (0.67 * (n_letters + 1) if is_across else 2)
            if length * step / (high - low) >= needed or len(ticks) <= 1:
                return list(ticks)
        return [0.0]
