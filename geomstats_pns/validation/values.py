"""The rules for values: finite numbers, directions and weights."""

from typing import Any

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation.rows import as_floats

UNIT_TOLERANCE = 0.01
"""A row this close to unit length counts as a rounded unit vector."""


def check_finite(rows: Array, first_row: int = 0, name: str = "X") -> None:
    """Refuse NaN and infinity, naming the first such row; ``first_row`` numbers a block's rows."""
    if sparse.issparse(rows):
        entries = np.flatnonzero(~np.isfinite(rows.data))
        culprits = np.searchsorted(rows.indptr, entries, "right") - 1
    else:
        if backend.has_finite_norm(rows):
            return
        finite = backend.namespace(rows).isfinite(rows)
        if finite.all():
            return
        culprits = np.flatnonzero(~backend.to_host(finite).reshape(len(rows), -1).all(axis=1))
    if len(culprits):
        raise ValueError(
            f"Row {first_row + culprits[0]} of {name} contains NaN or infinity. "
            "Drop such rows or fill in their values."
        )


def check_directions(rows: Array, first_row: int = 0, *, unit: bool = False) -> tuple[Array, Array]:
    """Refuse rows that point nowhere and, with ``unit``, rows that are off the unit sphere.

    Returns the rows and their squared lengths. Rows so long or short that squares would leave the
    float range come back rescaled.
    """
    squares = backend.squared_norms(backend.without_gradient(rows))
    if not len(squares) or are_unit(squares):
        return rows, squares
    safe = backend.finfo(rows).tiny ** 0.25
    in_range = bool(((squares > safe) & (squares < 1 / safe)).all())
    if not in_range:
        check_finite(rows, first_row)
        largest = _largest_entries(backend.without_gradient(rows))
        if (largest == 0).any():
            row = first_row + np.argmin(backend.to_host(largest))
            raise ValueError(
                f"Row {row} of X is all zeros, so it has no direction. Drop such rows."
            )
    if unit:
        lengths = np.sqrt(backend.to_host(squares))
        row = np.argmax(np.abs(lengths - 1) > UNIT_TOLERANCE)
        raise ValueError(
            f"Row {first_row + row} of X has length {lengths[row]:.4g}, so it is not on the unit "
            "sphere. Normalise the rows, or leave `space` out to have them read as directions."
        )
    if not in_range:
        rows = backend.scale_rows(rows, 1 / (largest + backend.finfo(rows).tiny))
        squares = backend.squared_norms(backend.without_gradient(rows))
    return rows, squares


def read_direction(point: Any, width: int, name: str, *, unit: bool = False) -> np.ndarray:
    """Return one vector that the user chose, of unit length and on the host."""
    point = backend.to_host(as_floats(point)).astype(np.float64)
    if point.shape not in [(width,), (1, width)]:
        raise ValueError(f"{name} has shape {point.shape}; pass one point, shape {(width,)}.")
    square = backend.squared_norms(point.ravel())
    if not (0 < square < np.inf) or (unit and not are_unit(square)):
        raise ValueError(f"{name} has length {np.sqrt(square):.4g}; pass a unit vector.")
    return point.ravel() / np.sqrt(square)


def _largest_entries(rows: Array) -> Array:
    if sparse.issparse(rows):
        return abs(rows).max(axis=1).toarray().ravel()
    return backend.namespace(rows).amax(abs(rows), axis=1)


def are_unit(squared_lengths: Array) -> bool:
    """Tell whether all these squared lengths belong to rounded unit vectors."""
    low, high = (1 - UNIT_TOLERANCE) ** 2, (1 + UNIT_TOLERANCE) ** 2
    return bool((squared_lengths.min() >= low) & (squared_lengths.max() <= high))


def check_weights(
    weights: Any, n_rows: int, name: str = "sample_weight", min_rows: int = 1
) -> np.ndarray | None:
    """Return ``None``, or one non-negative weight per row on the host, scaled to sum to one."""
    if weights is None:
        return None
    weights = backend.to_host(as_floats(weights)).astype(np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {weights.shape}; pass one weight per row, shape ({n_rows},)."
        )
    check_finite(weights, name=name)
    if weights.min() < 0:
        raise ValueError(f"Row {weights.argmin()} of {name} is negative. Use 0 to ignore it.")
    if weights.max() == 0:
        raise ValueError(f"All weights in {name} are zero. At least one row needs a positive one.")
    weights /= weights.max()
    if (count := np.count_nonzero(weights)) < min_rows:
        raise ValueError(f"{name} leaves {count} sample(s) with a weight; {min_rows} are needed.")
    return weights / weights.sum()
