"""From whatever holds a user's samples to a matrix with a row for each."""

import math
import numbers
from collections.abc import Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation.holders import (
    FLOAT32,
    FLOAT64,
    dense_floats,
    float_type,
    is_frame,
    is_lazy,
    read_frame,
    read_lazily,
    sparse_floats,
)

# A list of specimens, of landmarks, of coordinates.
_DEEPEST_LIST = 3


def as_rows(
    X: Any, *, min_rows: int = 1, min_columns: int = 1, large: bool = False, lazy: bool = False
) -> Array:
    """Return ``X`` as a float matrix with a row per sample, without reading its values.

    With ``lazy``, a Dask array or frame becomes a Dask array of dense chunks, split by row only.
    ``large`` does the same, and also keeps sparse matrices and chunks sparse, as CSR.
    """
    if large and sparse.issparse(X):
        rows = sparse_floats(X)
    elif (large or lazy) and is_lazy(X):
        rows = _dask_rows(read_lazily(X) if is_frame(X) else X, large)
    elif is_frame(X):
        rows = read_frame(X, keep_sparse=large)
    else:
        rows = as_floats(X)
    shape = tuple(rows.shape)
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array with a row per sample, got shape {shape}. {_remedy(shape)}"
        )
    check_row_count(shape, min_rows)
    if shape[1] < min_columns:
        raise ValueError(
            f"Found {shape[1]} feature(s) (shape={shape}) while a minimum of {min_columns} is "
            "required."
        )
    return rows


def check_row_count(shape: tuple[int, ...], min_rows: int) -> None:
    """Refuse too few rows, in the words of scikit-learn."""
    if shape[0] < min_rows:
        raise ValueError(
            f"Found {shape[0]} sample(s) (shape={shape}) while a minimum of {min_rows} is required."
        )


def as_samples(X: Any) -> Array:
    """Return ``X`` with a sample of any shape along its first axis. Dask stays lazy."""
    if is_frame(X):
        return as_rows(X, lazy=True)
    return _with_known_shape(X) if is_lazy(X) else as_floats(X)


def as_points(X: Any, shape: tuple[int, ...], name: str, remedy: str) -> Array:
    """Return points, which may come flat or in their ``shape``, as flat rows."""
    points, width = as_samples(X), math.prod(shape)
    if tuple(points.shape[1:]) not in (shape, (width,)):
        raise ValueError(
            f"X has shape {tuple(points.shape)}, but points of this {name} have shape {shape}. "
            f"Stack them along the first axis, as X[None] does for one point. {remedy}"
        )
    rows = points.reshape((points.shape[0], width)) if points.ndim > 2 else points
    return as_rows(rows, lazy=True)


def _with_known_shape(array: Array) -> Array:
    """Count the rows of a Dask array that was filtered."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _remedy(shape: tuple[int, ...]) -> str:
    if len(shape) < 2:
        return "Reshape your data: np.reshape(X, (1, -1)) for one sample, (-1, 1) for one column."
    remedy = (
        "If X holds trajectories, each with a sample in each row, pass np.concatenate(X). If each "
        "X[i] is one sample, pass np.reshape(X, (len(X), -1))."
    )
    if len(shape) == 3 and shape[2] in (2, 3):
        remedy += " For landmarks, pass space=PreShapeSpace(k, m) or put ShapeToSphere first."
    return remedy


def _dask_rows(array: Array, keep_sparse: bool) -> Array:
    array, dtype = _with_known_shape(array), float_type(array.dtype)

    def read(chunks: Array) -> Array:
        # An array need not know what its chunks are, so each is looked at when it is computed.
        meta = np.empty((0,) * chunks.ndim, dtype)
        return chunks.map_blocks(_read_chunk, dtype, keep_sparse, meta=meta)

    rows = read(array)
    if rows.ndim == 2 and rows.numblocks[1] > 1:
        return read(rows.rechunk({0: "auto", 1: -1}))
    return rows


def _read_chunk(chunk: Any, dtype: np.dtype, keep_sparse: bool) -> Array:
    if sparse.issparse(chunk):
        chunk = sparse_floats(chunk) if keep_sparse else chunk.toarray()
    else:
        chunk = dense_floats(chunk)
    return chunk.astype(dtype, copy=False)


def as_floats(values: Any) -> Array:
    """Return a dense array or tensor of any shape: float32 stays, all else becomes float64."""
    if type(values) is np.ndarray and values.dtype in (FLOAT64, FLOAT32):
        return values
    if backend.is_tensor(values):
        return backend.as_float_tensor(values)
    if isinstance(values, list | tuple):
        return _stack(values)
    if isinstance(values, Rotation):
        return np.array(values.as_matrix(), ndmin=3)
    if backend.is_dask(values):
        return as_floats(values.compute())
    if is_frame(values):
        return read_frame(values)
    if nw.dependencies.is_into_series(values):
        values = nw.from_native(values, series_only=True).to_numpy()
    if type(values) is np.ndarray and values.dtype == object and values.ndim == 1:
        # A column of a frame may hold a whole sample in each cell.
        return _stack(list(values))
    return dense_floats(values)


def _stack(samples: Sequence[Any]) -> Array:
    if _is_plain(samples):
        try:
            array = np.asarray(samples)
        except ValueError:
            _refuse_ragged([as_floats(sample).shape for sample in samples])
            raise
        return dense_floats(array)
    arrays = [as_floats(sample) for sample in samples]
    _refuse_ragged([tuple(array.shape) for array in arrays])
    return backend.namespace(arrays[0]).stack(arrays)


def _is_plain(items: Sequence[Any]) -> bool:
    """Tell whether nested lists hold no mask, unit or gradient, which NumPy would drop."""
    for _ in range(_DEEPEST_LIST):
        kinds = set(map(type, items))
        if not kinds <= {list, tuple}:
            return all(kind is np.ndarray or issubclass(kind, numbers.Real) for kind in kinds)
        items = list(chain.from_iterable(items))
    return not items


def _refuse_ragged(shapes: list[tuple[int, ...]]) -> None:
    for index, shape in enumerate(shapes):
        if shape == shapes[0]:
            continue
        remedy = "All must be of one size."
        if len(shape) == 2 and shape[1:] == shapes[0][1:]:
            remedy = "If these are trajectories, with a sample in each row, pass np.concatenate(X)."
            if shape[1] in (2, 3):
                remedy += " If they are outlines, resample them to one number of points."
        raise ValueError(
            f"Sample {index} has shape {shape}, but sample 0 has shape {shapes[0]}. {remedy}"
        ) from None
