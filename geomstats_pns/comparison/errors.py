"""One fit of one method, and its errors with every count of components."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.comparison.inputs import Inputs, take
from geomstats_pns.comparison.methods import Method, library, weight_options
from geomstats_pns.core.models import has_record, record_of, steps_of
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import SpanningMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import IntrinsicPNS

_MEASURED_ENTRIES = 2**18
_SPARSE_BLOCK_ROWS = 2**14
# A squared length under this would lose a quarter of its digits as a difference of squares.
_SHORT = 1e-4

Measured = tuple[np.ndarray, list[np.ndarray]]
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
        last = steps_of(self.model)[-1]
        if isinstance(last, PNS | IntrinsicPNS):
            spheres = record_of(last).nested_spheres
            vectors = (_unit_vectors(spheres, self.scores[:, :count]) for count in counts)
            yield "ExtrinsicPNS" if name == "PNS" else f"ExtrinsicPNS of {name}", 1, vectors


def _unit_vectors(spheres: NestedSpheres, scores: np.ndarray) -> np.ndarray:
    return spheres.truncate(scores.shape[1]).expand(scores)[0][:, :-1]


def fit_and_measure(method: Method, inputs: Inputs, train: np.ndarray, count: int) -> Fit:
    """Fit a copy of a method to the training rows, and apply it to all rows."""
    model = clone(method.estimator, safe=False)
    given = inputs.raw if method.takes_raw else inputs.points
    rows = _as_input(take(given, train), model)
    options = weight_options(model, inputs.weights_of(train))
    start = time.perf_counter()
    model.fit(rows, **options)
    seconds = time.perf_counter() - start

    # A method that is given directions has no charts.
    reduction = record_of(model).reduction if has_record(model) else None
    if inputs.geometry.is_sphere and isinstance(reduction, SpanningMap):
        blocks = _angles(reduction, inputs.points, count)
    else:
        blocks = _round_trip_errors(model, inputs, count, method.takes_raw)
    scores, errors = zip(*blocks, strict=True)
    squares = np.square(np.concatenate(errors, axis=1), dtype=np.float64)
    if not np.isfinite(squares).all():
        raise ValueError("This method's reconstructions contain NaN or infinity.")
    return Fit(model, seconds, np.concatenate(scores, dtype=np.float64), squares)


def _as_input(rows: Any, model: Any) -> Any:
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
    return gen_batches(points.shape[0], _MEASURED_ENTRIES // points.shape[1] + 1)


def _angles(frozen_map: SpanningMap, points: Array, count: int) -> Iterator[Measured]:
    """Yield our own models' errors for each block of rows. Sparse rows stay sparse.

    All reconstructions lie in the span of a few atoms. So a row is reduced once, to its part in
    that span and the length of the rest, and each count is measured in those few columns.
    """
    atoms = frozen_map.expand(np.zeros((1, frozen_map.n_outputs)))[1]
    span, atoms_within = np.linalg.qr(atoms.T)
    atoms_within = np.pad(atoms_within.T, [(0, 0), (0, 1)])
    sparse_parts = gen_batches(points.shape[0], _SPARSE_BLOCK_ROWS)
    for part in sparse_parts if sparse.issparse(points) else _dense_parts(points):
        block = points[part].astype(np.float64, copy=False)
        scores, within = frozen_map.forward(block), block @ span
        rest = (backend.squared_norms(block) - backend.squared_norms(within)).clip(0)
        if not sparse.issparse(block) and rest.min() < _SHORT:
            rest = backend.squared_norms(block - within @ span.T)
        reduced = sphere.normalize(np.column_stack([within, np.sqrt(rest)]))
        back = frozen_map.expand(np.array(list(_leading(scores, count))))[0] @ atoms_within
        yield scores[:, :count], list(sphere.dist(reduced, sphere.normalize(back)))


def _round_trip_errors(model: Any, inputs: Inputs, count: int, is_raw: bool) -> Iterator[Measured]:
    """Yield any model's errors for each block of rows, from its public methods alone."""
    to_rows = inputs.rows_from_raw if is_raw else inputs.rows_from_points
    for part in _dense_parts(inputs.rows):
        block = take(inputs.raw if is_raw else inputs.points, part).astype(np.float64)
        scores = backend.to_host(model.transform(_as_input(block, model)))
        errors = []
        for kept in _leading(scores, count):
            back = backend.to_host(model.inverse_transform(_as_input(kept, model)))
            errors.append(inputs.distances(part, to_rows(back)))
        yield scores[:, :count], errors
