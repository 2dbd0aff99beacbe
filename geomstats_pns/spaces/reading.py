"""What ``space`` means: the one place where it becomes a geometry."""

from typing import Any

import numpy as np
from geomstats.geometry.euclidean import CanonicalEuclideanMetric, Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.positive_reals import PositiveReals, PositiveRealsMetric
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold, ProductRiemannianMetric
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.core.models import record_of, steps_of
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.products import Numbers, Product
from geomstats_pns.spaces.rotations import is_rotation_group, rotations_of
from geomstats_pns.spaces.shapes.geometry import Shapes
from geomstats_pns.spaces.sphere import Sphere, read_unit_rows
from geomstats_pns.validation import as_floats, check_ids, check_row_count, check_weights, warn

_USUAL_METRICS = {
    NFoldManifold: NFoldMetric,
    ProductManifold: ProductRiemannianMetric,
    PositiveReals: PositiveRealsMetric,
    Euclidean: CanonicalEuclideanMetric,
}


def read_sample(X: Any, space: Any, min_rows: int = 2, sample_weight: Any = None) -> Sample:
    """Apply the input rules of ``fit``."""
    check_ids(X, sample_weight=sample_weight)
    geometry, rows = read_space(space, X, sample_weight)
    check_row_count(tuple(rows.shape), min_rows)
    sample = geometry.sample(rows, check_weights(sample_weight, rows.shape[0], min_rows=min_rows))
    if geometry.is_sphere and not sample.unit.were_unit:
        warn(
            "The rows of X are not unit vectors, so they are read as directions and normalised. "
            "If they are landmarks, proportions, angles or places, pass ShapeToSphere(), "
            "CompositionToSphere(), TorusToSphere() or LatLonToSphere() as `space`, or put it "
            "first in a pipeline."
        )
    return sample


def read_space(space: Any, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
    """Return the geometry that ``space`` stands for with these training data, and their rows."""
    if takes_unit_rows(space):
        return read_unit_rows(X, None if space is None else int(space.dim))
    if isinstance(space, Geometry):
        return space, space.read(X)
    if isinstance(space, Manifold | list | tuple):
        geometry = _geometry_of(space)
        return geometry, geometry.read(X)
    first, *later = adapters_in(space)
    if not later:
        return first.read(X, sample_weight)
    fitted = clone(first).fit(X, sample_weight=sample_weight)
    record = record_of(fitted)
    target, _ = read_space(make_pipeline(*later), fitted.transform(X), sample_weight)
    geometry, _ = target.after(record.geometry, *record.charts)
    return geometry, geometry.read(X)


def takes_unit_rows(space: Any) -> bool:
    """Tell whether ``space`` is none at all, or a plain sphere."""
    is_plain = isinstance(space, Hypersphere) and is_round(space) and not space.intrinsic
    return space is None or is_plain


def adapters_in(space: Any) -> list[Adapter]:
    """Return an adapter, or those of a pipeline. Refuse any other ``space``."""
    steps = steps_of(space)
    if not (strays := [step for step in steps if not isinstance(step, Adapter)]):
        return steps
    if isinstance(space, int | float | np.number):
        raise TypeError(
            f"The first argument is the space, not a count. Write n_components={space}, "
            "and leave `space` out or pass a geomstats Hypersphere."
        )
    if isinstance(space, type):
        raise TypeError(
            f"space is the class {space.__name__}. Pass an instance, such as Hypersphere(2) or "
            "PreShapeSpace(10, 3), or leave `space` out."
        )
    raise TypeError(
        "space must be None, a geomstats manifold or an adapter, a list of manifolds or a pipeline "
        f"of adapters; not {type(strays[0]).__name__}."
    )


def _geometry_of(space: Any) -> Geometry:
    """Return the geometry of a manifold, or of a list of them."""
    if isinstance(space, Manifold) and not _has_usual_metric(space):
        return _single(space)
    factors = _factors(space, None)
    kinds = {type(geometry) for geometry, _ in factors}
    # One call of geomstats' own metric serves all the factors, but counts rotation as shape.
    if isinstance(space, Manifold) and AnyManifold in kinds and Shapes not in kinds:
        return AnyManifold.of(space)
    return Product.of(factors, getattr(space, "shape", None))


def product_of(space: Any, block_weights: Any = None) -> Geometry:
    """Return the geometry of a product of spheres, shapes, rotations and numbers."""
    if not isinstance(space, NFoldManifold | ProductManifold | list | tuple):
        raise TypeError(
            "space must be an NFoldManifold, a ProductManifold or a list of spaces; got "
            f"{space!r}. For a single sphere, shape or rotation, use PNS, and for any other space "
            "TangentPCA."
        )
    factors = _factors(space, block_weights)
    for geometry, _ in factors:
        if isinstance(geometry, AnyManifold):
            raise TypeError(
                "A factor must be a Hypersphere of unit vectors, a PreShapeSpace, "
                "SpecialOrthogonal(3), PositiveReals or Euclidean, each with its default metric; "
                f"this {type(geometry.space).__name__} is not. TangentPCA takes any manifolds."
            )
    return Product.of(factors, getattr(space, "shape", None))


def _single(space: Any) -> Geometry:
    if not isinstance(space, Manifold):
        raise TypeError(
            f"A list must hold geomstats manifolds, whose widths are known; got {space!r}. List "
            "PreShapeSpace for landmarks, and SpecialOrthogonal(3) for rotation matrices. Apply "
            "any other adapter to its columns first, and list the Hypersphere that it leads to."
        )
    if takes_unit_rows(space):
        return Sphere(int(space.dim) + 1, must_be_unit=True)
    if isinstance(space, PreShapeSpace) and is_round(space):
        if space.k_landmarks < 3 or space.ambient_dim not in (2, 3):
            raise ValueError(
                "Shapes need three or more landmarks in 2 or 3 dimensions, but the space is "
                f"PreShapeSpace({space.k_landmarks}, {space.ambient_dim})."
            )
        return Shapes(int(space.k_landmarks), int(space.ambient_dim))
    if is_rotation_group(space):
        return rotations_of(space.shape)
    if isinstance(space, Hypersphere) and space.intrinsic:
        raise TypeError(
            "geomstats' metrics do not work on an intrinsic Hypersphere. Convert the points with "
            "intrinsic_to_extrinsic_coords, and pass Hypersphere(dim)."
        )
    return AnyManifold.of(space)


def _has_usual_metric(space: Any) -> bool:
    """Tell whether this is a product or a space of numbers, with no metric but its default."""
    metric = getattr(space, "metric", None)
    usual = _USUAL_METRICS.get(type(space))
    return usual is not None and (metric is None or type(metric) is usual)


def _factors(space: Any, weights: Any) -> list[tuple[Geometry, float]]:
    """Return the factors in the order of their columns. ``weights`` may be nested as they are."""
    if isinstance(space, list | tuple):
        blocks = list(space)
    elif not _has_usual_metric(space):
        return [(_single(space), _weight(weights))]
    elif isinstance(space, ProductManifold):
        blocks = list(space.factors)
    elif isinstance(space, NFoldManifold):
        blocks = [space.base_manifold] * space.n_copies
    elif space.dim > 1:
        blocks = [Euclidean(1)] * space.dim
    else:
        return [(Numbers(isinstance(space, PositiveReals)), _weight(weights))]
    if not blocks:
        raise TypeError("space must be a list of spaces that is not empty.")
    if isinstance(weights, list | tuple) or np.ndim(weights) > 0:
        if len(weights) != len(blocks):
            raise ValueError(
                f"block_weights has {len(weights)} entries for a product of {len(blocks)} spaces. "
                "Pass one for each space, or one number for them all."
            )
        found = [_factors(*pair) for pair in zip(blocks, weights, strict=True)]
    else:
        distinct = {id(block): block for block in blocks}
        known = {key: _factors(block, weights) for key, block in distinct.items()}
        found = [known[id(block)] for block in blocks]
    scales = getattr(getattr(space, "metric", None), "scales", None)
    return [
        (geometry, weight * (1 if scales is None else float(scales[index]) ** 0.5))
        for index, factors in enumerate(found)
        for geometry, weight in factors
    ]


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
