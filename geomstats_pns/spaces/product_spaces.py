"""From geomstats' products, or a list of spaces, to the factors that a row holds."""

from typing import Any, NamedTuple

import numpy as np
from geomstats.geometry.euclidean import CanonicalEuclideanMetric, Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.positive_reals import PositiveReals, PositiveRealsMetric
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold, ProductRiemannianMetric

from geomstats_pns import backend
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.spaces.factors import Factors, NumberFactors, ShapeFactors, SphereFactors
from geomstats_pns.spaces.products import Product
from geomstats_pns.validation import as_floats

_USUAL_METRICS = {
    NFoldManifold: NFoldMetric,
    ProductManifold: ProductRiemannianMetric,
    PositiveReals: PositiveRealsMetric,
    Euclidean: CanonicalEuclideanMetric,
}


class _Factor(NamedTuple):
    kind: type[Factors]
    options: tuple[Any, ...]
    width: int
    weight: float = 1.0


def product_of(space: Any, block_weights: Any = None) -> Product:
    """Return the geometry of a product, with its blocks weighted."""
    if not isinstance(space, NFoldManifold | ProductManifold | list | tuple) or space in ([], ()):
        raise TypeError(
            "space must be an NFoldManifold, a ProductManifold or a list of spaces; got "
            f"{space!r}. For a single sphere or shape, use PNS."
        )
    factors = _factors(space, block_weights)
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for index, factor in enumerate(factors):
        kinds.setdefault(factor[:3], []).append(index)
    starts = np.cumsum([0, *(factor.width for factor in factors)])
    weights = np.array([factor.weight for factor in factors])
    stacks = [
        kind(starts[indices, None] + np.arange(width), weights[indices], *options)
        for (kind, options, width), indices in kinds.items()
    ]
    return Product(tuple(stacks), tuple(map(int, getattr(space, "shape", starts[-1:]))))


def known_product(space: Any) -> Product | None:
    """Return the geometry of a space, if it is a product of spheres, shapes and numbers."""
    try:
        return product_of(space)
    except TypeError:
        return None


def _has_usual_metric(space: Any) -> bool:
    """Tell whether this is a product or a space of numbers, with no metric but its default."""
    metric = getattr(space, "metric", None)
    usual = _USUAL_METRICS.get(type(space))
    return usual is not None and (metric is None or type(metric) is usual)


def _factors(space: Any, weights: Any) -> list[_Factor]:
    """Return the factors in the order of their columns. ``weights`` may be nested as they are."""
    blocks, scales = _blocks(space)
    if not blocks:
        return [_single(space)._replace(weight=_weight(weights))]
    if isinstance(weights, list | tuple) or np.ndim(weights) > 0:
        if len(weights) != len(blocks):
            raise ValueError(
                f"block_weights has {len(weights)} entries for a product of {len(blocks)} spaces. "
                "Pass one for each space, or one number for them all."
            )
        found = [_factors(*pair) for pair in zip(blocks, weights, strict=True)]
    elif isinstance(space, NFoldManifold):
        found = [_factors(blocks[0], weights)] * len(blocks)
    else:
        found = [_factors(block, weights) for block in blocks]
    return [
        factor._replace(weight=factor.weight * scale**0.5)
        for factors, scale in zip(found, scales, strict=True)
        for factor in factors
    ]


def _blocks(space: Any) -> tuple[list[Any], list[float]]:
    """Return the spaces that a product is made of, if it is one, and their metrics' scales."""
    blocks: list[Any] = []
    if isinstance(space, list | tuple):
        blocks = list(space)
    elif _has_usual_metric(space):
        if isinstance(space, ProductManifold):
            blocks = list(space.factors)
        elif isinstance(space, NFoldManifold):
            blocks = [space.base_manifold] * space.n_copies
        elif space.dim > 1:
            blocks = [Euclidean(1)] * space.dim
    scales = getattr(getattr(space, "metric", None), "scales", None)
    return blocks, [1.0] * len(blocks) if scales is None else [float(each) for each in scales]


def _single(space: Any) -> _Factor:
    if _has_usual_metric(space):
        return _Factor(NumberFactors, (isinstance(space, PositiveReals),), 1)
    if isinstance(space, Hypersphere) and is_round(space) and not space.intrinsic:
        return _Factor(SphereFactors, (), int(space.dim) + 1)
    is_shape = isinstance(space, PreShapeSpace) and is_round(space)
    if is_shape and space.k_landmarks >= 3 and space.ambient_dim in (2, 3):
        k_landmarks, ambient_dim = map(int, space.shape)
        return _Factor(ShapeFactors, (ambient_dim,), k_landmarks * ambient_dim)
    raise TypeError(
        "A factor must be a Hypersphere of unit vectors, a PreShapeSpace of three or more "
        "landmarks in 2D or 3D, PositiveReals or Euclidean, each with its default metric; "
        f"this {type(space).__name__} is not. TangentPCA takes a ProductManifold of any manifolds."
    )


def _weight(value: Any) -> float:
    if value is None:
        return 1.0
    weight = backend.to_host(as_floats(value))
    if weight.size != 1 or not 0 < weight.item() < np.inf:
        raise ValueError(
            f"block_weights must hold one positive number for a sphere, shape or number; got "
            f"{value!r}. To leave a factor out, drop it from the space and from X."
        )
    return weight.item()
