"""Adapters: shapes, compositions, angles and places, to the sphere and back."""

from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.compositions import CompositionToSphere
from geomstats_pns.spaces.places import LatLonToSphere
from geomstats_pns.spaces.shapes import ShapeToSphere
from geomstats_pns.spaces.torus import TorusToSphere

__all__ = ["Adapter", "CompositionToSphere", "LatLonToSphere", "ShapeToSphere", "TorusToSphere"]
