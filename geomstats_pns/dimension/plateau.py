"""Which scales of a profile to read the dimension from."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_WIDTH = 3
_TOLERANCE = 0.1
_TOLERANCE_AFTER_FALL = 0.2
_FALL = 2 / 3
# Edges alone take the profile of a round cluster down to about half of its plateau.
_STEEP_FALL = 0.4


def find_plateau(dimensions: np.ndarray, errors: np.ndarray) -> list[int]:
    """Return three scales in a row that agree to 10%, or none.

    20% is enough where the profile levels off a third below its peak and any flatter part, since
    the last of the noise may not be gone before the points run out.

    Noise adds dimensions at small scales and folds add them at large ones, so of several flat
    stretches the lowest is the data's own. Edges make a stretch sag as the scale grows, so within
    it we take the flattest part, allowing for the errors, and not the lowest.
    """
    if len(dimensions) < _WIDTH:
        return []
    windows = sliding_window_view(dimensions, _WIDTH)
    levels = windows.mean(axis=1)
    spreads = np.ptp(windows, axis=1) / levels
    is_flat = spreads <= _TOLERANCE
    has_fallen = levels < _FALL * levels[is_flat].min(initial=np.nanmax(dimensions))
    is_levelling = (spreads <= _TOLERANCE_AFTER_FALL) & (np.diff(spreads, prepend=np.nan) < 0)
    flat = np.flatnonzero(is_flat | (has_fallen & is_levelling))
    if not len(flat):
        return []
    stretches = np.split(flat, np.flatnonzero(np.diff(flat) > 1) + 1)
    unexplained = spreads - errors[: len(levels)] / levels
    flattest = [stretch[unexplained[stretch].argmin()] for stretch in stretches]
    first = flattest[levels[flattest].argmin()]
    return list(range(first, first + _WIDTH))


def falls_steeply(dimensions: np.ndarray, plateau: float) -> bool:
    """Tell whether the data are so much thinner at large scales that the plateau may be noise.

    The last scale does not count, since any profile drops there as the points run out.
    """
    return bool(dimensions[-2] < _STEEP_FALL * plateau)


def fallback_scales(dimensions: np.ndarray) -> list[int]:
    """Return two scales to use in place of a plateau: k = 2 and 4, or the nearest there are."""
    readable = np.flatnonzero(~np.isnan(dimensions)).tolist()
    if len(readable) == len(dimensions):
        return readable[:3][-2:]
    # On a lattice, k < 4 lies within the first shell of neighbours, and edges lower the rest.
    beyond_shell = [scale for scale in readable if scale >= 2] or readable
    return sorted(beyond_shell, key=lambda scale: dimensions[scale])[-2:]
