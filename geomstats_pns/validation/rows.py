"""From whatever holds a user's samples to a matrix with a row for each."""

from typing import Any

import numpy as np
from scipy import sparse

from geomstats_pns.backend import Array
from geomstats_pns.validation.arrays import as_floats
from geomstats_pns.validation.floats import dense_floats, float_type, sparse_floats
from geomstats_pns.validation.frames import is_frame, is_lazy, read_frame, read_lazily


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
    if shape[0] < min_rows:
        raise ValueError(
            f"Found {shape[0]} sample(s) (shape={shape}) while a minimum of {min_rows} is required."
        )
    if shape[1] < min_columns:
        raise ValueError(
            f"Found {shape[1]} feature(s) (shape={shape}) while a minimum of {min_columns} is "
            "required."
        )
    return rows


def as_samples(X: Any) -> Array:
    """Return ``X`` with a sample of any shape along its first axis. Dask stays lazy."""
    if is_frame(X):
        return as_rows(X, lazy=True)
    return _with_known_shape(X) if is_lazy(X) else as_floats(X)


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
        rows = rows.map_blocks(_joinable, meta=np.empty((0, 0), dtype))
        return read(rows.rechunk({0: "auto", 1: -1}))
    return rows


def _joinable(chunk: Array) -> Array:
    # Dask 2025.1 can join SciPy's sparse matrices, but not its sparse arrays.
    return sparse.csr_matrix(chunk) if sparse.issparse(chunk) else chunk


def _read_chunk(chunk: Any, dtype: np.dtype, keep_sparse: bool) -> Array:
    if sparse.issparse(chunk):
        chunk = sparse_floats(chunk) if keep_sparse else chunk.toarray()
    else:
        chunk = dense_floats(chunk)
    return chunk.astype(dtype, copy=False)
