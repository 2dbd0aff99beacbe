"""What TwoNN and Gride share: reading ``X`` as a cloud of points, and storing the estimate."""

import numbers
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from geomstats.geometry.hypersphere import Hypersphere
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.dimension.cloud import Cloud, GeometryCloud, MatrixCloud
from geomstats_pns.dimension.euclidean import EuclideanCloud, SphereCloud
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.spaces.reading import read_space
from geomstats_pns.validation import (
    as_floats,
    as_rows,
    check_directions,
    check_finite,
    check_row_count,
    is_frame,
    record_columns,
)

MIN_POINTS = 3
# Points and distances that were once float32 are off by less than this.
_FLOAT32_SLACK = 1e-4
_CHECKED_ROWS = 64


class ProfileRow(NamedTuple):
    """The estimate at one scale."""

    dimension: float
    error: float
    scale: float
    n_points: float


class DimensionEstimator(BaseEstimator, ABC):
    """An estimator of intrinsic dimension at several scales."""

    space: Any
    dimension_: float
    error_: float
    profile_: pd.DataFrame

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the dimension.

        Parameters
        ----------
        X : array-like, shape=[n_samples, *space.shape]
            Points; with ``space="precomputed"``, distances of shape ``[n_samples, n_samples]``.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        # The names of a frame's columns tell an adapter how to read them.
        points = as_floats(X)
        attributes = self._estimate(X if self.space is not None and is_frame(X) else points)
        record_columns(self, X, points.shape[1])
        self.__dict__.update(attributes)
        return self

    @abstractmethod
    def _estimate(self, X: Any) -> dict[str, Any]:
        """Return the fitted attributes by name."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed(self.space)
        return tags


def is_precomputed(space: Any) -> bool:
    """Tell whether ``X`` holds distances instead of points."""
    return isinstance(space, str) and space == "precomputed"


def read_cloud(space: Any, X: Any) -> Cloud:
    """Validate ``X`` as points of ``space``, and pick the fastest way to measure them."""
    if space is None:
        return _euclidean_cloud(_read_rows(X).astype(np.float64, copy=False))
    if is_precomputed(space):
        return _matrix_cloud(as_floats(X))
    if isinstance(space, str | numbers.Number | type):
        raise ValueError(
            'space must be None, "precomputed", an adapter or a geomstats manifold, such as '
            f"Hypersphere(2); got {space!r}."
        )
    if isinstance(space, Hypersphere) and space.intrinsic:
        angles = backend.to_backend(_read_rows(X))
        return sphere_cloud(space.intrinsic_to_extrinsic_coords(angles))
    geometry, rows = read_space(space, X)
    check_row_count(tuple(rows.shape), MIN_POINTS)
    rows = geometry.check(backend.to_host(as_floats(rows)).astype(np.float64, copy=False), 0)
    if geometry.is_euclidean:
        return _euclidean_cloud(geometry.log(rows, rows[0]))
    if geometry.is_round:
        charts = () if geometry.is_sphere else geometry.sample(rows).charts
        return sphere_cloud(forward_through(charts, rows))
    return GeometryCloud(rows, geometry)


def sphere_cloud(rows: backend.Array) -> SphereCloud:
    """Return the cloud of rows that have unit length but for rounding."""
    points, squares = check_directions(np.asarray(backend.to_host(rows), np.float64), unit=True)
    return SphereCloud(points / np.sqrt(squares)[:, None])


def _read_rows(X: Any) -> np.ndarray:
    rows = backend.to_host(as_rows(X, min_rows=MIN_POINTS))
    check_finite(rows)
    return rows


def _euclidean_cloud(rows: np.ndarray) -> EuclideanCloud:
    # Dividing by a power of two is exact, and keeps squares within the range of floats.
    unit = np.ldexp(0.5, np.frexp(max(rows.max(), -rows.min()))[1])
    return EuclideanCloud(rows) if 1e-50 < unit < 1e50 else EuclideanCloud(rows / unit, unit)


def _matrix_cloud(values: backend.Array) -> MatrixCloud:
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(
            f'With space="precomputed", X must be square, got shape {tuple(values.shape)}. '
            "Pass the distances between all pairs of points, such as squareform(pdist(points))."
        )
    matrix = _read_rows(values)
    if matrix.min() < -_FLOAT32_SLACK * matrix.max():
        raise ValueError(
            f"Negative values in data: row {matrix.min(axis=1).argmin()} of X has one. "
            "Pass distances, not similarities."
        )
    # A distance taken from a Gram matrix keeps only the square root of its precision.
    tolerance = np.sqrt(_FLOAT32_SLACK) * matrix.max()
    if matrix.diagonal().max() > tolerance:
        raise ValueError(
            f"Row {matrix.diagonal().argmax()} of X is not at distance 0 from itself. "
            "Pass distances, not similarities."
        )
    checked = slice(None, None, len(matrix) // _CHECKED_ROWS + 1)
    if np.abs(matrix[checked] - matrix.T[checked]).max() > tolerance:
        raise ValueError("X is not symmetric. Pass a full matrix of distances, not one triangle.")
    if matrix.min() < 0:
        matrix = np.maximum(matrix, 0)
    return MatrixCloud(matrix, np.arange(len(matrix)))
