"""Euclidean principal component analysis."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer, adopt, in_blocks
from geomstats_pns.core.geometry import Euclidean
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.float32_axes import float32_axes
from geomstats_pns.fitting.pca_solver import whitening_gains
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.scatter import Scatter, refined_mean
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.learning.axes_fit import find_axes, keep_axes, solver_of
from geomstats_pns.learning.component_count import most_components
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.validation import as_rows, check_finite, check_ids, check_weights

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


class PCA(MapTransformer):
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

    _takes_sparse = True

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

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Find the principal axes.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Any finite rows: an array, frame, tensor, sparse matrix or Dask array.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : PCA
        """
        solver, matrix = solver_of(self), as_rows(X, min_rows=2, large=True)
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, matrix.shape[0], min_rows=2)
        rows = split(matrix)
        rows = (rows if weights is None else rows.then(_checked).weighted(weights)).view(as_float64)
        most = most_components(
            self.n_components, min(rows.n_rows, matrix.shape[1]), matrix.shape[1]
        )
        if solver.name == "auto" and weights is None and (quick := float32_axes(matrix, most)):
            mean, found = quick
        else:
            rows = rows.keep_if_small(matrix.shape[1]) if matrix.shape[1] > _THIN else rows
            mean = _checked_mean(rows)
            found = find_axes(solver, Scatter(rows, mean), most)
        precision = backend.finfo(matrix).eps
        linear, variances = keep_axes(self, found, Scatter(rows, mean), most, precision)
        record = Record(
            Euclidean(matrix.shape[1]),
            (linear,),
            n_samples=rows.n_rows,
            n_iter=found.n_iter,
            variances=variances,
        )
        return self._commit(X, record)

    def transform(self, X: Any) -> Array:
        """Return the scores of rows like those given to ``fit``, as the kind of array they are."""
        record, rows = self._record, self._read_new(X)
        if record.linear.is_offset or not isinstance(rows, np.ndarray):
            return in_blocks(record.checked_forward, rows, record.n_outputs)
        # One product needs no blocks, and any NaN or infinity in the rows shows in its result.
        with np.errstate(invalid="ignore"):
            scores = record.forward(rows)
        if not backend.has_finite_norm(scores):
            check_finite(rows)
        return scores

    def inverse_transform(self, X: Any) -> Array:
        """Return the rows that have these scores."""
        return self._invert(X)

    # Its errors are not geodesic, so it is no Reducer, and takes only what applies.
    explained_variance_ = Reducer.explained_variance_
    explained_variance_ratio_ = Reducer.explained_variance_ratio_
    n_components_, n_samples_, n_iter_ = Reducer.n_components_, Reducer.n_samples_, Reducer.n_iter_

    @property
    def components_(self) -> Array:
        """The principal axes, as orthonormal rows."""
        return backend.to_backend(self._record.posed(self._record.linear.components.copy()))

    @property
    def mean_(self) -> Array:
        """The mean that is subtracted before projecting on the axes."""
        return backend.to_backend(self._record.posed(self._record.linear.mean.copy()))

    @property
    def singular_values_(self) -> Array:
        """Singular values of the centred data."""
        record = self._record
        return backend.to_backend(np.sqrt(record.variances.of_scores * (record.n_samples - 1)))

    @property
    def noise_variance_(self) -> float:
        """Mean variance along the axes left out."""
        return self._record.variances.noise

    def as_sklearn(self) -> Any:
        """Return a ``sklearn.decomposition.PCA`` with these settings and, if fitted, this fit."""
        from sklearn import decomposition

        model = decomposition.PCA(self.n_components, whiten=self.whiten)
        if self.__sklearn_is_fitted__():
            arrays = {name: np.array(backend.to_host(getattr(self, name))) for name in _ARRAYS}
            vars(model).update(arrays | _shared_attributes(self))
            if self.whiten:
                # scikit-learn cannot drop an axis from whitening; without direction it scores zero.
                model.components_[self._record.linear.gains == 0] = 0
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
        record = Record(
            Euclidean(len(mean)),
            (LinearMap(mean, components, gains),),
            tuple(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None,
            model.n_samples_,
            variances=Variances(variances, shares, noise=float(model.noise_variance_)),
        )
        return adopt(cls(count, whiten=model.whiten), record)


def _shared_attributes(model: Any) -> dict[str, Any]:
    return {name: getattr(model, name) for name in _SHARED_ATTRIBUTES if hasattr(model, name)}


def _checked_mean(rows: Rows) -> np.ndarray:
    """Return the mean row. Any NaN or infinity shows in it, so clean data need no other check."""
    with np.errstate(invalid="ignore", over="ignore"):
        mean = rows.mean(Block.sum)
    if not np.isfinite(mean).all():
        list(rows.each(_checked))
    size = max(np.abs(mean).max(), rows.first(_largest_of_first_rows))
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise ValueError(
            f"X has values of size {size:.0e}, whose squares float64 cannot hold. Rescale it."
        )
    return refined_mean(rows, mean)


def _largest_of_first_rows(block: Block) -> float:
    return float(abs(block.points[:16]).max())


def _checked(block: Block) -> Block:
    check_finite(block.points, block.positions[0])
    return block
