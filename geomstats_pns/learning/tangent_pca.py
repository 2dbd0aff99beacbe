"""PCA in the tangent space of a sphere, or of any manifold."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Euclidean, Sample
from geomstats_pns.core.models import record_of
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.losses import squared_angles
from geomstats_pns.fitting.manifold_mean import GRADIENT
from geomstats_pns.fitting.mean import MEAN_TOL
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.geometry.linear import LinearMap, TangentMap, log_factors, refuse_antipode
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.geometry.tangent_frames import TangentFrame
from geomstats_pns.learning.frechet_mean import at_base_point, find_mean
from geomstats_pns.learning.pca import PCA, AxesOptions, Straight, find_axes, keep_axes, solver_of
from geomstats_pns.learning.reducer import (
    Reducer,
    is_fraction,
    most_components,
    most_on_sphere,
    with_score_range,
)
from geomstats_pns.learning.report import Report, summarize
from geomstats_pns.outliers.dominant import name_dominant_rows

# Nearer to the antipode than this cosine, the angle takes more than the cosine to tell.
_FAR_SIDE = -0.9
_SHARED_PARAMETERS = ("whiten", "svd_solver", "iterated_power", "tol", "random_state")


class TangentPCA(Straight, Reducer):
    """Centred PCA of the logarithms of the data at a base point, by default the Fréchet mean.

    Lengths and angles are those of the metric at that point, so no isometry changes the variances.

    Parameters
    ----------
    space : manifold, list of manifolds, adapter or pipeline of adapters, optional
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
        Tangent vectors, as flat rows. Those of rotations are changes of a quaternion.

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
        space: Any = None,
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
        X, y, sample_weight
            As in :meth:`PNS.fit`.
        base_point : array-like, optional
            Where the tangent space touches, like a row of ``X``. No row may be its antipode.

        Returns
        -------
        self : object
        """
        return self._fit(X, sample_weight, base_point=base_point)

    def _solve(self, sample: Sample, base_point: Any = None) -> Record:
        solver = solver_of(self)
        if sample.directions is None:
            return _fit_in_frame(self, sample, base_point)
        most = most_on_sphere(self.n_components, sample.unit, sample.unit.dim + 1)
        sample, point = at_base_point(sample, base_point)
        data, base = sample.unit, forward_through(sample.charts, point)
        logs = data.rows.then(_logarithms, base, data.precision).keep_if_small(data.width)
        scatter = Scatter(logs, logs.mean(Block.sum), base)
        found = find_axes(solver, scatter, most, data.avoided)
        linear, spread = keep_axes(self, found, scatter, most, data.precision, data.avoided)
        radius = float(sample.geometry.sphere_radius)
        if not self.whiten:
            linear = replace(linear, gains=radius * linear.gains)
        spread = replace(
            spread, of_scores=radius**2 * spread.of_scores, noise=radius**2 * spread.noise
        )
        name_dominant_rows(sample, found.total)
        record = Record(
            sample.geometry,
            sample.charts,
            TangentMap(base, linear, radius),
            n_samples=logs.n_rows,
            n_iter=found.n_iter,
            variances=spread,
        )
        return with_score_range(record, sample)

    @property
    def base_point_(self) -> Array:
        """The point at which the tangent space touches."""
        record = self._record
        if isinstance(record.reduction, TangentMap):
            return backend.to_backend(record.as_points(record.reduction.base_point.copy()))
        (frame,) = record.charts
        assert isinstance(frame, TangentFrame)
        return backend.to_backend(record.geometry.restore(frame.origin))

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


def _fit_in_frame(options: AxesOptions, sample: Sample, base_point: Any) -> Record:
    """Fit plain PCA to coordinates in which the metric is Euclidean, for data off a sphere."""
    geometry, kept, count = sample.geometry, sample.without_ignored(), options.n_components
    most = most_components(count, min(geometry.dim, sample.n_rows - 1), geometry.dim)
    if base_point is None:
        point = find_mean(sample, GRADIENT if geometry.runs_metric else MEAN_TOL).point
    else:
        point = geometry.read_point(base_point, "base_point")
    chart, coordinates = geometry.tangent_frame(kept.rows, point, most)
    geometry.name_slips(sample.rows, sample.weights)
    charted = Sample(Euclidean(chart.n_outputs), coordinates, weights=kept.weights)
    name_dominant_rows(charted, np.inf, np.zeros(chart.n_outputs), sample.counted)
    shared = {name: getattr(options, name) for name in _SHARED_PARAMETERS}
    flat = PCA(count if is_fraction(count) else most, **shared)
    record = _along_frame(record_of(flat.fit(coordinates, sample_weight=kept.weights)), chart)
    record = replace(record, geometry=geometry)
    return record if geometry.runs_metric else with_score_range(record, sample)


def _along_frame(flat: Record, chart: TangentFrame) -> Record:
    """Return the record of a PCA of a chart's coordinates as one of the manifold's points.

    The frame shrinks to the principal axes and the rest of the mean, since each of its vectors
    costs a call of the metric for every new row. Signs follow the tangent vectors' own entries.
    """
    linear, count = flat.linear, flat.n_outputs
    vectors = linear.components @ chart.frame
    signs = np.where((with_signs(vectors) * vectors).sum(axis=1) < 0, -1.0, 1.0)
    axes = linear.components * signs[:, None]
    if count < chart.n_outputs:
        rest = np.linalg.qr(np.column_stack([axes.T, linear.mean]))[0][:, -1]
        axes = np.vstack([axes, rest])
    reduction = LinearMap(axes @ linear.mean, np.eye(count, len(axes)), linear.gains)
    return replace(flat, charts=(replace(chart, frame=axes @ chart.frame),), reduction=reduction)
