"""Sums over patches of an image or a time series, as features and as the splits of trees."""

from geomstats_pns.patches.forest import PatchObliqueRandomForestClassifier
from geomstats_pns.patches.projection import PatchProjection
from geomstats_pns.patches.tree import PatchObliqueDecisionTreeClassifier

__all__ = [
    "PatchObliqueDecisionTreeClassifier",
    "PatchObliqueRandomForestClassifier",
    "PatchProjection",
]
