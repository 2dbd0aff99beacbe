"""Torus PCA: nested spheres of angles, or straight axes where those do better."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import (
    Reducer,
    chosen_components,
    most_components,
    with_score_range,
)
from geomstats_pns.learning.report import Report, summarize
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pns, keep_scores, settings_of
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces import TorusToSphere
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.spaces.torus import Torus, lost_angles
from geomstats_pns.spaces.torus.charts import (
    column_centers,
    spheres_beat_axes,
    trial_rows,
    wrapped_axes,
    wrapped_errors,
)
from geomstats_pns.spaces.torus.maps import TorusMap, WrappedMap
from geomstats_pns.validation import check_choice

# Without a count of components, the method is chosen by the errors of up to this many.
_N_LEADING = 10


class TorusPCA(Reducer):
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
    subsphere, alpha, tol, max_iter, random_state, robust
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
    _needs = ("levels",)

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
        robust: bool = False,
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
        self.robust = robust

    def _read(self, X: Any, sample_weight: Any) -> Sample:
        check_choice("method", self.method, ("auto", "sphere", "wrapped"))
        names = ("unit", "range_start", "center", "order")
        space = TorusToSphere(**{name: getattr(self, name) for name in names})
        return read_sample(X, space, sample_weight=sample_weight)

    def _solve(self, sample: Sample) -> Record:
        torus, angles = sample.geometry, sample.without_ignored()
        assert isinstance(torus, Torus)
        most = most_components(self.n_components, min(torus.dim, angles.n_rows - 1), torus.dim)
        means, spreads = column_centers(angles, torus.period, "mean")
        wrapped = WrappedMap(torus.period, means, torus.middles)
        if self.center == "gap":
            gaps, _ = column_centers(angles, torus.period, "gap")
            wrapped = replace(wrapped, centers=gaps, center="gap")
        settings = PNS(**settings_of(self))
        if chart := self._choose_chart(torus, angles, wrapped):
            record = fit_pns(torus.through(chart, angles), most, settings, self.max_iter)
            record = keep_scores(record, self.n_components, most)
        else:
            record = _fit_wrapped(angles, wrapped, most, float(spreads.sum()))
            count = chosen_components(self.n_components, most, record.variances.shares)
            record = replace(record, reduction=record.linear.truncate(count))
        name_dominant_rows(sample, spreads.sum(), means)
        return with_score_range(record, angles)

    def _choose_chart(self, torus: Torus, angles: Sample, wrapped: WrappedMap) -> TorusMap | None:
        """Return the map to the sphere, or None for wrapped PCA."""
        dim, rule = torus.dim, Rule(dim=torus.dim, **settings_of(self))
        if self.method == "wrapped":
            return None
        # None or a share may keep any number of components.
        count = int(self.n_components or 0)
        if 0 < count < dim:
            counts = range(count, count + 1)
        else:
            counts = range(1, min(dim, _N_LEADING + 1))
            if self.method == "auto":
                # A model with all its components must give back float32 angles too.
                angles = replace(angles, precision=float(np.finfo(np.float32).eps))
        chart = torus.best_chart(angles, counts.start, rule)
        if self.method == "sphere":
            if chart is None:
                raise lost_angles(dim, 'Set method="auto", which keeps every angle.')
            return chart
        if chart and spheres_beat_axes(chart, wrapped, trial_rows(angles), counts, rule):
            return chart
        return None

    @property
    def method_(self) -> str:
        """The method chosen: ``"sphere"`` or ``"wrapped"``."""
        return "wrapped" if self._record.spheres is None else "sphere"

    @property
    def center_(self) -> str:
        """The centring chosen."""
        record = self._record
        return (record.part(WrappedMap) if record.spheres is None else record.part(TorusMap)).center

    @property
    def order_(self) -> str | None:
        """The order chosen."""
        return None if self._record.spheres is None else self._record.part(TorusMap).order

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


def _fit_wrapped(angles: Sample, wrapped: WrappedMap, most: int, frechet: float) -> Record:
    (linear, variances), counts = wrapped_axes(wrapped, angles), range(1, most + 1)
    errors = partial(wrapped_errors, wrapped, linear, counts=counts)
    squares = angles.average(in_blocks(lambda rows, _: errors(rows), angles.rows, most))
    # Rows that differ only by rounding have no variance to share out.
    frechet *= frechet > LEAST_SPREAD**2
    spread = Variances(variances, variances / (variances.sum() or 1.0), np.sqrt(squares), frechet)
    return Record(angles.geometry, (wrapped,), linear, n_samples=angles.n_rows, variances=spread)
