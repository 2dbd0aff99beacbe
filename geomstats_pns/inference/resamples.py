"""Bootstrap resamples, each a vector of weights on the same rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns.validation import read_labels

FEWEST_UNITS = 5
_QUIET_SECONDS = 3


@dataclass(frozen=True, eq=False)
class Resamples:
    """Draws with replacement from the units: single rows, or groups of them."""

    count: int
    rng: np.random.Generator
    weights: np.ndarray
    """One for each row. A row of weight zero is in no resample."""
    units: np.ndarray
    """The number of each row's unit."""
    noun: str

    @classmethod
    def of(
        cls, count: int, rng: np.random.Generator, weights: np.ndarray, groups: Any
    ) -> "Resamples":
        """Number the units that have any weight, and refuse too few."""
        n_rows, noun = len(weights), "rows" if groups is None else "groups"
        labels = np.arange(n_rows) if groups is None else read_labels(groups, n_rows, "groups")
        units = np.zeros(n_rows, dtype=int)
        units[weights > 0], found = pd.factorize(labels[weights > 0])
        if len(found) < FEWEST_UNITS:
            raise ValueError(
                f"The bootstrap draws whole {noun}, and needs at least {FEWEST_UNITS} that "
                f"count; there are {len(found)}. Its intervals can be trusted from about 20."
            )
        return cls(count, rng, weights, units, noun)

    @property
    def n_units(self) -> int:
        """How many units there are, and how many a resample draws."""
        return int(self.units.max()) + 1

    @property
    def n_effective(self) -> float:
        """The number of equal units whose mean is as precise as that of these (Kish)."""
        totals = np.bincount(self.units, self.weights)
        return float(totals.sum() ** 2 / (totals @ totals))

    def in_pieces(self, size: int) -> Iterator[np.ndarray]:
        """Yield the weights of ``size`` resamples at a time. A long run shows its progress."""
        from tqdm import tqdm

        n_units = self.n_units
        with tqdm(
            desc="Bootstrap", total=self.count, unit="fit", delay=_QUIET_SECONDS, leave=False
        ) as bar:
            for first in range(0, self.count, size):
                drawn = self.rng.integers(n_units, size=(min(size, self.count - first), n_units))
                drawn += n_units * np.arange(len(drawn))[:, None]
                counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
                yield counts[:, self.units] * self.weights
                bar.update(len(drawn))
