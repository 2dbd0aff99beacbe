"""Reading a fitted model for a picture: its components, and curves and walks along them."""

import math
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.core.models import Fitted, has_record, record_of, steps_of
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.linear import TangentMap
from geomstats_pns.geometry.maps import backward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.reducer import Geodesic
from geomstats_pns.validation import check_integer, is_lazy

N_STOPS = 41
"""Stops on a walk. The middle one is the mean."""
_USUAL_SD = 2
# Odd, so that the middle point is the mean.
_N_POINTS = 4001


def final_step(model: Any, attribute: str, expected: str) -> Any:
    """Return the fitted estimator, or the last of a pipeline, which must have ``attribute``."""
    step = steps_of(model)[-1]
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


def drawable(X: Any) -> Any:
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
    first = steps_of(model)[0]
    ranges = record_of(first).geometry.angle_ranges if has_record(first) else None
    return None if ranges is None else ranges[0]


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


def walk(
    reducer: Any, column: int, n_sd: float | None = None, n_stops: int = N_STOPS
) -> tuple[np.ndarray, np.ndarray]:
    """Return scores from one end of a component to the other, and the ends in standard deviations.

    By default an end is at two standard deviations, or at the last training row if that is nearer.
    """
    spreads = score_spreads(reducer)
    spread = spreads[column]
    ends = np.array([-1, 1]) * spread * (_USUAL_SD if n_sd is None else n_sd)
    if n_sd is None:
        low, high = score_range(reducer)[:, column]
        ends = np.clip(ends, min(low, 0), max(high, 0))
    if column == 0 and (spheres := spheres_of(reducer)) is not None:
        # Past a third of a turn, the ends of a circle would be nearer each other than the mean.
        third = 2 * np.pi / 3 * spheres.score_scales[0]
        ends = np.clip(ends, -third, third)
    scores = np.zeros((n_stops, len(spreads)))
    scores[:, column] = np.interp(np.linspace(-1, 1, n_stops), [-1, 0, 1], [ends[0], 0, ends[1]])
    return scores, ends / (spread or 1)


def sd_label(n_sd: float) -> str:
    """Write a signed count of standard deviations."""
    return f"{round(n_sd, 1) + 0.0:+g} sd".replace("-", "\N{MINUS SIGN}")


def fitted_as(model: Any, view: str, adapter: str) -> Fitted:
    """Read a fitted reducer of the data that a view suits, which ``adapter`` names."""
    expected = f"PNS, ExactPGA or TangentPCA that follows {adapter}, or has it as its space"
    fitted = Fitted.of(model, expected)
    if fitted.record.geometry.view != view or not isinstance(fitted.estimator, Geodesic):
        raise TypeError(f"Pass a fitted {expected}; got {type(model).__name__} without one.")
    return fitted


def column_titles(record: Record, default: str) -> list[str]:
    """Return the names of the columns, or ``default`` with their indices."""
    indices = range(record.geometry.width)
    return list(record.feature_names or [f"{default} {index}" for index in indices])


def rows_to_draw(fitted: Fitted, X: Any) -> np.ndarray:
    """Return checked, dense rows."""
    return backend.to_dense(fitted.rows(drawable(X)))


def principal_circle(record: Record) -> np.ndarray:
    """Return unit vectors once round the first component, with the mean in the middle."""
    turn = np.linspace(-math.pi, math.pi, _N_POINTS)
    if (spheres := record.spheres) is not None:
        circle = spheres.truncate(1).inverse(turn[:, None] * spheres.score_scales[0])
    else:
        scores = np.zeros((_N_POINTS, record.n_outputs))
        # Whitened scores are not in radians.
        scores[:, 0] = turn * record.linear.gains[0]
        circle = record.part(TangentMap).inverse(scores)
    return backward_through(record.charts[1:], circle)
