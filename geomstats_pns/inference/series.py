"""Whether each row is a step from the last, and how many independent rows they are then worth."""

import math

import numpy as np
from scipy import fft

from geomstats_pns import backend

# Independent rows pass this many standard errors about once in a thousand samples.
_CLEAR = 3.0


def count_independent(logs: np.ndarray, units: np.ndarray, n_units: int) -> float | None:
    """Return how many independent units a series is worth, or ``None`` if it is no series.

    ``logs`` are the tangent vectors of the first rows, and ``units`` count up from zero along them.
    """
    sums = np.zeros((units.max() + 1, logs.shape[1]))
    np.add.at(sums, units, logs)
    points = sums / np.bincount(units)[:, None]
    return n_units / _memory(points) if _is_series(points) else None


def _is_series(points: np.ndarray) -> bool:
    """Tell whether points lie nearer to their neighbours than to their second neighbours.

    Those that are only sorted by class do not, except for the few where the class changes.
    """
    near = backend.norms(points[1:] - points[:-1])
    far = backend.norms(points[2:] - points[:-2])
    # In a random order, a vote is as likely to be -1, 0 or 1.
    votes = (np.sign(far - near[1:]) + np.sign(far - near[:-1])) / 2
    return bool(votes.sum() > _CLEAR * math.sqrt(2 / 3 * len(votes)))


def _memory(points: np.ndarray) -> float:
    """Return the integrated autocorrelation time: how many points tell as much as a new one."""
    n_points = len(points)
    power = abs(fft.rfft(points - points.mean(axis=0), 2 * n_points, axis=0)) ** 2
    covariances = fft.irfft(power.sum(axis=1))[:n_points]
    # Past their first zero, they are noise.
    return float(2 * covariances[: (covariances <= 0).argmax()].sum() / covariances[0] - 1)
