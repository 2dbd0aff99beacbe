"""The losses: for a block and a stack of candidates, weighted sums of cost and of slope."""

from collections.abc import Callable

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import ROUNDING, TINY
from geomstats_pns.fitting.rows import Block

CosineLoss = Callable[[Array], tuple[Array, Array]]
"""From the cosines of distances: each one's cost, and minus half its slope."""


def _arctan(ratios: Array) -> Array:
    # Half angles spare the arctangent of two arguments, which takes twice as long or more.
    return backend.namespace(ratios).arctan(ratios)


def squared_angles(cosines: Array) -> tuple[Array, Array]:
    """Return the loss of a Fréchet mean. Minus half its slope is ``angle / sine``."""
    sines = gs.sqrt(abs(1 - cosines * cosines) + ROUNDING**2)
    angles = 2 * _arctan(sines / (abs(1 + cosines) + TINY))
    return angles * angles, angles / sines


def to_points(block: Block, points: np.ndarray, loss: CosineLoss = squared_angles) -> Array:
    """For each point: the squared angles to it, then minus half their Euclidean gradient."""
    squares, slopes = loss(block.dot(points))
    return gs.concatenate([block.weigh(squares).sum(1)[:, None], block.combine(slopes)], axis=1)


def residuals_from(block: Block, packed: np.ndarray) -> tuple[Array, Array]:
    """Return each point's angle from each subsphere, and the sine of its angle from the axis.

    ``packed`` holds ``tan(radius / 2)``, a floor for the squared sines, and the affine map from a
    point to ``1 - cos(angle)``, which keeps its digits at small angles where the cosine does not.
    """
    packed = backend.like(packed, block.points)
    versines = block.dot(packed[..., 2:])
    if block.lengths is not None:
        versines = 1 - (1 - versines) / block.lengths
    rest, tangents = abs(2 - versines), packed[..., :1]
    sines = gs.sqrt(abs(versines) * rest + packed[..., 1:2])
    return 2 * _arctan((sines - tangents * rest) / (rest + tangents * sines)), sines


def to_subspheres(block: Block, packed: np.ndarray) -> Array:
    """For each subsphere: the residuals, and their squares."""
    return gs.concatenate(_residual_sums(block, residuals_from(block, packed)[0]), axis=-1)


def pull_on_subspheres(block: Block, packed: np.ndarray, centring: np.ndarray | None) -> Array:
    """For each subsphere: the residuals ``e``, their squares, and the points times ``e / sin``.

    A block that is all the data first takes its sum of ``e`` times ``centring`` off each ``e``.
    Without ``centring``, the points times ``1 / sin`` follow, so that the caller can do so.
    """
    residuals, sines = residuals_from(block, packed)
    sums, sines = (
        _residual_sums(block, residuals),
        sines if block.lengths is None else sines * block.lengths,
    )
    if centring is None:
        sums += [block.combine(residuals / sines), block.combine(1 / sines)]
    else:
        sums.append(block.combine((residuals - sums[0] * backend.like(centring, sines)) / sines))
    return gs.concatenate(sums, axis=1)


def _residual_sums(block: Block, residuals: Array) -> list[Array]:
    weighted = block.weigh(residuals)
    return [weighted.sum(-1)[..., None], backend.row_products(weighted, residuals)[..., None]]


def to_geodesics(block: Block, readings: np.ndarray) -> Array:
    """For each direction: the squared angles to the great sphere that it enlarges, then their pull.

    See :mod:`geodesics` for what the block holds.
    """
    along, columns = block.dot(readings), block.points.mT
    beyond = columns[1] + backend.squared_column_norms(columns[2:])
    sines = gs.sqrt(abs(beyond - along * along) + TINY)
    cosines = gs.sqrt(columns[0] + along * along + TINY)
    angles = _arctan(sines / cosines)
    costs = backend.row_products(block.weigh(angles), angles)[:, None]
    return gs.concatenate([costs, block.combine(angles / sines * (along / cosines))], axis=1)
