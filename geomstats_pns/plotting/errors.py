"""Each method's error against the count of components."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    add_legend,
    add_legend_below,
    axes_or_new,
    count_along_x,
    tidy,
)

_COLUMNS = {"method", "n_components", "train_error", "test_error", "test_error_std"}


def plot_errors(comparison: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each method's reconstruction error against the count of components.

    Filled marks are held-out errors, with their spread over folds; hollow ones are training
    errors. With a single count, each method has a row of its own.

    Parameters
    ----------
    comparison : Comparison or DataFrame
        The result of ``compare``, or rows of its ``table``.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from geomstats_pns import comparison, util
    >>> points = util.make_nested_spheres(radii=[0.7, 1.2], random_state=0)
    >>> plot_errors(comparison.compare(points, cv=2)).get_xlabel()
    'Components'
    """
    table = getattr(comparison, "table", comparison)
    if not isinstance(table, pd.DataFrame) or not set(table) >= _COLUMNS or table.empty:
        raise TypeError("Pass the result of compare, or rows of its table.")
    methods = {str(name): rows for name, rows in table.groupby("method", sort=False)}
    colors = [
        ACCENT if name == "PNS" else RIVALS[index % len(RIVALS)]
        for index, name in enumerate(methods)
    ]
    ax, unit = axes_or_new(ax), " (rad)" if getattr(comparison, "unit", "rad") else ""
    low, high = table["n_components"].min(), table["n_components"].max()
    if low == high:
        tidy(ax, xlabel=f"RMS error{unit}, {low} component{'s' if low > 1 else ''}")
        _draw_rows(ax, methods, colors)
    else:
        _draw_curves(ax, methods, colors)
        count_along_x(ax, low, high)
        tidy(ax, xlabel="Components", ylabel=f"Held-out RMS error{unit}", ylim=(0, None))
    return ax


def _draw_curves(ax: Axes, methods: dict[str, pd.DataFrame], colors: list[str]) -> None:
    entries: list[tuple[Any, str]] = []
    # Methods often tie, and would hide one another.
    nudges = (np.arange(len(methods)) - (len(methods) - 1) / 2) * 0.16 / len(methods)
    for (name, rows), color, nudge in zip(methods.items(), colors, nudges, strict=True):
        counts = rows["n_components"] + nudge
        held_out = ax.errorbar(
            counts, rows["test_error"], rows["test_error_std"], fmt="o-", color=color, ms=5, lw=1.4
        )
        ax.plot(counts, rows["train_error"], "o:", color=color, mfc="white", ms=4, lw=1, zorder=1)
        entries.append((held_out.lines[0], name))
    (training,) = ax.plot([], [], "o:", color=INK, mfc="white", ms=4, lw=1)
    add_legend(ax, [*entries, (training, "On training rows")])


def _draw_rows(ax: Axes, methods: dict[str, pd.DataFrame], colors: list[str]) -> None:
    for place, (rows, color) in enumerate(zip(methods.values(), colors, strict=True)):
        ax.errorbar(rows["test_error"], place, xerr=rows["test_error_std"], fmt="o", color=color)
        ax.plot(rows["train_error"], place + 0.2, "o", color=color, mfc="white", ms=5)
    ax.set_yticks(range(len(methods)), list(methods), parse_math=False)
    ax.grid(axis="x", color="0.92")
    ax.set(xlim=(0, 1.05 * ax.get_xlim()[1]), ylim=(len(methods) - 0.4, -0.5))
    (held_out,) = ax.plot([], [], "o-", color=INK)
    (training,) = ax.plot([], [], "o", color=INK, mfc="white", ms=5)
    add_legend_below(ax, [(held_out, "Held out ± spread"), (training, "Training")], 2)
