"""The geomstats manifolds that a file may hold as a parameter, as JSON and back."""

from typing import Any

from geomstats.geometry.euclidean import CanonicalEuclideanMetric, Euclidean
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.positive_reals import PositiveReals, PositiveRealsMetric
from geomstats.geometry.pre_shape import PreShapeMetric, PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold, ProductRiemannianMetric

from geomstats_pns.geometry.manifolds import StableSphereMetric, bare_hypersphere
from geomstats_pns.spaces.rotations import is_rotation_group, rotation_group
from geomstats_pns.validation import check_memory

SPACES: dict[str, type] = {
    "Hypersphere": Hypersphere,
    "PreShapeSpace": PreShapeSpace,
    "PositiveReals": PositiveReals,
    # "Euclidean" is the name of a geometry of ours.
    "EuclideanSpace": Euclidean,
    "NFoldManifold": NFoldManifold,
    "ProductManifold": ProductManifold,
}
_METRICS: dict[str, type] = {
    "HypersphereMetric": HypersphereMetric,
    "StableSphereMetric": StableSphereMetric,
    "PreShapeMetric": PreShapeMetric,
    "PositiveRealsMetric": PositiveRealsMetric,
    "CanonicalEuclideanMetric": CanonicalEuclideanMetric,
    "NFoldMetric": NFoldMetric,
    "ProductRiemannianMetric": ProductRiemannianMetric,
}


def encode_space(space: Manifold) -> dict[str, Any]:
    """Return the JSON of a manifold and its metric."""
    if is_rotation_group(space):
        return {"type": "SO(3)", "shape": {"type": "tuple", "items": list(space.shape)}}
    metric, name = getattr(space, "metric", None), _name_of(type(space), SPACES)
    node: dict[str, Any] = {"type": name, "metric": _name_of(type(metric), _METRICS)}
    is_intrinsic = isinstance(space, Hypersphere) and space.intrinsic
    if name is None or is_intrinsic or (metric is not None and node["metric"] is None):
        raise TypeError(
            "A file holds only a plain Hypersphere or PreShapeSpace, PositiveReals, Euclidean or a "
            "product of them, with its default metric or StableSphereMetric, or "
            "SpecialOrthogonal(3). Replace it with set_params, which keeps the fit."
        )
    match space:
        case PreShapeSpace():
            is_rotated = getattr(space, "group_action", None) == "rotations"
            sizes = {"k_landmarks": int(space.k_landmarks), "ambient_dim": int(space.ambient_dim)}
            return node | sizes | {"quotient": is_rotated and hasattr(space, "quotient")}
        case NFoldManifold():
            if (scales := getattr(metric, "scales", None)) is not None:
                node["scales"] = [float(scale) for scale in scales]
            return node | {"base": encode_space(space.base_manifold), "n": int(space.n_copies)}
        case ProductManifold():
            factors = [encode_space(factor) for factor in space.factors]
            return node | {"factors": factors, "point_ndim": space.point_ndim}
    return node | {"dim": int(space.dim)}


def decode_space(node: dict[str, Any]) -> Manifold:
    """Return the manifold that :func:`encode_space` was given."""
    if node["type"] == "SO(3)":
        return rotation_group(tuple(node["shape"]["items"]))
    space = _bare_space(node)
    if node["metric"] is not None:
        options = {"scales": node["scales"]} if "scales" in node else {}
        space.equip_with_metric(_METRICS[node["metric"]], **options)
    if node.get("quotient"):
        space.equip_with_group_action("rotations")
        space.equip_with_quotient()
    return space


def largest_factor(node: Any) -> int:
    """Return the most columns of any shape or Euclidean space within this JSON."""
    if isinstance(node, list):
        return max(map(largest_factor, node), default=0)
    if not isinstance(node, dict):
        return 0
    if node.get("type") == "PreShapeSpace":
        return node["k_landmarks"] * node["ambient_dim"]
    return node["dim"] if node.get("type") == "EuclideanSpace" else largest_factor([*node.values()])


def _bare_space(node: dict[str, Any]) -> Manifold:
    match node["type"]:
        case "Hypersphere":
            return bare_hypersphere(node["dim"])
        case "PositiveReals":
            return PositiveReals(equip=False)
        case "NFoldManifold":
            return NFoldManifold(decode_space(node["base"]), node["n"], equip=False)
        case "ProductManifold":
            factors = [decode_space(factor) for factor in node["factors"]]
            return ProductManifold(factors, node["point_ndim"], equip=False)
        case "EuclideanSpace":
            _check_identity(node["dim"], "Euclidean space")
            return Euclidean(node["dim"], equip=False)
    _check_identity(node["k_landmarks"] * node["ambient_dim"], "PreShapeSpace")
    return PreShapeSpace(node["k_landmarks"], node["ambient_dim"], equip=False)


def _check_identity(width: int, name: str) -> None:
    """Refuse a space whose dense identity matrix, which geomstats builds, would not fit."""
    check_memory(8 * width**2, f"The {name} in this file", "Load it on a larger machine.")


def _name_of(kind: type, table: dict[str, type]) -> str | None:
    return next((name for name, listed in table.items() if listed is kind), None)
