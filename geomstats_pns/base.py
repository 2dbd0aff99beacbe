"""What every transformer of the package shares: a frozen map behind scikit-learn's interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.export.hooks import ExportMixin
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.validation import (
    as_rows,
    check_columns,
    check_finite,
    check_output_order,
    record_columns,
)

# The temporaries of a block this size stay in cache.
_BLOCK_ENTRIES = 2**17
_MIN_BLOCK_ROWS = 256


class MapTransformer(ExportMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer whose ``fit`` ends by handing a frozen map to ``_commit``."""

    _map: FrozenMap
    _takes_sparse = False

    def transform(self, X: Any) -> Array:
        """Map rows to their new coordinates.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Rows like those given to ``fit``.

        Returns
        -------
        coordinates : array, shape=[n_samples, n_outputs]
            A tensor for a tensor, a lazy Dask array for a Dask array, and a NumPy array otherwise.
        """
        return self._apply(self._fitted_map().forward, X, self._map.n_outputs)

    def _commit(self, X: Any, frozen_map: FrozenMap, **attributes: Any) -> None:
        """Store a finished fit in one step, so that a failed fit leaves the earlier one whole."""
        record_columns(self, X, frozen_map.n_inputs)
        self.__dict__.update(attributes, _map=frozen_map)

    def _fitted_map(self) -> FrozenMap:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._map

    def _read(self, X: Any, *, min_rows: int = 1) -> Array:
        """Return ``X`` as a matrix with a flat row per sample."""
        return as_rows(X, min_rows=min_rows, large=self._takes_sparse, lazy=True)

    def _check_block(self, block: Array, first_row: int) -> Array:
        """Refuse bad rows of input, and return the block as the map should see it."""
        check_finite(block, first_row)
        return block

    def _apply(self, function: Callable[[Array], Array], X: Any, width: int | None) -> Array:
        """Validate ``X`` against the fit, and run ``function`` on its rows."""
        return self._apply_to_rows(function, self._read_new(X), width)

    def _read_new(self, X: Any) -> Array:
        """Return ``X`` as a matrix, if it has the columns that were seen in ``fit``."""
        rows = self._read(X)
        check_columns(self, X, rows.shape[1])
        return rows

    def _apply_to_rows(
        self, function: Callable[[Array], Array], rows: Array, width: int | None
    ) -> Array:
        def on_block(block: Array, first_row: int) -> Array:
            return function(self._check_block(block, first_row))

        return in_blocks(on_block, rows, width)

    @property
    def _n_features_out(self) -> int:
        return self._fitted_map().n_outputs

    def __sklearn_is_fitted__(self) -> bool:
        return "_map" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = self._takes_sparse
        return tags


class InvertibleTransformer(MapTransformer):
    """A transformer whose frozen map has an inverse."""

    def inverse_transform(self, X: Any) -> Array:
        """Map coordinates back to rows like those given to ``fit``.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_outputs]
            Coordinates, as from ``transform``.

        Returns
        -------
        rows : array, shape=[n_samples, n_features]
            The rows that have these coordinates.
        """
        frozen_map = self._fitted_map()
        coordinates = as_rows(X, lazy=True)
        if coordinates.shape[1] != frozen_map.n_outputs:
            raise ValueError(
                f"X has {coordinates.shape[1]} columns, but this {type(self).__name__} inverts the "
                f"{frozen_map.n_outputs} that its transform returns."
            )
        check_output_order(self, X)

        def invert(block: Array, first_row: int) -> Array:
            return frozen_map.inverse(self._check_coordinates(block, first_row))

        return in_blocks(invert, coordinates, frozen_map.n_inputs)

    def _check_coordinates(self, block: Array, first_row: int) -> Array:
        """Refuse bad rows of coordinates, and return the block as the inverse should see it."""
        check_finite(block, first_row)
        return block


def in_blocks(function: Callable[[Array, int], Array], rows: Array, width: int | None) -> Array:
    """Stack ``function(block, first_row)`` over blocks of rows; lazily for a Dask array.

    ``width`` is the number of columns that ``function`` returns, or ``None`` for one value a row.
    """
    tail = () if width is None else (width,)
    if backend.is_dask(rows):

        def on_chunk(chunk: Array, block_info: Any) -> Array:
            offset = block_info[0]["array-location"][0][0]
            return in_blocks(lambda block, first: function(block, offset + first), chunk, width)

        return rows.map_blocks(
            on_chunk,
            chunks=(rows.chunks[0], *tail),
            drop_axis=() if tail else 1,
            meta=np.empty((0, *tail), rows.dtype),
        )
    n_rows, n_columns = rows.shape
    if sparse.issparse(rows):
        n_columns = rows.nnz // max(n_rows, 1) + 1
    # Each torch call costs more, and splits its block among threads.
    n_entries = _BLOCK_ENTRIES * (4 if backend.is_tensor(rows) else 1)
    size = max(_MIN_BLOCK_ROWS, n_entries // max(n_columns, width or 1))
    if n_rows <= size or backend.is_on_gpu(rows) or getattr(rows, "requires_grad", False):
        return function(rows, 0)
    # NumPy asks for huge pages, which are several times quicker to fill than torch's.
    result = backend.like(np.empty((n_rows, *tail), f"f{rows.dtype.itemsize}"), rows)
    for first in range(0, n_rows, size):
        result[first : first + size] = function(rows[first : first + size], first)
    return result
