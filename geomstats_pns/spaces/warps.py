"""Warping functions to the sphere and back."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.fitting.directions import split
from geomstats_pns.fitting.rows import Block
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.compositions import SimplexMap
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import as_rows, check_finite, column_label

# As shares of the interval: how far an end may be off, and how far a step may fall, by rounding.
_END_TOLERANCE, _FALL_TOLERANCE = 1e-3, 1e-6
_TRANSPOSED = "Each row is one warp: if they are in columns, as in fdasrsf, pass X.T."


@dataclass(frozen=True, eq=False)
class WarpMap(Map):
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
    def widths(self) -> tuple[int, int]:
        """The values of a warp, and its steps."""
        return self.n_points, self.n_points - 1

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

    def is_valid(self) -> bool:
        """Tell whether there are steps, over an interval that has a length."""
        return self.n_points >= 3 and self.start < self.end

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        return self.steps.onnx_forward((rows[:, 1:] - rows[:, :-1]).apply("Max", 0))

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        elapsed = self.steps.onnx_inverse(points).cumsum(1)
        inner = self.start + (elapsed[:, :-1] / elapsed[:, -1:]) * np.array(self.end - self.start)
        return inner.apply("Min", self.end).pad(1, 0, self.start).pad(0, 1, self.end)


@dataclass(frozen=True, eq=False)
class Warps(MappedSphere):
    """Increasing functions of an interval onto itself, measured by the Fisher-Rao distance."""

    chart: WarpMap

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that fall anywhere, or that do not span the interval."""
        check_finite(block, first_row)
        warps, ends = backend.without_gradient(block), (self.chart.start, self.chart.end)
        if not len(warps):
            return block
        length = ends[1] - ends[0]
        gaps = abs(warps[:, [0, -1]] - backend.like(np.array(ends), warps))
        if gaps.max() > _END_TOLERANCE * length:
            row = int(gaps.argmax()) // 2
            raise ValueError(
                f"Row {first_row + row} of X runs from {float(warps[row, 0]):g} to "
                f"{float(warps[row, -1]):g}, but these warps run from {ends[0]:g} to {ends[1]:g}. "
                f"Rescale each to that interval. {_TRANSPOSED}"
            )
        steps = warps[:, 1:] - warps[:, :-1]
        if steps.min() < -_FALL_TOLERANCE * length:
            row, column = divmod(int(steps.argmin()), steps.shape[1])
            raise ValueError(
                f"Row {first_row + row} of X falls by {-float(steps.min()):.3g} at "
                f"{column_label(column + 1, names)}, and a warp never falls. If that is only "
                "noise, pass np.maximum.accumulate(X, axis=1)."
            )
        return block


class WarpToSphere(Adapter):
    """Turns increasing warps of an interval into unit vectors: the square roots of their steps.

    A row holds a warp's values at ``m`` times, from the start of the interval to its end, and
    becomes a point with ``m - 1`` columns. The times must be the same for all warps, but need not
    be evenly spaced. The inverse undoes ``transform`` exactly, and gives a warp for any point: it
    never falls, and starts and ends with the interval.
    :meth:`distance` is the Fisher-Rao distance, in radians.

    Examples
    --------
    >>> adapter = WarpToSphere().fit([[0, 0.36, 1], [0, 0.5, 1]])
    >>> adapter.transform([[0, 0.36, 1]])
    array([[0.6, 0.8]])
    >>> adapter.inverse_transform([[0.8, 0.6], [-0.6, 0.8]])
    array([[0.  , 0.64, 1.  ],
           [0.  , 0.  , 1.  ]])
    """

    # A pipeline that routes weights need not be told that this step ignores them.
    __metadata_request__fit: ClassVar = {"sample_weight": False}

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Check the warps, and return their geometry and their rows."""
        warps = as_rows(X, min_columns=3, lazy=True)
        rows = split(warps)
        start, end = rows.first(_usual_ends)
        if not start < end:
            raise ValueError(
                f"The rows of X run from {start:g} to {end:g}, but a warp rises. {_TRANSPOSED}"
            )
        geometry = Warps(WarpMap(warps.shape[1], start, end))
        list(rows.each(_check_block, geometry))
        return geometry, warps


def _usual_ends(block: Block) -> list[float]:
    check_finite(block.points)
    return np.median(backend.to_host(block.points[:, [0, -1]]), axis=0).tolist()


def _check_block(block: Block, geometry: Warps) -> None:
    geometry.check(block.points, block.positions[0])
