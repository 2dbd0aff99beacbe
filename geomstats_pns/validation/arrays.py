"""From whatever holds a user's numbers to one dense array of floats."""

import numbers
from collections.abc import Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.spatial.transform import Rotation

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation.floats import FLOAT32, FLOAT64, dense_floats
from geomstats_pns.validation.frames import is_frame, read_frame

# A list of specimens, of landmarks, of coordinates.
_DEEPEST_LIST = 3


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
