"""The spans of a design's columns, to rounding."""

import numpy as np

LEAST_NEW = 1e-7
"""A unit column of which so little is new only repeats the others."""


def standardise(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return columns centred and of unit length, and their scales. Constant ones become zero."""
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    rounding = len(columns) * np.finfo(float).eps * abs(columns).max(axis=0, initial=0)
    scales = np.where(lengths > rounding, lengths, 1)
    return centred / scales * (lengths > rounding), scales


def span(columns: np.ndarray, beyond: np.ndarray | None = None) -> np.ndarray:
    """Return an orthonormal basis of some columns, or of their part outside an orthonormal one."""
    columns = columns[:, columns.any(axis=0)]
    if beyond is not None:
        # Once leaves rounding that matters where little is new.
        columns = residuals(residuals(columns, beyond), beyond)
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > LEAST_NEW]


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return what a least-squares fit to orthonormal columns leaves."""
    return values - basis @ (basis.T @ values)


def with_constant(columns: np.ndarray) -> np.ndarray:
    """Put a constant column of unit length first."""
    return np.hstack([np.full((len(columns), 1), len(columns) ** -0.5), columns])
