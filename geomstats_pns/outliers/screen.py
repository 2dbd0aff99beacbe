"""The model by which rows are judged, and the core of a sample that it is first fitted to."""

import math
from dataclasses import dataclass, replace
from typing import Self

import geomstats.backend as gs
import numpy as np
from scipy import linalg

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import Map

# A distance is a root of a difference of squares, so it holds half the digits of a point.
RESOLUTION = 1e-7
# A distance in many dimensions hardly varies. Its step is still taken to be this share of it.
_LEAST_STEP = 0.1
# Room for 15% of outliers, of which a random part of the rows may hold a few more.
LEFT_OUT = 0.18
N_STARTS, _N_STEPS = 32, 4


@dataclass(frozen=True, eq=False)
class Screen(Map):
    """Maps a point to how unusual it is along the axes, and how far it lies off them.

    Both are in steps above the median of the fitted rows; a step leads to their 80th percentile.

    A small circle is the part of a sphere that lies in a plane. So the principal axes of unit rows
    in the space around the sphere follow an arc, where those of a tangent space cut across it.
    """

    center: np.ndarray
    axes: np.ndarray
    is_curved: bool
    """Whether the points are unit rows. Their scores are then their angles from the axes."""
    score_means: np.ndarray
    score_spreads: np.ndarray
    medians: np.ndarray
    steps: np.ndarray
    limit: float = math.inf
    """In a detector, the distance past which a row is an outlier."""
    alpha: float = 0.0
    """The share of ordinary rows that may pass that limit."""

    @classmethod
    def fit(cls, points: np.ndarray, n_axes: int, is_curved: bool, resolution: float) -> Self:
        """Describe dense rows on the host. No step is shorter than ``resolution``."""
        center, axes = principal_axes(points, n_axes)
        axes = model_axes(axes, n_axes)
        scores = points @ axes.T
        scores = np.arccos(scores.clip(-1, 1)) if is_curved else scores
        # A step along the axes is about half a spread.
        spreads = np.quantile(abs(scores - scores.mean(0)), 0.8, axis=0).clip(2 * resolution)
        plain = cls(center, axes, is_curved, scores.mean(0), spreads, np.zeros(2), np.ones(2))
        medians, highs = np.quantile(plain.on_host(points), [0.5, 0.8], axis=0)
        # A distance that is only rounding then scores far below the other, and adds no noise.
        medians = medians.clip(resolution_of(points) / _LEAST_STEP)
        least = np.maximum(_LEAST_STEP * medians, [resolution / spreads.min(), resolution])
        return replace(plain, medians=medians, steps=(highs - medians).clip(least))

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a point, and one output for each distance."""
        return len(self.center), 2

    def forward(self, rows: Array, /) -> Array:
        """Return the two distances of float64 rows, dense or sparse."""
        readings = np.vstack([self.center, self.axes])
        products = backend.transposed_product(rows, readings.T)
        shifts, means, spreads, medians, steps = (
            backend.like(each[:, None], products)
            for each in (
                self.axes @ self.center,
                self.score_means,
                self.score_spreads,
                self.medians,
                self.steps,
            )
        )
        lengths = 1 if self.is_curved else backend.like(backend.squared_norms(rows), products)
        squares = lengths - 2 * products[0] + self.center @ self.center
        scores = products[1:]
        off = squares - backend.squared_column_norms(scores - shifts)
        scores = gs.arccos(scores.clip(-1, 1)) if self.is_curved else scores
        along = backend.squared_column_norms((scores - means) / spreads)
        return ((gs.sqrt(abs(gs.stack([along, off]))) - medians) / steps).T

    def on_host(self, points: np.ndarray) -> np.ndarray:
        """Return the two distances as a NumPy array."""
        return backend.to_host(self.forward(backend.to_backend(points)))

    def is_valid(self) -> bool:
        """Tell whether each axis and each distance has its positive step."""
        scores, pairs = self.score_means.shape, (self.medians.shape, self.steps.shape)
        is_whole = self.axes.shape == scores + self.center.shape and pairs == ((2,), (2,))
        is_whole = is_whole and self.score_spreads.shape == scores
        return is_whole and min(self.score_spreads.min(), self.steps.min()) > 0


def resolution_of(points: np.ndarray) -> float:
    """Return the least distance that can be told from zero among these points."""
    length = np.sqrt(np.median(np.vecdot(points, points)))
    return RESOLUTION * float(length or abs(points).max() or 1)


def principal_axes(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean, and in rows up to ``count + 2`` axes along which the points vary."""
    center, width = points.mean(0), points.shape[1]
    offsets = points - center
    leading = max(width - count - 2, 0), width - 1
    variances, axes = linalg.eigh(offsets.T @ offsets / len(points), subset_by_index=leading)
    rank = max(int((variances > resolution_of(points) ** 2).sum()), 1)
    return center, axes.T[::-1][:rank].copy()


def model_axes(axes: np.ndarray, count: int) -> np.ndarray:
    """Return ``count`` of the principal axes, and one more if the points have no others.

    That last one may be the radius of the sphere, along which only angles have a short tail.
    """
    return axes if len(axes) <= count + 1 else axes[:count]


def tightest_core(features: np.ndarray, resolution: float) -> np.ndarray:
    """Mark the rows whose covariance has the least determinant (Rousseeuw and Van Driessen 1999).

    Each step keeps the rows that are nearest to the last core, by its Mahalanobis distance. One
    start is the rows nearest to the median. A tight cluster of outliers can lie among those, such
    as in the bend of an arc, so each other start leaves out the neighbours of one row.
    """
    n_rows = len(features)
    size = n_rows - int(LEFT_OUT * n_rows)
    seeds = features[np.random.default_rng(0).permutation(n_rows)[:N_STARTS]]
    offsets = features - np.vstack([np.median(features, axis=0), seeds])[:, None]
    distances = np.vecdot(offsets, offsets)
    distances[1:] *= -1
    for _ in range(_N_STEPS):
        cores = np.argpartition(distances, size - 1)[:, :size]
        is_core = np.zeros_like(distances)
        np.put_along_axis(is_core, cores, 1, axis=1)
        offsets = features.T - (is_core @ features / size)[..., None]
        variances, axes = np.linalg.eigh((offsets * is_core[:, None]) @ offsets.mT / size)
        variances = variances.clip(resolution**2)
        distances = (((axes.mT / np.sqrt(variances)[..., None]) @ offsets) ** 2).sum(1)
    return is_core[np.log(variances).sum(1).argmin()] > 0
