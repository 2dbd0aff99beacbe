"""The wording and the place of errors and warnings."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

_PASS_THROUGH = ("geomstats_pns.", "sklearn.", "joblib.")


def abridged(items: Sequence[Any] | np.ndarray, most: int) -> str:
    """List the first few items for a message."""
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in this package or scikit-learn the cause was found."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_PASS_THROUGH):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
