"""The fitted circle of places, on a map grid."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.plotting.canvas import Coloring, add_legend_below, axes_or_new
from geomstats_pns.plotting.curves import Steps, draw_fit, principal_circle, split_at_jumps
from geomstats_pns.spaces import LatLonToSphere

_PROJECTIONS = ("aitoff", "hammer", "lambert", "mollweide")
# Places that span fewer degrees than this get a map of their own region.
_REGIONAL = 90


def plot_places(model: Any, X: Any = None, *, labels: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the fitted circle against longitude and latitude, in degrees.

    The map shows the world, or just the region of ``X`` if that is small.

    Parameters
    ----------
    model : Pipeline
        A fitted :class:`LatLonToSphere` followed by ``PNS``, ``ExactPGA`` or ``TangentPCA``.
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
    fitted, circle = steps.adapter._map, principal_circle(steps.reducer)
    points = None if X is None else fitted.forward(steps.rows(X))
    coloring = Coloring(labels, 0 if points is None else len(points))
    ax = axes_or_new(ax, (8.0, 4.4))

    if ax.name in _PROJECTIONS:
        chart = LatLonMap(math.tau, 1, 0.0)
    else:
        chart = _frame_map(ax, points, round(fitted.middle * 360 / fitted.period))
    curve = chart.inverse(circle)
    places = None if points is None else chart.inverse(points)
    mean = curve[len(curve) // 2]
    entries = draw_fit(ax, places, coloring, split_at_jumps(curve, chart.period), mean)
    ax.grid(True, color="0.88", linewidth=0.6)
    ax.set_axisbelow(True)
    add_legend_below(ax, entries, 5)
    coloring.add_colorbar(ax)
    return ax


def _frame_map(ax: Axes, points: np.ndarray | None, middle: float) -> LatLonMap:
    """Set the limits and labels of plain axes, and return the map to their coordinates."""
    ax.set(xlabel="Longitude", ylabel="Latitude")
    ax.xaxis.set_major_formatter(lambda value, _: _label(math.remainder(value, 360), "WE"))
    ax.yaxis.set_major_formatter(lambda value, _: _label(value, "SN"))
    world = LatLonMap(360.0, 1, middle)
    if points is not None:
        # Centred on the data, a region can straddle the date line.
        region = LatLonMap(360.0, 1, float(world.inverse(points.mean(axis=0))[0]))
        places = region.inverse(points)
        if 0 < (span := np.ptp(places, axis=0).max()) < _REGIONAL:
            low, high = places.min(axis=0) - span / 6, places.max(axis=0) + span / 6
            south, north = max(low[1], -90), min(high[1], 90)
            stretch = 1 / max(math.cos(math.radians((south + north) / 2)), 0.1)
            ax.set(xlim=(low[0], high[0]), ylim=(south, north), aspect=stretch)
            ax.locator_params(nbins=5)
            return region
    ax.set_xticks(np.arange(math.ceil(middle / 60) * 60 - 180, middle + 181, 60))
    ax.set_yticks(np.arange(-90, 91, 30))
    ax.set(xlim=(middle - 180, middle + 180), ylim=(-90, 90), aspect="equal")
    return world


def _label(degrees: float, sides: str) -> str:
    size = round(abs(degrees), 8)
    return f"{size:.10g}°" + ("" if size in (0, 180) else sides[int(degrees > 0)])
