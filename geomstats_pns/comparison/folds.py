"""Which rows train and which are held out. Rows that repeat one another stay together."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.model_selection import KFold, check_cv
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.validation import check_integer

Fold = tuple[np.ndarray, np.ndarray]
# Near copies are a few rows with a gap round them: all others are this many times as far. Rows
# along a curve have no such gap. In few dimensions it must be wider, to be this rare by chance.
_LEAST_GAP, _CHANCE = 3, 0.01
# A larger set, or one that is a large share of the rows, is a cluster.
_MOST_COPIES, _LARGEST_SHARE = 32, 0.2
# A random projection to this many columns keeps such ratios, and a k-d tree is still quick there.
_SEARCHED_COLUMNS = 8
_BLOCK_ROWS, _PROBED_ROWS = 2**14, 200


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The held-out rows of all folds in turn: the unit of each, and weights that sum to one."""

    units: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, folds: list[Fold], units: np.ndarray, inputs: Inputs) -> HeldOut:
        """Join the folds."""
        rows = np.concatenate([test for _, test in folds])
        weights = np.ones(len(rows)) if inputs.weights is None else inputs.weights[rows]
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


def independent_units(groups: Any, inputs: Inputs, classes: np.ndarray | None) -> np.ndarray:
    """Return a number per row, shared within a group or, without groups, by near copies.

    A row without weight is in no unit, and has -1.
    """
    n_rows = inputs.rows.shape[0]
    kept = slice(None) if inputs.weights is None else inputs.weights > 0
    if groups is None:
        labels = sets_of_copies(inputs.rows[kept], inputs.points[kept])
        if classes is not None:
            # A set that holds a whole class is a cluster. Held out whole, it could not be learnt.
            is_whole = pd.Series(labels).groupby(classes[kept]).transform("nunique") == 1
            labels = np.where(is_whole, n_rows + sets_of_equals(inputs.rows[kept]), labels)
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
    inputs: Inputs,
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
        splits = check_cv(cv).split(inputs.points, y, groups=units if are_groups else None)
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


def sets_of_copies(rows: Array, points: Array) -> np.ndarray:
    """Return a number per row, shared by identical rows and by near copies among the points."""
    exact = sets_of_equals(rows)
    distinct = np.unique(exact, return_index=True)[1]
    return _near_copies(_few_columns(points)[distinct])[exact]


def sets_of_equals(rows: Array) -> np.ndarray:
    """Return a number per row, shared by identical rows."""
    # A matrix product may round equal rows differently, by their place in the matrix.
    sums = (rows * np.random.default_rng(0).normal(size=rows.shape[1])).sum(axis=1)
    return pd.factorize(sums)[0]


def _few_columns(points: Array) -> np.ndarray:
    width = points.shape[1]
    axes = np.random.default_rng(0).normal(size=(width, min(width, _SEARCHED_COLUMNS)))
    return points @ np.linalg.qr(axes)[0].astype(points.dtype)


def _near_copies(points: np.ndarray) -> np.ndarray:
    """Link each point to its neighbours up to the last wide gap, and number the linked sets."""
    n_points, width = points.shape
    most = min(_MOST_COPIES, int(_LARGEST_SHARE * n_points))
    if most < 2:
        return np.arange(n_points)
    gap = max(_LEAST_GAP, _CHANCE ** (-1 / max(width - 1, 1)))
    tree, links = KDTree(points), [np.empty((2, 0), int)]
    # Far rows have wide gaps round them anyway, so copies must also be near by the usual standard.
    reach = np.median(tree.query(points[:: n_points // _PROBED_ROWS + 1], [most + 1])[0])
    near = reach / gap
    # In the tree's own order, one query after another reads the same memory.
    for part in gen_batches(n_points, _BLOCK_ROWS):
        rows = tree.indices[part]
        rows = rows[tree.query(points[rows], [2], distance_upper_bound=near)[0][:, 0] < near]
        distances, neighbours = tree.query(points[rows], most + 1, distance_upper_bound=reach)
        inside, outside = distances[:, 1:-1], distances[:, 2:]
        is_gap = (inside < near) & (outside > gap * inside)
        is_copy = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        row, rank = np.nonzero(is_copy)
        links += [np.array([rows[row], neighbours[row, rank + shift]]) for shift in (0, 1)]
    first, second = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(n_points, n_points))
    return connected_components(graph, directed=False)[1]
