"""Two animations for teaching: the descent of PNS, and a shape moving along a mode."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from geomstats_pns.plotting.canvas import ACCENT, Coloring, polylines
from geomstats_pns.plotting.landmarks import (
    bent_grid,
    draw_grid,
    draw_shape,
    open_stage,
    read_edges,
)
from geomstats_pns.plotting.models import N_STOPS, final_step, sd_label
from geomstats_pns.plotting.shapes import ShapeMode
from geomstats_pns.plotting.sphere import axis_of, open_globe, read_scene
from geomstats_pns.validation import check_ids, check_integer

_CAPTIONS = (
    "Fit the circle nearest to the data",
    "Move each point onto the circle",
    "Move along the circle to the mean",
)


class Movie(FuncAnimation):
    """A Matplotlib animation that plays when it is the value of a notebook's cell."""

    def __init__(self, ax: Any, show: Callable[[int], Any], n_frames: int, seconds: float) -> None:
        self.figure = ax.figure.figure
        super().__init__(self.figure, show, n_frames, interval=1000 * seconds / n_frames)

    def _repr_html_(self) -> str:
        import matplotlib.pyplot as plt

        # A notebook would show an open figure again, as a still picture under the player.
        plt.close(self.figure)
        return self.to_jshtml()


def animate_descent(
    model: Any,
    X: Any,
    *,
    labels: Any = None,
    view: tuple[float, float] | None = None,
    n_frames: int = 48,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Show the data going down from the sphere to the fitted circle, and along it to the mean.

    Above two dimensions, the descent starts on the model's last nested 2-sphere.

    Parameters
    ----------
    model : PNS, or a pipeline that ends with one
        A fitted model.
    X : array-like, shape=[n_samples, n_features]
        Rows that the model can transform.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the points. By default, their first score.
    view : (float, float), optional
        Latitude and longitude, in degrees, of the point that faces the viewer.
    n_frames : int, default=48
        How many pictures make up its six seconds.
    ax : Axes, optional
        Where to draw, plain or 3D. A new figure by default.

    Returns
    -------
    animation : FuncAnimation
        It plays as the value of a notebook's cell. In a script, keep it in a variable and call
        ``plt.show()``, or call its ``save("descent.gif")``.

    Examples
    --------
    >>> from geomstats_pns import PNS, util
    >>> points = util.make_nested_spheres(random_state=0)
    >>> animation = animate_descent(PNS().fit(points), points, n_frames=4)
    >>> animation.to_jshtml().count("data:image/png")
    4
    """
    final_step(model, "levels_", "PNS")
    check_integer("n_frames", n_frames, 2)
    points, features, _ = read_scene(model, X, [])
    circle, (mean,) = features[0].values()
    axis = axis_of(circle)
    radius = np.arccos(mean @ axis)
    outward = (mean - np.cos(radius) * axis) / np.sin(radius)
    frame = np.array([outward, np.cross(axis, outward), axis])
    x, y, z = frame @ points.T
    along, across = np.arctan2(y, x), np.arctan2(np.hypot(x, y), z) - radius
    check_ids(X, labels=labels)
    coloring = Coloring(along if labels is None else labels, len(points))

    globe = open_globe(points, features, view, ax)
    title = globe.ax.set_title(_CAPTIONS[0])
    dots = [globe.dots(points, coloring)]
    near, far = globe.curve(circle, ACCENT), globe.ax.lines[-2]
    near.set_zorder(far.get_zorder())
    globe.mark(mean[None], ACCENT)
    stars = globe.ax.lines[-2:]

    def show(index: int) -> None:
        time = 3 * index / (n_frames - 1)
        fitted, projected, gathered = _eased(time - np.arange(3))
        turn, tilt = along * (1 - gathered), radius + across * (1 - projected)
        local = [np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)]
        dots.pop().remove()
        dots.append(globe.dots(np.column_stack(local) @ frame, coloring))
        near.set_alpha(fitted)
        far.set_visible(fitted == 1)
        for star in stars:
            star.set_visible(time > 2)
        title.set_text(_CAPTIONS[min(int(time), 2)])

    return Movie(globe.ax, show, n_frames, 6)


def _eased(time: np.ndarray) -> np.ndarray:
    """Rise smoothly from 0 to 1 as the time does, with a rest at either end."""
    return (1 - np.cos(np.pi * np.clip((time - 0.1) / 0.7, 0, 1))) / 2


def animate_shape_mode(
    model: Any,
    component: int = 1,
    *,
    n_sd: float | None = None,
    edges: Any = None,
    grid: bool = True,
    n_frames: int = 32,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Show a shape swinging from one end of a component to the other, over the mean in grey.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted ``PNS``, ``ExactPGA`` or ``TangentPCA``, on a ``PreShapeSpace`` or after
        :class:`ShapeToSphere`.
    component, n_sd, edges, grid, ax
        As for :func:`plot_shape_mode`.
    n_frames : int, default=32
        How many pictures make up one swing there and back, which takes three seconds.

    Returns
    -------
    animation : FuncAnimation
        It plays as the value of a notebook's cell. In a script, keep it in a variable and call
        ``plt.show()``, or call its ``save("mode.gif")``.

    Examples
    --------
    >>> from geomstats.geometry.pre_shape import PreShapeSpace
    >>> from geomstats_pns import PNS
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1.2, 1.5, 1.7, 2.0)]
    >>> model = PNS(PreShapeSpace(4, 2)).fit(boxes)
    >>> animate_shape_mode(model, edges="outline", n_frames=4).to_jshtml().count("data:image/png")
    4
    """
    check_integer("n_frames", n_frames, 2)
    mode = ShapeMode.of(model, component, n_sd)
    pairs = read_edges(edges, mode.mean)
    ax, shapes = open_stage(ax, mode.shapes)
    middle = N_STOPS // 2
    mean, mesh = shapes[middle], None
    if grid and mode.is_planar:
        # Drawn at both ends first, the grid sets limits that hold every frame.
        draw_grid(ax, mean, shapes[0], ACCENT).remove()
        mesh = draw_grid(ax, mean, shapes[-1], ACCENT)
    ax.plot(*polylines(shapes.swapaxes(0, 1)).T, color="0.8", linewidth=0.9)
    draw_shape(ax, mean, pairs, "0.75", "Mean")
    draw_shape(ax, mean, pairs, ACCENT, "Mode")
    bones, joints = ax.lines[-2:]
    title = ax.set_title(mode.title)

    def show(index: int) -> None:
        swing = round(middle * np.sin(2 * np.pi * index / n_frames))
        shape = shapes[middle + swing]
        for line, rows in [(bones, polylines(shape[pairs])), (joints, shape)]:
            getattr(line, "set_data_3d", line.set_data)(*rows.T)
        if mesh is not None:
            mesh.set_segments(bent_grid(mean, shape))
        n_sd = mode.ends[int(swing > 0)] * abs(swing) / middle
        title.set_text(f"{mode.title}: {sd_label(n_sd)}")

    return Movie(ax, show, n_frames, 3)
