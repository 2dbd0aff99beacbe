"""A round map for places near a pole: the azimuthal equidistant projection, centred on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from geomstats_pns.geometry import sphere
from geomstats_pns.plotting.canvas import polylines
from geomstats_pns.plotting.graticule import DEGREES, graticule, latitude_label, longitude_label

# The least angle round the rim between the labels of two meridians.
_LABEL_GAP = np.radians(28)


@dataclass(frozen=True, eq=False)
class PolarChart:
    """The logarithm at ``center``, in degrees east and north, out to ``radius`` radians."""

    center: np.ndarray
    radius: float

    @classmethod
    def around(cls, points: np.ndarray) -> "PolarChart":
        """Return the chart that holds these unit vectors, with a margin."""
        center = sphere.normalize(points.min(axis=0) + points.max(axis=0))
        return cls(center, min(1.2 * sphere.dist(points, center).max(), np.pi))

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the places of unit vectors on the map, and NaN for those off it."""
        east = DEGREES.forward(np.array([DEGREES.inverse(self.center)[0] + 90, 0]))
        compass = np.column_stack([east, np.cross(self.center, east)])
        places = np.degrees(sphere.log(points, self.center) @ compass)
        return np.where(sphere.dist(points, self.center)[..., None] <= self.radius, places, np.nan)

    def draw_frame(self, ax: Axes) -> None:
        """Draw the rim, and the parallels and meridians with their labels."""
        rim = np.degrees(self.radius)
        limits = (-1.25 * rim, 1.25 * rim)
        ax.set(xlim=limits, ylim=limits, aspect="equal")
        ax.set_axis_off()
        ax.add_patch(Circle((0, 0), rim, fill=False, color="0.3", linewidth=0.8))
        parallels, meridians = graticule(self.center, self.radius)
        grid = self.project(polylines([*parallels.values(), *meridians.values()]))
        ax.plot(*grid.T, color="0.85", linewidth=0.6, zorder=0)

        style: dict[str, Any] = {"ha": "center", "va": "center", "size": "x-small", "c": "0.35"}
        bearings: list[complex] = []
        for longitude, line in meridians.items():
            places = self._in_view(line if self.center[2] < 0 else line[::-1])
            if len(places) and np.hypot(*places[-1]) > 0.97 * rim:
                bearing = complex(*places[-1]) / np.hypot(*places[-1])
                if all(abs(np.angle(bearing / other)) > _LABEL_GAP for other in bearings):
                    bearings.append(bearing)
                    x, y = 1.2 * rim * bearing.real, 1.1 * rim * bearing.imag
                    ax.text(x, y, longitude_label(longitude), **style)
        style["path_effects"] = [withStroke(linewidth=2, foreground="white")]
        # The parallels are named where they cross the line from the pole through the centre.
        longitude = DEGREES.inverse(self.center)[0]
        for latitude in parallels:
            for x, y in self._in_view(DEGREES.forward(np.array([[longitude, latitude]]))):
                if np.hypot(x, y) < 0.93 * rim:
                    ax.text(x, y, latitude_label(latitude), zorder=0.5, **style)

    def _in_view(self, points: np.ndarray) -> np.ndarray:
        places = self.project(points)
        return places[~np.isnan(places[:, 0])]
