"""Torus PCA: nested spheres of angles, or straight axes where those do better."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.geometry.torus import TorusSpheres, WrappedMap
from geomstats_pns.learning.component_count import chosen_components, most_components
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.score_range import with_score_range
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pns
from geomstats_pns.learning.summary import summarize
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.samples import read_sample
from geomstats_pns.spaces.torus import AngleTransformer, Torus, lost_angles
from geomstats_pns.spaces.torus_charts import Angles, Chart, column_centers, trial_rows
from geomstats_pns.spaces.wrapped import fit_axes, spheres_beat_axes
from geomstats_pns.validation import as_floats, check_choice

# Without a count of components, the method is chosen by the errors of up to this many.
_N_LEADING = 10


class TorusPCA(AngleTransformer, Reducer):
    """Principal components of angles: angles in, angles out.

    There are two methods. That of Eltzner, Huckemann and Mardia (2018) is :class:`TorusToSphere`
    followed by :class:`PNS`, and can follow a bent curve. Wrapped PCA is PCA of the differences
    from the circular means, and suits many angles. By default, held-out error on the torus chooses.
    Reconstructions come in the unit and range of the data. Scores and errors are in radians.

    Parameters
    ----------
    n_components : int or float, optional
        How many scores to keep, as in :class:`PNS`. The model is chosen for this many, if it is
        an integer below the number of angles, and otherwise for the leading components.
    method : {"auto", "sphere", "wrapped"}, default="auto"
        ``"auto"`` takes the sphere where it loses no angle and is clearly the better.
    unit, range_start, center, order
        As in :class:`TorusToSphere`. Wrapped PCA has no order, and centres on the means unless
        ``center="gap"``.
    subsphere, alpha, tol, max_iter, random_state
        As in :class:`PNS`.

    Attributes
    ----------
    center_, order_ : str
        The variant chosen. ``order_`` is None for wrapped PCA.
    variance_ : float
        Mean squared distance on the torus from the training rows to their Fréchet mean.
    n_components_, n_iter_ : int
        As in :class:`PNS`.

    Examples
    --------
    >>> import numpy as np
    >>> turn = np.linspace(-60, 60, 50)
    >>> angles = np.column_stack([turn, 180 + turn / 2]) % 360
    >>> model = TorusPCA(1, unit="degrees").fit(angles)
    >>> model.transform(angles).shape, bool(model.residual_variance_ratio_[0] < 0.001)
    ((50, 1), True)
    """

    _takes_sparse = False

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        method: str = "auto",
        unit: str | None = None,
        range_start: float | None = None,
        center: str = "auto",
        order: str = "auto",
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.unit = unit
        self.range_start = range_start
        self.center = center
        self.order = order
        self.subsphere = subsphere
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Choose the method, and fit it.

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
        self : TorusPCA
        """
        check_choice("method", self.method, ("auto", "sphere", "wrapped"))
        angles, precision = self._read_sample(X, 2, sample_weight)
        (n_rows, dim), (period, middles) = angles.rows.shape, self._range(angles)
        most = most_components(self.n_components, min(dim, n_rows - 1), dim)
        names = ("subsphere", "alpha", "tol", "max_iter", "random_state")
        options = {name: getattr(self, name) for name in names}
        rule = Rule(dim=dim, **options)
        means, spreads = column_centers(angles, period, "mean")
        centers = column_centers(angles, period, "gap")[0] if self.center == "gap" else means
        wrapped = WrappedMap(period, centers, middles)

        torus = Torus(period, middles, self.unit is not None)
        if chart := self._choose_chart(angles, precision, wrapped, rule):
            record = _fit_sphere(torus, chart, angles, PNS(**options), most)
        else:
            record = _fit_wrapped(torus, wrapped, angles, most, float(spreads.sum()))
            center = "gap" if self.center == "gap" else "mean"
            record = replace(record, chosen={"center": center, "order": None})
        given = None if sample_weight is None else backend.to_host(as_floats(sample_weight))
        kept = Sample(torus, angles.rows, weights=angles.weights)
        name_dominant_rows(
            kept, spreads.sum(), means, None if given is None else given.nonzero()[0]
        )
        model: Any = record.maps[0]
        count = chosen_components(self.n_components, most, record.variances.shares)
        return self._commit(
            X, with_score_range(record.ending_with(model.truncate(count)), angles.rows)
        )

    def _choose_chart(
        self, angles: Angles, precision: float, wrapped: WrappedMap, rule: Rule
    ) -> Chart | None:
        """Return the map to the sphere, or None for wrapped PCA."""
        if self.method == "wrapped":
            return None
        dim = angles.rows.shape[1]
        # None or a share may keep any number of components.
        count = int(self.n_components or 0)
        if 0 < count < dim:
            counts = range(count, count + 1)
        else:
            counts = range(1, min(dim, _N_LEADING + 1))
            if self.method == "auto":
                # A model with all its components must give back float32 angles too.
                precision = float(np.finfo(np.float32).eps)
        chart = self._best_chart(angles, precision, counts.start, rule)
        if self.method == "sphere":
            if chart is None:
                raise lost_angles(dim, 'Set method="auto", which keeps every angle.')
            return chart
        if chart and spheres_beat_axes(chart.torus, wrapped, trial_rows(angles), counts, rule):
            return chart
        return None

    @property
    def method_(self) -> str:
        """The method chosen: ``"sphere"`` or ``"wrapped"``."""
        return "wrapped" if self._record.spheres is None else "sphere"

    @property
    def mean_(self) -> Array:
        """The angles whose scores are all zero."""
        return backend.to_backend(self._record.inverse(np.zeros(self.n_components_)))

    @property
    def variance_(self) -> float:
        """Mean squared distance on the torus from the training rows to their Fréchet mean."""
        return self._record.variances.frechet

    @property
    def residual_variance_ratio_(self) -> Array:
        """Share of ``variance_`` that 1, 2, ... components leave."""
        errors = self._record.variances.errors[: self.n_components_]
        return backend.to_backend(errors**2 / max(self.variance_, np.finfo(float).eps))

    @property
    def levels_(self) -> pd.DataFrame:
        """A row for each step down, from the full sphere to the circle. Wrapped PCA has none."""
        return self._record.level_table()

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        title = f"Torus PCA of {self.n_samples_} rows of {self.n_features_in_} angles"
        method = f"Nested spheres, with center={self.center_!r} and order={self.order_!r}"
        if self.method_ == "wrapped":
            method = f"PCA of wrapped differences, with center={self.center_!r}"
        note = f"{method}. Errors are measured on the torus."
        report = summarize(title, self._record, self.n_components_)
        return Report(title, [note, *report.parts])


def _fit_sphere(torus: Torus, chart: Chart, angles: Angles, pns: PNS, most: int) -> Record:
    points = in_blocks(
        lambda block, _: chart.torus.forward(block), angles.rows, chart.torus.n_outputs
    )
    directions = read_sample(points, None, sample_weight=angles.weights).directions
    sample = Sample(torus, angles.rows, (chart.torus,), directions, angles.weights)
    record = fit_pns(sample, most, pns, pns.max_iter)
    model = TorusSpheres(chart.torus, record.nested_spheres)
    return replace(record, maps=(model,), chosen={"center": chart.center, "order": chart.order})


def _fit_wrapped(
    torus: Torus, wrapped: WrappedMap, angles: Angles, most: int, frechet: float
) -> Record:
    model, variances = fit_axes(wrapped, angles)
    squares = in_blocks(
        lambda rows, _: model.squared_errors(rows, range(1, most + 1)), angles.rows, most
    )
    errors, total = np.sqrt(angles.average(squares)), variances.sum()
    # Rows that differ only by rounding have no variance to share out.
    spread = Variances(
        variances, variances / (total or 1.0), errors, frechet * (frechet > LEAST_SPREAD**2)
    )
    return Record(torus, (model,), n_samples=len(angles.rows), variances=spread)
