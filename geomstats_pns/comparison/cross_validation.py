"""Cross-validated reconstruction error of several methods on the same folds."""

import math
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from geomstats_pns import backend
from geomstats_pns.comparison.folds import Fold, HeldOut, independent_units, make_folds
from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.comparison.methods import named_methods
from geomstats_pns.comparison.records import cross_validate, error_table, y_table
from geomstats_pns.comparison.result import Comparison, judge
from geomstats_pns.comparison.target import Target
from geomstats_pns.comparison.uniformity import uniformity_p_value
from geomstats_pns.core.models import steps_of
from geomstats_pns.learning.pns import PNS
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.validation import (
    OutlierWarning,
    as_generator,
    check_ids,
    check_integer,
    held_warnings,
    warn,
)

# Errors that differ by less than this share of the data's spread, or by rounding, are equal.
_NEGLIGIBLE, _LEAST_ERROR = 1e-6, 1e-14
# An average this short is rounding, and points nowhere.
_NO_DIRECTION = 1e-12


def compare(
    X: Any,
    space: Any = None,
    n_components: int | None = None,
    *,
    y: Any = None,
    methods: Any = None,
    raw_methods: Any = None,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Find out which method reconstructs held-out rows best, and whether its lead is real.

    Each method is fitted once per fold. Its error with ``k`` components is the geodesic distance
    from a row to the inverse of its first ``k`` scores, put back on the space.

    Parameters
    ----------
    X : array-like, shape=[n_samples, n_features]
        Points in rows: an array, frame, tensor or sparse matrix. With an adapter, the raw data;
        with a manifold, its points.
    space : manifold or adapter, optional
        Where the data lie. Without it, rows of any length are read as directions. An adapter is
        fitted anew on each fold, and errors are then in the geometry of the raw data.
    n_components : int, optional
        Compare every count from 1 to this one. In a space of dimension ``d`` the default is
        ``min(3, d - 1)``, and at least 1.
    y : array-like, shape=[n_samples], optional
        What a later step is to predict. Each method's coordinates are then also scored by a
        linear model: by held-out accuracy for classes (integers, strings or any two values), and
        by R² for a quantity (floats). A PNS fit is scored as :class:`ExtrinsicPNS` too.
    methods : list or dict of estimators, optional
        Anything with ``fit``, ``transform`` and ``inverse_transform`` whose scores are centred and
        in order of importance. Copies are fitted, with ``n_components`` replaced. The default is
        Euclidean PCA, tangent PCA, exact PGA, great-sphere PNS and PNS, with log-ratio PCA for
        compositions and wrapped PCA for angles. A method is given the adapter's unit vectors,
        unless it has an adapter of its own. On a manifold that is no sphere, the default is
        Euclidean PCA and tangent PCA.
    raw_methods : list or dict of estimators, optional
        Further methods, which are given the raw rows and must give raw rows back.
    cv : int, splitter or iterable, default=5
        A number of shuffled folds, a scikit-learn splitter, or pairs of train and test indices.
    groups : array-like, shape=[n_samples], optional
        Labels of rows that are not independent, such as repeated measures of one subject. A group
        stays within one of ``cv`` folds, and counts once when the noise is judged. By default,
        each set of identical or nearly identical rows is a group.
    sample_weight : array-like, shape=[n_samples], optional
        How much each row counts, in every fit and in every error and score. Each method must take
        ``sample_weight``. A row of zero weight is left out.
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
    check_ids(X, y=y, groups=groups)
    # Every fold would repeat a warning, so they are held back and each is given once.
    with (
        held_warnings() as held,
        config_context(transform_output="default", enable_metadata_routing=False),
    ):
        inputs = Inputs.read(X, space, sample_weight)
        target = None if y is None else Target.read(y, inputs.rows.shape[0], inputs.weights)
        values = None if target is None else target.values
        units = independent_units(groups, inputs, values if target and target.n_classes else None)
        folds = make_folds(cv, inputs, values, units, groups is not None, rng)
        count = _count(n_components, inputs.geometry.dim, folds)
        named = named_methods(methods, raw_methods, inputs, count)
        # A component that the training rows do not fix could point at held-out rows in the span.
        is_fixed = all(count < len(np.unique(units[train])) for train, _ in folds)
        fitted_to = inputs.within_span() if methods is None and is_fixed else inputs
        records = cross_validate(named, fitted_to, folds, count, target)
        means, variance = find_means(fitted_to)
    # A fold numbers its rows in its own way, so rows that take over are sought among all of them.
    held = {message: kind for message, kind in held.items() if kind is not OutlierWarning}
    with held_warnings() as dominant:
        name_dominant_rows(inputs.sample, variance, means["Fréchet"])
    for message, category in (held | dominant).items():
        warn(message, category)

    held_out = HeldOut.of(folds, units, inputs)
    squares = {name: np.hstack(record.test_squares) for name, record in records.items()}
    negligible = _NEGLIGIBLE * math.sqrt(variance) + _LEAST_ERROR
    points = "unit vectors" if inputs.is_on_sphere else "flat rows"
    return Comparison(
        table=error_table(records, held_out, variance if variance > _LEAST_ERROR**2 else math.nan),
        verdicts={
            index + 1: judge({name: squares[name][index] for name in records}, held_out, negligible)
            for index in range(count)
        },
        variance=variance,
        means={
            name: backend.to_backend(inputs.geometry.restore(mean)) for name, mean in means.items()
        },
        mean_distances=distances_between(means, inputs),
        uniformity_p_value=uniformity_p_value(inputs, rng),
        inputs={name: "raw rows" if named[name].takes_raw else points for name in named},
        groups=units,
        y_table=None if target is None else y_table(records, target, held_out),
        y_description="" if target is None else target.describe(),
        unit="rad" if inputs.is_on_sphere or inputs.geometry.angle_ranges else "",
        notes=tuple(dominant),
        title=_title(inputs, len(folds)),
    )


def _title(inputs: Inputs, n_folds: int) -> str:
    what = f"points of {type(inputs.space).__name__}"
    if inputs.geometry.is_sphere:
        what = f"points on S^{inputs.geometry.dim}"
    elif isinstance((steps := steps_of(inputs.space))[0], Adapter):
        names = " and ".join(type(step).__name__ for step in steps)
        what = f"rows through {names}, in their own geometry"
    elif isinstance(inputs.space, list | tuple):
        what = "points of a product"
    n_rows = inputs.sample.n_rows
    weighted = "" if inputs.weights is None else "weighted "
    return f"Comparison of {n_rows} {weighted}{what}, over {n_folds} fold{'s' * (n_folds > 1)}"


def _count(n_components: Any, dim: int, folds: list[Fold]) -> int:
    if n_components is not None:
        return check_integer("n_components", n_components, 1, dim)
    return max(1, min(3, dim - 1, *(len(train) - 1 for train, _ in folds)))


def find_means(inputs: Inputs) -> tuple[dict[str, np.ndarray], float]:
    """Return the means of all rows as flat rows, and the Fréchet variance."""
    with backend.undisturbed():
        frechet = inputs.geometry.mean(inputs.sample)
    means, points = {"Fréchet": frechet.point}, inputs.points
    if inputs.is_on_sphere:
        weights = np.ones(points.shape[0]) if inputs.weights is None else inputs.weights
        pns = PNS(n_components=1).fit(points, sample_weight=inputs.weights)
        vectors = {"PNS": backend.to_host(pns.mean_), "Euclidean": weights @ points / weights.sum()}
        for name, vector in vectors.items():
            if np.linalg.norm(vector) > _NO_DIRECTION:
                means[name] = inputs.rows_from_points(vector[None])[0]
    return means, float(frechet.variance)


def distances_between(means: dict[str, np.ndarray], inputs: Inputs) -> pd.DataFrame:
    """Return the table of distances between the means."""
    rows = np.array(list(means.values()))
    distances = np.array([inputs.geometry.distance(rows, mean[None]) for mean in rows])
    np.fill_diagonal(distances, 0)
    return pd.DataFrame(distances, list(means), list(means))
