"""Principal nested spheres."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.manifolds import NestedSphere
from geomstats_pns.learning.reducer import Geodesic, Reducer, most_on_sphere, with_score_range
from geomstats_pns.learning.report import Report, summarize_pns
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pns, keep_scores
from geomstats_pns.outliers.dominant import name_dominant_rows


class Nested(Geodesic):
    """A fit of nested spheres from the top down."""

    _needs: tuple[str, ...] = ("spheres", "levels")

    @property
    def mean_(self) -> Array:
        """The PNS mean: the point whose scores are all zero."""
        record = self._record
        return backend.to_backend(record.as_points(record.nested_spheres.mean))

    @property
    def basis_(self) -> Array:
        """Orthonormal columns: to the circle's mean, along the circle, then each axis upward."""
        return backend.to_backend(self._record.posed_spheres.basis.copy())

    @property
    def radii_(self) -> Array:
        """Geodesic radius of each nested sphere in the next, from the circle up."""
        return backend.to_backend(self._record.nested_spheres.radii.copy())

    @property
    def levels_(self) -> pd.DataFrame:
        """A row for each step down, from the full sphere to the circle."""
        return self._record.level_table()

    def nested_sphere(self, dim: int) -> NestedSphere:
        """Return one of the fitted spheres as a geomstats manifold.

        Parameters
        ----------
        dim : int
            Its dimension: 1 is the principal circle. Its ``projection`` is the reconstruction from
            that many components.

        Returns
        -------
        sphere : NestedSphere
        """
        return self._record.nested_sphere(dim)

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        return summarize_pns(self._record, self.n_components_)


class PNS(Nested, Reducer):
    """Principal nested spheres (Jung, Dryden and Marron 2012).

    Fits the best subsphere, projects the data onto it, and repeats down to a circle and a mean.
    The first score is the position along that circle. Each later score is the signed distance
    from one nested sphere within the next. All are in the space's own distance: radians of the
    sphere or, for rotations, whole angles of rotation.

    Parameters
    ----------
    space : manifold, adapter or pipeline of adapters, optional
        Where the data lie: any kind that maps to a sphere. Without it, rows of any length are read
        as directions.
    n_components : int, float or "intrinsic", optional
        How many scores to keep. A share between 0 and 1 keeps the fewest that reach it, and
        ``"intrinsic"`` takes the count from :class:`Gride`. By default, the dimension of the space
        or ``n_samples - 1``, whichever is less.
    subsphere : {"auto", "sequential", "bic", "small", "great"} or list, default="auto"
        How each level chooses between a great and a small sphere. ``"auto"`` takes a small one
        only where the data show it; ``"sequential"`` is the paper's procedure. A list holds
        ``"small"`` or ``"great"`` for each of the ``dim - 1`` levels, from the top down.
    alpha : float, default=0.05
        Significance level of the tests in ``"auto"`` and ``"sequential"``.
    pca_dim : int, "auto" or None, default="auto"
        Optimise only the levels of this dimension and below; those above are great spheres from
        one eigendecomposition. ``None`` optimises all. ``"auto"`` does so unless the data are
        both long and wide, and then takes twice ``n_components``, from 24 to 64.
    tol : float, default=1e-7
        Accuracy of each axis, in radians.
    max_iter : int, default=200
        Most iterations for one level.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the simulations of ``"sequential"``. No other rule uses it.
    verbose : bool, default=False
        Show a progress bar over the levels.
    robust : bool, default=False
        Leave out gross outliers, if they are up to 15% of the rows. See ``inlier_mask_``.

    Attributes
    ----------
    n_components_ : int
        Number of scores that ``transform`` returns.
    n_iter_ : int
        The most iterations that any level took.

    Examples
    --------
    >>> from geomstats_pns.util import make_nested_spheres
    >>> points = make_nested_spheres(500, radii=[0.7, 1.2], noise=[0.01, 0.002], random_state=0)
    >>> pns = PNS(n_components=1).fit(points)
    >>> [round(float(radius), 1) for radius in pns.radii_]
    [0.7, 1.2]
    >>> tuple(pns.transform(points).shape)
    (500, 1)
    >>> bool(pns.reconstruction_error(points).max() < 0.05)
    True
    """

    def __init__(
        self,
        space: Any = None,
        n_components: int | float | str | None = None,
        *,
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        pca_dim: int | str | None = "auto",
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: Any = 0,
        verbose: bool = False,
        robust: bool = False,
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.subsphere = subsphere
        self.alpha = alpha
        self.pca_dim = pca_dim
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.robust = robust

    def _solve(self, sample: Sample) -> Record:
        sample = sample.on_sphere("PNS")
        most = most_on_sphere(self.n_components, sample.unit, sample.unit.dim)
        record = fit_pns(sample, most, self, self.max_iter)
        name_dominant_rows(sample, record.variances.frechet)
        return with_score_range(keep_scores(record, self.n_components, most), sample)
