"""The least-squares subspheres of a level: the problem, and where to start on it.

With ``a`` a point's angle from the axis, ``e = a - radius`` and ``u`` its unit direction from the
axis, the cost is ``mean(e**2)`` and half its gradient is ``-mean(e u)``. A small sphere has
``radius = mean(a)``.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geomstats_pns.fitting import losses
from geomstats_pns.fitting.bfgs import Evaluation
from geomstats_pns.fitting.level import Chart, Level
from geomstats_pns.fitting.multistart import (
    MESH,
    N_MESH_STARTS,
    cheapest,
    minimise,
    quadratic_curvatures,
)
from geomstats_pns.fitting.rounding import HALF_DIGITS, ROUNDING, TINY
from geomstats_pns.fitting.rows import Block, Rows

# A second start is worth a look if its algebraic cost exceeds the lowest by up to this many times.
_CONTENDER = 5.0
# Past this ratio of cost to squared radius, the algebraic fit no longer finds every basin.
_DIFFUSE = 0.03
# Rival basins come from rows near the axis, which are rare in higher dimensions.
_MOST_MESHED_DIM = 5
# Starts are first ranked on so many rows, which cannot tell costs apart within this factor.
_SAMPLE_ROWS, _SAMPLING_NOISE = 2048, 1.15


class Subspheres(NamedTuple):
    """For each entry, the points at angle ``radius`` from ``axis``."""

    axis: np.ndarray
    radius: np.ndarray
    cost: np.ndarray
    """The mean squared residual."""
    n_iter: np.ndarray
    status: np.ndarray


@dataclass(eq=False, slots=True)
class SubsphereProblems:
    """For each problem: an entry of the level's stack, a kind of subsphere, and its chart."""

    level: Level
    entries: np.ndarray
    is_small: np.ndarray
    """A column."""
    values: np.ndarray
    directions: np.ndarray
    rows: Rows
    offset: np.ndarray

    def select(self, index: np.ndarray) -> SubsphereProblems:
        """Return these of the problems."""
        level, entries = self.level, self.entries[index]
        if len(self.entries) == level.rows.n_entries == 1:
            return self
        charts = self.is_small[index], self.values[index], self.directions[index]
        return SubsphereProblems(
            level, entries, *charts, level.rows.select(entries), self.offset[index]
        )

    def axes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return unit axes on the pole's side, where small angles are exact, and their divisors."""
        vectors = points @ self.directions
        lengths = np.copysign(np.sqrt(np.vecdot(vectors, vectors)), vectors[..., 0])[..., None]
        return vectors / lengths, lengths

    def costs(self, points: np.ndarray, step: int = 1) -> np.ndarray:
        """Return the costs of several points for each problem, on every ``step``-th row."""
        packed, _ = self._pack(self.axes(points)[0], self.offset[:, None], self.is_small)
        rows = self.rows.then(Block.take, slice(None, None, step))
        sums = step * rows.mean(losses.to_subspheres, packed)
        return sums[..., 1] - (sums[..., 0] * self.is_small) ** 2

    def evaluate(self, points: np.ndarray) -> Evaluation:
        """Return the costs and their gradients. The by-products are the radii."""
        axes, lengths = self.axes(points[:, None])
        axes, size, rows = axes[:, 0], axes.shape[2] + 1, self.rows
        packed, to_pole = self._pack(axes, self.offset, self.is_small[:, 0])
        can_centre = len(rows.blocks) == 1 or not self.is_small.any()
        centring = self.is_small / rows.n_rows if can_centre else None
        sums = rows.mean(losses.pull_on_subspheres, packed, centring)
        shifts, pulls = sums[:, :1] * self.is_small, sums[:, 2 : 2 + size]
        if not can_centre:
            pulls = pulls - shifts * sums[:, 2 + size :]
        # The stored points lack the pole, which along the tangent is the step to it.
        pulls, shifts = pulls[:, 1:] + pulls[:, :1] * to_pole, shifts[:, 0]
        gradients = np.vecdot(pulls, axes)[:, None] * axes - pulls
        gradients = (self.directions @ gradients[..., None] * (2 / lengths))[..., 0]
        costs, radii = abs(sums[:, 1] - shifts * shifts), 2 * np.arctan(packed[:, 0]) + shifts
        error = ROUNDING * radii
        return Evaluation(costs, gradients, error * (2 * np.sqrt(costs) + error), radii)

    def curvatures(self, points: np.ndarray, found: Evaluation) -> np.ndarray:
        """Return those of the algebraic cost."""
        return quadratic_curvatures(self.values, points, found.cost)

    @staticmethod
    def _pack(
        axes: np.ndarray, offset: np.ndarray, is_small: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give small spheres a guess of the mean angle as their radius, so that no sum cancels."""
        packed, to_pole = pack(axes, 1.0)
        versines = abs(packed[..., 2] - np.vecdot(axes, offset)) + TINY
        np.sqrt(versines / (abs(2 - versines) + ROUNDING), out=packed[..., 0], where=is_small)
        return packed, to_pole


def pack(axes: np.ndarray, tangents: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return subspheres as :func:`losses.residuals_from` reads them, and ``pole - axis``."""
    packed = np.empty((*axes.shape[:-1], axes.shape[-1] + 3))
    packed[..., 3:] = to_pole = -axes
    to_pole[..., 0] += 1
    packed[..., 2] = pole_versines = 0.5 * np.vecdot(to_pole, to_pole)
    packed[..., 0], packed[..., 1] = tangents, ROUNDING**2 * pole_versines + TINY
    return packed, to_pole


def fit_subspheres(level: Level, is_wanted: np.ndarray, tol: float, max_iter: int) -> Subspheres:
    """Return a table of the best subspheres: a row of great ones over a row of small ones.

    The cells that ``is_wanted`` marks share each pass over the rows, and the others hold zeros.
    """
    kinds, entries = is_wanted.nonzero()
    charts = [level.chart(kind > 0) for kind in range(kinds[0], kinds[-1] + 1)]
    chart = (
        charts[0] if len(charts) == 1 else Chart(*map(np.concatenate, zip(*charts, strict=True)))
    )
    if len(entries) < len(chart.values):
        chart = Chart(*[field[is_wanted[kinds[0] : kinds[-1] + 1].ravel()] for field in chart])
    is_small, offset = kinds[:, None] > 0, level.offset[entries]
    problems = SubsphereProblems(level, entries, is_small, *chart[:2], level.rows, offset)
    best = minimise(problems, *_starts(problems, chart), tol, max_iter)
    axes, radii = problems.axes(best.point[:, None])[0][:, 0], best.by_product
    axes *= np.copysign(1, math.pi / 2 - radii)[:, None]
    table = []
    for found in axes, np.minimum(radii, math.pi - radii), best.cost, best.n_iter, best.status:
        table.append(np.zeros((*is_wanted.shape, *found.shape[1:]), found.dtype))
        table[-1][is_wanted] = found
    return Subspheres(*table)


def _starts(problems: SubsphereProblems, chart: Chart) -> tuple[np.ndarray, np.ndarray]:
    """Return starts, and which of them to use: the more diffuse the data, the more."""
    (count, size), level, is_small = chart.values.shape, problems.level, problems.is_small[:, 0]
    lowest, second = chart.values[:, 0], chart.values[:, 1]
    diffuseness = lowest / (_DIFFUSE * level.spread[problems.entries] ** is_small)
    starts, is_used = np.zeros((count, 3, size)), np.zeros((count, 3), dtype=bool)
    starts.reshape(count, -1)[:, :: size + 1] = is_used[:, 0] = True
    # The algebraic cost is wrong in proportion to the diffuseness. A borrowed one may always be.
    doubt = 1 if level.dropped else np.minimum(diffuseness, 1)
    is_used[:, 1] = is_rival = second <= lowest * (1 + _CONTENDER * doubt)
    (diffuse,) = (is_rival & (diffuseness > 1)).nonzero()
    if not len(diffuse):
        return starts, is_used

    # A small sphere can also ring the data's centre, which need not be among the softest three.
    lengths = np.sqrt(np.vecdot(chart.ring[:, 2:], chart.ring[:, 2:]))
    is_used[diffuse, 2], has_ring = True, is_small & (lengths > HALF_DIGITS)
    starts[has_ring, 2, 2:] = chart.ring[has_ring, 2:] / lengths[has_ring, None]
    if level.dim > _MOST_MESHED_DIM:
        return starts, is_used
    more = np.zeros((count, N_MESH_STARTS, size))
    more[diffuse] = _best_of_mesh(problems.select(diffuse), MESH @ starts[diffuse])
    return np.hstack([starts, more]), is_used.repeat([1, 1, 1 + N_MESH_STARTS], axis=1)


def _best_of_mesh(problems: SubsphereProblems, mesh: np.ndarray) -> np.ndarray:
    step = max(problems.rows.n_rows // _SAMPLE_ROWS, 1)
    costs = problems.costs(mesh, step)
    n_tied = (costs <= _SAMPLING_NOISE * costs.min(axis=1, keepdims=True)).sum(axis=1).max()
    if step > 1 and n_tied > N_MESH_STARTS:
        mesh = cheapest(mesh, costs, n_tied)
        costs = problems.costs(mesh)
    return cheapest(mesh, costs, N_MESH_STARTS)
