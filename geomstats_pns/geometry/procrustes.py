"""Kendall's shapes: configurations of landmarks, with position, size and rotation taken out."""

import itertools
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.rotations import nearest_rotations


def as_landmarks(rows: Array, ambient_dim: int) -> Array:
    """Reshape flat rows ``x1, y1, x2, ...`` to ``[..., k_landmarks, ambient_dim]``."""
    return rows.reshape((*rows.shape[:-1], rows.shape[-1] // ambient_dim, ambient_dim))


def _coordinate_of(rows: Array, ambient_dim: int) -> Array:
    return backend.like(np.tile(np.eye(ambient_dim), rows.shape[-1] // ambient_dim), rows)


def centroids(rows: Array, ambient_dim: int) -> Array:
    """Return the mean landmark of each flat configuration."""
    return rows @ _coordinate_of(rows, ambient_dim).T / (rows.shape[-1] // ambient_dim)


def centred(rows: Array, ambient_dim: int) -> Array:
    """Move the centroid of each flat configuration to the origin."""
    result = -centroids(rows, ambient_dim) @ _coordinate_of(rows, ambient_dim)
    result += rows
    return result


def to_preshapes(rows: Array, ambient_dim: int) -> Array:
    """Centre flat configurations and scale them to unit size."""
    # Twice, since a large offset leaves a centroid of the size of its own rounding error.
    return sphere.normalize(centred(centred(rows, ambient_dim), ambient_dim))


def overlap_matrix(targets: Array, ambient_dim: int) -> Array:
    """Return the matrix that takes a flat configuration to its flat overlap with each target."""
    landmarks = as_landmarks(targets, ambient_dim).swapaxes(0, 1)
    identity = backend.like(np.eye(ambient_dim)[:, None, :, None], targets)
    return (landmarks[:, None, :, None, :] * identity).reshape((targets.shape[1], -1))


def _overlaps(preshapes: Array, targets: Array, ambient_dim: int) -> Array:
    """Return ``configuration.T @ target`` for flat configurations: ``[..., m, m]``."""
    if targets.ndim > 1:
        return as_landmarks(preshapes, ambient_dim).mT @ as_landmarks(targets, ambient_dim)
    return as_landmarks(preshapes @ overlap_matrix(targets[None], ambient_dim), ambient_dim)


def align(preshapes: Array, targets: Array, ambient_dim: int) -> Array:
    """Rotate flat configurations, without reflection, as close as they go to flat ``targets``."""
    rotations = nearest_rotations(_overlaps(preshapes, targets, ambient_dim))
    turned = as_landmarks(preshapes, ambient_dim) @ rotations
    return turned.reshape((*turned.shape[:-2], preshapes.shape[-1]))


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
        """Width of a unit vector, which is that of a configuration."""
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
