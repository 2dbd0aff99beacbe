"""The picture that an outlier detector draws of its training rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, ScalarFormatter, SymmetricalLogLocator

from geomstats_pns.plotting.canvas import ACCENT, INK, add_legend_below, axes_or_new, dot_size, tidy
from geomstats_pns.plotting.names import hide_crowded

_MOST_NUMBERED = 20
# The scale is linear up to this distance, and logarithmic beyond.
_LINEAR = 10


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
