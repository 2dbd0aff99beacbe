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
# A step this many times the usual one has left one edge of a torus for the other.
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
    return _fill(ax, hulls[~is_torn], color), line


def draw_region(
    ax: Axes, center: np.ndarray, outlines: np.ndarray, color: str, size: float = 5
) -> tuple[Any, Any]:
    """Draw an estimate, and the region inside outlines, ``[n_outlines, n_points, 2]``."""
    ax.plot(*polylines(outlines).T, color=color, linewidth=0.9, zorder=5)
    (mark,) = ax.plot(*center, "o", color=color, markersize=size, zorder=5)
    return _fill(ax, outlines, color), mark


def round_the_world(places: np.ndarray) -> np.ndarray:
    """Return a line in degrees without its jumps at a map's edge, beside a copy at each side."""
    jumps = np.round(np.nan_to_num(np.diff(places[:, 0], prepend=places[0, 0])) / 360).cumsum()
    return places + (np.array([[-1], [0], [1]]) - jumps)[..., None] * [360, 0]


def outline_on_map(places: np.ndarray, latitude: float) -> np.ndarray:
    """Return such copies of an outline. If it rings a pole, it is that on the latitude's side."""
    copies = round_the_world(places)
    if abs(turned := copies[0, -1, 0] - copies[0, 0, 0]) > 180:
        line = (copies if turned > 0 else copies[::-1]).reshape(-1, 2)
        corners = [[line[end, 0], np.copysign(90, latitude)] for end in (-1, 0)]
        return np.vstack([line, corners, line[:1]])[None]
    return copies


def _fill(ax: Axes, polygons: np.ndarray, color: str) -> PathPatch:
    """Shade the polygons that are wholly in sight. Where they overlap they are no darker."""
    polygons = polygons[np.isfinite(polygons).all(axis=(1, 2))]
    path = Path.make_compound_path(*(Path(each, closed=True) for each in polygons))
    patch = PathPatch(path, facecolor=color, alpha=_OPACITY, linewidth=0, zorder=2)
    ax.add_artist(patch)
    ax.update_datalim(polygons.reshape(-1, 2))
    return patch
