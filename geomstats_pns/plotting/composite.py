"""A mode of variation of a product, drawn factor by factor."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns import backend
from geomstats_pns.core.geometry import Copies
from geomstats_pns.core.models import record_of
from geomstats_pns.geometry import sphere
from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    add_legend_below,
    count_along_x,
    polylines,
    tidy,
)
from geomstats_pns.plotting.globe import Globe
from geomstats_pns.plotting.models import N_STOPS, component_label, final_step, sd_label, walk
from geomstats_pns.plotting.shapes import ShapeMode
from geomstats_pns.validation import check_integer, check_real

_MOST_PANELS, _PANELS_IN_A_ROW = 12, 3
_MEAN = N_STOPS // 2


def plot_composite_mode(
    model: Any, component: int = 1, *, n_sd: float | None = None, ax: Any = None
) -> np.ndarray:
    """Draw how every factor of a product changes along one component.

    Directions in 3D share a globe, and each shape gets a panel. Numbers are drawn as their change
    from the mean, and rotations and other points as the angle that they move each way.

    Parameters
    ----------
    model : CompositePNS, TangentPCA on a product, or a pipeline that ends with one
        Fitted.
    component, n_sd
        As in :func:`plot_shape_mode`.
    ax : Axes or array of Axes, optional
        Plain axes, one for each panel. The default is a new figure.

    Returns
    -------
    axes : array of Axes, shape=[n_panels]

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats.geometry.hypersphere import Hypersphere
    >>> from geomstats.geometry.positive_reals import PositiveReals
    >>> from geomstats_pns import CompositePNS, util
    >>> directions = np.asarray(util.circular_data(random_state=0))
    >>> rows = np.column_stack([directions, np.exp(directions[:, 0])])
    >>> model = CompositePNS([Hypersphere(2), PositiveReals()]).fit(rows)
    >>> [ax.get_title() for ax in plot_composite_mode(model)]
    ['Directions', 'Positive numbers']
    """
    reducer = final_step(model, "sample", "CompositePNS")
    if not (record := record_of(reducer)).geometry.factors:
        raise TypeError("Pass a fitted CompositePNS, or a TangentPCA of a product.")
    column = check_integer("component", component, 1, reducer.n_components_) - 1
    scores, ends = walk(reducer, column, None if n_sd is None else check_real("n_sd", n_sd, 0))
    rows = backend.to_host(record.inverse(scores))
    panels = [each for stack in record.geometry.factors for each in _panels(stack, rows, ends)]
    axes = _new_axes(len(panels)) if ax is None else np.ravel(np.asarray(ax))
    if len(axes) != len(panels):
        raise ValueError(f"This model needs {len(panels)} axes; got {len(axes)}.")
    for draw, panel in zip(panels, axes, strict=True):
        draw(panel)
    if ax is None:
        axes[0].figure.suptitle(component_label(reducer, column).capitalize())
    return axes


def _new_axes(count: int) -> np.ndarray:
    import matplotlib.pyplot as plt

    if count > _MOST_PANELS:
        raise ValueError(f"This model needs {count} panels. Pass that many axes as ax.")
    n_columns = min(count, _PANELS_IN_A_ROW)
    n_rows = -(-count // n_columns)
    figure = plt.figure(figsize=(4.2 * n_columns, 4.6 * n_rows), layout="constrained")
    return np.array([figure.add_subplot(n_rows, n_columns, 1 + each) for each in range(count)])


def _panels(stack: Copies, rows: np.ndarray, ends: np.ndarray) -> Iterator[Callable[[Axes], Any]]:
    """Yield the functions that draw these factors along a walk of flat rows."""
    geometry, points = stack.geometry, stack.points(rows)
    if geometry.view == "landmarks":
        for index, walked in enumerate(points.swapaxes(0, 1), 1):
            title = f"Shape {index}" if len(stack.columns) > 1 else "Shape"
            yield ShapeMode(geometry.restore(walked), ends, title).draw
    elif geometry.view == "ratios":
        percent = 100 * (points[[0, -1]] / points[_MEAN] - 1)[..., 0]
        yield partial(_draw_changes, percent, ends, "Positive numbers", "Change, %")
    elif geometry.view == "numbers":
        changes = (points[[0, -1]] - points[_MEAN])[..., 0]
        yield partial(_draw_changes, changes, ends, "Numbers", "Change")
    elif geometry.view == "globe":
        yield partial(_draw_paths, points, ends)
    else:
        moves = geometry.distance(points[[0, -1]], points[_MEAN]) * [[-1], [1]]
        if geometry.runs_metric:
            yield partial(_draw_changes, moves, ends, "Points of a manifold", "Distance")
        else:
            title = f"Points of $S^{{{geometry.dim}}}$" if geometry.is_sphere else "Rotations"
            yield partial(_draw_changes, np.degrees(moves), ends, title, "Degrees along the path")


def _draw_changes(changes: np.ndarray, ends: np.ndarray, title: str, label: str, ax: Axes) -> None:
    numbers = np.arange(1, changes.shape[1] + 1)
    ax.axhline(0, color="0.8", linewidth=0.8, zorder=1)
    entries = [
        (
            ax.plot(numbers, change, "o", color=color, markersize=_dot(len(numbers)))[0],
            sd_label(end),
        )
        for change, color, end in zip(changes, (RIVALS[0], ACCENT), ends, strict=True)
    ]
    count_along_x(ax, 1, len(numbers))
    tidy(ax, title=title, xlabel="Factor", ylabel=label)
    add_legend_below(ax, entries, 2)


def _draw_paths(points: np.ndarray, ends: np.ndarray, ax: Axes) -> None:
    """Draw each direction's path, seen from the side that moves the most."""
    moves = sphere.dist(points[0], points[-1])
    globe = Globe.of(points.reshape(-1, 3), sphere.normalize(moves @ points[_MEAN]), None, ax)
    globe.curve(polylines(points.swapaxes(0, 1)), "0.45").set_linewidth(0.9)
    stops = [
        (0, RIVALS[0], sd_label(ends[0])),
        (_MEAN, INK, "Mean"),
        (-1, ACCENT, sd_label(ends[1])),
    ]
    entries = []
    for stop, color, name in stops:
        entries.append((globe.spots(points[stop], color, _dot(len(moves))), name))
    ax.set_title("Directions")
    add_legend_below(ax, entries, 3)


def _dot(count: int) -> float:
    return float(np.clip(40 / np.sqrt(count), 2, 5))
