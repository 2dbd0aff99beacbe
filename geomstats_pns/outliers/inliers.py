"""The search for gross outliers, on which robust fits and the detector rest."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.outliers.dominant import CHEAP_ROWS, euclidean_rows
from geomstats_pns.outliers.screen import (
    LEFT_OUT,
    Screen,
    model_axes,
    principal_axes,
    resolution_of,
    tightest_core,
)
from geomstats_pns.outliers.ties import reach_of_copies, reach_of_plane

# The screen has an axis for every ten rows, within these bounds.
_FEWEST_AXES, _MOST_AXES = 3, 6
# A row is gross from this many steps on. Few rows can seem much tighter than they are, so with
# this many the limit is twice as high.
_GROSS, _FEW_ROWS = 8.0, 20


@dataclass(frozen=True, eq=False)
class Study:
    """A sample's rows, and a random part of them that is held dense on the host."""

    rows: Rows
    base_point: np.ndarray | None
    """Where the logarithms were taken, if the rows are not unit vectors."""
    drawn: np.ndarray
    """Which of the rows were drawn."""
    points: np.ndarray
    basis: tuple[np.ndarray, Any] | None
    """For wide rows, ``points`` are coordinates in their span. Its basis is this product."""
    center: np.ndarray
    axes: np.ndarray
    """The principal axes of all the ``points``."""
    resolution: float
    """The shortest step: that of floats, or a longer one where rows are tied."""

    @classmethod
    def of(cls, sample: Sample) -> Self:
        """Draw the same rows each time."""
        base_point = None if sample.directions else sample.geometry.mean(sample).point
        rows, positions = euclidean_rows(sample, base_point), sample.counted
        rows = rows if sample.directions else rows.keep()
        count = min(rows.n_rows, CHEAP_ROWS)
        drawn = np.sort(np.random.default_rng(0).choice(rows.n_rows, count, replace=False))
        parts = list(rows.each(_rows_at, positions[drawn]))
        points = sparse.vstack(parts) if sparse.issparse(parts[0]) else np.concatenate(parts)
        basis = None
        if points.shape[1] > count:
            values, vectors = np.linalg.eigh(backend.to_dense(points @ points.T))
            is_spanned = values >= values[-1] * count * np.finfo(float).eps
            vectors, lengths = vectors[:, is_spanned], np.sqrt(values[is_spanned] + 1e-300)
            points, basis = vectors * lengths, ((vectors / lengths).T, points)
        points = backend.to_dense(points)
        center, axes = principal_axes(points, _n_axes(count))
        resolution = _resolution(points, (points - center) @ axes.T)
        return cls(rows, base_point, drawn, points, basis, center, axes, resolution)

    @property
    def n_axes(self) -> int:
        """As many axes as the rows can tell."""
        return _n_axes(len(self.points))

    def screen(self, is_kept: np.ndarray, n_axes: int) -> Screen:
        """Fit a screen to some of the drawn rows, in the coordinates of ``points``."""
        return Screen.fit(self.points[is_kept], n_axes, self.base_point is None, self.resolution)

    def for_all_rows(self, screen: Screen) -> Screen:
        """Return the same screen in the coordinates of ``rows``."""
        if self.basis is None:
            return screen
        mixing, points = self.basis
        center, *axes = np.vstack([screen.center, screen.axes]) @ mixing @ points
        return replace(screen, center=center, axes=np.array(axes))

    def distances(self, screen: Screen) -> np.ndarray:
        """Return the two distances of every row."""
        found = self.rows.gather(_distances, self.for_all_rows(screen))
        return backend.to_host(found)

    def inliers(self) -> np.ndarray:
        """Mark the rows that are not gross outliers.

        From the core, it takes in every row that passes, fits again, and so on. That follows an
        arc or a long tail to its end, and stops only at a wide gap.
        """
        points, n_axes = self.points, self.n_axes
        limit, axes = _gross_limit(len(points)), model_axes(self.axes, n_axes)
        scores = (points - self.center) @ axes.T
        off = np.linalg.norm(points - self.center - scores @ axes, axis=1)
        is_kept = tightest_core(np.column_stack([scores, off]), self.resolution)
        while True:
            screen = self.screen(is_kept, n_axes)
            distances = screen.on_host(points).max(1)
            joining = ~is_kept & (distances <= limit)
            if not joining.any() and np.mean(distances > limit) > LEFT_OUT:
                # So many rows are no outliers, but groups of their own. Let the nearer half in.
                joining = ~is_kept & (distances <= np.median(distances[~is_kept]))
            if not joining.any():
                break
            is_kept |= joining
        if len(points) == self.rows.n_rows:
            return is_kept
        along, off = self.distances(screen).T
        return (along <= limit) & (off <= limit)


def without_outliers(sample: Sample) -> tuple[Sample, np.ndarray]:
    """Give the gross outliers no weight, and return a mask of the rows that have any."""
    is_kept, mask = Study.of(sample).inliers(), np.zeros(sample.rows.shape[0], dtype=bool)
    mask[sample.counted] = is_kept
    if is_kept.all():
        return sample, mask
    weights = mask.astype(float) if sample.weights is None else mask * sample.weights
    return sample.geometry.weighted(sample, weights), mask


def _n_axes(n_rows: int) -> int:
    return max(min(max(n_rows // 10, _FEWEST_AXES), _MOST_AXES, n_rows // 4), 1)


def _gross_limit(n_rows: int) -> float:
    return _GROSS * (1 + _FEW_ROWS / n_rows)


def _resolution(points: np.ndarray, scores: np.ndarray) -> float:
    """Return a step so long that no row within the reach of a tie is gross."""
    least = resolution_of(points)
    reach = max(reach_of_copies(points, least), reach_of_plane(points, scores, least))
    return max(least, reach / _gross_limit(len(points)))


def _rows_at(block: Block, wanted: np.ndarray) -> Any:
    positions = block.positions
    if isinstance(positions, range):
        positions = np.arange(positions.start, positions.stop)
    points = block.points[np.flatnonzero(np.isin(positions, wanted))]
    return points if sparse.issparse(points) else backend.to_host(points)


def _distances(block: Block, screen: Screen) -> Any:
    return screen.forward(block.points)
