"""Drawing confidence bands and regions, once they are projected to the page."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from geomstats_pns.plotting.canvas import polylines

_TURN = np.linspace(0, 2 * np.pi, 33)
CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])

_OPACITY = 0.25
# A step this many times the usual one has left one edge of a map or a torus for the other.
_TEAR = 10


def draw_band(ax: Axes, paths: np.ndarray, outlines: np.ndarray, color: str) -> tuple[Any, Any]:
    """Draw paths, ``[n_paths, n_stops, 2]``, and the area that outlines round their stops sweep."""
    pairs = np.concatenate([outlines[:, :-1], outlines[:, 1:]], axis=2)
    hulls = np.take_along_axis(pairs, (pairs @ CIRCLE.T).argmax(axis=2)[..., None], axis=2)
    steps = np.linalg.norm(np.diff(paths, axis=1), axis=2)
    is_torn = steps > _TEAR * np.ma.median(np.ma.masked_invalid(steps), axis=1).data[:, None]
    lines = paths.copy()
    lines[:, 1:][is_torn] = np.nan
    (line,) = ax.plot(*polylines(lines).T, color=color, linewidth=1.3, zorder=4)
    return _fill(ax, hulls[_is_whole(ax, pairs) & ~is_torn], color), line


def draw_region(
    ax: Axes, center: np.ndarray, outline: np.ndarray, color: str, size: float = 5
) -> tuple[Any, Any]:
    """Draw an estimate, and the region inside an outline, ``[n_points, 2]``."""
    steps = np.stack([outline[:-1], outline[1:]], axis=1)
    is_whole = _is_whole(ax, steps)
    ax.plot(*polylines(steps[is_whole]).T, color=color, linewidth=0.9, zorder=5)
    (mark,) = ax.plot(*center, "o", color=color, markersize=size, zorder=5)
    return _fill(ax, outline[None][: int(is_whole.all())], color), mark


def _is_whole(ax: Axes, polygons: np.ndarray) -> np.ndarray:
    """Tell which polygons are neither out of sight nor torn across the edge of a map."""
    widest = np.inf if ax.get_autoscalex_on() else 0.75 * np.ptp(ax.get_xlim())
    return np.ptp(polygons[..., 0], axis=-1) < widest


def _fill(ax: Axes, polygons: np.ndarray, color: str) -> PathPatch:
    # As one path, polygons that overlap are no darker there.
    path = Path.make_compound_path(*(Path(each, closed=True) for each in polygons))
    patch = PathPatch(path, facecolor=color, alpha=_OPACITY, linewidth=0, zorder=2)
    ax.add_artist(patch)
    ax.update_datalim(polygons.reshape(-1, 2))
    return patch
