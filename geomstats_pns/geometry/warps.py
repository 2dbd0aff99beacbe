"""Increasing warps of an interval as points of the sphere's positive orthant."""

from dataclasses import dataclass

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.simplex import SimplexMap


@dataclass(frozen=True, eq=False)
class WarpMap(FrozenMap):
    """Send a warp to the square roots of its steps, each as a share of the interval.

    Attributes
    ----------
    n_points : int
        The number of times at which a warp is given.
    start, end : float
        The interval.
    """

    n_points: int
    start: float
    end: float

    @property
    def n_inputs(self) -> int:
        """Values of a warp."""
        return self.n_points

    @property
    def n_outputs(self) -> int:
        """Steps of a warp."""
        return self.n_points - 1

    @property
    def steps(self) -> SimplexMap:
        """The map of the steps, which are parts of the interval."""
        return SimplexMap(self.n_outputs, 0.5)

    def forward(self, warps: Array, /) -> Array:
        """Return the unit vectors of warps. A step that rounded to below zero is zero."""
        return self.steps.forward((warps[..., 1:] - warps[..., :-1]).clip(0))

    def inverse(self, points: Array, /) -> Array:
        """Return the warps nearest to points. They never fall, and their ends are exact."""
        xp, elapsed = backend.namespace(points), self.steps.inverse(points).cumsum(-1)
        inner = self.start + (self.end - self.start) * (elapsed[..., :-1] / elapsed[..., -1:])
        start, end = (xp.zeros_like(elapsed[..., :1]) + each for each in (self.start, self.end))
        return xp.concatenate([start, xp.minimum(inner, end), end], axis=-1)
