"""The names that a file may hold, and what they stand for in this release.

A file holds the record of a fit, with each dataclass under its name here and the names of its
fields. A new class needs a line, and a new field a default. Renaming a field, or changing what one
means, needs a new ``VERSION`` and a step in ``migrations.py``.
"""

from geomstats_pns.core.geometry import Euclidean
from geomstats_pns.core.levels import Levels
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.geometry.axes import AxisMap
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.geometry.procrustes import ShapeMap
from geomstats_pns.geometry.product import ChainMap, NumberMap, ProductMap, StackedSpheres
from geomstats_pns.geometry.quaternions import QuaternionMap, RotationMatrixMap, RotationVectorMap
from geomstats_pns.geometry.simplex import SimplexMap
from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.geometry.torus import TorusAxes, TorusMap, TorusSpheres, WrappedMap
from geomstats_pns.geometry.warps import WarpMap
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.outlier_detector import OutlierDetector
from geomstats_pns.outliers.screen import Screen
from geomstats_pns.patches import PatchProjection
from geomstats_pns.patches.projection import Images
from geomstats_pns.spaces import CompositionToSphere, LatLonToSphere, ShapeToSphere, TorusToSphere
from geomstats_pns.spaces.axes import Axes, AxisToSphere
from geomstats_pns.spaces.compositions import Compositions
from geomstats_pns.spaces.factors import NumberFactors, ShapeFactors, SphereFactors
from geomstats_pns.spaces.places import Places
from geomstats_pns.spaces.products import Product, ProductFrame
from geomstats_pns.spaces.rotations import Rotations, RotationToSphere
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.spaces.torus import Torus
from geomstats_pns.spaces.warps import Warps, WarpToSphere

FORMAT = "geomstats-pns"
VERSION = 2

ESTIMATORS: dict[str, type] = {
    "PNS": PNS,
    "IntrinsicPNS": IntrinsicPNS,
    "ExtrinsicPNS": ExtrinsicPNS,
    "CompositePNS": CompositePNS,
    "ExactPGA": ExactPGA,
    "TangentPCA": TangentPCA,
    "PCA": PCA,
    "TorusPCA": TorusPCA,
    "FrechetMean": FrechetMean,
    "OutlierDetector": OutlierDetector,
    "ShapeToSphere": ShapeToSphere,
    "CompositionToSphere": CompositionToSphere,
    "TorusToSphere": TorusToSphere,
    "LatLonToSphere": LatLonToSphere,
    "AxisToSphere": AxisToSphere,
    "RotationToSphere": RotationToSphere,
    "WarpToSphere": WarpToSphere,
    "PatchProjection": PatchProjection,
}
"""The estimators, each of which keeps a record."""

RECORDS: dict[str, type] = {
    "Record": Record,
    "Variances": Variances,
    "Levels": Levels,
    "Euclidean": Euclidean,
    "Images": Images,
    "Sphere": Sphere,
    "Shapes": Shapes,
    "Compositions": Compositions,
    "Places": Places,
    "Torus": Torus,
    "Axes": Axes,
    "Rotations": Rotations,
    "Warps": Warps,
    "Product": Product,
    "SphereFactors": SphereFactors,
    "ShapeFactors": ShapeFactors,
    "NumberFactors": NumberFactors,
    "NestedSpheres": NestedSpheres,
    "SubsphereMap": SubsphereMap,
    "LinearMap": LinearMap,
    "TangentMap": TangentMap,
    "ShapeMap": ShapeMap,
    "SimplexMap": SimplexMap,
    "TorusMap": TorusMap,
    "TorusSpheres": TorusSpheres,
    "WrappedMap": WrappedMap,
    "TorusAxes": TorusAxes,
    "LatLonMap": LatLonMap,
    "AxisMap": AxisMap,
    "QuaternionMap": QuaternionMap,
    "RotationMatrixMap": RotationMatrixMap,
    "RotationVectorMap": RotationVectorMap,
    "WarpMap": WarpMap,
    "ProductFrame": ProductFrame,
    "ProductMap": ProductMap,
    "StackedSpheres": StackedSpheres,
    "NumberMap": NumberMap,
    "ChainMap": ChainMap,
    "SparseMap": SparseMap,
    "Screen": Screen,
}
"""The frozen dataclasses: the record and its parts, the geometries and the maps."""


def name_of(kind: type, table: dict[str, type]) -> str | None:
    """Return the name that exactly this class has in a table, if it has one."""
    return next((name for name, listed in table.items() if listed is kind), None)
