"""Exact neighbours in Euclidean space and on the sphere, by k-d tree or by matrix products."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import ThreadpoolController

from geomstats_pns.backend import squared_norms
from geomstats_pns.dimension.cloud import CoordinateCloud

# |x|^2 - 2 x.y + |y|^2 has lost half its digits once it is below this share of |x|^2.
_CANCELLED = 1e-7
# Normalising two multiples of one vector can leave them this far apart.
_SAME_DIRECTION = 1e-15
# Below this many points, threads, screens and pilot searches cost more than they save.
_FEW_POINTS = 1000
_PILOT_ROWS = 16
_MAX_PRODUCT_ROWS = 256
_MAX_PRODUCT_ENTRIES = 2**23
_TILE = 512
_MAX_PAIRS_PER_POINT = 32
_MEASURED_ENTRIES = 2**16
_SINGLE = np.finfo(np.float32)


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


def two_smallest_squares(points: np.ndarray, center: np.ndarray) -> np.ndarray | None:
    """Return squared distances to the two nearest neighbours, shape ``[n_points, 2]``.

    Single precision halves the work, and symmetry halves it again. Rounded distances only rule
    pairs out, with a margin that covers their error; the rest are measured in full precision.
    Return ``None`` if single precision rules out too few pairs, as within tight clusters.
    """
    pairs = _close_pairs(*_single_factors(points, center))
    if pairs is None:
        return None
    n_parts = pairs.shape[1] * points.shape[1] // _MEASURED_ENTRIES + 1
    parts = np.array_split(pairs, n_parts, axis=1)
    squares = np.concatenate([squared_norms(points[start] - points[end]) for start, end in parts])
    order = np.lexsort((squares, pairs[0]))
    firsts = np.searchsorted(pairs[0, order], np.arange(len(points)))
    return squares[order[firsts[:, None] + [0, 1]]]


def _single_factors(points: np.ndarray, center: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return rows (-2 x, 1, |x|^2) and (x, |x|^2, 1), whose products are squared distances."""
    left = np.empty((len(points), points.shape[1] + 2), np.float32)
    right = np.empty_like(left)
    reach = max((points.max(axis=0) - center).max(), (center - points.min(axis=0)).max())
    for first in range(0, len(points), _TILE):
        centred = (points[first : first + _TILE] - center) / (reach or 1)
        right[first : first + _TILE, :-2] = centred
        right[first : first + _TILE, -2] = squared_norms(centred)
    np.multiply(right[:, :-2], -2, out=left[:, :-2])
    left[:, -1] = right[:, -2]
    left[:, -2] = right[:, -1] = 1
    return left, right


def _close_pairs(left: np.ndarray, right: np.ndarray) -> np.ndarray | None:
    """Return indices, shape ``[2, n_pairs]``, that pair each point with its two nearest or more."""
    n_points, width = left.shape
    n_tiles = -(-n_points // _TILE)
    spans = [slice(i * n_points // n_tiles, (i + 1) * n_points // n_tiles) for i in range(n_tiles)]
    # A square r^2 is off by under width eps (2 |x| + r)^2 / 2, and so is the one it is compared to.
    rounding = (width + 4) * _SINGLE.eps
    margin = 8 * rounding * left[:, -1] + np.sqrt(_SINGLE.tiny)
    best = np.empty((n_points, 2), np.float32)
    found: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def limit(points: slice | np.ndarray) -> np.ndarray:
        return best[points, 1] * (1 + 4 * rounding) + margin[points]

    def collect(tile: np.ndarray, rows: slice, columns: slice, minima: np.ndarray) -> int:
        bounds = limit(rows)
        hopeful = np.flatnonzero(minima <= bounds)
        near = tile[hopeful]
        row, column = np.divmod(np.flatnonzero(near <= bounds[hopeful, None]), near.shape[1])
        found.append((rows.start + hopeful[row], columns.start + column, near[row, column]))
        return len(row)

    allowance = _MAX_PAIRS_PER_POINT * n_points
    for span, other in [*zip(spans, spans, strict=True), *combinations(spans, 2)]:
        tile = left[span] @ right[other].T
        if span is other:
            np.fill_diagonal(tile, np.inf)
            best[span] = np.partition(tile, 1)[:, :2]
            allowance -= collect(tile, span, span, best[span, 0])
        else:
            for view, rows, columns in ((tile, span, other), (tile.T, other, span)):
                minima = view.min(axis=1)
                best[rows, 1] = np.minimum(best[rows, 1], np.maximum(best[rows, 0], minima))
                best[rows, 0] = np.minimum(best[rows, 0], minima)
                allowance -= collect(view, rows, columns, minima)
        if allowance < 0:
            return None
    starts, ends, squares = map(np.concatenate, zip(*found, strict=True))
    return np.stack([starts, ends])[:, squares <= limit(starts)]
