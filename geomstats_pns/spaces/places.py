"""Latitude and longitude to the sphere and back."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.fitting.directions import split
from geomstats_pns.fitting.rows import Block
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.sphere import to_range
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.angles import (
    MOST_RADIANS,
    PERIODS,
    extremes,
    latitude_column,
    latitude_column_if_named,
    period_of,
    range_middles,
)
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import as_rows, check_choice, check_finite, column_names, warn

_ORDERS = ("latlon", "lonlat")
# A right angle in radians, rounded to three decimals, is this far past the pole.
_PAST_POLE = 5e-4


@dataclass(frozen=True, eq=False)
class LatLonMap(Map):
    """Send a place to ``(cos lat cos lon, cos lat sin lon, sin lat)``.

    Attributes
    ----------
    period : float
        A full turn in the unit of the coordinates: 360 or 2 pi.
    latitude_column : int
        0 or 1. The longitude is in the other column.
    middle : float
        The inverse returns longitudes within half a turn of this.
    """

    period: float
    latitude_column: int
    middle: float

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of a place and of a point."""
        return 2, 3

    def forward(self, places: Array, /) -> Array:
        """Return the unit vectors of places."""
        radians, column = places * (math.tau / self.period), self.latitude_column
        return sphere.from_lat_lon(radians[..., column], radians[..., 1 - column])

    def inverse(self, points: Array, /) -> Array:
        """Return the places of points, which need not have unit length."""
        north, east = sphere.to_lat_lon(points)
        latitude = north * (self.period / math.tau)
        longitude = to_range(east, self.period, self.middle)
        columns = [longitude, latitude] if self.latitude_column else [latitude, longitude]
        return backend.namespace(points).stack(columns, -1)

    def is_valid(self) -> bool:
        """Tell whether the unit and the column are known ones."""
        return self.period in PERIODS.values() and self.latitude_column in (0, 1)

    def onnx_forward(self, places: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        radians = graph.transpose(places) * (math.tau / self.period)
        column = self.latitude_column
        return graph.from_geographic(radians.take([1 - column], 0), radians.take([column], 0))

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        angles = graph.polar_angles(graph.transpose(points))
        longitude = graph.to_range(angles[:1], self.period, self.middle)
        latitude = (math.pi / 2 - angles[1:]) * (self.period / math.tau)
        columns = [longitude, latitude] if self.latitude_column else [latitude, longitude]
        return graph.transpose(graph.concatenate(columns, 0))


@dataclass(frozen=True, eq=False)
class Places(MappedSphere):
    """Latitudes and longitudes, measured along great circles."""

    chart: LatLonMap
    view: ClassVar[str] = "map"

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are not places."""
        _survey(block, first_row, self.chart.period, self.chart.latitude_column)
        return block

    @property
    def globe(self) -> Map:
        """The chart."""
        return self.chart

    @property
    def angle_ranges(self) -> tuple[float, np.ndarray]:
        """A full turn, and the middle of the longitudes."""
        return self.chart.period, np.array([self.chart.middle])


class LatLonToSphere(Adapter):
    """Turns latitude and longitude into ``(cos lat cos lon, cos lat sin lon, sin lat)``.

    The inverse returns places in the unit, column order and range of longitudes seen in ``fit``.
    :meth:`distance` is the great-circle distance in radians.

    Parameters
    ----------
    unit : {"degrees", "radians"}, optional
        By default degrees, with a warning if all the values are small enough to be radians.
    order : {"latlon", "lonlat"}, optional
        By default a frame's names tell, such as ``lat, lon`` or ``ra, dec``, and unknown names are
        refused. Without names, it is ``"latlon"``.
    range_start : float, optional
        The inverse returns longitudes in the turn that starts here, such as -180 or 0. By default
        it follows the data.

    Examples
    --------
    >>> import pandas as pd
    >>> places = pd.DataFrame({"lon": [0.0, 270.0], "lat": [30.0, -45.0]})
    >>> adapter = LatLonToSphere().fit(places)
    >>> adapter.transform(places)[0].round(3)
    array([0.866, 0.   , 0.5  ])
    >>> adapter.inverse_transform([[0, -1, 1]]).round(3)
    array([[270.,  45.]])
    """

    # A pipeline that routes weights need not be told that this step ignores them.
    __metadata_request__fit: ClassVar = {"sample_weight": False}

    def __init__(
        self, unit: str | None = None, *, order: str | None = None, range_start: float | None = None
    ) -> None:
        self.unit = unit
        self.order = order
        self.range_start = range_start

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Check the places, and return their geometry and their rows."""
        period = period_of(self.unit, "degrees")
        check_choice("order", self.order, (None, *_ORDERS))
        names = column_names(X)
        if self.order or names is None:
            column = _ORDERS.index(self.order or "latlon")
        else:
            column = latitude_column(names)
        places = as_rows(X, lazy=True)
        if places.shape[1] != 2:
            raise ValueError(
                f"X has {places.shape[1]} feature(s). Pass two columns, latitude and longitude."
            )
        bounds = np.concatenate(list(split(places).each(_survey_block, period, column)))
        latitudes, longitudes = bounds[:, column], bounds[:, [1 - column]]
        (middle,) = range_middles(
            longitudes.min(axis=0), longitudes.max(axis=0), period, self.range_start
        )
        could_be_radians = abs(latitudes).max() <= math.pi / 2 + _PAST_POLE
        if self.unit is None and could_be_radians and abs(longitudes).max() <= MOST_RADIANS:
            warn(
                "These places are read as degrees, but all are small enough to be radians. "
                'Set unit="radians" or unit="degrees".'
            )
        return Places(LatLonMap(period, column, float(middle))), places

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return ``x``, ``y`` and ``z``. Any ``input_features`` must be those seen in ``fit``."""
        super().get_feature_names_out(input_features)
        return np.array(["x", "y", "z"], dtype=object)

    def _read_new(self, X: Any, *, need_names: bool = True) -> Array:
        chart = self._record.part(LatLonMap)
        # A fit without names has none to compare these with.
        if self.order is None and not hasattr(self, "feature_names_in_"):
            names = column_names(X)
            if names and latitude_column_if_named(names) not in (None, chart.latitude_column):
                raise ValueError(
                    f"The columns of X are {names}, but the fit had the latitude in column "
                    f"{chart.latitude_column}. Swap them."
                )
        return super()._read_new(X, need_names=need_names)


def _survey_block(block: Block, period: float, column: int) -> np.ndarray:
    return _survey(block.points, block.positions[0], period, column)


def _survey(block: Array, first_row: int, period: float, column: int) -> np.ndarray:
    """Refuse rows that are not places, naming the first, and return each column's extremes."""
    if not len(block):
        return np.empty((0, 2))
    # Tracks may run on past one turn, but hardly past two; codes such as -999 do.
    limits = np.roll([period / 4 + _PAST_POLE, 2 * period], column)
    bounds = extremes(block)
    if (abs(bounds) <= limits).all():
        return bounds
    check_finite(block, first_row)
    places = backend.to_host(block)
    row, culprit = np.argwhere(abs(places.astype(np.float64)) > limits)[0]
    found = f"Row {first_row + row} of X has a {'latitude' if culprit == column else 'longitude'}"
    found += f" of {places[row, culprit]:g}, past {round(limits[culprit], 2):g}."
    if (abs(bounds) <= limits[::-1]).all():
        remedy = f'Are the columns swapped? Then set order="{_ORDERS[1 - column]}".'
    elif period != PERIODS["degrees"]:
        remedy = 'If these are degrees, set unit="degrees".'
    else:
        remedy = (
            "Are the columns swapped? Convert projected coordinates and colatitudes, and drop rows "
            "that hold codes for missing values."
        )
    raise ValueError(f"{found} {remedy}")
