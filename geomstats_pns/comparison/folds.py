"""Which rows train and which are held out."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, check_cv

from geomstats_pns import backend
from geomstats_pns.comparison.copies import sets_of_copies
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.spaces import AxisToSphere, RotationToSphere
from geomstats_pns.validation import check_integer

Fold = tuple[np.ndarray, np.ndarray]


def independent_units(groups: Any, sample: Sample, classes: np.ndarray | None) -> np.ndarray:
    """Return a number per row, shared within a group or, without groups, by near copies."""
    n_rows = sample.points.shape[0]
    if groups is None:
        # The raw rows of one axis may differ in sign.
        is_axial = isinstance(sample.adapter, AxisToSphere | RotationToSphere)
        labels = sets_of_copies(sample.points if is_axial else sample.raw, sample.points)
        if classes is not None:
            # A set that holds a whole class is a cluster. Held out whole, it could not be learnt.
            is_whole = pd.Series(labels).groupby(classes).transform("nunique") == 1
            labels = np.where(is_whole, n_rows + np.arange(n_rows), labels)
    elif (labels := backend.to_host(groups)).shape != (n_rows,):
        raise ValueError(
            f"groups has shape {labels.shape}; pass one label per row, shape ({n_rows},)."
        )
    return pd.factorize(labels, use_na_sentinel=False)[0]


def standard_error(values: np.ndarray, units: np.ndarray) -> float:
    """Return the standard error of the mean of values, of which only the units are independent."""
    deviations = np.bincount(units, values - values.mean())[np.bincount(units) > 0]
    if (n_units := len(deviations)) < 2:
        return np.nan
    return float(np.sqrt(deviations @ deviations * n_units / (n_units - 1))) / len(values)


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
    folds = [(indices[train], indices[test]) for train, test in splits]
    if not folds or any(len(train) < 2 or not len(test) for train, test in folds):
        raise ValueError(
            "cv must give folds with at least two rows to train on and one to hold out. "
            f"X has {len(indices)} rows."
        )
    return folds


def _shuffled_splits(
    n_folds: int, units: np.ndarray, are_groups: bool, rng: np.random.Generator
) -> list[Fold]:
    """Return masks that keep each unit whole. They shuffle, since rows often come sorted."""
    if not are_groups and units.max() + 1 < n_folds:
        # So few distinct rows are categories rather than copies.
        units = np.arange(len(units))
    if (n_units := units.max() + 1) < n_folds:
        what = "groups" if are_groups else "rows"
        raise ValueError(f"cv={n_folds} needs as many {what}, and there are {n_units}. Lower cv.")
    splitter = KFold(n_folds, shuffle=True, random_state=int(rng.integers(2**31)))
    return [
        (np.isin(units, train), np.isin(units, test))
        for train, test in splitter.split(np.arange(n_units))
    ]
