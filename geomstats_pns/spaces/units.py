"""How users write angles: in which unit, and in which range."""

import math
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.validation import check_choice, check_real

PERIODS = {"radians": math.tau, "degrees": 360.0}

# Rounding radians to one decimal moves them by less than this share of a turn.
_ROUNDING = 0.01
MOST_RADIANS = (1 + _ROUNDING) * math.tau
"""No angle in radians exceeds this in either usual range, even after rounding."""

# A range keeps this share of a turn clear of the data, so that rounding cannot turn 0 into 360.
_MARGIN = 1e-6


def period_of(unit: Any, default: str) -> float:
    """Return a full turn in this unit."""
    check_choice("unit", unit, (None, *PERIODS))
    return PERIODS[unit or default]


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
    half, rounding, margin = period / 2, _ROUNDING * period, _MARGIN * period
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
