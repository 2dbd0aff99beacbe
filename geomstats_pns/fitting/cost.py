"""The geometric cost of a subsphere: the mean squared angle from the points to it.

With ``a`` a point's angle from the axis, ``e = a - radius`` and ``u`` its unit direction from the
axis, half the gradient is ``-mean(e u)`` and half the Hessian is
``mean((1 - e cot a) u u') + mean(e cot a) I``. A small sphere has ``radius = mean(a)``, which takes
``mean(u) mean(u)'`` off the latter.
"""

from typing import NamedTuple

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.offsets import with_lengths

ROUNDING = 4 * float(np.finfo(float).eps)
"""Relative error of one computed angle."""


class Evaluation(NamedTuple):
    """An entry for each axis. Derivatives are tangent to the sphere of axes."""

    costs: np.ndarray
    radii: np.ndarray
    gradients: np.ndarray
    hessians: np.ndarray | None


def evaluate(level: Level, axes: np.ndarray, is_small: np.ndarray, order: int = 1) -> Evaluation:
    """Evaluate several axes in one pass over the rows; with ``order=2``, the Hessians too."""
    offsets = axes.copy()
    offsets[:, 0] -= 1
    pole_versines = 0.5 * np.vecdot(offsets, offsets)
    # Angles are summed as differences from a guess of their mean, so that nothing cancels.
    mean_versines = np.minimum(abs(pole_versines - axes @ level.offset), 2)
    guesses = np.where(is_small, 2 * np.arcsin(np.sqrt(0.5 * mean_versines)), np.pi / 2)
    floors = ROUNDING**2 * pole_versines + 1e-200
    packed = np.concatenate([np.array([guesses, floors, is_small, pole_versines]).T, -axes], axis=1)
    is_centred = order == 1 and (len(level.rows.blocks) == 1 or not is_small.any())
    sums = level.rows.mean(_sum_residuals, packed, is_centred, order)

    size = axes.shape[1] + 1
    shifts, pulls = sums[:, 0] * is_small, sums[:, 2 : 2 + size]
    headings, second_order = sums[:, 2 + size : 2 + 2 * size], sums[:, 2 + 2 * size :]
    if not is_centred:
        pulls = pulls - shifts[:, None] * headings
    # A column (1, point - pole) and the point itself differ, along the tangent, by this offset.
    pulls = pulls[:, 1:] - pulls[:, :1] * offsets
    gradients = 2 * (np.vecdot(pulls, axes)[:, None] * axes - pulls)
    costs = np.maximum(sums[:, 1] - shifts * shifts, 0)
    if order == 1:
        return Evaluation(costs, guesses + shifts, gradients, None)

    tangent = np.eye(size - 1) - axes[:, :, None] * axes[:, None]
    reading = np.concatenate([-tangent @ offsets[..., None], tangent], axis=2)
    outer = second_order[:, 1:].reshape(-1, size, size)
    outer = outer - is_small[:, None, None] * headings[:, :, None] * headings[:, None]
    hessians = 2 * (reading @ outer @ reading.mT + second_order[:, :1, None] * tangent)
    return Evaluation(costs, guesses + shifts, gradients, hessians)


def _sum_residuals(block: Array, packed: np.ndarray, is_centred: bool, order: int) -> Array:
    """Return a row per axis: the sums of ``e``, ``e**2``, and ``e / sin(a)`` times each column.

    A block that is all the data can centre ``e`` there. Otherwise the sums of ``1 / sin(a)`` times
    each column follow, so that the caller can. The Hessian's two sums come last.
    """
    block, lengths = with_lengths(block)
    packed = backend.like(packed, block)
    guesses, floors, is_small = packed[:, :1], packed[:, 1:2], packed[:, 2:3]
    # 1 - cos(a) keeps its digits at small angles, where cos(a) does not.
    versines = backend.thin_product(packed[:, 3:], block)
    if lengths is not None:
        versines = 1 - (1 - versines) / lengths
    sines = gs.sqrt(abs(versines * (2 - versines)) + floors)
    residuals = gs.arctan2(sines, 1 - versines) - guesses
    divisors = sines if lengths is None else sines * lengths

    total = residuals @ block[:1].T
    sums = [total, backend.squared_norms(residuals)[:, None]]
    if is_centred or order == 2:
        centred = residuals - total * (is_small / block.shape[1])
    weights = [centred / divisors] if is_centred else [residuals / divisors, 1 / divisors]
    sums += [backend.thin_product(each, block.T) for each in weights]
    if order == 2:
        bends = centred * (1 - versines) / sines
        outer = [((block * each) @ block.T).reshape(-1) for each in (1 - bends) / divisors**2]
        sums += [bends @ block[:1].T, gs.stack(outer)]
    return gs.concatenate(sums, axis=1)
