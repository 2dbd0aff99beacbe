"""Adapters: shapes, compositions, angles and places, to the sphere and back."""

from geomstats_pns.spaces.adapter import Adapter

__all__ = ["Adapter"]
