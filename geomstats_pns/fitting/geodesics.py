"""Exact principal geodesic analysis: great spheres through a base point, built upward.

A point is stored as its squared length within the great sphere built so far, its squared length
outside the optimised span, and its coordinates along the directions still on offer.
"""

import math
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.fitting import losses
from geomstats_pns.fitting.bfgs import Evaluation
from geomstats_pns.fitting.multistart import (
    MESH,
    N_MESH_STARTS,
    Minima,
    cheapest,
    minimise,
    quadratic_curvatures,
)
from geomstats_pns.fitting.nested_spheres import keep_if_room
from geomstats_pns.fitting.offsets import moments
from geomstats_pns.fitting.principal import spectrum
from geomstats_pns.fitting.rounding import ROUNDING, TINY
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.fitting.scores import Spread, settle
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.nested import NestedSpheres

# Past this mean squared sine, the cost is far enough from that of PCA to have several basins.
_DIFFUSE = 0.1


@dataclass(frozen=True, eq=False)
class GeodesicProblem:
    """The next direction, in the coordinates of the principal ``axes`` of those on offer."""

    rows: Rows
    variances: np.ndarray
    axes: np.ndarray

    def select(self, index: np.ndarray) -> GeodesicProblem:
        """Return the problem: all runs are on the same one."""
        return self

    def evaluate(self, points: np.ndarray) -> Evaluation:
        """Return the costs and their gradients.

        A by-product is the variance along a point, with rows weighted by ``angle / (sin cos)``.
        """
        sums = self.rows.mean(losses.to_geodesics, _readings(points @ self.axes.T))
        costs, pulls = sums[:, 0], sums[:, 3:] @ self.axes
        along = np.vecdot(pulls, points)
        rounding = ROUNDING * (self.variances.sum() + costs)
        return Evaluation(costs, 2 * (along[:, None] * points - pulls), rounding, along)

    def curvatures(self, points: np.ndarray, found: Evaluation) -> np.ndarray:
        """Return those of PCA, scaled up since far rows pull harder than in flat space."""
        variances = points**2 @ self.variances
        stretched = (found.by_product / (variances + TINY))[:, None] * self.variances
        return quadratic_curvatures(stretched, points, variances)


def fit_geodesics(
    points: Rows, span: Span, count: int, tol: float, max_iter: int
) -> tuple[NestedSpheres, Spread, list[Minima]]:
    """Optimise ``count`` directions in turn; the later ones are principal axes of what is left."""
    (frame,) = span.frame
    chosen, offered = [frame[:, 0]], frame[:, 1 : span.n_optimised]
    is_whole = span.is_whole and span.n_filled <= span.n_optimised
    rows = keep_if_room(
        points.then(_enter, frame[:, : span.n_optimised], is_whole), span.n_optimised
    )
    minima: list[Minima] = []
    while offered.shape[1] > 1:
        rows = rows if rows.is_lazy else rows.keep()
        problem = GeodesicProblem(rows, *_principal_axes(rows))
        if len(minima) == count:
            offered = offered @ problem.axes
            break
        starts = _starts(problem)[None]
        minima.append(minimise(problem, starts, np.ones(starts.shape[:2], bool), tol, max_iter))
        turn = problem.axes @ np.linalg.qr(minima[-1].point.T, mode="complete")[0]
        offered = offered @ turn
        chosen.append(offered[:, 0])
        offered, rows = offered[:, 1:], rows.then(_absorb_first, turn)

    basis = np.column_stack([*chosen, offered, frame[:, span.n_optimised :]])[None]
    radii = np.full((1, basis.shape[2] - 2), math.pi / 2)
    basis, radii, spread = settle(points, basis, radii, radii < 0, span, count)
    return NestedSpheres(basis[0], radii[0], basis.shape[2] - 1), spread.only(), minima


def _principal_axes(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    return spectrum(
        rows.mean(moments)[2:, 2:], lambda axes: rows.mean(moments, _readings(axes.T)), 1
    )


def _starts(problem: GeodesicProblem) -> np.ndarray:
    starts = np.eye(3, len(problem.variances))
    if problem.variances.sum() <= _DIFFUSE:
        return starts[:2]
    mesh = MESH @ starts
    mesh = mesh[mesh.any(axis=1)]
    mesh /= backend.norms(mesh)[:, None]
    (best,) = cheapest(mesh[None], problem.evaluate(mesh).cost[None], N_MESH_STARTS)
    return np.concatenate([starts[:2], best])


def _readings(directions: np.ndarray) -> np.ndarray:
    """Return the rows whose products with stored points are components along these."""
    return np.column_stack([np.zeros((len(directions), 2)), directions])


def _enter(block: Block, frame: np.ndarray, is_whole: bool) -> Block:
    columns = block.dot(np.vstack([np.zeros(len(frame)), frame.T]))
    outside = 0.0 if is_whole else abs(1 - backend.squared_column_norms(columns))
    columns[0] = columns[1] ** 2
    columns[1] = outside
    return block.with_points(columns.T)


def _absorb_first(block: Block, turn: np.ndarray) -> Block:
    """Turn the coordinates, and move the first into the great sphere."""
    columns = block.dot(_readings(np.vstack([np.zeros(len(turn)), turn.T])))
    columns[0] = block.points[:, 0] + columns[1] ** 2
    columns[1] = block.points[:, 1]
    return block.with_points(columns.T)
