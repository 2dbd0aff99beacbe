"""Exact neighbours in Euclidean space and on the sphere, by k-d tree or by matrix products."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import ThreadpoolController

from geomstats_pns.backend import squared_norms
from geomstats_pns.dimension.cloud import CoordinateCloud
from geomstats_pns.dimension.screening import two_smallest_squares

# |x|^2 - 2 x.y + |y|^2 has lost half its digits once it is below this share of |x|^2.
_CANCELLED = 1e-7
# Normalising two multiples of one vector can leave them this far apart.
_SAME_DIRECTION = 1e-15
# Below this many points, threads, screens and pilot searches cost more than they save.
_FEW_POINTS = 1000
_PILOT_ROWS = 16
_MAX_PRODUCT_ROWS = 256
_MAX_PRODUCT_ENTRIES = 2**23


class EuclideanCloud(CoordinateCloud):
    """Rows of a matrix, under the straight-line distance, counted in multiples of ``unit``."""

    def __init__(self, points: np.ndarray, unit: float = 1.0) -> None:
        super().__init__(points)
        self._unit = unit
        self.max_dimension = points.shape[1]

    def subset(self, rows: np.ndarray) -> Self:
        """Return the cloud of these points alone."""
        return type(self)(self._points[rows], self._unit)

    def spread(self) -> float:
        """Return a distance typical of the whole cloud."""
        return float(np.median(self._to_distances(squared_norms(self._sample - self._center))))

    def distances_at(self, ranks: Sequence[int]) -> np.ndarray:
        """Return the distances to the neighbours of rising ranks, shape ``[n, len(ranks)]``."""
        if self._tree_pays(ranks[-1]):
            # In the tree's own order, one query finds in cache what the last one read.
            order = self._tree.indices
            distances = np.empty((len(self), len(ranks)))
            distances[order] = self._query(order, ranks)[0]
            return distances
        if tuple(ranks) == (1, 2) and len(self) >= _FEW_POINTS:
            squares = two_smallest_squares(self._points, self._center)
            if squares is not None:
                return self._to_distances(squares)
        return super().distances_at(ranks)

    def scan(self, rows: np.ndarray, ranks: Sequence[int]) -> np.ndarray:
        """Do the same for some points only, by measuring each against all others."""
        if len(rows) < _FEW_POINTS:
            return super().scan(rows, ranks)
        # A product needs as many rows as columns to hide the cost of reading all points.
        size = min(self._points.shape[1], _MAX_PRODUCT_ROWS, _MAX_PRODUCT_ENTRIES // len(self))
        blocks = self._blocks(rows, max(size, 1))
        # BLAS would leave all cores but one idle during the ranking, so we share out whole blocks.
        with ThreadPoolExecutor(_n_threads()) as pool, _blas().limit(limits=1):
            return np.concatenate(list(pool.map(partial(self._select, ranks=ranks), blocks)))

    def nearest(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return sorted distances and indices of neighbours, shape ``[len(rows), count]`` each."""
        if self._tree_pays(count):
            return self._query(rows, range(1, count + 1))
        return super().nearest(rows, count)

    def _to_distances(self, keys: np.ndarray) -> np.ndarray:
        return self._unit * np.sqrt(keys)

    def _tree_pays(self, rank: int) -> bool:
        """Compare rough costs of one query, in nanoseconds. The answers are the same either way."""
        n_points, n_columns = self._points.shape

        def beats_products(dimension: float) -> bool:
            # Cuts along the axes prune less when the data lie askew in a wider space.
            growth = 0.85 - 0.3 * min(dimension / n_columns, 1)
            visiting = 40 * n_columns * rank**0.4 * 2 ** min(growth * dimension, 60)
            return 50 * rank + visiting < n_points * (0.7 + n_columns / 200)

        # A tree's work grows with the dimension of the data, which is at most that of the rows.
        return beats_products(n_columns) or (
            n_points >= _FEW_POINTS and beats_products(1) and beats_products(self._rough_dimension)
        )

    @cached_property
    def _rough_dimension(self) -> float:
        pilots = np.linspace(0, len(self) - 1, _PILOT_ROWS, dtype=int)
        inner, outer = self.scan(pilots, (4, 16)).T
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.log(4) / np.median(np.log(outer / inner)))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points, leafsize=16, balanced_tree=False)

    def _query(self, rows: np.ndarray, ranks: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        workers = 1 if len(rows) < _FEW_POINTS else _n_threads()
        # The tree counts the point itself as the first neighbour.
        chords, indices = self._tree.query(self._points[rows], np.add(ranks, 1), workers=workers)
        return self._to_distances(np.square(chords, out=chords)), indices

    @property
    def _sample(self) -> np.ndarray:
        return self._points[:: len(self) // 32 + 1]

    @cached_property
    def _center(self) -> np.ndarray:
        # Unlike the mean, a median stays among the points when one of them is far away.
        return np.sort(self._sample, axis=0)[len(self._sample) // 2]

    @cached_property
    def _lifted(self) -> np.ndarray:
        """Rows (y, |y|^2, 1), whose product with (-2 x, 1, |x|^2) is the squared distance."""
        lifted = np.ones((len(self), self._points.shape[1] + 2))
        lifted[:, -2] = squared_norms(np.subtract(self._points, self._center, out=lifted[:, :-2]))
        return lifted

    def _keys(self, rows: np.ndarray) -> np.ndarray:
        queries = self._lifted[rows]
        queries[:, :-2] *= -2
        queries[:, -2:] = queries[:, [-1, -2]]
        squares = queries @ self._lifted.T
        squares[np.arange(len(rows)), rows] = np.inf
        cancelled = _CANCELLED * queries[:, -1]
        for row in np.flatnonzero(squares.min(axis=1) < cancelled):
            close = np.flatnonzero(squares[row] < cancelled[row])
            squares[row, close] = squared_norms(self._points[close] - self._points[rows[row]])
        return squares


class SphereCloud(EuclideanCloud):
    """Unit vectors, under the arc length, which ranks neighbours as the chord does."""

    def _to_distances(self, keys: np.ndarray) -> np.ndarray:
        chords = np.sqrt(keys)
        return np.where(chords < _SAME_DIRECTION, 0, 2 * np.arcsin(np.minimum(chords / 2, 1)))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _n_threads() -> int:
    """Use as many threads as BLAS may, so that the user's limit on it holds for us too."""
    return min((library["num_threads"] for library in _blas().info()), default=1)
