"""Mistakes that landmarks show, however many specimens have them: mirror images and codes."""

import numpy as np

from geomstats_pns.geometry import sphere
from geomstats_pns.spaces.shapes.procrustes import (
    align,
    as_landmarks,
    centred,
    handedness,
    to_preshapes,
)
from geomstats_pns.spaces.shapes.reading import name_specimens

# A specimen with a code lies this many times as far from the mean as without it, and as is usual.
_MISSHAPEN = 3.0
# One that clearly has a hand lies this many times as far from the mean of the other hand.
_CLEAR = 2.0
# Between two hands lies a gap, where shapes that bend freely to either side have none: even the
# flattest tenth of the specimens keep this share of the usual thickness.
_LEAST_THICKNESS = 0.6
_FEWEST, _MOST_AVERAGED = 5, 200


def find_slips(rows: np.ndarray, numbers: np.ndarray, ambient_dim: int, reflect: bool) -> list[str]:
    """Return a message for each kind of slip in some flat rows, which the user knows by numbers."""
    is_coded, codes = _coded(rows, ambient_dim)
    messages = []
    if is_coded.any():
        messages.append(
            f"A landmark has {' or '.join(f'{code:g}' for code in codes)} for every coordinate in "
            f"{name_specimens(numbers[is_coded])} (counting from 0), which distorts the shape. If "
            "that is a code for a missing landmark, "
            'put NaN there and use ShapeToSphere(missing="estimate"), or drop them.'
        )
        rows, numbers = rows[~is_coded], numbers[~is_coded]
    if not reflect and (is_mirrored := _mirrored(rows, ambient_dim)).any():
        messages.append(
            f"Mirrored, {name_specimens(numbers[is_mirrored])} (counting from 0) would fit the "
            "others far better, so the side will count as the main difference of shape. To pool "
            "left and right, use ShapeToSphere(reflect=True), or negate x in those specimens."
        )
    return messages


def _coded(rows: np.ndarray, ambient_dim: int) -> tuple[np.ndarray, list[float]]:
    """Mark the specimens with a code such as (-1, -1), and return the codes.

    A code is a value that recurs in all coordinates of the very landmarks that distort specimens.
    """
    landmarks = as_landmarks(rows, ambient_dim)
    values = landmarks[..., 0]
    is_level = (values == landmarks[..., 1]) & (values == landmarks[..., -1])
    # A baseline puts a landmark at the origin in every specimen.
    baseline = np.flatnonzero(is_level.all(axis=0))
    is_level[:, baseline] = values[:, baseline] != np.median(values[:, baseline], axis=0)
    levels, counts = np.unique(values[is_level], return_counts=True)
    is_level &= np.isin(values, levels[counts > 1])
    is_clean, codes = ~is_level.any(axis=1), []
    if is_level.any() and is_clean.sum() > 1:
        mean = as_landmarks(_mean_of_either_hand(rows[is_clean], ambient_dim), ambient_dim)
        without = _misfits(landmarks, mean, ~is_level)
        limits = _MISSHAPEN * without.clip(np.median(without[is_clean]))
        specimens, found = is_level.nonzero()[0], values[is_level]
        for value in levels[counts > 1]:
            at = np.unique(specimens[found == value])
            misfits = _misfits(landmarks[at], mean, ~is_level[at] | (values[at] == value))
            if (misfits > limits[at]).sum() > 1:
                codes.append(value)
    return (is_level & np.isin(values, codes)).any(axis=1), codes


def _misfits(landmarks: np.ndarray, mean: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Return each specimen's Procrustes distance from a mean of either hand, by some landmarks."""
    kept = is_kept[..., None]
    shares = kept / kept.sum(axis=1, keepdims=True).clip(1)
    own, usual = (kept * (each - shares.mT @ each) for each in (landmarks, mean))
    sizes = np.linalg.matrix_norm(own) * np.linalg.matrix_norm(usual)
    cosines = np.linalg.svdvals(own.mT @ usual).sum(axis=1) / np.where(sizes > 0, sizes, 1)
    return np.sqrt((1 - cosines**2).clip(np.finfo(np.float32).eps))


def _mirrored(rows: np.ndarray, ambient_dim: int) -> np.ndarray:
    """Mark the specimens of the rarer hand, if there clearly are two hands."""
    is_other = handedness(rows, centred(rows[0], ambient_dim), ambient_dim) < 0
    if len(rows) < _FEWEST or not is_other.any():
        return np.zeros(len(rows), dtype=bool)
    mean = _mean_of_either_hand(rows, ambient_dim)
    landmarks = as_landmarks(to_preshapes(rows, ambient_dim), ambient_dim)
    overlaps = landmarks.mT @ as_landmarks(mean, ambient_dim)
    stretches = np.linalg.svdvals(overlaps)
    # Half the squared chord to the mean. The wrong hand adds twice the least stretch to it.
    near, thickness = 1 - stretches.sum(axis=1), stretches[:, -1]
    is_clear = near + 2 * thickness > _CLEAR**2 * near + np.finfo(np.float32).eps
    thinnest, usual = np.quantile(thickness, [0.1, 0.5])
    if is_clear.mean() < 0.5 or thinnest < _LEAST_THICKNESS * usual:
        return np.zeros(len(rows), dtype=bool)
    is_other = np.linalg.det(overlaps) < 0
    return is_clear & (is_other if is_other.mean() <= 0.5 else ~is_other)


def _mean_of_either_hand(rows: np.ndarray, ambient_dim: int) -> np.ndarray:
    """Return a rough mean shape, which neither hand pulls flat."""
    preshapes = to_preshapes(rows[:: len(rows) // _MOST_AVERAGED + 1], ambient_dim)
    mean = preshapes[0]
    for _ in range(2):
        mean = sphere.normalize(align(preshapes, mean, ambient_dim, True).mean(axis=0))
    return mean
