"""The pool of patches that trees choose their splits from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.patches.drawing import draw_patches
from geomstats_pns.patches.grid import Grid
from geomstats_pns.validation import check_integer, is_integer

_MIN_PATCHES = 512


@dataclass(frozen=True, eq=False)
class Pool:
    """Patches, and the power of two by which their sums are scaled."""

    patches: SparseMap
    exponent: int

    @classmethod
    def draw(cls, grid: Grid, n_patches: int, rows: np.ndarray, rng: np.random.Generator) -> "Pool":
        """Draw the patches, and take the scale from the training rows."""
        # scikit-learn's tree ignores gaps under 1e-7, which would hide data in small units.
        largest = float(max(rows.max(), -rows.min())) * float(abs(grid.weights).max())
        return cls(draw_patches(grid, n_patches, rng), max(0, -math.frexp(largest)[1]))

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Return shape ``[n_samples, n_patches]`` as trees read it: float32, column by column."""
        with np.errstate(over="ignore"):
            scaled = np.ldexp(rows, self.exponent) if self.exponent else rows
            sums = self.patches.forward(scaled.astype(np.float32, order="F"))
        if not np.isfinite([sums.min(), sums.max()]).all():
            raise ValueError("Patch sums of X are too large for the trees' float32. Rescale X.")
        return sums


def count_patches(grid: Grid, n_patches: Any, max_features: Any) -> tuple[int, int]:
    """Return how many patches the pool holds, and how many of them a node tries."""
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
        return max(_MIN_PATCHES, 2 * n_features, n_candidates), n_candidates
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
