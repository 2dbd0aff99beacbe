"""Axes, for which ``x`` and ``-x`` are the same, as points of one half of the sphere."""

from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap


@dataclass(frozen=True, eq=False)
class AxisMap(FrozenMap):
    """Send an axis to its unit vector in the hemisphere around ``side``.

    Attributes
    ----------
    side : array, shape=[n_outputs]
        A unit vector.
    """

    side: Array

    @property
    def n_inputs(self) -> int:
        """Width of an axis."""
        return self.n_outputs

    @property
    def n_outputs(self) -> int:
        """Width of a point."""
        return self.side.shape[0]

    def unturned(self, rows: Array) -> Array:
        """Return a unit vector for each row, on either side."""
        return sphere.normalize(rows)

    def forward(self, rows: Array, /) -> Array:
        """Return the unit vectors on the chosen side."""
        return turn_toward(self.unturned(rows), backend.like(self.side, rows))

    def inverse(self, points: Array, /) -> Array:
        """Return unit vectors along the axes."""
        return sphere.normalize(points)


def tie_breaker(width: int) -> np.ndarray:
    """Return a direction that no axis of whole or round numbers is perpendicular to."""
    return np.cos(np.arange(1.0, width + 1))


def turn_toward(vectors: Array, side: Array) -> Array:
    """Return each vector or its opposite, whichever is nearer to ``side``: the same for both."""
    xp = backend.namespace(vectors)
    casting_vote = xp.sign(vectors @ backend.like(tie_breaker(vectors.shape[-1]), vectors))
    votes = 2 * xp.sign(sphere.inner(vectors, side)) + casting_vote[..., None]
    return xp.where(votes < 0, -vectors, vectors)


def axis_dist(point_a: Array, point_b: Array) -> Array:
    """Return the angle between the axes of unit vectors, which is at most a right angle."""
    xp = backend.namespace(point_a)
    apart, together = backend.norms(point_a - point_b), backend.norms(point_a + point_b)
    return 2 * xp.arctan2(xp.minimum(apart, together), xp.maximum(apart, together))
