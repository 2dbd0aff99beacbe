"""What a group or a term of a model predicts: shapes, or marks among the rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.plotting.canvas import (
    ACCENT,
    RIVALS,
    add_legend_below,
    axes_or_new,
    dot_size,
    polylines,
    tidy,
)
from geomstats_pns.plotting.landmarks import draw_grid, draw_shape, open_stage, read_edges

_COLORS = (RIVALS[0], ACCENT, *RIVALS[1:])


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
    """Draw predictions among the rows, each of which has the colour of its ``nearest`` setting.

    The view is of the two principal axes along which the predictions differ most. Along the
    effect itself, any two groups of few rows in many dimensions would seem to lie apart.
    """
    ax, shown = axes_or_new(ax), np.sort(np.argsort(-predicted.var(axis=0), kind="stable")[:2])
    plane = np.zeros((coordinates.shape[1], 2))
    plane[shown, range(len(shown))] = 1
    colors = [_color(index) for index in nearest]
    x, y = (coordinates @ plane).T
    ax.scatter(x, y, s=dot_size(len(colors)), c=colors, alpha=0.45, linewidths=0)
    marks = [
        ax.plot(*point, "D", color=_color(index), markersize=9, markeredgecolor="white")[0]
        for index, point in enumerate(predicted @ plane)
    ]
    titles = [f"Tangent component {index + 1}" for index in shown]
    tidy(ax, **dict(zip(["xlabel", "ylabel"], titles, strict=False)))
    ax.set_aspect("equal", adjustable="datalim")
    return _finish(ax, marks, names, title)


def _color(index: int) -> str:
    return _COLORS[index % len(_COLORS)]


def _finish(ax: Axes, marks: list[Any], names: list[str], title: str) -> Axes:
    ax.set_title(title, parse_math=False)
    if len(names) <= len(_COLORS):
        add_legend_below(ax, list(zip(marks, names, strict=True)), 2)
    return ax
