"""The pool of patches that trees choose their splits from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from geomstats_pns.patches.drawing import Patches
from geomstats_pns.patches.grid import Grid
from geomstats_pns.validation import check_integer, is_integer

_MIN_PATCHES = 512
# scikit-learn's tree works in float32 and ignores gaps under 1e-7. With the largest term of a sum
# near this power of two, faint features stay far above that, and loud new rows below overflow.
_TOP_EXPONENT = 64
# Rows are scaled, and patches spelt out, this many entries at a time.
_SUMMED_ENTRIES = 2**16


@dataclass(frozen=True, eq=False)
class Pool:
    """Patches, summed over ``(row - origin) * 2**exponent`` so that units do not matter."""

    patches: Patches
    origin: np.ndarray
    exponent: int

    @classmethod
    def draw(cls, grid: Grid, n_patches: int, rows: np.ndarray, rng: np.random.Generator) -> Pool:
        """Draw the patches, and take the origin and the scale from the training rows."""
        extremes = np.array([rows.min(axis=0), rows.max(axis=0)], np.float64)
        # Unlike a mean, the value nearest to zero makes no entry larger, and so rounds none away.
        origin = np.clip(0, *extremes)
        largest = abs(extremes - origin).max() * abs(grid.weights).max()
        exponent = _TOP_EXPONENT - math.frexp(largest)[1]
        return cls(Patches.draw(grid, n_patches, rng), origin, exponent)

    def all_sums(self, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Return the sums of ``rows[order]`` over every patch, holding few patches at a time."""
        cells, chosen = self._scaled(rows, order), np.arange(len(self.patches))
        sums = np.empty((len(chosen), len(order)), np.float32)
        for block in _blocks(len(chosen), self.patches.grid.mean_area):
            sums[block] = _sum(self.patches.to_matrix(chosen[block]), cells)
        return sums.T

    def sums(self, rows: np.ndarray, matrix: sparse.csr_array) -> np.ndarray:
        """Return the sums over the patches of a matrix, of shape ``[n_samples, n_patches]``."""
        return _sum(matrix, self._scaled(rows, np.arange(len(rows)))).T

    def _scaled(self, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Return the rows as columns, in the float32 that trees read."""
        cells, half = np.empty((rows.shape[1], len(order)), np.float32), self.exponent // 2
        with np.errstate(over="ignore"):
            for block in _blocks(len(order), len(cells)):
                shifted = rows[order[block]] - self.origin
                # In two steps, since the whole factor may be past the range of floats.
                shifted *= 2.0**half
                shifted *= 2.0 ** (self.exponent - half)
                cells[:, block] = shifted.T
        return cells

    def in_given_units(self, sums: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Undo the shift and the scale of sums, one for each of the chosen patches."""
        return np.ldexp(sums, -self.exponent) + self.patches.to_matrix(chosen) @ self.origin


def _blocks(count: int, size: float) -> Iterator[slice]:
    return gen_batches(count, math.ceil(_SUMMED_ENTRIES / size))


def _sum(matrix: sparse.csr_array, cells: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        sums = matrix.astype(np.float32, copy=False) @ cells
    if not np.isfinite([sums.min(initial=0), sums.max(initial=0)]).all():
        raise ValueError(
            "Patch sums are too large for the trees' float32. Check X for rows far beyond "
            "those of the fit, and feature_weight for extreme values."
        )
    return sums


def count_patches(grid: Grid, n_patches: Any, max_features: Any, n_nodes: int) -> tuple[int, int]:
    """Return how many patches the pool holds, and how many a node tries, of ``n_nodes`` at most."""
    n_features = len(grid.weights)
    rules = {
        # Large patches overlap, so fewer of them find as good a split. The power is empirical.
        "auto": math.sqrt(n_features) / grid.mean_area**0.25,
        "sqrt": math.sqrt(n_features),
        "log2": math.log2(n_features),
        None: n_features,
    }
    if isinstance(max_features, str | None) and max_features in rules:
        n_candidates = max(1, int(rules[max_features]))
    else:
        n_candidates = count_or_share("max_features", max_features, n_features, list(rules))
    if n_patches is None:
        # More patches than all the nodes can try would be summed for nothing.
        n_useful = min(2 * n_features, n_nodes * n_candidates)
        return max(_MIN_PATCHES, n_useful, n_candidates), n_candidates
    n_patches = check_integer("n_patches", n_patches, 1)
    return n_patches, min(n_candidates, n_patches)


def count_or_share(name: str, value: Any, total: int, other_choices: list[Any]) -> int:
    """Return a parameter that is a positive count, or a share of ``total``, as a count."""
    if is_integer(value) and value >= 1:
        return int(value)
    if isinstance(value, float | np.floating) and 0 < value <= 1:
        return max(1, int(value * total))
    raise ValueError(
        f"{name} must be a positive integer, a share in (0, 1] or "
        f"{', '.join(map(repr, other_choices))}; got {value!r}."
    )
