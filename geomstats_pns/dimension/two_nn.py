"""TwoNN: the dimension from the two nearest neighbours of each point."""

from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns.dimension.cloud import Cloud
from geomstats_pns.dimension.degeneracy import (
    DegenerateDataError,
    are_tied,
    distinct_distances,
    is_impossible,
    is_inflated,
)
from geomstats_pns.dimension.estimator import MIN_POINTS, DimensionEstimator, ProfileRow, read_cloud
from geomstats_pns.validation import as_generator, check_choice, check_integer, check_real

_RANKS = (1, 2)


class TwoNN(DimensionEstimator):
    """Intrinsic dimension at the scale of the nearest neighbours (Facco et al. 2017).

    Where the density is locally constant, the ratio ``mu = r_2 / r_1`` of the distances to a
    point's second and first neighbours has the distribution function ``1 - mu ** -dimension``.

    Parameters
    ----------
    space : manifold, adapter, "precomputed" or None
        What measures distance: any ``space`` of :class:`TangentPCA`. ``None`` is Euclidean.
    method : {"regression", "likelihood"}
        The slope through the origin of ``-log(1 - i / n)`` on the sorted ``log(mu)``, or
        ``(n - 1) / sum(log(mu))``.
    keep_fraction : float
        The share of the ratios, from the smallest up, that the regression uses.
    n_min : int or None
        Add larger scales to ``profile_`` by splitting the points at random into 2, 4, 8, ...
        subsets of at least this size.
    random_state : int, Generator, RandomState or None
        Seed of those splits.

    Attributes
    ----------
    dimension_ : float
        The estimate from all the points.
    error_ : float
        Its standard error, which allows for the distances that neighbours share.
    profile_ : DataFrame
        A row per subset size: the mean ``dimension`` over the subsets, its standard ``error``, the
        mean of ``r_1`` and ``r_2`` as ``scale``, and the size as ``n_points``.
    n_duplicates_ : int
        The number of points left out as exact or near copies of others.

    See Also
    --------
    Gride : Reads the dimension at the scale where it is steady, and copes with lattices.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, _ = make_swiss_roll(4000, noise=0.3, random_state=0)
    >>> two_nn = TwoNN(n_min=200).fit(X)
    >>> round(two_nn.dimension_)
    3
    >>> two_nn.profile_["dimension"].round().tolist()
    [3.0, 3.0, 3.0, 2.0, 2.0]
    """

    def __init__(
        self,
        space: Any = None,
        *,
        method: str = "regression",
        keep_fraction: float = 0.9,
        n_min: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.space = space
        self.method = method
        self.keep_fraction = keep_fraction
        self.n_min = n_min
        self.random_state = random_state

    def _estimate(self, X: Any) -> dict[str, Any]:
        check_choice("method", self.method, ("regression", "likelihood"))
        check_real("keep_fraction", self.keep_fraction, 0, 1)
        if self.n_min is not None:
            check_integer("n_min", self.n_min, MIN_POINTS)
        rng = as_generator(self.random_state)
        given = read_cloud(self.space, X)
        cloud, distances = distinct_distances(given, _RANKS)
        rows = [self._profile_row(cloud, distances[None])]
        if np.isnan(rows[0].dimension):
            raise DegenerateDataError(
                "Too many points have ties, or near ties, between their two nearest neighbours, as "
                "on a lattice or in coarsely rounded data. Use Gride, which looks past them, or a "
                "random subset of the points."
            )
        size = len(cloud) // 2
        while self.n_min is not None and size >= self.n_min:
            subsets = rng.choice(len(cloud), (len(cloud) // size, size), replace=False)
            distances = np.array([cloud.subset(subset).distances_at(_RANKS) for subset in subsets])
            rows.append(self._profile_row(cloud, distances))
            size //= 2
        return {
            "dimension_": rows[0].dimension,
            "error_": rows[0].error,
            "profile_": pd.DataFrame(rows),
            "n_duplicates_": len(given) - len(cloud),
        }

    def _profile_row(self, cloud: Cloud, distances: np.ndarray) -> ProfileRow:
        """Sum up subsets of one size, from distances of shape ``[n_subsets, size, 2]``."""
        log_ratios = np.log(distances[..., 1] / distances[..., 0])
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.method == "regression":
                dimensions, relative_error = _regression(log_ratios, self.keep_fraction)
            else:
                dimensions, relative_error = _likelihood(log_ratios)
            dimension = float(dimensions.mean())
            error = dimension * relative_error * _dependence(dimension)
            if len(dimensions) > 1:
                error = float(dimensions.std(ddof=1) / np.sqrt(len(dimensions)))
        if (
            are_tied(log_ratios)
            or np.isinf(dimension)
            or is_inflated(dimension, error, log_ratios)
            or is_impossible(dimension, error, cloud)
        ):
            dimension = error = np.nan
        return ProfileRow(dimension, error, distances.mean(), distances.shape[1])


def _dependence(dimension: float) -> float:
    """Return the factor by which shared neighbours widen the error of independent ratios.

    The formula is fitted to simulations of Gaussian and uniform points in 1 to 30 dimensions.
    """
    return (1 + (dimension + 1) ** -0.5) ** 0.5


def _likelihood(log_ratios: np.ndarray) -> tuple[np.ndarray, float]:
    """Return an estimate for each row, and the relative standard error of one."""
    n_points = log_ratios.shape[1]
    return (n_points - 1) / log_ratios.sum(axis=1), (n_points - 2) ** -0.5


def _regression(log_ratios: np.ndarray, keep_fraction: float) -> tuple[np.ndarray, float]:
    """Return an estimate for each row, and the relative standard error of one."""
    n_points = log_ratios.shape[1]
    n_kept = max(int(n_points * keep_fraction), 1)
    kept = np.sort(log_ratios)[:, :n_kept]
    quantiles = -np.log1p(-np.arange(1, n_kept + 1) / n_points)
    # The steps between sorted exponentials are independent, with spreads 1 / n, 1 / (n - 1), ...
    # Each moves all the values above it, and through them the slope.
    influence = quantiles[::-1].cumsum()[::-1] / (n_points - np.arange(n_kept))
    relative_error = np.linalg.norm(influence) / (quantiles @ quantiles)
    return kept @ quantiles / np.square(kept).sum(axis=1), float(relative_error)
