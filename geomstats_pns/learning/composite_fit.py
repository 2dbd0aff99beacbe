"""The steps of composite PNS: nested spheres on each factor, and the errors that give shares."""

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Copies, Geometry, Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import fit_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.spheres_fit import fit_pns, settings_of
from geomstats_pns.validation import abridged, warn

# The error is measured after each of the first components, and after any with this share.
_FEWEST_MEASURED, _LEAST_MEASURED_SHARE = 10, 0.01


def fit_factors(sample: Sample, n_components: int, settings: PNS) -> tuple[list[list[Map]], int]:
    """Return the maps to the scores of each stack's copies, and the most iterations of any."""
    fits = [_fit_copies(each, sample, n_components, settings) for each in sample.geometry.factors]
    return [maps for maps, _ in fits], max(n_iter for _, n_iter in fits)


def _fit_copies(
    stack: Copies, sample: Sample, n_components: int, settings: PNS
) -> tuple[list[Map], int]:
    geometry, points, n_rows = stack.geometry, stack.points(sample.rows), sample.n_rows
    if geometry.is_euclidean:
        return geometry.log_maps(geometry.means(points, sample.weights).point), 1
    # A stack holds square bases, which is wasteful where the rows span far fewer dimensions.
    if geometry.is_sphere and geometry.dim < n_rows:
        return _fit_spheres(stack, sample, settings)
    samples = [geometry.sample(each, sample.weights) for each in points.swapaxes(0, 1)]
    # Scores past the span of the rows count only for components past it.
    count = geometry.dim if n_components >= n_rows else min(geometry.dim, n_rows - 1)
    fits = [fit_pns(each, count, settings, settings.max_iter) for each in samples]
    chains = [ChainMap((*fit.charts, fit.nested_spheres.truncate(count))) for fit in fits]
    return [*chains], max(fit.n_iter for fit in fits)


def _fit_spheres(stack: Copies, sample: Sample, settings: PNS) -> tuple[list[Map], int]:
    rule = Rule(dim=stack.geometry.dim, **settings_of(settings))
    points = sphere.normalize(stack.points(sample.rows)).swapaxes(0, 1)
    with backend.undisturbed():
        fit = fit_stack(points, sample.weights, rule, precision=sample.precision)
    if not fit.converged.all():
        warn(
            f"The spheres that start at entries {abridged(stack.columns[~fit.converged, 0], 8)} of "
            f"a row did not converge in {settings.max_iter} iterations. Raise max_iter or tol.",
            ConvergenceWarning,
        )
    return [StackedSpheres(fit.basis, fit.radii)], int(fit.n_iter.max())


def composite_errors(record: Record, sample: Sample, joined: Array) -> np.ndarray:
    """Return the root mean squared geodesic error with 1, 2, ... components.

    ``joined`` holds the factors' weighted scores. Among the minor components, the error is measured
    each time that their count doubles. In between, it falls in step with the variance of the
    scores, as it would exactly on a flat space.
    """
    shares, linear, count = record.variances.score_shares, record.linear, record.n_outputs
    n_major = max(_FEWEST_MEASURED, np.count_nonzero(shares >= _LEAST_MEASURED_SHARE))
    counts = np.unique(
        np.r_[1:n_major, n_major * 2 ** np.arange(count.bit_length())].clip(max=count)
    )
    factors = record.part(ProductMap)
    owners = {at: each.geometry for each in record.geometry.factors for at in each.columns[:, 0]}

    def squared_errors(block: np.ndarray, first_row: int) -> np.ndarray:
        rows = backend.to_host(sample.rows[first_row : first_row + len(block)])
        scores, misses, found = linear.forward(block), block - linear.mean, []
        for first, end in zip([0, *counts], counts, strict=False):
            misses -= scores[:, first:end] @ linear.components[first:end]
            found.append(_squared_distances(factors, owners, rows, block, misses))
        return np.column_stack(found)

    squares = in_blocks(squared_errors, backend.to_host(joined), len(counts))
    measured, explained = np.average(squares, 0, sample.weights), shares[:count].cumsum()
    return np.sqrt(np.interp(explained, explained[counts - 1], measured))


def _squared_distances(
    factors: ProductMap,
    owners: dict[int, Geometry],
    rows: np.ndarray,
    joined: np.ndarray,
    misses: np.ndarray,
) -> np.ndarray:
    """Return how far the rows lie from the points whose scores fall short by ``misses``.

    ``owners`` has the geometry of each factor, by its first column.
    """
    total = np.zeros(len(rows))
    for part, inputs, outputs in factors.spans():
        given, missed, weights = joined[:, outputs], misses[:, outputs], factors.weights[outputs]
        if isinstance(part, StackedSpheres):
            weights = weights[:: part.nested.n_scores]
            total += _stacked_angles(part, weights, given, missed) ** 2 @ weights**2
        elif isinstance(part, ChainMap):
            columns = factors.columns[inputs]
            pair = rows[:, columns], part.inverse((given - missed) / weights)
            total += (weights[0] * owners[columns[0]].distance(*pair)) ** 2
        else:
            total += backend.squared_norms(missed)
    return total


def _stacked_angles(
    spheres: StackedSpheres, weights: np.ndarray, given: np.ndarray, missed: np.ndarray
) -> np.ndarray:
    """Return the angles on each sphere, by the haversine formula from the circle up.

    It works on differences, so float32 is accurate for angles of any size, and far quicker.
    """
    lengths = spheres.nested.scales[:, 0] * weights[:, None]
    n_levels = lengths.shape[1]

    def angles(scores: np.ndarray, level: int) -> np.ndarray:
        return (scores[:, level::n_levels] / lengths[:, level]).astype(np.float32)

    haversines = np.sin(angles(missed, 0) / 2) ** 2
    for level in range(1, n_levels):
        polar = angles(given, level) + spheres.radii[:, level - 1].astype(np.float32)
        gaps = angles(missed, level)
        haversines = np.sin(gaps / 2) ** 2 + np.sin(polar) * np.sin(polar - gaps) * haversines
    return 2 * np.arcsin(np.sqrt(haversines.clip(0, 1)))
