"""Pictures of group tests: a statistic among its resampled values, and a model's terms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from geomstats_pns.plotting.canvas import ACCENT, INK, add_legend_below, axes_or_new, tidy

_N_BINS = 40
_GREY = "0.72"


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


def draw_terms(table: pd.DataFrame, level: float, ax: Axes | None) -> Axes:
    """Draw a bar for each term's ``r_squared``, in colour where its ``pvalue`` is within level."""
    ax = axes_or_new(ax, (6.0, 1.2 + 0.45 * len(table)))
    colors = [ACCENT if p_value <= level else _GREY for p_value in table["pvalue"]]
    bars = ax.barh(range(len(table)), table["r_squared"], 0.65, color=colors)
    notes = ["" if np.isnan(p_value) else f"p = {p_value:.2g}" for p_value in table["pvalue"]]
    ax.bar_label(bars, notes, padding=4, color=INK, fontsize="small")
    ax.set_yticks(range(len(table)), list(table.index), parse_math=False)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    limits = {"xlim": (0, 1.25 * table["r_squared"].max()), "ylim": (len(table) - 0.5, -0.5)}
    tidy(ax, xlabel="Share of the variance", **limits)
    return ax
