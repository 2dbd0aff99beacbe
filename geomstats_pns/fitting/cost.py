"""The geometric cost of a subsphere: the mean squared angle from the points to it."""

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.offsets import with_lengths

ROUNDING = 4 * float(np.finfo(float).eps)
"""Relative error of one computed angle."""


def evaluate(
    level: Level, axes: np.ndarray, is_small: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the costs, radii and gradients of several axes, in one pass over the rows.

    With ``a`` the angles from the axis, the radius is ``mean(a)`` for a small sphere and ``pi / 2``
    for a great one. The gradient is the tangent part of ``-2 mean((a - radius) / sin(a) * point)``.
    """
    offsets = axes.copy()
    offsets[:, 0] -= 1
    pole_versines = 0.5 * np.vecdot(offsets, offsets)
    # Angles are summed as differences from a guess of their mean, so that nothing cancels.
    mean_versines = np.minimum(abs(pole_versines - axes @ level.offset), 2)
    guesses = np.where(is_small, 2 * np.arcsin(np.sqrt(0.5 * mean_versines)), np.pi / 2)
    floors = ROUNDING**2 * pole_versines + 1e-200
    packed = np.concatenate([np.array([guesses, floors, is_small, pole_versines]).T, -axes], axis=1)
    is_centred = len(level.rows.blocks) == 1 or not is_small.any()
    sums = level.rows.mean(_sum_residuals, packed, is_centred)

    shifts, pulls = sums[:, 0] * is_small, sums[:, 2 : axes.shape[1] + 3]
    costs = np.maximum(sums[:, 1] - shifts * shifts, 0)
    if not is_centred:
        pulls = pulls - shifts[:, None] * sums[:, axes.shape[1] + 3 :]
    pulls = pulls[:, 1:] - pulls[:, :1] * offsets
    gradients = 2 * (np.vecdot(pulls, axes)[:, None] * axes - pulls)
    return costs, guesses + shifts, gradients


def _sum_residuals(block: Array, packed: np.ndarray, is_centred: bool) -> Array:
    """Return a row per axis: the sums of ``e``, ``e**2``, and ``e / sin(a)`` times each column.

    A block that is all the data can centre ``e`` there. Otherwise the sums of ``1 / sin(a)`` times
    each column follow, so that the caller can.
    """
    block, lengths = with_lengths(block)
    packed = backend.like(packed, block)
    guesses, floors, is_small, to_versine = (
        packed[:, :1],
        packed[:, 1:2],
        packed[:, 2:3],
        packed[:, 3:],
    )
    # 1 - cos(a) keeps its digits at small angles, where cos(a) does not.
    versines = backend.thin_product(to_versine, block)
    if lengths is not None:
        versines = 1 - (1 - versines) / lengths
    sines = gs.sqrt(abs(versines * (2 - versines)) + floors)
    residuals = gs.arctan2(sines, 1 - versines) - guesses
    if lengths is not None:
        sines *= lengths

    total = residuals @ block[:1].T
    sums = [total, backend.squared_norms(residuals)[:, None]]
    if is_centred:
        weights = [(residuals - total * (is_small / block.shape[1])) / sines]
    else:
        weights = [residuals / sines, 1 / sines]
    return gs.concatenate(sums + [backend.thin_product(each, block.T) for each in weights], axis=1)
