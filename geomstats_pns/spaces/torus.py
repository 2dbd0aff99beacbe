"""Rows of angles to the sphere and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer
from geomstats_pns.core.geometry import Geometry, Learner, Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import in_memory
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.geometry.circle import circle_mean, wrap
from geomstats_pns.geometry.torus import TorusMap, WrappedMap, to_range, torus_dist
from geomstats_pns.spaces import torus_charts, units
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.torus_charts import Angles, Chart, best_chart, keeps_angles
from geomstats_pns.validation import (
    as_rows,
    check_choice,
    check_finite,
    check_ids,
    check_integer,
    check_memory,
    check_weights,
    column_names,
)

MAX_ANGLES = 2047
"""The map holds square matrices of this size."""

# Trial fits only rank the variants.
_TRIAL_TOL, _TRIAL_MAX_ITER = 1e-6, 200


@dataclass(frozen=True, eq=False)
class Torus(Geometry):
    """Rows of angles, measured by their wrapped differences in radians.

    ``period`` is a full turn, and angles are given back within half a turn of their ``middles``.
    """

    period: float
    middles: np.ndarray
    is_unit_given: bool

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a row."""
        return self.middles.shape

    @property
    def dim(self) -> int:
        """The number of angles."""
        return len(self.middles)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse NaN and, unless their unit was given, angles that look like degrees."""
        _check_angles(block, first_row, self.is_unit_given, names)
        return block

    def sample(self, rows: Array, names: Any = None) -> Sample:
        """Check the angles, and hold them in memory."""
        return Sample(self, self.check(_in_memory(rows), 0, names))

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the circular mean of each column."""
        radians = wrap(sample.rows * (math.tau / self.period))
        means, are_unique = circle_mean(radians.T, sample.weights)
        point = to_range(means, self.period, self.middles)
        squares = backend.to_host(backend.squared_norms(self.log(sample.rows, point)))
        return Mean(point, float(np.average(squares, weights=sample.weights)), are_unique.all())

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the wrapped differences."""
        return WrappedMap(self.period, base_point, self.middles).forward(rows)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return the angles that lie these radians from the base point."""
        return WrappedMap(self.period, base_point, self.middles).inverse(vectors)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the wrapped differences."""
        return torus_dist(rows_a, rows_b, self.period)


class AngleTransformer(MapTransformer):
    """A transformer of rows of angles: how it reads them, and how it chooses its map."""

    unit: str | None
    range_start: float | None
    center: str
    order: str

    def _read_sample(
        self, X: Any, min_rows: int = 1, sample_weight: Any = None
    ) -> tuple[Angles, float]:
        """Return the rows that have a weight, and the precision of ``X``."""
        units.period_of(self.unit, "radians")
        check_choice("center", self.center, ("auto", *torus_charts.CENTERS))
        check_choice("order", self.order, ("auto", *torus_charts.ORDERS))
        rows = as_rows(X, min_rows=min_rows, lazy=True)
        if rows.shape[1] > MAX_ANGLES:
            raise ValueError(f"X has {rows.shape[1]} angles a row; the most is {MAX_ANGLES}.")
        angles = _in_memory(rows)
        _check_angles(angles, 0, self.unit is not None, column_names(X))
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, len(angles), min_rows=min_rows)
        kept = Angles(angles) if weights is None else Angles(angles, weights).take(weights > 0)
        return kept, float(backend.finfo(rows).eps)

    def _range(self, angles: Angles) -> tuple[float, np.ndarray]:
        """Return a full turn, and the middle of the turn that each column is written in."""
        period = units.period_of(self.unit, "radians")
        low, high = units.extremes(angles.rows)
        return period, units.range_middles(low, high, period, self.range_start)

    def _best_chart(
        self, angles: Angles, precision: float, n_components: int, rule: Rule
    ) -> Chart | None:
        """Return the variant with the least error on the torus, of those that lose no angle."""
        with backend.undisturbed():
            charts = torus_charts.list_charts(angles, *self._range(angles), self.center, self.order)
            charts = [each for each in charts if keeps_angles(each.torus, angles.rows, precision)]
            sample = torus_charts.trial_rows(angles)
            return best_chart(charts, sample, n_components, rule) if charts else None

    @property
    def center_(self) -> str:
        """The centring chosen."""
        return self._record.chosen["center"]

    @property
    def order_(self) -> str | None:
        """The order chosen."""
        return self._record.chosen["order"]


class LostAnglesError(ValueError):
    """No map to the sphere keeps these angles."""


def lost_angles(n_angles: int, remedy: str) -> LostAnglesError:
    """Return the error for angles that no map to the sphere can keep."""
    return LostAnglesError(
        f"These {n_angles} angles are so widely spread that some rows land on a pole of the "
        f"sphere, where their angles are lost to rounding. {remedy}"
    )


def _in_memory(rows: Array) -> Array:
    # A circular mean sorts its whole column.
    check_memory(24 * rows.shape[0] * rows.shape[1], "Centring these angles", "Fit on fewer rows.")
    return in_memory(rows)


def _check_angles(angles: Array, first_row: int, is_unit_given: bool, names: Any) -> None:
    """Refuse NaN and, unless their unit was given, angles that look like degrees."""
    if is_unit_given or not len(angles):
        check_finite(angles, first_row)
        return
    if abs(backend.without_gradient(angles)).max() <= units.MOST_RADIANS:
        return
    check_finite(angles, first_row)
    units.refuse_degrees(backend.to_host(angles), first_row, names)


class TorusToSphere(AngleTransformer, Adapter):
    """Turns ``p`` angles into a point of the ``p``-sphere (Eltzner, Huckemann and Mardia 2018).

    The angles are centred and ordered by spread. The last becomes a longitude, and the others,
    halved, become latitudes. Which centring and order suit PNS depends on the data, so by default
    ``fit`` tries all four and keeps the one with the least error on the torus. The inverse returns
    angles in the unit and range seen in ``fit``. :meth:`distance` is the length of the wrapped
    differences, in radians.

    The map squeezes the torus towards the sphere's poles. ``fit`` refuses angles that are so many
    and so widely spread that rounding would lose some: :class:`TorusPCA` takes those.

    Parameters
    ----------
    unit : {"radians", "degrees"}, optional
        By default radians, but values past 2 pi are then refused, since they look like degrees.
    range_start : float, optional
        The inverse returns angles in the turn that starts here, such as -180 or 0. By default each
        column follows its data.
    center : {"auto", "mean", "gap"}, default="auto"
        Centre each angle on its circular mean, or opposite its widest gap.
    order : {"auto", "widest_last", "widest_first"}, default="auto"
        Where the angle of widest spread goes.
    n_components : int, default=1
        The variants are compared by their error with this many PNS components.
    subsphere : str or list, default="auto"
        The rule of those trial fits, as in :class:`PNS`.

    Attributes
    ----------
    center_, order_ : str
        The variant chosen.

    Examples
    --------
    >>> angles = [[350.0, 60.0], [10.0, 70.0], [30.0, 95.0], [340.0, 50.0]]
    >>> adapter = TorusToSphere(unit="degrees").fit(angles)
    >>> points = adapter.transform(angles)
    >>> points.shape
    (4, 3)
    >>> adapter.inverse_transform(points[:2]).round(6)
    array([[350.,  60.],
           [ 10.,  70.]])
    """

    def __init__(
        self,
        unit: str | None = None,
        *,
        range_start: float | None = None,
        center: str = "auto",
        order: str = "auto",
        n_components: int = 1,
        subsphere: str | Sequence[str] = "auto",
    ) -> None:
        self.unit = unit
        self.range_start = range_start
        self.center = center
        self.order = order
        self.n_components = n_components
        self.subsphere = subsphere

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Choose the centre of each angle, and their order.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_angles]
            Angles in any range.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : TorusToSphere
        """
        angles, precision = self._read_sample(X, sample_weight=sample_weight)
        dim = angles.rows.shape[1]
        count = check_integer("n_components", self.n_components, 1, dim)
        if (chart := self._best_chart(angles, precision, count, self._trial_rule(dim))) is None:
            raise lost_angles(dim, "Use TorusPCA, which keeps every angle.")
        torus = Torus(chart.torus.period, chart.torus.middles, self.unit is not None)
        chosen = {"center": chart.center, "order": chart.order}
        return self._commit(X, Record(torus, (chart.torus,), chosen=chosen))

    def _trial_rule(self, dim: int) -> Rule:
        return Rule(self.subsphere, dim, 0.05, _TRIAL_TOL, _TRIAL_MAX_ITER, 0)

    def _learner(self, chart: TorusMap, rows: np.ndarray) -> Learner:
        """Centre the angles again. They keep their order, so that axes of the sphere compare."""
        kinds = torus_charts.CENTERS if self.center == "auto" else (self.center,)
        rule, order = self._trial_rule(chart.n_inputs), self._record.chosen["order"]

        def learn(weights: np.ndarray) -> TorusMap:
            angles, charts = Angles(backend.to_backend(rows), weights).take(weights > 0), []
            for kind in kinds:
                centers, _ = torus_charts.column_centers(angles, chart.period, kind)
                charts.append(Chart(kind, order, replace(chart, centers=centers)))
            sample = torus_charts.trial_rows(angles)
            return best_chart(charts, sample, self.n_components, rule).torus

        return learn

    def _geometry_of(self, X: Any, sample_weight: Any) -> Geometry:
        # The torus needs no map to the sphere, which is slow to choose and may lose angles.
        angles, _ = self._read_sample(X, sample_weight=sample_weight)
        return Torus(*self._range(angles), self.unit is not None)
