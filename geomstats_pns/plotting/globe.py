"""A globe with its far side dimmed, on plain or 3D axes."""

from collections.abc import Callable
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

from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.meshes import circle_points
from geomstats_pns.plotting.canvas import ACCENT, INK, Coloring, axes_or_new, dot_size, polylines
from geomstats_pns.plotting.graticule import DEGREES, graticule

_FAR_OPACITY = 0.22
_SURFACE, _GRID, _RIM = "#edf2f8", "#b4bfce", "#7b8798"
# Points that all lie within this angle of their middle get a close-up.
_CLOSE_UP = np.radians(20)


class Globe:
    """The unit sphere seen from far along ``facing``, north up, with its far side dimmed.

    With a ``reach`` under one, only a square of that half-width is in view.
    """

    def __init__(self, ax: Any, facing: np.ndarray, reach: float = 1.0) -> None:
        self.ax, self.facing = ax, facing
        self._shaders: dict[Artist, Callable[[], None]] = {}
        longitude, latitude = DEGREES.inverse(facing)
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
            east = DEGREES.forward(np.array([longitude + 90, 0]))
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
    def of(cls, subject: np.ndarray, facing: np.ndarray, view: Any, ax: Axes | None) -> "Globe":
        """Return a globe seen from ``view``, or else close to a small subject, or ``facing``."""
        reach = 1.0
        middle = sphere.normalize(subject.min(axis=0) + subject.max(axis=0))
        if view is not None:
            if np.shape(view) != (2,) or not np.isfinite(view).all():
                raise ValueError(
                    f"view must be a latitude and a longitude in degrees; got {view!r}."
                )
            facing = DEGREES.forward(np.array(view, dtype=float)[::-1])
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
        facing = DEGREES.forward(np.array([self.axes.azim, self.axes.elev], dtype=float))
        if not np.allclose(facing, self._globe.facing):
            self.set_verts([self._rim(facing)])
            self._globe.face(facing)
        return super().do_3d_projection()
