"""Fitting a model again to each resample: PNS as one stack, any other in a loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry, Learner, Maps
from geomstats_pns.core.models import joined, record_of
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import CACHED_ENTRIES
from geomstats_pns.fitting.rules import EVIDENCE, Rule
from geomstats_pns.fitting.stacks import fit_stack, mean_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import backward_through, forward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.inference.resamples import Resamples
from geomstats_pns.learning.pns import PNS
from geomstats_pns.validation import check_memory, held_warnings, warn

MOST_MODES = 10
"""So many components, and as many levels from the circle up, are followed."""
# A row that was not drawn keeps this share of its weight, so that every component still exists.
_TRACE = 1e-12
# A mode's direction is that of a step of so many standard deviations.
_STEP = 1e-3
# Chance gives a bend with a lower p-value too seldom to matter, and testing it again takes time.
_BEYOND_DOUBT = 1e-3


@dataclass(frozen=True, eq=False)
class Source:
    """The user's data, and the adapters that come before the estimator, if any do."""

    geometry: Geometry
    adapters: Maps
    """What takes the user's rows to the estimator's."""
    rows: Any
    """Flat, unchecked and on the host. Sparse rows stay so."""
    adapted: Any
    """What the estimator was fitted to."""

    @classmethod
    def of(cls, steps: list[Any], X: Any, adapted: Any) -> Source:
        """Read ``X`` as the first of the fitted steps did."""
        record = joined([record_of(step) for step in steps])
        rows = record.geometry.read(X)
        rows = rows if sparse.issparse(rows) else backend.to_host(rows)
        adapters = record.charts[: len(steps) - 1]
        return cls(record.geometry, adapters, rows.astype(np.float64), adapted)

    def checked(self, index: np.ndarray) -> Any:
        """Return some of the rows, with any gaps filled."""
        return self.geometry.check(self.rows[index], 0)

    def route(self, weights: np.ndarray, onward: Maps = ()) -> Route:
        """Return the way through the adapters and then these charts of the estimator."""
        maps, is_kept = (*self.adapters, *onward), weights > 0
        learner = self.geometry.learner(maps, self.rows[is_kept]) if maps else None
        return Route(maps, is_kept, learner)


@dataclass(frozen=True, eq=False)
class Route:
    """The maps that all the rows gave, and how to learn them again where that matters."""

    maps: Maps
    is_kept: np.ndarray
    """Which rows are in any resample."""
    learner: Learner | None

    def of_resample(self, weights: np.ndarray) -> Maps:
        """Return the maps that suit these weights, one for each of the user's rows."""
        return self.maps if self.learner is None else self.learner(weights[self.is_kept])

    def back(self, chains: list[Maps], points: np.ndarray) -> np.ndarray:
        """Return a point for each resample as one of the user's rows, by that resample's maps."""
        if self.learner is None:
            return backward_through(self.maps, points)
        return np.array([backward_through(*each) for each in zip(chains, points, strict=True)])


class Refits(NamedTuple):
    """The fit to all rows, and then one to each resample. Each field has an entry per fit."""

    means: np.ndarray
    """The user's flat rows."""
    shares: np.ndarray
    """For a mean alone, its Fréchet variance."""
    radii: np.ndarray
    axes: np.ndarray
    """Unit vectors, shape ``[n_fits, n_axes, width]``, on the side of the first fit's."""
    cosines: np.ndarray
    """Of the angle between each mode and the first fit's."""
    maps: Any
    """The chain from such a row to its scores."""


def refit(model: Any, source: Source, resamples: Resamples) -> Refits:
    """Fit a model to each resample of the rows that it was fitted to."""
    record = record_of(model)
    n_bytes = 24 * resamples.count * record.geometry.width * (count_modes(record) + 2)
    check_memory(n_bytes, "Keeping these resamples", "Lower n_resamples or n_components.")
    with held_warnings() as held, backend.undisturbed():
        fits = _stacked if isinstance(model, PNS) else _looped
        pieces = list(fits(model, source, resamples))
    for message, category in held.items():
        if category is ConvergenceWarning:
            warn(f"In some resamples: {message}", category)
            break
    *arrays, maps = zip(*pieces, strict=True)
    return Refits._make([*map(np.concatenate, arrays), [each for piece in maps for each in piece]])


def count_modes(record: Record) -> int:
    """Return how many components are followed: the leading ones that have any variance."""
    variances = record.variances.of_scores[: record.n_outputs if record.maps else 0]
    return min(int((variances > 1e-20 * variances.sum()).sum()), MOST_MODES)


def _kinds(record: Record, dim: int) -> list[str]:
    """Return the kind of subsphere that each level took, from the top down."""
    is_small = np.zeros(dim - 1, dtype=bool)
    assert record.levels is not None
    is_small[dim - 1 - len(record.levels.is_small) :] = record.levels.is_small
    return ["small" if each else "great" for each in is_small]


def _stacked(model: PNS, source: Source, resamples: Resamples) -> Iterator[Refits]:
    """Work in the span of the unit rows, which each resample's own maps may move."""
    record = record_of(model)
    route = source.route(resamples.weights, record.charts)
    rows, count = source.rows[route.is_kept], count_modes(record)
    unit_rows = forward_through(route.maps, source.checked(route.is_kept))
    span = _span(record, unit_rows)
    frame = span if route.learner is None else _extended(span, unit_rows)
    points = sphere.normalize(unit_rows @ frame)
    width, n_levels = frame.shape[1], min(span.shape[1] - 2, MOST_MODES)
    precision = backend.finfo(record.geometry.read(source.adapted)).eps
    rule = _resample_rule(model, width - 1)
    radii = np.append(record.nested_spheres.radii, np.full(width, math.pi / 2))[: width - 2]
    estimate = NestedSpheres(np.eye(width), radii, count)
    modes = _directions(estimate.basis[None], estimate.mean)

    def collect(
        basis: np.ndarray, radii: np.ndarray, shares: np.ndarray, frames: np.ndarray, chains: list
    ) -> Refits:
        frames = np.broadcast_to(frames, (len(basis), *frame.shape))
        fits = [_in_frame(*each, count) for each in zip(frames, basis, radii, strict=True)]
        maps = [(*chain, fit) for chain, fit in zip(chains, fits, strict=True)]
        cosines = np.vecdot(_directions(basis, estimate.mean), modes)
        means = basis[..., 0]
        for level, radius in enumerate(radii.T[..., None]):
            means = np.sin(radius) * means + np.cos(radius) * basis[..., level + 2]
        means = route.back(chains, (frames @ means[..., None])[..., 0])
        # The sphere of radius r about v is that of radius pi - r about -v.
        sides = np.copysign(1, cosines[:, 1 : n_levels + 1])
        radii = np.where(sides > 0, radii[:, :n_levels], math.pi - radii[:, :n_levels])
        axes = record.posed(basis.mT[:, 2 : n_levels + 2] * sides[..., None] @ frames.mT)
        return Refits(means, shares, radii, axes, abs(cosines[:, :count]), maps)

    shares, weights = record.variances.shares[None, :count], resamples.weights[None, route.is_kept]
    yield collect(estimate.basis[None], radii[None], shares, frame, [route.maps])
    # Shapes and angles have their own distance. A resample moves a share as it does on the sphere.
    angles = 2 * np.arcsin(np.sqrt(estimate.squared_chords(points, count).clip(0, 4)) / 2)
    shift = shares - _shares_on_sphere(points, weights, weights @ angles**2 / weights.sum())
    # The arrays of a piece stay in cache, and rows that move take room of their own.
    n_numbers = width**2 if route.learner is None else unit_rows.size + frame.size
    size, frames = CACHED_ENTRIES // max(len(route.is_kept), n_numbers // 16) + 1, frame
    for piece in resamples.in_pieces(size):
        weights, chains = piece[:, route.is_kept], [route.of_resample(each) for each in piece]
        if route.learner is not None:
            unit_rows = np.array([forward_through(chain, rows) for chain in chains])
            frames = _extended(span, unit_rows)
            points = sphere.normalize(unit_rows @ frames)
        stack = fit_stack(
            points, weights, rule, n_errors=count, pca_dim=model.pca_dim, precision=precision
        )
        shares = shift + _shares_on_sphere(points, weights, stack.squared_errors)
        yield collect(stack.basis, stack.radii, shares, frames, chains)


def _resample_rule(model: PNS, dim: int) -> Rule:
    """Keep the kinds of the fit. But the default rule takes some small spheres by chance."""
    record = record_of(model)
    rule = Rule(_kinds(record, dim), dim, model.alpha, model.tol, model.max_iter, 0)
    if isinstance(model.subsphere, str) and model.subsphere == "auto":
        assert record.levels is not None
        p_values = record.levels.evidence[:, EVIDENCE.index("p_likelihood_ratio")]
        is_in_doubt = record.levels.is_small & (p_values > _BEYOND_DOUBT)
        # The last level steps down from the 2-sphere.
        rule.retest(2 + np.flatnonzero(is_in_doubt[::-1]))
    return rule


def _shares_on_sphere(points: np.ndarray, weights: np.ndarray, errors: np.ndarray) -> np.ndarray:
    frechet = mean_stack(points, weights).variance[:, None]
    # Copies of one row leave only rounding to share out.
    return -np.diff(errors, prepend=frechet) / np.where(frechet > LEAST_SPREAD**2, frechet, np.inf)


def _span(record: Record, unit_rows: Any) -> np.ndarray:
    """Return columns that span the unit rows, the fit's basis first."""
    assert record.levels is not None
    frame = record.nested_spheres.basis[:, : max(record.levels.n_filled, 2)]
    if not record.levels.left_out:
        return frame
    check_memory(32 * math.prod(unit_rows.shape), "The span of these rows", "Use fewer rows.")
    return _extended(frame, unit_rows.toarray() if sparse.issparse(unit_rows) else unit_rows)


def _extended(frame: np.ndarray, unit_rows: np.ndarray) -> np.ndarray:
    """Return the columns of a frame, then more that span the rows, for one data set or a stack."""
    frames = np.broadcast_to(frame, (*unit_rows.shape[:-2], *frame.shape))
    whole = np.linalg.qr(np.concatenate([frames, unit_rows.mT], axis=-1))[0]
    whole[..., : frame.shape[1]] = frame
    return whole


def _in_frame(frame: np.ndarray, basis: np.ndarray, radii: np.ndarray, count: int) -> NestedSpheres:
    """Return the leading components of a fit to coordinates in a frame, as a map of unit rows."""
    fit = NestedSpheres(basis, radii, count).truncate(count)
    return NestedSpheres(frame @ fit.basis, fit.radii, count)


def _directions(basis: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Return the unit vectors along which the leading scores of each fit grow at a point."""
    columns = basis.mT[:, : MOST_MODES + 2]
    z = (columns @ point)[..., None]
    inner = np.cumsum(z * columns, axis=1)[:, :-1]
    inner_squares = np.cumsum(z * z, axis=1)[:, :-1]
    directions = z[:, 1:] * inner - inner_squares * columns[:, 1:]
    return sphere.normalize(directions)


def _looped(model: Any, source: Source, resamples: Resamples) -> Iterator[Refits]:
    """Call ``fit`` with each resample's weights, and with the choices of the fit to all rows."""
    record, copy = record_of(model), clone(model)
    geometry, count = record.geometry, count_modes(record)
    route = source.route(resamples.weights)
    chosen = {name: getattr(model, f"{name}_", None) for name in ("method", "center", "order")}
    held = {name: value for name, value in chosen.items() if value is not None}
    held |= {"n_components": count, "robust": False}
    if record.levels is not None:
        held["subsphere"] = _kinds(record, record.levels.dim)
    copy.set_params(**{name: held[name] for name in held.keys() & copy.get_params().keys()})

    def mean_of(fit: Record) -> np.ndarray:
        return fit.inverse(np.zeros((1, fit.n_outputs))) if count else np.array([fit.mean])

    def modes_of(fit: Record) -> np.ndarray:
        if not count:
            return geometry.log(mean, mean[0])[:0]
        steps = _STEP * np.diag(record.score_spreads)[:count, : fit.n_outputs]
        ends = fit.inverse(fit.forward(mean) + np.concatenate([steps, -steps]))
        logs = backend.to_host(geometry.log(ends, mean[0]))
        return sphere.normalize(logs[:count] - logs[count:])

    def collect(fit: Record, chain: Maps) -> Refits:
        axes = modes_of(fit)
        cosines = np.vecdot(axes, modes)
        axes *= np.copysign(1, cosines)[:, None]
        shares = (
            fit.variances.shares[None, :count] if count else np.array([[fit.variances.frechet]])
        )
        means, radii = backward_through(chain, mean_of(fit)), np.empty((1, 0))
        return Refits(means, shares, radii, axes[None], abs(cosines[None]), [(*chain, *fit.maps)])

    mean = mean_of(record)
    modes = modes_of(record)
    yield collect(record, route.maps)
    for (weights,) in resamples.in_pieces(1):
        chain = route.of_resample(weights)
        adapted = source.adapted if route.learner is None else forward_through(chain, source.rows)
        copy.fit(adapted, sample_weight=weights + _TRACE * resamples.weights)
        yield collect(record_of(copy), chain)
