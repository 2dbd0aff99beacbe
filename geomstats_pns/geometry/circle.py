"""Angles on the circle."""

import math

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array

TIE = 1e-11
"""Means whose mean squared distances differ by less than this are equally good."""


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
