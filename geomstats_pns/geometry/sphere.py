"""Distance, exponential and logarithm on the unit sphere, accurate at every angle.

Each function broadcasts over leading axes and follows the kind, dtype and device of its arguments.
"""

import math

from geomstats_pns import backend
from geomstats_pns.backend import Array


def inner(vector_a: Array, vector_b: Array) -> Array:
    """Return the inner product along the last axis, keeping that axis."""
    if vector_b.ndim == 1:
        return (vector_a @ vector_b)[..., None]
    return (vector_a * vector_b).sum(-1)[..., None]


def normalize(vector: Array) -> Array:
    """Scale to unit length. The zero vector, which has no direction, goes to the first axis."""
    xp = backend.namespace(vector)
    length = backend.norms(vector)[..., None]
    is_zero = length == 0
    unit = vector / xp.where(is_zero, 1.0, length)
    if not backend.is_boxed(unit):
        unit[..., :1] += is_zero
    return unit


def axis_floor(tiny: float) -> float:
    """Return a square that keeps gradients finite on an axis, and is lost in rounding elsewhere.

    ``tiny`` is the least normal number of the float type.
    """
    return float(tiny) ** 0.9


def dist(point_a: Array, point_b: Array) -> Array:
    """Return the angle between unit vectors, ``2 atan2(|a - b|, |a + b|)``."""
    apart, together = backend.norms(point_a - point_b), backend.norms(point_a + point_b)
    return 2 * backend.namespace(apart).arctan2(apart, together)


def to_tangent(vector: Array, base_point: Array) -> Array:
    """Remove the component along ``base_point``."""
    return vector - inner(vector, base_point) * base_point


def exp(tangent_vec: Array, base_point: Array) -> Array:
    """Walk from ``base_point`` along the great circle of ``tangent_vec``, for its length."""
    xp = backend.namespace(tangent_vec)
    angle = backend.norms(tangent_vec)[..., None]
    return xp.cos(angle) * base_point + xp.sinc(angle / math.pi) * tangent_vec


def log(point: Array, base_point: Array) -> Array:
    """Return the tangent vector whose ``exp`` is the direction of ``point``.

    It is undefined at the antipode; see :func:`is_antipodal`.
    """
    cosine = inner(point, base_point)
    tangent = point - cosine * base_point
    return tangent * log_stretch(backend.norms(tangent)[..., None], cosine)


def parallel_transport(tangent_vec: Array, base_point: Array, direction: Array) -> Array:
    """Carry a vector along the geodesic of ``direction``. Only its part along that one turns."""
    xp = backend.namespace(direction)
    angle = backend.norms(direction)[..., None]
    sinc, half_sinc = xp.sinc(angle / math.pi), xp.sinc(angle / math.tau)
    turn = sinc * base_point + half_sinc**2 / 2 * direction
    return tangent_vec - inner(tangent_vec, direction) * turn


def log_stretch(sine: Array, cosine: Array) -> Array:
    """Return ``angle / sine``, the factor from a point's tangent part to its logarithm."""
    xp = backend.namespace(sine)
    on_axis = sine == 0
    return xp.where(on_axis, 1.0, xp.arctan2(sine, cosine)) / xp.where(on_axis, abs(cosine), sine)


def is_antipodal(point: Array, base_point: Array, precision: float) -> Array:
    """Tell where unit vectors are opposite to within rounding, so that no geodesic is shortest."""
    return backend.norms(point + base_point) <= 4 * precision
