"""Rows that repeat one another, exactly or nearly, and so count as one observation."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.utils import gen_batches

from geomstats_pns.backend import Array

# Near copies are a few rows with a gap round them: all others are this many times as far. Rows
# along a curve have no such gap. In few dimensions it must be wider, to be this rare by chance.
_LEAST_GAP, _CHANCE = 3, 0.01
# A larger set, or one that is a large share of the rows, is a cluster.
_MOST_COPIES, _LARGEST_SHARE = 32, 0.2
# A random projection to this many columns keeps such ratios, and a k-d tree is still quick there.
_SEARCHED_COLUMNS = 8
_BLOCK_ROWS, _PROBED_ROWS = 2**14, 200


def sets_of_copies(rows: Array, points: Array) -> np.ndarray:
    """Return a number per row, shared by identical rows and by near copies among the points."""
    exact = sets_of_equals(rows)
    distinct = np.unique(exact, return_index=True)[1]
    return _near_copies(_few_columns(points)[distinct])[exact]


def sets_of_equals(rows: Array) -> np.ndarray:
    """Return a number per row, shared by identical rows."""
    # A matrix product may round equal rows differently, by their place in the matrix.
    sums = (rows * np.random.default_rng(0).normal(size=rows.shape[1])).sum(axis=1)
    return pd.factorize(sums)[0]


def _few_columns(points: Array) -> np.ndarray:
    width = points.shape[1]
    axes = np.random.default_rng(0).normal(size=(width, min(width, _SEARCHED_COLUMNS)))
    return points @ np.linalg.qr(axes)[0].astype(points.dtype)


def _near_copies(points: np.ndarray) -> np.ndarray:
    """Link each point to its neighbours up to the last wide gap, and number the linked sets."""
    n_points, width = points.shape
    most = min(_MOST_COPIES, int(_LARGEST_SHARE * n_points))
    if most < 2:
        return np.arange(n_points)
    gap = max(_LEAST_GAP, _CHANCE ** (-1 / max(width - 1, 1)))
    tree, links = KDTree(points), [np.empty((2, 0), int)]
    # Far rows have wide gaps round them anyway, so copies must also be near by the usual standard.
    reach = np.median(tree.query(points[:: n_points // _PROBED_ROWS + 1], [most + 1])[0])
    near = reach / gap
    # In the tree's own order, one query after another reads the same memory.
    for part in gen_batches(n_points, _BLOCK_ROWS):
        rows = tree.indices[part]
        rows = rows[tree.query(points[rows], [2], distance_upper_bound=near)[0][:, 0] < near]
        distances, neighbours = tree.query(points[rows], most + 1, distance_upper_bound=reach)
        inside, outside = distances[:, 1:-1], distances[:, 2:]
        is_gap = (inside < near) & (outside > gap * inside)
        is_copy = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        row, rank = np.nonzero(is_copy)
        links += [np.array([rows[row], neighbours[row, rank + shift]]) for shift in (0, 1)]
    first, second = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(n_points, n_points))
    return connected_components(graph, directed=False)[1]
