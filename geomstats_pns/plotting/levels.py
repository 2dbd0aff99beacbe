"""The radius and the decision at each level of PNS."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from geomstats_pns.plotting.canvas import (
    ACCENT,
    RIVALS,
    add_legend_below,
    axes_or_new,
    count_along_x,
    tidy,
)
from geomstats_pns.plotting.models import final_step

_MOST_ANNOTATED = 12
# More labels than this stand on end, so that they fit side by side.
_MOST_HORIZONTAL = 4


def plot_levels(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the radius of each nested sphere, from the full sphere down to the circle.

    Colour tells small spheres from great ones. With up to 12 levels, each shows what decided it:
    the largest of its p-values or, where a small sphere passed the tests but would have raised the
    error of one component, that rise. On wide data the upper levels are great spheres that were not
    optimised, and one grey mark stands for them all.

    Parameters
    ----------
    model : PNS, or a pipeline that ends with one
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
    >>> ax = plot_levels(PNS().fit(util.make_nested_spheres(random_state=0)))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Small sphere']
    """
    levels = final_step(model, "levels_", "PNS").levels_
    if levels.empty:
        raise ValueError(
            "This model has no levels to draw: its data lie on a circle, it is wrapped PCA, or it "
            "came from from_torch."
        )
    # The levels that were not optimised come first. The last of them stands for all.
    top = levels["dimension"].max()
    n_skipped = (~levels["status"].str.endswith("converged")).sum()
    levels = levels.iloc[max(n_skipped - 1, 0) :]
    dims, radii = levels["dimension"], levels["radius"]
    skipped = f"Dimensions {top:,} to {dims.max():,}: great" if top > dims.max() else "Great"
    is_small, is_fitted = levels["subsphere"] == "small", levels["status"].str.endswith("converged")
    kinds = [
        ("Small sphere", is_small, ACCENT, "o"),
        ("Great sphere", is_fitted & ~is_small, RIVALS[0], "o"),
        (f"{skipped}, not optimised", ~is_fitted, "0.65", "o"),
        ("Did not converge", levels["status"] == "not converged", "black", "x"),
    ]

    ax = axes_or_new(ax)
    ax.axhline(np.pi / 2, color="0.8", linewidth=0.8, zorder=1)
    ax.vlines(dims[is_small], radii[is_small], np.pi / 2, color=ACCENT, linewidth=1, alpha=0.5)
    size = 7 if len(levels) <= 40 else 3
    entries = [
        (ax.plot(dims[chosen], radii[chosen], marker, color=color, markersize=size)[0], name)
        for name, chosen, color, marker in kinds
        if chosen.any()
    ]
    if len(levels) <= _MOST_ANNOTATED:
        for index, p_value in levels.filter(like="p_").max(axis=1).dropna().items():
            text = "p<.001" if p_value < 0.001 else f"p={p_value:.2g}".replace("0.", ".")
            if not is_small[index] and (ratio := levels["error_ratio"][index]) > 1:
                text = f"error +{np.sqrt(ratio) - 1:.1%}"
            is_low = radii[index] < np.pi / 8
            ax.annotate(
                text,
                (dims[index], radii[index]),
                xytext=(0, 6 if is_low else -6),
                textcoords="offset points",
                ha="center",
                va="bottom" if is_low else "top",
                rotation=90 * (len(levels) > _MOST_HORIZONTAL),
                path_effects=[withStroke(linewidth=3, foreground="white")],
                fontsize="x-small",
            )
    ax.set_yticks(np.arange(5) * np.pi / 8, ["0", "π/8", "π/4", "3π/8", "π/2"])
    count_along_x(ax, dims.max(), 2)
    tidy(
        ax,
        xlabel="Dimension of the sphere",
        ylabel="Radius of its subsphere (rad)",
        ylim=(0, 1.7),
    )
    add_legend_below(ax, entries, 2 if n_skipped < 2 else 1)
    return ax
