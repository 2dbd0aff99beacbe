"""Points and curves on a globe with its far side dimmed, on plain or 3D axes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from geomstats_pns import backend
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.frames import circle_points
from geomstats_pns.plotting.canvas import (
    ACCENT,
    INK,
    RIVALS,
    Coloring,
    add_legend_below,
    axes_or_new,
    dot_size,
    polylines,
)
from geomstats_pns.plotting.graticule import from_degrees, graticule, to_degrees
from geomstats_pns.plotting.models import drawable
from geomstats_pns.validation import check_ids

_FAR_OPACITY = 0.22
_SURFACE, _GRID, _RIM = "#edf2f8", "#b4bfce", "#7b8798"
# Points that all lie within this angle of their middle get a close-up.
_CLOSE_UP = np.radians(20)


def plot_globe(
    points: Any = None,
    *,
    moved_to: Any = None,
    curves: Mapping[str, Any] | None = None,
    marks: Mapping[str, Any] | None = None,
    labels: Any = None,
    view: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw points and curves of your own on a globe. For a fitted model, use :func:`plot_sphere`.

    Parameters
    ----------
    points : array-like, shape=[n_samples, 3], optional
        Unit vectors, drawn as dots.
    moved_to : array-like, shape=[n_samples, 3], optional
        Where each point goes, on the sphere or off it. A thin line joins the two.
    curves : dict of array-like, shape=[n_points, 3], optional
        Curves, by their names in the legend.
    marks : dict of array-like, shape=[3], optional
        Single points, by the names to write beside them.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the points.
    view : (float, float), optional
        Latitude and longitude, in degrees, of the point that faces the viewer. The default faces
        what is drawn, and zooms in if that is small.
    ax : Axes, optional
        Where to draw, plain or 3D. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from geomstats_pns import util
    >>> parallel = util.circle([0, 0, 1], 0.8).T
    >>> ax = plot_globe(curves={"Parallel": parallel}, marks={"Pole": [0, 0, 1]}, view=(40, 0))
    >>> [text.get_text() for text in ax.texts]
    ['Pole']
    """
    dots = np.empty((0, 3)) if points is None else _read_vectors("points", points)
    ends = None if moved_to is None else _read_vectors("moved_to", moved_to)
    if ends is not None and len(ends) != len(dots):
        raise ValueError(f"moved_to has {len(ends)} rows; pass one for each of {len(dots)} points.")
    lines, stars = (
        {str(name): _read_vectors(repr(name), rows) for name, rows in (each or {}).items()}
        for each in (curves, marks)
    )
    check_ids(points, labels=labels)
    coloring = Coloring(labels, len(dots))
    subject = np.vstack([dots, *lines.values(), *stars.values()])
    if not len(subject):
        raise ValueError("There is nothing to draw. Pass points, curves or marks.")
    if (abs(backend.norms(subject) - 1) > 0.01).any():
        raise ValueError(
            "Points, curves and marks must be unit vectors. Divide each by its length."
        )

    globe = Globe.of(subject, sphere.normalize(subject.mean(axis=0)), view, ax)
    if len(dots):
        globe.dots(dots, coloring)
    if ends is not None:
        globe.moves(dots, ends)
    colors = (ACCENT, *RIVALS)
    entries = [
        (globe.curve(rows, colors[index % len(colors)]), name)
        for index, (name, rows) in enumerate(lines.items())
    ]
    for name, rows in stars.items():
        globe.mark(rows, ACCENT)
        globe.write(rows[0], name)
    coloring.add_colorbar(globe.ax)
    add_legend_below(globe.ax, [*entries, *coloring.entries], 2)
    return globe.ax


def _read_vectors(name: str, rows: Any) -> np.ndarray:
    vectors = np.atleast_2d(np.asarray(backend.to_host(drawable(rows)), dtype=float))
    if vectors.shape[1:] != (3,) or not np.isfinite(vectors).all():
        raise ValueError(f"{name} must be rows of 3 finite numbers; got shape {vectors.shape}.")
    return vectors


class Globe:
    """The unit sphere seen from far along ``facing``, north up, with its far side dimmed.

    With a ``reach`` under one, only a square of that half-width is in view.
    """

    def __init__(self, ax: Any, facing: np.ndarray, reach: float = 1.0) -> None:
        self.ax, self.facing = ax, facing
        self._shaders: dict[Artist, Callable[[], None]] = {}
        longitude, latitude = to_degrees(facing)
        center, margins = facing * (reach < 1), np.array([-1.04, 1.04]) * reach
        ax.set_axis_off()
        if ax.name == "3d":
            self.screen = np.eye(3)
            xlim, ylim, zlim = center[:, None] + margins
            ax.set(xlim=xlim, ylim=ylim, zlim=zlim, proj_type="ortho")
            ax.set_box_aspect((1, 1, 1), zoom=1.6)
            ax.view_init(latitude, longitude)
            ax.computed_zorder = False
            ax.add_collection(_Surface(self), autolim=False)
        else:
            east = from_degrees(np.array([longitude + 90, 0]))
            self.screen = np.array([east, np.cross(facing, east)])
            ax.set(xlim=margins, ylim=margins, aspect="equal")
            ax.add_patch(Circle((0, 0), 1, facecolor=_SURFACE, edgecolor=_RIM, zorder=0))
        parallels, meridians = graticule(facing, 2 * reach if reach < 1 else np.pi)
        grid = polylines([*parallels.values(), *meridians.values()])
        self._line(grid, is_near=True, color=_GRID, linewidth=0.6, zorder=1)
        if reach < 1:
            note = f"Close-up, {2 * np.degrees(np.arcsin(margins[1])):.2g}° across"
            write = getattr(ax, "text2D", ax.text)
            write(0.02, 0.02, note, transform=ax.transAxes, color=INK, fontsize="small", zorder=6)

    @classmethod
    def of(cls, subject: np.ndarray, facing: np.ndarray, view: Any, ax: Axes | None) -> Globe:
        """Return a globe seen from ``view``, or else close to a small subject, or ``facing``."""
        reach = 1.0
        middle = sphere.normalize(subject.min(axis=0) + subject.max(axis=0))
        if view is not None:
            if np.shape(view) != (2,) or not np.isfinite(view).all():
                raise ValueError(
                    f"view must be a latitude and a longitude in degrees; got {view!r}."
                )
            facing = from_degrees(np.array(view, dtype=float)[::-1])
        elif 1e-8 < (spread := sphere.dist(subject, middle).max()) < _CLOSE_UP:
            facing, reach = middle, 1.2 * spread
        return cls(axes_or_new(ax, (5.4, 5.4)), facing, reach)

    def face(self, facing: np.ndarray) -> None:
        """Dim what is on the far side now that 3D axes are seen from along ``facing``."""
        self.facing = facing
        for artist, shade in self._shaders.items():
            if artist.axes is not None:
                shade()

    def _keep_shaded(self, artist: Artist, shade: Callable[[], None]) -> None:
        shade()
        if self.ax.name == "3d":
            self._shaders[artist] = shade

    def _line(self, points: np.ndarray, is_near: bool, by: Any = None, **style: Any) -> Line2D:
        """Draw the near or the far part of a line. ``by`` stands in for its points in that."""
        places, by = self.screen @ points.T, points if by is None else by
        (line,) = self.ax.plot(*places, **style)
        set_data = getattr(line, "set_data_3d", line.set_data)
        self._keep_shaded(
            line, lambda: set_data(*np.where((by @ self.facing >= 0) == is_near, places, np.nan))
        )
        return line

    def curve(self, points: np.ndarray, color: str) -> Line2D:
        """Draw a curve, and return its near part."""
        self._line(points, False, color=color, linewidth=1.2, alpha=0.35, linestyle="--", zorder=2)
        return self._line(points, True, color=color, linewidth=2, zorder=4)

    def mark(self, point: np.ndarray, color: str) -> Line2D:
        """Draw a star at one point, shape ``[1, 3]``, and return it as seen on the near side."""
        style = {"marker": "*", "ms": 14, "mec": "white", "ls": "", "color": color, "zorder": 5}
        self._line(point, False, alpha=2 * _FAR_OPACITY, **style)
        return self._line(point, True, **style)

    def spots(self, points: np.ndarray, color: str, size: float) -> Line2D:
        """Draw points in one colour, and return the near ones."""
        style = {"marker": "o", "ms": size, "mew": 0, "ls": "", "color": color, "zorder": 5}
        self._line(points, False, alpha=_FAR_OPACITY, **style)
        return self._line(points, True, **style)

    def write(self, point: np.ndarray, name: str) -> None:
        """Write a name under a point."""
        below = offset_copy(self.ax.transData, self.ax.figure, y=-8, units="points")
        style = {"ha": "center", "va": "top", "parse_math": False, "zorder": 6}
        text = self.ax.text(*self.screen @ point, name, transform=below, **style)
        text.set_path_effects([withStroke(linewidth=3, foreground=_SURFACE)])
        self._keep_shaded(text, lambda: text.set_alpha(1 if point @ self.facing >= 0 else 0.5))

    def moves(self, starts: np.ndarray, ends: np.ndarray) -> None:
        """Join points to where they go, dimmed where they start on the far side."""
        lines, by = polylines(np.stack([starts, ends], 1)), np.repeat(starts, 3, axis=0)
        for is_near, alpha in [(False, _FAR_OPACITY), (True, 0.9)]:
            self._line(lines, is_near, by, color=INK, linewidth=0.6, alpha=alpha, zorder=2)
            self._line(ends, is_near, starts, marker=".", ls="", c=ACCENT, alpha=alpha, zorder=4)

    def dots(self, points: np.ndarray, coloring: Coloring) -> PathCollection:
        """Draw the data, the near ones over the far ones."""
        order = np.argsort(points @ self.facing)
        flat = {"depthshade": False} if self.ax.name == "3d" else {}
        size = dot_size(len(points))
        dots = self.ax.scatter(*self.screen @ points[order].T, s=size, lw=0, zorder=3, **flat)

        def shade() -> None:
            opacity = np.where(points @ self.facing >= 0, 0.9, _FAR_OPACITY)
            dots.set_facecolor(coloring.faded(opacity)[order])

        self._keep_shaded(dots, shade)
        return dots


class _Surface(Poly3DCollection):
    """The globe's disc on 3D axes. It is projected first, so it can turn the rest to the viewer."""

    def __init__(self, globe: Globe) -> None:
        super().__init__([self._rim(globe.facing)], facecolor=_SURFACE, edgecolor=_RIM, zorder=0)
        self._globe = globe

    @staticmethod
    def _rim(facing: np.ndarray) -> np.ndarray:
        return circle_points(facing, np.pi / 2, 181)

    def do_3d_projection(self) -> Any:
        facing = from_degrees(np.array([self.axes.azim, self.axes.elev], dtype=float))
        if not np.allclose(facing, self._globe.facing):
            self.set_verts([self._rim(facing)])
            self._globe.face(facing)
        return super().do_3d_projection()
