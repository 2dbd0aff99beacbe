"""The data of a comparison: unit rows to fit, and the geometry in which to measure errors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse
from sklearn.base import clone

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.record import record_of
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.compositions import CompositionToSphere
from geomstats_pns.spaces.landmarks import read_landmarks
from geomstats_pns.spaces.rotations import RotationToSphere, is_rotation_group
from geomstats_pns.spaces.samples import read_sample
from geomstats_pns.spaces.shapes import ShapeToSphere
from geomstats_pns.validation import as_floats, as_rows, check_directions, column_names, is_lazy


@dataclass(frozen=True, eq=False)
class Sample:
    """Unit rows on the host, dense or sparse, that can fill a sphere of dimension ``dim``.

    ``raw`` is what the user measured. With an ``adapter``, the points are its image.
    """

    points: Array
    dim: int
    raw: Any
    adapter: Adapter | None = None

    def refitted(self, train: np.ndarray) -> "Sample":
        """Return the sample as an adapter that has seen only these rows maps it."""
        if self.adapter is None:
            return self
        adapter = clone(self.adapter).fit(take(self.raw, train))
        return replace(self, points=adapter.transform(self.raw), adapter=adapter)

    def to_raw(self, vectors: np.ndarray) -> np.ndarray:
        """Put vectors on the sphere, and return them as raw data."""
        points = sphere.normalize(vectors)
        return points if self.adapter is None else self.adapter.inverse_transform(points)

    def valid(self, raw: np.ndarray) -> np.ndarray:
        """Return a method's raw reconstructions without the negative parts of a linear one."""
        return raw.clip(0) if isinstance(self.adapter, CompositionToSphere) else raw

    def distance(self, raw_a: Any, raw_b: np.ndarray) -> np.ndarray:
        """Return the distance between each pair of raw rows, in their own geometry."""
        if self.adapter is None:
            points = raw_a.toarray() if sparse.issparse(raw_a) else raw_a
            return sphere.dist(sphere.normalize(points.astype(np.float64)), sphere.normalize(raw_b))
        return self.adapter.distance(raw_a, raw_b)


def take(rows: Any, index: np.ndarray | slice) -> Any:
    """Return some rows of an array or a frame, by position."""
    return getattr(rows, "iloc", rows)[index]


def read(X: Any, space: Any) -> Sample:
    """Apply the input rules once, so that no fit has anything left to refuse or warn about."""
    if is_lazy(X):
        raise TypeError("compare works in memory. Pass a sample, such as X[::100].compute().")
    if isinstance(space, PreShapeSpace) and is_round(space):
        # The adapter would take any number of landmarks.
        read_landmarks(X, space.k_landmarks, space.ambient_dim)
        space = ShapeToSphere(space.ambient_dim)
    elif is_rotation_group(space):
        # The adapter would take quaternions too.
        read_sample(X, space)
        space = RotationToSphere(rotvec=space.shape == (3,))
    if isinstance(space, Adapter):
        return _through(space, X)

    dim = read_sample(X, space).on_sphere("compare").dim
    rows = as_rows(X, large=True)
    rows, squares = check_directions(backend.to_host(rows) if backend.is_tensor(rows) else rows)
    # float32 stays, since the estimators read the rank at the precision of their input.
    points = backend.scale_rows(rows, 1 / np.sqrt(squares))
    return Sample(points, dim, points)


def _through(adapter: Adapter, X: Any) -> Sample:
    names = column_names(X)
    raw = as_rows(X, large=True) if sparse.issparse(X) else backend.to_host(as_floats(X))
    if names is not None:
        # The names can steer the adapter, and a user's method can select by them.
        raw = pd.DataFrame(raw, columns=names)
    adapter = clone(adapter).fit(raw)
    points = adapter.transform(raw)
    return Sample(points, record_of(adapter).geometry.dim, raw, adapter)
