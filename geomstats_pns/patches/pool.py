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
# scikit-learn's tree works in float32 and ignores gaps under 1e-7. With the largest term of a sum
# near this power of two, faint features stay far above that, and loud new rows below overflow.
_TOP_EXPONENT = 64


@dataclass(frozen=True, eq=False)
class Pool:
    """Patches, summed over ``(row - origin) * 2**exponent`` so that units do not matter."""

    patches: SparseMap
    origin: np.ndarray
    exponent: int

    @classmethod
    def draw(cls, grid: Grid, n_patches: int, rows: np.ndarray, rng: np.random.Generator) -> "Pool":
        """Draw the patches, and take the origin and the scale from the training rows."""
        extremes = np.array([rows.min(axis=0), rows.max(axis=0)], np.float64)
        # Unlike a mean, the value nearest to zero makes no entry larger, and so rounds none away.
        origin = np.clip(0, *extremes)
        largest = abs(extremes - origin).max() * abs(grid.weights).max()
        exponent = _TOP_EXPONENT - math.frexp(largest)[1]
        return cls(draw_patches(grid, n_patches, rng), origin, exponent)

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Return shape ``[n_samples, n_patches]`` as trees read it: float32, column by column."""
        shifted = rows - self.origin
        with np.errstate(over="ignore"):
            scaled = np.ldexp(shifted, self.exponent, out=shifted).astype(np.float32, order="F")
            sums = self.patches.forward(scaled)
        if not np.isfinite([sums.min(), sums.max()]).all():
            raise ValueError(
                "Patch sums are too large for the trees' float32. Check X for rows far beyond "
                "those of the fit, and feature_weight for extreme values."
            )
        return sums

    def in_given_units(self, sums: np.ndarray, patch_indices: np.ndarray) -> np.ndarray:
        """Undo the shift and the scale of sums, one for each of these patches."""
        return np.ldexp(sums, -self.exponent) + self.patches.forward(self.origin)[patch_indices]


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
