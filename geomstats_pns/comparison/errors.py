"""One fit of one method, and its errors with every count of components."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer
from geomstats_pns.comparison.methods import library
from geomstats_pns.comparison.sample import Sample, take
from geomstats_pns.geometry.maps import SpanningMap
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.torus import AngleTransformer

_BLOCK_ENTRIES = 2**18
_SPARSE_BLOCK_ROWS = 2**14


def fit_and_measure(
    estimator: Any, sample: Sample, train: np.ndarray, count: int
) -> tuple[float, np.ndarray]:
    """Return the seconds that the fit took, and all rows' squared errors, ``[count, n_rows]``."""
    model, is_raw = clone(estimator, safe=False), _reads_raw_data(estimator)
    if is_raw and sample.adapter is None:
        raise ValueError("This method takes raw data, so pass its adapter as compare's space too.")
    rows = take(sample.raw, train) if is_raw else _as_input(sample.points[train], model)
    start = time.perf_counter()
    model.fit(rows)
    seconds = time.perf_counter() - start

    frozen_map = model._fitted_map() if isinstance(model, MapTransformer) else None
    if sample.adapter is None and isinstance(frozen_map, SpanningMap):
        blocks = _angles(frozen_map, sample.points, count)
    else:
        blocks = _round_trip_errors(model, sample, count, is_raw)
    squares = np.square(np.concatenate(list(blocks), axis=1), dtype=np.float64)
    if not np.isfinite(squares).all():
        raise ValueError("This method's reconstructions contain NaN or infinity.")
    return seconds, squares


def _reads_raw_data(estimator: Any) -> bool:
    """Tell whether a method brings its own way to the sphere."""
    if isinstance(estimator, Pipeline):
        return _reads_raw_data(estimator[0])
    is_on_shapes = isinstance(getattr(estimator, "space", None), PreShapeSpace)
    return is_on_shapes or isinstance(estimator, Adapter | AngleTransformer)


def _as_input(rows: Array, model: Any) -> Array:
    """Return rows as a model wants them. Other libraries get a float64 copy to overwrite."""
    if library(model) == "geomstats_pns":
        return rows
    rows = rows.astype(np.float64)
    if library(model) != "geomstats":
        return rows
    if sparse.issparse(rows):
        raise TypeError("The estimators of geomstats take no sparse rows. Pass X.toarray().")
    return backend.to_backend(rows)


def _leading(scores: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """Yield the scores with all but the first 1, 2, ... set to zero."""
    if scores.shape[1] < count:
        raise ValueError(
            f"This method gives {scores.shape[1]} scores, and {count} are compared. "
            "Lower n_components."
        )
    for kept in range(1, count + 1):
        yield scores * (np.arange(scores.shape[1]) < kept)


def _dense_parts(points: Array) -> Iterator[slice]:
    return gen_batches(points.shape[0], _BLOCK_ENTRIES // points.shape[1] + 1)


def _angles(frozen_map: SpanningMap, points: Array, count: int) -> Iterator[list[np.ndarray]]:
    """Yield our own models' errors for each block of rows. Sparse rows stay sparse."""
    sparse_parts = gen_batches(points.shape[0], _SPARSE_BLOCK_ROWS)
    for part in sparse_parts if sparse.issparse(points) else _dense_parts(points):
        block = points[part].astype(np.float64, copy=False)
        yield [
            frozen_map.angles_to(block, kept) for kept in _leading(frozen_map.forward(block), count)
        ]


def _round_trip_errors(
    model: Any, sample: Sample, count: int, is_raw: bool
) -> Iterator[list[np.ndarray]]:
    """Yield any model's errors for each block of rows, from its public methods alone."""
    for part in _dense_parts(sample.points):
        raw = take(sample.raw, part)
        block = raw if is_raw else _as_input(sample.points[part].astype(np.float64), model)
        scores = backend.to_host(model.transform(block))
        errors = []
        for kept in _leading(scores, count):
            back = backend.to_host(model.inverse_transform(_as_input(kept, model)))
            errors.append(sample.distance(raw, back if is_raw else sample.to_raw(back)))
        yield errors
