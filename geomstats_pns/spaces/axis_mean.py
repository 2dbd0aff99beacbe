"""The Fréchet mean of axes. Each counts on its nearer side, which changes as the mean moves."""

import math

import numpy as np

from geomstats_pns import backend
from geomstats_pns.fitting.mean import Mean
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.axes import axis_dist

_N_SCREENED, _N_STARTS, _SEARCHED_ROWS = 128, 12, 2048
# Minima this far apart whose costs differ by less than _TIE are both means.
_APART, _TIE = 1e-3, 1e-11


def axis_mean(
    points: np.ndarray, weights: np.ndarray, start: np.ndarray, tol: float, max_iter: int
) -> Mean:
    """Return the axis of least mean squared angle to unit vectors. ``weights`` sum to one.

    Rows that lie within 45 degrees of one axis have one mean, which is the only critical point
    there. Only without that proof are other starts tried.
    """
    starts = start[None]
    if abs(points @ start)[weights > 0].min() <= math.cos(math.pi / 4):
        starts = np.concatenate([starts, _other_starts(points, weights)])
    found, n_iter, converged = _descend(points, weights, starts, tol, max_iter)
    costs = _costs(points, weights, found)
    point, ties = found[costs.argmin()], found[costs <= costs.min() + _TIE]
    variance = float(axis_dist(points, point) ** 2 @ weights)
    is_unique = bool(axis_dist(ties, point).max() < _APART)
    return Mean(point, variance, is_unique, n_iter, bool(converged[costs.argmin()]))


def _descend(
    points: np.ndarray, weights: np.ndarray, means: np.ndarray, tol: float, max_iter: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """Move each start along its mean logarithm, until that is short."""
    n_iter, converged, dim = 0, np.zeros(len(means), bool), points.shape[1] - 1
    while n_iter < max_iter and not converged.all():
        cosines = means @ points.T
        heights = np.minimum(abs(cosines), 1 - 1e-15)
        stretches = np.arccos(heights) / np.sqrt((1 - heights) * (1 + heights))
        pulls = np.copysign(stretches * weights, cosines) @ points
        convexity = sphere.inner(pulls, means)
        logs = pulls - convexity * means
        # Newton's step for the Hessian's mean eigenvalue. None is above 1, so any step that is
        # under twice the logarithm lowers the cost.
        means = means + logs / np.maximum(convexity + (1 - convexity) / dim, 0.6)
        means /= backend.norms(means)[:, None]
        n_iter, converged = n_iter + 1, backend.norms(logs) < tol
    return means, n_iter, converged


def _other_starts(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the best of many random mixtures of the rows."""
    rng = np.random.default_rng(0)
    if len(points) > _SEARCHED_ROWS:
        points = points[rng.choice(len(points), _SEARCHED_ROWS, p=weights)]
        weights = np.ones(_SEARCHED_ROWS)
    mixed = points[rng.choice(len(points), 16, p=weights / weights.sum())]
    starts = sphere.normalize(rng.standard_normal((_N_SCREENED, 16)) @ mixed)
    return starts[_costs(points, weights, starts).argsort()[:_N_STARTS]]


def _costs(points: np.ndarray, weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.arccos(np.minimum(abs(means @ points.T), 1)) ** 2 @ weights
