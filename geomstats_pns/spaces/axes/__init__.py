"""Axes, which are lines with no direction, to the sphere and back."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Learner, Maps, Sample
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.linear import SphereLog
from geomstats_pns.geometry.maps import Map, forward_through, is_unit
from geomstats_pns.geometry.product import ChainMap
from geomstats_pns.geometry.sphere import tie_breaker, turn_toward
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.angles import POLE_OF_A_PLANE, are_two_angles
from geomstats_pns.spaces.axes.centers import axis_dist, axis_mean, choose_side
from geomstats_pns.spaces.places import LatLonMap
from geomstats_pns.spaces.sphere import Chained, MappedSphere
from geomstats_pns.validation import as_rows, check_directions, check_memory, column_names

_DOWN = np.array([0.0, 0, 1])


@dataclass(frozen=True, eq=False)
class AxisMap(Map):
    """Send an axis to its unit vector in the hemisphere around ``side``.

    Attributes
    ----------
    side : array, shape=[n_outputs]
        A unit vector.
    """

    side: Array

    @property
    def widths(self) -> tuple[int, int]:
        """A point is as wide as an axis."""
        return self.side.shape[0], self.side.shape[0]

    def unturned(self, rows: Array) -> Array:
        """Return a unit vector for each row, on either side."""
        return sphere.normalize(rows)

    def forward(self, rows: Array, /) -> Array:
        """Return the unit vectors on the chosen side."""
        return turn_toward(self.unturned(rows), backend.like(self.side, rows))

    def inverse(self, points: Array, /) -> Array:
        """Return unit vectors along the axes."""
        return sphere.normalize(points)

    def is_valid(self) -> bool:
        """Tell whether the side is a unit vector."""
        return self.side.shape == (self.n_outputs,) and is_unit(self.side)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        return turned_nodes(rows, self.side)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        return graph.normalize(points, self.n_outputs)


def turned_nodes(vectors: Value, side: np.ndarray) -> Value:
    """Add the nodes that give unit vectors on the side of ``side``."""
    signs = (vectors @ np.column_stack([side, tie_breaker(len(side))])).apply("Sign")
    is_opposite = (signs @ np.array([[2.0], [1.0]]) < 0).cast()
    return graph.normalize(vectors, len(side)) * (1 - 2 * is_opposite)


@dataclass(frozen=True, eq=False)
class Axes(MappedSphere):
    """Lines through the origin, measured by the acute angle between them.

    No distance depends on the side of ``chart``. Each sample is turned to a side of its own.
    """

    chart: AxisMap
    is_round: ClassVar[bool] = False
    view: ClassVar[str] = "stereonet"

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that point nowhere."""
        return check_directions(block, first_row)[0]

    def to_sphere(self, rows: Array, weights: np.ndarray | None) -> AxisMap:
        """Check training rows, and return the chart with the side that suits them."""
        return self._sided_for(self._unturned(rows), weights)

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the rows, and turn their unit vectors to the side that suits them."""
        points = self._unturned(rows)
        chart = self._sided_for(points, weights)

        def turned(block: Array, _: int) -> Array:
            return turn_toward(block, backend.like(chart.side, block))

        image = self.image.sample(in_blocks(turned, points, chart.n_outputs), weights)
        return replace(image, geometry=self, rows=rows, charts=(chart,))

    def _unturned(self, rows: Array) -> Array:
        def unturned(block: Array, first_row: int) -> Array:
            return self.chart.unturned(self.check(block, first_row))

        check_memory(32 * self.chart.n_outputs**2, "Turning these axes", "Use fewer columns.")
        return in_blocks(unturned, backend.without_gradient(rows), self.chart.n_outputs)

    def _sided_for(self, points: Array, weights: np.ndarray | None) -> AxisMap:
        rows = split(points).view(as_float64).weighted(weights)
        return replace(self.chart, side=choose_side(rows.keep_if_small(self.chart.n_outputs)))

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Return the sample turned toward a point, so that no row is over a right angle away."""
        chart = replace(self.chart, side=forward_through(sample.charts, point))
        return self._through(chart, sample.rows, sample.weights)

    def weighted(self, sample: Sample, weights: np.ndarray) -> Sample:
        """Return the sample turned to the side that suits the weighted rows."""
        return self.sample(sample.rows, weights)

    def learner(self, charts: Maps, rows: np.ndarray) -> Learner | None:
        """Choose the side again, unless the rows lie so close that every side turns them alike."""
        chart, *later = charts
        assert isinstance(chart, AxisMap)
        points = chart.forward(rows)
        if (points @ chart.side).min() > math.cos(math.pi / 4):
            return None
        span, coordinates = np.linalg.qr(points.T)
        coordinates = backend.to_backend(coordinates.T)

        def learn(weights: np.ndarray) -> Maps:
            # A stack keeps rows of no weight, so whether they form a cone is judged on all.
            side = span @ choose_side(Rows.stack(coordinates, weights))
            return replace(chart, side=turn_toward(side, chart.side)), *later

        return learn

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the Fréchet mean, for which each row counts on its nearer side."""
        (chart,) = sample.charts
        assert isinstance(chart, AxisMap)
        mean = axis_mean(sample.unit.rows, chart.side, tol / self.sphere_radius, max_iter)
        point = chart.inverse(turn_toward(mean.point, chart.side))
        return replace(mean, point=point, variance=self.sphere_radius**2 * mean.variance)

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the logarithms of the rows, each on the side of the base point."""
        base = self.chart.forward(base_point)
        log = SphereLog(base[None], float(self.sphere_radius))
        return ChainMap((replace(self.chart, side=base), log))

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the distance between the nearer sides."""
        angles = axis_dist(self.chart.unturned(rows_a), self.chart.unturned(rows_b))
        return self.sphere_radius * angles

    def unaligned(self, points: Array, rng: np.random.Generator) -> Array:
        """Flip rows at random: turned to one side, even uniform axes have a mean direction."""
        return points * rng.choice([-1, 1], (len(points), 1))

    def after(self, source: Geometry, chart: Map) -> tuple[Geometry, Map]:
        """Read two angles that lead to axes as a trend and a plunge."""
        if not isinstance(chart, LatLonMap):
            return super().after(source, chart)
        chart = PlungeMap(chart.period, chart.latitude_column, chart.period / 2)
        return Lineations(chart, source, self), chart


@dataclass(frozen=True, eq=False)
class PlungeMap(LatLonMap):
    """Trend and plunge to north, east and down. The inverse gives the end that points down."""

    def inverse(self, points: Array, /) -> Array:
        """Return trends, and plunges that are not negative."""
        return super().inverse(turn_toward(points, backend.like(_DOWN, points)))

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        return super().onnx_inverse(turned_nodes(points, _DOWN))


@dataclass(frozen=True, eq=False)
class Lineations(Chained):
    """Axes that are written as a trend and a plunge."""

    chart: PlungeMap
    view: ClassVar[str] = "stereonet"

    @property
    def globe(self) -> Map:
        """The chart."""
        return self.chart

    def format_direction(self, point: np.ndarray) -> str:
        """Write an axis as a geologist does."""
        plunge, trend = np.degrees(sphere.to_lat_lon(turn_toward(point, _DOWN)))
        return f"plunge {plunge:.1f}° toward {round(trend, 1) % 360:05.1f}°"


class AxisToSphere(Adapter):
    """Turns axes, for which ``x`` and ``-x`` are the same, into unit vectors on one side.

    Fibres, fold axes and the normals of planes are axes. A row is a vector along one, of any length
    and either sign. ``fit`` chooses a hemisphere that keeps a cluster, a girdle or a cone in one
    piece, and no result depends on the sign of any row. The inverse returns unit vectors.
    :meth:`distance` is the acute angle between two axes, in radians.

    Examples
    --------
    >>> axes = [[3, 0, 4], [0, 0, -2], [0, -3, -4]]
    >>> AxisToSphere().fit_transform(axes) + 0
    array([[0.6, 0. , 0.8],
           [0. , 0. , 1. ],
           [0. , 0.6, 0.8]])
    """

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Return the geometry of axes, and their rows."""
        names = column_names(X) or []
        if are_two_angles(names):
            raise ValueError(
                f"The columns {names} seem to be angles, and AxisToSphere takes vectors. For a "
                "trend and plunge, use make_pipeline(LatLonToSphere(), AxisToSphere()). "
                f"{POLE_OF_A_PLANE} If they are the components of vectors, pass np.asarray(X)."
            )
        rows = as_rows(X, min_columns=2, lazy=True)
        return Axes(AxisMap(np.eye(1, rows.shape[1])[0])), rows
