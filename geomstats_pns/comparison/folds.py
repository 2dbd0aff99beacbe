"""Which rows train and which are held out."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, check_cv

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation import check_integer

Fold = tuple[np.ndarray, np.ndarray]


def independent_units(groups: Any, n_rows: int) -> np.ndarray:
    """Return a number per row, which only rows of one group share."""
    if groups is None:
        return np.arange(n_rows)
    labels = backend.to_host(groups)
    if labels.shape != (n_rows,):
        raise ValueError(
            f"groups has shape {labels.shape}; pass one label per row, shape ({n_rows},)."
        )
    return pd.factorize(labels, use_na_sentinel=False)[0]


def make_folds(
    cv: Any, points: Array, groups: np.ndarray | None, rng: np.random.Generator
) -> list[Fold]:
    """Return the train and test indices of each fold."""
    indices = np.arange(points.shape[0])
    if cv is None or isinstance(cv, numbers.Number | str):
        n_folds = check_integer("cv", cv, 2)
        n_units, what = (len(indices), "rows") if groups is None else (groups.max() + 1, "groups")
        if n_folds > n_units:
            raise ValueError(
                f"cv={n_folds} needs as many {what}, and there are {n_units}. Lower cv."
            )
        # Rows often come sorted, in time or by class.
        splitter = KFold if groups is None else GroupKFold
        cv = splitter(n_folds, shuffle=True, random_state=int(rng.integers(2**31)))
    splits = check_cv(cv).split(points, groups=groups)
    folds = [(indices[train], indices[test]) for train, test in splits]
    if not folds or any(len(train) < 2 or not len(test) for train, test in folds):
        raise ValueError(
            "cv must give folds with at least two rows to train on and one to hold out. "
            f"X has {len(indices)} rows."
        )
    return folds
