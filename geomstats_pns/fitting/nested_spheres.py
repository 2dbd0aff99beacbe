"""The PNS fit: the one loop over levels."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.descent import Decision, Descent
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rows import HELD_ENTRIES, Rows
from geomstats_pns.fitting.rules import EVIDENCE, Rule
from geomstats_pns.fitting.scores import Spread, settle
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.circle import circle_mean
from geomstats_pns.geometry.nested import NestedSpheres


class NestedFit(NamedTuple):
    """A stack of fitted models, and how they came about. Each array has a row per entry."""

    basis: np.ndarray
    radii: np.ndarray
    spread: Spread
    decisions: Decision
    """With a second axis for the optimised levels, from the top down."""

    def spheres(self, entry: int = 0) -> NestedSpheres:
        """Return one entry's model, with all its stored levels."""
        return NestedSpheres(self.basis[entry], self.radii[entry], self.basis.shape[2] - 1)


def fit_nested(
    points: Rows,
    span: Span,
    rule: Rule,
    n_errors: int = 0,
    follow: Callable[[range], Iterable[int]] = iter,
    lowest: int = 1,
) -> NestedFit:
    """Fit a subsphere, project the unit rows on it, and repeat down to the mean on the circle.

    The training error is measured for up to ``n_errors`` components. ``follow`` is handed the
    dimensions of the levels, and may report progress. The descent stops at the sphere of dimension
    ``lowest``, whose own frame is then arbitrary.
    """
    (count, _, n_stored), width = span.frame.shape, span.n_optimised
    top, dims = span.frame[..., :width], range(width - 1, lowest, -1)
    rows, frame = points.then(offsets.enter, top), np.zeros((count, width, width)) + np.eye(width)
    turn, radii = frame.copy(), np.full((count, n_stored - 2), math.pi / 2)
    is_small, shape = np.zeros(radii.shape, dtype=bool), (count, len(dims))
    evidence = np.empty((*shape, len(EVIDENCE)))
    decisions = Decision(
        np.empty(shape, bool), evidence, np.empty(shape, int), np.empty(shape, bool)
    )
    if dims:
        descent = Descent(Level(keep_if_room(rows, width), frame), rule)
        for index, dim in enumerate(follow(dims)):
            chosen, decision = descent.step()
            turn[..., dim] = np.vecdot(descent.level.frame, chosen.axis[:, None])
            radii[:, dim - 2], is_small[:, dim - 2] = chosen.radius, decision.is_small
            for field, values in zip(decisions, decision, strict=True):
                field[:, index] = values
        rows, frame = descent.level.projected(chosen.axis)

    angles, _ = circle_mean(rows.gather(offsets.longitudes, axis=1), rows.weights)
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    turn[..., : frame.shape[2]], (first, second) = frame, frame[..., :2].transpose(2, 0, 1)
    turn[..., 0], turn[..., 1] = cos * first + sin * second, cos * second - sin * first
    basis = np.concatenate([top @ turn, span.frame[..., width:]], axis=2)
    return NestedFit(*settle(points, basis, radii, is_small, span, n_errors), decisions)


def keep_if_room(rows: Rows, width: int) -> Rows:
    """Hold the top level's rows. Dask can reread what does not fit; other data must fit twice."""
    column = rows.n_rows * (1 if rows.is_lazy else 2)
    if 2 * column * (width + 1) <= HELD_ENTRIES:
        return rows.keep()
    column_bytes, free = column * np.dtype(float).itemsize, rows.free_bytes()
    if (needed := column_bytes * (width + 1)) <= free:
        return rows.keep()
    if rows.is_lazy:
        return rows
    affordable = int(free // column_bytes) - 2
    remedy = f"Set pca_dim={affordable} or less, or pass" if affordable > 0 else "Pass"
    raise MemoryError(
        f"Optimising {width - 1} levels on {rows.n_rows} rows needs about {needed / 1e9:.1f} GB, "
        f"and {free / 1e9:.1f} GB are free. {remedy} a Dask array."
    )
