"""Rows of angles on a sphere (Eltzner, Huckemann and Mardia 2018), or cut open and laid flat."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.circle import wrap
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.nested import NestedSpheres


def to_range(radians: Array, period: float, middle: Array) -> Array:
    """Return angles in the unit that has ``period`` to a turn, within half a turn of ``middle``."""
    per_radian = period / math.tau
    return middle + per_radian * wrap(radians - middle / per_radian)


def torus_dist(angles_a: Array, angles_b: Array, period: float) -> Array:
    """Return the length, in radians, of the wrapped differences along the last axis."""
    return backend.norms(wrap((angles_a - angles_b) * (math.tau / period)))


@dataclass(frozen=True, eq=False)
class TorusMap(FrozenMap):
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
    """

    period: float
    centers: Array
    permutation: Array
    middles: Array

    @property
    def n_inputs(self) -> int:
        """Number of angles."""
        return self.centers.shape[0]

    @property
    def n_outputs(self) -> int:
        """Width of a point."""
        return self.n_inputs + 1

    @property
    def wrapped(self) -> "WrappedMap":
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


@dataclass(frozen=True, eq=False)
class WrappedMap(FrozenMap):
    """Angles to their wrapped differences from ``centers``, in radians.

    The fields are those of :class:`TorusMap`.
    """

    period: float
    centers: Array
    middles: Array

    @property
    def n_inputs(self) -> int:
        """Number of angles."""
        return self.centers.shape[0]

    @property
    def n_outputs(self) -> int:
        """Number of differences."""
        return self.n_inputs

    def forward(self, angles: Array, /) -> Array:
        """Return the differences, each in ``[-pi, pi]``."""
        return wrap((angles - backend.like(self.centers, angles)) * (math.tau / self.period))

    def inverse(self, offsets: Array, /) -> Array:
        """Return the angles that lie these radians from the centres."""
        radians = offsets + backend.like(self.centers, offsets) * (math.tau / self.period)
        return to_range(radians, self.period, backend.like(self.middles, offsets))


@dataclass(frozen=True, eq=False)
class TorusScores(FrozenMap):
    """A fitted torus PCA: ``torus`` takes angles off the torus, and ``reducer`` gives scores."""

    torus: TorusMap | WrappedMap

    @property
    @abstractmethod
    def reducer(self) -> FrozenMap:
        """The map that follows ``torus``."""

    @abstractmethod
    def truncate(self, n_scores: int) -> "TorusScores":
        """Return the model of the first ``n_scores`` scores."""

    @property
    def n_inputs(self) -> int:
        """Number of angles."""
        return self.torus.n_inputs

    @property
    def n_outputs(self) -> int:
        """Number of scores."""
        return self.reducer.n_outputs

    def forward(self, angles: Array, /) -> Array:
        """Return the scores of rows of angles."""
        return self.reducer.forward(self.torus.forward(angles))

    def inverse(self, scores: Array, /) -> Array:
        """Return the angles that have these scores."""
        return self.torus.inverse(self.reducer.inverse(scores))

    def errors(self, angles: Array) -> Array:
        """Return the distance on the torus from each row to the inverse of its scores."""
        return torus_dist(angles, self.inverse(self.forward(angles)), self.torus.period)

    def squared_errors(self, angles: Array, counts: range) -> Array:
        """Return the squares of ``errors``, with a column for each count of scores kept."""
        scores = self.truncate(counts[-1]).forward(angles)
        found = (self.truncate(count).inverse(scores[..., :count]) for count in counts)
        errors = [torus_dist(angles, each, self.torus.period) ** 2 for each in found]
        return backend.namespace(angles).stack(errors, -1)


@dataclass(frozen=True, eq=False)
class TorusSpheres(TorusScores):
    """Angles to the sphere, and on to scores along nested spheres."""

    torus: TorusMap
    spheres: NestedSpheres

    @property
    def reducer(self) -> NestedSpheres:
        """The nested spheres."""
        return self.spheres

    def truncate(self, n_scores: int) -> "TorusSpheres":
        """Return the model of the first ``n_scores`` scores."""
        return TorusSpheres(self.torus, self.spheres.truncate(n_scores))


@dataclass(frozen=True, eq=False)
class TorusAxes(TorusScores):
    """Angles to their wrapped differences, and on to scores along straight axes."""

    torus: WrappedMap
    linear: LinearMap

    @property
    def reducer(self) -> LinearMap:
        """The principal axes."""
        return self.linear

    def truncate(self, n_scores: int) -> "TorusAxes":
        """Return the model of the first ``n_scores`` scores."""
        axes, gains = self.linear.components[:n_scores], self.linear.gains[:n_scores]
        return TorusAxes(self.torus, LinearMap(self.linear.mean, axes, gains))

    def squared_errors(self, angles: Array, counts: range) -> Array:
        """Return the squares of ``errors``, taking one axis at a time off what is left."""
        axes = backend.like(self.linear.components[: counts[-1]], angles)
        left = self.torus.forward(angles) - backend.like(self.linear.mean, angles)
        scores, errors = left @ axes.T, []
        left -= scores[..., : counts[0] - 1] @ axes[: counts[0] - 1]
        for count in counts:
            left -= scores[..., count - 1, None] * axes[count - 1]
            errors.append(backend.squared_norms(wrap(left)))
        return backend.namespace(angles).stack(errors, -1)
