"""Euclidean principal component analysis, and the fit of axes that tangent PCA shares."""

from typing import Any, Protocol, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import adopt, in_blocks
from geomstats_pns.core.geometry import Euclidean, Sample
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.pca_solver import Solver, float32_axes, whitening_gains, with_signs
from geomstats_pns.fitting.principal import PrincipalAxes, complete
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.scatter import OFFSET, Scatter, refined_mean
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.learning.reducer import Components, chosen_components, most_components
from geomstats_pns.validation import (
    as_rows,
    check_choice,
    check_finite,
    check_ids,
    check_weights,
    warn,
)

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
_EQUAL_ROWS = 1e-15


class Straight(Components):
    """Scores along straight axes."""

    _needs: tuple[str, ...] = ("linear",)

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


class PCA(Straight):
    """Principal component analysis, with the attributes and signs of scikit-learn's.

    It takes any finite rows: an array, frame, tensor, sparse matrix or Dask array.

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

    def _read(self, X: Any, sample_weight: Any) -> Sample:
        """Leave the values unchecked, since any NaN shows in their mean."""
        matrix = as_rows(X, min_rows=2, large=True)
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, matrix.shape[0], min_rows=2)
        return Sample(Euclidean(matrix.shape[1]), matrix, weights=weights)

    def _solve(self, sample: Sample) -> Record:
        solver, matrix, weights = solver_of(self), sample.rows, sample.weights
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
        return Record(
            sample.geometry,
            reduction=linear,
            n_samples=rows.n_rows,
            n_iter=found.n_iter,
            variances=variances,
        )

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
            reduction=LinearMap(mean, components, gains),
            feature_names=tuple(model.feature_names_in_)
            if hasattr(model, "feature_names_in_")
            else None,
            n_samples=model.n_samples_,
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


class AxesOptions(Protocol):
    """The parameters that both estimators have."""

    n_components: Any
    whiten: bool
    svd_solver: str
    iterated_power: int | str
    tol: float
    random_state: Any


def solver_of(options: AxesOptions) -> Solver:
    """Check the parameters, and return the solver that they name."""
    check_choice("whiten", options.whiten, (False, True))
    return Solver(options.svd_solver, options.iterated_power, options.tol, options.random_state)


def find_axes(
    solver: Solver, scatter: Scatter, most: int, avoided: np.ndarray | None = None
) -> PrincipalAxes:
    """Return as many of ``most`` axes as the rows can span, and warn if they did not converge."""
    count = min(most, scatter.rows.n_rows - 1, _n_free_axes(scatter, avoided))
    with backend.undisturbed():
        found = solver.solve(scatter, count)
    if not found.converged:
        warn(
            f"The principal axes did not converge in {found.n_iter} passes. Raise "
            'iterated_power or tol, or use svd_solver="full".',
            ConvergenceWarning,
        )
    return found


def keep_axes(
    options: AxesOptions,
    found: PrincipalAxes,
    scatter: Scatter,
    most: int,
    precision: float,
    avoided: np.ndarray | None = None,
) -> tuple[LinearMap, Variances]:
    """Return the map to at most ``most`` scores, and their variances."""
    n_rows, width, normal = scatter.rows.n_rows, len(scatter.center), scatter.normal
    n_free = _n_free_axes(scatter, avoided)
    # One weight may be so large that the effective number of rows rounds to 1.
    unbiased = 1 + 1 / max(scatter.rows.n_effective - 1, LEAST_SPREAD)
    variances = np.append(found.values, np.zeros(most - len(found.values))) * unbiased
    total = found.total * unbiased
    # Rows that differ only by rounding have no variance to share out.
    magnitude = found.axes[:, 0] ** 2 @ scatter.center**2 if normal is None else 1.0
    shares = variances / (total if total > _EQUAL_ROWS**2 * magnitude else np.inf)
    count = chosen_components(options.n_components, most, shares)
    variances, axes = variances[:count], found.axes[:, :count]

    if normal is not None:
        # An axis without variance may lean on the normal: keep that out, and put it last.
        axes = np.column_stack([normal, axes[:, variances[: axes.shape[1]] > LEAST_SPREAD**2]])
        axes = np.roll(complete(axes, min(count, n_free) + 1, avoided), -1, axis=1)
    elif axes.shape[1] < count:
        axes = complete(axes, count)
    mean = scatter.flatten(scatter.center)
    components, gains = with_signs(np.ascontiguousarray(axes[:, :count].T)), np.ones(count)
    if options.whiten:
        offset = mean if normal is None else None
        gains = whitening_gains(variances, components, precision, offset)
    gains[n_free:] = 0

    is_offset = bool(mean @ mean > OFFSET * variances[-1] * width)
    n_left, left = min(n_rows, n_free) - count, max(float(total - variances.sum()), 0.0)
    noise = left / n_left if n_left > 0 else 0.0
    linear = LinearMap(mean, components, gains, is_offset)
    return linear, Variances(variances, shares[:count], noise=noise)


def _n_free_axes(scatter: Scatter, avoided: np.ndarray | None) -> int:
    n_avoided = 0 if avoided is None else avoided.shape[1]
    return len(scatter.center) - (scatter.normal is not None) - n_avoided
