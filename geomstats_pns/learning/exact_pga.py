"""Exact principal geodesic analysis."""

from typing import Any, Self

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.manifolds import NestedSphere
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.learning.frechet_mean import at_base_point
from geomstats_pns.learning.reducer import Reducer, most_on_sphere, with_score_range
from geomstats_pns.learning.report import Report, summarize
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pga, keep_scores
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.validation import check_integer, check_real


class ExactPGA(Reducer):
    """Principal geodesic analysis by true geodesic distances, with no linearisation.

    Great spheres through the base point are built upward: each new direction minimises the summed
    squared distance from the data to the great sphere spanned so far. Scores are angles, as in
    :class:`PNS` with all radii ``pi / 2``.

    Parameters
    ----------
    space : manifold, adapter or pipeline of adapters, optional
        Where the data lie: any kind that maps to a sphere. Without it, rows of any length are read
        as directions.
    n_components : int, float or "intrinsic", optional
        How many directions to find, as in :class:`PNS`.
    pca_dim : int, "auto" or None, default="auto"
        Search only among this many leading principal axes. ``None`` searches everywhere.
        ``"auto"`` weighs the cost, as in :class:`PNS`.
    tol : float, default=1e-7
        Accuracy of each direction, in radians.
    max_iter : int, default=200
        Most iterations for one direction.
    robust : bool, default=False
        Leave out gross outliers, if they are up to 15% of the rows. See ``inlier_mask_``.

    Attributes
    ----------
    n_components_ : int
        Number of scores that ``transform`` returns.
    n_iter_ : int
        The most iterations that any direction took.

    Examples
    --------
    >>> import numpy as np
    >>> points = [[np.cos(t), np.sin(t), 0] for t in (-1, -1, 2)]
    >>> ExactPGA(n_components=1).fit_transform(points, base_point=[1, 0, 0]).ravel().round(6)
    array([-1., -1.,  2.])
    """

    _needs = ("spheres",)

    def __init__(
        self,
        space: Any = None,
        n_components: int | float | str | None = None,
        *,
        pca_dim: int | str | None = "auto",
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        robust: bool = False,
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.pca_dim = pca_dim
        self.tol = tol
        self.max_iter = max_iter
        self.robust = robust

    def fit(
        self, X: Any, y: Any = None, base_point: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """Find the principal geodesics.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`PNS.fit`.
        base_point : array-like, optional
            The point that all geodesics pass through, like a row of ``X``; by default the mean.

        Returns
        -------
        self : object
        """
        return self._fit(X, sample_weight, base_point=base_point)

    def _solve(self, sample: Sample, base_point: Any = None) -> Record:
        tol, max_iter = check_real("tol", self.tol, 0), check_integer("max_iter", self.max_iter, 1)
        sample = sample.on_sphere("ExactPGA")
        most = most_on_sphere(self.n_components, sample.unit, sample.unit.dim)
        sample, point = at_base_point(sample, base_point)
        pole = forward_through(sample.charts, point)
        record = fit_pga(sample, pole, most, self.pca_dim, tol, max_iter)
        name_dominant_rows(sample, record.variances.frechet)
        return with_score_range(keep_scores(record, self.n_components, most), sample)

    def nested_sphere(self, dim: int) -> NestedSphere:
        """Return the great sphere of this dimension, as :meth:`PNS.nested_sphere` does."""
        return self._record.nested_sphere(dim)

    @property
    def base_point_(self) -> Array:
        """The point that all the geodesics pass through."""
        record = self._record
        return backend.to_backend(record.as_points(record.nested_spheres.basis[:, 0].copy()))

    @property
    def components_(self) -> Array:
        """Orthonormal rows: the direction at the base point in which each score grows."""
        basis = self._record.posed_spheres.basis
        directions = basis[:, 1 : self.n_components_ + 1].T
        # Every score but the first is an angle from an axis, so it grows away from that axis.
        return backend.to_backend(np.concatenate([directions[:1], -directions[1:]]))

    def summary(self) -> Report:
        """Describe the components, for ``print`` or as a notebook cell's value."""
        return summarize(f"Exact PGA of {self.n_samples_} points", self._record, self.n_components_)
