"""The one protocol for a kind of data. Outside ``spaces``, code asks only what is listed here."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import linalg

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import Directions, in_memory
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.fitting.rounding import EPS
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import NumberMap
from geomstats_pns.geometry.maps import Map, backward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.tangent_frames import LogFrame, TangentFrame
from geomstats_pns.validation import as_floats, as_rows, check_finite, check_memory

Maps = tuple[Map, ...]
Learner = Callable[[np.ndarray], Maps]
"""Takes a weight for each row, and returns the way to the sphere that suits them."""
# A direction with a smaller share of the largest spread is rounding, and need not be tangent.
_LEAST_SPAN = 1e-9


class OffSphereError(TypeError, ValueError):
    """These data have no way to the sphere: their kind has none, or none keeps their values."""


@dataclass(frozen=True, eq=False)
class Geometry(ABC):
    """A kind of data, and how to measure it.

    A point is a flat row of the user's own numbers: landmarks, angles, parts. A tangent vector is
    a flat row whose Euclidean length is its length in the metric, so plain linear algebra on
    logarithms is right in every geometry. Fields are plain values or maps, which a file can hold.
    """

    is_sphere: ClassVar[bool] = False
    """Whether the rows are themselves the directions that a fit works on."""
    usual_method: ClassVar[str] = ""
    """The name of PCA after :meth:`usual_chart`, if that is how such data are usually studied."""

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

    @property
    def factors(self) -> tuple[Copies, ...]:
        """What a product is made of. Any other space has none."""
        return ()

    @property
    def runs_metric(self) -> bool:
        """Whether it calls a geomstats metric, which is slow, and which no file or graph holds."""
        return False

    def is_valid(self) -> bool:
        """Tell whether a fit could have made these fields. A file is refused if not."""
        return True

    # Reading

    def read(self, X: Any) -> Array:
        """Return data as a matrix of flat rows, without looking at the values."""
        return as_rows(X, lazy=True)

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

    def name_slips(self, rows: Array, weights: np.ndarray | None) -> None:
        """Warn of any checked rows that show a mistake typical of these data."""
        return

    @property
    def has_nearest(self) -> bool:
        """Whether :meth:`nearest` makes sense of a straight mixture of flat rows."""
        return True

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return flat rows that lie near the space as rows that can be measured."""
        return rows

    # Measuring

    @abstractmethod
    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the distance between dense, checked rows. ``rows_b`` may hold just one."""

    def quick_distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return :meth:`distance` for a search of all pairs, where tiny ones may lose digits."""
        return self.distance(rows_a, rows_b)

    @property
    def is_euclidean(self) -> bool:
        """Whether every distance is the straight one between the two rows' logarithms."""
        return False

    @abstractmethod
    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the Fréchet mean, as a flat row on the host."""

    def pooled_mean(self, sample: Sample) -> np.ndarray:
        """Return the point at which the group tests take logarithms."""
        return self.mean(sample).point

    @abstractmethod
    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map from dense, checked rows to their logarithms at a flat row."""

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the tangent vectors at ``base_point`` that lead to dense, checked rows."""
        return self.log_map(base_point).checked_forward(rows, 0)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return the rows that tangent vectors at ``base_point`` lead to."""
        return self.log_map(base_point).inverse(vectors)

    def tangent_frame(
        self, rows: Array, base_point: np.ndarray, n_axes: int = 1
    ) -> tuple[TangentFrame, np.ndarray]:
        """Return ``n_axes`` or more tangent axes that span the rows, and the rows' coordinates."""
        log = self.log_map(base_point)
        logs = log.checked_forward(backend.to_host(rows), 0)
        check_memory(32 * logs.size, "The span of the logarithms", "Fit on fewer rows.")
        frame = linalg.orth(logs.T, _LEAST_SPAN).T[: self.dim]
        if (n_missing := n_axes - len(frame)) > 0:
            # The logarithms of any other points supply the missing directions.
            steps = np.random.default_rng(0).uniform(-0.1, 0.1, (n_missing, log.n_outputs))
            others = log.forward(log.inverse(steps / math.sqrt(log.n_outputs)))
            frame = np.linalg.qr(np.vstack([frame, others]).T)[0].T
        return LogFrame(frame, log), logs @ frame.T

    def usual_chart(self, sample: Sample) -> Map:
        """Return the coordinates of ``usual_method``."""
        return self.log_map(self.mean(sample).point)

    # The way to the sphere

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the rows that :meth:`read` gave, and make them ready for a fit.

        ``weights`` are checked already. A row of weight zero is left out for good.
        """
        precision = float(backend.finfo(rows).eps)
        return Sample(self, self.check(in_memory(rows), 0), weights=weights, precision=precision)

    def weighted(self, sample: Sample, weights: np.ndarray) -> Sample:
        """Return the sample under other weights."""
        data = sample.directions
        data = data and replace(data, rows=data.rows.weighted(weights))
        return replace(sample, directions=data, weights=weights)

    def to_sphere(self, rows: Array, weights: np.ndarray | None) -> Map:
        """Return the map to unit rows that suits these rows, for a kind that has an adapter."""
        raise NotImplementedError

    def on_sphere(self, sample: Sample, method: str) -> Sample:
        """Return the sample with its unit rows, or refuse a method that needs them."""
        if sample.directions is None:
            raise OffSphereError(
                f"{method} needs a sphere with its round metric, and this space is not one. Use "
                "TangentPCA, or CompositePNS on a product of spheres, shapes and rotations."
            )
        return sample

    @property
    def sphere_radius(self) -> int:
        """Where the data have unit rows, a distance is this many times the angle between them."""
        return 1

    @property
    def is_round(self) -> bool:
        """Whether every distance is the angle between the two unit rows."""
        return False

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Return the sample with its unit rows aligned to a point, if they can be aligned."""
        return sample

    def learner(self, charts: Maps, rows: np.ndarray) -> Learner | None:
        """Return how the way to the sphere is learnt again from these rows, which may have gaps.

        It is ``None`` where other weights on the rows would give a way that serves as well.
        """
        return None

    def nested_errors(
        self, points: np.ndarray, charts: Maps, spheres: NestedSpheres, count: int
    ) -> np.ndarray:
        """Return the squared errors of 1 to ``count`` components, for unit rows from ``charts``."""
        rows = backward_through(charts, points)
        found = (backward_through(charts, each) for each in spheres.projections(points, count))
        return np.column_stack([self.distance(rows, each) ** 2 for each in found])

    def after(self, source: Geometry, chart: Map) -> tuple[Geometry, Map]:
        """Return the geometry and the first map of a pipeline in which an adapter comes before."""
        return source, chart

    def unaligned(self, points: Array, rng: np.random.Generator) -> Array:
        """Undo at random what aligning did to unit rows, so that uniform data fill a sphere."""
        return points

    def uniformity(self, rows: np.ndarray) -> float | None:
        """Return the p-value of the kind's own test of being uniform, if it has one."""
        return None

    # Copies in a product, with points of shape [n_rows, n_copies, width]

    def check_copies(self, points: Array, first_row: int, columns: np.ndarray) -> None:
        """Refuse the first finite point that is bad. ``columns`` say where the copies lie."""
        for each in points.swapaxes(0, 1):
            self.check(each, first_row)

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the Fréchet means, with an entry for each copy in every field."""
        means = [self.mean(self.sample(each, weights)) for each in points.swapaxes(0, 1)]
        return Mean(*(np.array([vars(mean)[f.name] for mean in means]) for f in fields(Mean)))

    def log_maps(self, base_points: np.ndarray) -> list[Map]:
        """Return maps that, side by side, give the logarithms of all the copies."""
        return [self.log_map(each) for each in base_points]

    # Showing

    @property
    def view(self) -> str:
        """The picture that suits the data, of those in ``docs/development.md``, if any does."""
        return ""

    @property
    def globe(self) -> Map | None:
        """The map to the 2-sphere, where a row is two angles that a reader knows a point by."""
        return None

    @property
    def angle_ranges(self) -> tuple[float, np.ndarray] | None:
        """Where rows are angles, a full turn, and the middle of each range that wraps round."""
        return None

    @property
    def is_in_degrees(self) -> bool:
        """Whether the user thinks in degrees, though distances are in radians."""
        return self.globe is not None

    def format_distance(self, distance: float) -> str:
        """Write a distance in the user's unit."""
        return f"{math.degrees(distance):.3g}°" if self.is_in_degrees else f"{distance:#.3g}"

    def format_direction(self, point: np.ndarray) -> str:
        """Write a point of the 2-sphere, by default as a latitude and a longitude."""
        north, east = np.degrees(sphere.to_lat_lon(point))
        return f"{abs(north):.2f}°{'NS'[bool(north < 0)]} {abs(east):.2f}°{'EW'[bool(east < 0)]}"


@dataclass(frozen=True, eq=False)
class Copies:
    """The factors of a product that share one geometry, and are worked on together.

    Attributes
    ----------
    geometry : Geometry
    columns : array of int, shape=[n_copies, width]
        Where each lies in a flat row.
    weights : array, shape=[n_copies]
        What the distances of each are multiplied by.
    """

    geometry: Geometry
    columns: np.ndarray
    weights: np.ndarray

    def points(self, rows: Array) -> Array:
        """Return their points from flat rows, with shape ``[..., n_copies, width]``."""
        return rows[..., self.columns]

    def is_valid(self) -> bool:
        """Tell whether each copy has its columns, and a positive weight."""
        is_whole = self.columns.shape == (*self.weights.shape, self.geometry.width)
        return is_whole and self.weights.min() > 0


@dataclass(frozen=True, eq=False)
class Sample:
    """Checked training rows. Where they lie on a sphere, also the way there and their image."""

    geometry: Geometry
    rows: Array
    """The flat rows."""
    charts: Maps = ()
    """What takes a flat row to a unit row."""
    directions: Directions | None = None
    weights: np.ndarray | None = None
    """One for each of ``rows``, on any scale. The unit rows carry them too."""
    precision: float = EPS
    """The machine epsilon of the type that the rows came in, if they have been widened since."""

    @property
    def n_rows(self) -> int:
        """The number of rows that count."""
        return self.rows.shape[0] if self.weights is None else int((self.weights > 0).sum())

    @property
    def counted(self) -> np.ndarray:
        """Where the rows that have any weight stand in the user's data."""
        return np.arange(self.rows.shape[0]) if self.weights is None else self.weights.nonzero()[0]

    @property
    def unit(self) -> Directions:
        """``directions``, for a sample that is known to have them."""
        assert self.directions is not None
        return self.directions

    def on_sphere(self, method: str) -> Sample:
        """Return the sample with its unit rows, or refuse a method that needs them."""
        return self.geometry.on_sphere(self, method)

    def take(self, index: Array) -> Sample:
        """Return some of the rows, without their image on a sphere."""
        weights = None if self.weights is None else self.weights[backend.to_host(index)]
        return Sample(self.geometry, self.rows[index], weights=weights, precision=self.precision)

    def without_ignored(self) -> Sample:
        """Return the rows that have any weight."""
        return self if self.weights is None else self.take(self.counted)

    def average(self, values: Array) -> np.ndarray:
        """Return the weighted mean of a value, or of a row of values, for each row."""
        return np.average(backend.to_host(values), axis=0, weights=self.weights)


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

    def read(self, X: Any) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, large=True)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the average row."""
        point = sample.average(sample.rows)
        squares = backend.squared_norms(backend.to_host(sample.rows) - point)
        return Mean(point, float(sample.average(squares)))

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map that subtracts the base point."""
        return NumberMap(self.n_columns, False, base_point)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the difference."""
        return backend.norms(rows_a - rows_b)
