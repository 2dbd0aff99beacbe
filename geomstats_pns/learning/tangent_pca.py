"""PCA in the tangent space of a sphere, or of any manifold."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.losses import squared_angles
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.geometry.linear import TangentMap, log_factors, refuse_antipode
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.learning.axes_fit import find_axes, keep_axes, solver_of
from geomstats_pns.learning.component_count import most_on_sphere
from geomstats_pns.learning.frechet_mean import at_base_point
from geomstats_pns.learning.manifold_pca import fit_on_manifold
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.score_range import with_score_range
from geomstats_pns.learning.summary import summarize
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.outliers.inliers import robust_sample
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.products import Product
from geomstats_pns.spaces.samples import read_sample

# Nearer to the antipode than this cosine, the angle takes more than the cosine to tell.
_FAR_SIDE = -0.9


class TangentPCA(Reducer):
    """Centred PCA of the logarithms of the data at a base point, by default the Fréchet mean.

    Lengths and angles are those of the metric at that point, so no isometry changes the variances.

    Parameters
    ----------
    space : geomstats manifold or adapter, optional
        Where the data lie. Without it, rows of any length are read as directions.
    n_components : int, float or "intrinsic", optional
        How many scores to keep, as in :class:`PNS`. One more than the dimension of the sphere adds
        the normal, whose score is zero.
    whiten, svd_solver, iterated_power, tol, random_state
        As in :class:`PCA`.
    robust : bool, default=False
        Leave out gross outliers, if they are up to 15% of the rows. See ``inlier_mask_``.

    Attributes
    ----------
    n_components_, n_samples_, noise_variance_, n_iter_
        As in :class:`PCA`.
    components_, mean_
        Tangent vectors, as flat rows: reshape them to ``space.shape``.

    Examples
    --------
    >>> import numpy as np
    >>> points = [[np.cos(t), np.sin(t), 0] for t in (-0.2, 0, 0.2)]
    >>> TangentPCA(n_components=1).fit_transform(points).round(6) + 0
    array([[-0.2],
           [ 0. ],
           [ 0.2]])
    """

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
        robust: bool = False,
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.iterated_power = iterated_power
        self.tol = tol
        self.random_state = random_state
        self.robust = robust

    def fit(
        self, X: Any, y: Any = None, base_point: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """Find the principal axes in the tangent space.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Points in rows: an array, frame, tensor, sparse matrix or Dask array. On a
            ``PreShapeSpace``, raw landmarks of shape ``[n_samples, k, m]``. On any other manifold,
            points of shape ``[n_samples, *space.shape]``.
        y : None
            Ignored.
        base_point : array-like, shape=[n_features], optional
            Where the tangent space touches. No row may be its antipode.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : TangentPCA
        """
        solver, sample = solver_of(self), read_sample(X, self.space, sample_weight=sample_weight)
        sample, inliers = robust_sample(sample, self.robust)
        if isinstance(sample.geometry, AnyManifold | Product):
            record = fit_on_manifold(self, sample, sample.geometry, base_point)
            return self._commit(X, replace(record, inliers=inliers))
        data = sample.on_sphere("TangentPCA")
        most = most_on_sphere(self.n_components, data, data.dim + 1)
        sample, point = at_base_point(sample, base_point)
        data, base = sample.on_sphere("TangentPCA"), forward_through(sample.maps, point)
        logs = data.rows.then(_logarithms, base, data.precision).keep_if_small(data.width)
        scatter = Scatter(logs, logs.mean(Block.sum), base)
        found = find_axes(solver, scatter, most, data.avoided)
        linear, variances = keep_axes(self, found, scatter, most, data.precision, data.avoided)
        radius = sample.geometry.sphere_radius
        if not self.whiten:
            linear = replace(linear, gains=radius * linear.gains)
        name_dominant_rows(sample, found.total)
        record = Record(
            sample.geometry,
            (*sample.maps, TangentMap(base, linear, radius)),
            n_samples=logs.n_rows,
            n_iter=found.n_iter,
            inliers=inliers,
            variances=replace(
                variances,
                of_scores=radius**2 * variances.of_scores,
                noise=radius**2 * variances.noise,
            ),
        )
        return self._commit(X, with_score_range(record, sample.rows, sample.weights))

    components_, mean_ = PCA.components_, PCA.mean_
    inlier_mask_ = PNS.inlier_mask_
    singular_values_, noise_variance_ = PCA.singular_values_, PCA.noise_variance_

    @property
    def base_point_(self) -> Array:
        """The point at which the tangent space touches."""
        if (point := self._record.mean) is not None:
            return backend.to_backend(self._record.geometry.restore(point.copy()))
        tangent: Any = self._record.maps[-1]
        return backend.to_backend(self._record.as_points(tangent.base_point.copy()))

    def summary(self) -> Report:
        """Describe the components, for ``print`` or as a notebook cell's value."""
        title = f"Tangent PCA of {self.n_samples_} points"
        return summarize(title, self._record, self.n_components_)


def _logarithms(block: Block, base_point: np.ndarray, precision: float) -> Block:
    """Return rows whose tangent parts are the logarithms."""
    cosines = block.dot(base_point)
    if cosines.min() > _FAR_SIDE:
        return block.with_points(backend.scale_rows(block.points, squared_angles(cosines)[1]))
    refuse_antipode(block.points, block.positions, base_point, precision)
    vectors, stretch = log_factors(block.points, base_point)
    if sparse.issparse(vectors):
        return block.with_points(backend.scale_rows(vectors, stretch[:, 0]))
    vectors *= stretch
    return block.with_points(vectors)
