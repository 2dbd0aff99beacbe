"""What Procrustes alignment leaves open: the pose of a mean shape, and its handedness."""

from collections.abc import Callable

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.mean import Mean
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import align, as_landmarks, handedness, same_hand

_MOST_ROUNDS = 50
# A flat shape is its own mirror image, and its handedness is rounding error.
_FLAT = 1e-14


def principal_pose(point: np.ndarray, ambient_dim: int, reflect: bool) -> np.ndarray:
    """Return a shape's principal axes as rows, with signs that its pose does not change."""
    landmarks = as_landmarks(point, ambient_dim)
    axes = np.linalg.svd(landmarks, full_matrices=False)[2]
    along = axes @ landmarks.T
    axes *= np.where(sphere.inner(along, with_signs(along)) < 0, -1, 1)
    if not reflect:
        axes[-1] *= np.sign(np.linalg.det(axes))
    return axes


def among_specimens(
    point: np.ndarray, preshapes: Rows, ambient_dim: int, reflect: bool
) -> np.ndarray:
    """Turn a shape to the pose that is closest to the specimens as they lie."""
    return align(point, preshapes.sum(Block.sum), ambient_dim, reflect)


def of_one_hand(preshapes: Rows, target: np.ndarray, ambient_dim: int) -> Rows:
    """Return the specimens, each mirrored if that takes it closer to a flat ``target``."""
    return preshapes.view(_same_hand, target, ambient_dim)


def mean_of_either_hand(
    find_mean: Callable[[Rows], Mean], preshapes: Rows, ambient_dim: int
) -> Mean:
    """Mirror specimens towards the mean and find it again, until none changes hands."""
    target = preshapes.first(_first_row)
    for _ in range(_MOST_ROUNDS):
        rows = of_one_hand(preshapes, target, ambient_dim)
        mean = find_mean(rows)
        target = mean.point
        if not rows.sum(_count_mirrored, target, ambient_dim):
            return mean
    return Mean(mean.point, mean.variance, n_iter=mean.n_iter, converged=False)


def _first_row(block: Block) -> np.ndarray:
    return backend.to_host(block.points[0])


def _same_hand(block: Array, target: np.ndarray, ambient_dim: int) -> Array:
    return same_hand(block, backend.like(target, block), ambient_dim)


def _count_mirrored(block: Block, target: np.ndarray, ambient_dim: int) -> Array:
    return (
        handedness(block.points, backend.like(target, block.points), ambient_dim) < -_FLAT
    ).sum()
