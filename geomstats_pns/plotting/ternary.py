"""The fitted curve of three-part compositions, in a triangle."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from geomstats_pns.geometry.simplex import close
from geomstats_pns.plotting.curves import Steps, draw_fit, new_axes, principal_circle
from geomstats_pns.spaces import CompositionToSphere

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_ternary"]

_CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
_GRID = (0.2, 0.4, 0.6, 0.8)


def plot_ternary(model: Any, X: Any = None, *, c: Any = None, ax: "Axes | None" = None) -> "Axes":
    """Draw the first component of three-part compositions, where it lies inside the simplex.

    Parameters
    ----------
    model : Pipeline
        A fitted :class:`CompositionToSphere` followed by ``PNS``, ``ExactPGA`` or ``TangentPCA``.
    X : array-like, shape=[n_samples, 3], optional
        Compositions to draw.
    c : array-like or colour, optional
        Colours the rows of ``X``, as in ``Axes.scatter``.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from geomstats_pns import PNS
    >>> counts = np.random.default_rng(0).multinomial(50, [0.2, 0.3, 0.5], size=40)
    >>> model = make_pipeline(CompositionToSphere(), PNS()).fit(counts)
    >>> ax = plot_ternary(model, counts)
    """
    steps = Steps.of(model, CompositionToSphere)
    if (n_parts := steps.adapter.n_features_in_) != 3:
        raise ValueError(
            f"A ternary plot needs three parts, and this model has {n_parts}. Add up or drop parts "
            "and fit again, or draw a biplot."
        )
    points = None if X is None else close(steps.rows(X)) @ _CORNERS
    circle = principal_circle(steps.reducer)
    curve = steps.adapter._map.inverse(circle) @ _CORNERS
    # A curve along an edge is outside the orthant by rounding alone.
    visible = np.where((circle < -1e-9).any(axis=1, keepdims=True), np.nan, curve)

    ax = new_axes() if ax is None else ax
    _draw_triangle(ax, steps.names("Part"))
    draw_fit(ax, points, visible, curve[len(curve) // 2], c)
    ax.legend(loc="upper right", frameon=False)
    return ax


def _draw_triangle(ax: "Axes", names: list[str]) -> None:
    ax.fill(*_CORNERS.T, fill=False, edgecolor="0.3", linewidth=1)
    for part, name in enumerate(names):
        corner, following, previous = np.roll(_CORNERS, -part, axis=0)
        for share in _GRID:
            ends = share * corner + (1 - share) * np.array([previous, following])
            ax.plot(*ends.T, color="0.88", linewidth=0.6, zorder=0)
            # Each tick continues its own grid line, on the edge that rises to its corner.
            tick = ends[0] + 0.05 * (previous - following)
            ax.text(*tick, f"{share:.0%}", ha="center", va="center", fontsize=7, color="0.4")
        is_top = part == 2
        place = corner + np.array([0, 0.03 if is_top else -0.03])
        ax.text(*place, name, ha="center", va="bottom" if is_top else "top", parse_math=False)
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.1, 0.96), aspect="equal")
    ax.set_axis_off()
