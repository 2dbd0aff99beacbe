"""Reading fitted models, alone or at the end of a pipeline."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.core.record import has_record, record_of
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.spaces import ShapeToSphere
from geomstats_pns.spaces.factors import ShapeFactors
from geomstats_pns.spaces.places import Places
from geomstats_pns.spaces.products import Product
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.spaces.torus import Torus
from geomstats_pns.validation import check_integer, is_lazy


def list_steps(model: Any) -> list[Any]:
    """Return the steps of a pipeline, or else the model alone."""
    return [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]


def final_step(model: Any, attribute: str, expected: str) -> Any:
    """Return the fitted estimator, or the last of a pipeline, which must have ``attribute``."""
    step = list_steps(model)[-1]
    if hasattr(step, "fit"):
        check_is_fitted(step)
    if not hasattr(step, attribute):
        raise TypeError(
            f"Pass a fitted {expected}, or a pipeline that ends with one, as the first argument; "
            f"got {type(step).__name__}."
        )
    return step


def final_reducer(model: Any) -> Any:
    """Return the fitted estimator whose scores are drawn."""
    return final_step(
        model, "explained_variance_ratio_", "PNS, TorusPCA, ExactPGA, TangentPCA or PCA"
    )


def shape_steps(model: Any) -> tuple[Any, Callable[[np.ndarray], Any]]:
    """Return a model's fitted reducer of shapes, and the map from its scores to landmarks."""
    steps = list_steps(model)
    for before, step in zip([None, *steps], steps, strict=False):
        if not hasattr(type(step), "reconstruction_error"):
            continue
        check_is_fitted(step)
        if not hasattr(step, "explained_variance_"):
            continue
        if isinstance(before, ShapeToSphere):
            return step, partial(_landmarks, [step, before], tuple(before.mean_.shape))
        if isinstance(shapes := record_of(step).geometry, Shapes):
            return step, partial(_landmarks, [step], shapes.shape)
        if isinstance(shapes, Product) and shapes.has_shapes:
            first = next(each for each in shapes.stacks if isinstance(each, ShapeFactors))
            return step, partial(_first_factor, step, first)
    raise TypeError(
        "Pass a PNS, ExactPGA or TangentPCA that was fitted on a PreShapeSpace, or a pipeline in "
        "which one follows ShapeToSphere. For a product without a shape, use plot_composite_mode."
    )


def _landmarks(steps: list[Any], shape: tuple[int, ...], rows: np.ndarray) -> np.ndarray:
    for step in steps:
        rows = step.inverse_transform(rows)
    return backend.to_host(rows).reshape(len(rows), *shape)


def _first_factor(reducer: Any, stack: ShapeFactors, scores: np.ndarray) -> np.ndarray:
    return stack.shapes.restore(stack.points(record_of(reducer).inverse(scores))[:, 0])


def in_memory(X: Any) -> Any:
    """Return ``X``, unless drawing it would compute a Dask array of any size."""
    if is_lazy(X):
        raise TypeError("Pass rows that are in memory, such as X[::100].compute().")
    return X


def shares_of(reducer: Any) -> np.ndarray:
    """Return each score's share of the variance."""
    return backend.to_host(reducer.explained_variance_ratio_)


def spheres_of(reducer: Any) -> NestedSpheres | None:
    """Return a fitted reducer's nested spheres, or None if its components are straight."""
    return record_of(reducer).spheres if has_record(reducer) else None


def score_spreads(reducer: Any) -> np.ndarray:
    """Return the standard deviation of each score, as ``transform`` gives it."""
    if has_record(reducer):
        return record_of(reducer).score_spreads
    spreads = np.sqrt(backend.to_host(reducer.explained_variance_))
    return np.sign(spreads) if getattr(reducer, "whiten", False) else spreads


def score_range(reducer: Any) -> np.ndarray:
    """Return the least and greatest training scores, shape ``[2, n_components]``.

    Without them, as for ``PCA``, a fit on Dask or a file of format 1, it is one standard deviation.
    """
    recorded = record_of(reducer).score_range if has_record(reducer) else None
    return np.outer([-1, 1], score_spreads(reducer)) if recorded is None else recorded


def angle_period(model: Any) -> float | None:
    """Return a full turn in the unit of the model's raw rows, if they are angles."""
    first = list_steps(model)[0]
    geometry = record_of(first).geometry if has_record(first) else None
    if isinstance(geometry, Places):
        return geometry.chart.period
    return geometry.period if isinstance(geometry, Torus) else None


def read_pair(components: Any, reducer: Any) -> tuple[int, int]:
    """Return the columns of two components that the user counted from 1."""
    count = len(shares_of(reducer))
    if count < 2:
        raise ValueError("This picture needs two components. Fit with n_components=2 or more.")
    if np.shape(components) != (2,):
        raise ValueError(f"components must be a pair such as (1, 2); got {components!r}.")
    first, second = (check_integer("Each component", each, 1, count) - 1 for each in components)
    return first, second


def component_label(reducer: Any, column: int) -> str:
    """Return a component's number, with its share of the variance."""
    share = shares_of(reducer)[column]
    return f"component {column + 1}" + ("" if np.isnan(share) else f" ({share:.1%})")
