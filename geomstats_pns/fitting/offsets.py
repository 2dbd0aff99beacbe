"""The points of one level, stored so that tight clusters keep their digits.

Each level has a frame whose first vector, the pole, lies among the data. A block has a column
``(1, point - pole)`` per point. The entry along the pole, ``cos(angle) - 1``, is rebuilt from the
others rather than found by subtraction, so the curvature of a cluster 1e-6 rad wide is still there.
The leading 1 makes every affine function of the points one matrix product.
"""

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array

# Sends a point on the dropped axis, which has no nearest point below, to the pole.
_NUDGE = 1e-100


def enter(points: Array, frame: np.ndarray) -> Array:
    """Return the level block of rows of input, projected on the columns of ``frame``."""
    padded = np.column_stack([np.zeros(len(frame)), frame])
    return _normalize(backend.transposed_product(points, padded))


def descend(block: Array, frame: np.ndarray) -> Array:
    """Return the block of the level below, whose frame has these coordinates in this one."""
    transfer = np.zeros((frame.shape[1] + 1, len(frame) + 1))
    transfer[1:] = as_affine(frame.T)
    return _normalize(backend.like(transfer, block) @ block)


def as_affine(directions: np.ndarray) -> np.ndarray:
    """Return the matrix that takes a block to its points' components along these rows."""
    return np.concatenate([directions[:, :1], directions], axis=1)


def _normalize(block: Array) -> Array:
    """Turn columns ``(0, vector)`` into ``(1, unit vector - pole)``, in place."""
    height, rest = block[1] + _NUDGE, backend.squared_column_norms(block[2:])
    shrink = 1 / gs.sqrt(height * height + rest)
    drop = 1 - height * shrink
    block[0] = 1.0
    block[1] = -0.5 * (drop * drop + rest * shrink * shrink)
    block[2:] *= shrink
    return block


def moments(block: Array, affine: np.ndarray | None = None) -> Array:
    """Sum the outer products of the block's columns, or of their images under ``affine``."""
    if affine is not None:
        block = backend.like(affine, block) @ block
    return backend.gram(block.T)


def longitudes(block: Array) -> Array:
    """Return the angle of each point of a circle from its pole."""
    return gs.arctan2(block[2], block[1] + 1)


def from_pole(offset: np.ndarray) -> np.ndarray:
    """Return the pole plus this offset."""
    point = offset.copy()
    point[0] += 1
    return point


def with_lengths(block: Array | tuple[Array, Array]) -> tuple[Array, Array | None]:
    """Split a block from the lengths that its points are to be divided by, if it has any."""
    return block if isinstance(block, tuple) else (block, None)


def frame_below(axes: np.ndarray) -> np.ndarray:
    """Return orthonormal columns perpendicular to these rows; the first is nearest to the pole."""
    pole = np.eye(1, axes.shape[1])
    frame = np.linalg.qr(np.concatenate([axes, pole]).T, mode="complete")[0][:, len(axes) :]
    return frame if frame[0, 0] >= 0 else -frame
