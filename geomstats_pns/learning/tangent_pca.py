"""PCA in the tangent space of a sphere."""

from typing import Any, Self

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import hold_if_small
from geomstats_pns.fitting.scatter import Scatter, column_sums
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import TangentMap, log_factors
from geomstats_pns.learning.domain import read_sample
from geomstats_pns.learning.frechet_mean import at_base_point
from geomstats_pns.learning.principal import PrincipalEstimator, find_axes
from geomstats_pns.learning.reducer import SphereReducer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.summary import summarize


class TangentPCA(PrincipalEstimator, SphereReducer):
    """Centred PCA of the logarithms of the data at a base point, by default the Fréchet mean.

    Parameters
    ----------
    space : Hypersphere or PreShapeSpace, optional
        Where the data lie. Without it, rows of any length are read as directions.
    n_components : int, float or "intrinsic", optional
        How many scores to keep, as in :class:`PNS`. One more than the dimension of the sphere adds
        the normal, whose score is zero.
    whiten, svd_solver, iterated_power, tol, random_state
        As in :class:`PCA`.

    Attributes
    ----------
    n_components_, n_samples_, noise_variance_, n_iter_
        As in :class:`PCA`.

    Examples
    --------
    >>> import numpy as np
    >>> points = [[np.cos(t), np.sin(t), 0] for t in (-0.2, 0, 0.2)]
    >>> TangentPCA(n_components=1).fit_transform(points).round(6) + 0
    array([[-0.2],
           [ 0. ],
           [ 0.2]])
    """

    _map: TangentMap

    def __init__(
        self,
        space: Manifold | None = None,
        n_components: int | float | str | None = None,
        *,
        whiten: bool = False,
        svd_solver: str = "auto",
        iterated_power: int | str = "auto",
        tol: float = 1e-7,
        random_state: Any = 0,
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.iterated_power = iterated_power
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, base_point: Any = None) -> Self:
        """Find the principal axes in the tangent space.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Points in rows: an array, frame, tensor, sparse matrix or Dask array. On a
            ``PreShapeSpace``, raw landmarks of shape ``[n_samples, k, m]``.
        y : None
            Ignored.
        base_point : array-like, shape=[n_features], optional
            Where the tangent space touches. No row may be its antipode.

        Returns
        -------
        self : TangentPCA
        """
        solver = self._solver()
        domain, data = read_sample(X, self.space)
        most = self._most_components(data, data.dim + 1)
        domain, data, base = at_base_point(domain, data, base_point)
        logs = data.rows.numbered().view(_logarithms, base, data.precision)
        logs = hold_if_small(logs, data.width)
        scatter = Scatter(logs, logs.mean(column_sums), base)
        found = find_axes(solver, scatter, most, data.avoided)
        linear, fitted = self._keep_axes(found, scatter, most, data.precision, data.avoided)
        self._commit(X, TangentMap(base, linear), _domain=domain, **fitted)
        return self

    @property
    def base_point_(self) -> Array:
        """The point at which the tangent space touches the sphere."""
        self._fitted_map()
        return backend.to_backend(self._domain.restore(self._map.base_point.copy()))

    def summary(self) -> Report:
        """Describe the components, for ``print`` or as a notebook cell's value."""
        self._fitted_map()
        return summarize(f"Tangent PCA of {self.n_samples_} points", self._shares, None)

    def _check_block(self, block: Array, first_row: int) -> Array:
        block = super()._check_block(block, first_row)
        base_point, precision = self._map.base_point, backend.finfo(block).eps
        _refuse_antipode(backend.without_gradient(block), first_row, base_point, precision)
        return block

    def _score_spreads(self) -> np.ndarray:
        return super()._score_spreads() * self._map.linear.gains


def _logarithms(
    numbered_block: tuple[Array, int], base_point: np.ndarray, precision: float
) -> Array:
    block, first_row = numbered_block
    _refuse_antipode(block, first_row, base_point, precision)
    vectors, stretch = log_factors(block, base_point)
    if sparse.issparse(vectors):
        return backend.scale_rows(vectors, stretch[:, 0])
    vectors *= stretch
    return vectors


def _refuse_antipode(
    block: Array, first_row: int, base_point: np.ndarray, precision: float
) -> None:
    heights = block @ backend.like(base_point, block)
    if not (heights < 0).any():
        return
    far = np.flatnonzero(backend.to_host(heights < -0.999 * backend.squared_norms(block) ** 0.5))
    rows = block[far].toarray() if sparse.issparse(block) else backend.to_host(block[far])
    points = sphere.normalize(rows.astype(np.float64))
    opposite = far[sphere.is_antipodal(points, base_point, precision)]
    if len(opposite):
        raise ValueError(
            f"Row {first_row + opposite[0]} of X is the antipode of the base point, where the "
            "logarithm is undefined. Leave that row out, or fit with another base_point."
        )
