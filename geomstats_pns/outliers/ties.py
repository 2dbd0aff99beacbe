"""The one rule for ties: the rows next to a tie show how coarse the data are.

Counts, rounded numbers and copies can leave most rows with no spread at all in some direction.
Measured by that spread, one count or one pixel would be infinitely far. So a tie has a *reach*,
within which a row is ordinary. Data without a tie have a reach of 0.
"""

import math

import numpy as np
from scipy.spatial.distance import cdist

from geomstats_pns.outliers.screen import N_STARTS

# A gap that is this many times another is of a different kind.
_WIDER = 3.0
# Copies have no spread by which to tell a coarse step from a mistake. So no tie reaches beyond
# this: 23 degrees, or one count in seven.
_MOST_REACH = 0.4


def reach_of(gaps: np.ndarray, widest: float = math.inf) -> float:
    """Return a few times the usual gap between a tie and the rows next to it.

    Those rows end where the sorted gaps jump. If their usual gap is over ``widest``, they are
    outliers themselves. So is a lone one, since a step shows only by recurring.
    """
    if not len(gaps):
        return 0.0
    gaps, widest = np.sort(gaps), min(widest, _MOST_REACH)
    jumps = gaps[1:] / gaps[:-1]
    # The least gaps can be tiny by chance: the k-th jump passes t with a probability near t**-k.
    is_unlikely = jumps > (_WIDER**2 * len(gaps)) ** (1 / np.arange(1, len(gaps)))
    is_wide = jumps > _WIDER
    # Either sign will do where the next rows are too far to be neighbours.
    is_end = np.where(gaps[1:] > widest, is_wide | is_unlikely, is_wide & is_unlikely)
    n_near = np.append(is_end, True).argmax() + 1
    usual = float(np.quantile(gaps[:n_near], 0.8))
    return min(_WIDER * usual, _MOST_REACH) if usual <= widest and n_near > 1 else 0.0


def reach_of_copies(points: np.ndarray, resolution: float) -> float:
    """Return the reach if half the rows are copies of a few, as on a coarse grid."""
    keys = points @ np.random.default_rng(0).normal(size=points.shape[1])
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-np.inf) > resolution)
    counts = np.diff(firsts, append=len(points))
    by_count = np.argsort(-counts, kind="stable")
    distinct, counts = points[order[firsts[by_count]]], counts[by_count]
    n_common = int(np.searchsorted(counts.cumsum(), len(points) / 2)) + 1
    # Rows that were entered twice, or resampled, are spread over many more points than this.
    if n_common**2 > 2 * len(points) or counts[0] == 1:
        return 0.0
    if n_common == 1:
        return reach_of(np.repeat(cdist(distinct[:1], distinct[1:])[0], counts[1:]))
    # Several common rows are points of a grid, and show its step themselves.
    gaps = cdist(distinct[:n_common], distinct[:n_common])
    return reach_of(np.sort(gaps)[:, 1])


def reach_of_plane(points: np.ndarray, scores: np.ndarray, resolution: float) -> float:
    """Return the reach if half the rows lie exactly in a plane, as do those that lack a species.

    The plane may have any dimension, and is sought among the leading ``scores`` of the points.
    """
    is_tied = _in_one_plane(scores, resolution)
    if is_tied.all():
        return 0.0
    tied = scores[is_tied] - scores[is_tied].mean(0)
    patterns, spreads, _ = np.linalg.svd(tied / math.sqrt(len(tied)), full_matrices=False)
    offsets = points - points[is_tied].mean(0)
    basis = np.linalg.qr(offsets[is_tied].T @ patterns[:, spreads > resolution]).Q
    gaps = np.linalg.norm(offsets - offsets @ basis @ basis.T, axis=1)
    is_off = gaps > _WIDER * max(gaps[is_tied].max(), resolution)
    # One step out of a plane is not far wider than the spread within it.
    widest = _WIDER * float(np.linalg.norm(spreads)) if basis.size else math.inf
    return reach_of(gaps[is_off], widest)


def _in_one_plane(points: np.ndarray, resolution: float) -> np.ndarray:
    """Mark the fewest rows, but half or more, in a plane through random rows; or else all."""
    n_rows, width = points.shape
    corners = points[np.random.default_rng(0).integers(n_rows, size=(2 * N_STARTS, width))]
    normals = np.linalg.svd(corners - corners[:, :1]).Vh[:, -1]
    heights = normals @ points.T - np.vecdot(normals, corners[:, 0])[:, None]
    is_in = abs(heights) <= resolution
    # Any plane holds its own corners.
    is_in = is_in[is_in.sum(1) >= max(n_rows / 2, width + 1)]
    return is_in[is_in.sum(1).argmin()] if len(is_in) else np.ones(n_rows, dtype=bool)
