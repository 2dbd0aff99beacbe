"""Rows as grids of cells, and the patch parameters checked against that grid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation import as_floats, as_rows, as_samples, check_choice, check_integer


@dataclass(frozen=True)
class Axis:
    """One axis of the grid, and how a patch may lie along it."""

    size: int
    min_width: int
    max_width: int
    contiguous: bool
    wraps: bool


@dataclass(frozen=True, eq=False)
class Grid:
    """The axes of a row, and the weight of each of its cells in C order."""

    axes: tuple[Axis, ...]
    weights: np.ndarray

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape of a row."""
        return tuple(axis.size for axis in self.axes)

    @property
    def mean_area(self) -> float:
        """The number of cells in an average patch."""
        return math.prod((axis.min_width + axis.max_width) / 2 for axis in self.axes)


def read_rows(X: Any, dims: tuple[int, ...] | None) -> tuple[Array, tuple[int, ...]]:
    """Return flat rows and the shape they came in, which is flat or else must be ``dims``."""
    samples = as_samples(X)
    shape = tuple(samples.shape[1:])
    if len(shape) > 1:
        if dims not in (None, shape):
            raise ValueError(
                f"Each row of X has shape {shape}, but the grid (data_dims) has shape {dims}. "
                "Pass rows of that shape, or flat ones."
            )
        samples = samples.reshape(samples.shape[0], math.prod(shape))
    return as_rows(samples, lazy=True), shape


def read_training_rows(X: Any, estimator: Any) -> tuple[Array, Grid]:
    """Return flat rows, and the grid that the estimator's patch parameters lay over them."""
    dims = None
    if estimator.data_dims is not None:
        dims = tuple(check_integer("data_dims", size, 1) for size in _listed(estimator.data_dims))
        if not dims:
            raise ValueError("data_dims is empty. Set it to the shape of one sample, or to None.")
    rows, shape = read_rows(X, dims)
    dims = dims or shape
    if math.prod(dims) != rows.shape[1]:
        raise ValueError(
            f"data_dims={dims} holds {math.prod(dims)} cells, but X has {rows.shape[1]} features. "
            "Set data_dims to the shape of one sample."
        )
    return rows, Grid(_axes(estimator, dims), _cell_weights(estimator.feature_weight, dims))


def _axes(estimator: Any, dims: tuple[int, ...]) -> tuple[Axis, ...]:
    check_choice("boundary", estimator.boundary, (None, "wrap"))
    lows, highs, flags = (
        _per_axis(name, getattr(estimator, name), dims)
        for name in ("min_patch_dims", "max_patch_dims", "dim_contiguous")
    )
    axes = []
    for index, (size, low, high, flag) in enumerate(zip(dims, lows, highs, flags, strict=True)):
        where = f"on axis {index} of a grid of shape {dims}"
        low = 1 if low is None else check_integer(f"min_patch_dims {where}", low, 1, size)
        if high is None:
            high = max(low, math.ceil(math.sqrt(size)))
        high = check_integer(f"max_patch_dims {where}", high, low, size)
        if flag not in (None, True, False):
            raise ValueError(f"dim_contiguous {where} must be True or False, got {flag!r}.")
        axes.append(Axis(size, low, high, flag is None or bool(flag), estimator.boundary == "wrap"))
    return tuple(axes)


def _per_axis(name: str, value: Any, dims: tuple[int, ...]) -> list[Any]:
    values = _listed(value)
    if not np.iterable(value):
        return values * len(dims)
    if len(values) != len(dims):
        raise ValueError(
            f"{name}={value!r} does not have one entry for each axis of a grid of shape {dims}. "
            "Set data_dims to the shape of one sample, and give one entry per axis or one for all."
        )
    return values


def _listed(value: Any) -> list[Any]:
    """Return the entries of a sequence, array or tensor, or a lone value, as a plain list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def _cell_weights(feature_weight: Any, dims: tuple[int, ...]) -> np.ndarray:
    n_cells = math.prod(dims)
    if feature_weight is None:
        return np.ones(n_cells)
    weights = backend.to_host(as_floats(feature_weight))
    if weights.shape not in ((n_cells,), dims):
        raise ValueError(
            f"feature_weight has shape {weights.shape}; pass one weight per feature, flat with "
            f"shape ({n_cells},) or as the grid with shape {dims}."
        )
    if not np.isfinite(weights).all() or not weights.any():
        raise ValueError("feature_weight must be finite and not all zero.")
    return weights.ravel()
