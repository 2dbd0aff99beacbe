"""Axes, which are lines with no direction, to the sphere and back."""

import math
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Learner, Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.axes import AxisMap, axis_dist, turn_toward
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.axis_mean import axis_mean
from geomstats_pns.spaces.axis_sides import choose_side
from geomstats_pns.spaces.headers import are_two_angles
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import (
    as_rows,
    check_directions,
    check_ids,
    check_memory,
    check_weights,
    column_names,
)


@dataclass(frozen=True, eq=False)
class Axes(MappedSphere):
    """Lines through the origin, measured by the acute angle between them."""

    chart: AxisMap

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that point nowhere."""
        return check_directions(block, first_row)[0]

    def sided_for(self, rows: Array, weights: np.ndarray | None = None) -> Self:
        """Check training rows, and return the geometry whose chart has the side that suits them."""
        check_memory(32 * self.chart.n_outputs**2, "Turning these axes", "Use fewer columns.")
        points = split(rows).then(self._unturned).weighted(weights)
        return self._sided(choose_side(points.keep_if_small(self.chart.n_outputs)))

    def _unturned(self, block: Block) -> Block:
        rows = as_float64(self.check(block.points, block.positions[0]))
        return block.with_points(self.chart.unturned(rows))

    def _sided(self, side: np.ndarray) -> Self:
        return replace(self, chart=replace(self.chart, side=side))

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Return the sample turned toward a point, so that no row is over a right angle away."""
        return self._sided(self.chart.forward(point))._resampled(sample.rows, sample.weights)

    def weighted(self, sample: Sample, weights: np.ndarray) -> Sample:
        """Return the sample turned to the side that suits the weighted rows."""
        return self.sided_for(sample.rows, weights)._resampled(sample.rows, weights)

    def learner(self, chart: AxisMap, rows: np.ndarray) -> Learner | None:
        """Choose the side again, unless the rows lie so close that every side turns them alike."""
        points = chart.forward(rows)
        if (points @ chart.side).min() > math.cos(math.pi / 4):
            return None
        span, coordinates = np.linalg.qr(points.T)
        coordinates = backend.to_backend(coordinates.T)

        def learn(weights: np.ndarray) -> AxisMap:
            # A stack keeps rows of no weight, so whether they form a cone is judged on all.
            side = span @ choose_side(Rows.stack(coordinates, weights))
            return replace(chart, side=turn_toward(side, chart.side))

        return learn

    def _resampled(self, rows: Array, weights: np.ndarray | None) -> Sample:
        sample = self.sample(rows)
        return sample if weights is None else super().weighted(sample, weights)

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the Fréchet mean, for which each row counts on its nearer side."""
        rows, n_rows = sample.on_sphere("The mean").rows, sample.n_rows
        check_memory(n_rows * (16 * self.width + 500), "The mean of these axes", "Use fewer rows.")
        points = backend.to_host(rows.gather(attrgetter("points")))
        weights = (np.ones(n_rows) if rows.weights is None else rows.weights) / n_rows
        mean = axis_mean(points, weights, self.chart.side, tol / self.sphere_radius, max_iter)
        point = self.chart.inverse(turn_toward(mean.point, self.chart.side))
        return replace(mean, point=point, variance=self.sphere_radius**2 * mean.variance)

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the logarithms of the rows, each on the side of the base point."""
        base = backend.like(self.chart.forward(base_point), rows)
        return self.sphere_radius * sphere.log(turn_toward(self.chart.unturned(rows), base), base)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Walk along great circles, and map back."""
        return super().exp(vectors / self.sphere_radius, base_point)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the distance between the nearer sides."""
        return self.sphere_radius * axis_dist(
            self.chart.unturned(rows_a), self.chart.unturned(rows_b)
        )


class AxisToSphere(Adapter):
    """Turns axes, for which ``x`` and ``-x`` are the same, into unit vectors on one side.

    Fibres, fold axes and the normals of planes are axes. ``fit`` chooses a hemisphere that keeps
    a cluster, a girdle or a cone in one piece, and no result depends on the sign of any row. The
    inverse returns unit vectors. :meth:`distance` is the acute angle between two axes, in radians.

    Examples
    --------
    >>> axes = [[3, 0, 4], [0, 0, -2], [0, -3, -4]]
    >>> AxisToSphere().fit_transform(axes) + 0
    array([[0.6, 0. , 0.8],
           [0. , 0. , 1. ],
           [0. , 0.6, 0.8]])
    """

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Choose the side that the axes are turned to.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            A vector along each axis, of any length and either sign.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : AxisToSphere
        """
        names = column_names(X) or []
        if are_two_angles(names):
            raise ValueError(
                f"The columns {names} seem to be angles, and AxisToSphere takes vectors. Turn a "
                "trend and plunge into those with LatLonToSphere().fit_transform; the pole of a "
                "plane has the trend dipdir + 180 and the plunge 90 - dip. If they are the "
                "components of vectors, pass np.asarray(X)."
            )
        rows = as_rows(X, min_columns=2, lazy=True)
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, rows.shape[0])
        geometry = Axes(AxisMap(np.eye(1, rows.shape[1])[0])).sided_for(rows, weights)
        return self._commit(X, Record(geometry, (geometry.chart,)))
