"""Tangent PCA on any manifold: plain PCA of coordinates in which the metric is Euclidean."""

from dataclasses import replace
from typing import Any

import numpy as np

from geomstats_pns.core.geometry import Euclidean, Geometry, Sample
from geomstats_pns.core.record import Record, record_of
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.tangent_frames import FrameMap
from geomstats_pns.learning.component_count import is_fraction, most_components
from geomstats_pns.learning.frechet_mean import find_mean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.outliers.points import fitted_rows
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.manifold_mean import GRADIENT
from geomstats_pns.spaces.products import Product

_SHARED_PARAMETERS = ("whiten", "svd_solver", "iterated_power", "tol", "random_state")


def fit_on_manifold(
    options: Any, sample: Sample, geometry: AnyManifold | Product, base_point: Any
) -> Record:
    """Return the record of a tangent PCA with the parameters of ``options``."""
    rows, weights, count = sample.rows, sample.weights, options.n_components
    most = most_components(count, min(geometry.dim, sample.n_rows - 1), geometry.dim)
    if base_point is None:
        point = find_mean(sample, GRADIENT).point
    else:
        point = geometry.read_point(base_point, "base_point")
    if weights is not None:
        rows, weights = rows[weights.nonzero()[0]], weights[weights > 0]
    chart, coordinates = geometry.chart(rows, point, most)
    charted = Sample(Euclidean(chart.n_outputs), coordinates, weights=weights)
    name_dominant_rows(charted, np.inf, np.zeros(chart.n_outputs), fitted_rows(sample))
    shared = {name: getattr(options, name) for name in _SHARED_PARAMETERS}
    flat = PCA(count if is_fraction(count) else most, **shared)
    return _on_manifold(record_of(flat.fit(coordinates, sample_weight=weights)), geometry, chart)


def _on_manifold(flat: Record, geometry: Geometry, chart: FrameMap) -> Record:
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
    maps = (
        replace(chart, frame=axes @ chart.frame),
        LinearMap(axes @ linear.mean, np.eye(count, len(axes)), linear.gains),
    )
    reach = None if flat.score_range is None else np.sort(flat.score_range * signs, axis=0)
    return replace(flat, geometry=geometry, maps=maps, mean=chart.base_point, score_range=reach)
