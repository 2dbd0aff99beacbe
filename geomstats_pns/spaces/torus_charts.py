"""The ways to lay a torus on a sphere, and the choice between them by error on the torus."""

import itertools
import math
from collections.abc import Callable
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


def column_centers(angles: Array, period: float, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's centre in its own unit, and its mean squared radians from there."""
    centers, spreads = [], []
    for column in angles.T:
        radians = wrap(column * (math.tau / period))
        centers.append(float(circle_mean(radians)[0]) if kind == "mean" else _opposite_gap(radians))
        spreads.append(float((wrap(radians - centers[-1]) ** 2).mean()))
    return np.array(centers) * (period / math.tau), np.array(spreads)


def _opposite_gap(radians: Array) -> float:
    """Return the angle opposite the middle of the widest arc without data."""
    ends = gs.sort(radians)
    gaps = backend.to_host(gs.concatenate([ends[1:], ends[:1] + math.tau]) - ends)
    widest = int(np.argmax(gaps >= gaps.max() * (1 - _TIE)))
    return math.remainder(float(ends[widest]) + gaps[widest] / 2 + math.pi, math.tau)


def list_charts(
    angles: Array, period: float, middles: np.ndarray, center: str, order: str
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


def trial_rows(angles: Array) -> Array:
    """Return a sample that does not depend on the order of the rows."""
    if len(angles) <= MOST_TRIAL_ROWS:
        return angles
    # Evenly spaced ranks along a direction in which distinct rows do not tie.
    direction = backend.like(np.random.default_rng(0).uniform(1, 2, angles.shape[1]), angles)
    ranks = np.linspace(0, len(angles) - 1, MOST_TRIAL_ROWS).astype(int)
    return angles[backend.argsort(angles @ direction)[ranks]]


def best_chart(
    charts: list[Chart], angles: Array, n_components: int, new_rule: Callable[[], Rule]
) -> Chart:
    """Return the first variant whose PNS leaves the least error on the torus."""
    if len(charts) == 1 or min(len(angles) - 1, angles.shape[1]) <= n_components:
        return charts[0]
    errors = np.array([_error(chart.torus, angles, n_components, new_rule()) for chart in charts])
    return charts[int(np.argmax(errors <= errors.min() + _TIE))]


def fit_spheres(torus: TorusMap, angles: Array, n_components: int, rule: Rule) -> TorusSpheres:
    """Return the first components of PNS through this map."""
    data = read_directions(split(torus.forward(angles)), torus.n_outputs)
    spheres = fit_nested(data.rows, find_span(data, "auto", n_components), rule).spheres()
    return TorusSpheres(torus, spheres.truncate(n_components))


def _error(torus: TorusMap, angles: Array, n_components: int, rule: Rule) -> float:
    return math.sqrt((fit_spheres(torus, angles, n_components, rule).errors(angles) ** 2).mean())
