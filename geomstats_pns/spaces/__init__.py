"""Adapters: each kind of data, such as shapes, angles or rotations, to the sphere and back."""

from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.axes import AxisToSphere
from geomstats_pns.spaces.compositions import CompositionToSphere
from geomstats_pns.spaces.places import LatLonToSphere
from geomstats_pns.spaces.rotations import RotationToSphere
from geomstats_pns.spaces.shapes import ShapeToSphere
from geomstats_pns.spaces.torus import TorusToSphere
from geomstats_pns.spaces.warps import WarpToSphere

__all__ = [
    "Adapter",
    "AxisToSphere",
    "CompositionToSphere",
    "LatLonToSphere",
    "RotationToSphere",
    "ShapeToSphere",
    "TorusToSphere",
    "WarpToSphere",
]
