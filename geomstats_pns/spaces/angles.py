"""How users write angles: in which unit and range, and under which names."""

import math
from typing import Any, NoReturn

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation import (
    abridged,
    check_choice,
    check_real,
    column_label,
    quoted,
    words_of,
)

PERIODS = {"radians": math.tau, "degrees": 360.0}
# Rounding radians to one decimal moves them by less than this share of a turn.
_ROUNDED_TURN = 0.01
MOST_RADIANS = (1 + _ROUNDED_TURN) * math.tau
"""No angle in radians exceeds this in either usual range, even after rounding."""
# Fewer angles than this can come in rising order by chance.
_LONG_RISE = 8
# A range keeps this share of a turn clear of the data, so that rounding cannot turn 0 into 360.
_MARGIN = 1e-6
# The words for a latitude, and for the longitude that goes with it.
_ANGLE_PAIRS = [
    ("lat lats latitude", "lon lons long lng longitude"),
    ("dec decl declination", "ra ascension"),
    ("inc incl inclination", "dec decl declination"),
    ("plunge", "trend"),
    ("el elev elevation alt altitude", "az azimuth"),
]
_PLACE_PAIRS = [*_ANGLE_PAIRS, ("north northing", "east easting"), ("y", "x")]
_PLANE_WORDS = {"dip", "strike", "dipdir"}
_ANGLE_WORDS = {word for pair in _ANGLE_PAIRS for side in pair for word in side.split()}
POLE_OF_A_PLANE = (
    "The pole of a plane has the trend dipdir + 180, which is strike - 90 by the right-hand rule, "
    "and the plunge 90 - dip."
)


def period_of(unit: Any, default: str) -> float:
    """Return a full turn in this unit."""
    check_choice("unit", unit, (None, *PERIODS))
    return PERIODS[unit or default]


def refuse_degrees(angles: np.ndarray, first_row: int, names: Any) -> NoReturn:
    """Refuse values past 2 pi. If only some columns stand out, those may be no angles at all."""
    sizes = abs(angles).max(axis=0)
    is_odd = sizes > MOST_RADIANS
    if is_odd.all():
        always_rises = (np.diff(angles, axis=0) > 0).all(axis=0) & (len(angles) >= _LONG_RISE)
        is_odd = always_rises | (sizes > math.degrees(MOST_RADIANS))
    row, column = np.unravel_index(abs(angles).argmax(), angles.shape)
    found = f"Row {first_row + row} of X has {angles[row, column]:g} in"
    remedy = 'Set unit="degrees", or unit="radians" if these are radians.'
    if is_odd.any() and not is_odd.all():
        odd = abridged([column_label(each, names) for each in np.flatnonzero(is_odd)], 8)
        remedy = (
            f"Unlike the others, {odd} may be a frame counter or a time: drop any such column. If "
            'all are angles, set unit="degrees" or unit="radians".'
        )
    raise ValueError(
        f"{found} {column_label(int(column), names)}, which is past 2 pi and looks like degrees. "
        f"{remedy}"
    )


def extremes(block: Array) -> np.ndarray:
    """Return the least and the greatest value of each column, shape ``[2, n_columns]``."""
    # NumPy reduces along short rows slowly.
    columns = np.ascontiguousarray(backend.to_host(block).T, dtype=np.float64)
    return np.array([columns.min(axis=1), columns.max(axis=1)])


def range_middles(low: np.ndarray, high: np.ndarray, period: float, start: Any) -> np.ndarray:
    """Return the middle of the turn that each column is written in, given its extremes.

    A ``start`` settles it. Otherwise it is the signed range (-180 to 180) or the positive one
    (0 to 360), whichever holds the column. One that fits both follows the other columns, and one
    that fits neither gets the turn round its own values.
    """
    half, rounding, margin = period / 2, _ROUNDED_TURN * period, _MARGIN * period
    if start is not None:
        middles = np.full(len(low), check_real("range_start", start, -np.inf) + half)
        rounding = margin
    else:
        is_signed, is_positive = low < -margin, high > half + rounding
        either = half if is_positive.any() and not is_signed.any() else 0.0
        middles = np.where(is_signed, 0.0, np.where(is_positive, half, either))
    overhang = np.maximum(high - middles, middles - low) - half
    has_room = high - low < period - 2 * margin
    nudged = np.clip(middles, high - half + margin, low + half - margin)
    elsewhere = middles if start is not None else (low + high) / 2
    return np.where(has_room, np.where(overhang <= rounding, nudged, elsewhere), middles)


def _places_named(names: list[str]) -> list[tuple[int, int]]:
    """Return each pair of columns that is named as a latitude and its longitude."""
    words = [set(words_of(name)) for name in names]
    pairs = []
    for pair in _PLACE_PAIRS:
        latitudes, longitudes = (
            [column for column, each in enumerate(words) if each.intersection(side.split())]
            for side in pair
        )
        if latitudes and longitudes and not set(latitudes) & set(longitudes):
            pairs.append((latitudes[0], longitudes[0]))
    return pairs


def _name_planes(names: list[str]) -> bool:
    return any(_PLANE_WORDS.intersection(words_of(name)) for name in names)


def are_two_angles(names: list[str]) -> bool:
    """Tell whether two columns are named as angles, such as a trend and a plunge."""
    are_angles = (_ANGLE_WORDS.intersection(words_of(name)) for name in names)
    return len(names) == 2 and (all(are_angles) or _name_planes(names))


def latitude_column_if_named(names: list[str]) -> int | None:
    """Return which of two columns is the latitude, if their names leave no doubt."""
    pairs = set(_places_named(names))
    return pairs.pop()[0] if len(names) == 2 and len(pairs) == 1 else None


def latitude_column(names: list[str]) -> int:
    """Return which of two columns is the latitude, or refuse names that do not tell."""
    if (column := latitude_column_if_named(names)) is not None:
        return column
    if len(names) > 2 and (pairs := _places_named(names)):
        rest = [name for column, name in enumerate(names) if column not in pairs[0]]
        raise ValueError(
            f"A place has two columns, but X also has {quoted(rest)}. "
            f"Pass X[{[names[column] for column in sorted(pairs[0])]}]."
        )
    if _name_planes(names):
        raise ValueError(
            f"The columns {quoted(names)} seem to give planes. Pass their poles, as columns named "
            f"trend and plunge. {POLE_OF_A_PLANE}"
        )
    raise ValueError(
        f"The names {quoted(names)} do not tell a latitude from a longitude. Pass two columns, "
        'and set order="latlon" or order="lonlat".'
    )
