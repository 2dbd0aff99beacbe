"""The data of a comparison: the rows to fit, and the geometry in which to measure errors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core import geometry as core
from geomstats_pns.core.record import record_of
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.maps import FrozenMap, backward_through, forward_through
from geomstats_pns.spaces.compositions import Compositions
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.samples import read_sample
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.spaces.torus import LostAnglesError, TorusToSphere
from geomstats_pns.validation import (
    as_floats,
    as_rows,
    check_directions,
    column_names,
    is_frame,
    is_lazy,
)


@dataclass(frozen=True, eq=False)
class Sample:
    """A user's data on the host, in the three forms that methods take.

    Attributes
    ----------
    space : manifold, adapter or None
    checked : Sample
        What the input rules made of the data, with their geometry.
    raw : array, frame or sparse matrix
        The rows as the user laid them out.
    rows : array or sparse matrix
        The same as flat rows, which the geometry measures.
    maps : tuple or None
        The way from flat rows to unit vectors, if there is one.
    points : array or sparse matrix
        Those unit vectors, or else the flat rows.
    weights : array or None
    """

    space: Any
    checked: core.Sample
    raw: Any
    rows: Array
    maps: tuple[FrozenMap, ...] | None
    points: Array
    weights: np.ndarray | None

    @classmethod
    def read(cls, X: Any, space: Any, sample_weight: Any) -> "Sample":
        """Apply the input rules once, so that no fit has anything left to refuse or warn about."""
        if is_lazy(X):
            raise TypeError("compare works in memory. Pass a sample, such as X[::100].compute().")
        checked = read_sample(X, space, sample_weight=sample_weight)
        weights = None if checked.weights is None else backend.to_host(checked.weights)
        rows = checked.rows if sparse.issparse(checked.rows) else backend.to_host(checked.rows)
        if isinstance(checked.geometry, Sphere):
            # float32 stays, since the estimators read the rank at the precision of their input.
            rows, squares = check_directions(rows)
            points = backend.scale_rows(rows, 1 / np.sqrt(squares))
            return cls(space, checked, points, points, (), points, weights)
        raw = _on_host(X)
        maps = None if checked.directions is None else checked.maps
        if isinstance(space, TorusToSphere):
            try:
                maps = _fit_maps(space, raw, weights)
            except LostAnglesError:
                maps = None
        return cls(space, checked, raw, rows, maps, forward_through(maps or (), rows), weights)

    @property
    def geometry(self) -> core.Geometry:
        """How the rows are measured."""
        return self.checked.geometry

    @property
    def is_on_sphere(self) -> bool:
        """Whether the points are unit vectors."""
        return self.maps is not None

    def weights_of(self, index: np.ndarray) -> np.ndarray | None:
        """Return the weights of some rows, if rows have any."""
        return None if self.weights is None else self.weights[index]

    def refitted(self, train: np.ndarray) -> "Sample":
        """Return the sample with a way to the sphere that has seen only these rows."""
        if not self.maps or isinstance(self.geometry, Sphere):
            return self
        maps = _fit_maps(self.space, take(self.raw, train), self.weights_of(train))
        return replace(self, maps=maps, points=forward_through(maps, self.rows))

    def within_span(self) -> "Sample":
        """Return wide unit vectors in a basis of their span, which keeps every angle.

        That serves methods that no rotation changes, and spares each fit the full width.
        """
        n_rows, width = self.points.shape
        if (
            not isinstance(self.geometry, Sphere)
            or sparse.issparse(self.points)
            or width < 2 * n_rows
        ):
            return self
        basis, coordinates = np.linalg.qr(self.points.T.astype(np.float64))
        into_span = LinearMap(np.zeros(width), basis.T, np.ones(n_rows))
        return replace(self, maps=(into_span,), points=coordinates.T.astype(self.points.dtype, "C"))

    def rows_from_points(self, vectors: np.ndarray) -> np.ndarray:
        """Put vectors that lie near the points back on the space, as flat rows."""
        if self.maps is not None:
            return backward_through(self.maps, sphere.normalize(vectors))
        return self.geometry.nearest(vectors) if isinstance(self.geometry, AnyManifold) else vectors

    def rows_from_raw(self, raw: np.ndarray) -> np.ndarray:
        """Check a method's raw reconstructions. A linear one may give parts below zero."""
        rows = self.geometry.read(raw.clip(0) if isinstance(self.geometry, Compositions) else raw)
        return self.geometry.check(rows, 0)

    def distances(self, part: slice, others: np.ndarray) -> np.ndarray:
        """Return the distance from each of some rows to its counterpart."""
        rows = self.rows[part].toarray() if sparse.issparse(self.rows) else self.rows[part]
        return backend.to_host(self.geometry.distance(rows.astype(float), others.astype(float)))


def take(rows: Any, index: np.ndarray | slice) -> Any:
    """Return some rows of an array or a frame, by position."""
    return getattr(rows, "iloc", rows)[index]


def _on_host(X: Any) -> Any:
    """Return data whose rows can be taken. A frame stays one, since its names steer adapters."""
    if sparse.issparse(X):
        return as_rows(X, large=True)
    array = backend.to_host(as_floats(X))
    return pd.DataFrame(array, columns=column_names(X)) if is_frame(X) else array


def _fit_maps(space: Any, raw: Any, weights: np.ndarray | None) -> tuple[FrozenMap, ...]:
    if isinstance(space, TorusToSphere):
        # The torus itself needs no map to the sphere, so only the adapter has one.
        return record_of(clone(space).fit(raw, sample_weight=weights)).maps
    return read_sample(raw, space, sample_weight=weights).maps
