"""The ways to lay a torus on a sphere or flat, and the choice between them by error on the torus.

Every sample here has float64 rows, and only rows that have a weight.
"""

import math

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.directions import read_directions, split
from geomstats_pns.fitting.nested_spheres import fit_nested
from geomstats_pns.fitting.pca_solver import with_signs
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.scatter import Scatter
from geomstats_pns.fitting.span import find_span
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.sphere import circle_mean, wrap
from geomstats_pns.spaces.torus.maps import TorusMap, WrappedMap, torus_dist

CENTERS = ("mean", "gap")
ORDERS = ("widest_last", "widest_first")
MOST_TRIAL_ROWS = 10_000
"""The variants are compared on at most this many rows."""
# Errors, in radians, and gaps that differ by less than this are equal.
_TIE = 1e-7
_N_FOLDS = 3
# Fewer rows than this cannot show which model is the better.
_FEWEST_ROWS = 4 * _N_FOLDS
# The lead that nested spheres need, in standard errors.
_LEAD = 2


def column_centers(angles: Sample, period: float, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's centre in its own unit, and its mean squared radians from there."""
    centers, spreads = [], []
    for column in angles.rows.T:
        radians = wrap(column * (math.tau / period))
        centers.append(
            float(circle_mean(radians, angles.weights)[0])
            if kind == "mean"
            else _opposite_gap(radians)
        )
        spreads.append(angles.average(wrap(radians - centers[-1]) ** 2))
    return np.array(centers) * (period / math.tau), np.array(spreads)


def _opposite_gap(radians: Array) -> float:
    """Return the angle opposite the middle of the widest arc without data."""
    ends = gs.sort(radians)
    gaps = backend.to_host(gs.concatenate([ends[1:], ends[:1] + math.tau]) - ends)
    widest = int(np.argmax(gaps >= gaps.max() * (1 - _TIE)))
    return math.remainder(float(ends[widest]) + gaps[widest] / 2 + math.pi, math.tau)


def list_charts(
    angles: Sample, period: float, middles: np.ndarray, center: str, order: str
) -> list[TorusMap]:
    """Return the variants that ``center`` and ``order`` allow; ``"auto"`` allows both."""
    charts = []
    for kind in CENTERS if center == "auto" else (center,):
        centers, spreads = column_centers(angles, period, kind)
        for ordering in ORDERS if order == "auto" else (order,):
            # The paper's last angle, the only one that is not halved, is the map's first.
            ranks = np.argsort(-spreads if ordering == "widest_last" else spreads, kind="stable")
            permutation = np.eye(len(ranks))[:, ranks]
            charts.append(TorusMap(period, centers, permutation, middles, kind, ordering))
    return charts


def keeps_angles(torus: TorusMap, angles: Array, precision: float) -> bool:
    """Tell whether every angle keeps half its digits, if its point is rounded to ``precision``.

    A row's longitude lies on a ring whose radius is the product of the cosines of its latitudes.
    """

    def rings(block: Array, _: int) -> Array:
        return backend.norms(torus.forward(block)[:, :2])

    return float(in_blocks(rings, angles, None).min()) >= math.sqrt(precision)


def trial_rows(angles: Sample) -> Sample:
    """Return a sample that does not depend on the order of the rows."""
    rows = angles.rows
    if len(rows) <= MOST_TRIAL_ROWS:
        return angles
    ranks = np.linspace(0, len(rows) - 1, MOST_TRIAL_ROWS).astype(int)
    return angles.take(order_by_value(rows)[ranks])


def order_by_value(rows: Array) -> Array:
    """Return the order of the rows along a direction in which distinct ones do not tie."""
    direction = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    return backend.argsort(rows @ backend.like(direction, rows))


def best_chart(charts: list[TorusMap], angles: Sample, n_components: int, rule: Rule) -> TorusMap:
    """Return the first variant whose PNS leaves the least error on the torus."""
    (n_rows, dim), counts = angles.rows.shape, range(n_components, n_components + 1)
    if len(charts) == 1 or min(n_rows - 1, dim) <= n_components:
        return charts[0]
    squares = [_sphere_errors(chart, angles, angles.rows, counts, rule) for chart in charts]
    errors = np.sqrt([angles.average(each) for each in squares])
    return charts[int(np.argmax(errors <= errors.min() + _TIE))]


def _sphere_errors(torus: TorusMap, train: Sample, test: Array, counts: range, rule: Rule) -> Array:
    """Fit PNS through a map, and return other rows' squared errors with each count of scores."""
    points = split(torus.forward(train.rows)).weighted(train.weights)
    data = read_directions(points, torus.n_outputs)
    spheres = fit_nested(data.rows, find_span(data, "auto", counts[-1]), rule).spheres()
    scores = spheres.truncate(counts[-1]).forward(torus.forward(test))
    found = (torus.inverse(spheres.truncate(count).inverse(scores[:, :count])) for count in counts)
    errors = [torus_dist(test, each, torus.period) ** 2 for each in found]
    return backend.namespace(test).stack(errors, -1)


def wrapped_axes(wrapped: WrappedMap, angles: Sample) -> tuple[LinearMap, np.ndarray]:
    """Return all the principal axes of the wrapped differences, and the variance along each."""
    offsets = Rows.split(wrapped.forward(angles.rows)).weighted(angles.weights).keep()
    mean = offsets.mean(Block.sum)
    variances, axes = np.linalg.eigh(Scatter(offsets, mean).matrix())
    return LinearMap(mean, with_signs(axes.T[::-1]), np.ones(len(axes))), variances[::-1].clip(0)


def wrapped_errors(wrapped: WrappedMap, linear: LinearMap, rows: Array, counts: range) -> Array:
    """Return the squared errors with each count of scores, by taking one axis off at a time."""
    axes = backend.like(linear.components[: counts[-1]], rows)
    left = wrapped.forward(rows) - backend.like(linear.mean, rows)
    scores, errors = left @ axes.T, []
    left -= scores[:, : counts[0] - 1] @ axes[: counts[0] - 1]
    for count in counts:
        left -= scores[:, count - 1, None] * axes[count - 1]
        errors.append(backend.squared_norms(wrap(left)))
    return backend.namespace(rows).stack(errors, -1)


def spheres_beat_axes(
    torus: TorusMap, wrapped: WrappedMap, angles: Sample, counts: range, rule: Rule
) -> bool:
    """Tell whether PNS has clearly less held-out error than wrapped PCA, over these counts."""
    if len(angles.rows) < _FEWEST_ROWS or not counts:
        return False
    # Folds follow the rows' values, so that the order of the rows does not matter.
    angles = angles.take(order_by_value(wrapped.forward(angles.rows)))
    folds, leads = np.arange(len(angles.rows)) % _N_FOLDS, np.empty(len(angles.rows))
    for fold in range(_N_FOLDS):
        train, test = angles.take(folds != fold), angles.rows[folds == fold]
        flat = wrapped_errors(wrapped, wrapped_axes(wrapped, train)[0], test, counts)
        curved = _sphere_errors(torus, train, test, counts, rule)
        leads[folds == fold] = backend.to_host(flat - curved).sum(1)
    leads *= 1 if angles.weights is None else angles.weights / angles.weights.mean()
    return bool(leads.mean() > _LEAD * leads.std() / math.sqrt(len(leads)) + np.finfo(float).eps)
