"""Landmarks to the sphere and back, and the size that their shapes leave out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.shapes.geometry import Shapes
from geomstats_pns.spaces.shapes.missing import missing_landmarks
from geomstats_pns.spaces.shapes.procrustes import ShapeMap, as_landmarks, centred
from geomstats_pns.spaces.shapes.reading import check_specimens, read_landmarks
from geomstats_pns.validation import check_choice, check_integer, check_weights, warn

# So many sizes do not agree by chance, and more than so many tell nothing new.
_FEWEST_COMPARED, _MOST_COMPARED = 5, 1000
# Sizes that agree to three digits are taken to be the same, since files are often rounded.
_SAME = 5e-4


class ShapeToSphere(Adapter):
    """Turns planar or 3D landmarks into unit vectors, by generalised Procrustes alignment.

    It takes an array of shape ``[n_samples, k_landmarks, ambient_dim]``, or flat rows ``x1, y1,
    x2, y2, ...``.

    Each specimen is centred, scaled to unit size and rotated to the full Procrustes mean of the
    training specimens. The unit vectors hold that mean on its principal axes, so they do not depend
    on how any specimen lay. The inverse gives landmarks in the pose closest to the training
    specimens, laid out as they were in ``fit``.

    Parameters
    ----------
    ambient_dim : {2, 3}, optional
        Coordinates per landmark. It is needed only for flat columns that could be either, and
        whose names do not tell.
    reflect : bool, default=False
        Whether a specimen and its mirror image are one shape, as left and right wings may be.
    missing : {"error", "estimate"}, default="error"
        What to do with a landmark that has a NaN. ``"estimate"`` bends the mean of the complete
        training specimens onto the other landmarks with a thin-plate spline, and reads it off.

    Examples
    --------
    >>> triangles = [[[0, 0], [4, 0], [0, 3]], [[1, 1], [1, 9], [-5, 1]]]
    >>> points = ShapeToSphere().fit_transform(triangles)
    >>> points.shape, bool(abs(points[0] - points[1]).max() < 1e-12)
    ((2, 6), True)
    """

    def __init__(
        self, ambient_dim: int | None = None, *, reflect: bool = False, missing: str = "error"
    ) -> None:
        self.ambient_dim = ambient_dim
        self.reflect = reflect
        self.missing = missing

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Return the geometry of specimens, and flat rows with no landmark missing."""
        if self.ambient_dim is not None:
            check_integer("ambient_dim", self.ambient_dim, 2, 3)
        check_choice("reflect", self.reflect, (False, True))
        check_choice("missing", self.missing, ("error", "estimate"))
        rows, ambient_dim = read_landmarks(X, None, self.ambient_dim)
        is_flat = len(getattr(X, "shape", ())) == 2 or len(next(iter(X))) == rows.shape[1]
        shapes = Shapes(rows.shape[1] // ambient_dim, ambient_dim, is_flat, bool(self.reflect))
        if self.missing == "estimate":
            weights = check_weights(sample_weight, rows.shape[0])
            is_complete = _complete_specimens(rows, ambient_dim, weights)
            kept = None if weights is None else weights[is_complete]
            shapes = replace(shapes, template=shapes.to_sphere(rows[is_complete], kept).mean)
            rows = in_blocks(shapes.check, rows, shapes.width)
        return shapes, rows

    @property
    def mean_(self) -> Array:
        """The Procrustes mean, ``[k_landmarks, ambient_dim]``, in the pose of the specimens."""
        alignment = self._record.part(ShapeMap)
        mean = alignment.inverse(alignment.mean.ravel())
        return backend.to_backend(as_landmarks(mean, alignment.ambient_dim))

    def centroid_size(self, X: Any) -> Array:
        """Return the size that alignment takes out of each specimen, in the unit of ``X``.

        It is the root of the sum of squared distances from the landmarks to their centroid.
        Like :func:`centroid_size`, it warns if the specimens were scaled already.

        Examples
        --------
        >>> squares = [[[0, 0], [0, 1], [1, 1], [1, 0]], [[0, 0], [0, 2], [2, 2], [2, 0]]]
        >>> (ShapeToSphere().fit(squares).centroid_size(squares) ** 2).round(6)
        array([2., 8.])
        """
        shapes = self._record.part(Shapes)
        return measure_sizes(self._read_new(X, need_names=False), shapes.ambient_dim, shapes.check)

    def estimate_missing(self, X: Any) -> Array:
        """Return the specimens where they lie, with estimates in place of missing landmarks.

        Examples
        --------
        >>> squares = [[[0, 0], [0, 1], [1, 1], [1, 0]], [[5, 5], [5, 7], [7, 7], [np.nan, np.nan]]]
        >>> ShapeToSphere(missing="estimate").fit(squares).estimate_missing(squares)[1, 3].round(6)
        array([7., 5.])
        """
        shapes = self._record.geometry
        return shapes.restore(in_blocks(shapes.check, self._read_new(X), shapes.width))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "estimate"
        return tags


def _complete_specimens(rows: Array, ambient_dim: int, weights: np.ndarray | None) -> np.ndarray:
    def find(block: Array, first_row: int) -> Array:
        is_complete = ~missing_landmarks(block, ambient_dim).any(1)
        # A stand-in for each of the others keeps the row numbers of an error true.
        stand_in = backend.like(np.arange(block.shape[1]), block)
        marks = backend.like(is_complete, block)
        check_specimens(
            backend.namespace(block).where(marks[:, None] > 0, block, stand_in),
            first_row,
            ambient_dim,
        )
        return marks

    is_complete = backend.to_host(in_blocks(find, rows, None)) > 0
    if weights is not None:
        is_complete &= weights > 0
    if not is_complete.any():
        raise ValueError(
            "Every specimen lacks a landmark, so there is no mean shape to estimate them from. "
            "Drop the landmarks that are missing most often."
        )
    return is_complete


def centroid_size(X: Any, ambient_dim: int | None = None) -> Array:
    """Return the root of the summed squared distances from a specimen's landmarks to their mean.

    Parameters
    ----------
    X : array-like, shape=[n_samples, k_landmarks, ambient_dim]
        Raw landmarks, or flat rows ``x1, y1, x2, y2, ...``.
    ambient_dim : {2, 3}, optional
        As in :class:`ShapeToSphere`.

    Returns
    -------
    sizes : array, shape=[n_samples]
        In the unit of the landmarks. A tensor for a tensor.

    Warns
    -----
    UserWarning
        If the specimens were scaled or Procrustes-aligned already.

    Examples
    --------
    >>> centroid_size([[[0, 0], [3, 0], [3, 4], [0, 4]]])
    array([5.])
    """
    if ambient_dim is not None:
        check_integer("ambient_dim", ambient_dim, 2, 3)
    rows, dim = read_landmarks(X, None, ambient_dim)

    def check(block: Array, first_row: int) -> Array:
        check_specimens(block, first_row, dim)
        return block

    return measure_sizes(rows, dim, check)


def measure_sizes(rows: Array, ambient_dim: int, check: Callable[[Array, int], Array]) -> Array:
    """Return the centroid sizes of flat rows, each block of which first goes through ``check``."""

    def offsets(block: Array, first_row: int) -> Array:
        return centred(check(block, first_row), ambient_dim)

    sizes = in_blocks(lambda block, first: backend.norms(offsets(block, first)), rows, None)
    if not backend.is_dask(rows) and len(rows) >= _FEWEST_COMPARED:
        _warn_if_scaled(backend.to_host(backend.to_backend(offsets(rows[:_MOST_COMPARED], 0))))
    return sizes


def _warn_if_scaled(offsets: np.ndarray) -> None:
    """Warn if the centred specimens keep an identity that only scaling leaves behind."""
    sizes, overlaps = np.linalg.norm(offsets, axis=1), offsets @ offsets.mean(0)
    # What is the same for all: after scaling, a tangent projection, and a full Procrustes fit.
    constants = np.array([sizes, overlaps, overlaps / sizes**2])
    if (constants.std(1) < _SAME * constants.mean(1)).any():
        warn(
            "These specimens seem to be scaled or Procrustes-aligned already, so their centroid "
            "sizes say nothing about the real ones, or about allometry. Pass the raw landmarks, "
            "or use the sizes that were saved before alignment, such as Csize from gpagen."
        )
