"""The factors of a product. Those of one kind and size are worked on together, as a stack."""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.mean import Mean
from geomstats_pns.fitting.stacks import mean_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.manifolds import checked_log
from geomstats_pns.geometry.product import NumberMap
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.validation import are_unit


@dataclass(frozen=True, eq=False)
class Factors(ABC):
    """A stack of like factors. Their points have shape ``[n_rows, n_factors, width]``.

    Attributes
    ----------
    columns : array of int, shape=[n_factors, width]
        Where each factor lies in a flat row.
    weights : array, shape=[n_factors]
        What each factor's distances are multiplied by.
    """

    columns: np.ndarray
    weights: np.ndarray

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension of one factor."""

    def points(self, rows: Array) -> Array:
        """Return these factors' points from flat rows."""
        return rows[..., self.columns]

    @abstractmethod
    def check(self, points: Array, first_row: int) -> None:
        """Refuse the first finite point that is not of its factor."""

    @abstractmethod
    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the Fréchet means, with an entry for each factor in every field."""

    @abstractmethod
    def log(self, points: Array, base_points: Array) -> Array:
        """Return tangent vectors, without the weights."""

    @abstractmethod
    def exp(self, vectors: Array, base_points: Array) -> Array:
        """Return the points that such vectors lead to."""

    @abstractmethod
    def distances(self, points_a: Array, points_b: Array) -> Array:
        """Return the distance within each factor, without the weights."""


@dataclass(frozen=True, eq=False)
class SphereFactors(Factors):
    """Unit vectors."""

    @property
    def dim(self) -> int:
        """The dimension of one sphere."""
        return self.columns.shape[1] - 1

    def check(self, points: Array, first_row: int) -> None:
        """Refuse vectors that are not of unit length."""
        if not are_unit(squares := backend.squared_norms(points)):
            lengths = np.sqrt(backend.to_host(squares))
            row, factor = np.unravel_index(abs(lengths - 1).argmax(), lengths.shape)
            first, last = self.columns[factor, [0, -1]]
            raise ValueError(
                f"In row {first_row + row} of X, entries {first} to {last} have length "
                f"{lengths[row, factor]:.4g}, but they belong to a sphere. Divide such vectors by "
                "their lengths, which can be a factor of PositiveReals of their own."
            )

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the Fréchet mean on each sphere."""
        return mean_stack(sphere.normalize(points).swapaxes(0, 1), weights)

    def log(self, points: Array, base_points: Array) -> Array:
        """Return the logarithms."""
        return checked_log(sphere.normalize(points), sphere.normalize(base_points))

    def exp(self, vectors: Array, base_points: Array) -> Array:
        """Walk along great circles."""
        return sphere.exp(vectors, sphere.normalize(base_points))

    def distances(self, points_a: Array, points_b: Array) -> Array:
        """Return the angles."""
        return sphere.dist(sphere.normalize(points_a), sphere.normalize(points_b))


@dataclass(frozen=True, eq=False)
class ShapeFactors(Factors):
    """Raw landmarks, measured by Kendall's distance."""

    ambient_dim: int

    @property
    def shapes(self) -> Shapes:
        """The geometry of one factor."""
        return Shapes(self.columns.shape[1] // self.ambient_dim, self.ambient_dim)

    @property
    def dim(self) -> int:
        """The dimension of one shape space."""
        return self.shapes.dim

    def check(self, points: Array, first_row: int) -> None:
        """Refuse specimens that have no shape."""
        for specimens in points.swapaxes(0, 1):
            self.shapes.check(specimens, first_row)

    def samples(self, points: Array, weights: np.ndarray | None) -> list[Sample]:
        """Return each factor's specimens, aligned to their own mean."""
        shapes = self.shapes
        return [shapes.weighted(Sample(shapes, each), weights) for each in points.swapaxes(0, 1)]

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return each factor's mean shape."""
        means = [astuple(self.shapes.mean(each)) for each in self.samples(points, weights)]
        return Mean(*map(np.array, zip(*means, strict=True)))

    def log(self, points: Array, base_points: Array) -> Array:
        """Return the logarithms of the aligned specimens."""
        return self.shapes.log(points, base_points)

    def exp(self, vectors: Array, base_points: Array) -> Array:
        """Return configurations that are centred and of unit size."""
        return self.shapes.exp(vectors, base_points)

    def distances(self, points_a: Array, points_b: Array) -> Array:
        """Return Kendall's distances."""
        return self.shapes.distance(points_a, points_b)


@dataclass(frozen=True, eq=False)
class NumberFactors(Factors):
    """Single numbers: positive ones, which are measured by their logarithms, or any."""

    are_positive: bool

    @property
    def chart(self) -> NumberMap:
        """The map to coordinates in which these numbers are a flat space."""
        return NumberMap(len(self.columns), self.are_positive)

    @property
    def dim(self) -> int:
        """One."""
        return 1

    def check(self, points: Array, first_row: int) -> None:
        """Refuse a number that should be positive and is not."""
        if self.are_positive and not (points > 0).all():
            row, factor, _ = np.argwhere(backend.to_host(points <= 0))[0]
            raise ValueError(
                f"In row {first_row + row} of X, entry {self.columns[factor, 0]} is "
                f"{float(points[row, factor, 0]):g}, but it belongs to PositiveReals. Drop that "
                "row, or make this factor Euclidean(1)."
            )

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the averages; of positive numbers, the geometric ones."""
        values = backend.to_host(self.chart.forward(points))
        means = np.average(values, 0, weights)
        variances = np.average((values - means)[..., 0] ** 2, 0, weights)
        is_done = np.ones(len(means), dtype=bool)
        return Mean(self.chart.inverse(means), variances, is_done, is_done.astype(int), is_done)

    def log(self, points: Array, base_points: Array) -> Array:
        """Return the differences of the coordinates."""
        return self.chart.forward(points) - self.chart.forward(base_points)

    def exp(self, vectors: Array, base_points: Array) -> Array:
        """Add to the coordinates."""
        return self.chart.inverse(self.chart.forward(base_points) + vectors)

    def distances(self, points_a: Array, points_b: Array) -> Array:
        """Return the sizes of those differences."""
        return abs(self.log(points_a, points_b)[..., 0])
