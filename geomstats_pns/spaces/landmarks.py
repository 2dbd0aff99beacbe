"""The input rules for landmarks."""

from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.procrustes import centred, centroids
from geomstats_pns.spaces.adapter import words_of
from geomstats_pns.validation import abridged, as_floats, as_rows

_AXES = {"x", "y", "z"}
_MOST_NAMED = 20


def read_landmarks(
    X: Any, k_landmarks: int | None, ambient_dim: int | None, min_rows: int = 1
) -> tuple[Array, int]:
    """Return flat rows ``x1, y1, x2, ...`` and the number of coordinates of a landmark.

    ``X`` has shape ``[n, k_landmarks, ambient_dim]``, or is flat. Sizes not given are found.
    """
    array = X if backend.is_dask(X) else as_floats(X)
    shape = tuple(array.shape)
    if len(shape) == 3:
        _check_axes(shape, k_landmarks, ambient_dim)
        array, ambient_dim = array.reshape((shape[0], shape[1] * shape[2])), shape[2]
    elif shape == (k_landmarks, ambient_dim):
        raise ValueError(f"X, of shape {shape}, is a single specimen: pass X[None].")
    rows = as_rows(array, min_rows=min_rows, large=True)
    width = rows.shape[1]
    ambient_dim = _dim_from_names(X, ambient_dim) or _dim_from_width(width)
    if (
        width % ambient_dim
        or width < 3 * ambient_dim
        or k_landmarks not in (None, width // ambient_dim)
    ):
        raise ValueError(
            f"X has {width} coordinates a specimen, but {k_landmarks or 'three or more'} landmarks "
            f"of {ambient_dim} coordinates each are expected."
        )
    return rows, ambient_dim


def _check_axes(shape: tuple[int, ...], k_landmarks: int | None, ambient_dim: int | None) -> None:
    def fits(k: int, m: int) -> bool:
        return k_landmarks in (None, k) and m in ((ambient_dim,) if ambient_dim else (2, 3))

    if fits(*shape[1:]):
        return
    expected = f"(n, {k_landmarks or 'k'}, {ambient_dim or '2 or 3'})"
    message = f"X has shape {shape}, but {expected} is expected."
    if fits(*shape[:2]):
        message += " It looks like R's (k, m, n) order: pass np.moveaxis(X, -1, 0)."
    if fits(shape[2], shape[1]):
        message += " If specimens come first and landmarks last, pass np.swapaxes(X, 1, 2)."
    raise ValueError(message)


def _dim_from_names(X: Any, ambient_dim: int | None) -> int | None:
    """Read the layout from column names such as x1 or nose_y, and refuse any but the flat one."""
    letters = _axis_letters(getattr(X, "columns", []))
    if not letters:
        return ambient_dim
    count = len(set(letters))
    if letters != letters[:count] * (len(letters) // count):
        raise ValueError(
            "The columns of X are not grouped by landmark. Order them as x1, y1, x2, y2, ..."
        )
    if ambient_dim not in (None, count):
        raise ValueError(
            f"The columns of X name {count} coordinates a landmark, not {ambient_dim}."
        )
    return count


def _axis_letters(names: Any) -> list[str]:
    """Return the axis that each name gives, or nothing if the names do not tell axes apart."""
    words = [words_of(name) or [""] for name in names]
    marks = [[word for word in each if word in _AXES] or [""] for each in words]
    # The letter is a word (x1, noseX, R's X1.x), or else it ends or starts one (nosex, xnose).
    for letters in (
        [each[-1] for each in marks],
        [each[0] for each in marks],
        [each[-1][-1:] for each in words],
        [each[0][:1] for each in words],
    ):
        if len(set(letters)) > 1 and set(letters) <= _AXES:
            return letters
    return []


def _dim_from_width(width: int) -> int:
    if width % 6 == 0 and width > 6:
        raise ValueError(
            f"{width} columns could be {width // 2} planar landmarks or {width // 3} in 3D. "
            "Set ambient_dim, or pass an array of shape (n, k, m)."
        )
    return 3 if width % 2 else 2


def check_specimens(rows: Array, first_row: int, ambient_dim: int) -> None:
    """Refuse specimens with a missing landmark, or with all their landmarks at one point."""
    rows = backend.without_gradient(rows)
    xp, squares = backend.namespace(rows), backend.squared_norms(rows)
    # Nearly always, one look at the centroids clears every specimen.
    k_landmarks = rows.shape[1] // ambient_dim
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = k_landmarks * backend.squared_norms(centroids(rows, ambient_dim))
    limits = backend.finfo(rows)
    is_in_range = (squares > limits.tiny / limits.eps) & (squares < np.inf)
    if ((offsets < 0.999 * squares) & is_in_range).all():
        return
    if not xp.isfinite(rows).all():
        culprits = _name(~xp.isfinite(rows).all(1), first_row)
        raise ValueError(
            f"Landmarks are missing (NaN or infinity) in {culprits}. Drop or complete them."
        )
    if (is_extreme := ~is_in_range & (rows != 0).any(1)).any():
        raise ValueError(
            f"The coordinates of {_name(is_extreme, first_row)} are too large or too small to "
            f"square in {rows.dtype}. Rescale them."
        )
    floor = (8 * limits.eps) ** 2 * squares
    collapsed = backend.squared_norms(centred(rows, ambient_dim)) <= floor
    if collapsed.any():
        raise ValueError(
            f"All landmarks lie at one point in {_name(collapsed, first_row)}. "
            "A point has no shape: drop them."
        )


def _name(is_culprit: Array, first_row: int) -> str:
    indices = first_row + np.flatnonzero(backend.to_host(is_culprit))
    if len(indices) == 1:
        return f"specimen {indices[0]}"
    return f"{len(indices)} specimens: {abridged(indices, _MOST_NAMED)}"
