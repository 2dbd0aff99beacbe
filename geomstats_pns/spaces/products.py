"""The geometry of a product, whose factors are ordinary geometries, and that of single numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Copies, Geometry, Sample
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.geometry.linear import NumberMap
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.product import ProductMap, counts_up
from geomstats_pns.validation import as_points, check_finite

_LEAST_POSITIVE = 1e-12


@dataclass(frozen=True, eq=False)
class Numbers(Geometry):
    """A single number: a positive one, which is measured by its logarithm, or any."""

    are_positive: bool
    shape: ClassVar[tuple[int, ...]] = (1,)
    dim: ClassVar[int] = 1
    is_euclidean: ClassVar[bool] = True

    @property
    def view(self) -> str:
        """Changes of a positive number are shown as ratios."""
        return "ratios" if self.are_positive else "numbers"

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Lift numbers that should be positive to just above zero, as geomstats does."""
        return np.where(rows > 0, rows, _LEAST_POSITIVE) if self.are_positive else rows

    def check_copies(self, points: Array, first_row: int, columns: np.ndarray) -> None:
        """Refuse a number that should be positive and is not."""
        if self.are_positive and not (points > 0).all():
            row, factor, _ = np.argwhere(backend.to_host(points <= 0))[0]
            raise ValueError(
                f"In row {first_row + row} of X, entry {columns[factor, 0]} is "
                f"{float(points[row, factor, 0]):g}, but it belongs to PositiveReals. Drop that "
                "row, or make this factor Euclidean(1)."
            )

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the mean of one copy."""
        return self.means(sample.rows[:, None], sample.weights).only()

    def means(self, points: Array, weights: np.ndarray | None) -> Mean:
        """Return the averages; of positive numbers, the geometric ones."""
        chart = NumberMap(1, self.are_positive)
        values = backend.to_host(chart.forward(points))
        means = np.average(values, 0, weights)
        variances = np.average((values - means)[..., 0] ** 2, 0, weights)
        is_done = np.ones(len(means), dtype=bool)
        return Mean(chart.inverse(means), variances, is_done, is_done.astype(int), is_done)

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the differences of the coordinates, for any count of numbers."""
        chart = NumberMap(len(base_point), self.are_positive)
        return replace(chart, origin=chart.forward(base_point))

    def log_maps(self, base_points: np.ndarray) -> list[Map]:
        """Return one map for all the numbers."""
        return [self.log_map(base_points.ravel())]

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the size of the difference of the coordinates."""
        chart = NumberMap(1, self.are_positive)
        return abs(chart.forward(rows_a) - chart.forward(rows_b))[..., 0]


@dataclass(frozen=True, eq=False)
class Product(Geometry):
    """Points of several factors, joined in a row. Their weighted distances add in squares."""

    stacks: tuple[Copies, ...]
    point_shape: tuple[int, ...]
    view: ClassVar[str] = "factors"

    @classmethod
    def of(cls, factors: list[tuple[Geometry, float]], shape: tuple[int, ...] | None) -> Product:
        """Join weighted geometries, in the order of their columns. Like ones form a stack."""
        kinds: dict[Any, list[int]] = {}
        names = {id(geometry): geometry for geometry, _ in factors}
        # geomstats' metrics take one batch axis, which the rows need.
        keys = {key: repr(each) for key, each in names.items() if not each.runs_metric}
        for index, (geometry, _) in enumerate(factors):
            kinds.setdefault(keys.get(id(geometry), index), []).append(index)
        starts = np.cumsum([0, *(geometry.width for geometry, _ in factors)])
        weights, stacks = np.array([weight for _, weight in factors]), []
        for indices in kinds.values():
            geometry = factors[indices[0]][0]
            columns = starts[indices, None] + np.arange(geometry.width)
            stacks.append(Copies(geometry, columns, weights[indices]))
        return cls(tuple(stacks), tuple(map(int, shape or starts[-1:])))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one point."""
        return self.point_shape

    @property
    def factors(self) -> tuple[Copies, ...]:
        """The stacks."""
        return self.stacks

    @property
    def dim(self) -> int:
        """The sum of the factors' dimensions."""
        return sum(len(stack.columns) * stack.geometry.dim for stack in self.stacks)

    @property
    def runs_metric(self) -> bool:
        """Whether any factor does."""
        return any(stack.geometry.runs_metric for stack in self.stacks)

    @property
    def is_euclidean(self) -> bool:
        """Whether every factor is."""
        return all(stack.geometry.is_euclidean for stack in self.stacks)

    @property
    def has_nearest(self) -> bool:
        """Whether every factor has, without a call of geomstats."""
        return not self.runs_metric and all(stack.geometry.has_nearest for stack in self.stacks)

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with each factor's columns moved to that factor."""
        moved = np.empty_like(rows)
        for stack in self.stacks:
            moved[:, stack.columns] = stack.geometry.nearest(stack.points(rows))
        return moved

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.concatenate([stack.columns.ravel() for stack in self.stacks])

    def is_valid(self) -> bool:
        """Tell whether each column belongs to one factor."""
        return counts_up(np.sort(self._columns), self.width)

    def read(self, X: Any) -> Array:
        """Return points, in their own shape or flat, as flat rows."""
        remedy = "For a list of spaces, flatten the points of each, and join them with np.hstack."
        return as_points(X, self.shape, "product", remedy)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are not points of every factor."""
        check_finite(block, first_row)
        for stack in self.stacks:
            points = stack.points(backend.without_gradient(block))
            stack.geometry.check_copies(points, first_row, stack.columns)
        return block

    def name_slips(self, rows: Array, weights: np.ndarray | None) -> None:
        """Warn of the slips in each factor of a kind that has any."""
        for stack in self.stacks:
            if type(stack.geometry).name_slips is not Geometry.name_slips:
                for columns in stack.columns:
                    stack.geometry.name_slips(rows[:, columns], weights)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the point that joins the factors' own Fréchet means."""
        point, variance, means = np.empty(self.width), 0.0, []
        for stack in self.stacks:
            means.append(stack.geometry.means(stack.points(sample.rows), sample.weights))
            point[stack.columns] = means[-1].point
            variance += float(stack.weights**2 @ means[-1].variance)
        is_unique = all(mean.is_unique.all() for mean in means)
        n_iter = int(max(mean.n_iter.max() for mean in means))
        return Mean(point, variance, is_unique, n_iter, all(mean.converged.all() for mean in means))

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the factors' weighted logarithms, in the order of the factors."""
        parts = [stack.geometry.log_maps(stack.points(base_point)) for stack in self.stacks]
        joined = side_by_side(self.stacks, parts)
        if len(self.stacks) == 1:
            return joined
        starts = _for_each_output([stack.columns[:, 0] for stack in self.stacks], parts)
        order = np.argsort(starts, kind="stable")
        return replace(joined, order=order, back=np.argsort(order))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the factors' weighted distances."""
        found = [
            stack.geometry.distance(stack.points(rows_a), stack.points(rows_b))
            * backend.like(stack.weights, rows_a)
            for stack in self.stacks
        ]
        return backend.norms(backend.namespace(rows_a).concatenate(found, -1))


def side_by_side(stacks: Sequence[Copies], parts: list[list[Map]]) -> ProductMap:
    """Join the maps of each stack's copies, and weight what they return."""
    columns = np.concatenate([stack.columns.ravel() for stack in stacks])
    weights = _for_each_output([stack.weights for stack in stacks], parts)
    return ProductMap(tuple(chain(*parts)), columns, np.argsort(columns), weights)


def _for_each_output(values: list[np.ndarray], parts: list[list[Map]]) -> np.ndarray:
    """Repeat each copy's value as often as it has outputs."""
    counts = (sum(each.n_outputs for each in maps) for maps in parts)
    pairs = zip(values, counts, strict=True)
    return np.concatenate([each.repeat(count // len(each)) for each, count in pairs])
