"""The ways to lay a torus on a sphere, and the choice between them by error on the torus."""

import itertools
import math
from dataclasses import dataclass

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.fitting.directions import read_directions, split
from geomstats_pns.fitting.nested_spheres import fit_nested
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.span import find_span
from geomstats_pns.geometry.circle import circle_mean, wrap
from geomstats_pns.geometry.torus import TorusMap, TorusSpheres

CENTERS = ("mean", "gap")
ORDERS = ("widest_last", "widest_first")
MOST_TRIAL_ROWS = 10_000
"""The variants are compared on at most this many rows."""

# Errors, in radians, and gaps that differ by less than this are equal.
_TIE = 1e-7


@dataclass(frozen=True, eq=False)
class Chart:
    """One variant of the map from the torus to the sphere."""

    center: str
    order: str
    torus: TorusMap


@dataclass(frozen=True, eq=False)
class Angles:
    """Checked float64 rows of angles and, if they have any, their positive weights."""

    rows: Array
    weights: np.ndarray | None = None

    def take(self, index: Array) -> "Angles":
        """Return some of the rows."""
        weights = None if self.weights is None else self.weights[backend.to_host(index)]
        return Angles(self.rows[index], weights)

    def average(self, values: Array) -> np.ndarray:
        """Return the weighted mean of a value, or of a row of values, for each row."""
        return np.average(backend.to_host(values), axis=0, weights=self.weights)


def column_centers(angles: Angles, period: float, kind: str) -> tuple[np.ndarray, np.ndarray]:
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
    angles: Angles, period: float, middles: np.ndarray, center: str, order: str
) -> list[Chart]:
    """Return the variants that ``center`` and ``order`` allow; ``"auto"`` allows both."""
    kinds = CENTERS if center == "auto" else (center,)
    orders = ORDERS if order == "auto" else (order,)
    found = {kind: column_centers(angles, period, kind) for kind in kinds}
    charts = []
    for kind, ordering in itertools.product(kinds, orders):
        centers, spreads = found[kind]
        # The paper's last angle, the only one that is not halved, is the map's first.
        ranks = np.argsort(-spreads if ordering == "widest_last" else spreads, kind="stable")
        permutation = np.eye(len(ranks))[:, ranks]
        charts.append(Chart(kind, ordering, TorusMap(period, centers, permutation, middles)))
    return charts


def keeps_angles(torus: TorusMap, angles: Array, precision: float) -> bool:
    """Tell whether every angle keeps half its digits, if its point is rounded to ``precision``.

    A row's longitude lies on a ring whose radius is the product of the cosines of its latitudes.
    """

    def rings(block: Array, _: int) -> Array:
        return backend.norms(torus.forward(block)[:, :2])

    return float(in_blocks(rings, angles, None).min()) >= math.sqrt(precision)


def trial_rows(angles: Angles) -> Angles:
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


def best_chart(charts: list[Chart], angles: Angles, n_components: int, rule: Rule) -> Chart:
    """Return the first variant whose PNS leaves the least error on the torus."""
    n_rows, dim = angles.rows.shape
    if len(charts) == 1 or min(n_rows - 1, dim) <= n_components:
        return charts[0]
    models = (fit_spheres(chart.torus, angles, n_components, rule) for chart in charts)
    errors = np.sqrt([angles.average(model.errors(angles.rows) ** 2) for model in models])
    return charts[int(np.argmax(errors <= errors.min() + _TIE))]


def fit_spheres(torus: TorusMap, angles: Angles, n_components: int, rule: Rule) -> TorusSpheres:
    """Return the first components of PNS through this map."""
    points = split(torus.forward(angles.rows)).weighted(angles.weights)
    data = read_directions(points, torus.n_outputs)
    spheres = fit_nested(data.rows, find_span(data, "auto", n_components), rule).spheres()
    return TorusSpheres(torus, spheres.truncate(n_components))
