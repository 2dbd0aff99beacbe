"""Estimates of missing landmarks, by bending a mean shape onto those that are present."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array

# The thin-plate spline of each dimension: r^2 log r in the plane, and -r in space.
_KERNELS = {2: "thin_plate_spline", 3: "linear"}
# Far too little to move a spline, but it lets two landmarks of the mean coincide.
_SMOOTHING = 1e-12


def missing_landmarks(rows: Array, ambient_dim: int) -> np.ndarray:
    """Tell, for each flat specimen and each landmark, whether a coordinate is NaN."""
    is_nan = backend.to_host(rows != rows).reshape(-1, rows.shape[-1] // ambient_dim, ambient_dim)
    return np.asarray(is_nan.any(-1))


def filled(rows: Array, template: Array, first_row: int = 0) -> Array:
    """Return flat specimens with their missing landmarks read off the bent ``template``."""
    is_missing = missing_landmarks(rows, template.shape[1])
    incomplete = np.flatnonzero(is_missing.any(1))
    if not len(incomplete):
        return rows
    template = backend.to_host(template).astype(np.float64)
    landmarks = rows.reshape((-1, *template.shape)) * 1
    patterns, pattern_of = np.unique(is_missing[incomplete], axis=0, return_inverse=True)
    for index, gaps in enumerate(patterns):
        specimens = incomplete[pattern_of.ravel() == index, None]
        weights = _spline_weights(template, gaps, first_row + specimens.item(0))
        present = landmarks[specimens, np.flatnonzero(~gaps)]
        landmarks[specimens, np.flatnonzero(gaps)] = backend.like(weights, rows) @ present
    return landmarks.reshape(rows.shape)


def _spline_weights(template: np.ndarray, gaps: np.ndarray, specimen: int) -> np.ndarray:
    """Return the matrix from the landmarks present to those missing, which the spline is."""
    from scipy.interpolate import RBFInterpolator

    present, ambient_dim = template[~gaps], template.shape[1]
    if len(present) <= ambient_dim or _is_flat(present):
        flat = "line" if ambient_dim == 2 else "plane"
        raise ValueError(
            f"Specimen {specimen} has {len(present)} landmarks. To estimate the rest takes "
            f"{ambient_dim + 1} or more that are not in one {flat}. Drop this specimen."
        )
    options = {"kernel": _KERNELS[ambient_dim], "degree": 1, "smoothing": _SMOOTHING}
    return RBFInterpolator(present, np.eye(len(present)), **options)(template[gaps])


def _is_flat(landmarks: np.ndarray) -> bool:
    extents = np.linalg.svd(landmarks - landmarks.mean(0), compute_uv=False)
    return bool(extents[-1] <= np.finfo(np.float32).eps ** 0.5 * extents[0])
