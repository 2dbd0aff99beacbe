"""What the methods of a comparison are given: the raw rows, or their points on the sphere."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Maps, OffSphereError, Sample
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.maps import backward_through, forward_through
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.validation import (
    as_floats,
    as_rows,
    check_directions,
    column_names,
    is_frame,
    is_lazy,
)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A sample on the host, in the forms that methods take.

    Attributes
    ----------
    space : object
        As the user gave it.
    sample : Sample
    raw : array, frame or sparse matrix
        The rows as the user laid them out.
    rows : array or sparse matrix
        The same as flat rows, which the geometry measures.
    charts : tuple or None
        The way from flat rows to unit vectors, if there is one. Each fold has its own.
    points : array or sparse matrix
        Those unit vectors, or else the flat rows.
    """

    space: Any
    sample: Sample
    raw: Any
    rows: Array
    charts: Maps | None
    points: Array

    @classmethod
    def read(cls, X: Any, space: Any, sample_weight: Any) -> Inputs:
        """Apply the input rules once, so that no fit has anything left to refuse or warn about."""
        if is_lazy(X):
            raise TypeError("compare works in memory. Pass a sample, such as X[::100].compute().")
        sample = read_sample(X, space, sample_weight=sample_weight)
        rows = sample.rows if sparse.issparse(sample.rows) else backend.to_host(sample.rows)
        if sample.geometry.is_sphere:
            # float32 stays, since the estimators read the rank at the precision of their input.
            rows, squares = check_directions(rows)
            points = backend.scale_rows(rows, 1 / np.sqrt(squares))
            return cls(space, sample, points, points, (), points)
        try:
            charts = sample.on_sphere("compare").charts
        except OffSphereError:
            return cls(space, sample, _on_host(X), rows, None, rows)
        return cls(space, sample, _on_host(X), rows, charts, forward_through(charts, rows))

    @property
    def geometry(self) -> Geometry:
        """How the rows are measured."""
        return self.sample.geometry

    @property
    def weights(self) -> np.ndarray | None:
        """Those of the sample."""
        return self.sample.weights

    @property
    def is_on_sphere(self) -> bool:
        """Whether the points are unit vectors."""
        return self.charts is not None

    def weights_of(self, index: np.ndarray) -> np.ndarray | None:
        """Return the weights of some rows, if rows have any."""
        return None if self.weights is None else self.weights[index]

    def refitted(self, train: np.ndarray) -> Inputs:
        """Return the inputs with a way to the sphere that has seen only these rows."""
        if not self.charts or self.geometry.is_sphere:
            return self
        seen = read_sample(take(self.raw, train), self.space, 2, self.weights_of(train))
        charts = seen.on_sphere("compare").charts
        return replace(self, charts=charts, points=forward_through(charts, self.rows))

    def within_span(self) -> Inputs:
        """Return wide unit vectors in a basis of their span, which keeps every angle.

        That serves methods that no rotation changes, and spares each fit the full width.
        """
        n_rows, width = self.points.shape
        if not self.geometry.is_sphere or sparse.issparse(self.points) or width < 2 * n_rows:
            return self
        basis, coordinates = np.linalg.qr(self.points.T.astype(np.float64))
        into_span = LinearMap(np.zeros(width), basis.T, np.ones(n_rows))
        points = coordinates.T.astype(self.points.dtype, "C")
        return replace(self, charts=(into_span,), points=points)

    def rows_from_points(self, vectors: np.ndarray) -> np.ndarray:
        """Put vectors that lie near the points back on the space, as flat rows."""
        if self.charts is None:
            return self.geometry.nearest(vectors)
        return backward_through(self.charts, sphere.normalize(vectors))

    def rows_from_raw(self, raw: np.ndarray) -> np.ndarray:
        """Check a method's raw reconstructions, which a linear one may leave just off the space."""
        rows = self.geometry.read(raw)
        return self.geometry.check(self.geometry.nearest(rows) if self.is_on_sphere else rows, 0)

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
