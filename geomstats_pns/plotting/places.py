"""The fitted circle of places, on a map grid."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.core.record import record_of
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.plotting.canvas import Coloring, add_legend_below, axes_or_new
from geomstats_pns.plotting.curves import Steps, draw_fit, principal_circle, split_at_jumps
from geomstats_pns.plotting.graticule import DegreeLocator, latitude_label, longitude_label
from geomstats_pns.plotting.polar import PolarChart
from geomstats_pns.spaces import LatLonToSphere
from geomstats_pns.validation import check_ids

_PROJECTIONS = ("aitoff", "hammer", "lambert", "mollweide")
# Places that span fewer degrees than this get a map of their own region.
_REGIONAL = 90
# Other places get a map centred on them if most lie beyond this latitude.
_POLAR = 55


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
    steps = Steps.of(model, LatLonToSphere)
    fitted: Any = record_of(steps.adapter).maps[0]
    circle = principal_circle(steps.reducer)
    points = None if X is None else fitted.forward(steps.rows(X))
    check_ids(X, labels=labels)
    coloring = Coloring(labels, 0 if points is None else len(points))
    ax = axes_or_new(ax, (7.0, 4.4))

    project = frame_map(ax, points, round(fitted.middle * 360 / fitted.period))
    places = None if points is None else project(points)
    mean = project(circle[len(circle) // 2])
    curve = split_at_jumps(project(circle), math.tau if ax.name in _PROJECTIONS else 360)
    entries = draw_fit(ax, places, coloring, curve, mean)
    add_legend_below(ax, entries, 3)
    coloring.add_colorbar(ax)
    return ax


def frame_map(
    ax: Axes, points: np.ndarray | None, middle: float
) -> Callable[[np.ndarray], np.ndarray]:
    """Lay out the map that suits these unit vectors, and return its projection of unit vectors.

    A map of the world has the longitude ``middle`` at its centre.
    """
    ax.grid(True, color="0.88", linewidth=0.6)
    ax.set_axisbelow(True)
    if ax.name in _PROJECTIONS:
        return LatLonMap(math.tau, 1, 0.0).inverse
    chart = LatLonMap(360.0, 1, middle)
    low, high, stretch = np.array([middle - 180, -90]), np.array([middle + 180, 90]), 1.0
    if points is not None:
        # Centred on the data, a region can straddle the date line.
        region = LatLonMap(360.0, 1, float(chart.inverse(points.mean(axis=0))[0]))
        places = region.inverse(points)
        if 0 < np.ptp(places, axis=0).max() < _REGIONAL:
            chart, (low, high, stretch) = region, _region(places)
        elif abs(np.median(places[:, 1])) > _POLAR and np.ptp(places, axis=0).any():
            polar = PolarChart.around(points)
            polar.draw_frame(ax)
            return polar.project
    ax.set(xlabel="Longitude", ylabel="Latitude", aspect=stretch)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    for axis, label in [(ax.xaxis, longitude_label), (ax.yaxis, latitude_label)]:
        axis.set_major_formatter(label)
        axis.set_major_locator(DegreeLocator())
    return chart.inverse


def _region(places: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the corners of a map of these places, and its degree north over its degree east."""
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    lengths = np.array([max(math.cos(math.radians(middle[1])), 0.1), 1])
    sides = np.ptp(places, axis=0) * lengths
    # A margin, and no side under half the other.
    reach = np.maximum(sides + sides.max() / 3, sides.max() * 2 / 3) / lengths / 2
    low, high = np.clip([middle - reach, middle + reach], [-np.inf, -90], [np.inf, 90])
    return low, high, 1 / lengths[0]
