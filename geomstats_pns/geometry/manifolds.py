"""Our geometry as geomstats objects: a stable metric for spheres, and nested spheres."""

from typing import Any

import geomstats.backend as gs
import numpy as np
from geomstats.geometry.euclidean import CanonicalEuclideanMetric, Euclidean
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import KendallShapeMetric, PreShapeMetric, PreShapeSpace
from geomstats.geometry.riemannian_metric import RiemannianMetric

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.sphere import checked_log
from geomstats_pns.validation import as_floats


def _alike(*values: Any) -> list[Array]:
    """Return float arrays of one kind: that of the first tensor, or else of the first value."""
    arrays = [value if backend.is_boxed(value) else as_floats(value) for value in values]
    reference = next(filter(backend.is_tensor, arrays), arrays[0])
    return [backend.like(array, reference) for array in arrays]


class StableSphereMetric(HypersphereMetric):
    """The round metric of a geomstats ``Hypersphere``, accurate at tiny and near-straight angles.

    Results keep the dtype, device and gradient of their arguments, and gradients are finite where
    two points coincide.

    Examples
    --------
    >>> from geomstats.geometry.hypersphere import Hypersphere
    >>> space = Hypersphere(2).equip_with_metric(StableSphereMetric)
    >>> print(f"{space.metric.dist([1, 0, 0], [1, 1e-9, 0]):.3g}")
    1e-09
    """

    def __init__(self, space: Manifold) -> None:
        if space.intrinsic:
            raise ValueError(
                "This metric works on unit vectors: use Hypersphere(dim, intrinsic=False)."
            )
        super().__init__(space)

    def dist(self, point_a: Array, point_b: Array) -> Array:
        """Return the angle between points of shape ``[..., dim + 1]``."""
        return sphere.dist(*map(sphere.normalize, _alike(point_a, point_b)))

    def exp(self, tangent_vec: Array, base_point: Array) -> Array:
        """Return the end of the geodesic that leaves ``base_point`` with this velocity."""
        tangent_vec, base_point = _alike(tangent_vec, base_point)
        base_point = sphere.normalize(base_point)
        return sphere.exp(sphere.to_tangent(tangent_vec, base_point), base_point)

    def log(self, point: Array, base_point: Array) -> Array:
        """Return the velocity of the shortest geodesic from ``base_point`` to ``point``."""
        return checked_log(*map(sphere.normalize, _alike(point, base_point)))


class _FlatMetric(CanonicalEuclideanMetric):
    """The Euclidean metric, whose identity matrix is built only when it is asked for."""

    def __init__(self, space: Manifold) -> None:
        RiemannianMetric.__init__(self, space)

    @property
    def metric_matrix_(self) -> Array:
        return gs.eye(self._space.dim)


def bare_hypersphere(dim: int) -> Hypersphere:
    """Return ``Hypersphere(dim, equip=False)`` without the dense identity that geomstats builds."""
    space = Hypersphere(1, equip=False)
    space.dim, space.shape = dim, (dim + 1,)
    space.embedding_space = Euclidean(dim + 1, equip=False).equip_with_metric(_FlatMetric)
    return space


def is_round(space: Manifold) -> bool:
    """Tell whether a space is a sphere, and has no metric but the round one or its quotient."""
    # A subclass of a round metric may measure in any way at all.
    kinds = (HypersphereMetric, StableSphereMetric, PreShapeMetric, KendallShapeMetric, type(None))
    is_sphere = isinstance(space, Hypersphere | PreShapeSpace)
    return is_sphere and type(getattr(space, "metric", None)) in kinds


class NestedSphere(Manifold):
    """A small or great sphere inside the unit sphere, as returned by ``PNS.nested_sphere``.

    Its points are unit vectors of the surrounding space. Its metric measures along it.

    Attributes
    ----------
    dim : int
    center : array, shape=[n_features]
        Its Euclidean centre.
    radius : float
        Its Euclidean radius, which is 1 for a great sphere.

    Examples
    --------
    >>> from geomstats_pns import PNS
    >>> from geomstats_pns.util import circular_data
    >>> circle = PNS().fit(circular_data(random_state=0)).nested_sphere(1)
    >>> isinstance(circle, NestedSphere), bool(circle.belongs(circle.random_point()))
    (True, True)
    """

    def __init__(self, coordinates: SubsphereMap, equip: bool = True) -> None:
        self.coordinates = coordinates
        self.center, self.radius = backend.to_backend(coordinates.center), coordinates.radius
        shape = (coordinates.n_inputs,)
        super().__init__(coordinates.n_outputs - 1, shape, intrinsic=False, equip=equip)

    @staticmethod
    def default_metric() -> type[RiemannianMetric]:
        """Return the metric that the sphere is equipped with."""
        return NestedSphereMetric

    def belongs(self, point: Array, atol: float = gs.atol) -> Array:
        """Tell which points lie on the sphere, within ``atol`` or the rounding of their dtype."""
        (point,) = _alike(point)
        if tuple(point.shape[-1:]) != self.shape:
            return point.sum(-1) < -np.inf
        return _is_small(point - self.projection(point), atol)

    def projection(self, point: Array) -> Array:
        """Return the nearest point of the sphere."""
        return self.coordinates.inverse(self.coordinates.forward(*_alike(point)))

    def to_tangent(self, vector: Array, base_point: Array) -> Array:
        """Return the part of ``vector`` that is tangent to the sphere at ``base_point``."""
        vector, base_point = _alike(vector, base_point)
        frame = backend.like(self.coordinates.frame, vector)
        return sphere.to_tangent(vector @ frame, self.coordinates.forward(base_point)) @ frame.T

    def is_tangent(self, vector: Array, base_point: Array, atol: float = gs.atol) -> Array:
        """Tell which vectors are tangent to the sphere at ``base_point``."""
        vector, base_point = _alike(vector, base_point)
        return _is_small(vector - self.to_tangent(vector, base_point), atol)

    def random_point(self, n_samples: int = 1, bound: float = 1.0) -> Array:
        """Draw points uniformly. ``bound`` belongs to geomstats' interface; a sphere needs none."""
        size = (self.dim + 1,) if n_samples == 1 else (n_samples, self.dim + 1)
        return self.coordinates.inverse(gs.random.normal(size=size))


def _is_small(vector: Array, atol: float) -> Array:
    return backend.norms(vector) <= max(atol, 32 * backend.finfo(vector).eps)


class NestedSphereMetric(RiemannianMetric):
    """Lengths along a :class:`NestedSphere`: those of the unit sphere, times its radius."""

    def _frame(self, reference: Array) -> Array:
        return backend.like(self._space.coordinates.frame, reference)

    def _directions(self, *points: Array) -> list[Array]:
        return [self._space.coordinates.forward(point) for point in _alike(*points)]

    def inner_product(
        self, tangent_vec_a: Array, tangent_vec_b: Array, base_point: Array = None
    ) -> Array:
        """Return the Euclidean inner product, which is the same at every base point."""
        return sphere.inner(*_alike(tangent_vec_a, tangent_vec_b))[..., 0]

    def dist(self, point_a: Array, point_b: Array) -> Array:
        """Return the length of the shortest arc within the sphere."""
        return self._space.radius * sphere.dist(*self._directions(point_a, point_b))

    def squared_dist(self, point_a: Array, point_b: Array) -> Array:
        """Return the square of :meth:`dist`."""
        return self.dist(point_a, point_b) ** 2

    def exp(self, tangent_vec: Array, base_point: Array) -> Array:
        """Return the end of the geodesic that leaves ``base_point`` with this velocity."""
        tangent_vec, base_point = _alike(tangent_vec, base_point)
        (start,) = self._directions(base_point)
        velocity = sphere.to_tangent(tangent_vec @ self._frame(start), start) / self._space.radius
        return self._space.coordinates.inverse(sphere.exp(velocity, start))

    def log(self, point: Array, base_point: Array) -> Array:
        """Return the velocity of the shortest geodesic from ``base_point`` to ``point``."""
        velocity = checked_log(*self._directions(point, base_point))
        return self._space.radius * velocity @ self._frame(velocity).T

    def parallel_transport(
        self,
        tangent_vec: Array,
        base_point: Array,
        direction: Array = None,
        end_point: Array = None,
    ) -> Array:
        """Carry a tangent vector along the geodesic of ``direction``, or to ``end_point``."""
        if (direction is None) == (end_point is None):
            raise ValueError("Pass either a direction or an end_point to say which geodesic.")
        direction = self.log(end_point, base_point) if direction is None else direction
        tangent_vec, base_point, direction = _alike(tangent_vec, base_point, direction)
        (start,), frame = self._directions(base_point), self._frame(base_point)
        velocity = sphere.to_tangent(direction @ frame, start) / self._space.radius
        return sphere.parallel_transport(tangent_vec @ frame, start, velocity) @ frame.T

    def injectivity_radius(self, base_point: Array = None) -> Array:
        """Return the length of half a turn, which is the same at every base point."""
        shape = () if base_point is None else base_point.shape[:-1]
        return backend.to_backend(np.full(shape, np.pi * self._space.radius))
