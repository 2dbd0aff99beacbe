"""Cross-validated reconstruction error of several methods on the same folds."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from geomstats_pns import backend
from geomstats_pns.comparison.errors import fit_and_measure
from geomstats_pns.comparison.folds import Fold, independent_units, make_folds
from geomstats_pns.comparison.means import distances_between, find_means
from geomstats_pns.comparison.methods import named_methods
from geomstats_pns.comparison.result import Comparison
from geomstats_pns.comparison.sample import Sample, read
from geomstats_pns.comparison.uniformity import uniformity_p_value
from geomstats_pns.comparison.verdict import judge
from geomstats_pns.validation import as_generator, check_integer, check_memory, warn

# Errors that differ by less than this share of the data's spread, or by rounding, are equal.
_NEGLIGIBLE, _ROUNDING = 1e-6, 1e-14


def compare(
    X: Any,
    space: Any = None,
    n_components: int | None = None,
    *,
    methods: Any = None,
    cv: Any = 5,
    groups: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Find out which method reconstructs held-out rows best, and whether its lead is real.

    Each method is fitted once per fold. Its error with ``k`` components is the geodesic distance
    from a row to the inverse of its first ``k`` scores, put back on the sphere.

    Parameters
    ----------
    X : array-like, shape=[n_samples, n_features]
        Points in rows: an array, frame, tensor or sparse matrix. With an adapter or a
        ``PreShapeSpace``, the raw data.
    space : Hypersphere, PreShapeSpace or adapter, optional
        Where the data lie. Without it, rows of any length are read as directions. An adapter is
        fitted anew on each fold, and errors are then in the geometry of the raw data.
    n_components : int, optional
        Compare every count from 1 to this one. On a sphere of dimension ``d`` the default is
        ``min(3, d - 1)``, and at least 1.
    methods : list or dict of estimators, optional
        Anything with ``fit``, ``transform`` and ``inverse_transform`` whose scores are centred and
        in order of importance. Copies are fitted, with ``n_components`` replaced. The default is
        Euclidean PCA, tangent PCA, exact PGA, great-sphere PNS and PNS.
    cv : int, splitter or iterable, default=5
        A number of shuffled folds, a scikit-learn splitter, or pairs of train and test indices.
    groups : array-like, shape=[n_samples], optional
        Labels of rows that are not independent, such as repeated measures of one subject. A group
        stays within one of ``cv`` folds, and counts once when the noise is judged. By default,
        each set of identical rows is a group.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the folds, and the subsample of the test for uniformity.

    Returns
    -------
    comparison : Comparison
        Prints as a table with a verdict, and has ``table``, ``winners`` and ``plot()``.

    Examples
    --------
    >>> from geomstats_pns.util import make_nested_spheres
    >>> result = compare(make_nested_spheres(100, radii=[0.7], noise=0.05, random_state=0))
    >>> result.winners
    {1: 'PNS'}
    >>> errors = result.table.set_index("method")["test_error"]
    >>> print(f"{errors['PNS']:.2f} against {errors['Tangent PCA']:.1f}")
    0.05 against 0.3
    """
    rng = as_generator(random_state)
    # Every fold would repeat a warning, so they are held back and each is given once.
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        config_context(transform_output="default"),
    ):
        sample = read(X, space)
        units = independent_units(groups, sample.raw)
        folds = make_folds(cv, sample.points, units, groups is not None, rng)
        count = _count(n_components, sample.dim, folds)
        records = _cross_validate(named_methods(methods, count), sample, folds, count)
        means, variance = find_means(sample)
    for message, category in dict.fromkeys((str(each.message), each.category) for each in caught):
        warn(message, category)

    held_out = {name: np.hstack(record.test_squares) for name, record in records.items()}
    held_out_units = units[np.concatenate([test for _, test in folds])]
    negligible = _NEGLIGIBLE * math.sqrt(variance) + _ROUNDING
    verdicts = {
        index + 1: judge(
            {name: held_out[name][index] for name in records}, held_out_units, negligible
        )
        for index in range(count)
    }
    where = f"points on S^{sample.dim}"
    if sample.adapter is not None:
        where = f"rows through {type(sample.adapter).__name__}, in their own geometry"
    return Comparison(
        table=pd.concat(
            [record.frame(name, variance) for name, record in records.items()], ignore_index=True
        ),
        verdicts=verdicts,
        variance=variance,
        means={name: backend.to_backend(mean) for name, mean in means.items()},
        mean_distances=distances_between(means, sample),
        uniformity_p_value=uniformity_p_value(sample, rng),
        title=f"Comparison of {len(units)} {where}, over {len(folds)} fold{'s' * (len(folds) > 1)}",
    )


def _count(n_components: Any, dim: int, folds: list[Fold]) -> int:
    if n_components is not None:
        return check_integer("n_components", n_components, 1, dim)
    return max(1, min(3, dim - 1, *(len(train) - 1 for train, _ in folds)))


@dataclass
class _Record:
    """What one method did on each fold. Arrays have a row per count of components."""

    seconds: list[float] = field(default_factory=list)
    train_means: list[np.ndarray] = field(default_factory=list)
    test_squares: list[np.ndarray] = field(default_factory=list)

    def frame(self, name: str, variance: float) -> pd.DataFrame:
        train, test = np.mean(self.train_means, axis=0), np.hstack(self.test_squares).mean(axis=1)
        by_fold = pd.DataFrame([np.sqrt(squares.mean(axis=1)) for squares in self.test_squares])
        total = variance if variance > _ROUNDING**2 else math.nan
        return pd.DataFrame(
            {
                "method": name,
                "n_components": np.arange(1, len(train) + 1),
                "train_error": np.sqrt(train),
                "test_error": np.sqrt(test),
                "test_error_std": by_fold.std(),
                "train_explained": 1 - train / total,
                "test_explained": 1 - test / total,
                "fit_time": np.mean(self.seconds),
            }
        )


def _cross_validate(
    methods: dict[str, Any], sample: Sample, folds: list[Fold], count: int
) -> dict[str, _Record]:
    n_errors = len(methods) * count * sum(len(test) for _, test in folds)
    check_memory(16 * n_errors, "Keeping every held-out error", "Lower n_components.")
    records = {name: _Record() for name in methods}
    for number, (train, test) in enumerate(folds, 1):
        seen = sample.refitted(train)
        for name, record in records.items():
            try:
                seconds, squares = fit_and_measure(methods[name], seen, train, count)
            except Exception as error:
                error.add_note(f"Raised for the method {name!r}, on fold {number} of compare.")
                raise
            record.seconds.append(seconds)
            record.train_means.append(squares[:, train].mean(axis=1))
            record.test_squares.append(squares[:, test])
    return records
