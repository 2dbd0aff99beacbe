"""The core of a sample: most of its rows, chosen to lie closest together."""

import numpy as np

# Room for 15% of outliers, of which a random part of the rows may hold a few more.
LEFT_OUT = 0.18
N_STARTS, _N_STEPS = 32, 4


def tightest_core(features: np.ndarray, resolution: float) -> np.ndarray:
    """Mark the rows whose covariance has the least determinant (Rousseeuw and Van Driessen 1999).

    Each step keeps the rows that are nearest to the last core, by its Mahalanobis distance. One
    start is the rows nearest to the median. A tight cluster of outliers can lie among those, such
    as in the bend of an arc, so each other start leaves out the neighbours of one row.
    """
    n_rows = len(features)
    size = n_rows - int(LEFT_OUT * n_rows)
    seeds = features[np.random.default_rng(0).permutation(n_rows)[:N_STARTS]]
    offsets = features - np.vstack([np.median(features, axis=0), seeds])[:, None]
    distances = np.vecdot(offsets, offsets)
    distances[1:] *= -1
    for _ in range(_N_STEPS):
        cores = np.argpartition(distances, size - 1)[:, :size]
        is_core = np.zeros_like(distances)
        np.put_along_axis(is_core, cores, 1, axis=1)
        offsets = features.T - (is_core @ features / size)[..., None]
        variances, axes = np.linalg.eigh((offsets * is_core[:, None]) @ offsets.mT / size)
        variances = variances.clip(resolution**2)
        distances = (((axes.mT / np.sqrt(variances)[..., None]) @ offsets) ** 2).sum(1)
    return is_core[np.log(variances).sum(1).argmin()] > 0
