"""The Fréchet mean."""

import math
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.learning.reducer import Solved
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.validation import check_ids, check_integer, check_real, warn


def find_mean(sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
    """Return the Fréchet mean, warning if it is one of several or was not reached."""
    mean = sample.geometry.mean(sample, tol, max_iter)
    if not mean.converged:
        warn(
            f"The Fréchet mean did not converge in {mean.n_iter} iterations. "
            "Raise max_iter or tol of FrechetMean.",
            ConvergenceWarning,
        )
    elif not mean.is_unique:
        warn(
            "The Fréchet mean is not unique: the data are so symmetric that several points fit "
            "equally well, and this is one of them. Where a base point is needed, pass your own."
        )
    return mean


def at_base_point(sample: Sample, base_point: Any) -> tuple[Sample, np.ndarray]:
    """Return the user's base point or else the Fréchet mean, with any shapes aligned to it."""
    if base_point is None:
        point = find_mean(sample).point
    else:
        point = sample.geometry.read_point(base_point, "base_point")
    return sample.geometry.centered(sample, point), point


class FrechetMean(Solved):
    """The point of least mean squared geodesic distance to the data.

    On the circle it is exact. On higher spheres the solver proves that its minimum is the global
    one where it can, which is nearly always, and otherwise searches from many starts. On any other
    geomstats manifold it follows the metric, and tries more starts if the data are widely spread.

    Parameters
    ----------
    space : manifold, list of manifolds, adapter or pipeline of adapters, optional
        Where the data lie. Without it, rows of any length are read as directions.
    tol : float, default=1e-11
        Stop when the weighted mean of the logarithms is shorter than this. Where a manifold's own
        rounding keeps that out of reach, 1e-8 is enough.
    max_iter : int, default=500
        Most iterations.
    robust : bool, default=False
        Leave out gross outliers, if they are up to 15% of the rows. See ``inlier_mask_``.

    Attributes
    ----------
    variance_ : float
        The weighted mean squared distance from the data to the estimate.
    n_iter_ : int
        Iterations taken.

    Examples
    --------
    >>> import numpy as np
    >>> mean = FrechetMean().fit([[1, 0, 0], [0, 1, 0]], weights=[3, 1])
    >>> x, y, z = map(float, mean.estimate_)
    >>> round(float(np.degrees(np.arctan2(y, x))), 6)
    22.5
    """

    _needs = ("mean",)
    _fewest_rows = 1

    def __init__(
        self,
        space: Any = None,
        *,
        tol: float = MEAN_TOL,
        max_iter: int = MEAN_MAX_ITER,
        robust: bool = False,
    ) -> None:
        self.space = space
        self.tol = tol
        self.max_iter = max_iter
        self.robust = robust

    def fit(self, X: Any, y: Any = None, weights: Any = None, *, sample_weight: Any = None) -> Self:
        """Find the mean.

        Parameters
        ----------
        X, y
            As in :meth:`PNS.fit`.
        weights, sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. These are geomstats' and scikit-learn's names for one thing.

        Returns
        -------
        self : FrechetMean
        """
        if weights is not None and sample_weight is not None:
            raise ValueError("Pass weights or sample_weight, not both: they are the same thing.")
        check_ids(X, weights=weights)
        return self._fit(X, sample_weight if weights is None else weights)

    def _solve(self, sample: Sample) -> Record:
        tol, max_iter = check_real("tol", self.tol, 0), check_integer("max_iter", self.max_iter, 1)
        mean = find_mean(sample, tol, max_iter)
        squares = getattr(mean, "squares", None)
        name_dominant_rows(sample, mean.variance, mean.point, squares=squares)
        return Record(
            sample.geometry,
            n_samples=sample.n_rows,
            n_iter=mean.n_iter,
            variances=Variances(frechet=float(mean.variance)),
            mean=mean.point,
        )

    def set(self, **options: Any) -> Self:
        """Set parameters as geomstats' estimators do, and return this mean.

        ``epsilon`` bounds the squared gradient, so it sets ``tol`` to its root. ``init_point``,
        ``init_step_size`` and ``verbose`` are accepted and not needed: the solver finds its own
        starts and steps.

        Examples
        --------
        >>> FrechetMean().set(max_iter=100, epsilon=1e-12)
        FrechetMean(max_iter=100, tol=1e-06)
        """
        for name in ("init_point", "init_step_size", "verbose"):
            options.pop(name, None)
        if "epsilon" in options:
            options["tol"] = math.sqrt(check_real("epsilon", options.pop("epsilon"), 0))
        return self.set_params(**options)

    @property
    def estimate_(self) -> Array:
        """The mean."""
        record = self._record
        return backend.to_backend(record.geometry.restore(np.array(record.mean)))

    @property
    def variance_(self) -> float:
        """The weighted mean squared distance from the data to the estimate."""
        return self._record.variances.frechet
