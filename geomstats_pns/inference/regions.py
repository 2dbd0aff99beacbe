"""From the scatter of resampled fits to intervals, regions and bands."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

# The solvers' accuracy: a direction with less of the greatest scatter has none.
_LEAST_SCATTER = 1e-7


def _quantile(draws: np.ndarray, levels: Any) -> np.ndarray:
    """Return what a further draw stays under with these probabilities, even if draws are few."""
    return np.quantile(draws, levels, axis=0, method="weibull")


@dataclass(frozen=True)
class Calibration:
    """Resamples of ``n_effective`` units scatter less than new samples would. This widens them."""

    confidence: float
    n_effective: float

    @property
    def degrees(self) -> float:
        """The degrees of freedom that a variance has."""
        return max(self.n_effective - 1, 1)

    @property
    def normal_cut(self) -> float:
        """How many standard errors either way hold a normal estimate."""
        return -special.ndtri((1 - self.confidence) / 2)

    @property
    def student_cut(self) -> float:
        """The same, in standard deviations of the resamples."""
        cut = special.stdtrit(self.degrees, (1 + self.confidence) / 2)
        return cut * math.sqrt(1 + 1 / self.degrees)

    def interval(self, values: np.ndarray) -> np.ndarray:
        """Return the estimate, which is the first value, and its low and high.

        They span the plain and the bias-corrected percentile intervals, at Student's cut. The
        correction alone can push both ends past the last resample.
        """
        estimate, draws = values[0], values[1:]
        below = (np.sign(estimate - draws).sum() / (len(draws) + 1) + 1) / 2
        levels = special.ndtr(self._widened(1, 2 * special.ndtri(below)))
        return np.append(estimate, _quantile(draws, levels))

    def share_intervals(self, shares: np.ndarray) -> np.ndarray:
        """Return such a row for each column, by a normal law for ``arcsin(sqrt(share))``.

        A resample has fewer distinct rows, which moves variance to its leading components. The
        truth then lies beyond all the resamples, where percentiles cannot reach.
        """
        # A curve that fits worse than the mean has a share under zero. There the scale is linear.
        inside = shares.clip(0, 1)
        angles = np.arcsin(np.sqrt(inside)) + shares - inside
        estimates, draws = angles[0], angles[1:]
        ends = estimates + self._widened(draws.std(axis=0), estimates - draws.mean(axis=0))
        inside = ends.clip(0, math.pi / 2)
        low, high = np.sin(inside) ** 2 + ends - inside
        least, most = shares.min(axis=0, initial=0), shares.max(axis=0, initial=1)
        return np.column_stack([shares[0], np.maximum(low, least), np.minimum(high, most)])

    def _widened(self, spreads: Any, corrections: np.ndarray) -> np.ndarray:
        """Return both ends about zero. A correction for bias moves only the end it points to."""
        reach = self.student_cut * spreads
        return np.array([corrections.clip(max=0) - reach, corrections.clip(min=0) + reach])

    def band_widths(self, distances: np.ndarray) -> np.ndarray:
        """Return widths that hold a whole curve. ``distances`` is ``[n_resamples, ..., stops]``."""
        spreads = np.sqrt((distances**2).mean(axis=0)) + np.finfo(float).tiny
        worst = _quantile((distances / spreads).max(axis=-1), self.confidence)
        return spreads * worst[..., None] * (self.student_cut / self.normal_cut)

    def ellipsoid(self, offsets: np.ndarray) -> Ellipsoid:
        """Return the region about zero for an estimate whose resamples have these offsets."""
        _, spreads, axes = np.linalg.svd(offsets / math.sqrt(len(offsets)), full_matrices=False)
        dim = max(int((spreads > _LEAST_SCATTER * spreads[0]).sum()), 1)
        variances = np.maximum(spreads[:dim], 1e-14) ** 2 * (1 + 1 / self.degrees)
        # Few resamples blur a covariance just as few units do.
        degrees = max(1 / (1 / self.degrees + 1 / len(offsets)), 2)
        if 2 * dim <= degrees:
            left = degrees - dim + 1
            hotelling = dim * degrees / left * special.fdtri(dim, left, self.confidence)
            return Ellipsoid(axes[:dim], np.sqrt(hotelling * variances), False)
        # Box's law for a squared length, with the trace of the squared covariance made unbiased.
        total = variances.sum()
        squares = (variances @ variances - total**2 / degrees) * degrees**2
        free = total**2 / max(squares / (degrees + 2) / (degrees - 1), total**2 / offsets.shape[1])
        radius = math.sqrt(total * special.fdtri(free, free * degrees, self.confidence))
        return Ellipsoid(axes[:dim], np.full(dim, radius), True)


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """Half-axes about zero, longest first. Off their span it reaches as far as the longest."""

    axes: np.ndarray
    lengths: np.ndarray
    is_ball: bool

    def holds(self, offsets: np.ndarray) -> np.ndarray:
        """Tell which rows lie inside."""
        along = offsets @ self.axes.T
        is_near = np.linalg.norm(offsets, axis=-1) <= self.lengths[0]
        return is_near & (np.linalg.norm(along / self.lengths, axis=-1) <= 1)

    def outline(self, n_points: int = 121) -> np.ndarray:
        """Return points once round the ellipse of the two longest axes."""
        turn = np.linspace(0, math.tau, n_points)[:, None]
        circle = np.hstack([np.cos(turn), np.sin(turn)])[:, : len(self.lengths)]
        return circle * self.lengths[:2] @ self.axes[:2]


@dataclass(frozen=True, eq=False)
class Region:
    """A confidence region for a mean or an axis: an ellipsoid in the tangent space at its centre.

    Attributes
    ----------
    center : array
        The estimate.
    reach : float
        The greatest distance from the centre to the edge, in radians on a sphere.
    """

    center: Any
    reach: float
    _ellipsoid: Ellipsoid = field(repr=False)
    _offsets_of: Callable[[Any], np.ndarray] = field(repr=False)

    def contains(self, point: Any) -> bool:
        """Tell whether a point, written like ``center``, lies in the region."""
        return bool(self._ellipsoid.holds(self._offsets_of(point)).any())


@dataclass(frozen=True, eq=False)
class Band:
    """A confidence band round a component's curve, as far along it as the rows go.

    Attributes
    ----------
    points : array, shape=[n_stops, ...]
        Stops along the fitted curve, written like the data.
    widths : array, shape=[n_stops]
        The true curve passes within these distances of all the stops.
    """

    points: Any
    widths: Any
