"""The points of one level, stored so that tight clusters keep their digits.

Each level has a frame whose first vector, the pole, lies among the data. A point is stored as
``(1, point - pole)``. The entry along the pole, ``cos(angle) - 1``, is rebuilt from the others
rather than found by subtraction, so the curvature of a cluster 1e-6 rad wide is still there. The
leading 1 makes every affine function of the points one matrix product.

Points and frames have a leading axis for the entries of the stack.
"""

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import TINY
from geomstats_pns.fitting.rows import Block


def enter(block: Block, frame: np.ndarray) -> Block:
    """Return rows of input as the points of a level, projected on the columns of ``frame``."""
    return _project(block, frame.mT)


def descend(block: Block, frame: np.ndarray) -> Block:
    """Return the points of the level below, whose frame has these coordinates in this one."""
    return _project(block, as_affine(frame.mT))


def as_affine(directions: np.ndarray) -> np.ndarray:
    """Return the rows whose products with stored points are components along these."""
    return np.concatenate([directions[..., :1], directions], axis=-1)


def _project(block: Block, readings: np.ndarray) -> Block:
    # The first coordinate is there twice, to make room for the 1.
    columns = block.dot(np.concatenate([readings[:, :1], readings], axis=1))
    # A point on the dropped axis has no nearest point below, and is sent to the pole.
    height, rest = columns[:, 1] + TINY**0.5, backend.squared_column_norms(columns[:, 2:])
    shrink = 1 / gs.sqrt(height * height + rest)
    drop = 1 - height * shrink
    columns[:, 0] = 1.0
    columns[:, 1] = -0.5 * (drop * drop + rest * shrink * shrink)
    columns[:, 2:] *= shrink[:, None]
    return block.with_points(columns.mT)


def moments(block: Block, readings: np.ndarray | None = None) -> Array:
    """Sum the outer products of the stored points, or of their products with ``readings``."""
    return block.gram(None if readings is None else block.dot(readings).mT)


def longitudes(block: Block) -> Array:
    """Return the angle of each point of a circle from its pole."""
    return gs.arctan2(block.points[..., 2], block.points[..., 1] + 1)


def frame_below(*axes: np.ndarray) -> np.ndarray:
    """Return orthonormal columns perpendicular to the axes; the first is nearest to the pole."""
    columns = np.zeros((*axes[0].shape, len(axes) + 1))
    columns[..., :-1], columns[:, 0, -1] = np.array(axes).transpose(1, 2, 0), 1
    frame = np.linalg.qr(columns, mode="complete")[0][..., len(axes) :]
    return frame * np.copysign(1, frame[:, :1, :1])
