"""What the pictures of raw data share: a fitted model's first component, in the data's terms."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.base import MapTransformer
from geomstats_pns.core.record import record_of
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS
from geomstats_pns.plotting.canvas import ACCENT, Coloring, dot_size
from geomstats_pns.plotting.models import in_memory, list_steps
from geomstats_pns.validation import as_rows

# Odd, so that the middle point is the mean.
_N_POINTS = 4001
_MOST_VECTOR_POINTS = 5000


@dataclass(frozen=True, eq=False)
class Steps:
    """The parts of a model: what runs first, what reads the raw rows, and what reduces them."""

    before: Pipeline | None
    adapter: Any
    reducer: Any

    @classmethod
    def of(cls, model: Any, adapter_type: type[MapTransformer]) -> "Steps":
        """Find a fitted adapter of this type in a pipeline, and the reducer that follows it.

        A reducer whose ``space`` is such an adapter plays both parts.
        """
        steps = list_steps(model)
        for index, step in enumerate(steps):
            if isinstance(step, Reducer) and isinstance(vars(step).get("space"), adapter_type):
                check_is_fitted(step)
                return cls(model[:index] if index else None, step, step)
        for index in range(len(steps) - 1):
            adapter, reducer = steps[index : index + 2]
            if isinstance(adapter, adapter_type) and isinstance(reducer, Reducer | ExtrinsicPNS):
                check_is_fitted(adapter)
                check_is_fitted(reducer)
                return cls(model[:index] if index else None, adapter, reducer)
        raise TypeError(
            f"Pass a fitted pipeline in which {adapter_type.__name__} comes just before PNS, "
            f"ExactPGA or TangentPCA, or is their space; got {type(model).__name__} without it."
        )

    def rows(self, X: Any) -> np.ndarray:
        """Return checked float64 rows as the adapter sees them, on the host."""
        X = in_memory(X)
        X = X if self.before is None else self.before.transform(X)
        self.adapter.transform(X)
        return backend.to_host(as_rows(X)).astype(np.float64)

    def names(self, default: str) -> list[str]:
        """Return the names of the adapter's columns, or ``default`` with their indices."""
        indices = range(self.adapter.n_features_in_)
        fallback = [f"{default} {index}" for index in indices]
        return list(getattr(self.adapter, "feature_names_in_", fallback))


def principal_circle(reducer: Reducer | ExtrinsicPNS) -> np.ndarray:
    """Return unit vectors once round the first component, with the mean in the middle."""
    turn = np.linspace(-math.pi, math.pi, _N_POINTS)
    record = record_of(reducer)
    if (spheres := record.spheres) is not None:
        return spheres.truncate(1).inverse(turn[:, None] * spheres.scales[0])
    scores = np.zeros((_N_POINTS, record.n_outputs))
    # Whitened scores are not in radians.
    scores[:, 0] = turn * record.linear.gains[0]
    return record.maps[-1].inverse(scores)


def split_at_jumps(curve: np.ndarray, period: float) -> np.ndarray:
    """Put a row of NaN wherever the curve leaves one edge of the range for the other."""
    jumps = (abs(np.diff(curve, axis=0)) > period / 4).any(axis=1)
    return np.insert(curve, np.flatnonzero(jumps) + 1, np.nan, axis=0)


def draw_fit(
    ax: Axes, points: np.ndarray | None, coloring: Coloring, curve: np.ndarray, mean: np.ndarray
) -> list[tuple[Any, str]]:
    """Draw the data, if any, then the curve and the mean, and return the entries of a legend."""
    if points is not None:
        size, is_dense = dot_size(len(points)), len(points) > _MOST_VECTOR_POINTS
        x, y = points.T
        ax.scatter(x, y, s=size, c=coloring.faded(0.75), linewidths=0, rasterized=is_dense)
    lines = ax.plot(*curve.T, color=ACCENT, linewidth=1.5, label="First component")
    lines += ax.plot(*mean, "D", color=ACCENT, markeredgecolor="white", markersize=7, label="Mean")
    return [*((line, str(line.get_label())) for line in lines), *coloring.entries]
