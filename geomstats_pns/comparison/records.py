"""What each method did on each fold, and the tables that sum it up."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns.comparison.errors import Fit, fit_and_measure
from geomstats_pns.comparison.folds import Fold, HeldOut
from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.comparison.methods import Method
from geomstats_pns.comparison.target import Target
from geomstats_pns.learning.pns import PNS
from geomstats_pns.validation import check_memory


@dataclass
class FoldResults:
    """One method's results, with an entry per fold. Arrays have a row per count of components.

    ``losses`` are those on ``y``, under the name of each kind of coordinates that the fit gives.
    """

    seconds: list[float] = field(default_factory=list)
    train_means: list[np.ndarray] = field(default_factory=list)
    test_means: list[np.ndarray] = field(default_factory=list)
    test_squares: list[np.ndarray] = field(default_factory=list)
    losses: dict[tuple[str, int], list[np.ndarray]] = field(
        default_factory=lambda: defaultdict(list)
    )


def cross_validate(
    methods: dict[str, Method], inputs: Inputs, folds: list[Fold], count: int, target: Target | None
) -> dict[str, FoldResults]:
    """Fit each method once on each fold."""
    n_errors = len(methods) * count * sum(len(test) for _, test in folds)
    n_bytes = (16 if target is None else 32) * n_errors
    check_memory(n_bytes, "Keeping every held-out error", "Lower n_components.")
    records = {name: FoldResults() for name in methods}
    great_last = sorted(methods, key=lambda name: _is_great_pns(methods[name].estimator))
    for number, (train, test) in enumerate(folds, 1):
        seen, fits = inputs.refitted(train), list[Fit]()
        for name in great_last:
            method, record = methods[name], records[name]
            try:
                fit = _same_fit(method, fits) or fit_and_measure(method, seen, train, count)
            except Exception as error:
                error.add_note(f"Raised for the method {name!r}, on fold {number} of compare.")
                raise
            fits.append(fit)
            record.seconds.append(fit.seconds)
            for means, rows in (record.train_means, train), (record.test_means, test):
                means.append(np.average(fit.squares[:, rows], 1, inputs.weights_of(rows)))
            record.test_squares.append(fit.squares[:, test])
            if target is None:
                continue
            for kind, n_extra, coordinates in fit.coordinates(name):
                losses = [target.losses(each, (train, test)) for each in coordinates]
                record.losses[kind, n_extra].append(np.array(losses))
    return records


def _is_great_pns(model: Any) -> bool:
    return type(model) is PNS and isinstance(model.subsphere, str) and model.subsphere == "great"


def _same_fit(method: Method, fits: list[Fit]) -> Fit | None:
    """Return, for great-sphere PNS, a like fit whose rule chose only great spheres anyway."""
    if not _is_great_pns(method.estimator):
        return None
    for fit in (fit for fit in fits if type(fit.model) is PNS):
        is_like = fit.model.get_params() | {"subsphere": "great"} == method.estimator.get_params()
        if is_like and (fit.model.levels_["subsphere"] == "great").all():
            return fit
    return None


def error_table(
    records: dict[str, FoldResults], held_out: HeldOut, variance: float
) -> pd.DataFrame:
    """Return the errors, with a row per method and count of components."""
    frames = []
    for name, record in records.items():
        train = np.mean(record.train_means, axis=0)
        test = np.hstack(record.test_squares) @ held_out.weights
        by_fold = np.sqrt(record.test_means)
        columns = {
            "method": name,
            "n_components": np.arange(1, len(train) + 1),
            "train_error": np.sqrt(train),
            "test_error": np.sqrt(test),
            "test_error_std": by_fold.std(axis=0, ddof=1) if len(by_fold) > 1 else np.nan,
            "train_explained": 1 - train / variance,
            "test_explained": 1 - test / variance,
            "fit_time": np.mean(record.seconds),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def y_table(records: dict[str, FoldResults], target: Target, held_out: HeldOut) -> pd.DataFrame:
    """Return the scores on ``y``, with a row per kind of coordinates and count of components."""
    rows = [
        (name, count, count + n_extra, *target.score(losses, held_out))
        for record in records.values()
        for (name, n_extra), by_fold in record.losses.items()
        for count, losses in enumerate(np.hstack(by_fold), 1)
    ]
    columns = ["method", "n_components", "n_columns", "score", "standard_error"]
    return pd.DataFrame(rows, columns=columns)
