"""Reading fitted models, alone or at the end of a pipeline."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.validation import check_integer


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


def in_memory(X: Any) -> Any:
    """Return ``X``, unless drawing it would compute a Dask array of any size."""
    if backend.is_dask(X):
        raise TypeError("Pass rows that are in memory, such as X[::100].compute().")
    return X


def shares_of(reducer: Any) -> np.ndarray:
    """Return each score's share of the variance."""
    return backend.to_host(reducer.explained_variance_ratio_)


def spheres_of(reducer: Any) -> NestedSpheres | None:
    """Return a fitted reducer's nested spheres, or None if its components are straight."""
    return getattr(reducer, "_spheres", None)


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
    return f"component {column + 1} ({shares_of(reducer)[column]:.1%})"
