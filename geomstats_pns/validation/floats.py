"""From an array of any type to plain floats. Whatever is missing or masked becomes NaN."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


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
