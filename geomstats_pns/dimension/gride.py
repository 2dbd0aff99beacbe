"""Gride: the dimension at every scale, from neighbours of doubling rank."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import brentq
from scipy.special import exprel

from geomstats_pns import backend
from geomstats_pns.dimension.cloud import Cloud
from geomstats_pns.dimension.degeneracy import (
    DegenerateDataError,
    are_tied,
    distinct_distances,
    is_impossible,
)
from geomstats_pns.dimension.estimator import (
    DimensionEstimator,
    ProfileRow,
    read_cloud,
    sphere_cloud,
)
from geomstats_pns.validation import check_integer

_MAX_CENTERS = 10_000
_WIDTH = 3
_TOLERANCE = 0.1
_TOLERANCE_AFTER_FALL = 0.2
_FALL = 2 / 3
# Edges alone take the profile of a round cluster down to about half of its plateau.
_STEEP_FALL = 0.4


class Gride(DimensionEstimator):
    """Intrinsic dimension where it is steady across scales (Denti et al. 2022).

    For ``k = 1, 2, 4, ...``, let ``mu = r_2k / r_k`` be the ratio of the distances to a point's
    neighbours of those ranks. Over the ``m`` ratios that are not outliers, the dimension ``d`` at
    that scale maximises::

        (m - 1) log(d) + (k - 1) sum(log(mu ** d - 1)) - (2 k - 1) d sum(log(mu))

    Parameters
    ----------
    space : manifold, adapter, "precomputed" or None
        What measures distance: any ``space`` of :class:`TangentPCA`. ``None`` is Euclidean.
    range_max : int or None
        The highest rank ``2 k`` to use; a small sample gets as many scales as fit. ``None`` takes
        all scales, and past 10,000 points takes the ratios from a fixed random 10,000 of them,
        whose neighbours are still found among all.

    Attributes
    ----------
    dimension_ : float
        The mean over the plateau. Without one, the mean at ``k`` = 2 and 4, or on a lattice the
        mean of the two highest estimates from ``k`` = 4 up.
    error_ : float
        The standard error at those scales, combined with the spread between them.
    profile_ : DataFrame
        A row per ``k``: ``dimension`` (NaN where distances are tied), its ``error`` from the Fisher
        information, the mean of ``r_k`` and ``r_2k`` as ``scale``, and ``n / k`` as ``n_points``.
    has_plateau_ : bool
        Whether three scales in a row agree to 10%, or to 20% at the foot of a steep fall.
    plateau_ : DataFrame
        Those three rows of ``profile_``, or no rows.
    n_duplicates_ : int
        The number of points left out as exact or near copies of others.

    See Also
    --------
    TwoNN : The smallest scale alone, at less cost.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, _ = make_swiss_roll(4000, noise=0.3, random_state=0)
    >>> gride = Gride().fit(X)
    >>> round(gride.dimension_), gride.has_plateau_
    (2, True)
    """

    def __init__(self, space: Any = None, *, range_max: int | None = None) -> None:
        self.space = space
        self.range_max = range_max

    def _estimate(self, X: Any) -> dict[str, Any]:
        range_max = self.range_max
        if range_max is not None:
            range_max = check_integer("range_max", range_max, 2)
        return _gride(read_cloud(self.space, X), range_max)


def sphere_dimension(points: backend.Array) -> float:
    """Return ``Gride(Hypersphere(d)).fit(points).dimension_`` for unit rows, without the space.

    Where Gride has no answer (under three distinct points, or nothing but ties), return the
    dimension of the great sphere that the points span. Refuse a dimension that may be the noise's.
    """
    try:
        found = _gride(sphere_cloud(points), range_max=None)
    except DegenerateDataError:
        return float(np.linalg.matrix_rank(backend.to_host(points)) - 1)
    dimensions = found["profile_"]["dimension"].to_numpy()
    if not found["has_plateau_"] or falls_steeply(dimensions, found["dimension_"]):
        raise ValueError(
            'n_components="intrinsic" finds no plateau that it can trust. From the smallest scale '
            f"to the largest, the dimension is {', '.join(f'{each:.1f}' for each in dimensions)}. "
            "Pass a number of components, which the held-out errors of compare can help to choose."
        )
    return found["dimension_"]


def _gride(given: Cloud, range_max: int | None) -> dict[str, Any]:
    cloud, distances = _measure(given, range_max)
    profile = pd.DataFrame(
        _profile_row(cloud, 2**column, distances[:, column : column + 2])
        for column in range(distances.shape[1] - 1)
    )
    dimensions = profile["dimension"].to_numpy()
    if np.isnan(dimensions).all():
        raise DegenerateDataError(
            "The distances between neighbours have ties, or near ties, at every scale, as on a "
            "small lattice. Add points, or leave range_max out."
        )
    plateau = find_plateau(dimensions, profile["error"].to_numpy())
    chosen = profile.iloc[plateau or fallback_scales(dimensions)]
    variance = chosen["error"].pow(2).mean() + chosen["dimension"].var(ddof=0)
    return {
        "dimension_": float(chosen["dimension"].mean()),
        "error_": float(np.sqrt(variance)),
        "profile_": profile,
        "has_plateau_": bool(plateau),
        "plateau_": profile.iloc[plateau],
        "n_duplicates_": len(given) - len(cloud),
    }


def _measure(given: Cloud, range_max: int | None) -> tuple[Cloud, np.ndarray]:
    """Return the distinct points, and distances to their neighbours of rank 1, 2, 4, ..."""
    ranks = [2**power for power in range((range_max or len(given)).bit_length())]
    if range_max or len(given) <= _MAX_CENTERS:
        return distinct_distances(given, ranks)
    # The ranks that reach past the noise grow with n, so a cap on them would punish more data.
    cloud, _ = distinct_distances(given, ranks[:2])
    centers = np.random.default_rng(0).permutation(len(cloud))[:_MAX_CENTERS]
    return cloud, cloud.scan(centers, [rank for rank in ranks if rank < len(cloud)])


def _profile_row(cloud: Cloud, rank: int, distances: np.ndarray) -> ProfileRow:
    """Estimate at one scale, from the distances at ``rank`` and twice that, shape ``[n, 2]``."""
    ratios = distances[:, 1] / distances[:, 0]
    median, high = np.quantile(ratios, [0.5, 0.95])
    log_ratios = np.log(ratios[ratios <= median + 20 * (high - median)])
    dimension, error = (np.nan, np.nan) if are_tied(log_ratios) else _maximise(log_ratios, rank)
    if is_impossible(dimension, error, cloud):
        dimension = error = np.nan
    return ProfileRow(dimension, error, distances.mean(), len(cloud) / rank)


def _maximise(log_ratios: np.ndarray, rank: int) -> tuple[float, float]:
    """Return the most likely dimension and its standard error."""
    count, total = len(log_ratios), log_ratios.sum()

    def weights(dimension: float) -> np.ndarray:
        # t / (1 - exp(-t)) at t = d log(mu), which stays finite at a tie.
        return 1 / exprel(-dimension * log_ratios)

    def slope(dimension: float) -> float:
        gain = count - 1 + (rank - 1) * weights(dimension).sum()
        return gain - (2 * rank - 1) * dimension * total

    # A weight lies between 1 + t / 2 and 1 + t, which puts the root between 2/3 of this and this.
    bound = (rank * count - 1) / (rank * total)
    dimension = brentq(slope, 0.6 * bound, 1.1 * bound)
    decay = np.exp(-dimension * log_ratios)
    information = count + (rank - 1) * (np.square(weights(dimension)) @ decay)
    return dimension, dimension / np.sqrt(information)


def find_plateau(dimensions: np.ndarray, errors: np.ndarray) -> list[int]:
    """Return three scales in a row that agree to 10%, or none.

    20% is enough where the profile levels off a third below its peak and any flatter part, since
    the last of the noise may not be gone before the points run out.

    Noise adds dimensions at small scales and folds add them at large ones, so of several flat
    stretches the lowest is the data's own. Edges make a stretch sag as the scale grows, so within
    it we take the flattest part, allowing for the errors, and not the lowest.
    """
    if len(dimensions) < _WIDTH:
        return []
    windows = sliding_window_view(dimensions, _WIDTH)
    levels = windows.mean(axis=1)
    spreads = np.ptp(windows, axis=1) / levels
    is_flat = spreads <= _TOLERANCE
    has_fallen = levels < _FALL * levels[is_flat].min(initial=np.nanmax(dimensions))
    is_levelling = (spreads <= _TOLERANCE_AFTER_FALL) & (np.diff(spreads, prepend=np.nan) < 0)
    flat = np.flatnonzero(is_flat | (has_fallen & is_levelling))
    if not len(flat):
        return []
    stretches = np.split(flat, np.flatnonzero(np.diff(flat) > 1) + 1)
    unexplained = spreads - errors[: len(levels)] / levels
    flattest = [stretch[unexplained[stretch].argmin()] for stretch in stretches]
    first = flattest[levels[flattest].argmin()]
    return list(range(first, first + _WIDTH))


def falls_steeply(dimensions: np.ndarray, plateau: float) -> bool:
    """Tell whether the data are so much thinner at large scales that the plateau may be noise.

    The last scale does not count, since any profile drops there as the points run out.
    """
    return bool(dimensions[-2] < _STEEP_FALL * plateau)


def fallback_scales(dimensions: np.ndarray) -> list[int]:
    """Return two scales to use in place of a plateau: k = 2 and 4, or the nearest there are."""
    readable = np.flatnonzero(~np.isnan(dimensions)).tolist()
    if len(readable) == len(dimensions):
        return readable[:3][-2:]
    # On a lattice, k < 4 lies within the first shell of neighbours, and edges lower the rest.
    beyond_shell = [scale for scale in readable if scale >= 2] or readable
    return sorted(beyond_shell, key=lambda scale: dimensions[scale])[-2:]
