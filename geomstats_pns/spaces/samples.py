"""What ``space`` means: which geometry reads the training rows."""

from typing import Any

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.product_spaces import known_product, product_of
from geomstats_pns.spaces.rotations import is_rotation_group, rotations_of
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.validation import are_unit, as_rows, check_ids, check_weights, warn


def read_sample(X: Any, space: Any, min_rows: int = 2, sample_weight: Any = None) -> Sample:
    """Apply the input rules of ``fit``. ``space`` is ``None``, a manifold or an adapter."""
    check_ids(X, sample_weight=sample_weight)
    sample = _read_unweighted(X, space, min_rows, sample_weight)
    weights = check_weights(sample_weight, sample.rows.shape[0], min_rows=min_rows)
    return sample if weights is None else sample.geometry.weighted(sample, weights)


def _read_unweighted(X: Any, space: Any, min_rows: int, sample_weight: Any) -> Sample:
    if space is None or (
        isinstance(space, Hypersphere) and is_round(space) and not space.intrinsic
    ):
        return _read_directions(X, space, min_rows)
    geometry = _geometry_of(space, X, sample_weight)
    return geometry.sample(geometry.read(X, min_rows))


def _geometry_of(space: Any, X: Any, sample_weight: Any) -> Geometry:
    if isinstance(space, Adapter):
        return space._geometry_of(X, sample_weight)
    if isinstance(space, PreShapeSpace) and is_round(space):
        if space.k_landmarks < 3 or space.ambient_dim not in (2, 3):
            raise ValueError(
                "Shapes need three or more landmarks in 2 or 3 dimensions, but the space is "
                f"PreShapeSpace({space.k_landmarks}, {space.ambient_dim})."
            )
        return Shapes(int(space.k_landmarks), int(space.ambient_dim))
    if is_rotation_group(space):
        return rotations_of(X, space.shape)
    if isinstance(space, Hypersphere) and space.intrinsic:
        raise TypeError(
            "geomstats' metrics do not work on an intrinsic Hypersphere. Convert the points with "
            "intrinsic_to_extrinsic_coords, and pass Hypersphere(dim)."
        )
    if isinstance(space, list | tuple):
        return product_of(space)
    # geomstats' own metric would count the rotation of a factor's landmarks as shape.
    if (product := known_product(space)) and product.has_shapes:
        return product
    if isinstance(space, Manifold):
        return AnyManifold.of(space)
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
        "space must be None, a geomstats manifold or an adapter, or a list of manifolds; not "
        f"{type(space).__name__}."
    )


def _read_directions(X: Any, space: Hypersphere | None, min_rows: int) -> Sample:
    rows = as_rows(X, min_rows=min_rows, min_columns=2, large=True)
    n_rows, width = rows.shape
    if width > n_rows and not (backend.is_dask(rows) or sparse.issparse(rows)):
        _refuse_transposed(backend.without_gradient(rows))
    if space is not None and width != space.dim + 1:
        raise ValueError(
            f"X has {width} columns, but points of Hypersphere({space.dim}) have {space.dim + 1}. "
            f"Pass Hypersphere({width - 1}), or leave `space` out."
        )
    sample = Sphere(width, must_be_unit=space is not None).sample(rows)
    if not sample.on_sphere("A fit").were_unit:
        warn(
            "The rows of X are not unit vectors, so they are read as directions and normalised. "
            "If they are landmarks, proportions, angles or places, pass ShapeToSphere(), "
            "CompositionToSphere(), TorusToSphere() or LatLonToSphere() as `space`, or put it "
            "first in a pipeline."
        )
    return sample


def _refuse_transposed(rows: Array) -> None:
    if are_unit(backend.squared_column_norms(rows)) and not are_unit(backend.squared_norms(rows)):
        raise ValueError(
            f"X, of shape {tuple(rows.shape)}, looks transposed: its columns are unit vectors and "
            "its rows are not. R keeps points in columns; here they are rows, so pass X.T."
        )
