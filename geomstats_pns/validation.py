"""The input rules: what is accepted, and the errors for what is not."""

import numbers
import sys
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from geomstats_pns import backend
from geomstats_pns.backend import Array

UNIT_TOLERANCE = 0.01
"""A row this close to unit length counts as a rounded unit vector."""

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_OBJECT = np.dtype(object)
_PASS_THROUGH = ("geomstats_pns.", "sklearn.", "joblib.")


def as_floats(values: Any) -> Array:
    """Return a dense array or tensor of any shape: float32 stays, all else becomes float64."""
    if backend.is_tensor(values):
        return backend.as_float_tensor(values)
    if type(values) is np.ndarray and values.dtype in _FLOATS:
        return values
    if hasattr(values, "columns"):
        return _read_frame(values)
    if np.ma.isMaskedArray(values):
        values = values.astype(np.result_type(values.dtype, np.float32)).filled(np.nan)
    elif isinstance(values, np.matrix):
        values = np.asarray(values)
    elif getattr(values, "dtype", None) == _OBJECT and values.ndim == 1:
        # A column of a frame may hold a whole sample in each cell.
        values = list(values)
    if not isinstance(values, list | tuple):
        return _convert(values)
    try:
        if values and backend.is_tensor(values[0]):
            return backend.as_float_tensor(backend.namespace(values[0]).stack(values))
        return _convert(values)
    except (ValueError, RuntimeError):
        _refuse_ragged(values)
        raise


def _convert(values: Any) -> np.ndarray:
    array = check_array(
        values,
        dtype=None if getattr(values, "dtype", None) == np.float16 else _FLOATS,
        ensure_all_finite=False,
        ensure_2d=False,
        allow_nd=True,
        ensure_min_samples=0,
        ensure_min_features=0,
    )
    return array if array.dtype in _FLOATS else array.astype(np.float64)


def _refuse_ragged(samples: Sequence[Any]) -> None:
    shapes = [tuple(np.shape(sample)) for sample in samples]
    for index, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise ValueError(
                f"Sample {index} has shape {shape}, but sample 0 has shape {shapes[0]}. All must "
                "be of one size: resample outlines to the same number of points, for example."
            ) from None


def _read_frame(frame: Any, *, keep_sparse: bool = False) -> Array:
    """Return a frame's numbers, or name the column that holds something else."""
    # Names that scikit-learn cannot record are refused now, rather than after the fit.
    validate_data(BaseEstimator(), frame, skip_check_array=True)
    types = set(frame.dtypes)
    if any(hasattr(dtype, "fill_value") for dtype in types):
        if keep_sparse and all(_leaves_out_zeros(dtype) for dtype in types):
            return _as_sparse_rows(frame.sparse.to_coo())
        frame = frame.apply(np.asarray)
    try:
        if any(_is_time(dtype) for dtype in types):
            raise TypeError("Dates and durations are not numbers.")
        return _convert(frame)
    except (TypeError, ValueError):
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
            if _is_time(dtype) or not _converts(frame[name]):
                raise ValueError(
                    f"Column {name!r} holds {dtype} values that are not real numbers. Drop it, "
                    "make it the index, or convert it."
                ) from None
        raise


def _leaves_out_zeros(dtype: Any) -> bool:
    return isinstance(fill := getattr(dtype, "fill_value", None), numbers.Real) and fill == 0


def _is_time(dtype: Any) -> bool:
    return getattr(dtype, "kind", None) in ("M", "m")


def _converts(column: Any) -> bool:
    try:
        _convert(column)
    except (TypeError, ValueError):
        return False
    return True


def as_rows(X: Any, *, min_rows: int = 1, min_columns: int = 1, large: bool = False) -> Array:
    """Return ``X`` as a float matrix with a row per sample, without reading its values.

    With ``large``, sparse matrices (as CSR) and Dask arrays (split by row only) stay what they are.
    """
    if large and sparse.issparse(X):
        rows = _as_sparse_rows(X)
    elif large and backend.is_dask(X):
        rows = _as_dask_rows(X)
    elif hasattr(X, "columns"):
        rows = _read_frame(X, keep_sparse=large)
    else:
        rows = as_floats(X)
    if rows.ndim != 2:
        message = f"Expected a 2D array with a row per sample, got shape {tuple(rows.shape)}. "
        if rows.ndim == 3:
            message += (
                "For landmarks of shape (n, k, m), pass space=PreShapeSpace(k, m) or put "
                "ShapeToSphere first. "
            )
        raise ValueError(
            f"{message}Reshape your data: X.reshape(1, -1) for one sample, "
            "X.reshape(len(X), -1) for many."
        )
    n_rows, n_columns = shape = tuple(rows.shape)
    if n_rows < min_rows:
        raise ValueError(
            f"Found {n_rows} sample(s) (shape={shape}) while a minimum of {min_rows} is required."
        )
    if n_columns < min_columns:
        raise ValueError(
            f"Found {n_columns} feature(s) (shape={shape}) while a minimum of {min_columns} is "
            "required."
        )
    return rows


def _as_sparse_rows(X: Any) -> Array:
    rows = sparse.csr_array(X, dtype=_float_type(X.dtype))
    if not rows.has_canonical_format:
        # SciPy merges repeated entries in place, which would rewrite the caller's matrix.
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _as_dask_rows(X: Any) -> Array:
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    rows = X.astype(_float_type(X.dtype))
    return rows.rechunk({0: "auto", 1: -1}) if rows.ndim == 2 and rows.numblocks[1] > 1 else rows


def _float_type(dtype: np.dtype) -> np.dtype:
    if dtype.kind == "c":
        raise ValueError(backend.COMPLEX_REFUSAL)
    return dtype if dtype in _FLOATS else _FLOATS[0]


def check_finite(rows: Array, first_row: int = 0, name: str = "X") -> None:
    """Refuse NaN and infinity, naming the first such row; ``first_row`` numbers a block's rows."""
    if sparse.issparse(rows):
        entries = np.flatnonzero(~np.isfinite(rows.data))
        culprits = np.searchsorted(rows.indptr, entries, "right") - 1
    else:
        if backend.has_finite_norm(rows):
            return
        finite = backend.namespace(rows).isfinite(rows)
        if finite.all():
            return
        culprits = np.flatnonzero(~backend.to_host(finite).reshape(len(rows), -1).all(axis=1))
    if len(culprits):
        raise ValueError(
            f"Row {first_row + culprits[0]} of {name} contains NaN or infinity. "
            "Drop such rows or fill in their values."
        )


def check_directions(rows: Array, first_row: int = 0, *, unit: bool = False) -> tuple[Array, Array]:
    """Refuse rows that point nowhere and, with ``unit``, rows that are off the unit sphere.

    Returns the rows and their squared lengths. Rows so long or short that squares would leave the
    float range come back rescaled.
    """
    squares = backend.squared_norms(backend.without_gradient(rows))
    if not len(squares) or are_unit(squares):
        return rows, squares
    safe = backend.finfo(rows).tiny ** 0.25
    in_range = bool(((squares > safe) & (squares < 1 / safe)).all())
    if not in_range:
        check_finite(rows, first_row)
        largest = _largest_entries(backend.without_gradient(rows))
        if (largest == 0).any():
            row = first_row + np.argmin(backend.to_host(largest))
            raise ValueError(
                f"Row {row} of X is all zeros, so it has no direction. Drop such rows."
            )
    if unit:
        lengths = np.sqrt(backend.to_host(squares))
        row = np.argmax(np.abs(lengths - 1) > UNIT_TOLERANCE)
        raise ValueError(
            f"Row {first_row + row} of X has length {lengths[row]:.4g}, so it is not on the unit "
            "sphere. Normalise the rows, or leave `space` out to have them read as directions."
        )
    if not in_range:
        rows = backend.scale_rows(rows, 1 / (largest + backend.finfo(rows).tiny))
        squares = backend.squared_norms(backend.without_gradient(rows))
    return rows, squares


def _largest_entries(rows: Array) -> Array:
    if sparse.issparse(rows):
        return abs(rows).max(axis=1).toarray().ravel()
    return backend.namespace(rows).amax(abs(rows), axis=1)


def are_unit(squared_lengths: Array) -> bool:
    """Tell whether all these squared lengths belong to rounded unit vectors."""
    low, high = (1 - UNIT_TOLERANCE) ** 2, (1 + UNIT_TOLERANCE) ** 2
    return bool((squared_lengths.min() >= low) & (squared_lengths.max() <= high))


def check_weights(weights: Any, n_rows: int, name: str = "weights") -> Array:
    """Return one non-negative weight per row, scaled to sum to one, on the active backend."""
    weights = backend.to_backend(as_floats(weights))
    if tuple(weights.shape) != (n_rows,):
        raise ValueError(
            f"{name} has shape {tuple(weights.shape)}; pass one weight per row, shape ({n_rows},)."
        )
    check_finite(weights, name=name)
    if weights.min() < 0:
        raise ValueError(f"Row {int(weights.argmin())} of {name} is negative. Use 0 to ignore it.")
    if weights.max() == 0:
        raise ValueError(f"All {name} are zero. At least one row needs a positive weight.")
    weights = weights / weights.max()
    return weights / weights.sum()


def is_integer(value: object) -> bool:
    """Tell whether this is a whole number and not a bool."""
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return a parameter as an integer from ``low`` to ``high``, both included."""
    if not is_integer(value) or value < low or (high is not None and value > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {bounds}, got {value!r}.")
    return int(value)


def check_real(name: str, value: Any, low: float, high: float = np.inf) -> float:
    """Return a parameter as a float strictly between ``low`` and ``high``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not low < float(value) < high
    ):
        bounds = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
        raise ValueError(f"{name} must be a number {bounds}, got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a parameter that is none of ``choices``."""
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    """Return a generator from ``None``, a seed, a ``Generator`` or a ``RandomState``."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_integer("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def check_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more memory than is free, before it allocates."""
    if n_bytes > 2**27 and n_bytes > (free := backend.free_bytes()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free. {remedy}"
        )


def abridged(items: Sequence[Any] | np.ndarray, most: int) -> str:
    """List the first few items for a message."""
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in this package or scikit-learn the cause was found."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_PASS_THROUGH):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
