"""Latitude and longitude as points of the 2-sphere."""

import math
from dataclasses import dataclass

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.sphere import axis_floor
from geomstats_pns.geometry.torus import to_range


@dataclass(frozen=True, eq=False)
class LatLonMap(FrozenMap):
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
    def n_inputs(self) -> int:
        """Width of a place."""
        return 2

    @property
    def n_outputs(self) -> int:
        """Width of a point."""
        return 3

    def forward(self, places: Array, /) -> Array:
        """Return the unit vectors of places."""
        xp, per_unit = backend.namespace(places), math.tau / self.period
        height, ring = backend.sin_cos(places[..., self.latitude_column] * per_unit)
        sine, cosine = backend.sin_cos(places[..., 1 - self.latitude_column] * per_unit)
        # Rounding can carry a latitude just past the pole, which would turn the longitude round.
        ring = abs(ring)
        return xp.stack([ring * cosine, ring * sine, height], -1)

    def inverse(self, points: Array, /) -> Array:
        """Return the places of points, which need not have unit length."""
        xp = backend.namespace(points)
        x, y, z = points[..., 0], points[..., 1], points[..., 2]
        floor = axis_floor(backend.finfo(points).tiny)
        latitude = xp.arctan2(z, xp.sqrt(x * x + y * y + floor)) * (self.period / math.tau)
        longitude = to_range(xp.arctan2(y, x + floor**0.5), self.period, self.middle)
        columns = [longitude, latitude] if self.latitude_column else [latitude, longitude]
        return xp.stack(columns, -1)
