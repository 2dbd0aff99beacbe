"""The two nearest neighbours of wide rows, for a quarter of the cost of a full product.

Single precision halves the work, and symmetry halves it again. Rounded distances only rule pairs
out, with a margin that covers their error; the few pairs left are measured in full precision.
"""

from itertools import combinations

import numpy as np

from geomstats_pns.backend import squared_norms

_TILE = 512
_MAX_PAIRS_PER_POINT = 32
_MEASURED_ENTRIES = 2**16
_SINGLE = np.finfo(np.float32)


def two_smallest_squares(points: np.ndarray, center: np.ndarray) -> np.ndarray | None:
    """Return squared distances to the two nearest neighbours, shape ``[n_points, 2]``.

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
