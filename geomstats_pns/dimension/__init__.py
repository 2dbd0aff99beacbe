"""Intrinsic dimension from the distances between neighbours."""

from geomstats_pns.dimension.gride import Gride
from geomstats_pns.dimension.two_nn import TwoNN

__all__ = ["Gride", "TwoNN"]
