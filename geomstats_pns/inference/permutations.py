"""Statistics of rearranged rows, and the p-values that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches

from geomstats_pns.validation import as_generator, check_integer, check_memory

LEVEL = 0.05
"""The level at which a report's sentence calls an effect more than chance."""

_BATCH_ENTRIES = 2**17
# A product of fewer rows than this waits on the memory.
_LEAST_BATCH = 32
# A permutation that only swaps like with like gives the observed value, but rounded differently.
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Statistic:
    """A function of arrangements in rows, which needs ``n_entries`` numbers of memory for each."""

    of: Callable[[np.ndarray], np.ndarray]
    n_entries: int


@dataclass(frozen=True)
class Draws:
    """Random arrangements. Every test starts from one seed, so no p-value depends on the others."""

    count: int
    seed: int

    @classmethod
    def read(cls, n_resamples: Any, random_state: Any) -> Self:
        """Check the user's parameters."""
        count = check_integer("n_resamples", n_resamples, 1)
        check_memory(32 * count, "Keeping every resampled statistic", "Lower n_resamples.")
        return cls(count, int(as_generator(random_state).integers(2**63)))

    def shuffle(self, statistic: Statistic, arrangement: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the statistic of a vector, and those of its shuffled copies."""
        rng = np.random.default_rng(self.seed)
        null = [
            statistic.of(rng.permuted(np.tile(arrangement, (size, 1)), axis=1))
            for size in self._batches(8 * _BATCH_ENTRIES // statistic.n_entries + 1)
        ]
        return float(statistic.of(arrangement[None])[0]), np.concatenate(null)

    def flip(self, statistic: Statistic, n_signs: int) -> tuple[float, np.ndarray]:
        """Return the statistic of signs that are all positive, and those of random signs."""
        rng, null = np.random.default_rng(self.seed), []
        for size in self._batches(max(_BATCH_ENTRIES // statistic.n_entries, _LEAST_BATCH)):
            # Whole words for each resample, so that the signs do not depend on the batches.
            words = rng.integers(2**64, size=(size, n_signs // 64 + 1), dtype=np.uint64)
            bits = np.unpackbits(words.view(np.uint8), axis=1, count=n_signs)
            null.append(statistic.of(1 - 2 * bits.view(np.int8)))
        return float(statistic.of(np.ones((1, n_signs)))[0]), np.concatenate(null)

    def _batches(self, size: int) -> list[int]:
        return [batch.stop - batch.start for batch in gen_batches(self.count, size)]

    @property
    def notes(self) -> tuple[str, ...]:
        """Say if so few resamples can call no effect more than chance."""
        if 1 / (1 + self.count) <= LEVEL:
            return ()
        return (f"With n_resamples={self.count}, no effect can reach p = {LEVEL}. Raise it.",)


def p_value(observed: float, null: np.ndarray) -> float:
    """Return the share of arrangements, the observed one included, that reach its statistic."""
    return (1 + int((null >= observed * (1 - _TIE)).sum())) / (1 + len(null))


def share_of_repeats(null: np.ndarray) -> float:
    """Return the share of arrangements that give the greatest statistic once more."""
    return p_value(null.max(), null) - 2 / (1 + len(null))


def ratio(explained: Any, total: Any) -> np.ndarray:
    """Return a sum of squares over what it leaves of the total: infinite if that is rounding."""
    left = np.asarray(total - explained)
    is_left = left > _TIE * total
    return np.where(is_left, explained / np.where(is_left, left, 1), np.where(explained, np.inf, 0))
