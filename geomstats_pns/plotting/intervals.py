"""The pictures of a bootstrap: on a map, a globe or a net, as landmarks, or in a plane."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from geomstats_pns import backend
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.frames import circle_points
from geomstats_pns.geometry.maps import Map
from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    Coloring,
    add_legend_below,
    axes_or_new,
    dot_size,
    polylines,
    tidy,
)
from geomstats_pns.plotting.globe import Globe
from geomstats_pns.plotting.landmarks import draw_shape, open_stage, read_edges
from geomstats_pns.plotting.places import frame_map
from geomstats_pns.plotting.stereonet import draw_net, lambert

if TYPE_CHECKING:
    from geomstats_pns.inference.resampled import Resampled

Entries = list[tuple[Any, str]]
_SHAPE_STOPS = 15
# An end that points up more steeply than this is far off the net.
_HIGHEST_END = 0.99
_MEAN, _POLE = RIVALS[0], RIVALS[2]
_TURN = np.linspace(0, 2 * np.pi, 33)
CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_OPACITY = 0.25
# A step this many times the usual one has left one edge of a torus for the other.
_TEAR = 10


def draw(resampled: "Resampled", column: int | None, edges: Any, ax: Axes | None) -> Axes:
    """Draw the picture that suits the data. A mean alone has no ``column``."""
    geometry = resampled.geometry
    ax = axes_or_new(ax, (6.4, 4.8))
    if geometry.view == "landmarks":
        entries = _as_landmarks(resampled, column, edges, ax)
    elif geometry.globe and geometry.view == "stereonet":
        entries = _on_net(resampled, geometry.globe, column, ax)
    elif geometry.globe or geometry.view == "globe":
        entries = _on_sphere(resampled, column, ax)
    else:
        entries = _in_tangent_plane(resampled, column, ax)
    title = f"{100 * resampled.calibration.confidence:g}% confidence"
    if column is not None and not resampled.stability["is_stable"].iloc[column]:
        title += f": component {column + 1} is too unstable to interpret"
    ax.set_title(title, fontsize="medium")
    add_legend_below(ax, entries, 3)
    return ax


def _on_sphere(resampled: "Resampled", column: int | None, ax: Axes) -> Entries:
    places = resampled.geometry.globe
    unit = sphere.normalize if places is None else places.forward
    points, mean = unit(resampled.rows), unit(resampled.means[0])
    regions = [("Mean", _MEAN, mean, resampled.mean_ellipsoid)]
    if resampled.has_poles:
        pole = resampled.refits.axes[0, 0]
        regions.append(("Pole", _POLE, pole, resampled.axis_ellipsoid(0)))
    outlines = [sphere.exp(region.outline(), center) for _, _, center, region in regions]
    subject = np.vstack([points, *(outline[::10] for outline in outlines)])
    if places is not None:
        project = frame_map(ax, subject, resampled.geometry)
        _draw_rows(ax, project(points))
    else:
        globe = Globe.of(subject, sphere.normalize(points.mean(axis=0) + regions[-1][2]), None, ax)
        globe.dots(points, Coloring(None, len(points)))

        def project(rows: np.ndarray, /) -> np.ndarray:
            return np.where(rows @ globe.facing[:, None] > 0, rows @ globe.screen.T, np.nan)

    entries = []
    if column is not None:
        stops, widths = resampled.band(column)
        discs = [
            circle_points(*each, len(CIRCLE)) for each in zip(unit(stops), widths, strict=True)
        ]
        path = project(unit(stops))
        offsets = (project(np.array(discs)) - path[:, None] + 180) % 360 - 180
        paths = round_the_world(path)
        band = draw_band(ax, paths, paths[:, :, None] + offsets, ACCENT)
        entries.append((band, f"Component {column + 1}"))
    for (name, color, center, _), outline in zip(regions, outlines, strict=True):
        copies = outline_on_map(project(outline), center[2])
        entries.append((draw_region(ax, project(center), copies, color), name))
    return entries


def _on_net(resampled: "Resampled", globe: Map, column: int | None, ax: Axes) -> Entries:
    """Draw both ends of each axis, so that what leaves the net comes back on its other side."""
    geometry, mean = resampled.geometry, resampled.means[0]

    def both_ends(vectors: np.ndarray) -> np.ndarray:
        ends = np.array([vectors, -vectors])
        return lambert(np.where(ends[..., 2:] > -_HIGHEST_END, ends, np.nan))

    def unbroken(rows: np.ndarray) -> np.ndarray:
        vectors = globe.forward(rows)
        flips = np.copysign(1, np.vecdot(vectors[1:], vectors[:-1])).cumprod()
        return vectors * np.append(1, flips)[:, None]

    def on_net(vectors: np.ndarray) -> np.ndarray:
        return lambert(globe.forward(globe.inverse(vectors)))

    _draw_rows(ax, on_net(globe.forward(resampled.rows)))
    entries = []
    if column is not None:
        stops, widths = resampled.band(column)
        path = unbroken(stops)
        discs = [circle_points(*each, len(CIRCLE)) for each in zip(path, widths, strict=True)]
        band = draw_band(ax, both_ends(path), both_ends(np.array(discs)), ACCENT)
        entries.append((band, f"Component {column + 1}"))
    outline = unbroken(geometry.exp(resampled.mean_ellipsoid.outline(), mean))
    regions = [("Mean", _MEAN, globe.forward(mean), outline)]
    if resampled.has_poles:
        pole = resampled.refits.axes[0, 0]
        outline = sphere.exp(resampled.axis_ellipsoid(0).outline(), pole)
        regions.append((f"Axis: {geometry.format_direction(pole)}", _POLE, pole, outline))
    for name, color, center, outline in regions:
        entries.append((draw_region(ax, on_net(center), both_ends(outline), color), name))
    for artist in [*ax.lines, *ax.patches]:
        artist.set_clip_path(Circle((0, 0), 1.01, transform=ax.transData))
    draw_net(ax)
    return entries


def _as_landmarks(resampled: "Resampled", column: int | None, edges: Any, ax: Axes) -> Entries:
    geometry, mean, calibration = resampled.geometry, resampled.means[0], resampled.calibration
    shape = mean.reshape(geometry.shape)
    plane = np.eye(2) if shape.shape[1] == 2 else np.linalg.svd(shape, False)[2][:2].T

    def landmarks(rows: np.ndarray) -> np.ndarray:
        aligned = geometry.exp(resampled.logs(rows), mean)
        return (aligned.reshape(-1, *geometry.shape) @ plane).swapaxes(0, 1)

    pairs = read_edges(edges, shape)
    open_stage(ax, (shape @ plane)[None])
    ax.plot(*polylines((shape @ plane)[pairs]).T, color="0.6", linewidth=0.8, zorder=1)
    entries = []
    if column is not None:
        curves = map(landmarks, resampled.curves(column, _SHAPE_STOPS))
        paths = next(curves)
        widths = calibration.band_widths(np.array([backend.norms(each - paths) for each in curves]))
        band = draw_band(ax, paths, paths[..., None, :] + widths[..., None, None] * CIRCLE, ACCENT)
        end = draw_shape(ax, paths[:, -1], pairs[:0], ACCENT, "")
        entries += [(band, f"Component {column + 1}"), (end, "Its positive end")]
    for center, *others in landmarks(resampled.means):
        outline = center + calibration.ellipsoid(others - center).outline()
        region = draw_region(ax, center, outline[None], _MEAN, size=2)
    return [*entries, (region, "Mean")]


def _in_tangent_plane(resampled: "Resampled", column: int | None, ax: Axes) -> Entries:
    logs, calibration = resampled.logs(resampled.rows), resampled.calibration
    plane = np.zeros((logs.shape[1], 2))
    plane[:, : min(*logs.shape, 2)] = np.linalg.svd(logs, full_matrices=False)[2][:2].T
    _draw_rows(ax, logs @ plane)
    tidy(ax, xlabel="Widest tangent direction", ylabel="Second widest")
    # The box keeps its height, even if the rows lie along a line.
    ax.set_aspect("equal", adjustable="datalim")
    entries = []
    if column is not None:
        stops, widths = resampled.band(column)
        path = resampled.logs(stops)[None] @ plane
        band = draw_band(ax, path, path[..., None, :] + widths[..., None, None] * CIRCLE, ACCENT)
        entries.append((band, f"Component {column + 1}"))
    outline = calibration.ellipsoid(resampled.logs(resampled.means[1:]) @ plane).outline()
    return [*entries, (draw_region(ax, np.zeros(2), outline[None], _MEAN), "Mean")]


def _draw_rows(ax: Axes, places: np.ndarray) -> None:
    x, y = places.T
    ax.scatter(x, y, s=dot_size(len(x)), color=INK, alpha=0.75, linewidths=0, zorder=3)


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
