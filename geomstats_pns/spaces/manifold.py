"""The geometry of any geomstats manifold: it asks the metric for everything."""

import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.fitting.manifold_mean import manifold_mean
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.tangent_frames import MetricFrame, TangentSpace
from geomstats_pns.validation import as_points, check_finite, check_memory

# Points that miss the space by no more than this count as rounded.
_ROUNDED = 1e-3
_MOST_SLACK = 0.02
# A logarithm that is found numerically may leave the tangent space by this share.
_MOST_LOST, _N_PROBES = 0.01, 8


@dataclass(frozen=True, eq=False)
class AnyManifold(Geometry):
    """Points of a geomstats manifold with a Riemannian metric, in the manifold's own shape."""

    space: Manifold
    runs_metric: ClassVar[bool] = True

    @classmethod
    def of(cls, space: Manifold) -> AnyManifold:
        """Return the geometry of a space with the metric that it has now."""
        name = type(space).__name__
        if not hasattr(space, "metric"):
            raise TypeError(f"This {name} has no metric. Call its equip_with_metric() first.")
        if any(getattr(space.metric, "signature", ())[1:]):
            raise TypeError(f"The metric of this {name} gives no distances: it is not positive.")
        return cls(copy.copy(space))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a point."""
        return self.space.shape

    @property
    def dim(self) -> int:
        """The dimension of the manifold."""
        return int(self.space.dim)

    @property
    def manifold(self) -> Manifold:
        """The manifold itself."""
        return self.space

    def read(self, X: Any) -> Array:
        """Return points, which may come flat or in their shape, as flat rows."""
        remedy = "Or pass the space that they belong to."
        return as_points(X, self.shape, type(self.space).__name__, remedy)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are off the manifold, and put rounded ones back on it."""
        check_finite(block, first_row)
        points = self._as_points(backend.to_backend(block))
        (strays,) = (~backend.to_host(self.space.belongs(points))).nonzero()
        if not len(strays):
            return block
        given, shifts = backend.to_host(block)[strays].astype(np.float64), np.zeros(block.shape)
        is_near = backend.to_host(self.space.belongs(points[strays], atol=_ROUNDED))
        # Far from the origin, float32 alone moves a quadratic equation by more than that.
        slack = 2 * np.finfo(np.float32).eps * backend.squared_norms(given).max()
        if slack > _ROUNDED and np.array_equal(given, given.astype(np.float32)):
            atol = min(slack, _MOST_SLACK)
            is_near = is_near | backend.to_host(self.space.belongs(points[strays], atol=atol))
        if not is_near.all():
            stray = is_near.argmin()
            cause = _why_not(self.space, given[stray].reshape(self.shape))
            raise ValueError(
                f"Row {first_row + strays[stray]} of X is not a point of this "
                f"{type(self.space).__name__}. {cause}"
            )
        moves = self.nearest(given) - given
        # A long move is no repair of rounding, and the row is then better as it is.
        is_short = backend.norms(moves) < _MOST_SLACK * backend.norms(given)
        shifts[strays] = moves * is_short[:, None]
        return block + backend.like(shifts, block)

    @property
    def has_nearest(self) -> bool:
        """Whether geomstats can take any array of the right shape to a point."""
        return self.space.intrinsic or type(self.space).projection is not Manifold.projection

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Return flat rows moved onto the manifold, by the better of geomstats' two ways.

        Some spaces, such as the hyperboloid, have a ``projection`` that throws a near point far.
        """
        if not self.has_nearest:
            return rows
        points = self._as_points(backend.to_backend(rows))
        regular = self.space.regularize(points)
        is_point = backend.to_host(self.space.belongs(regular, atol=_ROUNDED))
        regular = backend.to_host(regular).reshape(rows.shape)
        projected = backend.to_host(self.space.projection(points)).reshape(rows.shape)
        near, far = backend.norms(regular - rows), backend.norms(projected - rows)
        is_better = is_point & (near > 0) & (near < far)
        return np.where(is_better[:, None], regular, projected)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the Fréchet mean."""
        rows = backend.to_backend(backend.to_host(sample.rows))
        weights = np.ones(len(rows)) if sample.weights is None else sample.weights
        (counted,) = weights.nonzero()
        shares = backend.to_backend(weights[counted] / weights.sum())
        return manifold_mean(self.space, rows[counted], shares, tol, max_iter)

    def tangent_frame(
        self, rows: Array, base_point: np.ndarray, n_axes: int = 1
    ) -> tuple[MetricFrame, np.ndarray]:
        """Return ``n_axes`` or more tangent axes that span the rows, and the rows' coordinates.

        With fewer rows than dimensions, this is far cheaper than :meth:`log`.
        """
        size = min(len(rows), self.dim)
        check_memory(48 * size**2, "The Gram matrix of the logarithms", "Fit on fewer rows.")
        tangent = TangentSpace.at(self.space, base_point)
        logs = tangent.log(backend.to_backend(backend.to_host(rows)))
        check_finite(logs, name="the logarithms at the base point")
        frame, coordinates = tangent.frame_of(logs)
        self._check_tangents(tangent, logs, coordinates)
        frame, coordinates = (
            tangent.completed(frame[: self.dim], n_axes),
            coordinates[:, : self.dim],
        )
        padding = (0, 0), (0, len(frame) - coordinates.shape[1])
        return MetricFrame(frame, self.space, base_point), np.pad(coordinates, padding)

    def _check_tangents(self, tangent: TangentSpace, logs: Array, coordinates: np.ndarray) -> None:
        """Refuse a space whose own logarithms do not fit in what it calls its tangent space."""
        probes = logs[:: len(logs) // _N_PROBES + 1]
        # A few rows may fail for lying on the cut locus.
        is_lost = backend.norms(tangent.project(probes) - probes) > _MOST_LOST * backend.norms(
            probes
        )
        total, beyond = np.linalg.norm(coordinates), np.linalg.norm(coordinates[:, self.dim :])
        if total > _ROUNDED**2 and (
            backend.to_host(is_lost).mean() > 0.5 or beyond > _MOST_LOST * total
        ):
            raise ValueError(
                f"This {type(self.space).__name__} contradicts itself: the vectors that its "
                f"metric's log returns do not lie in its tangent space of {self.dim} dimensions, "
                "so components would be wrong. For matrices of low rank, add a little to the "
                "diagonal, and use SPDMatrices with SPDBuresWassersteinMetric."
            )

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to logarithms along ``dim`` axes that depend on the base point alone."""
        return _whole_chart(self, base_point.tobytes())

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the logarithm, since ``metric.dist`` can lose digits near zero."""
        reference = backend.to_backend(np.empty(0))
        points, others = (self._as_points(backend.like(x, reference)) for x in (rows_a, rows_b))
        others, metric = others[0] if len(others) == 1 else others, self.space.metric
        logs = metric.log(points, others).reshape(points.shape)
        lengths = abs(metric.inner_product(logs, logs, others)) ** 0.5
        return backend.like(lengths.reshape(rows_a.shape[:-1]), rows_a)

    def quick_distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the metric's own distance."""
        pair = (self._as_points(backend.to_backend(each)) for each in (rows_a, rows_b))
        return self.space.metric.dist(*pair).reshape(-1)

    def _as_points(self, rows: Array) -> Array:
        return rows.reshape((-1, *self.shape))


def _why_not(space: Manifold, point: np.ndarray) -> str:
    """Name a likely cause. The space's own projection is no remedy: it can move a point far."""
    from geomstats.geometry.full_rank_correlation_matrices import FullRankCorrelationMatrices
    from geomstats.geometry.spd_matrices import SPDMatrices

    if isinstance(space, SPDMatrices | FullRankCorrelationMatrices) and np.allclose(point, point.T):
        values = np.linalg.eigvalsh(point)
        zero = np.finfo(np.float32).eps * abs(values).max()
        if values[0] < -zero:
            return "It has a negative eigenvalue, as rounding or pairwise deletion can cause."
        if values[0] <= zero:
            return (
                f"It has only {(values > zero).sum()} of {len(point)} eigenvalues above zero. A "
                "covariance is singular like that if channels sum to zero, or outnumber the "
                "samples. Drop the redundant channels, or use sklearn.covariance.oas."
            )
    return (
        "Check the order and scale of its coordinates, and that they were not rounded to few "
        "digits. Otherwise pass the space that it belongs to."
    )


@lru_cache(maxsize=8)
def _whole_chart(geometry: AnyManifold, base_bytes: bytes) -> MetricFrame:
    base_point = np.frombuffer(base_bytes).copy()
    tangent = TangentSpace.at(geometry.space, base_point)
    frame = tangent.completed(np.empty((0, geometry.width)), geometry.dim)
    return MetricFrame(frame, geometry.space, base_point)
