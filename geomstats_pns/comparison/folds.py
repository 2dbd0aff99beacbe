"""Which rows train and which are held out."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, check_cv

from geomstats_pns import backend
from geomstats_pns.comparison.copies import sets_of_copies, sets_of_equals
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.validation import check_integer

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The held-out rows of all folds in turn: the unit of each, and weights that sum to one."""

    units: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, folds: list[Fold], units: np.ndarray, sample: Sample) -> "HeldOut":
        """Join the folds."""
        rows = np.concatenate([test for _, test in folds])
        weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
        return cls(units[rows], weights / weights.sum())

    @property
    def n_units(self) -> int:
        """The number of independent observations, less what uneven weights cost."""
        totals = np.bincount(self.units, self.weights)
        return round(1 / float(totals @ totals))

    def standard_error(self, values: np.ndarray) -> float:
        """Return the standard error of the weighted mean of a value for each row."""
        if self.n_units < 2:
            return np.nan
        deviations = np.bincount(self.units, self.weights * (values - values @ self.weights))
        return float(np.sqrt(deviations @ deviations * self.n_units / (self.n_units - 1)))


def independent_units(groups: Any, sample: Sample, classes: np.ndarray | None) -> np.ndarray:
    """Return a number per row, shared within a group or, without groups, by near copies.

    A row without weight is in no unit, and has -1.
    """
    n_rows = sample.rows.shape[0]
    kept = slice(None) if sample.weights is None else sample.weights > 0
    if groups is None:
        labels = sets_of_copies(sample.rows[kept], sample.points[kept])
        if classes is not None:
            # A set that holds a whole class is a cluster. Held out whole, it could not be learnt.
            is_whole = pd.Series(labels).groupby(classes[kept]).transform("nunique") == 1
            labels = np.where(is_whole, n_rows + sets_of_equals(sample.rows[kept]), labels)
    elif (labels := backend.to_host(groups)).shape == (n_rows,):
        labels = labels[kept]
    else:
        raise ValueError(
            f"groups has shape {labels.shape}; pass one label per row, shape ({n_rows},)."
        )
    units = np.full(n_rows, -1)
    units[kept] = pd.factorize(labels, use_na_sentinel=False)[0]
    return units


def make_folds(
    cv: Any,
    sample: Sample,
    y: np.ndarray | None,
    units: np.ndarray,
    are_groups: bool,
    rng: np.random.Generator,
) -> list[Fold]:
    """Return the train and test indices of each fold. ``are_groups`` if the user gave the units."""
    indices = np.arange(len(units))
    if cv is None or isinstance(cv, numbers.Number | str):
        splits = _shuffled_splits(check_integer("cv", cv, 2), units, are_groups, rng)
    else:
        splits = check_cv(cv).split(sample.points, y, groups=units if are_groups else None)
    folds = [
        (_counted(indices[train], units), _counted(indices[test], units)) for train, test in splits
    ]
    if not folds or any(len(train) < 2 or not len(test) for train, test in folds):
        raise ValueError(
            "cv must give folds with at least two rows to train on and one to hold out. "
            f"X has {len(indices)} rows."
        )
    return folds


def _counted(rows: np.ndarray, units: np.ndarray) -> np.ndarray:
    return rows[units[rows] >= 0]


def _shuffled_splits(
    n_folds: int, units: np.ndarray, are_groups: bool, rng: np.random.Generator
) -> list[Fold]:
    """Return masks that keep each unit whole. They shuffle, since rows often come sorted."""
    if not are_groups and units.max() + 1 < n_folds:
        # So few distinct rows are categories rather than copies.
        units = np.where(units < 0, -1, np.cumsum(units >= 0) - 1)
    if (n_units := units.max() + 1) < n_folds:
        what = "groups" if are_groups else "rows"
        raise ValueError(f"cv={n_folds} needs as many {what}, and there are {n_units}. Lower cv.")
    splitter = KFold(n_folds, shuffle=True, random_state=int(rng.integers(2**31)))
    return [
        (np.isin(units, train), np.isin(units, test))
        for train, test in splitter.split(np.arange(n_units))
    ]
