"""Variance against the count of components."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from geomstats_pns import backend
from geomstats_pns.plotting.canvas import INK, RIVALS, add_legend, axes_or_new, count_along_x, tidy
from geomstats_pns.plotting.models import final_reducer, shares_of
from geomstats_pns.plotting.names import hide_crowded

_MOST_ANNOTATED = 10


def plot_scree(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and their running sum.

    The shares are ``explained_variance_ratio_``. For held-out rows, use :func:`plot_errors`.

    Parameters
    ----------
    model : PNS, TorusPCA, ExactPGA, TangentPCA, PCA, or a pipeline that ends with one
        A fitted model.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from geomstats_pns import PNS, util
    >>> ax = plot_scree(PNS().fit(util.make_nested_spheres(radii=[0.7, 1.2], random_state=0)))
    >>> len(ax.patches)
    3
    """
    shares = shares_of(final_reducer(model))
    ylabel = "Share of variance removed"
    if np.isnan(shares).any():
        # Files of format 1 hold only the share of the scores.
        shares = backend.to_host(final_reducer(model).score_variance_ratio_)
        ylabel = "Share of score variance"
    if np.isnan(shares).any():
        raise ValueError("This model came from from_torch, so it has no shares. Plot its scores.")
    numbers, is_short = np.arange(1, len(shares) + 1), len(shares) <= _MOST_ANNOTATED
    ax = axes_or_new(ax)
    bars = ax.bar(numbers, shares, color=RIVALS[0])
    (total,) = ax.plot(numbers, shares.cumsum(), color=INK, marker="o" * is_short, markersize=4)
    if is_short:
        hide_crowded(ax.bar_label(bars, fmt="{:.1%}", padding=6, fontsize="small"))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    count_along_x(ax, 1, len(shares))
    lowest = np.fmin.reduce([0, *shares])
    tidy(ax, xlabel="Component", ylabel=ylabel, ylim=(lowest - 0.1 * (lowest < 0), 1.08))
    add_legend(ax, [(bars, "Each"), (total, "Cumulative")], loc="center right")
    return ax
