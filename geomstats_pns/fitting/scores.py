"""The last pass of a fit: the moments of the scores give exact radii, variances and signs."""

import math
from typing import NamedTuple

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import LEAST_SPREAD, ROUNDING
from geomstats_pns.fitting.rows import CACHED_ENTRIES, Block, Rows
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.nested import NestedSpheres


class Spread(NamedTuple):
    """How the training rows spread about a model. Each array has a row per entry."""

    variances: np.ndarray
    """Mean square of each score."""
    left_out: np.ndarray
    """Mean squared angle from the rows to the span of the basis."""
    squared_errors: np.ndarray
    """Mean squared geodesic error with 1, 2, ... components."""

    @property
    def shares(self) -> np.ndarray:
        """Each score's share of the variance of all scores, for a single fit."""
        return self.variances / (self.variances.sum() + self.left_out or 1.0)

    def only(self) -> Spread:
        """Return the spread of a stack of one."""
        return Spread(*[field[0] for field in self])


def settle(
    points: Rows,
    basis: np.ndarray,
    radii: np.ndarray,
    is_small: np.ndarray,
    span: Span,
    n_errors: int = 0,
) -> tuple[np.ndarray, np.ndarray, Spread]:
    """Return the final bases and radii, and how the unit rows spread about them.

    A small radius becomes the mean angle from its axis, and at most a right angle. The direction of
    the circle and the axis of a great sphere are free in sign: their scores get a positive skew.
    """
    count, n_entries, n_scores = max(span.n_filled - 1, 1), len(basis), basis.shape[2] - 1
    filled = NestedSpheres(basis[..., : count + 1].mT.copy().mT, radii[:, None, : count - 1], count)
    sums = points.mean(_sum_in_pieces, filled, min(n_errors, count), span.is_whole)
    first, second, third = moments = np.zeros((3, n_entries, n_scores))
    moments[..., :count] = sums[:, : 3 * count].reshape(-1, 3, count).transpose(1, 0, 2)
    squared_errors = np.zeros((n_entries, n_errors)) + sums[:, -1:]
    squared_errors[:, :count] = sums[:, 3 * count : -1]

    scales = NestedSpheres(basis, radii, n_scores).scales
    shifts = first / scales
    shifts[:, 0], shifts[:, 1:] = 0, shifts[:, 1:] * is_small
    mean_squares = np.maximum(second / scales**2 - shifts**2, 0) * (second >= LEAST_SPREAD**2)
    radii, signs = radii + shifts[:, 1:], np.ones((n_entries, 1, n_scores + 1))
    signs[:, 0, 1:] -= 2 * (third < 0)
    np.copyto(signs[:, 0, 2:], 1 - 2 * (radii > math.pi / 2), where=is_small)
    spread = Spread(
        mean_squares * NestedSpheres(basis, radii, n_scores).scales ** 2,
        sums[:, -1],
        squared_errors,
    )
    return basis * signs, np.minimum(radii, math.pi - radii), spread


def _sum_in_pieces(block: Block, spheres: NestedSpheres, n_errors: int, is_whole: bool) -> Array:
    n_rows, size = len(block.positions), CACHED_ENTRIES // min(spheres.n_scores, 128)
    if n_rows <= size or backend.is_on_gpu(block.points):
        return _sums(block, spheres, n_errors, is_whole)
    pieces = (block.take(slice(first, first + size)) for first in range(0, n_rows, size))
    return sum(_sums(piece, spheres, n_errors, is_whole) for piece in pieces)


def _sums(block: Block, spheres: NestedSpheres, n_errors: int, is_whole: bool) -> Array:
    z = block.dot(spheres.basis.mT).mT
    scores = spheres.scores_of(z)
    squares = scores * scores
    outside = 0 * z[..., :1] if is_whole else gs.clip(1 - backend.squared_norms(z), 0, 1)[..., None]
    per_row = [scores, squares, squares * scores]
    if n_errors:
        chords = spheres.squared_chords(z, n_errors) + outside
        # Rounding can take a chord past the diameter.
        per_row.append((2 * gs.arcsin(gs.sqrt(chords) * (0.5 - ROUNDING))) ** 2)
    per_row.append(outside if is_whole else gs.arcsin(gs.sqrt(outside)) ** 2)
    return gs.concatenate([block.sum(each) for each in per_row], axis=1)
