"""Exact principal geodesic analysis: great spheres through a base point, built upward.

A block has a column per point: its squared length within the great sphere built so far, its squared
length outside the optimised span, and its coordinates along the directions still on offer.
"""

import math

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.descent import MESH, N_MESH_STARTS, Descent, race
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.nested import keep_if_room
from geomstats_pns.fitting.offsets import moments
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.scores import Spread, settle
from geomstats_pns.fitting.span import Span
from geomstats_pns.fitting.spectrum import spectrum
from geomstats_pns.geometry.nested import NestedSpheres

# Past this mean squared sine, the cost is far enough from that of PCA to have several basins.
_DIFFUSE = 0.1


class _Run(Descent):
    """Takes its first curvatures from PCA, scaled up since far rows pull harder than when flat."""

    pull: float
    """The variance along the trial, with each row weighted by ``angle / (sine * cosine)``."""

    def __init__(self, start: np.ndarray, values: np.ndarray, tol: float) -> None:
        # In flat space, the cost of a direction is the variance that it leaves.
        super().__init__(start, values.sum() - values, tol)
        self.values = values

    def _first_inverse_hessian(self, cost: float) -> np.ndarray:
        variance = self.values @ self.point**2
        gaps = abs(self.values - variance) * (self.pull / (variance + 1e-200))
        return self._invert_gaps(gaps, self.pull - variance, cost)


def fit_geodesics(
    data: Directions, span: Span, count: int, tol: float, max_iter: int
) -> tuple[NestedSpheres, Spread, list[Descent]]:
    """Optimise ``count`` directions in turn; the later ones are principal axes of what is left."""
    chosen, offered = [span.frame[:, 0]], span.frame[:, 1 : span.n_optimised]
    is_whole = span.is_whole and span.n_filled <= span.n_optimised
    rows = data.rows.view(_enter, span.frame[:, : span.n_optimised], is_whole)
    rows = keep_if_room(rows, span.n_optimised)
    runs: list[Descent] = []
    while offered.shape[1] > 1:
        rows = rows if rows.is_lazy else rows.keep()
        values, axes = _principal_axes(rows)
        if len(runs) == count:
            offered = offered @ axes
            break
        runs.append(_best_direction(rows, values, axes, tol, max_iter))
        frame = axes @ np.linalg.qr(runs[-1].best[:, None], mode="complete")[0]
        offered = offered @ frame
        chosen.append(offered[:, 0])
        offered, rows = offered[:, 1:], rows.view(_absorb_first, frame)

    basis = np.column_stack([*chosen, offered, span.frame[:, span.n_optimised :]])
    n_levels = basis.shape[1] - 2
    spheres = NestedSpheres(basis, np.full(n_levels, math.pi / 2), n_levels + 1)
    return *settle(data.rows, spheres, np.zeros(n_levels, dtype=bool), span), runs


def _principal_axes(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    def along(axes: np.ndarray) -> np.ndarray:
        return rows.mean(moments, _reading(axes.T))

    return spectrum(rows.mean(moments)[2:, 2:], along, 1)


def _best_direction(
    rows: Rows, values: np.ndarray, axes: np.ndarray, tol: float, max_iter: int
) -> Descent:
    starts = np.eye(3, len(values))
    if values.sum() > _DIFFUSE:
        mesh = MESH @ starts
        mesh = mesh[mesh.any(axis=1)]
        mesh /= backend.norms(mesh)[:, None]
        costs = rows.mean(_sums, _reading(mesh @ axes.T))[:, 0]
        starts = np.concatenate([starts[:2], mesh[np.argsort(costs)[:N_MESH_STARTS]]])
    else:
        starts = starts[:2]

    def advance(live: list[_Run]) -> None:
        results = rows.mean(_sums, _reading(np.array([run.trial for run in live]) @ axes.T))
        for run, sums in zip(live, results, strict=True):
            pull = sums[3:] @ axes
            run.pull = pull @ run.trial
            gradient = 2 * (run.pull * run.trial - pull)
            run.update(sums[0], gradient, 1e-15 * (values.sum() + sums[0]))

    return race([[_Run(start, values, tol) for start in starts]], advance, max_iter)[0]


def _reading(directions: np.ndarray) -> np.ndarray:
    """Return the matrix that takes a block to its components along these rows."""
    return np.column_stack([np.zeros((len(directions), 2)), directions])


def _enter(points: Array, frame: np.ndarray, is_whole: bool) -> Array:
    block = backend.transposed_product(points, np.column_stack([np.zeros(len(frame)), frame]))
    outside = 0.0 if is_whole else abs(1 - backend.squared_column_norms(block))
    block[0] = block[1] ** 2
    block[1] = outside
    return block


def _absorb_first(block: Array, frame: np.ndarray) -> Array:
    """Turn the coordinates to ``frame``, and move the first into the great sphere."""
    turned = backend.like(_reading(np.vstack([np.zeros(len(frame)), frame.T])), block) @ block
    turned[0] = block[0] + turned[1] ** 2
    turned[1] = block[1]
    return turned


def _sums(block: Array, reading: np.ndarray) -> Array:
    """For each direction: the summed squared angle to the enlarged sphere, then the rows' pull."""
    along = backend.like(reading, block) @ block
    beyond = block[1] + backend.squared_column_norms(block[2:])
    sines = gs.sqrt(abs(beyond - along * along) + 1e-200)
    cosines = gs.sqrt(block[0] + along * along + 1e-200)
    angles = gs.arctan2(sines, cosines)
    pulls = (angles / sines * (along / cosines)) @ block.T
    return gs.concatenate([backend.squared_norms(angles)[:, None], pulls], axis=1)
