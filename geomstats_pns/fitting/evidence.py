"""Which rows count as evidence for the default rule: copies count once, and far rows not at all."""

from dataclasses import replace

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block


def count_evidence(level: Level) -> tuple[np.ndarray, np.ndarray, Level | None]:
    """Return each entry's count of rows, the entries that have far rows, and those without them.

    A row's pull on the curvature grows as the fourth power of its distance from the mean. So it
    matches that of all the others from about ``n ** (1 / 4)`` mean distances on.
    """
    rows, (count, width) = level.rows, level.mean.shape
    readings = np.empty((count, 2, width + 1))
    readings[:, 0, 0], readings[:, 0, 1:] = np.vecdot(level.offset, level.offset), -2 * level.mean
    # No lattice or symmetry of the data lines up with this direction.
    readings[:, 1] = np.sin(np.arange(width + 1) ** 2.0) / width**0.5
    found = rows.gather(Block.dot, readings, axis=2)
    distances, heights = gs.sqrt(abs(found[:, 0])), found[:, 1]
    weights = None if rows.weights is None else backend.like(rows.weights, found)
    n_rows = _count(heights, weights)
    mean_distances = (distances if weights is None else distances * weights).mean(1)
    reach = (1 + n_rows**0.25) * backend.to_host(mean_distances)
    is_far = distances > backend.like(reach, found)[:, None]
    (entries,) = backend.to_host((is_far if weights is None else is_far * weights).any(1)).nonzero()
    if not len(entries):
        return n_rows, entries, None

    kept = (backend.like(~is_far, found) * (1 if weights is None else weights))[entries]
    n_rows[entries], shares = _count(heights[entries], kept), backend.to_host(kept.mean(1))
    near = rows.select(entries).then(_without_far, readings[entries, 0], reach[entries], shares)
    return n_rows, entries, Level(near if near.is_lazy else near.keep(), level.frame[entries])


def _count(heights: Array, weights: Array | None) -> np.ndarray:
    """Return the number of different heights or, if that is less, the effective number of rows."""
    if weights is None:
        heights = gs.sort(heights, axis=1)
        return 1.0 + backend.to_host((heights[:, 1:] - heights[:, :-1] > LEAST_SPREAD).sum(1))
    # A row without weight becomes a copy of the lowest row that has some.
    xp = backend.namespace(heights)
    lowest = xp.amin(xp.where(weights > 0, heights, np.inf), 1)[:, None]
    n_effective = backend.to_host(weights.sum(-1) ** 2 / backend.squared_norms(weights))
    return np.minimum(_count(xp.where(weights > 0, heights, lowest), None), n_effective)


def _without_far(
    block: Block, readings: np.ndarray, reach: np.ndarray, shares: np.ndarray
) -> Block:
    squares = block.dot(readings)
    is_near = gs.sqrt(abs(squares)) <= backend.like(reach, squares)[:, None]
    return replace(block, weights=block.weigh(is_near / backend.like(shares, squares)[:, None]))
