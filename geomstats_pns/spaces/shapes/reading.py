"""The input rules for landmarks. The names of their columns are believed or refused."""

from collections import Counter
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.spaces.shapes.procrustes import centred, centroids
from geomstats_pns.validation import abridged, as_rows, as_samples, column_names, quoted, words_of

_MOST_NAMED = 20
_AXES = ("x", "y", "z")


def read_landmarks(X: Any, k_landmarks: int | None, ambient_dim: int | None) -> tuple[Array, int]:
    """Return flat rows ``x1, y1, x2, ...`` and the number of coordinates of a landmark.

    ``X`` has shape ``[n, k_landmarks, ambient_dim]``, or is flat. Sizes not given are found.
    """
    if (names := column_names(X)) is not None:
        ambient_dim = landmark_dim(names, ambient_dim)
    array = as_samples(X)
    shape = tuple(array.shape)
    if len(shape) == 3:
        _check_axes(shape, k_landmarks, ambient_dim)
        array, ambient_dim = array.reshape((shape[0], shape[1] * shape[2])), shape[2]
    elif shape == (k_landmarks, ambient_dim):
        raise ValueError(f"X, of shape {shape}, is a single specimen: pass np.asarray(X)[None].")
    elif len(shape) == 2 and shape[1] in (2, 3):
        raise ValueError(
            f"X, of shape {shape}, has a row per landmark. If each specimen has k rows that follow "
            f"each other, pass np.reshape(np.asarray(X), (-1, {k_landmarks or 'k'}, {shape[1]}))."
        )
    rows = as_rows(array, lazy=True)
    width = rows.shape[1]
    ambient_dim = ambient_dim or _dim_from_width(width)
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
            f"Landmarks are missing (NaN or infinity) in {culprits}. Drop those specimens, "
            'or estimate NaN landmarks with ShapeToSphere(missing="estimate").'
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
    return name_specimens(first_row + np.flatnonzero(backend.to_host(is_culprit)))


def name_specimens(numbers: np.ndarray) -> str:
    """Name one specimen or several in a message."""
    if len(numbers) == 1:
        return f"specimen {numbers[0]}"
    return f"{len(numbers)} specimens: {abridged(numbers, _MOST_NAMED)}"


def landmark_dim(names: list[str], ambient_dim: int | None) -> int | None:
    """Return the coordinates per landmark that names such as x1 or nose_y give, if they give any.

    The names must then be those of flat rows: ``x1, y1, x2, y2, ...``.
    """
    # In R's X1.y the last such word is the axis, and in y.X1 the first.
    readings = [[_split_axis(name, place) for name in names] for place in (-1, 0)]
    parts = max(readings, key=lambda reading: len({axis for axis, _ in reading}))
    axes = [axis for axis, _ in parts]
    if len(set(axes)) == 1:
        # Either no name has an axis, or all are like R's default X1, X2, ...
        _check_numbered(names)
        return ambient_dim
    count = len(set(axes) - {None})
    rest = [name for name, axis in zip(names, axes, strict=True) if axis is None]
    if count > 1 and len(names) - len(rest) == count:
        columns = [name for name in names if name not in rest]
        raise ValueError(
            f"X has a row per landmark{f', and the columns {quoted(rest)}' if rest else ''}. "
            "Sort it by specimen and landmark, and for specimens of k landmarks pass "
            f"np.reshape(np.asarray(X[{columns}]), (-1, k, {count}))."
        )
    if rest:
        raise ValueError(
            f"These columns of X name no axis (x, y or z): {quoted(rest)}. Drop them. If they are "
            "coordinates, pass np.asarray(X), which is read by position, and set ambient_dim."
        )
    _check_grouping(names, parts, count)
    if ambient_dim not in (None, count):
        raise ValueError(
            f"The columns of X name {count} coordinates a landmark, not {ambient_dim}."
        )
    return count


def _check_numbered(names: list[str]) -> None:
    """Refuse the odd columns among names that are mostly one word and a number, such as Coord7."""
    words = [words_of(name) or [""] for name in names]
    stems = Counter(tuple(each[:-1]) for each in words if each[-1].isdigit())
    stem, count = next(iter(stems.most_common()), ((), 0))
    # pandas numbers the blank cells of a header, and a name that repeats.
    rest = [
        name
        for name, each in zip(names, words, strict=True)
        if not each[-1].isdigit() and tuple(each) != stem
    ]
    if rest and count > len(names) / 2 and stem != ("unnamed",):
        raise ValueError(
            f"These columns of X are not numbered like the coordinates: {quoted(rest)}. Drop "
            "them. If they are coordinates, pass np.asarray(X), which is read by position."
        )


def _split_axis(name: str, place: int) -> tuple[str | None, list[str]]:
    """Return the axis that a name gives, if any, and its other words, which name the landmark."""
    words = words_of(name)
    marks = [index for index, word in enumerate(words) if word in _AXES]
    return words.pop(marks[place]) if marks else None, words


def _check_grouping(names: list[str], parts: list[tuple[str | None, list[str]]], dim: int) -> None:
    axes = [axis for axis, _ in parts[:dim]]
    for first in range(0, len(names), dim):
        landmark = parts[first][1]
        if len(set(axes)) < dim or parts[first : first + dim] != [(a, landmark) for a in axes]:
            raise ValueError(
                f"The columns of X are not grouped by landmark: {quoted(names[first:][:dim])} are "
                "not the coordinates of one, in order. Order them as x1, y1, x2, y2, ..."
            )
