"""The fitted curve of three-part compositions, in a triangle."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.plotting.canvas import Coloring, add_legend_below, axes_or_new, draw_fit
from geomstats_pns.plotting.models import column_titles, fitted_as, principal_circle, rows_to_draw
from geomstats_pns.validation import check_ids

_CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_GRID = (0.2, 0.4, 0.6, 0.8)


def plot_ternary(model: Any, X: Any = None, *, labels: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the first component of three-part compositions, where it lies inside the simplex.

    Parameters
    ----------
    model : Pipeline or estimator
        A fitted :class:`CompositionToSphere` followed by ``PNS``, ``ExactPGA`` or ``TangentPCA``,
        or one of those with that adapter as its ``space``.
    X : array-like, shape=[n_samples, 3], optional
        Compositions to draw.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the rows of ``X``.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from geomstats_pns import PNS, CompositionToSphere
    >>> counts = np.random.default_rng(0).multinomial(50, [0.2, 0.3, 0.5], size=40)
    >>> model = make_pipeline(CompositionToSphere(), PNS()).fit(counts)
    >>> ax = plot_ternary(model, counts)
    """
    fitted = fitted_as(model, "simplex", "CompositionToSphere")
    if (n_parts := fitted.record.geometry.width) != 3:
        raise ValueError(
            f"A ternary plot needs three parts, and this model has {n_parts}. Add up or drop parts "
            "and fit again, or draw a biplot."
        )
    parts = None if X is None else rows_to_draw(fitted, X)
    points = None if parts is None else parts @ _CORNERS / parts.sum(axis=1, keepdims=True)
    check_ids(X, labels=labels)
    coloring = Coloring(labels, 0 if points is None else len(points))
    circle = principal_circle(fitted.record)
    curve = fitted.record.charts[0].inverse(circle) @ _CORNERS
    # A curve along an edge is outside the orthant by rounding alone.
    visible = np.where((circle < -1e-9).any(axis=1, keepdims=True), np.nan, curve)

    ax = axes_or_new(ax, (6.0, 5.0))
    _draw_triangle(ax, column_titles(fitted.record, "Part"))
    entries = draw_fit(ax, points, coloring, visible, curve[len(curve) // 2])
    add_legend_below(ax, entries, 3)
    coloring.add_colorbar(ax)
    return ax


def _draw_triangle(ax: Axes, names: list[str]) -> None:
    ax.fill(*_CORNERS.T, fill=False, edgecolor="0.3", linewidth=1)
    for part, name in enumerate(names):
        corner, following, previous = np.roll(_CORNERS, -part, axis=0)
        for share in _GRID:
            ends = share * corner + (1 - share) * np.array([previous, following])
            ax.plot(*ends.T, color="0.88", linewidth=0.6, zorder=0)
            # Each tick continues its own grid line, on the edge that rises to its corner.
            x, y = ends[0] + 0.05 * (previous - following)
            ax.text(x, y, f"{share:.0%}", ha="center", va="center", fontsize=7, color="0.4")
        is_top = part == 2
        x, y = corner + np.array([0, 0.03 if is_top else -0.08])
        ax.text(x, y, name, ha="center", va="bottom" if is_top else "top", parse_math=False)
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.15, 0.96), aspect="equal")
    ax.set_axis_off()
