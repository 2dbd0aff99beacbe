"""What ``space`` means: how a user's data become unit rows, and how points go back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import Directions, read_directions, split
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.manifolds import StableSphereMetric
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

    @cached_property
    def space(self) -> Manifold:
        """The geomstats manifold, built on first use since it holds a dense identity matrix."""
        check_memory(16 * self.width**2, "A Hypersphere this wide", "Use nested_sphere instead.")
        return Hypersphere(self.width - 1, equip=False).equip_with_metric(StableSphereMetric)

    def read(self, X: Any) -> Array:
        """Return new data as a matrix with a flat row per sample."""
        return as_rows(X, large=True)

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


def read_sample(X: Any, space: Any) -> tuple[SphereDomain, Directions]:
    """Apply the input rules of ``fit``."""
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


def _check_space(space: Any) -> None:
    if space is None or (isinstance(space, Hypersphere) and not space.intrinsic):
        return
    if isinstance(space, int | float | np.number):
        raise TypeError(
            f"The first argument is the space, not a count. Write n_components={space}, "
            "and leave `space` out or pass a geomstats Hypersphere."
        )
    given = "an intrinsic one" if isinstance(space, Hypersphere) else type(space).__name__
    raise TypeError(f"space must be None or a geomstats Hypersphere of unit vectors, not {given}.")


def _refuse_transposed(rows: Array) -> None:
    if are_unit(backend.squared_column_norms(rows)) and not are_unit(backend.squared_norms(rows)):
        raise ValueError(
            f"X, of shape {tuple(rows.shape)}, looks transposed: its columns are unit vectors and "
            "its rows are not. R keeps points in columns; here they are rows, so pass X.T."
        )
