"""Points and curves on a globe, without a model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns import backend
from geomstats_pns.geometry import sphere
from geomstats_pns.plotting.canvas import ACCENT, RIVALS, Coloring, add_legend_below
from geomstats_pns.plotting.globe import Globe
from geomstats_pns.plotting.models import in_memory
from geomstats_pns.validation import check_ids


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
    vectors = np.atleast_2d(np.asarray(backend.to_host(in_memory(rows)), dtype=float))
    if vectors.shape[1:] != (3,) or not np.isfinite(vectors).all():
        raise ValueError(f"{name} must be rows of 3 finite numbers; got shape {vectors.shape}.")
    return vectors
