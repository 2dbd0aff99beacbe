"""Principal Nested Spheres for geomstats."""

from importlib.metadata import version

from geomstats_pns import pns, util
from geomstats_pns.geometry.manifolds import NestedSphere, StableSphereMetric
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.coordinates import ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.tangent_pca import TangentPCA

__version__ = version("geomstats-pns")

__all__ = [
    "PCA",
    "PNS",
    "ExactPGA",
    "ExtrinsicPNS",
    "FrechetMean",
    "IntrinsicPNS",
    "NestedSphere",
    "NestedSpheres",
    "StableSphereMetric",
    "TangentPCA",
    "pns",
    "util",
]
