"""PCA of wrapped differences, and the test of whether nested spheres do better."""

import math
from collections.abc import Callable

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.torus import TorusAxes, TorusMap, WrappedMap
from geomstats_pns.spaces.torus_charts import fit_spheres

_N_FOLDS = 3
# Fewer rows than this cannot show which model is the better.
_FEWEST_ROWS = 4 * _N_FOLDS
# The lead that nested spheres need, in standard errors.
_LEAD = 2


def fit_axes(wrapped: WrappedMap, angles: Array) -> tuple[TorusAxes, np.ndarray]:
    """Return all the principal axes of the wrapped differences, and the variance along each."""
    offsets = wrapped.forward(angles)
    mean = offsets.mean(0)
    variances, axes = np.linalg.eigh(backend.to_host(backend.gram(offsets - mean)) / len(angles))
    linear = LinearMap(backend.to_host(mean), with_signs(axes.T[::-1]), np.ones(len(axes)))
    return TorusAxes(wrapped, linear), variances[::-1].clip(0)


def spheres_beat_axes(
    torus: TorusMap,
    wrapped: WrappedMap,
    angles: Array,
    counts: range,
    new_rule: Callable[[], Rule],
) -> bool:
    """Tell whether PNS has clearly less held-out error than wrapped PCA, over these counts."""
    if len(angles) < _FEWEST_ROWS or not counts:
        return False
    # Folds follow the rows' values, so that the order of the rows does not matter.
    direction = backend.like(np.random.default_rng(0).uniform(1, 2, angles.shape[1]), angles)
    angles = angles[backend.argsort(wrapped.forward(angles) @ direction)]
    folds, leads = np.arange(len(angles)) % _N_FOLDS, []
    for fold in range(_N_FOLDS):
        train, test = angles[folds != fold], angles[folds == fold]
        flat = fit_axes(wrapped, train)[0].squared_errors(test, counts)
        curved = fit_spheres(torus, train, counts[-1], new_rule()).squared_errors(test, counts)
        leads.append(backend.to_host(flat - curved).sum(1))
    lead = np.concatenate(leads)
    return bool(lead.mean() > _LEAD * lead.std() / math.sqrt(len(lead)) + np.finfo(float).eps)
