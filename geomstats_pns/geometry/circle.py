"""Angles on the circle."""

import math

import geomstats.backend as gs

from geomstats_pns import backend
from geomstats_pns.backend import Array

# Means whose mean squared distances differ by less than this are equally good.
_TIE = 1e-11


def wrap(angles: Array) -> Array:
    """Return the same angles in [-pi, pi]. Those already there keep every digit."""
    return angles - math.tau * backend.namespace(angles).round(angles / math.tau)


def circle_mean(angles: Array, weights: Array | None = None) -> tuple[float, bool]:
    """Return the Fréchet mean of angles in [-pi, pi], and whether it is the only one.

    Cutting the circle just after the j-th smallest angle moves the ones before it up by a turn.
    With ``W`` their share of the weight and ``S`` their weighted sum, the plain mean ``m`` becomes
    ``m + 2 pi W`` and the variance grows by ``4 pi (S - m W + pi W (1 - W))``. The best cut gives
    the Fréchet mean. ``weights`` sum to one.
    """
    if weights is None:
        angles = gs.sort(angles)
        plain_mean = angles.mean()
        shares = backend.count_to(len(angles), angles) / len(angles)
        growth = gs.cumsum(angles - plain_mean, axis=0) / len(angles)
    else:
        order = backend.argsort(angles)
        angles, weights = angles[order], weights[order]
        plain_mean, shares = angles @ weights, gs.cumsum(weights, axis=0)
        shares = shares / shares[-1]
        growth = gs.cumsum(weights * (angles - plain_mean), axis=0)
    growth += math.pi * shares * (1 - shares)
    best = growth.argmin()
    turn = math.remainder(float(shares[best]), 1)
    rivals = backend.to_host(shares[growth <= growth[best] + _TIE]) - turn
    is_unique = bool(abs(rivals - rivals.round()).max() < 1e-9)
    return math.remainder(float(plain_mean) + math.tau * turn, math.tau), is_unique
