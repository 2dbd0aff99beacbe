"""The top levels of PNS that need no optimiser: great spheres from one eigendecomposition."""

import math
from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting import principal
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.validation import check_integer

# ``pca_dim="auto"`` optimises every level of a low rank, and up to a high one where rows x rank^2
# is affordable.
LOW_RANK, HIGH_RANK, AFFORDABLE = 64, 512, 2**29
AUTO_DIM = 24
"""Otherwise it optimises twice as many as there are scores, from this many up to the low rank."""
FULL_WIDTH = 2048
"""A model of wider data stores only the levels that were optimised or asked for."""

SHORT_MEAN = 0.01
"""A shorter mean has no accurate direction."""

# Any frame gives an exact model, and one this close to the principal frame reconstructs as well.
_TOL, _MAX_PASSES = 1e-4, 8


@dataclass(frozen=True, eq=False)
class Span:
    """Orthonormal columns: the mean direction, then the tangent axes by falling variance."""

    frame: np.ndarray
    """One for each entry of the stack."""
    n_optimised: int
    """The leading columns, within which the levels are to be optimised."""
    n_filled: int
    """The leading columns that the data extend along."""
    is_whole: bool
    """Whether the data lie within the frame."""


def count_optimised(pca_dim: int | str | None, rank: int, n_rows: int, n_scores: int) -> int:
    """Return how many leading columns of a frame the levels are optimised within."""
    if pca_dim == "auto":
        pca_dim = rank if rank <= _most_exact_rank(n_rows) else _auto_dim(n_scores)
    return max(rank if pca_dim is None else min(rank, int(pca_dim) + 1), 2)


def _auto_dim(n_scores: int) -> int:
    return min(max(2 * n_scores, AUTO_DIM), LOW_RANK)


def _most_exact_rank(n_rows: int) -> int:
    return min(max(LOW_RANK, math.isqrt(AFFORDABLE // n_rows)), HIGH_RANK)


def find_span(
    data: Directions, pca_dim: int | str | None, n_scores: int, pole: np.ndarray | None = None
) -> Span:
    """Return a frame that holds the levels to optimise, and at least ``n_scores`` levels.

    A ``pole`` takes the place of the mean direction.
    """
    if pca_dim is not None and not (isinstance(pca_dim, str) and pca_dim == "auto"):
        check_integer('pca_dim, if not "auto" or None,', pca_dim, 1)
    rows, width = data.rows, data.width
    mean = rows.mean(Block.sum) if pole is None else pole
    length = np.sqrt(mean @ mean)
    if length > SHORT_MEAN:
        scatter, lead = Scatter(rows, mean, mean / length, pole is None), mean[:, None] / length
    else:
        scatter, lead = Scatter(rows, np.zeros(width), is_mean=False), np.empty((width, 0))

    # All counts are of columns of the frame: one more than the dimension of their sphere.
    n_lead, most = lead.shape[1], min(rows.n_rows + (pole is not None), data.dim + 1)
    is_full = pca_dim is None or principal.can_afford_full(rows, width)
    cap = _auto_dim(n_scores) if pca_dim == "auto" else pca_dim
    n_capped = count_optimised(cap, most, rows.n_rows, n_scores)
    n_telling = _most_exact_rank(rows.n_rows) + 1 if pca_dim == "auto" and is_full else 0
    n_sought = min(max(n_capped, n_scores + 1, n_telling), most)
    n_sought = most if width <= FULL_WIDTH and is_full else n_sought

    def plan(values: np.ndarray) -> tuple[int, int, int]:
        """Return the rank as far as it was sought, and the columns to optimise and to store."""
        rank = n_lead + int((values > max(data.precision, LEAST_SPREAD) ** 2).sum())
        is_known = rank < n_sought or n_sought == most
        n_optimised = (
            count_optimised(pca_dim, rank, rows.n_rows, n_scores) if is_known else n_capped
        )
        stores_all = width <= FULL_WIDTH and (pca_dim != "auto" or n_optimised >= rank)
        return rank, n_optimised, data.dim + 1 if stores_all else max(n_optimised, n_scores + 1)

    count = n_sought - n_lead
    if is_full:
        remedy = "Set pca_dim and n_components to 64 or less."
        found = principal.full_axes(
            scatter, count, remedy, lambda values: min(plan(values)[2] - n_lead, count)
        )
    else:
        rng = np.random.default_rng(0)
        found = principal.iterative_axes(scatter, count, _TOL, _MAX_PASSES, rng)

    rank, n_optimised, n_stored = plan(found.values)
    columns = np.concatenate([lead, found.axes[:, : rank - n_lead]], axis=1)
    frame = np.ascontiguousarray(principal.complete(columns, n_stored, data.avoided))
    is_whole = rank <= n_stored and (rank < n_sought or n_sought == most)
    return Span(frame[None], n_optimised, min(rank, n_stored), is_whole)
