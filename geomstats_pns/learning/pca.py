"""Euclidean principal component analysis."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import as_float64, hold_if_small, split
from geomstats_pns.fitting.linear import whitening_gains
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.scatter import Scatter, column_sums, refined_mean
from geomstats_pns.fitting.single import float32_axes
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.learning.principal import PrincipalEstimator, find_axes
from geomstats_pns.learning.reducer import most_components
from geomstats_pns.validation import check_finite

# Thinner data take two passes, for which a float64 copy does not pay.
_THIN = 1000
_LARGEST = 1e130
_SHARED_ATTRIBUTES = (
    "n_components_",
    "n_samples_",
    "noise_variance_",
    "n_features_in_",
    "feature_names_in_",
)
_ARRAYS = (
    "components_",
    "mean_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
)


class PCA(PrincipalEstimator):
    """Principal component analysis, with the attributes and signs of scikit-learn's.

    It sums in float64, centres first where the offset is large, and takes a second pass where the
    spectrum is wide, so it is as accurate as an SVD at about the cost of a Gram matrix. With
    ``svd_solver="auto"``, a long float32 array is multiplied in float32 where checks show that the
    axes asked for come out as accurate as the data.

    Parameters
    ----------
    n_components : int or float, optional
        How many axes to keep. A share between 0 and 1 keeps the fewest that reach it. By default,
        ``min(n_samples, n_features)``.
    svd_solver : {"auto", "full", "iterative"}, default="auto"
        ``"full"`` decomposes a Gram matrix; ``"iterative"`` is block Lanczos, for a few axes of
        large data. ``"auto"`` chooses by size. The solver names of scikit-learn and cuML are
        taken as whichever of the two they resemble.
    whiten : bool, default=False
        Scale each score to unit variance. An axis whose spread is rounding error scores zero.
    iterated_power : int or "auto", default="auto"
        Most passes of the iterative solver; ``"auto"`` is 300.
    tol : float, default=1e-7
        The iterative solver stops when each ``|C axis - variance axis|`` is under this share of
        the variance. With zero, it goes on until only rounding error is left.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the start of the iterative solver.

    Attributes
    ----------
    n_components_, n_samples_ : int
        Number of axes kept, and of training rows.
    noise_variance_ : float
        Mean variance along the axes left out.
    n_iter_ : int
        Passes of the iterative solver, or 1.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.float32([[1, 0], [-1, 0], [0, 0.5], [0, -0.5]]) + 10_000
    >>> [round(float(share), 6) for share in PCA().fit(rows).explained_variance_ratio_]
    [0.8, 0.2]
    """

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        svd_solver: str = "auto",
        whiten: bool = False,
        iterated_power: int | str = "auto",
        tol: float = 1e-7,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.svd_solver = svd_solver
        self.whiten = whiten
        self.iterated_power = iterated_power
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the principal axes.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Any finite rows: an array, frame, tensor, sparse matrix or Dask array.
        y : None
            Ignored.

        Returns
        -------
        self : PCA
        """
        solver, matrix = self._solver(), self._read(X, min_rows=2)
        most = most_components(self.n_components, min(matrix.shape), matrix.shape[1])
        rows = split(matrix).view(as_float64)
        if solver.name == "auto" and (quick := float32_axes(matrix, most)):
            mean, found = quick
        else:
            rows = hold_if_small(rows, matrix.shape[1]) if matrix.shape[1] > _THIN else rows
            mean = _checked_mean(rows)
            found = find_axes(solver, Scatter(rows, mean), most)
        precision = backend.finfo(matrix).eps
        linear, fitted = self._keep_axes(found, Scatter(rows, mean), most, precision)
        self._commit(X, linear, **fitted)
        return self

    def _apply(self, function: Callable[[Array], Array], X: Any, width: int | None) -> Array:
        rows = self._read_new(X)
        if self._linear().is_offset or not isinstance(rows, np.ndarray):
            return self._apply_to_rows(function, rows, width)
        # One product needs no blocks, and any NaN or infinity in the rows shows in its result.
        with np.errstate(invalid="ignore"):
            scores = function(rows)
        if not backend.has_finite_norm(scores):
            check_finite(rows)
        return scores

    def as_sklearn(self) -> Any:
        """Return a ``sklearn.decomposition.PCA`` with these settings and, if fitted, this fit."""
        from sklearn import decomposition

        model = decomposition.PCA(self.n_components, whiten=self.whiten)
        if self.__sklearn_is_fitted__():
            arrays = {name: np.array(backend.to_host(getattr(self, name))) for name in _ARRAYS}
            vars(model).update(arrays | _shared_attributes(self))
            if self.whiten:
                # scikit-learn cannot drop an axis from whitening; without direction it scores zero.
                model.components_[self._linear().gains == 0] = 0
        return model

    @classmethod
    def from_sklearn(cls, model: Any) -> Self:
        """Return our estimator with the settings and the fit of a fitted scikit-learn ``PCA``."""
        from sklearn import decomposition

        if not isinstance(model, decomposition.PCA):
            raise TypeError(f"Pass a fitted sklearn.decomposition.PCA, not {type(model).__name__}.")
        check_is_fitted(model)
        components, mean, variances, shares, _ = (
            backend.to_host(getattr(model, name)).astype(np.float64) for name in _ARRAYS
        )
        gains = np.ones(len(variances))
        if model.whiten:
            precision = backend.finfo(model.components_).eps
            gains = whitening_gains(variances, components, precision, mean)
        count = model.n_components_ if isinstance(model.n_components, str) else model.n_components
        ours = cls(count, whiten=model.whiten)
        ours.__dict__.update(_shared_attributes(model), _variances=variances, _shares=shares)
        ours.__dict__.update(_map=LinearMap(mean, components, gains), n_iter_=1)
        return ours


def _shared_attributes(model: Any) -> dict[str, Any]:
    return {name: getattr(model, name) for name in _SHARED_ATTRIBUTES if hasattr(model, name)}


def _checked_mean(rows: Rows) -> np.ndarray:
    """Return the mean row. Any NaN or infinity shows in it, so clean data need no other check."""
    with np.errstate(invalid="ignore", over="ignore"):
        mean = rows.mean(column_sums)
    if not np.isfinite(mean).all():
        list(rows.numbered().each(_check_numbered))
    size = max(np.abs(mean).max(), rows.first(_largest_of_first_rows))
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise ValueError(
            f"X has values of size {size:.0e}, whose squares float64 cannot hold. Rescale it."
        )
    return refined_mean(rows, mean)


def _largest_of_first_rows(block: Array) -> float:
    return float(abs(block[:16]).max())


def _check_numbered(numbered_block: tuple[Array, int]) -> None:
    check_finite(*numbered_block)
