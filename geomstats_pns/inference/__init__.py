"""Tell whether what the data show is more than chance would give."""

from geomstats_pns.inference.intervals import Bootstrap, bootstrap
from geomstats_pns.inference.linear_model import Anova, anova
from geomstats_pns.inference.pairs import Disparity, Pairwise
from geomstats_pns.inference.regions import Band, Region
from geomstats_pns.inference.two_sample import TwoSampleTest, two_sample_test

__all__ = [
    "Anova",
    "Band",
    "Bootstrap",
    "Disparity",
    "Pairwise",
    "Region",
    "TwoSampleTest",
    "anova",
    "bootstrap",
    "two_sample_test",
]
