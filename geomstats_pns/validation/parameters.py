"""The rules for parameters, and for the size of the job that they ask for."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from geomstats_pns import backend


def is_integer(value: object) -> bool:
    """Tell whether this is a whole number and not a bool."""
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return a parameter as an integer from ``low`` to ``high``, both included."""
    if not is_integer(value) or value < low or (high is not None and value > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {bounds}, got {value!r}.")
    return int(value)


def check_real(name: str, value: Any, low: float, high: float = np.inf) -> float:
    """Return a parameter as a float strictly between ``low`` and ``high``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not low < float(value) < high
    ):
        bounds = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
        raise ValueError(f"{name} must be a number {bounds}, got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a parameter that is none of ``choices``."""
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    """Return a generator from ``None``, a seed, a ``Generator`` or a ``RandomState``."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_integer("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def check_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more memory than is free, before it allocates."""
    if n_bytes > 2**27 and n_bytes > (free := backend.free_bytes()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free. {remedy}"
        )
