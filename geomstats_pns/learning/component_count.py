"""What ``n_components`` asks for: a count, a share of the variance, or the intrinsic dimension."""

import numbers
from typing import Any

import numpy as np
from scipy import sparse

from geomstats_pns.backend import Array
from geomstats_pns.dimension.gride import sphere_dimension
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.rows import Block
from geomstats_pns.validation import is_integer

# The search for neighbours takes time quadratic in the rows.
_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES = 50_000, 2**25


def is_fraction(n_components: Any) -> bool:
    """Tell whether a count of components is given as a share of the variance."""
    return isinstance(n_components, numbers.Real) and 0 < float(n_components) < 1


def most_components(n_components: Any, default: int, limit: int, options: str = "") -> int:
    """Return how many components a fit must be able to supply."""
    if n_components is None or is_fraction(n_components):
        return default
    if not is_integer(n_components) or not 1 <= n_components <= limit:
        raise ValueError(
            f"n_components must be None, {options}a share between 0 and 1, or an integer from 1 to "
            f"{limit} for this data; got {n_components!r}."
        )
    return int(n_components)


def chosen_components(n_components: Any, most: int, shares: np.ndarray) -> int:
    """Return the final count: for a share, the fewest components that reach it."""
    if not is_fraction(n_components):
        return most
    # A share can be negative, so the running sum need not rise.
    reached = shares[:most].cumsum()
    return int(np.argmax(reached >= min(n_components, reached.max()) - 1e-12)) + 1


def most_on_sphere(n_components: Any, data: Directions, limit: int) -> int:
    """Return :func:`most_components` for unit rows, where ``"intrinsic"`` is a choice too."""
    if isinstance(n_components, str) and n_components == "intrinsic":
        return min(max(round(_intrinsic_dimension(data)), 1), data.dim)
    default = min(data.dim, data.rows.n_rows - 1)
    return most_components(n_components, default, limit, '"intrinsic", ')


def _intrinsic_dimension(data: Directions) -> float:
    """Return Gride's dimension of the rows, or of a random sample where they are very many."""
    share = min(_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES // data.width) / data.rows.n_rows
    return sphere_dimension(data.rows.gather(_dense_sample, share))


def _dense_sample(block: Block, share: float) -> Array:
    rows = block.drawn(share)
    return rows.toarray() if sparse.issparse(rows) else rows
