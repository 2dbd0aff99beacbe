"""The first step of composite PNS: nested spheres on each factor."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import fit_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.spheres_fit import fit_pns
from geomstats_pns.spaces.factors import Factors, NumberFactors, ShapeFactors
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.validation import abridged, warn


def fit_factors(
    sample: Sample, n_components: int, settings: PNS, precision: float
) -> tuple[ProductMap, int]:
    """Return the map to every factor's weighted scores, and the most iterations that one took."""
    product: Any = sample.geometry
    parts, weights, n_iter = [], [], 1
    for stack in product.stacks:
        maps, most = _fit_stack(stack, sample, n_components, settings, precision)
        n_scores = sum(each.n_outputs for each in maps) // len(stack.weights)
        parts += maps
        weights.append(stack.weights.repeat(n_scores))
        n_iter = max(n_iter, most)
    joined = ProductMap(tuple(parts), product.columns, product.places, np.concatenate(weights))
    return joined, n_iter


def _fit_stack(
    stack: Factors, sample: Sample, n_components: int, settings: PNS, precision: float
) -> tuple[list[FrozenMap], int]:
    if isinstance(stack, NumberFactors):
        return [stack.chart], 1
    points, n_rows = stack.points(sample.rows), sample.n_rows
    if isinstance(stack, ShapeFactors):
        samples = stack.samples(points, sample.weights)
    elif stack.dim < n_rows:
        return _fit_spheres(stack, points, sample.weights, settings, precision)
    else:
        # A stack holds square bases, which is wasteful where the rows span far fewer dimensions.
        wide = Sphere(stack.dim + 1)
        samples = [wide.sample(each) for each in points.swapaxes(0, 1)]
        if sample.weights is not None:
            samples = [wide.weighted(each, sample.weights) for each in samples]
    # Scores past the span of the rows count only for components past it.
    count = stack.dim if n_components >= n_rows else min(stack.dim, n_rows - 1)
    fits = [fit_pns(each, count, settings, settings.max_iter) for each in samples]
    chains = [ChainMap((*fit.maps[:-1], fit.nested_spheres.truncate(count))) for fit in fits]
    return [*chains], max(fit.n_iter for fit in fits)


def _fit_spheres(
    stack: Factors, points: Array, weights: np.ndarray | None, settings: PNS, precision: float
) -> tuple[list[FrozenMap], int]:
    names = ("subsphere", "alpha", "tol", "max_iter", "random_state")
    rule = Rule(dim=stack.dim, **{name: getattr(settings, name) for name in names})
    with backend.undisturbed():
        fit = fit_stack(sphere.normalize(points).swapaxes(0, 1), weights, rule, precision=precision)
    if not fit.converged.all():
        warn(
            f"The spheres that start at entries {abridged(stack.columns[~fit.converged, 0], 8)} of "
            f"a row did not converge in {settings.max_iter} iterations. Raise max_iter or tol.",
            ConvergenceWarning,
        )
    return [StackedSpheres(fit.basis, fit.radii)], int(fit.n_iter.max())
