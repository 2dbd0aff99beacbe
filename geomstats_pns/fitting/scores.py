"""The last pass of a fit: the moments of the scores give exact radii, variances and signs."""

import math
from dataclasses import dataclass

import geomstats.backend as gs
import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.span import LEAST_SPREAD, Span
from geomstats_pns.geometry.nested import NestedSpheres


@dataclass(frozen=True, eq=False)
class Spread:
    """How the training rows spread about a model."""

    variances: np.ndarray
    """Mean square of each score."""
    left_out: float
    """Mean squared angle from the rows to the span of the basis."""
    squared_errors: np.ndarray
    """Mean squared geodesic error with 1, 2, ... components."""

    @property
    def shares(self) -> np.ndarray:
        """Each score's share of the total variance."""
        return self.variances / (self.variances.sum() + self.left_out or 1.0)


def settle(
    rows: Rows, spheres: NestedSpheres, is_small: np.ndarray, span: Span
) -> tuple[NestedSpheres, Spread]:
    """Return the final model, and how the rows spread about it.

    A small radius becomes the mean angle from its axis, and at most a right angle. The direction of
    the circle and the axis of a great sphere are free in sign: their scores get a positive skew.
    """
    count = max(span.n_filled - 1, 1)
    columns = np.ascontiguousarray(spheres.basis[:, : count + 1])
    filled = NestedSpheres(columns, spheres.radii[: count - 1], count)
    sums = rows.mean(_sum_in_pieces, filled, span.is_whole)
    powers, errors, left_out = sums[: 3 * count], sums[3 * count : -1], sums[-1]
    first, second, third = moments = np.zeros((3, spheres.n_scores))
    moments[:, :count] = powers.reshape(3, count)

    scales = spheres.scales
    shifts = np.append(0.0, is_small * first[1:]) / scales
    mean_squares = np.maximum(second / scales**2 - shifts**2, 0)
    mean_squares[second < LEAST_SPREAD**2] = 0
    radii = spheres.radii + shifts[1:]
    flip = np.append([False, third[0] < 0], np.where(is_small, radii > math.pi / 2, third[1:] < 0))
    basis = spheres.basis * np.where(flip, -1.0, 1.0)
    settled = NestedSpheres(basis, np.minimum(radii, math.pi - radii), spheres.n_scores)
    errors = np.append(errors, np.full(spheres.n_scores - count, errors[-1]))
    return settled, Spread(mean_squares * settled.scales**2, float(left_out), errors)


def _sum_in_pieces(block: Array, spheres: NestedSpheres, is_whole: bool) -> Array:
    # Few enough rows at a time that the temporaries stay in cache.
    n_rows = block.shape[0]
    size = n_rows if backend.is_on_gpu(block) else max(2**16 // spheres.n_scores, 512)
    pieces = (block[first : first + size] for first in range(0, n_rows, size))
    return sum(_sums(piece, spheres, is_whole) for piece in pieces)


def _sums(points: Array, spheres: NestedSpheres, is_whole: bool) -> Array:
    z = backend.to_backend(backend.project(points, backend.like(spheres.basis, points)))
    scores, ones = spheres.scores_of(z), gs.ones_like(z[:, 0])
    squares = scores * scores
    chords = spheres.squared_chords(z, spheres.n_scores)
    left_out = 0 * ones[:1]
    if not is_whole:
        outside = gs.clip(1 - backend.squared_norms(z), 0, 1)
        chords += outside[:, None]
        left_out += backend.squared_norms(gs.arcsin(gs.sqrt(outside)))
    # Rounding can take a chord past the diameter.
    half_errors = gs.arcsin(gs.sqrt(chords * (0.25 - 1e-15)))
    sums = [ones @ each for each in (scores, squares, squares * scores, 4 * half_errors**2)]
    return gs.concatenate([*sums, left_out])
