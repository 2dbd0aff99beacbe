"""From a user's ``space`` and ``X`` to a cloud of points."""

from typing import Any

import numpy as np
from geomstats.geometry.euclidean import CanonicalEuclideanMetric
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import backend
from geomstats_pns.dimension.cloud import Cloud, ManifoldCloud, MatrixCloud
from geomstats_pns.dimension.euclidean import EuclideanCloud, SphereCloud
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.validation import as_floats, as_rows, check_directions, check_finite

MIN_POINTS = 3

# Points and distances that were once float32 are off by less than this.
_ROUNDING = 1e-4
_CHECKED_ROWS = 64


def is_precomputed(space: Any) -> bool:
    """Tell whether ``X`` holds distances instead of points."""
    return isinstance(space, str) and space == "precomputed"


def read_cloud(space: Any, X: Any) -> Cloud:
    """Validate ``X`` as points of ``space``, and pick the fastest way to measure them."""
    if space is None:
        return _euclidean_cloud(_read_rows(X).astype(np.float64, copy=False))
    if is_precomputed(space):
        return _matrix_cloud(as_floats(X))
    metric = getattr(space, "metric", None)
    if isinstance(space, Hypersphere) and is_round(space):
        points = _read_points(space, X)
        if space.intrinsic:
            points = space.intrinsic_to_extrinsic_coords(backend.to_backend(points))
        return sphere_cloud(points)
    if not (hasattr(metric, "dist") and hasattr(space, "shape")):
        raise ValueError(
            'space must be None, "precomputed" or a geomstats manifold equipped with a metric, '
            f"such as Hypersphere(2); got {space!r}."
        )
    points = _read_points(space, X)
    if type(metric) is CanonicalEuclideanMetric:
        return _euclidean_cloud(points)
    _check_membership(space, points)
    return ManifoldCloud(points, space)


def sphere_cloud(rows: backend.Array) -> SphereCloud:
    """Return the cloud of rows that have unit length but for rounding."""
    points, squares = check_directions(np.asarray(backend.to_host(rows), np.float64), unit=True)
    return SphereCloud(points / np.sqrt(squares)[:, None])


def _read_rows(X: Any) -> np.ndarray:
    rows = backend.to_host(as_rows(X, min_rows=MIN_POINTS))
    check_finite(rows)
    return rows


def _read_points(space: Any, X: Any) -> np.ndarray:
    points = backend.to_host(as_floats(X))
    if points.ndim == 0 or points.shape[1:] != space.shape:
        raise ValueError(
            f"X has shape {points.shape}, but points of this {type(space).__name__} have shape "
            f"{space.shape}. Stack them along the first axis, or pass the space they belong to."
        )
    _read_rows(points.reshape(len(points), int(np.prod(space.shape))))
    return points.astype(np.float64, copy=False)


def _euclidean_cloud(rows: np.ndarray) -> EuclideanCloud:
    # Dividing by a power of two is exact, and keeps squares within the range of floats.
    unit = np.ldexp(0.5, np.frexp(max(rows.max(), -rows.min()))[1])
    return EuclideanCloud(rows) if 1e-50 < unit < 1e50 else EuclideanCloud(rows / unit, unit)


def _check_membership(space: Any, points: np.ndarray) -> None:
    points = backend.to_backend(points)
    # A wider tolerance forgives rounding on a surface, but shrinks an open set.
    belongs = backend.to_host(space.belongs(points) | space.belongs(points, atol=_ROUNDING))
    if not belongs.all():
        raise ValueError(
            f"Row {np.argmin(belongs)} of X is not a point of this {type(space).__name__}. "
            "Check the order and scale of its coordinates, or pass the space that it belongs to. "
            "Landmarks must be centred and of unit size, as PreShapeSpace.projection makes them."
        )


def _matrix_cloud(values: backend.Array) -> MatrixCloud:
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(
            f'With space="precomputed", X must be square, got shape {tuple(values.shape)}. '
            "Pass the distances between all pairs of points, such as squareform(pdist(points))."
        )
    matrix = _read_rows(values)
    if matrix.min() < -_ROUNDING * matrix.max():
        raise ValueError(
            f"Negative values in data: row {matrix.min(axis=1).argmin()} of X has one. "
            "Pass distances, not similarities."
        )
    # A distance taken from a Gram matrix keeps only the square root of its precision.
    tolerance = np.sqrt(_ROUNDING) * matrix.max()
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
