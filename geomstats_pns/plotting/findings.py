"""The pictures that tests and the outlier detector draw of what they found."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, ScalarFormatter, SymmetricalLogLocator

from geomstats_pns.plotting.canvas import ACCENT, INK, add_legend_below, axes_or_new, dot_size, tidy
from geomstats_pns.plotting.names import hide_crowded

_N_BINS = 40
_GREY = "0.72"
_MOST_NUMBERED = 20
# The scale is linear up to this distance, and logarithmic beyond.
_LINEAR = 10


def draw_null(
    null: np.ndarray, observed: float, p_value: float, name: str, ax: Axes | None
) -> Axes:
    """Draw a histogram of the resampled statistics, and a line at the observed one."""
    ax = axes_or_new(ax)
    finite = null[np.isfinite(null)]
    bars = ax.hist(finite, _N_BINS, color=_GREY)[2]
    line = ax.axvline(observed if np.isfinite(observed) else ax.get_xlim()[1], color=ACCENT, lw=2)
    tidy(ax, xlabel=name, ylabel="Resamples", xlim=(0, None))
    entries = [(bars, "By chance alone"), (line, f"Observed: {observed:.4g} (p = {p_value:.2g})")]
    add_legend_below(ax, entries, 2)
    return ax


def draw_bars(
    sizes: pd.Series, p_values: pd.Series, level: float, label: str, ax: Axes | None
) -> Axes:
    """Draw a bar for each size, in colour where its p-value is within the level."""
    ax = axes_or_new(ax, (6.0, min(1.2 + 0.45 * len(sizes), 20)))
    colors = [ACCENT if p_value <= level else _GREY for p_value in p_values]
    bars = ax.barh(range(len(sizes)), sizes, 0.65, color=colors)
    notes = ["" if np.isnan(p_value) else f"p = {p_value:.2g}" for p_value in p_values]
    ax.bar_label(bars, notes, padding=4, color=INK, fontsize="small")
    ax.set_yticks(range(len(sizes)), list(sizes.index), parse_math=False)
    tidy(ax, xlabel=label, xlim=(0, 1.25 * sizes.max() or 1), ylim=(len(sizes) - 0.5, -0.5))
    return ax


def draw_terms(table: pd.DataFrame, level: float, ax: Axes | None) -> Axes:
    """Draw such a bar for each term's ``r_squared``."""
    ax = draw_bars(table["r_squared"], table["pvalue"], level, "Share of the variance", ax)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def draw_outliers(distances: np.ndarray, limit: float, ax: Axes | None) -> Axes:
    """Draw each row's distance against its number."""
    ax, rows, is_far = axes_or_new(ax), np.arange(len(distances)), distances > limit
    size = dot_size(len(rows))
    ordinary = ax.scatter(rows[~is_far], distances[~is_far], size, color="0.6", linewidths=0)
    far = ax.scatter(rows[is_far], distances[is_far], 24, color=ACCENT, marker="x")
    line = ax.axhline(limit, color=INK, linestyle="--", linewidth=1)
    if distances.max() > 3 * _LINEAR:
        ax.set_yscale("symlog", linthresh=_LINEAR)
        ax.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=_LINEAR))
        ax.yaxis.set_major_formatter(ScalarFormatter())
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.margins(y=0.1)
    tidy(ax, xlabel="Row", ylabel="Distance from a typical row")
    add_legend_below(ax, [(ordinary, "Ordinary"), (far, "Outlier"), (line, "Limit")], 3)
    farthest = np.argsort(-distances)[: min(is_far.sum(), _MOST_NUMBERED)]
    style: dict[str, Any] = {
        "textcoords": "offset points",
        "ha": "center",
        "fontsize": "small",
        "color": INK,
    }
    hide_crowded(
        [ax.annotate(str(row), (row, distances[row]), (0, 5), **style) for row in farthest]
    )
    return ax
