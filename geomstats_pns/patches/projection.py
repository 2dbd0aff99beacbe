"""Sums over random patches as features."""

from dataclasses import dataclass
from typing import Any, Self

from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer
from geomstats_pns.core.geometry import Euclidean
from geomstats_pns.core.record import Record
from geomstats_pns.patches.drawing import SparseMap, draw_patches
from geomstats_pns.patches.grid import read_rows, read_training_rows
from geomstats_pns.validation import as_generator, as_rows, check_finite, check_integer


@dataclass(frozen=True, eq=False)
class Images(Euclidean):
    """Rows that may come flat, or in the shape ``dims`` of their grid."""

    dims: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the grid."""
        return self.dims

    def read(self, X: Any) -> Array:
        """Return flat rows."""
        return as_rows(read_rows(X, self.dims)[0], lazy=True)


class PatchProjection(MapTransformer):
    """Replace each image or time series by its sums over random patches.

    A patch is a box in a grid of shape ``data_dims``. Output ``i`` is the sum of
    ``feature_weight[j] * x[j]`` over the cells ``j`` of patch ``i``, so ``transform(X)`` is
    ``X @ components_.T``. Rows may be flat, in C order, or have the shape of the grid.

    Parameters
    ----------
    n_components : int, default=100
        Number of patches.
    data_dims : sequence of int, optional
        Shape of one sample, with any number of axes. By default, the shape that rows have in
        ``fit``: flat rows are then one axis.
    min_patch_dims, max_patch_dims : int or sequence of int, optional
        Least and greatest width of a patch, on every axis or on each. Widths are uniform between
        the two, both included. By default, 1 and the square root of the axis' length, rounded up.
    dim_contiguous : bool or sequence of bool, optional
        Whether a patch takes adjacent indices of an axis (the default), or distinct ones from
        anywhere on it, as suits the channels of a time series.
    boundary : {None, "wrap"}, default=None
        Whether patches stay inside the grid or may run round its edges.
    feature_weight : array-like, shape=[n_features] or data_dims, optional
        Factor on each feature in every sum; 1 by default.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the patches.

    Attributes
    ----------
    components_ : scipy.sparse.csr_array, shape=[n_components, n_features]
        The projection matrix, with a row per patch.
    data_dims_ : tuple of int
        Shape of the grid.

    Examples
    --------
    >>> import numpy as np
    >>> images = np.ones((2, 8, 8))
    >>> projection = PatchProjection(3, min_patch_dims=(2, 3), max_patch_dims=(2, 3))
    >>> projection.fit_transform(images)
    array([[6., 6., 6.],
           [6., 6., 6.]])
    >>> projection.components_.shape
    (3, 64)
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        data_dims: Any = None,
        min_patch_dims: Any = None,
        max_patch_dims: Any = None,
        dim_contiguous: Any = None,
        boundary: str | None = None,
        feature_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.data_dims = data_dims
        self.min_patch_dims = min_patch_dims
        self.max_patch_dims = max_patch_dims
        self.dim_contiguous = dim_contiguous
        self.boundary = boundary
        self.feature_weight = feature_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the patches, which depend on the shape of a row and not on its values.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features] or [n_samples, *data_dims]
            Images or time series.
        y : None
            Ignored.

        Returns
        -------
        self : PatchProjection
            The fitted projection.
        """
        n_components = check_integer("n_components", self.n_components, 1)
        rows, grid = read_training_rows(X, self)
        if not backend.is_dask(rows):
            check_finite(rows)
        patches = draw_patches(grid, n_components, as_generator(self.random_state))
        return self._commit(X, Record(Images(patches.n_inputs, grid.dims), reduction=patches))

    @property
    def components_(self) -> sparse.csr_array:
        """The projection matrix, with a row per patch."""
        return self._record.part(SparseMap).to_matrix()

    @property
    def data_dims_(self) -> tuple[int, ...]:
        """The shape of a row."""
        return self._record.geometry.shape
