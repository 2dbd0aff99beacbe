"""The names that a file may hold, and what they stand for in this release.

Names in files never change. When a class or an attribute is renamed, only the right-hand sides here
follow. A change to what a file holds needs a new ``VERSION``, and older ones must still load.
"""

from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.geometry.procrustes import ShapeMap
from geomstats_pns.geometry.simplex import SimplexMap
from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.geometry.torus import TorusAxes, TorusMap, TorusSpheres, WrappedMap
from geomstats_pns.learning.coordinates import ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.learning.domain import ShapeDomain, SphereDomain
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.summary import Levels
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.patches import PatchProjection
from geomstats_pns.spaces import CompositionToSphere, LatLonToSphere, ShapeToSphere, TorusToSphere

FORMAT = "geomstats-pns"
VERSION = 2

ATTRIBUTES = {
    "center": "center_",
    "data_dims": "data_dims_",
    "domain": "_domain",
    "embedding": "_embedding",
    "errors": "_errors",
    "is_flat": "_is_flat",
    "is_unit_given": "_is_unit_given",
    "levels": "_levels",
    "map": "_map",
    "n_components": "n_components_",
    "n_features": "n_features_in_",
    "n_iter": "n_iter_",
    "n_samples": "n_samples_",
    "noise_variance": "noise_variance_",
    "order": "order_",
    "point": "_point",
    "shares": "_shares",
    "spheres": "_spheres",
    "variance": "variance_",
    "variances": "_variances",
}
"""The attribute of an estimator that each entry of its fitted state goes to."""

_MAP = ("n_features", "map")
_SCORES = (*_MAP, "n_components", "n_samples", "n_iter", "variances", "shares")
_SPHERES = (*_SCORES, "spheres", "errors")
_TORUS = ("center", "order", "is_unit_given")

ESTIMATORS: dict[str, tuple[type, tuple[str, ...]]] = {
    "PNS": (PNS, (*_SPHERES, "domain", "levels")),
    "IntrinsicPNS": (IntrinsicPNS, (*_SPHERES, "domain", "levels", "embedding")),
    "ExtrinsicPNS": (ExtrinsicPNS, (*_SPHERES, "domain", "levels", "embedding")),
    "ExactPGA": (ExactPGA, (*_SPHERES, "domain")),
    "TangentPCA": (TangentPCA, (*_SCORES, "domain", "noise_variance")),
    "PCA": (PCA, (*_SCORES, "noise_variance")),
    "TorusPCA": (TorusPCA, (*_SPHERES, *_TORUS, "levels", "variance")),
    "FrechetMean": (FrechetMean, ("n_features", "domain", "point", "variance", "n_iter")),
    "ShapeToSphere": (ShapeToSphere, (*_MAP, "is_flat")),
    "CompositionToSphere": (CompositionToSphere, _MAP),
    "TorusToSphere": (TorusToSphere, (*_MAP, *_TORUS)),
    "LatLonToSphere": (LatLonToSphere, _MAP),
    "PatchProjection": (PatchProjection, (*_MAP, "data_dims")),
}
"""Each estimator, and the entries of its fitted state."""

RECORDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "NestedSpheres": (NestedSpheres, ("basis", "radii", "n_scores")),
    "SubsphereMap": (SubsphereMap, ("frame", "center", "radius")),
    "LinearMap": (LinearMap, ("mean", "components", "gains", "is_offset")),
    "TangentMap": (TangentMap, ("base_point", "linear")),
    "ShapeMap": (ShapeMap, ("mean",)),
    "SimplexMap": (SimplexMap, ("n_parts", "power")),
    "TorusMap": (TorusMap, ("period", "centers", "permutation", "middles")),
    "TorusSpheres": (TorusSpheres, ("torus", "spheres")),
    "WrappedMap": (WrappedMap, ("period", "centers", "middles")),
    "TorusAxes": (TorusAxes, ("torus", "linear")),
    "LatLonMap": (LatLonMap, ("period", "latitude_column", "middle")),
    "SparseMap": (SparseMap, ("weights", "indices", "indptr", "n_columns")),
    "SphereDomain": (SphereDomain, ("width", "must_be_unit")),
    "ShapeDomain": (ShapeDomain, ("alignment",)),
    "Levels": (
        Levels,
        ("dim", "n_filled", "is_small", "evidence", "n_iter", "converged", "left_out"),
    ),
}
"""Each frozen dataclass, and names for its fields in their order."""


def name_of(kind: type, table: dict[str, tuple[type, tuple[str, ...]]]) -> str | None:
    """Return the name that exactly this class has in a table, if it has one."""
    return next((name for name, (listed, _) in table.items() if listed is kind), None)
