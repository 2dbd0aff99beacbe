"""Rows of angles to the sphere and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Learner, Maps, OffSphereError, Sample
from geomstats_pns.fitting.directions import in_memory
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.sphere import circle_mean, to_range, wrap
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.angles import (
    MOST_RADIANS,
    PERIODS,
    extremes,
    period_of,
    range_middles,
    refuse_degrees,
)
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.spaces.torus.charts import (
    CENTERS,
    ORDERS,
    best_chart,
    column_centers,
    keeps_angles,
    list_charts,
    trial_rows,
)
from geomstats_pns.spaces.torus.maps import TorusMap, WrappedMap, torus_dist
from geomstats_pns.validation import (
    as_rows,
    check_choice,
    check_finite,
    check_integer,
    check_memory,
    check_weights,
    column_names,
)

MAX_ANGLES = 2047
"""The map holds square matrices of this size."""

# Trial fits only rank the variants.
_TRIAL_TOL, _TRIAL_MAX_ITER = 1e-6, 200

_N_MULTIPLES = 6


@dataclass(frozen=True, eq=False)
class Torus(Geometry):
    """Rows of angles, measured by their wrapped differences in radians.

    ``period`` is a full turn, and angles are given back within half a turn of their ``middles``.
    The last four fields steer the choice of a map to the sphere, as in :class:`TorusToSphere`.
    """

    period: float
    middles: np.ndarray
    is_unit_given: bool
    center: str = "auto"
    order: str = "auto"
    n_components: int = 1
    subsphere: str | Sequence[str] = "auto"
    view: ClassVar[str] = "torus"
    usual_method: ClassVar[str] = "Wrapped PCA"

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

    def is_valid(self) -> bool:
        """Tell whether the unit is a known one."""
        return self.period in PERIODS.values()

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the angles, and hold them in memory."""
        _check_size(rows)
        return super().sample(rows, weights)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the circular mean of each column."""
        radians = wrap(sample.rows * (math.tau / self.period))
        means, are_unique = circle_mean(radians.T, sample.weights)
        point = to_range(means, self.period, self.middles)
        squares = backend.squared_norms(self.log(sample.rows, point))
        return Mean(point, float(sample.average(squares)), are_unique.all())

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the wrapped differences."""
        return WrappedMap(self.period, base_point, self.middles)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the wrapped differences."""
        return torus_dist(rows_a, rows_b, self.period)

    def best_chart(self, angles: Sample, n_components: int, rule: Rule) -> TorusMap | None:
        """Return the variant with the least error on the torus, of those that lose no angle."""
        with backend.undisturbed():
            charts = list_charts(angles, self.period, self.middles, self.center, self.order)
            charts = [each for each in charts if keeps_angles(each, angles.rows, angles.precision)]
            return best_chart(charts, trial_rows(angles), n_components, rule) if charts else None

    def to_sphere(self, rows: Array, weights: np.ndarray | None) -> Map:
        """Return the map that suits PNS of these angles, or refuse angles that every map loses."""
        return self._chart_for(self.sample(rows, weights))

    def on_sphere(self, sample: Sample, method: str) -> Sample:
        """Choose the map only now, since that is slow, and since it may lose angles."""
        return self.through(self._chart_for(sample), sample)

    def through(self, chart: TorusMap, sample: Sample) -> Sample:
        """Return the sample with its image under a map to the sphere."""
        points = in_blocks(lambda block, _: chart.forward(block), sample.rows, chart.n_outputs)
        directions = Sphere(chart.n_outputs).sample(points, sample.weights).directions
        return replace(sample, charts=(chart,), directions=directions)

    def _chart_for(self, sample: Sample) -> TorusMap:
        chart = self.best_chart(sample.without_ignored(), self.n_components, self._trial_rule())
        if chart is None:
            raise lost_angles(self.dim, "Use TorusPCA, which keeps every angle.")
        return chart

    def _trial_rule(self) -> Rule:
        return Rule(self.subsphere, self.dim, 0.05, _TRIAL_TOL, _TRIAL_MAX_ITER, 0)

    def learner(self, charts: Maps, rows: np.ndarray) -> Learner:
        """Centre the angles again. They keep their order, so that axes of the sphere compare."""
        chart, *later = charts
        assert isinstance(chart, TorusMap)
        kinds, rule = CENTERS if self.center == "auto" else (self.center,), self._trial_rule()

        def learn(weights: np.ndarray) -> Maps:
            angles = Sample(self, backend.to_backend(rows), weights=weights).without_ignored()
            variants = [
                replace(chart, centers=column_centers(angles, self.period, kind)[0], center=kind)
                for kind in kinds
            ]
            return best_chart(variants, trial_rows(angles), self.n_components, rule), *later

        return learn

    def uniformity(self, rows: np.ndarray) -> float:
        """Join Rayleigh's tests of each angle's multiples, and of pairs' sums and differences."""
        phases, pairs = np.exp(2j * np.pi * rows / self.period), np.triu_indices(self.dim, 1)
        multiples = [(phases**degree).sum(axis=0) for degree in range(1, _N_MULTIPLES + 1)]
        products = [(phases.T @ others)[pairs] for others in (phases, phases.conj())]
        sums = np.concatenate([*multiples, *products])
        return min(1.0, len(sums) * float(np.exp(-(abs(sums).max() ** 2) / len(phases))))

    @property
    def angle_ranges(self) -> tuple[float, np.ndarray]:
        """A full turn, and the middle of each angle's range."""
        return self.period, self.middles

    @property
    def is_in_degrees(self) -> bool:
        """Whether the angles are."""
        return self.period == PERIODS["degrees"]


def lost_angles(n_angles: int, remedy: str) -> OffSphereError:
    """Return the error for angles that no map to the sphere can keep."""
    return OffSphereError(
        f"These {n_angles} angles are so widely spread that some rows land on a pole of the "
        f"sphere, where their angles are lost to rounding. {remedy}"
    )


def _check_size(rows: Array) -> None:
    if rows.shape[1] > MAX_ANGLES:
        raise ValueError(f"X has {rows.shape[1]} angles a row; the most is {MAX_ANGLES}.")
    # A circular mean sorts its whole column.
    check_memory(24 * rows.shape[0] * rows.shape[1], "Centring these angles", "Fit on fewer rows.")


def _check_angles(angles: Array, first_row: int, is_unit_given: bool, names: Any) -> None:
    """Refuse NaN and, unless their unit was given, angles that look like degrees."""
    if is_unit_given or not len(angles):
        check_finite(angles, first_row)
        return
    if abs(backend.without_gradient(angles)).max() <= MOST_RADIANS:
        return
    check_finite(angles, first_row)
    refuse_degrees(backend.to_host(angles), first_row, names)


class TorusToSphere(Adapter):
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

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Check the angles, and return their geometry and their rows."""
        period = period_of(self.unit, "radians")
        check_choice("center", self.center, ("auto", *CENTERS))
        check_choice("order", self.order, ("auto", *ORDERS))
        _check_size(rows := as_rows(X, lazy=True))
        angles, is_unit_given = in_memory(rows), self.unit is not None
        _check_angles(angles, 0, is_unit_given, column_names(X))
        weights = check_weights(sample_weight, len(angles))
        low, high = extremes(angles if weights is None else angles[weights > 0])
        middles = range_middles(low, high, period, self.range_start)
        count = check_integer("n_components", self.n_components, 1, len(middles))
        options = self.center, self.order, count, self.subsphere
        return Torus(period, middles, is_unit_given, *options), rows

    @property
    def center_(self) -> str:
        """The centring chosen."""
        return self._record.part(TorusMap).center

    @property
    def order_(self) -> str:
        """The order chosen."""
        return self._record.part(TorusMap).order
