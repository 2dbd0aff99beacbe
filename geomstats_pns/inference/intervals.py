"""How sure is a fit? Intervals, regions and bands from the bootstrap."""

import math
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from geomstats_pns import backend
from geomstats_pns.core.models import record_of, steps_of
from geomstats_pns.inference.interval_report import report
from geomstats_pns.inference.refits import Source, count_modes
from geomstats_pns.inference.regions import Band, Calibration, Region
from geomstats_pns.inference.resampled import Resampled
from geomstats_pns.inference.resamples import Resamples
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.report import Report, Result
from geomstats_pns.learning.scikit_pns import IntrinsicPNS
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.validation import (
    as_generator,
    check_ids,
    check_integer,
    check_real,
    check_weights,
    is_lazy,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def bootstrap(
    model: Any,
    X: Any,
    n_resamples: int = 1000,
    *,
    confidence: float = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
) -> "Bootstrap":
    """Find how far a fit could move with another sample, by fitting resamples of the rows.

    Parameters
    ----------
    model : estimator or Pipeline
        :class:`PNS`, another reducer or :class:`FrechetMean`, alone or after adapters. It need
        not be fitted: a copy is fitted to ``X``, and every resample keeps that fit's choices, such
        as the kind of each subsphere.
    X : array-like, shape=[n_samples, n_features]
        Rows that the model can fit, in memory.
    n_resamples : int, default=1000
        At least 20, and at least ``1 / (1 - confidence)``. With more, the ends of the intervals
        depend less on the seed.
    confidence : float, default=0.95
        How often an interval or a region should hold the truth.
    groups : array-like, shape=[n_samples], optional
        A label for each row, such as the animal that it was measured on. Groups are drawn whole.
        For a time series, label blocks of consecutive rows.
    sample_weight : array-like, shape=[n_samples], optional
        As in ``fit``. A row keeps its weight each time that it is drawn.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the resamples.

    Returns
    -------
    result : Bootstrap
        Prints as a table with its meaning, and has ``table``, ``mean_region``, ``axis_region()``,
        ``band()`` and ``plot()``.

    Examples
    --------
    >>> from geomstats_pns import PNS
    >>> from geomstats_pns.util import make_nested_spheres
    >>> points = make_nested_spheres(100, radii=[0.7], random_state=0)
    >>> _, low, high = bootstrap(PNS(), points).table.loc["radius_1"]
    >>> bool(0.65 < low < 0.7 < high < 0.75)
    True
    """
    n_resamples = check_integer("n_resamples", n_resamples, 20)
    confidence, rng = check_real("confidence", confidence, 0, 1), as_generator(random_state)
    # No interval or band reaches past the farthest resample.
    if n_resamples < (needed := math.ceil(round(1 / (1 - confidence), 3))):
        raise ValueError(
            f"{n_resamples} resamples cannot give confidence={confidence}. Set n_resamples to "
            f"{needed} or more."
        )
    if is_lazy(X):
        raise TypeError("bootstrap works in memory. Pass X.compute(), or a sample of it.")
    check_ids(X, sample_weight=sample_weight, groups=groups)
    *adapters, last = steps = _unfitted_steps(model)
    adapted = X
    for adapter in adapters:
        adapted = adapter.fit(adapted, sample_weight=sample_weight).transform(adapted)
    record = record_of(last.fit(adapted, sample_weight=sample_weight))
    if not (record.variances.frechet > 0 or count_modes(record)):
        raise ValueError("All rows of X are the same point, so every resample is too.")
    n_rows = record.geometry.read(adapted).shape[0]
    weights = check_weights(sample_weight, n_rows)
    weights = np.ones(n_rows) if weights is None else weights
    # A robust fit is resampled from the rows that it rests on.
    weights = weights if record.inliers is None else weights * record.inliers
    resamples = Resamples.of(n_resamples, rng, weights, groups)
    calibration = Calibration(confidence, resamples.n_effective)
    source = Source.of(steps, X, adapted)
    return Bootstrap(Resampled.of(last, source, resamples, calibration))


def _unfitted_steps(model: Any) -> list[Any]:
    """Return copies of any adapters, and then of the estimator."""
    *before, last = steps = steps_of(model)
    if not isinstance(last, Reducer | PCA | FrechetMean) or isinstance(last, IntrinsicPNS):
        raise TypeError(
            "The first argument must be a PNS, CompositePNS, TangentPCA, ExactPGA, TorusPCA, PCA "
            f"or FrechetMean, or a pipeline that ends with one; got {type(last).__name__}."
        )
    if not all(isinstance(step, Adapter) for step in before):
        raise TypeError(
            "bootstrap takes a pipeline of adapters and one estimator. Apply any earlier steps "
            "to X yourself, and pass the rest, such as pipeline[-2:]."
        )
    return clone(steps)


class Bootstrap(Result):
    """The result of :func:`bootstrap`. Print it, or leave it as a notebook cell's value."""

    def __init__(self, resampled: Resampled) -> None:
        self._resampled = resampled

    @cached_property
    def table(self) -> pd.DataFrame:
        """The ``estimate``, ``low`` and ``high`` of ``radius_1``, ``share_1`` and so on.

        Radii count from the circle up and are in radians, like ``radii_``; that of a great sphere
        is fixed. Places also get ``radius_degrees``. A mean alone has its Fréchet ``variance``.
        """
        return self._resampled.table.copy()

    @property
    def stability(self) -> pd.DataFrame:
        """For each component, the ``degrees`` that its mode may turn, and if it ``is_stable``."""
        return self._resampled.stability

    @cached_property
    def mean_region(self) -> Region:
        """The region for the model's mean, whose points are written like the rows of ``X``."""
        resampled = self._resampled
        center, ellipsoid = resampled.geometry.restore(resampled.means[0]), resampled.mean_ellipsoid
        reach = float(ellipsoid.lengths[0])
        return Region(backend.to_backend(center), reach, ellipsoid, resampled.mean_offsets)

    def axis_region(self, dim: int = 1) -> Region:
        """Return the region for an axis. A vector and its opposite are the same axis.

        Parameters
        ----------
        dim : int, default=1
            For PNS, the dimension of the nested sphere whose axis it is: 1 gives the pole of the
            circle, ``basis_[:, 2]``. For other reducers, the number of a component.

        Returns
        -------
        region : Region
            Its points are like the estimator's own axes. For places, or a trend and plunge, the
            pole is written like the data.
        """
        resampled = self._resampled
        n_axes = resampled.refits.axes.shape[1]
        if not n_axes:
            raise ValueError("This model has no axes. Use mean_region.")
        index = check_integer("dim", dim, 1, n_axes) - 1
        axis, ellipsoid = resampled.refits.axes[0, index], resampled.axis_ellipsoid(index)
        offsets_of = partial(resampled.axis_offsets, index)
        center = backend.to_backend(resampled.write_axis(axis))
        return Region(center, float(ellipsoid.lengths[0]), ellipsoid, offsets_of)

    def band(self, component: int = 1) -> Band:
        """Return the band round the fitted circle, or round the curve of another component.

        Parameters
        ----------
        component : int, default=1
            Which score to vary, counting from 1. The others stay at zero.

        Returns
        -------
        band : Band
        """
        resampled = self._resampled
        stops, widths = resampled.band(resampled.column_of(component))
        return Band(*map(backend.to_backend, (resampled.geometry.restore(stops), widths)))

    def plot(self, component: int = 1, *, edges: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw a component with its band, and the mean and the circle's pole with their regions.

        Places get a map, a trend and plunge a stereonet, other points of a 2-sphere a globe, and
        shapes their landmarks. Any other data are drawn in the plane of the tangent space along
        which they spread most.

        Parameters
        ----------
        component : int, default=1
            Which component to draw, counting from 1.
        edges : array-like, shape=[n_edges, 2], or "outline", optional
            Pairs of landmarks to join, as in :func:`~geomstats_pns.plotting.plot_shape_mode`.
        ax : Axes, optional
            Plain axes to draw on. The default is a new figure.

        Returns
        -------
        ax : Axes
        """
        from geomstats_pns.plotting.intervals import draw

        resampled = self._resampled
        return draw(
            resampled, resampled.column_of(component) if resampled.n_modes else None, edges, ax
        )

    def summary(self) -> Report:
        """Return the printed table, with what it means."""
        return report(self._resampled)
