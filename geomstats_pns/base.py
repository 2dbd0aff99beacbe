"""What every estimator shares: the record of a fit behind scikit-learn's interface."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.models import RecordSlot
from geomstats_pns.core.record import Record
from geomstats_pns.validation import (
    as_rows,
    check_columns,
    check_directions,
    check_finite,
    check_output_order,
    column_names,
)

# The temporaries of a block this size stay in cache.
_MAPPED_ENTRIES = 2**17
_MIN_BLOCK_ROWS = 256


class Estimator(BaseEstimator):
    """An estimator whose ``fit`` ends by handing a record to ``_commit``."""

    _record = RecordSlot()
    _takes_sparse = False
    _needs: tuple[str, ...] = ()
    """The parts of a record that this class reads, beside those that its bases do."""

    def _commit(self, X: Any, record: Record) -> Self:
        """Store a finished fit in one step, so that a failed fit leaves the earlier one whole."""
        names = column_names(X)
        return adopt(self, replace(record, feature_names=None if names is None else tuple(names)))

    def _read_new(self, X: Any, *, need_names: bool = True) -> Array:
        """Return ``X`` as flat rows, if it has the columns that were seen in ``fit``."""
        rows = self._record.geometry.read(X)
        check_columns(self, X, rows.shape[1], need_names=need_names)
        return rows

    def __sklearn_is_fitted__(self) -> bool:
        return "_record" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags


class MapTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """An estimator whose ``transform`` applies the maps of its record."""

    _needs: tuple[str, ...] = ("n_outputs",)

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
        record = self._record
        return in_blocks(record.checked_forward, self._read_new(X), record.n_outputs)

    def _invert(self, X: Any, *, are_directions: bool = False) -> Array:
        """Do the work of ``inverse_transform``, for the transformers that have one."""
        record = self._record
        coordinates = as_rows(X, lazy=True, large=are_directions and self._takes_sparse)
        if coordinates.shape[1] != record.n_outputs:
            raise ValueError(
                f"X has {coordinates.shape[1]} columns, but this {type(self).__name__} inverts the "
                f"{record.n_outputs} that its transform returns."
            )
        check_output_order(self, X)

        def invert(block: Array, first_row: int) -> Array:
            if are_directions:
                return record.inverse(check_directions(block, first_row)[0])
            check_finite(block, first_row)
            return record.inverse(block)

        return record.geometry.restore(in_blocks(invert, coordinates, record.geometry.width))

    # With these two methods, skl2onnx converts a transformer with no registration.

    def onnx_shape_calculator(self) -> Callable[[Any], None]:
        """Return the function with which skl2onnx finds the type and shape of the output."""
        from geomstats_pns.export.onnx_models import Step

        return Step(self).set_output_type

    def onnx_converter(self) -> Callable[[Any, Any, Any], None]:
        """Return the function with which skl2onnx adds this transformer to a graph."""
        from geomstats_pns.export.onnx_models import Step

        return Step(self).add_nodes

    @property
    def _n_features_out(self) -> int:
        return self._record.n_outputs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def adopt[Model: BaseEstimator](model: Model, record: Record) -> Model:
    """Make an estimator fitted, with a record that is complete."""
    state = vars(model)
    state.pop("feature_names_in_", None)
    if record.feature_names is not None:
        state["feature_names_in_"] = np.array(record.feature_names, dtype=object)
    state.update(_record=record, n_features_in_=record.geometry.width)
    return model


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
    n_entries = _MAPPED_ENTRIES * (4 if backend.is_tensor(rows) else 1)
    size = max(_MIN_BLOCK_ROWS, n_entries // max(n_columns, width or 1))
    with backend.without_autocast(rows):
        return _stacked(function, rows, size, tail)


def _stacked(
    function: Callable[[Array, int], Array], rows: Array, size: int, tail: tuple[int, ...]
) -> Array:
    n_rows = rows.shape[0]
    if n_rows <= size or backend.is_on_gpu(rows) or getattr(rows, "requires_grad", False):
        return function(rows, 0)
    if sparse.issparse(rows):
        parts = [function(rows[first : first + size], first) for first in range(0, n_rows, size)]
        return sparse.vstack(parts) if sparse.issparse(parts[0]) else np.concatenate(parts)
    # NumPy asks for huge pages, which are several times quicker to fill than torch's.
    result = backend.like(np.empty((n_rows, *tail), f"f{rows.dtype.itemsize}"), rows)
    for first in range(0, n_rows, size):
        result[first : first + size] = function(rows[first : first + size], first)
    return result
