"""Kendall's shapes: configurations of landmarks, with position, size and rotation taken out."""

import itertools
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.missing_landmarks import filled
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


def handedness(preshapes: Array, targets: Array, ambient_dim: int) -> Array:
    """Return the determinant of each overlap. It is negative where a mirror image fits better."""
    overlaps = _overlaps(preshapes, targets, ambient_dim)
    if ambient_dim == 3:
        return backend.namespace(overlaps).linalg.det(overlaps)
    return overlaps[..., 0, 0] * overlaps[..., 1, 1] - overlaps[..., 0, 1] * overlaps[..., 1, 0]


def same_hand(preshapes: Array, targets: Array, ambient_dim: int) -> Array:
    """Mirror the flat configurations whose mirror images lie closer to ``targets``."""
    is_mirrored = handedness(preshapes, targets, ambient_dim)[..., None] < 0
    mirror = 1 - 2 * _coordinate_of(preshapes, ambient_dim)[0]
    return backend.namespace(preshapes).where(is_mirrored, preshapes * mirror, preshapes)


def align(preshapes: Array, targets: Array, ambient_dim: int, reflect: bool = False) -> Array:
    """Rotate flat configurations, and mirror them if allowed, as close as they go to targets."""
    if reflect:
        preshapes = same_hand(preshapes, targets, ambient_dim)
    rotations = nearest_rotations(_overlaps(preshapes, targets, ambient_dim))
    turned = as_landmarks(preshapes, ambient_dim) @ rotations
    return turned.reshape((*turned.shape[:-2], preshapes.shape[-1]))


def kendall_dist(rows_a: Array, rows_b: Array, ambient_dim: int, reflect: bool = False) -> Array:
    """Return the angle between the shapes of flat configurations, once they are aligned."""
    preshapes, targets = to_preshapes(rows_a, ambient_dim), to_preshapes(rows_b, ambient_dim)
    return sphere.dist(align(preshapes, targets, ambient_dim, reflect), targets)


@dataclass(frozen=True, eq=False)
class ShapeMap(FrozenMap):
    """Flat configurations to unit vectors: centred, scaled and rotated to ``mean``.

    Attributes
    ----------
    mean : array, shape=[k_landmarks, ambient_dim]
        A centred configuration of unit size. It lies on its principal axes, so that the unit
        vectors, and any scores made from them, owe nothing to the pose of the training specimens.
    pose : array, shape=[ambient_dim, ambient_dim], optional
        The orthogonal matrix with which the inverse turns landmarks back to that pose.
    reflect : bool
        Whether a configuration may be mirrored too.
    template : array, shape=[k_landmarks, ambient_dim], optional
        The shape from which missing landmarks are estimated. That step alone looks at the values
        of a tensor, so no graph can hold it.
    """

    mean: Array
    pose: Array | None = None
    reflect: bool = False
    template: Array | None = None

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
        if self.template is not None:
            rows = filled(rows, self.template)
        target = backend.like(self.mean, rows).reshape(-1)
        return align(to_preshapes(rows, self.ambient_dim), target, self.ambient_dim, self.reflect)

    def inverse(self, points: Array, /) -> Array:
        """Return a configuration of each shape, centred and of unit size."""
        return self.posed(to_preshapes(points, self.ambient_dim))

    def posed(self, vectors: Array) -> Array:
        """Turn flat vectors from the pose of ``mean`` to that of the training specimens."""
        if self.pose is None:
            return vectors
        turned = as_landmarks(vectors, self.ambient_dim) @ backend.like(self.pose, vectors)
        return turned.reshape(vectors.shape)

    def rigid_motions(self) -> np.ndarray:
        """Return columns along which the mean moves or turns. Aligned vectors avoid them all."""
        axes = np.eye(self.ambient_dim)
        shifts = [np.tile(axis, len(self.mean)) for axis in axes]
        spins = [np.outer(a, b) - np.outer(b, a) for a, b in itertools.combinations(axes, 2)]
        return np.column_stack(shifts + [(self.mean @ spin).ravel() for spin in spins])
