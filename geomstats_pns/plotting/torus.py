"""The wrapped principal curve of angles, for each pair of them."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.core.models import Fitted
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.sphere import to_range
from geomstats_pns.plotting.canvas import Coloring, add_legend_below, draw_fit, split_at_jumps
from geomstats_pns.plotting.models import (
    column_titles,
    fitted_as,
    principal_circle,
    rows_to_draw,
    walk,
)
from geomstats_pns.validation import check_ids, is_integer

_MOST_SHOWN = 10


def plot_torus(
    model: Any,
    X: Any = None,
    *,
    columns: Sequence[int | str] | None = None,
    labels: Any = None,
    ax: Any = None,
) -> np.ndarray:
    """Draw the first component for each pair of angles, wrapped into the data's range.

    The straight axis of wrapped PCA is drawn for two standard deviations each way, or as far as the
    training rows go.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted ``TorusPCA``, or a reducer that follows :class:`TorusToSphere` or has it as its
        ``space``.
    X : array-like, shape=[n_samples, n_angles], optional
        Angles to draw.
    columns : list of int or str, optional
        From two to ten angles to show, by index or name. The default is all.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the rows of ``X``.
    ax : Axes or array of Axes, optional
        Where to draw: a square grid with one row fewer than there are angles to show, so a single
        ``Axes`` for two. The default is a new figure.

    Returns
    -------
    axes : array of Axes, shape=[n_columns - 1, n_columns - 1]
        ``axes[i, j]`` has angle ``j`` across and angle ``i + 1`` up. Those above the diagonal are
        hidden.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats_pns import TorusPCA
    >>> angles = np.random.default_rng(0).vonmises([0, 1, 3], 4, size=(100, 3))
    >>> plot_torus(TorusPCA(1).fit(angles), angles).shape
    (2, 2)
    """
    fitted = fitted_as(model, "torus", "TorusToSphere")
    ranges = fitted.record.geometry.angle_ranges
    assert ranges is not None
    (period, middles), names = ranges, column_titles(fitted.record, "Angle")
    shown = _indices(columns, names)
    size = len(shown) - 1
    curve = _first_component(fitted)
    angles = None
    if X is not None:
        angles = to_range(rows_to_draw(fitted, X) * (2 * np.pi / period), period, middles)
    check_ids(X, labels=labels)
    coloring = Coloring(labels, 0 if angles is None else len(angles))
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(size, size, figsize=(2 * size + 2.5,) * 2, layout="constrained")
    if np.size(ax) != size**2:
        raise ValueError(
            f"{len(shown)} angles need a {size} x {size} grid of axes; got {np.size(ax)}. Pass "
            f"plt.subplots({size}, {size})[1], or choose two angles with `columns`."
        )

    axes = np.reshape(np.asarray(ax), (size, size))
    for row, column in itertools.product(range(size), repeat=2):
        panel, pair = axes[row, column], [shown[column], shown[row + 1]]
        if column > row:
            panel.set_visible(False)
            continue
        points = None if angles is None else angles[:, pair]
        wrapped = split_at_jumps(curve[:, pair], period)
        entries = draw_fit(panel, points, coloring, wrapped, curve[len(curve) // 2, pair])
        _set_ranges(panel, middles[pair], period)
        panel.set_xlabel(names[pair[0]] if row == size - 1 else "", parse_math=False)
        panel.set_ylabel(names[pair[1]] if column == 0 else "", parse_math=False)
        panel.tick_params(labelbottom=row == size - 1, labelleft=column == 0)
    add_legend_below(axes[-1, (size - 1) // 2], entries, 2 if size < 3 else 3)
    coloring.add_colorbar(axes[-1, -1])
    return axes


def _first_component(fitted: Fitted) -> np.ndarray:
    """Return angles once round a principal circle, or along a straight axis, which never closes."""
    record = fitted.record
    if isinstance(record.reduction, LinearMap):
        return record.inverse(walk(fitted.estimator, 0, n_stops=1001)[0])
    return record.charts[0].inverse(principal_circle(record))


def _indices(columns: Sequence[int | str] | None, names: list[str]) -> list[int]:
    chosen = range(len(names)) if columns is None else columns
    if isinstance(chosen, str) or not 2 <= len(chosen) <= _MOST_SHOWN:
        raise ValueError(
            f"A pair plot shows from 2 to {_MOST_SHOWN} angles, and this model has {len(names)}. "
            "List those to show in `columns`."
        )
    indices = [names.index(each) if each in names else each for each in chosen]
    for index in indices:
        if not is_integer(index) or not 0 <= int(index) < len(names):
            raise ValueError(
                f"{index!r} in `columns` is neither an angle's name nor an index from 0 to "
                f"{len(names) - 1}."
            )
    return [int(index) for index in indices]


def _set_ranges(panel: Axes, middles: np.ndarray, period: float) -> None:
    """Show one turn each way, with a tick at every right angle."""
    for axis, middle in zip((panel.xaxis, panel.yaxis), middles, strict=True):
        first = int(np.ceil(4 * middle / period - 2.05))
        quarters = range(first, int(np.floor(4 * middle / period + 2.05)) + 1)
        labels = [f"{90 * each}°" if period == 360 else _radians(each) for each in quarters]
        axis.set_ticks(np.array(quarters) * period / 4, labels)
    xlim, ylim = middles[:, None] + np.array([-0.5, 0.5]) * period
    panel.set(xlim=xlim, ylim=ylim, aspect="equal")


def _radians(quarters: int) -> str:
    count, tail = (quarters, "π/2") if quarters % 2 else (quarters // 2, "π")
    return {0: "0", 1: tail, -1: f"-{tail}"}.get(count, f"{count}{tail}")
