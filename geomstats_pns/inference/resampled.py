"""A fit beside its resamples, in the terms of the user's own rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.core.models import record_of
from geomstats_pns.core.record import Record
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import Map, backward_through, forward_through
from geomstats_pns.inference.refits import Refits, Source, refit
from geomstats_pns.inference.regions import Calibration, Ellipsoid
from geomstats_pns.inference.resamples import Resamples, count_independent
from geomstats_pns.learning.pns import PNS
from geomstats_pns.validation import check_integer, read_direction

MOST_TURN = 30.0
"""A mode that may turn by more degrees than this is on its way to being another."""

_N_STOPS = 61
_MOST_ROWS_DRAWN, _MOST_ENTRIES = 5000, 2**22


@dataclass(frozen=True, eq=False)
class Resampled:
    """What the table, the text and the pictures of a bootstrap are made from."""

    model: Any
    """The estimator, fitted to all rows."""
    geometry: Geometry
    """That of the user's rows."""
    adapter: tuple[Map, ...]
    """What takes those rows to the estimator's."""
    rows: np.ndarray
    """Some of the user's flat rows, for pictures."""
    refits: Refits
    resamples: Resamples
    calibration: Calibration
    n_independent: float | None
    """If the rows or groups are a series, how many independent ones they are worth."""

    @classmethod
    def of(
        cls, model: Any, source: Source, resamples: Resamples, calibration: Calibration
    ) -> Resampled:
        """Fit the resamples of the source's rows."""
        geometry, refits = source.geometry, refit(model, source, resamples)
        (kept,) = resamples.weights.nonzero()
        most = _MOST_ENTRIES // geometry.width + 2
        drawn = source.checked(kept[:: math.ceil(len(kept) / min(most, _MOST_ROWS_DRAWN))])
        logs = geometry.log(backend.to_dense(source.checked(kept[:most])), refits.means[0])
        n_independent = count_independent(
            backend.to_host(logs), resamples.units[kept[:most]], resamples.n_units
        )
        return cls(
            model,
            geometry,
            source.adapters,
            backend.to_dense(drawn),
            refits,
            resamples,
            calibration,
            n_independent,
        )

    @property
    def record(self) -> Record:
        """The fit to all rows."""
        return record_of(self.model)

    @property
    def n_modes(self) -> int:
        """How many components were followed."""
        return self.refits.cosines.shape[1]

    @property
    def has_poles(self) -> bool:
        """Whether the axes are those of nested spheres, not the directions of modes."""
        return isinstance(self.model, PNS) and self.refits.axes.shape[1] > 0

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each quantity's estimate and interval."""
        radii, shares = self.refits.radii, self.refits.shares
        columns = {f"radius_{index}": values for index, values in enumerate(radii.T, 1)}
        if self.geometry.globe is not None and self.has_poles:
            columns["radius_degrees"] = np.degrees(radii[:, 0])
        if not self.n_modes:
            columns["variance"] = shares[:, 0]
        ends = [self.calibration.interval(values) for values in columns.values()]
        ends.append(self.calibration.share_intervals(shares[:, : self.n_modes]))
        names = [*columns, *(f"share_{index + 1}" for index in range(self.n_modes))]
        index = pd.Index(names, name="quantity")
        return pd.DataFrame(np.vstack(ends), index, ["estimate", "low", "high"])

    @property
    def stability(self) -> pd.DataFrame:
        """How far each mode turns, in all but the few resamples that the confidence allows."""
        least = np.quantile(self.refits.cosines[1:], 1 - self.calibration.confidence, axis=0)
        degrees = np.degrees(np.arccos(least.clip(max=1)))
        index = pd.RangeIndex(1, self.n_modes + 1, name="component")
        return pd.DataFrame({"degrees": degrees, "is_stable": degrees <= MOST_TURN}, index)

    @property
    def means(self) -> np.ndarray:
        """The mean of each fit, as one of the user's flat rows."""
        return self.refits.means

    def logs(self, rows: np.ndarray) -> np.ndarray:
        """Return the logarithms of the user's flat rows at the estimated mean."""
        return backend.to_host(self.geometry.log(rows, self.means[0]))

    def read_point(self, point: Any) -> np.ndarray:
        """Return one of the user's points as a flat row. Its unit vector may stand for it."""
        width = self.record.geometry.width
        if self.adapter and width != self.geometry.width and np.shape(point) == (width,):
            return backward_through(self.adapter, self.record.geometry.read_point(point, "point"))
        return self.geometry.read_point(point, "point")

    def read_axis(self, axis: Any, width: int) -> np.ndarray:
        """Return one of the user's axes as a unit vector like those of ``refits.axes``."""
        axis, geometry = backend.to_host(axis).ravel(), self.geometry
        if self.has_poles and geometry.globe is not None and len(axis) == 2:
            return geometry.globe.forward(self.read_point(axis))
        if geometry.runs_metric:
            axis = read_direction(axis, len(self.write_axis(np.zeros(width))), "The axis")
            axis = geometry.log_map(self.means[0]).unposed(axis)
        return read_direction(axis, width, "The axis")

    def write_axis(self, axis: np.ndarray) -> Any:
        """Return one of ``refits.axes`` as a place, a manifold's own tangent vector, or itself."""
        geometry = self.geometry
        if self.has_poles and geometry.globe is not None:
            return geometry.globe.inverse(axis)
        return geometry.log_map(self.means[0]).posed(axis) if geometry.runs_metric else axis.copy()

    @cached_property
    def mean_ellipsoid(self) -> Ellipsoid:
        """The mean's region, among :meth:`logs`."""
        return self.calibration.ellipsoid(self.logs(self.means[1:]))

    def mean_offsets(self, point: Any) -> np.ndarray:
        """Return where one of the user's points lies among :meth:`logs`."""
        return self.logs(self.read_point(point)[None])

    def axis_ellipsoid(self, index: int) -> Ellipsoid:
        """Return an axis's region, among the logarithms at that axis."""
        return self.calibration.ellipsoid(self._axis_logs(index, self.refits.axes[1:, index]))

    def axis_offsets(self, index: int, axis: Any) -> np.ndarray:
        """Return where the two ends of one of the user's axes lie among those logarithms."""
        center = self.refits.axes[0, index]
        ends = np.outer([1, -1], self.read_axis(axis, len(center)))
        # The logarithm of the antipode has no direction.
        return self._axis_logs(index, ends[~sphere.is_antipodal(ends, center, 1e-9)])

    def _axis_logs(self, index: int, axes: np.ndarray) -> np.ndarray:
        center, first = self.refits.axes[0, index], self.refits.maps[0][0]
        offsets = sphere.log(axes, center)
        if not self.has_poles:
            return offsets
        # Another sample of shapes has another pose, of which these resamples say nothing.
        return first.without_pose(offsets, center, is_posed=not self.adapter)

    def column_of(self, component: Any) -> int:
        """Return the column of a component that the user counted from 1."""
        if not self.n_modes:
            raise ValueError("A mean has no components. Use mean_region.")
        return check_integer("component", component, 1, self.n_modes) - 1

    def curves(self, column: int, n_stops: int = _N_STOPS) -> Iterator[np.ndarray]:
        """Yield stops along a component as far as the rows go, then each resample's nearest."""
        record = self.record
        ends = record.score_range
        ends = np.outer([-2, 2], record.score_spreads) if ends is None else ends
        low, high = ends * (np.arange(ends.shape[1]) == column)
        stops = backward_through(self.adapter, record.inverse(np.linspace(low, high, n_stops)))
        for maps in self.refits.maps:
            scores = forward_through(maps, stops)
            scores *= np.arange(scores.shape[1]) == column
            yield backward_through(maps, scores)

    def band(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Return those stops, and the band's width at each."""
        curves = self.curves(column)
        stops = next(curves)
        distances = [backend.to_host(self.geometry.distance(each, stops)) for each in curves]
        return stops, self.calibration.band_widths(np.array(distances))
