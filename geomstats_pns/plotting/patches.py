"""Pictures of patches, and of where on the grid a tree or forest looks."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.validation import check_integer

_DEFAULT_PANELS = 12
_MAX_PANELS = 100
_COLUMNS = 4
# Matplotlib draws each voxel as an artist of its own.
_MAX_VOXELS = 5000


def plot_patches(model: Any, n_patches: int | None = None, *, axes: Any = None) -> np.ndarray:
    """Draw the first patches of a fitted model, one to a panel.

    Patches of one or two axes are images, and those of three are voxels. Colour shows the
    ``feature_weight`` of a cell, red if positive and blue if negative, on one scale for all panels.

    Parameters
    ----------
    model : PatchProjection, or a patch-oblique tree or forest
        A fitted model whose grid has up to three axes.
    n_patches : int, optional
        How many to draw, up to 100. By default 12, or one for each of ``axes``.
    axes : Axes or array of Axes, optional
        Where to draw; 3D axes for a grid of three axes. A new figure by default.

    Returns
    -------
    axes : numpy.ndarray of Axes, shape=[n_patches]
        The panels.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats_pns.patches import PatchProjection
    >>> projection = PatchProjection(6).fit(np.zeros((1, 8, 8)))
    >>> len(plot_patches(projection))
    6
    """
    dims, matrix = _grid_of(model, "components_"), model.components_
    if len(dims) > 3:
        raise ValueError(
            f"A grid of shape {dims} has over three axes and cannot be drawn. "
            "Reshape a row of components_ and plot slices of it."
        )
    available = min(matrix.shape[0], _MAX_PANELS if axes is None else np.size(axes))
    if n_patches is None:
        n_patches = min(available, _DEFAULT_PANELS) if axes is None else available
    shown = matrix[: check_integer("n_patches", n_patches, 1, available)]
    if len(dims) == 3 and shown.nnz > _MAX_VOXELS:
        raise ValueError(
            f"These patches hold {shown.nnz} voxels, and at most {_MAX_VOXELS} are drawn. "
            "Lower n_patches, or plot slices of a reshaped row of components_."
        )
    panels = _new_panels(n_patches, dims) if axes is None else np.ravel(axes)[:n_patches]
    if any((ax.name == "3d") != (len(dims) == 3) for ax in panels):
        raise ValueError("Pass axes with projection='3d' for a grid of three axes, and only then.")

    # The margin keeps the largest weight off the darkest colour, where shading is lost.
    limit = 1.3 * (abs(shown).max() or 1)
    colors = ScalarMappable(Normalize(-limit, limit), "RdBu_r")
    draw = _draw_voxels if len(dims) == 3 else _draw_image
    for index, ax in enumerate(panels):
        draw(ax, shown[[index]].toarray().reshape(dims), colors)
        ax.set_title(f"Patch {index}", fontsize="medium")
    return panels


def plot_importances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the importance of each cell of the grid to a fitted tree or forest.

    One axis gives a profile and two give an image. Further axes, such as the colours of a
    picture, are summed over.

    Parameters
    ----------
    model : PatchObliqueDecisionTreeClassifier or PatchObliqueRandomForestClassifier
        A fitted classifier.
    ax : Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    ax : Axes
        The axes drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats_pns.patches import PatchObliqueRandomForestClassifier
    >>> images = np.random.default_rng(0).normal(size=(50, 6, 6))
    >>> forest = PatchObliqueRandomForestClassifier(5).fit(images, images[:, 2, 3] > 0)
    >>> plot_importances(forest).get_xlabel()
    'Axis 1'
    """
    dims = _grid_of(model, "importance_map_")
    importances = backend.to_host(model.importance_map_).sum(axis=tuple(range(2, len(dims))))
    if ax is None:
        _, ax = plt.subplots(layout="constrained")
    if len(dims) == 1:
        ax.stairs(importances, np.arange(dims[0] + 1) - 0.5, fill=True)
        ax.set(xlabel="Position", ylabel="Importance")
        ax.xaxis.set_major_locator(_whole_ticks())
        return ax
    colors = ScalarMappable(Normalize(0, importances.max() or 1), "viridis")
    _draw_image(ax, importances, colors)
    label = "Importance" if len(dims) == 2 else "Importance, summed over further axes"
    ax.figure.colorbar(colors, ax=ax, label=label)
    ax.set(xlabel="Axis 1", ylabel="Axis 0")
    return ax


def _grid_of(model: Any, attribute: str) -> tuple[int, ...]:
    check_is_fitted(model)
    if not (hasattr(model, "data_dims_") and hasattr(type(model), attribute)):
        raise TypeError(
            f"Expected an estimator of geomstats_pns.patches that has {attribute}, "
            f"got {type(model).__name__}."
        )
    return model.data_dims_


def _new_panels(n_panels: int, dims: tuple[int, ...]) -> np.ndarray:
    n_columns = min(n_panels, 2 if len(dims) == 1 else _COLUMNS)
    n_rows = math.ceil(n_panels / n_columns)
    width, height = (4.8, 0.8) if len(dims) == 1 else (2.4, 2.4)
    figure = plt.figure(figsize=(width * n_columns, height * n_rows), layout="constrained")
    projection = "3d" if len(dims) == 3 else None
    places = range(1, n_panels + 1)
    return np.array(
        [figure.add_subplot(n_rows, n_columns, i, projection=projection) for i in places]
    )


def _draw_image(ax: Axes, values: np.ndarray, colors: Any) -> None:
    image = np.atleast_2d(values)
    # Square cells would flatten a long recording of a few channels to a line.
    aspect: Any = "auto" if max(image.shape) > 3 * min(image.shape) else "equal"
    ax.imshow(image, colors.cmap, colors.norm, aspect=aspect, interpolation="nearest")
    ax.xaxis.set_major_locator(_whole_ticks())
    ax.yaxis.set_major_locator(_whole_ticks())
    if values.ndim == 1:
        ax.set_yticks([])


def _draw_voxels(ax: Any, values: np.ndarray, colors: ScalarMappable) -> None:
    # Matplotlib walks every cell that it is given, so it gets only the planes that the patch meets.
    cells = np.nonzero(values)
    edges = [np.union1d(indices, indices + 1) for indices in cells]
    if len(cells[0]):
        block = values[np.ix_(*(edge[:-1] for edge in edges))]
        corners = np.meshgrid(*(edge - 0.5 for edge in edges), indexing="ij")
        faces = colors.cmap(colors.norm(block))
        ax.voxels(*corners, block != 0, facecolors=faces, edgecolor="white", linewidth=0.3)
    for name, size in zip("xyz", values.shape, strict=True):
        ax.set(**{f"{name}lim": (-0.5, size - 0.5)})
        getattr(ax, f"{name}axis").set_major_locator(_whole_ticks())
    ax.tick_params(labelsize="small", pad=-2)
    ax.set_box_aspect(None, zoom=0.9)


def _whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
