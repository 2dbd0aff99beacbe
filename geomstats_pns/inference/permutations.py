"""Statistics under random permutations of the rows, and the p-values that they give."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import gen_batches

from geomstats_pns.validation import check_memory

LEVEL = 0.05
"""The level at which a report's sentence calls an effect more than chance."""

UNEVEN = 1.25
"""Past this ratio of an effect's true variance to its variance under permutation, p is off."""

_BATCH_ENTRIES = 2**20
# A permutation that only swaps like with like gives the observed value, but rounded differently.
_TIE = 1e-9


def null_distribution(
    statistic: Callable[[np.ndarray], np.ndarray],
    arrangement: np.ndarray,
    n_resamples: int,
    n_entries: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a statistic of ``n_resamples`` shuffled copies of a vector, found a batch at a time.

    ``statistic`` takes copies as rows, and needs ``n_entries`` numbers of memory for each.
    """
    check_memory(32 * n_resamples, "Keeping every permuted statistic", "Lower n_resamples.")
    size = max(1, _BATCH_ENTRIES // n_entries)
    return np.concatenate(
        [
            statistic(rng.permuted(np.tile(arrangement, (batch.stop - batch.start, 1)), axis=1))
            for batch in gen_batches(n_resamples, size)
        ]
    )


def p_value(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return the share of arrangements, the observed one included, that reach its statistic."""
    return (1 + (null >= observed * (1 - _TIE)).sum(axis=0)) / (1 + len(null))


def too_few_permutations(count: int) -> tuple[str, ...]:
    """Return a note if so many permutations can call no effect more than chance."""
    if 1 / (1 + count) <= LEVEL:
        return ()
    return (f"With n_resamples={count}, no effect can reach p = {LEVEL}. Raise it.",)


def ratio(explained: np.ndarray, total: np.ndarray | float) -> np.ndarray:
    """Return a sum of squares over what it leaves of the total: infinite if that is rounding."""
    left = total - explained
    return np.divide(explained, left, out=np.full_like(left, np.inf), where=left > _TIE * total)
