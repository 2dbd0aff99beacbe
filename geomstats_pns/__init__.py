"""Principal Nested Spheres for geomstats."""

from importlib.metadata import version

from geomstats_pns import patches, pns, util
from geomstats_pns.comparison import compare
from geomstats_pns.dimension import Gride, TwoNN
from geomstats_pns.export import to_onnx, to_torch
from geomstats_pns.geometry.manifolds import NestedSphere, StableSphereMetric
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.inference import anova, bootstrap, two_sample_test
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.learning.trained import from_torch
from geomstats_pns.outlier_detector import OutlierDetector
from geomstats_pns.spaces import (
    Adapter,
    AxisToSphere,
    CompositionToSphere,
    LatLonToSphere,
    RotationToSphere,
    ShapeToSphere,
    TorusToSphere,
    WarpToSphere,
    centroid_size,
)
from geomstats_pns.storage import load, save
from geomstats_pns.validation import OutlierWarning

__version__ = version("geomstats-pns")

__all__ = [
    "PCA",
    "PNS",
    "Adapter",
    "AxisToSphere",
    "CompositePNS",
    "CompositionToSphere",
    "ExactPGA",
    "ExtrinsicPNS",
    "FrechetMean",
    "Gride",
    "IntrinsicPNS",
    "LatLonToSphere",
    "NestedSphere",
    "NestedSpheres",
    "OutlierDetector",
    "OutlierWarning",
    "RotationToSphere",
    "ShapeToSphere",
    "StableSphereMetric",
    "TangentPCA",
    "TorusPCA",
    "TorusToSphere",
    "TwoNN",
    "WarpToSphere",
    "anova",
    "bootstrap",
    "centroid_size",
    "compare",
    "from_torch",
    "load",
    "patches",
    "pns",
    "save",
    "to_onnx",
    "to_torch",
    "two_sample_test",
    "util",
]
