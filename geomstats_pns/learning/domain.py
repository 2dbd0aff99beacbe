"""What ``space`` means: how a user's data become unit rows, and how points go back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import Directions, read_directions, split
from geomstats_pns.fitting.procrustes import aligned_to
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.manifolds import StableSphereMetric
from geomstats_pns.geometry.maps import SpanningMap
from geomstats_pns.geometry.procrustes import ShapeMap, as_landmarks, kendall_dist, to_preshapes
from geomstats_pns.spaces.landmarks import check_specimens, read_landmarks
from geomstats_pns.spaces.shapes import fit_alignment, read_preshapes
from geomstats_pns.validation import (
    are_unit,
    as_floats,
    as_rows,
    check_directions,
    check_memory,
    warn,
)


@dataclass(frozen=True, eq=False)
class SphereDomain:
    """Rows that are unit vectors or, unless ``must_be_unit``, directions of any length."""

    width: int
    must_be_unit: bool

    alignment = None
    """The map that new rows go through first. Unit vectors need none."""

    @cached_property
    def space(self) -> Manifold:
        """The geomstats manifold, built on first use since it holds a dense identity matrix."""
        check_memory(16 * self.width**2, "A Hypersphere this wide", "Use nested_sphere instead.")
        return Hypersphere(self.width - 1, equip=False).equip_with_metric(StableSphereMetric)

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return new data as a matrix with a flat row per sample."""
        return as_rows(X, min_rows=min_rows, large=True)

    def check(self, block: Array, first_row: int) -> Array:
        """Refuse bad rows of new data."""
        return check_directions(block, first_row, unit=self.must_be_unit)[0]

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one point that the user chose, as a unit vector on the host."""
        point = backend.to_host(as_floats(point)).astype(np.float64)
        if point.shape not in [(self.width,), (1, self.width)]:
            raise ValueError(
                f"{name} has shape {point.shape}; pass one point, shape ({self.width},)."
            )
        square = backend.squared_norms(point)
        if not (0 < square < np.inf) or (self.must_be_unit and not are_unit(square)):
            raise ValueError(f"{name} has length {np.sqrt(square.item()):.4g}; pass a unit vector.")
        return sphere.normalize(point.ravel())

    def restore(self, points: Array) -> Array:
        """Return unit vectors in the layout of the user's data."""
        return points

    def errors(self, reducer: SpanningMap, points: Array, scores: Array) -> Array:
        """Return the distance from each checked row to the inverse of its scores."""
        return reducer.angles_to(points, scores)


@dataclass(frozen=True, eq=False)
class ShapeDomain:
    """Raw landmarks, which become unit vectors when they are aligned to a mean shape."""

    alignment: ShapeMap

    @cached_property
    def space(self) -> Manifold:
        """The geomstats manifold."""
        return PreShapeSpace(*self.alignment.mean.shape)

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return new specimens as flat rows."""
        k_landmarks, ambient_dim = self.alignment.mean.shape
        return read_landmarks(X, k_landmarks, ambient_dim, min_rows)[0]

    def check(self, block: Array, first_row: int) -> Array:
        """Refuse bad specimens, and align the others."""
        check_specimens(block, first_row, self.alignment.ambient_dim)
        return self.alignment.forward(block)

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one configuration that the user chose, centred and of unit size, on the host."""
        point = backend.to_host(as_floats(point)).astype(np.float64)
        shape = self.alignment.mean.shape
        if point.shape not in [shape, (self.alignment.n_inputs,)]:
            raise ValueError(
                f"{name} has shape {point.shape}; pass one configuration, shape {shape}."
            )
        check_specimens(point.reshape(1, -1), 0, shape[1])
        return to_preshapes(point.ravel(), shape[1])

    def restore(self, points: Array) -> Array:
        """Return unit vectors as landmarks."""
        return as_landmarks(points, self.alignment.ambient_dim)

    def errors(self, reducer: SpanningMap, points: Array, scores: Array) -> Array:
        """Return Kendall's distance from each aligned specimen to the inverse of its scores."""
        return kendall_dist(points, reducer.inverse(scores), self.alignment.ambient_dim)

    def recentre(self, data: Directions, point: np.ndarray) -> tuple["ShapeDomain", Directions]:
        """Align the specimens to another shape, so that their logarithms there hold no rotation."""
        alignment = ShapeMap(self.restore(point))
        return ShapeDomain(alignment), aligned_to(data.rows, alignment, data.precision)


Domain = SphereDomain | ShapeDomain


def read_sample(X: Any, space: Any) -> tuple[Domain, Directions]:
    """Apply the input rules of ``fit``."""
    if isinstance(space, PreShapeSpace):
        return _read_shapes(X, space)
    _check_space(space)
    rows = as_rows(X, min_rows=2, min_columns=2, large=True)
    n_rows, width = rows.shape
    if width > n_rows and not (backend.is_dask(rows) or sparse.issparse(rows)):
        _refuse_transposed(backend.without_gradient(rows))
    if space is not None and width != space.dim + 1:
        raise ValueError(
            f"X has {width} columns, but points of Hypersphere({space.dim}) have {space.dim + 1}. "
            f"Pass Hypersphere({width - 1}), or leave `space` out."
        )
    data = read_directions(split(rows), width, unit=space is not None)
    if not data.were_unit:
        warn(
            "The rows of X are not unit vectors, so they are read as directions and normalised. "
            "If they are landmarks, proportions, angles or coordinates, put ShapeToSphere, "
            "CompositionToSphere, TorusToSphere or LatLonToSphere first."
        )
    return SphereDomain(width, space is not None), data


def _read_shapes(X: Any, space: PreShapeSpace) -> tuple[ShapeDomain, Directions]:
    k_landmarks, ambient_dim = space.k_landmarks, space.ambient_dim
    if k_landmarks < 3 or ambient_dim not in (2, 3):
        raise ValueError(
            "Shapes need three or more landmarks in 2 or 3 dimensions, but the space is "
            f"PreShapeSpace({k_landmarks}, {ambient_dim})."
        )
    rows, _ = read_landmarks(X, k_landmarks, ambient_dim, min_rows=2)
    preshapes = read_preshapes(rows, ambient_dim)
    alignment = fit_alignment(preshapes, ambient_dim)
    return ShapeDomain(alignment), aligned_to(preshapes, alignment, backend.finfo(rows).eps)


def _check_space(space: Any) -> None:
    if space is None or (isinstance(space, Hypersphere) and not space.intrinsic):
        return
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
    given = "an intrinsic Hypersphere" if isinstance(space, Hypersphere) else type(space).__name__
    raise TypeError(
        f"space must be None, a geomstats Hypersphere of unit vectors or a PreShapeSpace, not "
        f"{given}. For other data, put an adapter such as CompositionToSphere in a pipeline."
    )


def _refuse_transposed(rows: Array) -> None:
    if are_unit(backend.squared_column_norms(rows)) and not are_unit(backend.squared_norms(rows)):
        raise ValueError(
            f"X, of shape {tuple(rows.shape)}, looks transposed: its columns are unit vectors and "
            "its rows are not. R keeps points in columns; here they are rows, so pass X.T."
        )
