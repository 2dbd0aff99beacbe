"""Rotations in three dimensions as unit quaternions ``(x, y, z, w)``, which are axes."""

from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.axes import AxisMap, turn_toward

IDENTITY = np.array([0.0, 0, 0, 1])
"""The quaternion that rotates nothing."""


def _quadratic_forms() -> np.ndarray:
    """Return each entry of ``R = (w^2 - v.v) I + 2 v v' + 2 w [v]x`` as a form in ``(v, w)``."""
    eye, forms = np.eye(3), np.zeros((3, 3, 4, 4))
    outer = np.einsum("ai,bj->abij", eye, eye)
    forms[..., :3, :3] = outer + outer.swapaxes(2, 3)
    forms += np.multiply.outer(eye, np.diag([-1, -1, -1, 1]))
    forms[..., :3, 3] = forms[..., 3, :3] = np.cross(eye, eye[:, None])
    return forms.reshape(9, 16)


FORMS = _quadratic_forms()
"""With all flat, ``R = FORMS @ q q'``, and ``4 q q' = R @ FORMS + I``."""


@dataclass(frozen=True, eq=False)
class QuaternionMap(AxisMap):
    """Rotations given as quaternions, whose scalar part comes first or last."""

    scalar_first: bool

    def unturned(self, rows: Array) -> Array:
        """Return unit quaternions with the scalar last."""
        return sphere.normalize(rows[..., [1, 2, 3, 0]] if self.scalar_first else rows)

    def inverse(self, points: Array, /) -> Array:
        """Return unit quaternions in the order of the input."""
        return sphere.normalize(points[..., [3, 0, 1, 2]] if self.scalar_first else points)


@dataclass(frozen=True, eq=False)
class RotationMatrixMap(AxisMap):
    """Rotations given as flat matrices, row after row."""

    @property
    def n_inputs(self) -> int:
        """Entries of a matrix."""
        return 9

    def unturned(self, rows: Array) -> Array:
        """Return a quaternion of each matrix."""
        outer = rows @ backend.like(FORMS, rows) + backend.like(np.eye(4).ravel(), rows)
        # Every row of 4 q q' is a multiple of q, and the longest has the largest diagonal entry.
        is_longest = outer[..., ::5].argmax(-1)[..., None] + 1 == backend.count_to(4, rows)
        outer = outer.reshape((*rows.shape[:-1], 4, 4))
        longest = backend.like(is_longest, rows)[..., None, :] @ outer
        # One more product takes a rounded matrix to its nearest rotation.
        return sphere.normalize((longest @ outer)[..., 0, :])

    def inverse(self, points: Array, /) -> Array:
        """Return flat rotation matrices."""
        unit = sphere.normalize(points)
        outer = (unit[..., None] * unit[..., None, :]).reshape((*points.shape[:-1], 16))
        return outer @ backend.like(FORMS.T, points)


@dataclass(frozen=True, eq=False)
class RotationVectorMap(AxisMap):
    """Rotations given as their axis times their angle in radians."""

    @property
    def n_inputs(self) -> int:
        """Width of a rotation vector."""
        return 3

    def unturned(self, rows: Array) -> Array:
        """Return a quaternion of each vector."""
        halves = rows @ backend.like(np.eye(3, 4) / 2, rows)
        return sphere.exp(halves, backend.like(IDENTITY, rows))

    def inverse(self, points: Array, /) -> Array:
        """Return rotation vectors, no longer than pi."""
        identity = backend.like(IDENTITY, points)
        return 2 * sphere.log(turn_toward(sphere.normalize(points), identity), identity)[..., :3]
