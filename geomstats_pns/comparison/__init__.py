"""Find out whether PNS is better than tangent PCA on some data."""

from geomstats_pns.comparison.cross_validation import compare
from geomstats_pns.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
