"""How each variable changes along two components."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from geomstats_pns import backend
from geomstats_pns.core.models import steps_of
from geomstats_pns.plotting.canvas import axes_or_new, tidy
from geomstats_pns.plotting.models import (
    angle_period,
    component_label,
    final_reducer,
    read_pair,
    walk,
)
from geomstats_pns.plotting.names import write_names
from geomstats_pns.validation import check_integer

_MOST_CURVES = 500


def plot_biplot(
    model: Any,
    *,
    components: tuple[int, int] = (1, 2),
    n_labels: int = 10,
    feature_names: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a curve for each variable: its change along one component against that along another.

    Each component's score runs from -2 to +2 standard deviations, but never past the training
    rows, with the others at zero. An arrow marks the positive end. For linear PCA the curves are
    the straight arrows of a classic biplot. Of more than 500 variables, those that change most are
    drawn.

    Parameters
    ----------
    model : PNS, TorusPCA, ExactPGA, TangentPCA, PCA, or a pipeline of an adapter and one of them
        A fitted model. With a pipeline, the variables are those of the raw data.
    components : (int, int), default=(1, 2)
        Which to draw, counting from 1.
    n_labels : int, default=10
        How many variables to colour and name, from those that change most.
    feature_names : sequence of str, optional
        By default, the column names seen in ``fit``, or ``x0, x1, ...``.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from geomstats_pns import PCA
    >>> ax = plot_biplot(PCA(2).fit(load_iris(as_frame=True).data), n_labels=1)
    >>> [text.get_text() for text in ax.texts if text.get_text()]
    ['petal length (cm)']
    """
    reducer = final_reducer(model)
    columns = read_pair(components, reducer)
    check_integer("n_labels", n_labels, 0)
    curves = np.stack([_changes(model, reducer, column) for column in columns], axis=-1)
    names = _names(model, feature_names, len(curves))
    order = np.argsort(-backend.norms(curves).max(axis=1), kind="stable")[:_MOST_CURVES]
    named, rest = order[:n_labels], order[n_labels:]

    ax = axes_or_new(ax, (6.0, 5.0))
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.axvline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.add_collection(LineCollection(list(curves[rest]), colors="0.75", linewidths=0.8, zorder=1))
    colors = [colormaps["tab10"](rank % 10) for rank in range(len(named))]
    for curve, color in zip(curves[named], colors, strict=True):
        ax.plot(*curve.T, color=color, linewidth=1.5)
        arrow = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", curve[-1], curve[-2], arrowprops=arrow)
    ax.margins(0.14)
    write_names(ax, curves[named, -1], [names[index] for index in named], colors)
    xlabel, ylabel = (f"Change along\n{component_label(reducer, column)}" for column in columns)
    tidy(ax, xlabel=xlabel, ylabel=ylabel)
    return ax


def _changes(model: Any, reducer: Any, column: int) -> np.ndarray:
    """Return each variable's change from the mean along a component, ``[n_features, n_steps]``."""
    scores, _ = walk(reducer, column)
    rows = backend.to_host(model.inverse_transform(scores)).reshape(len(scores), -1)
    if period := angle_period(model):
        rows = np.unwrap(rows, period=period, axis=0)
    return (rows - rows[len(rows) // 2]).T


def _names(model: Any, given: Any, count: int) -> list[str]:
    if given is None:
        first = steps_of(model)[0]
        given = getattr(first, "feature_names_in_", [f"x{index}" for index in range(count)])
    if np.shape(given) != (count,):
        raise ValueError(f"feature_names must be a list of {count} names, one for each variable.")
    return [str(name) for name in given]
