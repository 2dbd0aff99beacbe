"""A mode of variation, drawn as shapes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from geomstats_pns.geometry.procrustes import ShapeMap, as_landmarks
from geomstats_pns.learning.reducer import SphereReducer
from geomstats_pns.plotting.canvas import ACCENT, INK, RIVALS
from geomstats_pns.plotting.curves import Steps
from geomstats_pns.plotting.models import component_label, list_steps
from geomstats_pns.spaces import ShapeToSphere
from geomstats_pns.validation import check_integer, check_real

# Odd, so that the middle shape is the mean.
_N_SHAPES = 41


def plot_shape_mode(
    model: Any,
    component: int = 1,
    *,
    n_sd: float = 2.0,
    edges: Any = None,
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
    n_sd : float, default=2.0
        The ends lie this many standard deviations from the mean.
    edges : array-like, shape=[n_edges, 2], or "outline", optional
        Pairs of landmarks to join, counting from 0. ``"outline"`` joins each to the next, and the
        last to the first.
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
    reducer, alignment = _reducer_and_alignment(model)
    column = check_integer("component", component, 1, reducer.n_components_) - 1
    n_sd = check_real("n_sd", n_sd, 0)
    pairs = _read_edges(edges, len(alignment.mean))
    scores = np.zeros((_N_SHAPES, reducer.n_components_))
    scores[:, column] = np.linspace(-n_sd, n_sd, _N_SHAPES) * reducer._score_spreads()[column]
    shapes = as_landmarks(alignment.inverse(reducer._map.inverse(scores)), alignment.ambient_dim)

    if ax is None:
        import matplotlib.pyplot as plt

        projection = "3d" if alignment.ambient_dim == 3 else None
        ax = plt.figure(layout="constrained").add_subplot(projection=projection)
    shapes = shapes if ax.name == "3d" else shapes[..., :2]
    ax.plot(*_polylines(shapes.swapaxes(0, 1)), color="0.6", linewidth=0.8)
    for shape, color, label in [
        (shapes[0], RIVALS[0], f"\N{MINUS SIGN}{n_sd:g} sd"),
        (shapes[_N_SHAPES // 2], INK, "Mean"),
        (shapes[-1], ACCENT, f"+{n_sd:g} sd"),
    ]:
        ax.plot(*_polylines(shape[pairs]), color=color, linewidth=1.2)
        ax.plot(*shape.T, "o", color=color, markersize=4, label=label)
    ax.set_aspect("equal")
    ax.set_title(component_label(reducer, column).capitalize())
    ax.tick_params(labelbottom=False, labelleft=False, bottom=False, left=False)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return ax


def _reducer_and_alignment(model: Any) -> tuple[SphereReducer, ShapeMap]:
    for step in list_steps(model):
        if isinstance(step, SphereReducer):
            step._fitted_map()
            if step._domain.alignment is not None:
                return step, step._domain.alignment
    if isinstance(model, Pipeline):
        steps = Steps.of(model, ShapeToSphere)
        if isinstance(steps.reducer, SphereReducer):
            return steps.reducer, steps.adapter._map
    raise TypeError(
        "Pass a PNS, ExactPGA or TangentPCA that was fitted on a PreShapeSpace, or a pipeline in "
        "which one follows ShapeToSphere."
    )


def _read_edges(edges: Any, k_landmarks: int) -> np.ndarray:
    if isinstance(edges, str) and edges == "outline":
        return (np.arange(k_landmarks)[:, None] + [0, 1]) % k_landmarks
    pairs = np.asarray([] if edges is None else edges)
    if not pairs.size:
        return np.empty((0, 2), dtype=int)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError('edges must be "outline" or pairs of integers, such as [(0, 1), (1, 2)].')
    if pairs.min() < 0 or pairs.max() >= k_landmarks:
        raise ValueError(
            f"edges run from {pairs.min()} to {pairs.max()}, but the landmarks are numbered 0 to "
            f"{k_landmarks - 1}. Subtract 1 from a list made for R."
        )
    return pairs


def _polylines(lines: np.ndarray) -> np.ndarray:
    """Turn shape ``[n_lines, n_points, dim]`` into the coordinates of one line with gaps."""
    gaps = np.full_like(lines[:, :1], np.nan)
    return np.concatenate([lines, gaps], axis=1).reshape(-1, lines.shape[-1]).T
