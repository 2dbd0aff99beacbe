"""Kendall's shapes: configurations of landmarks, with position, size and rotation taken out."""

import itertools
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap


def as_landmarks(rows: Array, ambient_dim: int) -> Array:
    """Reshape flat rows ``x1, y1, x2, ...`` to ``[..., k_landmarks, ambient_dim]``."""
    return rows.reshape((*rows.shape[:-1], rows.shape[-1] // ambient_dim, ambient_dim))


def centered(rows: Array, ambient_dim: int) -> Array:
    """Move the centroid of each flat configuration to the origin."""
    k_landmarks = rows.shape[-1] // ambient_dim
    coordinate_of = backend.like(np.tile(np.eye(ambient_dim), k_landmarks), rows)
    return rows - (rows @ coordinate_of.T / k_landmarks) @ coordinate_of


def to_preshapes(rows: Array, ambient_dim: int) -> Array:
    """Centre flat configurations and scale them to unit size."""
    # Twice, since a large offset leaves a centroid of the size of its own rounding error.
    return sphere.normalize(centered(centered(rows, ambient_dim), ambient_dim))


def align(preshapes: Array, targets: Array, ambient_dim: int) -> Array:
    """Rotate flat configurations, without reflection, as close as they go to flat ``targets``."""
    xp, landmarks = backend.namespace(preshapes), as_landmarks(preshapes, ambient_dim)
    if ambient_dim == 2:
        turned = xp.stack([-landmarks[..., 1], landmarks[..., 0]], -1).reshape(preshapes.shape)
        overlaps = [sphere.inner(preshapes, targets), sphere.inner(turned, targets)]
        turn = sphere.normalize(xp.concatenate(overlaps, axis=-1))
        return turn[..., :1] * preshapes + turn[..., 1:] * turned
    left, _, right = xp.linalg.svd(landmarks.mT @ as_landmarks(targets, ambient_dim))
    handedness = xp.sign(xp.linalg.det(left @ right))[..., None, None]
    left = xp.concatenate([left[..., :-1], left[..., -1:] * handedness], axis=-1)
    return (landmarks @ (left @ right)).reshape(preshapes.shape)


def kendall_dist(rows_a: Array, rows_b: Array, ambient_dim: int) -> Array:
    """Return the angle between the shapes of flat configurations, once they are aligned."""
    targets = to_preshapes(rows_b, ambient_dim)
    return sphere.dist(align(to_preshapes(rows_a, ambient_dim), targets, ambient_dim), targets)


@dataclass(frozen=True, eq=False)
class ShapeMap(FrozenMap):
    """Flat configurations to unit vectors: centred, scaled and rotated to ``mean``.

    Attributes
    ----------
    mean : array, shape=[k_landmarks, ambient_dim]
        A centred configuration of unit size.
    """

    mean: Array

    @property
    def ambient_dim(self) -> int:
        """Number of coordinates of one landmark."""
        return self.mean.shape[1]

    @property
    def n_inputs(self) -> int:
        """Number of coordinates of one configuration."""
        return self.mean.shape[0] * self.mean.shape[1]

    @property
    def n_outputs(self) -> int:
        """The same."""
        return self.n_inputs

    def forward(self, rows: Array, /) -> Array:
        """Return the aligned unit vectors."""
        target = backend.like(self.mean, rows).reshape(-1)
        return align(to_preshapes(rows, self.ambient_dim), target, self.ambient_dim)

    def inverse(self, points: Array, /) -> Array:
        """Return a configuration of each shape, centred and of unit size."""
        return to_preshapes(points, self.ambient_dim)

    def rigid_motions(self) -> np.ndarray:
        """Return columns along which the mean moves or turns. Aligned vectors avoid them all."""
        axes = np.eye(self.ambient_dim)
        shifts = [np.tile(axis, len(self.mean)) for axis in axes]
        spins = [np.outer(a, b) - np.outer(b, a) for a, b in itertools.combinations(axes, 2)]
        return np.column_stack(shifts + [(self.mean @ spin).ravel() for spin in spins])
