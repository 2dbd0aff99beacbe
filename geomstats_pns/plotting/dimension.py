"""Intrinsic dimension against scale."""

from typing import TYPE_CHECKING

from sklearn.utils.validation import check_is_fitted

from geomstats_pns.dimension import Gride, TwoNN
from geomstats_pns.validation import check_choice

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

_AXIS_LABELS = {"scale": "Distance between neighbours", "n_points": "Effective number of points"}


def plot_dimension(
    *estimators: TwoNN | Gride,
    x: str = "scale",
    labels: "Sequence[str] | None" = None,
    ax: "Axes | None" = None,
) -> "Axes":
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
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(layout="constrained")

    for estimator, label in zip(estimators, labels, strict=True):
        _draw_profile(ax, estimator, x, str(label))
    ax.set(xscale="log", xlabel=_AXIS_LABELS[x], ylabel="Intrinsic dimension")
    ax.update_datalim([(1, 0)], updatex=False)
    ax.autoscale_view()
    ax.grid(axis="y", alpha=0.3)
    # Naming the handles keeps labels that start with an underscore, which Matplotlib would hide.
    handles = [*ax.containers, *ax.get_legend_handles_labels()[0]]
    for text in ax.legend(handles=list(dict.fromkeys(handles))).get_texts():
        text.set_parse_math(False)
    return ax


def _draw_profile(ax: "Axes", estimator: TwoNN | Gride, x: str, label: str) -> None:
    profile = estimator.profile_
    bars = ax.errorbar(
        profile[x],
        profile["dimension"],
        profile["error"],
        marker="o" if isinstance(estimator, Gride) else "s",
        markersize=4,
        capsize=2,
        label=label,
    )
    if isinstance(estimator, Gride) and estimator.has_plateau_:
        ax.plot(
            estimator.plateau_[x].iloc[[0, -1]],
            [estimator.dimension_] * 2,
            color=bars.lines[0].get_color(),
            linewidth=12,
            solid_capstyle="butt",
            alpha=0.25,
            label=f"Plateau of {label}: {estimator.dimension_:.2f} ± {estimator.error_:.2f}",
        )
