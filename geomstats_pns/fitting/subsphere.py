"""The least-squares subsphere of one level: a race of descents from a few starts."""

import math
from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting.algebraic import Chart
from geomstats_pns.fitting.cost import ROUNDING, evaluate
from geomstats_pns.fitting.descent import MESH, N_MESH_STARTS, Descent, race
from geomstats_pns.fitting.level import Level

# A start is worth a look if its algebraic cost is within this factor of the lowest.
_CONTENDER = 6.0
# Past this ratio of cost to squared radius, the algebraic fit no longer finds every basin.
_DIFFUSE = 0.03
# A sample cannot rank starts whose costs are within this factor.
_SAMPLING_NOISE = 1.15
# Below this cost, rounding spoils the Hessian.
_LEAST_NEWTON_COST = 1e-9
# Few rows can leave many minima. Then Dask takes the same path as memory, to end in the same one.
_LEAST_NEWTON_ROWS = 10_000
# Rival basins come from rows near the axis, which are rare in higher dimensions.
_MOST_MESHED_DIM = 5


@dataclass(frozen=True, eq=False)
class Subsphere:
    """The points at angle ``radius`` from ``axis``; ``cost`` is the mean squared residual."""

    dim: int
    """Dimension of the sphere that it lies in."""
    is_small: bool
    axis: np.ndarray
    radius: float
    cost: float
    n_iter: int
    converged: bool


class _Run(Descent):
    radius: float

    def __init__(self, chart: Chart, start: np.ndarray, tol: float) -> None:
        super().__init__(start, chart.values, tol)
        self.chart = chart

    def result(self) -> Subsphere:
        (axis,), _ = _axes(self.best[None] @ self.chart.directions)
        radius = self.radius
        if radius > math.pi / 2:
            axis, radius = -axis, math.pi - radius
        dim, is_small = len(self.point) - 1, self.chart.is_small
        return Subsphere(dim, is_small, axis, radius, self.cost, self.n_iter, self.converged)


def fit_subspheres(level: Level, kinds: list[bool], tol: float, max_iter: int) -> list[Subsphere]:
    """Return the best subsphere of each kind, small or not. All share each pass over the rows."""
    charts = [level.chart(is_small) for is_small in kinds]
    fields = [[_Run(chart, start, tol) for start in _starts(level, chart)] for chart in charts]
    return [run.result() for run in race(fields, lambda runs: _advance(level, runs), max_iter)]


def _axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return unit axes on the pole's side, where small angles are exact, and the divisors used."""
    lengths = np.copysign(np.sqrt(np.vecdot(vectors, vectors)), vectors[:, 0])[:, None]
    return vectors / lengths, lengths


def _starts(level: Level, chart: Chart) -> np.ndarray:
    values = chart.values
    if values[1] > _CONTENDER * values[0]:
        return np.eye(1, len(values))
    starts = np.eye(3, len(values))
    # A small sphere can also ring the data's centre, which need not be among the softest three.
    ring = np.concatenate([[0, 0], chart.ring[2:]])
    if chart.is_small and ring @ ring > 1e-12:
        starts[2] = ring / math.sqrt(ring @ ring)
    if values[0] <= _DIFFUSE * (level.spread if chart.is_small else 1.0):
        return starts[:2]
    if level.dim > _MOST_MESHED_DIM:
        return starts

    mesh = MESH @ starts
    mesh = mesh[mesh**2 @ values <= _CONTENDER * values[0]]
    sample = level.sample()
    mesh, costs = _ranked(sample, chart, mesh)
    tied = mesh[costs <= _SAMPLING_NOISE * costs[0]]
    if sample is not level and len(tied) > N_MESH_STARTS:
        mesh, _ = _ranked(level, chart, tied)
    return np.concatenate([starts, mesh[:N_MESH_STARTS]])


def _ranked(level: Level, chart: Chart, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and their costs, cheapest first."""
    axes, _ = _axes(starts @ chart.directions)
    costs = evaluate(level, axes, np.full(len(starts), chart.is_small)).costs
    order = np.argsort(costs)
    return starts[order], costs[order]


def _advance(level: Level, runs: list[_Run]) -> None:
    axes, lengths = _axes(np.array([run.trial @ run.chart.directions for run in runs]))
    is_small = np.array([run.chart.is_small for run in runs])
    # Newton's method takes half the passes and more arithmetic, which suits distant rows.
    is_distant = level.rows.is_lazy and level.rows.n_rows > _LEAST_NEWTON_ROWS
    is_newton = is_distant and runs[0].chart.values[0] > _LEAST_NEWTON_COST
    found = evaluate(level, axes, is_small, 2 if is_newton else 1)
    for index, run in enumerate(runs):
        cost, radius, hessian = float(found.costs[index]), float(found.radii[index]), None
        directions, length = run.chart.directions, lengths[index]
        gradient = directions @ found.gradients[index] / length
        if found.hessians is not None:
            hessian = directions @ found.hessians[index] @ directions.T / length**2
            # The length that each axis is divided by changes too.
            stretch = gradient[:, None] * (directions @ axes[index] / length)
            hessian = hessian - stretch - stretch.T
        error = ROUNDING * radius
        if run.update(cost, gradient, error * (2 * math.sqrt(cost) + error), hessian):
            run.radius = radius
