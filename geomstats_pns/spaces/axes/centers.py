"""The hemisphere that axes are turned to, and their mean. No row's sign changes either."""

import math
from dataclasses import replace

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import losses
from geomstats_pns.fitting.mean import (
    N_MEAN_STARTS,
    N_SCREENED,
    Mean,
    MeanProblems,
    mean_from,
)
from geomstats_pns.fitting.rounding import HALF_DIGITS
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry import sphere

_SEARCHED_ROWS = 4096
_CONE_STEPS = 8
# A true cone leaves a gap at its equator: the mean square of its latitudes is this many times their
# variance. A girdle that is folded to one side reaches 2.8 with normal noise, and 4 with uniform.
_CLEARANCE = 5.0
# Few rows show a gap by chance. This likelihood ratio keeps false cones near one in a hundred.
_CHANCE = 12.0
_N_MIXED, _SCREENING_ROWS = 16, 2048


def choose_side(points: Rows) -> np.ndarray:
    """Return the centre of the hemisphere in which unit vectors keep the pattern of their axes.

    That is their leading principal axis: a cluster stays whole, and a girdle becomes half of a
    great circle. Only a wide cone would be cut in two, so it is turned toward its own axis.
    """
    share = _SEARCHED_ROWS / points.n_rows
    sample = backend.to_host(points.gather(Block.drawn, share))
    moments = points.sum(Block.gram)
    principal = np.linalg.eigh(moments)[1][:, ::-1][:, :3]
    # A circle spans three dimensions.
    leading, reduced = principal[:, 0], sample @ principal
    if reduced.shape[1] == 3 and abs(reduced[:, 0]).min() < math.cos(math.pi / 4):
        axis = _cone_axis(sphere.normalize(reduced))
        if axis is not None and _splits(reduced, axis):
            leading = principal @ axis
    return leading * np.sign(leading[abs(leading).argmax()])


def _splits(points: np.ndarray, axis: np.ndarray) -> bool:
    """Tell whether the hemisphere around the first principal axis cuts a cone about ``axis``."""
    agreement = points[:, 0] * (points @ axis)
    return bool(agreement.min() < 0 < agreement.max())


def _cone_axis(points: np.ndarray) -> np.ndarray | None:
    """Return the axis of a cone, if the points clearly lie on one. Columns are principal axes."""
    n_free = len(points) - 3
    if n_free < 3:
        return None
    axes = np.concatenate([np.eye(3), _quadric_axes(points)])
    moments = points.T @ points / len(points)
    for _ in range(_CONE_STEPS):
        # Turn the points toward each axis, and take the normal of the plane that fits them best.
        means = np.sign(axes @ points.T) @ points / len(points)
        axes = np.linalg.eigh(moments - means[:, :, None] * means[:, None])[1][..., 0]
    latitudes = _latitudes(axes @ points.T)
    best = latitudes.var(axis=1).argmin()
    error = math.exp(_CHANCE / n_free) * latitudes[best].var() + np.finfo(np.float32).eps ** 2
    beats_girdle = error < np.mean(_latitudes(points[:, 2]) ** 2)
    clears_equator = _CLEARANCE * error < np.mean(latitudes[best] ** 2)
    return axes[best] if beats_girdle and clears_equator else None


def _quadric_axes(points: np.ndarray) -> np.ndarray:
    """Return the axes of the quadric ``x' Q x = 0`` that fits best. A cone is such a quadric."""
    rows, columns = np.triu_indices(3)
    products, upper = points[:, rows] * points[:, columns], np.zeros((3, 3))
    upper[rows, columns] = np.linalg.eigh(products.T @ products)[1][:, 0]
    return np.linalg.eigh(upper + upper.T)[1].T


def _latitudes(heights: np.ndarray) -> np.ndarray:
    return np.arcsin(np.minimum(abs(heights), 1))


def axis_dist(point_a: Array, point_b: Array) -> Array:
    """Return the angle between the axes of unit vectors, which is at most a right angle."""
    xp = backend.namespace(point_a)
    apart, together = backend.norms(point_a - point_b), backend.norms(point_a + point_b)
    return 2 * xp.arctan2(xp.minimum(apart, together), xp.maximum(apart, together))


def axis_mean(rows: Rows, side: np.ndarray, tol: float, max_iter: int) -> Mean:
    """Return the axis of least mean squared angle to unit rows.

    Rows that lie within 45 degrees of one axis have one mean, which is the only critical point
    there. Only without that proof are other starts tried.
    """
    starts = side[None]
    if rows.sum(_count_far, side):
        mixed = backend.to_host(rows.gather(Block.drawn, _N_MIXED / rows.n_rows))
        shares = np.random.default_rng(0).standard_normal((N_SCREENED, len(mixed)))
        drawn, step = sphere.normalize(shares @ mixed), rows.n_rows // _SCREENING_ROWS + 1
        costs = rows.then(Block.take, slice(None, None, step)).sum(_costs, drawn)
        starts = np.vstack([starts, drawn[costs.argsort()[:N_MEAN_STARTS]]])
    mean = mean_from(MeanProblems(rows, _to_axes), starts[None], axis_dist, tol, max_iter).only()
    # A small variance from cosines has lost digits.
    if mean.variance**2 > HALF_DIGITS:
        return mean
    return replace(mean, variance=float(rows.mean(_squared_distances, mean.point)))


def _costs(block: Block, axes: np.ndarray) -> Array:
    return block.weigh(gs.arccos(abs(block.dot(axes)).clip(max=1)) ** 2).sum(1)


def _to_axes(block: Block, axes: np.ndarray) -> Array:
    """Return the loss of a Fréchet mean, for which each row counts on its nearer side."""
    return losses.to_points(block, axes, _squared_acute_angles)


def _squared_acute_angles(cosines: Array) -> tuple[Array, Array]:
    squares, slopes = losses.squared_angles(abs(cosines))
    return squares, backend.namespace(slopes).copysign(slopes, cosines)


def _count_far(block: Block, side: np.ndarray) -> Array:
    return (abs(block.dot(side)) <= math.cos(math.pi / 4)).sum()


def _squared_distances(block: Block, axis: np.ndarray) -> Array:
    return block.weigh(axis_dist(block.points, backend.like(axis, block.points)) ** 2).sum()
