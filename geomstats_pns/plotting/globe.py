"""A see-through globe, on plain or 3D axes."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from geomstats_pns.geometry.meshes import circle_points
from geomstats_pns.plotting.canvas import Coloring, dot_size

N_STEPS = 721
"""Points on a closed curve."""

_FAR_OPACITY = 0.22
_SURFACE, _GRID, _RIM = "#f3f6fa", "#c5ceda", "#8894a5"


class Globe:
    """The unit sphere seen from far along ``facing``, north up, with its far side dimmed."""

    def __init__(self, ax: Any, facing: np.ndarray) -> None:
        self.ax, self.facing = ax, facing
        longitude = np.arctan2(facing[1], facing[0])
        east = np.array([-np.sin(longitude), np.cos(longitude), 0])
        reach = (-1.04, 1.04)
        ax.set(xlim=reach, ylim=reach)
        ax.set_axis_off()
        if ax.name == "3d":
            self.screen = np.eye(3)
            ax.set(zlim=reach, proj_type="ortho")
            ax.set_box_aspect((1, 1, 1), zoom=1.6)
            ax.view_init(*np.degrees([np.arcsin(np.clip(facing[2], -1, 1)), longitude]))
            ax.computed_zorder = False
        else:
            self.screen = np.array([east, np.cross(facing, east)])
            ax.set_aspect("equal")
            ax.add_patch(Circle((0, 0), 1, color=_SURFACE, zorder=0))
        self._draw_grid()

    def _draw_grid(self) -> None:
        pole, turns = np.array([0, 0, 1.0]), np.radians(np.arange(0, 180, 30))
        parallels = [(pole, radius) for radius in turns[1:]]
        meridians = [(np.array([np.cos(turn), np.sin(turn), 0]), np.pi / 2) for turn in turns]
        for axis, radius in parallels + meridians:
            points = circle_points(axis, radius, N_STEPS)
            self._line(points, points @ self.facing >= 0, color=_GRID, linewidth=0.5, zorder=1)
        self._line(circle_points(self.facing, np.pi / 2, N_STEPS), True, color=_RIM, linewidth=1)

    def _line(self, points: np.ndarray, shown: Any, **style: Any) -> Line2D:
        return self.ax.plot(*np.where(shown, self.screen @ points.T, np.nan), **style)[0]

    def curve(self, points: np.ndarray, color: str) -> Line2D:
        """Draw a curve, and return its near part."""
        near = points @ self.facing >= 0
        self._line(points, ~near, color=color, linewidth=1.2, alpha=0.35, linestyle="--", zorder=2)
        return self._line(points, near, color=color, linewidth=2, zorder=4)

    def mark(self, point: np.ndarray, color: str) -> Line2D:
        """Draw a star at one point, shape ``[1, 3]``."""
        opacity = 1 if point[0] @ self.facing >= 0 else 2 * _FAR_OPACITY
        style = {"marker": "*", "markersize": 16, "markeredgecolor": "white", "linestyle": ""}
        return self._line(point, True, color=color, alpha=opacity, zorder=5, **style)

    def dots(self, points: np.ndarray, coloring: Coloring) -> None:
        """Draw the data, the near ones over the far ones."""
        depths = points @ self.facing
        order = np.argsort(depths)
        colors = coloring.faded(np.where(depths >= 0, 0.9, _FAR_OPACITY))[order]
        flat = {"depthshade": False} if self.ax.name == "3d" else {}
        size = dot_size(len(points))
        self.ax.scatter(*self.screen @ points[order].T, s=size, c=colors, lw=0, zorder=3, **flat)
