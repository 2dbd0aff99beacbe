"""The fitted circle of places, on a map grid or, near a pole, on a round map."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from geomstats_pns.core.geometry import Geometry
from geomstats_pns.geometry import sphere
from geomstats_pns.plotting.canvas import (
    Coloring,
    add_legend_below,
    axes_or_new,
    draw_fit,
    polylines,
    split_at_jumps,
)
from geomstats_pns.plotting.graticule import (
    DegreeLocator,
    from_degrees,
    graticule,
    latitude_label,
    longitude_label,
    to_degrees,
)
from geomstats_pns.plotting.models import fitted_as, principal_circle, rows_to_draw
from geomstats_pns.validation import check_ids

_PROJECTIONS = ("aitoff", "hammer", "lambert", "mollweide")
# Places that span fewer degrees than this get a map of their own region.
_REGIONAL = 90
# Other places get a map centred on them if most lie beyond this latitude.
_POLAR = 55
# The least angle round the rim between the labels of two meridians.
_LABEL_GAP = np.radians(28)


def plot_places(model: Any, X: Any = None, *, labels: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the fitted circle against longitude and latitude, in degrees.

    The map shows the world, or just the region of ``X`` if that is small. Places round a pole get
    a round map that is centred on them, and keeps distances from its centre.

    Parameters
    ----------
    model : Pipeline or estimator
        A fitted :class:`LatLonToSphere` followed by ``PNS``, ``ExactPGA`` or ``TangentPCA``, or
        one of those with that adapter as its ``space``.
    X : array-like, shape=[n_samples, 2], optional
        Places to draw, written like those given to ``fit``.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the rows of ``X``.
    ax : Axes, optional
        Where to draw: plain axes, or one of Matplotlib's projections such as ``"mollweide"``. The
        default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from geomstats_pns import PNS, LatLonToSphere
    >>> places = [[51.5, -0.1], [40.7, -74.0], [35.7, 139.7], [55.8, 37.6], [49.3, -123.1]]
    >>> model = make_pipeline(LatLonToSphere(), PNS()).fit(places)
    >>> plot_places(model, places).get_xlabel()
    'Longitude'
    """
    fitted = fitted_as(model, "map", "LatLonToSphere")
    geometry, circle = fitted.record.geometry, principal_circle(fitted.record)
    points = None if X is None else fitted.record.charts[0].forward(rows_to_draw(fitted, X))
    check_ids(X, labels=labels)
    coloring = Coloring(labels, 0 if points is None else len(points))
    ax = axes_or_new(ax, (7.0, 4.4))

    project = frame_map(ax, points, geometry)
    places = None if points is None else project(points)
    mean = project(circle[len(circle) // 2])
    curve = split_at_jumps(project(circle), math.tau if ax.name in _PROJECTIONS else 360)
    entries = draw_fit(ax, places, coloring, curve, mean)
    add_legend_below(ax, entries, 3)
    coloring.add_colorbar(ax)
    return ax


def frame_map(
    ax: Axes, points: np.ndarray | None, geometry: Geometry
) -> Callable[[np.ndarray], np.ndarray]:
    """Lay out the map that suits these unit vectors, and return its projection of unit vectors.

    A map of the world has the middle of the places' own range of longitudes at its centre.
    """
    ax.grid(True, color="0.88", linewidth=0.6)
    ax.set_axisbelow(True)
    if ax.name in _PROJECTIONS:
        return lambda rows: np.radians(to_degrees(rows))
    period, (middle,) = geometry.angle_ranges or (360, [0])
    middle = round(middle * 360 / period)
    low, high, stretch = np.array([middle - 180, -90]), np.array([middle + 180, 90]), 1.0
    if points is not None:
        # Centred on the data, a region can straddle the date line.
        region = float(to_degrees(points.mean(axis=0), middle)[0])
        places = to_degrees(points, region)
        if 0 < np.ptp(places, axis=0).max() < _REGIONAL:
            middle, (low, high, stretch) = region, _region(places)
        elif abs(np.median(places[:, 1])) > _POLAR and np.ptp(places, axis=0).any():
            polar = PolarChart.around(points)
            polar.draw_frame(ax)
            return polar.project
    ax.set(xlabel="Longitude", ylabel="Latitude", aspect=stretch)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    for axis, label in [(ax.xaxis, longitude_label), (ax.yaxis, latitude_label)]:
        axis.set_major_formatter(label)
        axis.set_major_locator(DegreeLocator())
    return partial(to_degrees, middle=middle)


def _region(places: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the corners of a map of these places, and its degree north over its degree east."""
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    lengths = np.array([max(math.cos(math.radians(middle[1])), 0.1), 1])
    sides = np.ptp(places, axis=0) * lengths
    # A margin, and no side under half the other.
    reach = np.maximum(sides + sides.max() / 3, sides.max() * 2 / 3) / lengths / 2
    low, high = np.clip([middle - reach, middle + reach], [-np.inf, -90], [np.inf, 90])
    return low, high, 1 / lengths[0]


@dataclass(frozen=True, eq=False)
class PolarChart:
    """The logarithm at ``center``, in degrees east and north, out to ``radius`` radians."""

    center: np.ndarray
    radius: float

    @classmethod
    def around(cls, points: np.ndarray) -> PolarChart:
        """Return the chart that holds these unit vectors, with a margin."""
        center = sphere.normalize(points.min(axis=0) + points.max(axis=0))
        return cls(center, min(1.2 * sphere.dist(points, center).max(), np.pi))

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the places of unit vectors on the map, and NaN for those off it."""
        east = from_degrees(np.array([to_degrees(self.center)[0] + 90, 0]))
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
        longitude = to_degrees(self.center)[0]
        for latitude in parallels:
            for x, y in self._in_view(from_degrees(np.array([[longitude, latitude]]))):
                if np.hypot(x, y) < 0.93 * rim:
                    ax.text(x, y, latitude_label(latitude), zorder=0.5, **style)

    def _in_view(self, points: np.ndarray) -> np.ndarray:
        places = self.project(points)
        return places[~np.isnan(places[:, 0])]
