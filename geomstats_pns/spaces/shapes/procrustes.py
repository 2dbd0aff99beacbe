"""Kendall's shapes: configurations of landmarks, with position, size and rotation taken out."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map, is_orthonormal, is_unit
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.spaces.shapes.missing import filled
from geomstats_pns.spaces.shapes.nearest_rotations import nearest_rotations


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
class ShapeMap(Map):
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
    def widths(self) -> tuple[int, int]:
        """A unit vector is as wide as a flat configuration."""
        return (self.mean.shape[0] * self.mean.shape[1],) * 2

    def forward(self, rows: Array, /) -> Array:
        """Return the aligned unit vectors."""
        rows, target = self.completed(rows), backend.like(self.mean, rows).reshape(-1)
        return align(to_preshapes(rows, self.ambient_dim), target, self.ambient_dim, self.reflect)

    def inverse(self, points: Array, /) -> Array:
        """Return a configuration of each shape, centred and of unit size."""
        return self.posed(to_preshapes(points, self.ambient_dim))

    def completed(self, rows: Array) -> Array:
        """Estimate missing landmarks, if there is a template."""
        return rows if self.template is None else filled(rows, self.template)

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

    def without_pose(self, offsets: np.ndarray, axis: np.ndarray, is_posed: bool) -> np.ndarray:
        """Take out the rigid motions of the axis and of the mean."""
        own = self.posed(self.rigid_motions().T).T if is_posed else self.rigid_motions()
        turns = ShapeMap(axis.reshape(self.mean.shape)).rigid_motions()
        motions = linalg.orth(np.hstack([turns, own]))
        return offsets - offsets @ motions @ motions.T

    def is_valid(self) -> bool:
        """Tell whether the mean is a shape, and the pose a turn."""
        is_posed = self.pose is None or is_orthonormal(self.pose)
        return self.ambient_dim in (2, 3) and is_unit(self.mean) and is_posed

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        if self.template is not None:
            raise NotImplementedError(
                "Estimates of missing landmarks cannot be exported to ONNX. Complete the specimens "
                'with estimate_missing, and export a model with missing="error" that is fitted on '
                "them."
            )
        if self.ambient_dim != 2:
            raise NotImplementedError(
                "Procrustes alignment in 3D cannot be exported to ONNX, which has no SVD. Use "
                "to_torch, or align with ShapeToSphere in Python and export a model that is fitted "
                "on its output. Planar shapes, and the inverse, do export."
            )
        preshapes, width = self._preshape_nodes(rows), self.n_inputs
        if self.reflect:
            overlaps = preshapes @ overlap_matrix(self.mean.reshape(1, -1), 2)
            hand = overlaps[:, :1] * overlaps[:, 3:] - overlaps[:, 1:2] * overlaps[:, 2:3]
            preshapes = preshapes * (1 - (hand < 0).cast() * np.resize([2, 0], width))
        turned = preshapes.take(np.arange(width) ^ 1) * np.resize([-1, 1], width)
        target = self.mean.reshape(-1, 1)
        turn = graph.normalize(graph.concatenate([preshapes @ target, turned @ target]), 2)
        return turn[:, :1] * preshapes + turn[:, 1:] * turned

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        preshapes = self._preshape_nodes(points)
        if self.pose is None:
            return preshapes
        return (preshapes.reshape(*self.mean.shape) @ self.pose).reshape(self.n_inputs)

    def _preshape_nodes(self, rows: Value) -> Value:
        k_landmarks, ambient_dim = self.mean.shape
        coordinate_of = np.tile(np.eye(ambient_dim), k_landmarks)
        # Twice, since a large offset leaves a centroid of the size of its own rounding error.
        for _ in range(2):
            rows = rows - rows @ (coordinate_of.T / k_landmarks) @ coordinate_of
        return graph.normalize(rows, self.n_inputs)


def kendall_errors(
    points: np.ndarray, spheres: NestedSpheres, count: int, ambient_dim: int
) -> np.ndarray:
    """Return the squared distances from aligned rows to their reconstructions, by dimension.

    A reconstruction is a running sum over the basis, so its overlap with the specimen is too.
    Turning the specimen by the best angle ``t`` raises their cosine by ``b tan(t / 2)``, where
    ``b sin(t)`` is the product of that rotation with the skew part of the overlap.
    """

    def overlaps_with(targets: np.ndarray) -> np.ndarray:
        products = points @ overlap_matrix(targets, ambient_dim)
        return products.reshape(len(points), len(targets), -1)

    z = spheres.coordinates_of(points, spheres.basis.shape[1] - 1)
    near = z[:, : count + 1, None]
    inside = (near * overlaps_with(spheres.basis[:, : count + 1].T)).cumsum(1)[:, 1:]
    inside *= spheres.scales[:count, None] / np.sqrt((near * near).cumsum(1)[:, 1:])
    overlaps = (inside + overlaps_with(spheres.centers(count))).reshape(-1, *[ambient_dim] * 2)

    rotations = nearest_rotations(overlaps)
    one_plus_cosines = (np.einsum("nii->n", rotations) + 4 - ambient_dim) / 2
    gains = np.einsum("nij,nij->n", overlaps - overlaps.mT, rotations) / 2
    gains /= one_plus_cosines.clip(np.finfo(float).eps)

    outside = backend.squared_norms(points - z @ spheres.basis.T)[:, None]
    chords = spheres.squared_chords(z, count) + outside - 2 * gains.reshape(-1, count)
    return (2 * np.arcsin(np.sqrt(chords.clip(0, 2)) / 2)) ** 2
