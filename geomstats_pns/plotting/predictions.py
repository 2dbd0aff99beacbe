"""What a group or a term of a model predicts: shapes, or marks among the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    add_legend_below,
    axes_or_new,
    dot_size,
    polylines,
    tidy,
)
from geomstats_pns.plotting.landmarks import draw_grid, draw_shape, open_stage, read_edges

_COLORS = (RIVALS[0], ACCENT, *RIVALS[1:])
# Thin lines in the palest yellow would not show.
_SCALE = ListedColormap(colormaps["viridis"](np.linspace(0, 0.85, 256)))
_MARKERS = "os^DvPX<>"


@dataclass(frozen=True, eq=False)
class Trend:
    """What a quantity predicts as it grows, in each of some classes."""

    paths: list[np.ndarray]
    """For each class, predictions in order."""
    stops: list[np.ndarray]
    """The rows whose values those are for."""
    values: pd.Series
    classes: np.ndarray
    names: list[str]

    @cached_property
    def scale(self) -> ScalarMappable:
        """The colours of the quantity."""
        return ScalarMappable(Normalize(self.values.min(), self.values.max()), _SCALE)

    def colors(self, rows: np.ndarray) -> np.ndarray:
        """Return the colour of some rows."""
        return self.scale.to_rgba(self.values.to_numpy()[rows])


def draw_shapes(
    shapes: np.ndarray, names: list[str], title: str, edges: Any, ax: Axes | None
) -> Axes:
    """Draw shapes over one another. Two get a grid, bent as the first bends into the second."""
    pairs, is_planar = read_edges(edges, shapes.mean(axis=0)), shapes.shape[-1] == 2
    ax, shapes = open_stage(ax, shapes)
    if len(shapes) == 2:
        ax.plot(*polylines(shapes.swapaxes(0, 1)).T, color="0.45", linewidth=0.9)
        if is_planar:
            draw_grid(ax, shapes[0], shapes[1], ACCENT)
    marks = [
        draw_shape(ax, shape, pairs, _color(index), names[index])
        for index, shape in enumerate(shapes)
    ]
    return _finish(ax, marks, names, title)


def draw_among_rows(
    predicted: np.ndarray,
    names: list[str],
    coordinates: np.ndarray,
    nearest: np.ndarray,
    title: str,
    ax: Axes | None,
) -> Axes:
    """Draw predictions among the rows, each of which has the colour of its ``nearest`` setting."""
    ax, plane = _open_plane(ax, predicted)
    colors = [_color(index) for index in nearest]
    x, y = (coordinates @ plane).T
    ax.scatter(x, y, s=dot_size(len(colors)), c=colors, alpha=0.45, linewidths=0)
    marks = [
        ax.plot(*point, "D", color=_color(index), markersize=9, markeredgecolor="white")[0]
        for index, point in enumerate(predicted @ plane)
    ]
    return _finish(ax, marks, names, title)


def draw_shape_trend(trend: Trend, title: str, edges: Any, ax: Axes | None) -> Axes:
    """Draw each landmark's path and the shapes at its ends. One class gets a bent grid too."""
    shapes = np.concatenate(trend.paths)
    pairs, is_planar = read_edges(edges, shapes.mean(axis=0)), shapes.shape[-1] == 2
    ax, shapes = open_stage(ax, shapes)
    paths = np.split(shapes, np.cumsum([len(path) for path in trend.paths])[:-1])
    if len(paths) == 1 and is_planar:
        draw_grid(ax, shapes[0], shapes[-1], INK)
    for index, (path, rows) in enumerate(zip(paths, trend.stops, strict=True)):
        colors = trend.colors(rows)
        _draw_path(ax, path, colors, 2)
        for end in 0, -1:
            marks = draw_shape(ax, path[end], pairs, colors[end], "")
            marks.set(marker=_marker(index), markeredgecolor=INK, markeredgewidth=0.5)
    return _finish_trend(ax, trend, title)


def draw_trend_among_rows(
    trend: Trend, coordinates: np.ndarray, title: str, ax: Axes | None
) -> Axes:
    """Draw each class's path among the rows, with one scale of colours for both."""
    ax, plane = _open_plane(ax, np.concatenate(trend.paths))
    for index, (path, stops) in enumerate(zip(trend.paths, trend.stops, strict=True)):
        rows, marker = np.flatnonzero(trend.classes == index), _marker(index)
        x, y = (coordinates[rows] @ plane).T
        size = dot_size(len(coordinates))
        ax.scatter(x, y, size, trend.colors(rows), alpha=0.6, linewidths=0, marker=marker)
        path, colors = path @ plane, trend.colors(stops)
        ax.plot(*path.T, color=INK, linewidth=4.5, solid_capstyle="round")
        _draw_path(ax, path[:, None], colors, 3)
        x, y = path[[0, -1]].T
        ax.scatter(x, y, 70, colors[[0, -1]], edgecolors=INK, zorder=3, marker=marker)
    return _finish_trend(ax, trend, title)


def _open_plane(ax: Axes | None, predicted: np.ndarray) -> tuple[Axes, np.ndarray]:
    """Return axes, and the two principal axes along which the predictions differ most.

    Along the effect itself, any two groups of few rows in many dimensions would seem to lie apart.
    """
    ax, shown = axes_or_new(ax), np.sort(np.argsort(-predicted.var(axis=0), kind="stable")[:2])
    plane = np.zeros((predicted.shape[1], 2))
    plane[shown, range(len(shown))] = 1
    titles = [f"Tangent component {index + 1}" for index in shown]
    tidy(ax, **dict(zip(["xlabel", "ylabel"], titles, strict=False)))
    ax.set_aspect("equal", adjustable="datalim")
    return ax, plane


def _draw_path(ax: Axes, path: np.ndarray, colors: np.ndarray, width: float) -> None:
    """Draw points as they move, shape ``[n_stops, n_points, dim]``, in the colours of the stops."""
    for stop in range(len(path) - 1):
        step = polylines(path[stop : stop + 2].swapaxes(0, 1))
        color = colors[stop : stop + 2].mean(axis=0)
        ax.plot(*step.T, color=color, linewidth=width, solid_capstyle="round")


def _marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def _finish_trend(ax: Axes, trend: Trend, title: str) -> Axes:
    bar = ax.figure.colorbar(trend.scale, ax=ax, shrink=0.8)
    bar.set_label(str(trend.values.name), parse_math=False)
    names = trend.names if len(trend.names) > 1 else []
    marks = [
        Line2D([], [], color=INK, marker=_marker(index), linestyle="")
        for index in range(len(names))
    ]
    return _finish(ax, marks, names, title)


def _color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def _finish(ax: Axes, marks: list[Any], names: list[str], title: str) -> Axes:
    ax.set_title(title, parse_math=False)
    if len(names) <= len(_COLORS):
        add_legend_below(ax, list(zip(marks, names, strict=True)), 2)
    return ax
