"""Adapters: shapes, compositions, angles and places, to the sphere and back."""

from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.shapes import ShapeToSphere

__all__ = ["Adapter", "ShapeToSphere"]
