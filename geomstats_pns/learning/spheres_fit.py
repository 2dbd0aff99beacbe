"""From a sample to the record of nested spheres: the estimators' one way into those solvers."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry, Maps, Sample
from geomstats_pns.core.record import Levels, Record, Variances
from geomstats_pns.fitting.geodesics import fit_geodesics
from geomstats_pns.fitting.multistart import Status
from geomstats_pns.fitting.nested_spheres import fit_nested
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.scores import Spread
from geomstats_pns.fitting.span import find_span
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.reducer import chosen_components
from geomstats_pns.validation import abridged, check_integer, warn

TOL = 1e-7
MAX_ITER = 200
# The variance is flat at the mean: a gradient of this share of the spread leaves 4e-4 of it.
_ROUGH = 0.02
_PIECE_ENTRIES, _FEWEST_ROWS = 2**15, 128


class NestedOptions(Protocol):
    """The parameters that every PNS estimator has."""

    subsphere: Any
    alpha: float
    pca_dim: Any
    tol: float
    random_state: Any
    verbose: bool


def settings_of(model: Any) -> dict[str, Any]:
    """Return the parameters of a rule, from an estimator that fits PNS as one of its steps."""
    names = ("subsphere", "alpha", "tol", "max_iter", "random_state")
    return {name: getattr(model, name) for name in names}


def fit_pns(
    sample: Sample, n_scores: int, options: NestedOptions, max_iter: int, cap_name: str = "max_iter"
) -> Record:
    """Fit from the top down, and store at least ``n_scores`` levels."""
    data = sample.unit
    check_integer(cap_name, max_iter, 1)
    rule = Rule(
        options.subsphere, data.dim, options.alpha, options.tol, max_iter, options.random_state
    )
    with backend.undisturbed():
        span = find_span(data, options.pca_dim, n_scores)
        fit = fit_nested(
            data.rows, span, rule, n_scores, _with_progress_bar if options.verbose else iter
        )
    levels = Levels.of(fit, span, data.dim)
    warn_unconverged(levels.unconverged, max_iter, cap_name)
    n_iter = int(levels.n_iter.max(initial=1))
    return _record(sample, fit.spheres(), fit.spread.only(), n_scores, n_iter, levels)


def fit_pga(
    sample: Sample, base_point: np.ndarray, n_scores: int, pca_dim: Any, tol: float, max_iter: int
) -> Record:
    """Fit great spheres through a unit vector, from the bottom up."""
    data = sample.unit
    with backend.undisturbed():
        span = find_span(data, pca_dim, n_scores, base_point)
        spheres, spread, runs = fit_geodesics(data.rows, span, n_scores, tol, max_iter)
    if failed := [index + 1 for index, run in enumerate(runs) if run.status != Status.CONVERGED]:
        warn(
            f"Geodesic(s) {failed} did not converge in {max_iter} iterations. "
            "Raise max_iter or tol.",
            ConvergenceWarning,
        )
    n_iter = max((run.n_iter.item() for run in runs), default=1)
    return _record(sample, spheres, spread, n_scores, n_iter, None)


def keep_scores(record: Record, n_components: Any, most: int) -> Record:
    """Return the record whose last map gives the scores that ``n_components`` asks for."""
    count = chosen_components(n_components, most, record.variances.shares)
    return replace(record, reduction=record.nested_spheres.truncate(count))


def warn_unconverged(dims: list[int], max_iter: int, cap_name: str) -> None:
    """Warn once about the levels, if any, whose solver ran out of iterations."""
    if dims:
        where = abridged([f"S^{dim}" for dim in dims], 8)
        warn(
            f"The subsphere of {where} did not converge in {max_iter} iterations. "
            f"Raise {cap_name} or tol.",
            ConvergenceWarning,
        )


def _record(
    sample: Sample,
    spheres: NestedSpheres,
    spread: Spread,
    n_scores: int,
    n_iter: int,
    levels: Levels | None,
) -> Record:
    errors = training_errors(sample, spheres, spread.squared_errors[:n_scores])
    frechet = frechet_variance(sample, spread.variances.sum() + spread.left_out)
    radius = sample.geometry.sphere_radius
    spheres = replace(spheres, sphere_radius=radius)
    return Record(
        sample.geometry,
        sample.charts,
        spheres,
        n_samples=sample.n_rows,
        n_iter=n_iter,
        variances=Variances(radius**2 * spread.variances, spread.shares, errors, frechet),
        spheres=spheres,
        levels=levels,
    )


def _with_progress_bar(dims: range) -> Iterable[int]:
    from tqdm.auto import tqdm

    return tqdm(dims, desc="Fitting nested spheres", unit="level")


def frechet_variance(sample: Sample, score_variance: float) -> float:
    """Return the Fréchet variance, given the summed variance of the scores for its scale."""
    if not score_variance:
        return 0.0
    # Diffuse rows flatten the whole cost, so there a small gradient says less.
    tol = _ROUGH * math.sqrt(score_variance) / (1 + score_variance) ** 2
    with backend.undisturbed():
        return float(sample.geometry.mean(sample, tol=tol).variance)


def training_errors(sample: Sample, spheres: NestedSpheres, on_sphere: np.ndarray) -> np.ndarray:
    """Return the RMS error of 1, 2, ... components, in the data's own geometry.

    ``on_sphere`` holds the mean squared errors of the unit rows, which the solver has measured.
    """
    if sample.geometry.is_sphere:
        return np.sqrt(on_sphere)
    rows = sample.unit.rows
    return np.sqrt(rows.mean(_summed, sample.geometry, sample.charts, spheres, len(on_sphere)))


def _summed(
    block: Block, geometry: Geometry, charts: Maps, spheres: NestedSpheres, count: int
) -> np.ndarray:
    sums, (n_rows, width) = np.zeros(count), block.points.shape
    for rows in gen_batches(n_rows, max(_PIECE_ENTRIES // width, _FEWEST_ROWS)):
        part = block.take(rows)
        points = (
            part.points.toarray() if sparse.issparse(part.points) else backend.to_host(part.points)
        )
        sums += part.sum(geometry.nested_errors(points, charts, spheres, count))
    return sums
