"""The one protocol for a kind of data: read, mean, log, exp and distance."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import Directions, in_memory
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.geometry.maps import FrozenMap, backward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.validation import as_floats, as_rows, check_finite

Learner = Callable[[np.ndarray], FrozenMap]
"""Takes a weight for each row, and returns the map to the sphere that suits them."""


@dataclass(frozen=True, eq=False)
class Geometry(ABC):
    """A kind of data, and how to measure it.

    A point is a flat row of the user's own numbers: landmarks, angles, parts. A tangent vector is
    a flat row whose Euclidean length is its length in the metric, so plain linear algebra on
    logarithms is right in every geometry. Fields are plain values or maps, which a file can hold.
    """

    sphere_radius: ClassVar[float] = 1.0
    """Where the data have unit rows, a distance is this many times the angle between them."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of one point when it is not flat."""

    @property
    def width(self) -> int:
        """The length of a flat row."""
        return math.prod(self.shape)

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension of the space."""

    @property
    def manifold(self) -> Manifold:
        """The geomstats manifold that has these points."""
        raise AttributeError("geomstats has no manifold for this kind of data.")

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return data as a matrix of flat rows, without looking at the values."""
        return as_rows(X, min_rows=min_rows, lazy=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Return a block of rows, or refuse the first bad one. ``names`` are of the columns."""
        check_finite(block, first_row)
        return block

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one point that the user chose, as a checked flat row on the host."""
        point = backend.to_host(as_floats(point)).astype(np.float64)
        if point.shape not in [self.shape, (1, *self.shape), (self.width,)]:
            raise ValueError(f"{name} has shape {point.shape}; pass one point, shape {self.shape}.")
        return self.check(point.reshape(1, -1), 0)[0]

    def restore(self, rows: Array) -> Array:
        """Return flat rows in the layout of the user's data."""
        return rows if len(self.shape) == 1 else rows.reshape((*rows.shape[:-1], *self.shape))

    def sample(self, rows: Array, names: Any = None) -> "Sample":
        """Check the rows that :meth:`read` gave, and make them ready for a fit."""
        return Sample(self, self.check(in_memory(rows), 0, names))

    def weighted(self, sample: "Sample", weights: np.ndarray) -> "Sample":
        """Return the sample with a checked weight for each row. Zero leaves a row out for good."""
        data = sample.directions
        data = data and replace(data, rows=data.rows.weighted(weights))
        return replace(sample, directions=data, weights=weights)

    def centered(self, sample: "Sample", point: np.ndarray) -> "Sample":
        """Return the sample with its unit rows aligned to a point, if they can be aligned."""
        return sample

    def name_slips(self, rows: Array, weights: np.ndarray | None) -> None:
        """Warn of any checked rows that show a mistake typical of these data."""
        return

    def learner(self, chart: Any, rows: np.ndarray) -> Learner | None:
        """Return how ``chart`` is learnt again from these rows, which may have gaps.

        It is ``None`` where other weights on the rows would give a chart that serves as well.
        """
        return None

    @abstractmethod
    def mean(self, sample: "Sample", tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the Fréchet mean, as a flat row on the host."""

    @abstractmethod
    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the tangent vectors at ``base_point`` that lead to dense, checked rows."""

    @abstractmethod
    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return the rows that tangent vectors at ``base_point`` lead to."""

    @abstractmethod
    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the distance between dense, checked rows. ``rows_b`` may hold just one."""

    def nested_errors(
        self, points: np.ndarray, maps: Sequence[FrozenMap], spheres: NestedSpheres, count: int
    ) -> np.ndarray:
        """Return the squared errors of 1 to ``count`` components, for unit rows from ``maps``."""
        rows = backward_through(maps, points)
        found = (backward_through(maps, each) for each in spheres.projections(points, count))
        return np.column_stack([self.distance(rows, each) ** 2 for each in found])


@dataclass(frozen=True, eq=False)
class Sample:
    """Checked training rows. Where they lie on a sphere, also the way there and their image."""

    geometry: Geometry
    rows: Array
    """The flat rows."""
    maps: tuple[FrozenMap, ...] = ()
    """What takes a flat row to a unit row."""
    directions: Directions | None = None
    weights: np.ndarray | None = None
    """One for each of ``rows``, on any scale. The unit rows carry them too."""

    @property
    def n_rows(self) -> int:
        """The number of rows that count."""
        return self.rows.shape[0] if self.weights is None else int((self.weights > 0).sum())

    def on_sphere(self, method: str) -> Directions:
        """Return the unit rows, or refuse a method that needs them."""
        if self.directions is None:
            raise TypeError(
                f"{method} needs a sphere with its round metric, and this space is not one. Use "
                "TangentPCA on a geomstats manifold, CompositePNS on a product of spheres, and "
                "TorusPCA on angles."
            )
        return self.directions


@dataclass(frozen=True, eq=False)
class Euclidean(Geometry):
    """Any finite rows, dense or sparse."""

    n_columns: int

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a row."""
        return (self.n_columns,)

    @property
    def dim(self) -> int:
        """The number of columns."""
        return self.n_columns

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, min_rows=min_rows, large=True)

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the average row."""
        rows, weights = backend.to_host(sample.rows), sample.weights
        point = np.average(rows, axis=0, weights=weights)
        return Mean(point, float(np.average(backend.squared_norms(rows - point), weights=weights)))

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Subtract the base point."""
        return rows - backend.like(base_point, rows)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Add the base point."""
        return vectors + backend.like(base_point, vectors)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the difference."""
        return backend.norms(rows_a - rows_b)
