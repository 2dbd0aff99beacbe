"""The detector's limit, from rows that its screen has not seen."""

import math

import numpy as np

from geomstats_pns.outliers.inliers import Study

_N_FOLDS = 10


def held_out_scores(study: Study, is_kept: np.ndarray, n_axes: int) -> np.ndarray:
    """Return the greater distance of each kept row, from a screen fitted without it."""
    kept = np.flatnonzero(is_kept)
    folds = np.array_split(np.random.default_rng(0).permutation(len(kept)), _N_FOLDS)
    scores = np.empty(len(kept))
    for fold in filter(len, folds):
        screen = study.screen(np.delete(kept, fold), n_axes)
        scores[fold] = screen.on_host(study.points[kept[fold]]).max(1)
    return scores


def upper_limit(scores: np.ndarray, alpha: float) -> float:
    """Return what a new score exceeds with probability ``alpha`` at most.

    It falls in each gap between the sorted scores with equal chance. Past the greatest, the tail
    is taken to fall exponentially, at the rate of the top fifth.
    """
    falling, n_beyond = np.sort(scores)[::-1], alpha * (len(scores) + 1)
    if n_beyond >= 1:
        return float(falling[min(int(n_beyond), len(scores)) - 1])
    n_top = max(len(scores) // 5, 1)
    return float(falling[0] - math.log(n_beyond) * (falling[:n_top].mean() - falling[n_top]))
