"""The geometric cost of a subsphere: the mean squared angle from the points to it."""

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.algebraic import Moments

ROUNDING = 4 * float(np.finfo(float).eps)
"""Relative error of one computed angle."""


def evaluate(
    moments: Moments, axes: np.ndarray, is_small: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the costs, radii and gradients of several axes, in one pass over the rows.

    With ``a`` the angles from the axis, the radius is ``mean(a)`` for a small sphere and ``pi / 2``
    for a great one. The gradient is the tangent part of ``-2 mean((a - radius) / sin(a) * point)``.
    """
    offsets = axes.copy()
    offsets[:, 0] -= 1
    pole_versines = 0.5 * np.einsum("ij,ij->i", offsets, offsets)
    # Angles are summed as differences from a guess of their mean, so that nothing cancels.
    mean_versines = np.minimum(abs(pole_versines - axes @ moments.offset), 2)
    guesses = np.where(is_small, 2 * np.arcsin(np.sqrt(0.5 * mean_versines)), np.pi / 2)
    floors = ROUNDING**2 * pole_versines + 1e-200
    packed = np.column_stack([guesses, floors, pole_versines, -axes])
    sums = moments.rows.mean(_sum_residuals, packed)

    count = len(axes)
    shifts = sums[:count] * is_small
    costs = np.maximum(sums[count : 2 * count] - shifts * shifts, 0)
    weighted, plain = sums[2 * count :].reshape(2, count, -1)
    pulls = weighted - shifts[:, None] * plain
    pulls = pulls[:, 1:] - pulls[:, :1] * offsets
    gradients = 2 * (np.einsum("ij,ij->i", pulls, axes)[:, None] * axes - pulls)
    return costs, guesses + shifts, gradients


def _sum_residuals(block: Array, packed: np.ndarray) -> Array:
    packed = backend.like(packed, block)
    guesses, floors, to_versine = packed[:, :1], packed[:, 1:2], packed[:, 2:]
    # 1 - cos(a) keeps its digits at small angles, where cos(a) does not.
    versines = to_versine @ block
    sines = gs.sqrt(abs(versines * (2 - versines)) + floors)
    residuals = gs.arctan2(sines, 1 - versines) - guesses
    cosecants = 1 / sines
    sums = [residuals @ block[0], backend.squared_norms(residuals)]
    pulls = [(weights @ block.T).reshape(-1) for weights in (residuals * cosecants, cosecants)]
    return gs.concatenate(sums + pulls)
