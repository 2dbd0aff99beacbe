"""The pictures of a bootstrap: on a map, on a globe, as landmarks, or in a tangent plane."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns import backend
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.meshes import circle_points
from geomstats_pns.inference.resampled import Resampled
from geomstats_pns.plotting.bands import (
    CIRCLE,
    draw_band,
    draw_region,
    outline_on_map,
    round_the_world,
)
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
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.spaces.sphere import Sphere

Entries = list[tuple[Any, str]]
_SHAPE_STOPS = 15
_MEAN, _POLE = RIVALS[0], RIVALS[2]


def draw(resampled: Resampled, column: int | None, edges: Any, ax: Axes | None) -> Axes:
    """Draw the picture that suits the data. A mean alone has no ``column``."""
    geometry = resampled.geometry
    ax = axes_or_new(ax, (6.4, 4.8))
    if isinstance(geometry, Shapes):
        entries = _as_landmarks(resampled, geometry, column, edges, ax)
    elif resampled.places or (isinstance(geometry, Sphere) and geometry.dim == 2):
        entries = _on_sphere(resampled, column, ax)
    else:
        entries = _in_tangent_plane(resampled, column, ax)
    title = f"{100 * resampled.calibration.confidence:g}% confidence"
    if column is not None and not resampled.stability["is_stable"].iloc[column]:
        title += f": component {column + 1} is too unstable to interpret"
    ax.set_title(title, fontsize="medium")
    add_legend_below(ax, entries, 3)
    return ax


def _on_sphere(resampled: Resampled, column: int | None, ax: Axes) -> Entries:
    places = resampled.places
    unit = sphere.normalize if places is None else places.forward
    points, mean = unit(resampled.rows), unit(resampled.means[0])
    regions = [("Mean", _MEAN, mean, resampled.mean_ellipsoid)]
    if resampled.has_poles:
        pole = resampled.refits.axes[0, 0]
        regions.append(("Pole", _POLE, pole, resampled.axis_ellipsoid(0)))
    outlines = [sphere.exp(region.outline(), center) for _, _, center, region in regions]
    subject = np.vstack([points, *(outline[::10] for outline in outlines)])
    if places is not None:
        project = frame_map(ax, subject, round(places.middle * 360 / places.period))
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


def _as_landmarks(
    resampled: Resampled, geometry: Shapes, column: int | None, edges: Any, ax: Axes
) -> Entries:
    mean, calibration = resampled.means[0], resampled.calibration
    shape = mean.reshape(geometry.shape)
    plane = np.eye(2) if geometry.ambient_dim == 2 else np.linalg.svd(shape, False)[2][:2].T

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


def _in_tangent_plane(resampled: Resampled, column: int | None, ax: Axes) -> Entries:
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
