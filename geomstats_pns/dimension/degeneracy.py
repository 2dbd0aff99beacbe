"""The two ways in which data fail to be a random sample: duplicates and tied distances.

One sends the ratio of two neighbour distances to infinity and the estimate to 0; the other sends
the ratio to 1 and the estimate to infinity.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaincinv

from geomstats_pns.dimension.cloud import Cloud
from geomstats_pns.dimension.estimator import MIN_POINTS

# A larger group of close points, or one of only a few groups, is a cluster and not a repeat.
_MAX_GROUP = 10
_MIN_GROUPS = 10
# Gaps count when chance explains at most this share of them, and this rarely makes as many.
_MAX_CHANCE_SHARE = 0.1
_SIGNIFICANCE = 1e-3
_MAX_GAP_RATIO = 0.25
# Real data have a few close pairs. They are copies only if even a curve would have far fewer, or
# if this share of the points is in one.
_COMMON_SHARE = 0.05
_TINY_SHARE_OF_SPREAD = 1e-4
_TIED_LOG_RATIO = 1e-5
_MAX_TIED_SHARE = 1 / 3


class DegenerateDataError(ValueError):
    """The distances between these points say nothing about their dimension."""


def distinct_distances(cloud: Cloud, ranks: Sequence[int]) -> tuple[Cloud, np.ndarray]:
    """Keep one point of each group of duplicates, and measure their neighbours.

    ``ranks`` rise from (1, 2). The distances have a column for each rank that there are enough
    points for.
    """
    cloud = cloud.without_copies().tabulated()
    # Every round but the last drops a point, and nearly always the first drops them all.
    while len(cloud) >= MIN_POINTS:
        distances = cloud.distances_at([rank for rank in ranks if rank < len(cloud)])
        kept = _representatives(cloud, distances[:, 0], distances[:, 1])
        if len(kept) == len(cloud):
            return cloud, distances
        cloud = cloud.subset(kept)
    raise DegenerateDataError(
        f"X has {len(cloud)} distinct point(s); the rest are duplicates. "
        f"A dimension needs at least {MIN_POINTS}."
    )


def _representatives(cloud: Cloud, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the first point of each group, given the distances to two neighbours."""
    n_points = len(cloud)
    tiny = _TINY_SHARE_OF_SPREAD * cloud.spread()
    suspects = np.flatnonzero(first <= np.maximum(_MAX_GAP_RATIO * second, tiny))
    if not len(suspects):
        return np.arange(n_points)
    distances, neighbours = cloud.nearest(suspects, min(_MAX_GROUP, n_points - 1))
    for are_linked in (distances == 0, _before_a_gap(distances, n_points)):
        if are_linked.any():
            links = suspects[np.nonzero(are_linked)[0]], neighbours[are_linked]
            graph = coo_array((np.ones(len(links[0])), links), shape=(n_points, n_points))
            n_groups, groups = connected_components(graph, directed=False)
            if n_groups >= min(_MIN_GROUPS, n_points / 2) or not distances.all():
                return np.sort(np.unique(groups, return_index=True)[1])
    return np.arange(n_points)


def _before_a_gap(distances: np.ndarray, n_points: int) -> np.ndarray:
    """Mark the neighbours that are too much closer than the next one for it to be chance."""
    ratios = distances[:, :-1] / np.maximum(distances[:, 1:], np.finfo(float).tiny)
    gaps, n_before = ratios.min(axis=1), ratios.argmin(axis=1) + 1
    is_copy = _beyond_chance(gaps, n_points, dimension=1)
    is_close = _beyond_chance(gaps, n_points, _dimension_past(ratios, n_before))
    if is_close.sum() >= max(_COMMON_SHARE * n_points, 2 * _MIN_GROUPS):
        is_copy |= is_close
    return np.arange(distances.shape[1]) < (n_before * is_copy)[:, None]


def _dimension_past(ratios: np.ndarray, n_before: np.ndarray) -> float:
    """Estimate the dimension past the gaps, where ``-j log(r_j / r_(j+1))`` has mean ``1 / d``."""
    ranks = np.arange(1, ratios.shape[1] + 1)
    rows, columns = np.nonzero((ranks > n_before[:, None]) & (ratios > 0))
    total = -ranks[columns] @ np.log(ratios[rows, columns])
    return max(1.0, len(rows) / total) if total > 0 else 1.0


def _beyond_chance(gaps: np.ndarray, n_points: int, dimension: float) -> np.ndarray:
    """Mark the ratios up to the ``q`` that most exceeds chance, which puts ``n q^d`` below it.

    A fixed ``q`` would also drop the close pairs that every large sample of a curve has.
    """
    ranked = np.sort(gaps[gaps <= _MAX_GAP_RATIO])
    counts, by_chance = np.arange(1, len(ranked) + 1), n_points * ranked**dimension
    passed = by_chance <= _MAX_CHANCE_SHARE * counts
    # Chance gaps come in pairs, whose number has a Poisson law.
    n_pairs = np.ceil(counts[passed] / 2)
    passed[passed] = by_chance[passed] / 2 <= gammaincinv(n_pairs, _SIGNIFICANCE)
    # Stop where a further ratio is as likely to be chance as a copy.
    excess = counts - 2 * by_chance
    return gaps <= (ranked[passed][excess[passed].argmax()] if passed.any() else -1)


def _tied_share(log_ratios: np.ndarray) -> float:
    return float(np.mean(log_ratios < _TIED_LOG_RATIO))


def are_tied(log_ratios: np.ndarray) -> bool:
    """Tell whether so many ratios are 1 that the points must lie on a lattice."""
    return _tied_share(log_ratios) > _MAX_TIED_SHARE


def is_inflated(dimension: float, error: float, log_ratios: np.ndarray) -> bool:
    """Tell whether rounding has raised TwoNN's estimate by a tenth, and by twice its error.

    On rounded random points, the rise is about four times the share of ties over the dimension.
    """
    return 4 * _tied_share(log_ratios) > dimension * max(dimension / 10, 2 * error)


def is_impossible(dimension: float, error: float, cloud: Cloud) -> bool:
    """Tell whether an estimate is far above the space's dimension, as near ties make it."""
    return dimension - 3 * error > 1.5 * cloud.max_dimension
