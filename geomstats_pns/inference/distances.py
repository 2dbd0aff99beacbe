"""Distances as a printed result gives them."""

import math

from geomstats_pns.core.geometry import Geometry
from geomstats_pns.spaces.places import Places
from geomstats_pns.spaces.torus import Torus
from geomstats_pns.spaces.units import PERIODS


def is_in_degrees(geometry: Geometry) -> bool:
    """Tell whether the user thinks in degrees, though the geometry measures in radians."""
    if isinstance(geometry, Torus):
        return geometry.period == PERIODS["degrees"]
    return isinstance(geometry, Places)


def written(distance: float, geometry: Geometry) -> str:
    """Write one of a geometry's distances in the user's unit."""
    if is_in_degrees(geometry):
        return f"{math.degrees(distance):.3g}°"
    return f"{distance:#.3g}"
