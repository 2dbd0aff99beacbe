"""The wording and the place of errors and warnings."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

_PASS_THROUGH = ("geomstats_pns.", "sklearn.", "joblib.")
_held: ContextVar[dict[str, type[Warning]] | None] = ContextVar("held_warnings", default=None)


class OutlierWarning(UserWarning):
    """Some rows seem to be mistakes, or hold so much of the variance that a fit describes them.

    Examples
    --------
    If those rows are what you are after, silence it:

    >>> import warnings
    >>> from geomstats_pns import FrechetMean
    >>> with warnings.catch_warnings(action="ignore", category=OutlierWarning):
    ...     mean = FrechetMean().fit(9 * [[1, 0, 0]] + [[0, 1, 0]])
    """


def abridged(items: Sequence[Any] | np.ndarray, most: int) -> str:
    """List the first few items for a message."""
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")


def quoted(names: Sequence[str]) -> str:
    """List the first few names of columns for a message."""
    return abridged([repr(name) for name in names], 8)


@contextmanager
def held_warnings() -> Iterator[dict[str, type[Warning]]]:
    """Collect this package's warnings, as a category for each message, in place of giving them.

    Unlike ``warnings.catch_warnings``, this leaves other threads alone.
    """
    held: dict[str, type[Warning]] = {}
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in this package or scikit-learn the cause was found."""
    if (held := _held.get()) is not None:
        held[message] = category
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_PASS_THROUGH):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
