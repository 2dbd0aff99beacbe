"""The 2-sphere with data, fitted circles and means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geomstats_pns import backend
from geomstats_pns.core.models import Fitted, record_of
from geomstats_pns.core.record import Record
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import TangentMap
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pns import Nested
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.plotting.canvas import ACCENT, RIVALS, Coloring, add_legend_below
from geomstats_pns.plotting.globe import Globe
from geomstats_pns.plotting.models import drawable, final_step
from geomstats_pns.validation import check_ids

# Once round a circle from its mean, in steps that are finest there, where a close-up looks.
_AROUND = np.pi * np.sinh(np.linspace(-5, 5, 1441)) / np.sinh(5)
_AT_MEAN = len(_AROUND) // 2


def plot_sphere(
    model: Any,
    X: Any,
    *,
    others: Sequence[Any] = (),
    labels: Any = None,
    view: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the data on a globe, with the first component and the mean of each model.

    The far side is dimmed. Above two dimensions, everything is projected onto the model's last
    nested 2-sphere, with the axis of its circle as the north pole.

    Parameters
    ----------
    model : PNS, ExactPGA, TangentPCA, or a pipeline that ends with one
        A fitted model. PNS shows its circle and mean. The others show their principal geodesic and
        base point, which by default is the Fréchet mean.
    X : array-like, shape=[n_samples, n_features]
        Rows that the model can transform.
    others : sequence of estimators, optional
        More of those models, or a ``FrechetMean``, fitted on the same sphere.
    labels : array-like, shape=[n_samples], optional
        Classes or measurements by which to colour the points.
    view : (float, float), optional
        Latitude and longitude, in degrees, of the point that faces the viewer. The default shows
        as much of the data and the circle as it can, and zooms in on data that cover little.
    ax : Axes, optional
        Where to draw, plain or 3D. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> from geomstats_pns import PNS, ExactPGA, util
    >>> points = util.make_nested_spheres(random_state=0)
    >>> ax = plot_sphere(PNS().fit(points), points, others=[ExactPGA().fit(points)])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['PNS circle', 'PNS mean', 'Principal geodesic', 'Base point']
    """
    others = list(others) if isinstance(others, list | tuple) else [others]
    points, features, is_projected = read_scene(model, X, others)
    check_ids(X, labels=labels)
    coloring = Coloring(labels, len(points))
    globe = open_globe(points, features, view, ax)
    globe.dots(points, coloring)
    entries = []
    # Models often share a base point, and one star is enough for it.
    marked = [each["Fréchet mean"] for each in features if "Fréchet mean" in each]
    for index, each in enumerate(features):
        color = RIVALS[(index - 1) % len(RIVALS)] if index else ACCENT
        for name, rows in each.items():
            if name == "Base point":
                if any(np.allclose(rows, point) for point in marked):
                    continue
                marked.append(rows)
            draw = globe.mark if len(rows) == 1 else globe.curve
            entries.append((draw(rows, color), name))
    if is_projected:
        globe.ax.set_title("Projected onto the last nested $S^2$", fontsize="medium")
    coloring.add_colorbar(globe.ax)
    entries += coloring.entries
    add_legend_below(globe.ax, entries, 2 if len(entries) <= 6 else 4)
    return globe.ax


def read_scene(
    model: Any, X: Any, others: list[Any]
) -> tuple[np.ndarray, list[dict[str, np.ndarray]], bool]:
    """Return the rows and each model's curve and mean on a 2-sphere, and if they were projected."""
    kinds = "PNS, ExactPGA or TangentPCA"
    main = final_step(model, "reconstruction_error", kinds)
    fitted = [main, *(final_step(other, "n_iter_", kinds) for other in others)]
    frame = _frame(main)
    whole = Fitted.of(model, kinds)
    directions = forward_through(whole.record.charts, whole.rows(drawable(X)))
    points = _project(record_of(main).posed(directions), frame)
    features = [_features(each, record_of(main)) for each in fitted]
    if any(rows.shape[1] != len(frame) for each in features for rows in each.values()):
        raise ValueError("The models in others must be fitted on the same sphere as the first.")
    features = [{name: _project(rows, frame) for name, rows in each.items()} for each in features]
    return points, features, len(frame) > 3


def open_globe(
    points: np.ndarray, features: list[dict[str, np.ndarray]], view: Any, ax: Axes | None
) -> Globe:
    """Face the data, from a little off the plane of the first circle so that it looks like one."""
    axis = axis_of(next(iter(features[0].values())))
    means = [rows for each in features for rows in each.values() if len(rows) == 1]
    facing = sphere.normalize(points.mean(axis=0) + 0.5 * axis)
    return Globe.of(np.vstack([points, *means]), facing, view, ax)


def axis_of(circle: np.ndarray) -> np.ndarray:
    """Return the nearer pole of a model's circle."""
    chords = circle[0] - circle[np.searchsorted(_AROUND, [-1, 1])]
    axis = sphere.normalize(np.cross(*chords))
    return axis if axis @ circle[0] > -1e-9 else -axis


def _project(rows: Any, frame: np.ndarray) -> np.ndarray:
    return sphere.normalize(rows @ frame)


def _basis(model: Any) -> np.ndarray:
    """Return columns: towards the mean on the first component, along it, then the later axes."""
    if not isinstance(model, Nested | ExactPGA | TangentPCA):
        raise TypeError(
            f"A {type(model).__name__} has no curve on the sphere to draw. Pass a PNS, ExactPGA or "
            "TangentPCA, or use plot_torus for angles."
        )
    if isinstance(model, Nested):
        return backend.to_host(model.basis_)
    record = record_of(model)
    if isinstance(model, ExactPGA):
        base_point = record.nested_spheres.basis[:, 0]
    elif isinstance(record.reduction, TangentMap):
        base_point = record.reduction.base_point
    else:
        raise TypeError("This model's space is not a round sphere. Use plot_scores.")
    return np.vstack([record.posed(base_point), backend.to_host(model.components_)]).T


def _frame(model: Any) -> np.ndarray:
    """Return the three columns that span the sphere drawn."""
    basis = _basis(model)
    if len(basis) == 2:
        raise ValueError("These data lie on a circle, not a sphere. Use plot_scores.")
    if len(basis) == 3:
        return np.eye(3)
    if basis.shape[1] < 3:
        raise ValueError("This model has no nested 2-sphere. Fit it with n_components=2 or more.")
    return basis[:, :3]


def _features(model: Any, main: Record) -> dict[str, np.ndarray]:
    """Return a model's curve and its mean, by name, as rows of points."""
    if isinstance(model, FrechetMean):
        mean, geometry = backend.to_host(model.estimate_).reshape(1, -1), record_of(model).geometry
        if not geometry.is_sphere and geometry.width == main.geometry.width:
            mean = main.posed(forward_through(main.charts, mean))
        return {"Fréchet mean": mean}
    basis, around = _basis(model), _AROUND[:, None]
    if isinstance(model, Nested):
        circle = NestedSpheres(basis, backend.to_host(model.radii_), 1)
        return {
            "PNS circle": circle.inverse(around * circle.scales[0]),
            "PNS mean": circle.mean[None],
        }
    name = "Principal geodesic" if isinstance(model, ExactPGA) else "Tangent PCA geodesic"
    geodesic = np.cos(around) * basis[:, 0] + np.sin(around) * basis[:, 1]
    return {name: geodesic, "Base point": geodesic[[_AT_MEAN]]}
