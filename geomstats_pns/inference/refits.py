"""Fitting a model again to each resample: PNS as one stack, any other in a loop."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.core.record import Record, record_of
from geomstats_pns.fitting.rows import CACHED_ENTRIES
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import fit_stack, mean_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.linear import LinearMap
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


class Refits(NamedTuple):
    """The fit to all rows, and then one to each resample. Each field has an entry per fit."""

    means: np.ndarray
    """Flat rows."""
    shares: np.ndarray
    """For a mean alone, its Fréchet variance."""
    radii: np.ndarray
    axes: np.ndarray
    """Unit vectors, shape ``[n_fits, n_axes, width]``, on the side of the first fit's."""
    cosines: np.ndarray
    """Of the angle between each mode and the first fit's."""
    maps: Any
    """The chain from a flat row to its scores."""


def refit(model: Any, X: Any, resamples: Resamples) -> Refits:
    """Fit a model to each resample of the rows that it was fitted to."""
    record = record_of(model)
    n_bytes = 24 * resamples.count * record.geometry.width * (count_modes(record) + 2)
    check_memory(n_bytes, "Keeping these resamples", "Lower n_resamples or n_components.")
    with held_warnings() as held, backend.undisturbed():
        pieces = list((_stacked if isinstance(model, PNS) else _looped)(model, X, resamples))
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


def _stacked(model: PNS, X: Any, resamples: Resamples) -> Iterator[Refits]:
    """Work in the span of the unit rows. Shapes keep the alignment of the fit to all rows."""
    record, is_kept = record_of(model), resamples.weights > 0
    to_sphere, count = record.maps[:-1], count_modes(record)
    frame, points = _in_span(record, host_rows(record, X)[is_kept])
    width, precision = frame.shape[1], backend.finfo(record.geometry.read(X)).eps
    span = LinearMap(np.zeros(len(frame)), frame.T, np.ones(width))
    rule = Rule(_kinds(record, width - 1), width - 1, model.alpha, model.tol, model.max_iter, 0)
    radii = np.append(record.nested_spheres.radii, np.full(width, math.pi / 2))[: width - 2]
    estimate = NestedSpheres(np.eye(width), radii, count)
    modes = _directions(estimate.basis[None], estimate.mean)

    def collect(basis: np.ndarray, radii: np.ndarray, shares: np.ndarray, maps: Any) -> Refits:
        cosines = np.vecdot(_directions(basis, estimate.mean), modes)
        means = basis[..., 0]
        for level, radius in enumerate(radii.T[..., None]):
            means = np.sin(radius) * means + np.cos(radius) * basis[..., level + 2]
        # The sphere of radius r about v is that of radius pi - r about -v.
        sides = np.copysign(1, cosines[:, 1:])
        radii = np.where(sides > 0, radii[:, :MOST_MODES], math.pi - radii[:, :MOST_MODES])
        axes = record.posed(basis.mT[:, 2 : MOST_MODES + 2] * sides[..., None] @ frame.T)
        means = backward_through(to_sphere, means @ frame.T)
        return Refits(means, shares, radii, axes, abs(cosines[:, :count]), maps)

    def shares_on_sphere(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        frechet = mean_stack(points, weights).variance[:, None]
        return -np.diff(errors, prepend=frechet) / np.where(frechet > 0, frechet, np.inf)

    shares, weights = record.variances.shares[None, :count], resamples.weights[None, is_kept]
    yield collect(estimate.basis[None], radii[None], shares, [record.maps])
    # Shapes and angles have their own distance. A resample moves a share as it does on the sphere.
    angles = 2 * np.arcsin(np.sqrt(estimate.squared_chords(points, count).clip(0, 4)) / 2)
    shift = shares - shares_on_sphere(weights @ angles**2 / weights.sum(), weights)
    for piece in resamples.in_pieces(CACHED_ENTRIES // max(len(is_kept), width**2 // 16) + 1):
        weights = piece[:, is_kept]
        stack = fit_stack(
            points, weights, rule, n_errors=count, pca_dim=model.pca_dim, precision=precision
        )
        fits = [NestedSpheres(*each, count) for each in zip(stack.basis, stack.radii, strict=True)]
        if width > 2 * MOST_MODES:
            fits = [fit.truncate(count) for fit in fits]
        shares = shift + shares_on_sphere(stack.squared_errors, weights)
        yield collect(stack.basis, stack.radii, shares, [(*to_sphere, span, fit) for fit in fits])


def _in_span(record: Record, rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return columns that span the unit rows, the fit's basis first, and the rows along them."""
    assert record.levels is not None
    points = forward_through(record.maps[:-1], rows)
    frame = record.nested_spheres.basis[:, : max(record.levels.n_filled, 2)]
    if record.levels.left_out:
        check_memory(32 * math.prod(points.shape), "The span of these rows", "Use fewer rows.")
        dense = points.toarray() if sparse.issparse(points) else points
        whole = np.linalg.qr(np.hstack([frame, dense.T]))[0]
        frame = np.hstack([frame, whole[:, frame.shape[1] :]])
    return frame, sphere.normalize(points @ frame)


def host_rows(record: Record, X: Any) -> Any:
    """Return the training rows as checked, flat float64 rows on the host. Sparse ones stay so."""
    rows = record.geometry.read(X)
    rows = rows if sparse.issparse(rows) else backend.to_host(rows)
    return record.geometry.check(rows.astype(np.float64), 0)


def _directions(basis: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Return the unit vectors along which the leading scores of each fit grow at a point."""
    columns = basis.mT[:, : MOST_MODES + 2]
    z = (columns @ point)[..., None]
    inner = np.cumsum(z * columns, axis=1)[:, :-1]
    inner_squares = np.cumsum(z * z, axis=1)[:, :-1]
    directions = z[:, 1:] * inner - inner_squares * columns[:, 1:]
    return sphere.normalize(directions)


def _looped(model: Any, X: Any, resamples: Resamples) -> Iterator[Refits]:
    """Call ``fit`` with each resample's weights, and with the choices of the fit to all rows."""
    record, copy = record_of(model), clone(model)
    geometry, count = record.geometry, count_modes(record)
    chosen = {name: value for name, value in record.chosen.items() if value is not None}
    held = chosen | {"n_components": count, "method": getattr(model, "method_", None)}
    held["robust"] = False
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

    def collect(fit: Record) -> Refits:
        axes = modes_of(fit)
        cosines = np.vecdot(axes, modes)
        axes *= np.copysign(1, cosines)[:, None]
        shares = (
            fit.variances.shares[None, :count] if count else np.array([[fit.variances.frechet]])
        )
        radii = np.empty((1, 0))
        return Refits(mean_of(fit), shares, radii, axes[None], abs(cosines[None]), [fit.maps])

    mean = mean_of(record)
    modes = modes_of(record)
    yield collect(record)
    for (weights,) in resamples.in_pieces(1):
        yield collect(record_of(copy.fit(X, sample_weight=weights + _TRACE * resamples.weights)))
