"""Distance, exponential and logarithm on the unit sphere, and the mean on the circle.

Each function is accurate at every angle, broadcasts over leading axes, and follows the kind, dtype
and device of its arguments.
"""

import math

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array

TIE = 1e-11
"""Means whose mean squared distances differ by less than this are equally good."""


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


def wrap(angles: Array) -> Array:
    """Return the same angles in [-pi, pi]. Those already there keep every digit."""
    return angles - math.tau * backend.namespace(angles).round(angles / math.tau)


def circle_mean(angles: Array, weights: Array | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the Fréchet mean of angles in [-pi, pi], and whether it is the only one.

    Cutting the circle just after the j-th smallest angle moves the ones before it up by a turn.
    With ``W`` their share of the weight and ``S`` their weighted sum, the plain mean ``m`` becomes
    ``m + 2 pi W`` and the variance grows by ``4 pi (S - m W + pi W (1 - W))``. The best cut gives
    the Fréchet mean. Means are taken along the last axis, and ``weights`` may have any scale.
    """
    xp, count = backend.namespace(angles), angles.shape[-1]
    if weights is None:
        angles, weights = gs.sort(angles, axis=-1), 1 / count
        shares = backend.count_to(count, angles) / count
    else:
        weights = backend.like(weights, angles)
        angles, weights = backend.sorted_by(angles + 0 * weights, weights + 0 * angles)
        shares = weights.cumsum(-1)
        weights, shares = weights / shares[..., -1:], shares / shares[..., -1:]
    plain_mean = (weights * angles).sum(-1)
    growth = (weights * (angles - plain_mean[..., None])).cumsum(-1)
    growth += math.pi * shares * (1 - shares)
    # Cutting after the last angle is cutting before the first.
    turns, excess = shares - (shares > 0.5) * 1.0, growth - xp.amin(growth, -1)[..., None]
    turn = xp.amax(xp.where(excess == 0, turns, -1.0), -1)
    is_rival = (excess <= TIE) & (abs(turns - turn[..., None]) > 100 * TIE)
    return wrap(backend.to_host(plain_mean + math.tau * turn)), ~backend.to_host(is_rival.any(-1))


def checked_log(point: Array, base_point: Array) -> Array:
    """Return the logarithm on the unit sphere, refusing the one point where it has no value."""
    if is_antipodal(point, base_point, backend.finfo(point).eps).any():
        raise ValueError(
            "The logarithm is undefined at the antipode of the base point: every direction leads "
            "there. Choose another base point, or leave that point out."
        )
    return log(point, base_point)


def to_range(radians: Array, period: float, middle: Array) -> Array:
    """Return angles in the unit that has ``period`` to a turn, within half a turn of ``middle``."""
    per_radian = period / math.tau
    return middle + per_radian * wrap(radians - middle / per_radian)


def from_lat_lon(latitudes: Array, longitudes: Array) -> Array:
    """Return the points of the 2-sphere at these angles, in radians."""
    (height, ring), (sine, cosine) = backend.sin_cos(latitudes), backend.sin_cos(longitudes)
    # Rounding can carry a latitude just past the pole, which would turn the longitude round.
    ring = abs(ring)
    return backend.namespace(ring).stack([ring * cosine, ring * sine, height], -1)


def to_lat_lon(points: Array) -> tuple[Array, Array]:
    """Undo :func:`from_lat_lon`. The points need not have unit length."""
    xp, floor = backend.namespace(points), axis_floor(backend.finfo(points).tiny)
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    return xp.arctan2(z, xp.sqrt(x * x + y * y + floor)), xp.arctan2(y, x + floor**0.5)


def tie_breaker(width: int) -> np.ndarray:
    """Return a direction that no axis of whole or round numbers is perpendicular to."""
    return np.cos(np.arange(1.0, width + 1))


def turn_toward(vectors: Array, side: Array) -> Array:
    """Return each vector or its opposite, whichever is nearer to ``side``: the same for both."""
    xp = backend.namespace(vectors)
    casting_vote = xp.sign(vectors @ backend.like(tie_breaker(vectors.shape[-1]), vectors))
    votes = 2 * xp.sign(inner(vectors, side)) + casting_vote[..., None]
    return xp.where(votes < 0, -vectors, vectors)
