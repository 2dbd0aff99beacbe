"""Kendall's distance from specimens to every nested sphere at once."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.procrustes import overlap_matrix
from geomstats_pns.geometry.rotations import nearest_rotations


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
