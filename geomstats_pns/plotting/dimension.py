"""Intrinsic dimension against scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from sklearn.utils.validation import check_is_fitted

from geomstats_pns.dimension import Gride, TwoNN
from geomstats_pns.plotting.canvas import add_legend_below, axes_or_new, tidy
from geomstats_pns.validation import check_choice

_AXIS_LABELS = {"scale": "Distance between neighbours", "n_points": "Effective number of points"}


def plot_dimension(
    *estimators: TwoNN | Gride,
    x: str = "scale",
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw profiles of dimension on a log axis, with standard errors and Gride's plateau.

    Parameters
    ----------
    *estimators : TwoNN or Gride
        Fitted estimators. ``TwoNN`` has a single point unless it was given ``n_min``.
    x : {"scale", "n_points"}
        The column of ``profile_`` to draw against: distance, or the effective number of points.
    labels : sequence of str or None
        A legend entry for each estimator. The default is the name of its class.
    ax : Axes or None
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from geomstats_pns import Gride, TwoNN
    >>> X, _ = make_swiss_roll(2000, noise=0.3, random_state=0)
    >>> ax = plot_dimension(TwoNN(n_min=20).fit(X), Gride().fit(X))
    >>> ax.get_xscale()
    'log'
    """
    check_choice("x", x, _AXIS_LABELS)
    if not estimators or not all(isinstance(each, TwoNN | Gride) for each in estimators):
        raise TypeError("Pass one or more fitted TwoNN or Gride estimators, each as an argument.")
    for estimator in estimators:
        check_is_fitted(estimator)
    if labels is None:
        labels = [type(estimator).__name__ for estimator in estimators]
    if isinstance(labels, str) or len(labels) != len(estimators):
        raise ValueError(f"labels must be a list of {len(estimators)}, one for each estimator.")

    ax = axes_or_new(ax, (6.4, 4.8))
    entries = [
        _draw_profile(ax, estimator, x, str(label))
        for estimator, label in zip(estimators, labels, strict=True)
    ]
    tidy(ax, xscale="log", xlabel=_AXIS_LABELS[x], ylabel="Intrinsic dimension")
    ax.update_datalim([(1, 0)], updatex=False)
    ax.autoscale_view()
    # Matplotlib would label the minor ticks of a short log axis, one over another.
    n_decades = np.ptp(np.log10(ax.get_xlim()))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if n_decades < 2 else (1,)))
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    ax.grid(axis="y", alpha=0.3)
    add_legend_below(ax, entries, 2)
    return ax


def _draw_profile(ax: Axes, estimator: TwoNN | Gride, x: str, label: str) -> tuple[Any, str]:
    """Draw one profile, and return its entry in the legend."""
    profile = estimator.profile_
    bars = ax.errorbar(
        profile[x],
        profile["dimension"],
        profile["error"],
        marker="o" if isinstance(estimator, Gride) else "s",
        markersize=4,
        capsize=2,
    )
    if not (isinstance(estimator, Gride) and estimator.has_plateau_):
        return bars, label
    (band,) = ax.plot(
        estimator.plateau_[x].iloc[[0, -1]],
        [estimator.dimension_] * 2,
        color=bars.lines[0].get_color(),
        linewidth=12,
        solid_capstyle="butt",
        alpha=0.25,
    )
    return (band, bars), f"{label}: plateau at {estimator.dimension_:.2f} ± {estimator.error_:.2f}"
