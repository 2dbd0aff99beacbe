"""Scores against each other, with the first one's period."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns import backend
from geomstats_pns.plotting.canvas import (
    ACCENT,
    Coloring,
    add_legend_below,
    axes_or_new,
    dot_size,
    tidy,
)
from geomstats_pns.plotting.models import (
    component_label,
    final_reducer,
    in_memory,
    read_pair,
    shares_of,
    spheres_of,
)
from geomstats_pns.validation import check_ids

# Scores that cover less of their circle than this would shrink to a blot if all of it were shown.
_LEAST_COVER = 0.3
_OVERLAP = 0.15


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
    scores = backend.to_host(model.transform(in_memory(X)))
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
        side, period = columns.index(0), 2 * np.pi * spheres.scales[0]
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
