"""Scores against each other, and the share of the variance that each has."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from geomstats_pns import backend
from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    Coloring,
    add_legend,
    add_legend_below,
    axes_or_new,
    count_along_x,
    dot_size,
    tidy,
)
from geomstats_pns.plotting.models import (
    component_label,
    drawable,
    final_reducer,
    read_pair,
    shares_of,
    spheres_of,
)
from geomstats_pns.plotting.names import hide_crowded
from geomstats_pns.validation import check_ids

# Scores that cover less of their circle than this would shrink to a blot if all of it were shown.
_LEAST_COVER = 0.3
_OVERLAP = 0.15
_MOST_ANNOTATED = 10


def plot_scores(
    model: Any,
    X: Any,
    *,
    labels: Any = None,
    components: tuple[int, int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw two scores of each row.

    The first score of PNS, torus PCA and exact PGA is a position on a circle, of the period shown.
    Where the data go far round, dashed lines mark the seam and faded copies continue past it.

    Parameters
    ----------
    model : PNS, TorusPCA, ExactPGA, TangentPCA, PCA, or a pipeline that ends with one
        A fitted model.
    X : array-like, shape=[n_samples, n_features]
        Rows that the model can transform.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the points.
    components : (int, int), optional
        Which to draw, counting from 1. By default the first two, or the only one against the row
        number.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from geomstats_pns import PNS, util
    >>> points = util.make_nested_spheres(random_state=0)
    >>> ax = plot_scores(PNS().fit(points), points, labels=points[:, 2] > 0)
    >>> "period" in ax.get_xlabel()
    True
    """
    reducer = final_reducer(model)
    columns: tuple[int, ...] = (0,)
    if components is not None or len(shares_of(reducer)) > 1:
        columns = read_pair((1, 2) if components is None else components, reducer)
    scores = backend.to_host(model.transform(drawable(X)))
    check_ids(X, labels=labels)
    coloring = Coloring(labels, len(scores))
    places = np.column_stack([scores[:, columns], np.arange(len(scores))])[:, :2]
    titles = [*(component_label(reducer, column).capitalize() for column in columns), "Row"]

    ax = axes_or_new(ax)
    style: dict[str, Any] = {"s": dot_size(len(scores)), "linewidths": 0}
    ax.scatter(places[:, 0], places[:, 1], c=coloring.faded(0.9), zorder=3, **style)
    entries = list(coloring.entries)
    if len(columns) == 2:
        ax.axhline(0, color="0.8", linewidth=0.8, zorder=1)
    if (spheres := spheres_of(reducer)) is not None and 0 in columns:
        side, period = columns.index(0), 2 * np.pi * spheres.score_scales[0]
        titles[side] += f", with period {period:.3g}"
        if np.ptp(scores[:, 0]) > _LEAST_COVER * period:
            for shift in np.outer([-period, period], np.eye(2)[side]):
                x, y = (places + shift).T
                ax.scatter(x, y, c=coloring.faded(0.25), zorder=2, **style)
            entries.append((_draw_seams(ax, side, period), "Seam"))
    tidy(ax, xlabel=titles[0], ylabel=titles[1])
    coloring.add_colorbar(ax)
    add_legend_below(ax, entries, 4)
    return ax


def _draw_seams(ax: Axes, side: int, period: float) -> Any:
    """Mark both ends of one turn, shade what lies past them, and return one of the marks."""
    line, span = (ax.axhline, ax.axhspan) if side else (ax.axvline, ax.axvspan)
    reach = (0.5 + _OVERLAP) * period
    for sign in (-1, 1):
        span(sign * period / 2, sign * reach, color="0.95", linewidth=0, zorder=0)
        seam = line(sign * period / 2, color=ACCENT, linestyle="--", linewidth=1)
    (ax.set_ylim if side else ax.set_xlim)(-reach, reach)
    return seam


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
