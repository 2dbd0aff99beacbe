"""One fit of one method, and its errors with every count of components."""

import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.comparison.methods import Method, library
from geomstats_pns.comparison.sample import Sample, take
from geomstats_pns.core.record import has_record, record_of
from geomstats_pns.geometry.maps import SpanningMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import IntrinsicPNS

_BLOCK_ENTRIES = 2**18
_SPARSE_BLOCK_ROWS = 2**14


Block = tuple[np.ndarray, list[np.ndarray]]
"""The scores of some rows, and their errors with each count of components."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, all rows' ``scores``, and their squared errors, ``[count, n_rows]``."""

    model: Any
    seconds: float
    scores: np.ndarray
    squares: np.ndarray

    def coordinates(self, name: str) -> Iterator[tuple[str, int, Iterator[np.ndarray]]]:
        """Yield each kind of coordinates: its name, its extra columns, and its values by count.

        Besides its scores, a PNS fit gives each row as a unit vector of the nested sphere.
        """
        counts = range(1, len(self.squares) + 1)
        yield name, 0, (self.scores[:, :count] for count in counts)
        last = self.model[-1] if isinstance(self.model, Pipeline) else self.model
        if isinstance(last, PNS | IntrinsicPNS):
            spheres = record_of(last).nested_spheres
            vectors = (_unit_vectors(spheres, self.scores[:, :count]) for count in counts)
            yield "ExtrinsicPNS" if name == "PNS" else f"ExtrinsicPNS of {name}", 1, vectors


def _unit_vectors(spheres: NestedSpheres, scores: np.ndarray) -> np.ndarray:
    return spheres.truncate(scores.shape[1]).expand(scores)[0][:, :-1]


def fit_and_measure(method: Method, sample: Sample, train: np.ndarray, count: int) -> Fit:
    """Fit a copy of a method to the training rows, and apply it to all rows."""
    model, is_raw = clone(method.estimator, safe=False), method.takes_raw
    rows = take(sample.raw, train) if is_raw else _as_input(sample.points[train], model)
    start = time.perf_counter()
    model.fit(rows)
    seconds = time.perf_counter() - start

    frozen_map = record_of(model).maps[-1] if has_record(model) else None
    if sample.adapter is None and isinstance(frozen_map, SpanningMap):
        blocks = _angles(frozen_map, sample.points, count)
    else:
        blocks = _round_trip_errors(model, sample, count, is_raw)
    scores, errors = zip(*blocks, strict=True)
    squares = np.square(np.concatenate(errors, axis=1), dtype=np.float64)
    if not np.isfinite(squares).all():
        raise ValueError("This method's reconstructions contain NaN or infinity.")
    return Fit(model, seconds, np.concatenate(scores, dtype=np.float64), squares)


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


def _angles(frozen_map: SpanningMap, points: Array, count: int) -> Iterator[Block]:
    """Yield our own models' errors for each block of rows. Sparse rows stay sparse."""
    sparse_parts = gen_batches(points.shape[0], _SPARSE_BLOCK_ROWS)
    for part in sparse_parts if sparse.issparse(points) else _dense_parts(points):
        block = points[part].astype(np.float64, copy=False)
        scores = frozen_map.forward(block)
        yield scores, [frozen_map.angles_to(block, kept) for kept in _leading(scores, count)]


def _round_trip_errors(model: Any, sample: Sample, count: int, is_raw: bool) -> Iterator[Block]:
    """Yield any model's errors for each block of rows, from its public methods alone."""
    for part in _dense_parts(sample.points):
        raw = take(sample.raw, part)
        # A copy, since the method may overwrite it.
        block = deepcopy(raw) if is_raw else _as_input(sample.points[part].astype(float), model)
        scores = backend.to_host(model.transform(block))
        errors = []
        for kept in _leading(scores, count):
            back = backend.to_host(model.inverse_transform(_as_input(kept, model)))
            errors.append(
                sample.distance(raw, sample.valid(back) if is_raw else sample.to_raw(back))
            )
        yield scores[:, :count], errors
