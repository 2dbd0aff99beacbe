"""The geometry of unit vectors, and of any data that a fixed map turns into unit vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.fitting.directions import read_directions, split
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean, frechet_mean
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.manifolds import StableSphereMetric, bare_hypersphere, checked_log
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.validation import are_unit, as_floats, as_rows, check_directions


@dataclass(frozen=True, eq=False)
class Sphere(Geometry):
    """Rows that are unit vectors or, unless ``must_be_unit``, directions of any length."""

    n_columns: int
    must_be_unit: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a unit vector."""
        return (self.n_columns,)

    @property
    def dim(self) -> int:
        """The dimension of the sphere."""
        return self.n_columns - 1

    @cached_property
    def manifold(self) -> Manifold:
        """The geomstats manifold."""
        return bare_hypersphere(self.dim).equip_with_metric(StableSphereMetric)

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, min_rows=min_rows, large=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that point nowhere, or that should be of unit length and are not."""
        return check_directions(block, first_row, unit=self.must_be_unit)[0]

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one point that the user chose, as a unit vector on the host."""
        point = backend.to_host(as_floats(point)).astype(np.float64)
        if point.shape not in [self.shape, (1, self.width)]:
            raise ValueError(f"{name} has shape {point.shape}; pass one point, shape {self.shape}.")
        square = backend.squared_norms(point)
        if not (0 < square < np.inf) or (self.must_be_unit and not are_unit(square)):
            raise ValueError(f"{name} has length {np.sqrt(square.item()):.4g}; pass a unit vector.")
        return sphere.normalize(point.ravel())

    def sample(self, rows: Array, names: Any = None) -> Sample:
        """Check the rows, and scale them to unit length."""
        directions = read_directions(split(rows), self.width, unit=self.must_be_unit)
        return Sample(self, rows, (), directions)

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the Fréchet mean."""
        return frechet_mean(sample.on_sphere("The mean").rows, tol, max_iter).only()

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the logarithms, which are perpendicular to the base point."""
        return checked_log(sphere.normalize(rows), backend.like(base_point, rows))

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Walk along great circles."""
        return sphere.exp(vectors, backend.like(base_point, vectors))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the angle between directions."""
        return sphere.dist(sphere.normalize(rows_a), sphere.normalize(rows_b))


@dataclass(frozen=True, eq=False)
class MappedSphere(Geometry):
    """Data that are measured by their image under ``chart``. A subclass adds its input rules."""

    chart: FrozenMap

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a raw row."""
        return (self.chart.n_inputs,)

    @property
    def dim(self) -> int:
        """The dimension of the sphere."""
        return self.chart.n_outputs - 1

    @property
    def _image(self) -> Sphere:
        return Sphere(self.chart.n_outputs)

    def sample(self, rows: Array, names: Any = None) -> Sample:
        """Check the rows, and map them to the sphere."""

        def to_sphere(block: Array, first_row: int) -> Array:
            return self.chart.forward(self.check(block, first_row, names))

        points = in_blocks(to_sphere, backend.without_gradient(rows), self.chart.n_outputs)
        return Sample(self, rows, (self.chart,), self._image.sample(points).directions)

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the raw row whose image is the Fréchet mean of the images."""
        mean = self._image.mean(sample, tol, max_iter)
        return replace(mean, point=self.chart.inverse(mean.point))

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the logarithms of the images."""
        return self._image.log(self.chart.forward(rows), self.chart.forward(base_point))

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Walk along great circles, and map back."""
        return self.chart.inverse(self._image.exp(vectors, self.chart.forward(base_point)))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the angle between the images."""
        return sphere.dist(self.chart.forward(rows_a), self.chart.forward(rows_b))
