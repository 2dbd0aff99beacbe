"""The geometry of unit vectors, and of any data that a fixed map turns into unit vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Learner, Maps, Sample
from geomstats_pns.fitting.directions import read_directions, split
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean, frechet_mean
from geomstats_pns.fitting.stacks import mean_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import SphereLog
from geomstats_pns.geometry.manifolds import StableSphereMetric, bare_hypersphere
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.product import ChainMap
from geomstats_pns.validation import (
    are_unit,
    as_rows,
    check_directions,
    check_finite,
    read_direction,
)


@dataclass(frozen=True, eq=False)
class Sphere(Geometry):
    """Rows that are unit vectors or, unless ``must_be_unit``, directions of any length."""

    n_columns: int
    must_be_unit: bool = False
    is_sphere: ClassVar[bool] = True
    is_round: ClassVar[bool] = True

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

    def read(self, X: Any) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, large=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that point nowhere, or that should be of unit length and are not."""
        return check_directions(block, first_row, unit=self.must_be_unit)[0]

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one point that the user chose, as a unit vector on the host."""
        return read_direction(point, self.width, name, unit=self.must_be_unit)

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the rows, and scale them to unit length."""
        directions = read_directions(split(rows), self.width, unit=self.must_be_unit)
        sample = Sample(self, rows, (), directions)
        return sample if weights is None else self.weighted(sample, weights)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the Fréchet mean."""
        return frechet_mean(sample.unit.rows, tol, max_iter).only()

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to logarithms, which are perpendicular to the base point."""
        return SphereLog(base_point[None])

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the angle between directions."""
        return sphere.dist(sphere.normalize(rows_a), sphere.normalize(rows_b))

    def check_copies(self, points: Array, first_row: int, columns: np.ndarray) -> None:
        """Refuse vectors that are not of unit length."""
        if not are_unit(squares := backend.squared_norms(points)):
            lengths = np.sqrt(backend.to_host(squares))
            row, factor = np.unravel_index(abs(lengths - 1).argmax(), lengths.shape)
            first, last = columns[factor, [0, -1]]
            raise ValueError(
                f"In row {first_row + row} of X, entries {first} to {last} have length "
                f"{lengths[row, factor]:.4g}, but they belong to a sphere. Divide such vectors by "
                "their lengths, which can be a factor of PositiveReals of their own."
            )

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the Fréchet mean on each sphere."""
        return mean_stack(sphere.normalize(points).swapaxes(0, 1), weights)

    def log_maps(self, base_points: np.ndarray) -> list[Map]:
        """Return one map for all the spheres."""
        return [SphereLog(sphere.normalize(base_points))]

    @property
    def view(self) -> str:
        """A globe, for directions in three dimensions."""
        return "globe" if self.dim == 2 else ""


@dataclass(frozen=True, eq=False)
class MappedSphere(Geometry):
    """Data that are measured by their image under ``chart``. A subclass adds its input rules."""

    chart: Map

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a raw row."""
        return (self.chart.n_inputs,)

    @property
    def image(self) -> Geometry:
        """Where the chart leads."""
        return Sphere(self.chart.n_outputs)

    @property
    def dim(self) -> int:
        """The dimension of the image."""
        return self.image.dim

    @property
    def is_round(self) -> bool:
        """Whether the image is measured by plain angles."""
        return self.image.is_round

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that the chart does not accept."""
        check_finite(block, first_row)
        is_accepted = backend.to_host(self.chart.accepts(backend.without_gradient(block)))
        if is_accepted.ndim > 1:
            raise TypeError("accepts must return one boolean for each row. End it with .all(-1).")
        if not is_accepted.all():
            row = first_row + is_accepted.argmin()
            raise ValueError(f"Row {row} of X is not of this kind. {self.chart.rule}")
        return block

    def to_sphere(self, rows: Array, weights: np.ndarray | None) -> Map:
        """Return the chart, which suits all rows."""
        return self.chart

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the rows, and map them to the sphere."""
        return self._through(self.chart, rows, weights)

    def _through(self, chart: Map, rows: Array, weights: np.ndarray | None) -> Sample:
        def forward(block: Array, first_row: int) -> Array:
            return chart.forward(self.check(block, first_row))

        points = in_blocks(forward, backend.without_gradient(rows), chart.n_outputs)
        image = self.image.sample(points, weights)
        return replace(image, geometry=self, rows=rows, charts=(chart, *image.charts))

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the raw row whose image is the Fréchet mean of the images."""
        mean = self.image.mean(self._image_of(sample), tol, max_iter)
        return replace(mean, point=self.chart.inverse(mean.point))

    def _image_of(self, sample: Sample) -> Sample:
        """Return the sample as the image sees it. A sphere looks only at the unit rows."""
        return sample

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the logarithms of the images."""
        return ChainMap((self.chart, self.image.log_map(self.chart.forward(base_point))))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the angle between the images."""
        return sphere.dist(self.chart.forward(rows_a), self.chart.forward(rows_b))

    def after(self, source: Geometry, chart: Map) -> tuple[Geometry, Map]:
        """Return the geometry of rows that are read by ``source``, and measured as these."""
        return Chained(chart, source, self), chart


@dataclass(frozen=True, eq=False)
class Chained(MappedSphere):
    """A pipeline of adapters: ``source`` reads the rows, and ``target`` measures their images."""

    source: Geometry
    target: Geometry

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a raw row."""
        return self.source.shape

    @property
    def image(self) -> Geometry:
        """The geometry of the later adapters."""
        return self.target

    @property
    def sphere_radius(self) -> int:
        """That of the later adapters."""
        return self.target.sphere_radius

    def read(self, X: Any) -> Array:
        """Read as the first adapter does."""
        return self.source.read(X)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Check as the first adapter does."""
        return self.source.check(block, first_row, names)

    def restore(self, rows: Array) -> Array:
        """Lay rows out as the first adapter does."""
        return self.source.restore(rows)

    def weighted(self, sample: Sample, weights: np.ndarray) -> Sample:
        """Let the later adapters learn from the weighted rows."""
        return self.sample(sample.rows, weights)

    def _image_of(self, sample: Sample) -> Sample:
        chart = self.chart
        rows = in_blocks(lambda block, _: chart.forward(block), sample.rows, chart.n_outputs)
        return replace(sample, geometry=self.target, rows=rows, charts=sample.charts[1:])

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Align the images to that of a point."""
        image = self.target.centered(self._image_of(sample), self.chart.forward(point))
        return replace(sample, charts=(self.chart, *image.charts), directions=image.directions)

    def learner(self, charts: Maps, rows: np.ndarray) -> Learner | None:
        """Learn the later adapters' maps again."""
        first, *later = charts
        learn = self.target.learner(tuple(later), first.forward(rows)) if later else None
        return None if learn is None else lambda weights: (first, *learn(weights))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Measure the images as the later adapters do."""
        return self.target.distance(self.chart.forward(rows_a), self.chart.forward(rows_b))

    def unaligned(self, points: Array, rng: np.random.Generator) -> Array:
        """Undo what the later adapters aligned."""
        return self.target.unaligned(points, rng)

    @property
    def angle_ranges(self) -> tuple[float, np.ndarray] | None:
        """Those of the first adapter."""
        return self.source.angle_ranges


def read_unit_rows(X: Any, dim: int | None) -> tuple[Geometry, Array]:
    """Return the sphere of some directions or, given its dimension, of unit vectors."""
    rows = as_rows(X, min_columns=2, large=True)
    n_rows, width = rows.shape
    if width > n_rows and not (backend.is_dask(rows) or sparse.issparse(rows)):
        _refuse_transposed(backend.without_gradient(rows))
    if dim is not None and width != dim + 1:
        raise ValueError(
            f"X has {width} columns, but points of Hypersphere({dim}) have {dim + 1}. "
            f"Pass Hypersphere({width - 1}), or leave `space` out."
        )
    return Sphere(width, must_be_unit=dim is not None), rows


def _refuse_transposed(rows: Array) -> None:
    if are_unit(backend.squared_column_norms(rows)) and not are_unit(backend.squared_norms(rows)):
        raise ValueError(
            f"X, of shape {tuple(rows.shape)}, looks transposed: its columns are unit vectors and "
            "its rows are not. R keeps points in columns; here they are rows, so pass X.T."
        )
