"""What one test found, and how far its p-value can be trusted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geomstats_pns.inference.permutations import LEVEL, p_value, share_of_repeats
from geomstats_pns.validation import abridged

# The level is known to hold in simulation where each class has this many.
_FEWEST_ROWS, _FEWEST_GROUPS = 6, 4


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
