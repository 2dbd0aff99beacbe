"""A mode of variation, drawn as shapes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns.core.geometry import Copies
from geomstats_pns.core.models import Fitted
from geomstats_pns.learning.reducer import Components
from geomstats_pns.plotting.canvas import ACCENT, INK, RIVALS, add_legend_below, polylines
from geomstats_pns.plotting.landmarks import draw_grid, draw_shape, open_stage, read_edges
from geomstats_pns.plotting.models import N_STOPS, component_label, sd_label, walk
from geomstats_pns.validation import check_integer, check_real

_EXPECTED = (
    "PNS, ExactPGA or TangentPCA on a PreShapeSpace, or a pipeline in which one follows "
    "ShapeToSphere. For a product without a shape, use plot_composite_mode"
)


def plot_shape_mode(
    model: Any,
    component: int = 1,
    *,
    n_sd: float | None = None,
    edges: Any = None,
    grid: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean shape, the shapes at either end of one component, and each landmark's path.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted ``PNS``, ``ExactPGA`` or ``TangentPCA``, on a ``PreShapeSpace`` or after
        :class:`ShapeToSphere`.
    component : int, default=1
        Which score to vary, counting from 1. The others stay at zero.
    n_sd : float, optional
        The ends lie this many standard deviations from the mean. By default two, or at the last
        training row if that is nearer. A periodic score always stops at a third of a turn, so that
        the ends do not meet. The legend says where they are.
    edges : array-like, shape=[n_edges, 2], or "outline", optional
        Pairs of landmarks to join, counting from 0. ``"outline"`` joins each to the next, and the
        last to the first. By default, 3D landmarks are joined to their neighbours; ``[]`` joins
        none.
    grid : bool, default=True
        Whether planar shapes get a square grid, bent as the mean bends into the positive end.
    ax : Axes, optional
        Where to draw. The default is a new figure. Plain axes show 3D shapes from above, in the
        plane of the mean's two longest axes.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from geomstats.geometry.pre_shape import PreShapeSpace
    >>> from geomstats_pns import PNS
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1.2, 1.5, 1.7, 2.0)]
    >>> model = PNS(PreShapeSpace(4, 2)).fit(boxes)
    >>> plot_shape_mode(model, edges="outline").get_title()
    'Component 1 (100.0%)'
    """
    return ShapeMode.of(model, component, n_sd).draw(ax, edges, grid)


@dataclass(frozen=True, eq=False)
class ShapeMode:
    """The shapes along one component, and how many standard deviations out the two ends lie."""

    shapes: np.ndarray
    ends: np.ndarray
    title: str

    @classmethod
    def of(cls, model: Any, component: Any, n_sd: Any) -> ShapeMode:
        """Check the arguments, and walk along a model's component."""
        fitted = Fitted.of(model, _EXPECTED)
        reducer, geometry = fitted.estimator, fitted.record.geometry
        whole = Copies(geometry, np.arange(geometry.width)[None], np.ones(1))
        parts = [each for each in (whole, *geometry.factors) if each.geometry.view == "landmarks"]
        if not parts or not isinstance(reducer, Components):
            raise TypeError(f"Pass a fitted {_EXPECTED}.")
        column = check_integer("component", component, 1, reducer.n_components_) - 1
        scores, ends = walk(reducer, column, None if n_sd is None else check_real("n_sd", n_sd, 0))
        rows = parts[0].points(fitted.record.inverse(scores))[:, 0]
        shapes = rows.reshape(-1, *parts[0].geometry.shape)
        return cls(shapes, ends, component_label(reducer, column).capitalize())

    @property
    def mean(self) -> np.ndarray:
        """The shape whose scores are all zero."""
        return self.shapes[N_STOPS // 2]

    @property
    def is_planar(self) -> bool:
        """Whether the landmarks have two coordinates."""
        return self.shapes.shape[-1] == 2

    def draw(self, ax: Any, edges: Any = None, grid: bool = True) -> Axes:
        """Draw the mean, the two ends and the paths between them."""
        pairs = read_edges(edges, self.mean)
        ax, shapes = open_stage(ax, self.shapes)
        mean = shapes[N_STOPS // 2]
        if grid and self.is_planar:
            draw_grid(ax, mean, shapes[-1], ACCENT)
        ax.plot(*polylines(shapes.swapaxes(0, 1)).T, color="0.45", linewidth=0.9)
        low, high = (sd_label(end) for end in self.ends)
        stops = [(shapes[0], RIVALS[0], low), (mean, INK, "Mean"), (shapes[-1], ACCENT, high)]
        entries = [
            (draw_shape(ax, shape, pairs, color, name), name) for shape, color, name in stops
        ]
        ax.set_title(self.title)
        add_legend_below(ax, entries, 3)
        return ax
