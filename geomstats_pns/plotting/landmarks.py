"""Drawing landmarks: their axes, the edges between them, and a grid that bends with them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from geomstats_pns.plotting.canvas import polylines

_N_CELLS, _POINTS_PER_CELL = 18, 4
# How many of a landmark's nearest neighbours may be joined to it.
_MOST_NEIGHBOURS = 6
# The spline's cost is cubic in the landmarks that steer it.
_MOST_KNOTS = 1000


def open_stage(ax: Any, shapes: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return bare axes that suit a stack of shapes, and the shapes in the axes' coordinates."""
    is_solid = shapes.shape[-1] == 3
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(layout="constrained").add_subplot(projection="3d" if is_solid else None)
    ax.set_axis_off()
    if ax.name == "3d" and not is_solid:
        raise ValueError("These shapes are planar. Pass plain axes, not 3D ones.")
    if is_solid:
        longest = _principal_axes(shapes[len(shapes) // 2])
        if ax.name == "3d":
            _face(ax, shapes, longest)
            return ax, shapes
        shapes = shapes @ longest[:2].T
    ax.set_aspect("equal")
    return ax, shapes


def _principal_axes(shape: np.ndarray) -> np.ndarray:
    """Return a shape's axes as rows, longest first, in a right-handed frame."""
    axes = np.linalg.eigh(shape.T @ shape)[1].T[:0:-1]
    axes *= np.sign(axes[[0, 1], abs(axes).argmax(axis=1)])[:, None]
    return np.vstack([axes, np.cross(*axes)])


def _face(ax: Any, shapes: np.ndarray, longest: np.ndarray) -> None:
    """Look at the shapes' broad side, from a little off it so that depth shows."""
    x, y, z = np.array([0.25, -0.45, 1]) @ longest
    ax.view_init(*np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))
    limits = np.array([-1, 1]) * np.linalg.norm(shapes, axis=-1).max()
    ax.set(xlim=limits, ylim=limits, zlim=limits, proj_type="ortho")
    ax.set_box_aspect((1, 1, 1), zoom=1.75)


def draw_shape(ax: Axes, shape: np.ndarray, pairs: np.ndarray, color: Any, label: str) -> Line2D:
    """Draw one shape's edges and landmarks, and return the landmarks."""
    ax.plot(*polylines(shape[pairs]).T, color=color, linewidth=0.9)
    size = np.clip(25 / np.sqrt(len(shape)), 1, 4.5)
    return ax.plot(*shape.T, "o", color=color, markersize=size, label=label)[0]


def draw_grid(ax: Axes, source: np.ndarray, target: np.ndarray, color: str) -> LineCollection:
    """Draw a square grid over a planar shape, as a thin-plate spline carries it to another."""
    grid = LineCollection(bent_grid(source, target), colors=color, lw=0.5, alpha=0.3, zorder=0)
    ax.add_collection(grid)
    ax.autoscale_view()
    return grid


def bent_grid(source: np.ndarray, target: np.ndarray) -> list[np.ndarray]:
    """Return the lines of that grid."""
    from scipy.interpolate import RBFInterpolator

    low, high = source.min(axis=0), source.max(axis=0)
    cell = (high - low).max() / _N_CELLS
    n_cells = np.ceil((high - low) / cell - 1e-9).astype(int) + 2
    xs, ys = (
        middle + cell * np.linspace(-count / 2, count / 2, count * _POINTS_PER_CELL + 1)
        for middle, count in zip((low + high) / 2, n_cells, strict=True)
    )
    nodes = np.stack(np.meshgrid(xs, ys), axis=-1)
    if np.linalg.matrix_rank(source - source.mean(axis=0), 1e-9) < 2:
        # Landmarks in a line say nothing of the plane beside it.
        return []
    knots = slice(None, None, -(-len(source) // _MOST_KNOTS))
    # The slight smoothing lets two landmarks coincide.
    spline = RBFInterpolator(source[knots], target[knots], smoothing=1e-9)
    bent = spline(nodes.reshape(-1, 2)).reshape(nodes.shape)
    return [*bent[::_POINTS_PER_CELL], *bent.swapaxes(0, 1)[::_POINTS_PER_CELL]]


def read_edges(edges: Any, mean: np.ndarray) -> np.ndarray:
    """Return the pairs of landmarks to join. By default those are neighbours in 3D, or none."""
    k_landmarks, ambient_dim = mean.shape
    if edges is None and ambient_dim == 3:
        return _neighbours(mean)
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


def _neighbours(shape: np.ndarray) -> np.ndarray:
    """Return near pairs with no other landmark in the ball between them: the Gabriel graph."""
    from scipy.spatial import KDTree

    tree = KDTree(shape)
    _, nearest = tree.query(shape, range(2, min(len(shape), _MOST_NEIGHBOURS + 1) + 1))
    pairs = np.column_stack([np.repeat(np.arange(len(shape)), nearest.shape[1]), nearest.ravel()])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    first, second = shape[pairs.T]
    clearance, _ = tree.query((first + second) / 2)
    return pairs[clearance > 0.499 * np.linalg.norm(first - second, axis=1)]
