"""From an array of any type, or a frame of any library, to plain floats.

Whatever is missing or masked becomes NaN. Frames are all read through Narwhals.
"""

import inspect
import numbers
import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
# Only their cells tell whether such columns hold numbers.
_OPAQUE = (nw.Object, nw.Unknown)


def float_type(dtype: np.dtype) -> np.dtype:
    """Return the type that such numbers are read as: float32 stays, all else becomes float64."""
    if dtype.kind == "c":
        raise ValueError(backend.COMPLEX_REFUSAL)
    if dtype.kind in "mM":
        raise ValueError(f"Dates and durations ({dtype}) are not numbers. Convert them first.")
    if dtype.names:
        raise ValueError(
            "This is a record array. Pass pd.DataFrame(X), which makes a column of each field."
        )
    return FLOAT32 if dtype.type is np.float32 else FLOAT64


def dense_floats(values: Any) -> np.ndarray:
    """Return anything that NumPy can read as a plain array of floats."""
    if sparse.issparse(values):
        raise TypeError("Sparse data was passed, but dense data is required. Pass X.toarray().")
    _refuse_units(values)
    array = np.asanyarray(values)
    dtype = float_type(array.dtype)
    if np.ma.isMaskedArray(array):
        array = np.where(array.mask, dtype.type(np.nan), array.data)
    array = np.asarray(array)
    if array.dtype == object:
        for cell in dict(zip(map(type, array.flat), array.flat, strict=True)).values():
            _refuse_units(cell)
        array = np.where(pd.isna(array), np.nan, array)
    return array.astype(dtype, copy=False)


def _refuse_units(values: Any) -> None:
    """Refuse a quantity. NumPy would strip its unit, or turn its degrees to radians."""
    for name in ("units", "unit"):
        # A static look-up, since xarray offers every label as an attribute.
        if inspect.getattr_static(values, name, None) is None:
            continue
        if (unit := getattr(values, name)) is not None:
            raise TypeError(
                f"These values carry a unit ({unit}), which would be lost. Pass plain numbers, "
                "such as X.m_as(unit) with Pint or X.to_value(unit) with Astropy. For angles, "
                "also set `unit`."
            )


def sparse_floats(matrix: Any) -> Array:
    """Return a sparse matrix of any format as CSR, with each entry stored once."""
    rows = sparse.csr_array(matrix, dtype=float_type(matrix.dtype))
    if not rows.has_canonical_format:
        # SciPy merges repeated entries in place, which would rewrite the caller's matrix.
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _wrap(X: Any) -> Any:
    """Return ``X`` as a Narwhals frame, or ``None`` if it is no frame. Dask gives its header."""
    if type(X) is np.ndarray or backend.is_tensor(X):
        return None
    if _is_dask_frame(X):
        # Narwhals needs a plugin for a whole Dask frame, but none for its partitions.
        X = sys.modules["dask.dataframe"].utils.make_meta(X)
    if isinstance(X, pd.DataFrame) and not X.columns.is_unique and X.columns.dtype.kind in "iu":
        # Integer labels mean nothing, and repeat after pd.concat.
        X = X.set_axis(range(X.shape[1]), axis=1)
    if isinstance(X, getattr(sys.modules.get("astropy.table"), "Table", ())):
        raise TypeError(
            "This is an Astropy table. Pass X.to_pandas(), which drops its units: for angles, "
            "also set `unit`."
        )
    frame = nw.from_native(X, pass_through=True)
    if nw.dependencies.is_pyarrow_table(X):
        # A table that pandas wrote holds its index as further columns.
        stored = (X.schema.pandas_metadata or {}).get("index_columns", [])
        frame = frame.drop([name for name in stored if name in X.column_names])
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def _is_dask_frame(X: Any) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(X, module.DataFrame)


def is_frame(X: Any) -> bool:
    """Tell whether this is a frame of any library."""
    return _wrap(X) is not None


def is_lazy(X: Any) -> bool:
    """Tell whether this is a Dask array or a Dask frame."""
    return backend.is_dask(X) or _is_dask_frame(X)


def column_names(X: Any) -> list[str] | None:
    """Return the names of a frame's columns; ``None`` for an array, or for labels that are numbers.

    The levels of a header are joined, so that ``("nose", "x")`` is ``"nose_x"``.
    """
    if (frame := _wrap(X)) is None:
        return None
    labels = frame.columns if isinstance(frame, nw.DataFrame) else frame.collect_schema().names()
    if labels and isinstance(labels[0], tuple):
        return ["_".join(map(str, levels)) for levels in labels]
    is_text = {isinstance(label, str) for label in labels}
    if len(is_text) > 1:
        raise TypeError(
            "Some columns of X have string names and others do not. Name them all, as with "
            "X.columns = X.columns.astype(str)."
        )
    return [str(label) for label in labels] if True in is_text else None


def read_frame(X: Any, *, keep_sparse: bool = False) -> Array:
    """Return the numbers of a frame, or name the column that holds something else."""
    # Names that cannot be recorded are refused now, rather than after the fit.
    column_names(X)
    frame = _wrap(X.compute() if _is_dask_frame(X) else X)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    native = frame.to_native()
    if isinstance(native, pd.DataFrame):
        # Narwhals knows no sparse columns.
        types = set(native.dtypes)
        if keep_sparse and types and all(map(_leaves_out_zeros, types)):
            return sparse_floats(native.sparse.to_coo())
        if any(isinstance(dtype, pd.SparseDtype) for dtype in types):
            frame = nw.from_native(native.apply(np.asarray))
    schema = frame.schema
    dtype = _float_type(schema)
    if not schema:
        return np.empty(frame.shape)
    for name in (name for name, kind in schema.items() if isinstance(kind, _OPAQUE)):
        try:
            dense_floats(frame.get_column(name).to_numpy())
        except (TypeError, ValueError) as error:
            raise _not_numbers(name, schema[name]) from error
    return dense_floats(frame.to_numpy()).astype(dtype, copy=False)


def read_lazily(X: Any) -> Array:
    """Return a Dask frame as a Dask array, with a chunk for each partition."""
    column_names(X)
    schema = _wrap(X).schema
    meta = np.empty((0, len(schema)), _float_type(schema))
    return X.map_partitions(read_frame, meta=meta, enforce_metadata=False)


def _float_type(schema: Any) -> np.dtype:
    for name, kind in schema.items():
        if not (kind.is_numeric() or isinstance(kind, (nw.Boolean, *_OPAQUE))):
            raise _not_numbers(name, kind)
    return FLOAT32 if all(isinstance(kind, nw.Float32) for kind in schema.values()) else FLOAT64


def _not_numbers(name: Any, kind: Any) -> ValueError:
    return ValueError(
        f"Column {name!r} holds {type(kind).__name__} values, not real numbers. Drop it, or "
        f"convert it. If each of its cells holds a whole sample, pass X[{name!r}] alone."
    )


def _leaves_out_zeros(dtype: Any) -> bool:
    return isinstance(fill := getattr(dtype, "fill_value", None), numbers.Real) and fill == 0
