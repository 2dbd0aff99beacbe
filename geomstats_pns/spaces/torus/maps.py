"""Rows of angles on a sphere (Eltzner, Huckemann and Mardia 2018), or cut open and laid flat."""

import math
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map, is_orthonormal
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.sphere import to_range, wrap
from geomstats_pns.spaces.angles import PERIODS


def torus_dist(angles_a: Array, angles_b: Array, period: float) -> Array:
    """Return the length, in radians, of the wrapped differences along the last axis."""
    return backend.norms(wrap((angles_a - angles_b) * (math.tau / period)))


@dataclass(frozen=True, eq=False)
class TorusMap(Map):
    """Read ``p`` angles as a longitude and ``p - 1`` latitudes of a point on the ``p``-sphere.

    With ``w = wrap((angles - centers) * 2 pi / period) @ permutation``, the longitude is ``w_0``
    and the latitudes are ``h_j = w_j / 2``. With ``c_j`` the product of ``cos(h_i)`` over
    ``i > j``::

        point = (c_0 cos(w_0), c_0 sin(w_0), c_1 sin(h_1), ..., c_(p-1) sin(h_(p-1)))

    Attributes
    ----------
    period : float
        A full turn in the unit of the angles: 2 pi or 360.
    centers : array, shape=[p]
        The angles that go to the first axis.
    permutation : array, shape=[p, p]
        Zeros and ones. Column ``j`` picks the angle that becomes ``w_j``.
    middles : array, shape=[p]
        The inverse returns each angle within half a turn of its middle.
    center, order : str
        The names of the ways in which the centres and the permutation were chosen.
    """

    period: float
    centers: Array
    permutation: Array
    middles: Array
    center: str
    order: str

    @property
    def widths(self) -> tuple[int, int]:
        """The number of angles, and the width of a point."""
        return self.centers.shape[0], self.centers.shape[0] + 1

    @property
    def wrapped(self) -> WrappedMap:
        """The first step: the differences from the centres."""
        return WrappedMap(self.period, self.centers, self.middles)

    def forward(self, angles: Array, /) -> Array:
        """Return the unit vectors of rows of angles."""
        xp = backend.namespace(angles)
        offsets = self.wrapped.forward(angles)
        ordered = backend.project(offsets, backend.like(self.permutation, angles))
        sin_longitude, cos_longitude = backend.sin_cos(ordered[..., :1])
        sines, cosines = backend.sin_cos(ordered[..., 1:] / 2)
        # Rounding can carry a latitude just past the pole, which would turn the others round.
        shrink = backend.products_from(abs(cosines))
        on_circle = [cos_longitude * shrink[..., :1], sin_longitude * shrink[..., :1]]
        return xp.concatenate([*on_circle, sines * shrink[..., 1:]], axis=-1)

    def inverse(self, points: Array, /) -> Array:
        """Return the angles of points, which need not have unit length."""
        ordered = self._great_spheres(points).scores_of(points)
        # Scores are measured down from each pole, and latitudes up from the equator.
        stretch = backend.like(np.append(1.0, np.full(self.n_inputs - 1, -2.0)), points)
        offsets = backend.project(ordered * stretch, backend.like(self.permutation, points).T)
        return self.wrapped.inverse(offsets)

    def _great_spheres(self, points: Array) -> NestedSpheres:
        right_angles = backend.filled(self.n_inputs - 1, math.pi / 2, points)
        return NestedSpheres(np.eye(self.n_outputs), right_angles, self.n_inputs)

    def is_valid(self) -> bool:
        """Tell whether the permutation is one, of angles that are valid."""
        order = self.permutation
        is_whole = order.shape == (self.n_inputs,) * 2 and self.wrapped.is_valid()
        return is_whole and bool(np.isin(order, [0, 1]).all()) and is_orthonormal(order)

    def onnx_forward(self, angles: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        offsets = (graph.transpose(angles) - self.centers[:, None]) * (math.tau / self.period)
        ordered = graph.wrap(offsets).take(self.permutation.argmax(0), 0)
        return graph.from_geographic(ordered[:1], ordered[1:] / 2)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        # A polar angle is a right angle less the latitude, which is half of the offset.
        is_latitude = np.arange(self.n_inputs)[:, None] > 0
        ordered = graph.polar_angles(graph.transpose(points)) * np.where(is_latitude, -2, 1)
        offsets = (ordered + math.pi * is_latitude).take(self.permutation.argmax(1), 0)
        radians = offsets + self.centers[:, None] * (math.tau / self.period)
        return graph.transpose(graph.to_range(radians, self.period, self.middles[:, None]))


@dataclass(frozen=True, eq=False)
class WrappedMap(Map):
    """Angles to their wrapped differences from ``centers``, in radians.

    The fields are those of :class:`TorusMap`.
    """

    period: float
    centers: Array
    middles: Array
    center: str = "mean"

    @property
    def widths(self) -> tuple[int, int]:
        """Each angle has one difference."""
        return self.centers.shape[0], self.centers.shape[0]

    def forward(self, angles: Array, /) -> Array:
        """Return the differences, each in ``[-pi, pi]``."""
        return wrap((angles - backend.like(self.centers, angles)) * (math.tau / self.period))

    def inverse(self, offsets: Array, /) -> Array:
        """Return the angles that lie these radians from the centres."""
        radians = offsets + backend.like(self.centers, offsets) * (math.tau / self.period)
        return to_range(radians, self.period, backend.like(self.middles, offsets))

    def is_valid(self) -> bool:
        """Tell whether the unit is a known one, and each angle has a range."""
        return self.period in PERIODS.values() and self.centers.shape == self.middles.shape

    def onnx_forward(self, angles: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        return graph.wrap((angles - self.centers) * (math.tau / self.period))

    def onnx_inverse(self, offsets: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        radians = offsets + self.centers * (math.tau / self.period)
        return graph.to_range(radians, self.period, self.middles)
