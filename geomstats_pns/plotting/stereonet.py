"""Axes, and the girdle or cone that was fitted to them, on a stereonet."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.geometry.sphere import turn_toward
from geomstats_pns.plotting.canvas import (
    ACCENT,
    Coloring,
    add_legend_below,
    axes_or_new,
    draw_fit,
    polylines,
    split_at_jumps,
)
from geomstats_pns.plotting.models import fitted_as, principal_circle, rows_to_draw
from geomstats_pns.validation import check_choice, check_ids

# From the user's columns to north, east and down.
_FRAMES = {"ned": np.eye(3), "enu": np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])}
_DOWN = np.array([0.0, 0, 1])
_COMPASS = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}


def plot_stereonet(
    model: Any, X: Any = None, *, labels: Any = None, frame: str = "ned", ax: Axes | None = None
) -> Axes:
    """Draw the fitted girdle or cone, and its axis, on an equal-area net of the lower hemisphere.

    Each axis is drawn where it points down: a vertical one at the centre, and a level one on the
    rim. The legend gives the plunge and trend of the fitted axis, and the half-angle of a cone.

    Parameters
    ----------
    model : Pipeline or estimator
        A fitted ``PNS``, ``ExactPGA`` or ``TangentPCA`` that follows :class:`AxisToSphere`, or has
        it as its ``space``.
    X : array-like, optional
        Axes to draw, written like those given to ``fit``.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the rows of ``X``.
    frame : {"ned", "enu"}, default="ned"
        Whether the three columns are north, east and down, as :class:`LatLonToSphere` makes them
        from trend and plunge, or east, north and up.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from geomstats_pns import PNS, AxisToSphere
    >>> poles = [[0, 1, 0], [0, 1, 1], [0, -1, 2], [0, 3, -1]]
    >>> ax = plot_stereonet(PNS(AxisToSphere(), 1, subsphere="great").fit(poles), poles)
    """
    check_choice("frame", frame, _FRAMES)
    fitted, to_ned = fitted_as(model, "stereonet", "AxisToSphere"), _FRAMES[frame]
    chart = fitted.record.charts[0]
    if (width := chart.n_outputs) != 3:
        raise ValueError(
            f"A stereonet shows axes of three columns, and these have {width}. Draw their scores."
        )
    points = None if X is None else _project(chart.forward(rows_to_draw(fitted, X)) @ to_ned)
    check_ids(X, labels=labels)
    coloring = Coloring(labels, 0 if points is None else len(points))
    circle = principal_circle(fitted.record) @ to_ned
    # The circle ends where it starts, and its axis is the normal of its plane.
    axis = turn_toward(np.linalg.eigh(np.cov(circle[1:].T))[1][:, 0], _DOWN)

    ax = axes_or_new(ax, (5.4, 5.8))
    draw_net(ax)
    curve, mean = split_at_jumps(_project(circle), 2), _project(circle[len(circle) // 2])
    entries = draw_fit(ax, points, coloring, curve, mean)
    name = _describe(axis, abs(circle[0] @ axis))
    (star,) = ax.plot(*_project(axis), "*", color=ACCENT, markersize=13, label=name)
    add_legend_below(ax, [*entries[:2], (star, name), *entries[2:]], 2)
    coloring.add_colorbar(ax)
    return ax


def lambert(vectors: np.ndarray) -> np.ndarray:
    """Return Lambert's projection, east and north. Unit vectors that point up fall off the net."""
    return vectors[..., [1, 0]] / np.sqrt(1 + vectors[..., 2:])


def _project(vectors: np.ndarray) -> np.ndarray:
    return lambert(turn_toward(vectors, _DOWN))


def _describe(axis: np.ndarray, height: float) -> str:
    north, east, down = axis
    plunge = math.degrees(math.atan2(down, math.hypot(north, east)))
    trend = round(math.degrees(math.atan2(east, north))) % 360
    name = f"Axis: {plunge:.0f}° toward {trend:03d}°"
    return name if height < 1e-6 else f"{name}, cone of {math.degrees(math.acos(height)):.0f}°"


def draw_net(ax: Axes) -> None:
    """Draw the planes that strike north, and the cones about north, every ten degrees."""
    fine = np.linspace(1e-6, math.pi - 1e-6, 181)
    from_north, dip = np.meshgrid(fine, fine)
    ring = np.sin(from_north)
    grid = _project(np.stack([np.cos(from_north), ring * np.cos(dip), ring * np.sin(dip)], -1))
    lines = np.concatenate([grid[10:-1:10], grid.swapaxes(0, 1)[10:-1:10]])
    ax.plot(*polylines(lines).T, color="0.88", linewidth=0.6, zorder=0)
    ax.plot(*polylines(grid[[0, -1]]).T, color="0.3", linewidth=1)
    for letter, (x, y) in _COMPASS.items():
        ax.text(1.08 * x, 1.08 * y, letter, ha="center", va="center", color="0.3")
    ax.set(xlim=(-1.14, 1.14), ylim=(-1.14, 1.14), aspect="equal")
    ax.set_axis_off()
