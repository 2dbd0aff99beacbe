"""Which rows train and which are held out."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import KFold, check_cv

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation import as_floats, check_integer

Fold = tuple[np.ndarray, np.ndarray]


def independent_units(groups: Any, rows: Any) -> np.ndarray:
    """Return a number per row, shared within a group or, without groups, by identical rows."""
    labels = _fingerprints(rows) if groups is None else backend.to_host(groups)
    if labels.shape != (n_rows := rows.shape[0],):
        raise ValueError(
            f"groups has shape {labels.shape}; pass one label per row, shape ({n_rows},)."
        )
    return pd.factorize(labels, use_na_sentinel=False)[0]


def _fingerprints(rows: Any) -> np.ndarray:
    if not sparse.issparse(rows):
        rows = as_floats(rows).reshape(len(rows), -1)
    # A matrix product may round equal rows differently, by their place in the matrix.
    return (rows * np.random.default_rng(0).normal(size=rows.shape[1])).sum(axis=1)


def make_folds(
    cv: Any, points: Array, units: np.ndarray, are_groups: bool, rng: np.random.Generator
) -> list[Fold]:
    """Return the train and test indices of each fold. ``are_groups`` if the user gave the units."""
    indices = np.arange(len(units))
    if cv is None or isinstance(cv, numbers.Number | str):
        splits = _shuffled_splits(check_integer("cv", cv, 2), units, are_groups, rng)
    else:
        splits = check_cv(cv).split(points, groups=units if are_groups else None)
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
