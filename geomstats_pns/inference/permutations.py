"""Statistics of rearranged rows, the p-values that they give, and how far to trust those."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches

from geomstats_pns.validation import abridged, as_generator, check_integer, check_memory

LEVEL = 0.05
"""The level at which a report's sentence calls an effect more than chance."""
_BATCH_ENTRIES = 2**17
# A product of fewer rows than this waits on the memory.
_LEAST_BATCH = 32
# A permutation that only swaps like with like gives the observed value, but rounded differently.
_TIE = 1e-9
# The level is known to hold in simulation where each class has this many.
_FEWEST_ROWS, _FEWEST_GROUPS = 6, 4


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


@dataclass(frozen=True, eq=False)
class Outcome:
    """A statistic beside its resamples."""

    observed: float
    null: np.ndarray
    noun: str
    """What was resampled: rows, or groups of them."""
    count: int
    """How many of those have any say in the test."""
    n_effective: float
    """How many of equal say they are worth (Kish)."""
    is_shuffled: bool
    """If not, signs were flipped."""
    is_within: bool = False
    n_in_smallest: float = math.inf
    """How many the smallest class has."""
    is_confounded: bool = False
    """Whether each class is one group, so that nothing tells the two apart."""

    @property
    def pvalue(self) -> float:
        """The share of arrangements that reach the observed statistic."""
        return max(p_value(self.observed, self.null), self._least_by_signs)

    @property
    def least_pvalue(self) -> float:
        """What the largest effect would get, given how few arrangements there are."""
        if not self.is_shuffled:
            return self._least_by_signs
        # Of few ways to shuffle, even the best recurs often.
        return min(share_of_repeats(self.null), self.pvalue) if self.observed else 0

    @property
    def is_hopeless(self) -> bool:
        """Whether no effect could be more than chance."""
        return self.least_pvalue > LEVEL

    @property
    def _least_by_signs(self) -> float:
        if self.is_confounded:
            return 1
        # All signs positive and all negative give the observed statistic.
        return 0 if self.is_shuffled else 2.0 ** (1 - self.count)

    @property
    def is_thin(self) -> bool:
        """Whether a class is too small, or a few have too much say, for flipping to be trusted."""
        fewest = _FEWEST_ROWS if self.noun == "rows" else _FEWEST_GROUPS
        is_few = self.n_in_smallest < fewest or round(self.n_effective, 6) <= _FEWEST_ROWS
        return is_few and not self.is_shuffled

    @property
    def scope(self) -> str:
        """Where the comparison is made, in words."""
        noun = self.noun if self.count > 1 else self.noun.replace("s", "", 1)
        return f"{'within' if self.is_within else 'over'} {self.count} {noun}"

    def null_beside(self, statistic: float) -> np.ndarray:
        """Return the resampled statistics, on the scale on which the observed one is this."""
        if self.is_shuffled:
            return self.null
        if not self.observed:
            return np.zeros_like(self.null)
        return np.where(self.null > 0, statistic, 0) * (self.null / self.observed)

    def why_hopeless(self, subject: str) -> str:
        """Return the sentence that stands in place of a verdict."""
        if self.is_confounded:
            return (
                f"There are too few groups to test {subject}: each of its levels lies within one, "
                f"so no effect can reach p = {LEVEL}. If it only marks the subjects, that does no "
                "harm to the other terms."
            )
        return (
            f"There are too few {self.noun} ({self.count}) to test {subject}: no effect, however "
            f"large, can reach p = {LEVEL}."
        )


def doubts(outcomes: Mapping[str, Outcome]) -> list[str]:
    """Say which of some tests, by their subjects, have a p-value that must be read with care."""
    judged = {name: each for name, each in outcomes.items() if not each.is_hopeless}
    notes = []
    if shuffled := [name for name, each in judged.items() if each.is_shuffled]:
        notes.append(
            f"In {abridged(shuffled, 5)}, a class has too few rows to show its spread. So the rows "
            "are shuffled, which assumes that all classes are equally spread."
        )
    if thin := {name: each for name, each in judged.items() if each.is_thin}:
        notes.append(
            f"The test of {abridged(list(thin), 5)} rests on few {next(iter(thin.values())).noun}, "
            "as with a rare class or a skewed quantity. Its p-value cannot be trusted: it may miss "
            "a real effect, or be too small."
        )
    return notes
