"""PCA of wrapped differences, and the test of whether nested spheres do better."""

import math

import numpy as np

from geomstats_pns import backend
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.torus import TorusAxes, TorusMap, WrappedMap
from geomstats_pns.spaces.torus_charts import Angles, fit_spheres, order_by_value

_N_FOLDS = 3
# Fewer rows than this cannot show which model is the better.
_FEWEST_ROWS = 4 * _N_FOLDS
# The lead that nested spheres need, in standard errors.
_LEAD = 2


def fit_axes(wrapped: WrappedMap, angles: Angles) -> tuple[TorusAxes, np.ndarray]:
    """Return all the principal axes of the wrapped differences, and the variance along each."""
    offsets = Rows.split(wrapped.forward(angles.rows)).weighted(angles.weights).keep()
    mean = offsets.mean(Block.sum)
    variances, axes = np.linalg.eigh(Scatter(offsets, mean).matrix())
    linear = LinearMap(mean, with_signs(axes.T[::-1]), np.ones(len(axes)))
    return TorusAxes(wrapped, linear), variances[::-1].clip(0)


def spheres_beat_axes(
    torus: TorusMap, wrapped: WrappedMap, angles: Angles, counts: range, rule: Rule
) -> bool:
    """Tell whether PNS has clearly less held-out error than wrapped PCA, over these counts."""
    if len(angles.rows) < _FEWEST_ROWS or not counts:
        return False
    # Folds follow the rows' values, so that the order of the rows does not matter.
    angles = angles.take(order_by_value(wrapped.forward(angles.rows)))
    folds, leads = np.arange(len(angles.rows)) % _N_FOLDS, np.empty(len(angles.rows))
    for fold in range(_N_FOLDS):
        train, test = angles.take(folds != fold), angles.rows[folds == fold]
        flat = fit_axes(wrapped, train)[0].squared_errors(test, counts)
        curved = fit_spheres(torus, train, counts[-1], rule).squared_errors(test, counts)
        leads[folds == fold] = backend.to_host(flat - curved).sum(1)
    leads *= 1 if angles.weights is None else angles.weights / angles.weights.mean()
    return bool(leads.mean() > _LEAD * leads.std() / math.sqrt(len(leads)) + np.finfo(float).eps)
