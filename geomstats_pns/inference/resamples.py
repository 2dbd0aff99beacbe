"""Bootstrap resamples, each a vector of weights, and whether the rows are too alike for them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft

from geomstats_pns import backend
from geomstats_pns.validation import read_labels

FEWEST_UNITS = 5
_QUIET_SECONDS = 3
# Independent rows pass this many standard errors about once in a thousand samples.
_CLEAR = 3.0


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
    ) -> Resamples:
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


def count_independent(logs: np.ndarray, units: np.ndarray, n_units: int) -> float | None:
    """Return how many independent units a series is worth, or ``None`` if it is no series.

    ``logs`` are the tangent vectors of the first rows, and ``units`` count up from zero along them.
    """
    sums = np.zeros((units.max() + 1, logs.shape[1]))
    np.add.at(sums, units, logs)
    points = sums / np.bincount(units)[:, None]
    return n_units / _memory(points) if _is_series(points) else None


def _is_series(points: np.ndarray) -> bool:
    """Tell whether points lie nearer to their neighbours than to their second neighbours.

    Those that are only sorted by class do not, except for the few where the class changes.
    """
    near = backend.norms(points[1:] - points[:-1])
    far = backend.norms(points[2:] - points[:-2])
    # In a random order, a vote is as likely to be -1, 0 or 1.
    votes = (np.sign(far - near[1:]) + np.sign(far - near[:-1])) / 2
    return bool(votes.sum() > _CLEAR * math.sqrt(2 / 3 * len(votes)))


def _memory(points: np.ndarray) -> float:
    """Return the integrated autocorrelation time: how many points tell as much as a new one."""
    n_points = len(points)
    power = abs(fft.rfft(points - points.mean(axis=0), 2 * n_points, axis=0)) ** 2
    covariances = fft.irfft(power.sum(axis=1))[:n_points]
    # Past their first zero, they are noise.
    return float(2 * covariances[: (covariances <= 0).argmax()].sum() / covariances[0] - 1)
