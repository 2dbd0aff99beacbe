"""The PNS fit: fit the subspheres of a level, choose one, project on it, and repeat."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.multistart import Status
from geomstats_pns.fitting.rows import HELD_ENTRIES, Rows
from geomstats_pns.fitting.rules import EVIDENCE, Judge, Rule, count_evidence
from geomstats_pns.fitting.scores import Spread, settle
from geomstats_pns.fitting.significance import likelihood_ratio
from geomstats_pns.fitting.span import Span
from geomstats_pns.fitting.subsphere import Subspheres, fit_subspheres
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.sphere import circle_mean

# Past this likelihood ratio, the p-value is zero in floating point.
_OVERWHELMING = -2 * np.log(np.finfo(float).smallest_subnormal)
# A level that takes more iterations than this has a poor chart, which is not worth borrowing.
_QUICK = 12


class Decision(NamedTuple):
    """For each entry, the kind of subsphere that a level took, and how that came about."""

    is_small: np.ndarray
    evidence: np.ndarray
    """A column for each name in ``EVIDENCE``: NaN where a test was not run."""
    n_iter: np.ndarray
    """The most iterations that either kind of subsphere took."""
    converged: np.ndarray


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


class Descent:
    """Takes a stack down from ``level``, one level at each call of :meth:`step`."""

    def __init__(self, level: Level, rule: Rule, n_rows: np.ndarray | None = None) -> None:
        self.level, self.rule, self.far, self.of_near_rows = level, rule, np.empty(0, int), None
        self.last: tuple[Subspheres, Decision] | None = None
        if n_rows is None and rule.by_dim[level.dim] == "auto":
            n_rows, self.far, near = count_evidence(level)
            # A few far rows can bend a sphere, so where an entry has any, its other rows decide.
            self.of_near_rows = near and Descent(near, rule, n_rows[self.far])
        elif n_rows is None:
            n_rows = np.zeros(len(level.mean)) + level.rows.n_effective
        self.judge = Judge(rule, level, n_rows)
        self.judge.is_open[self.far] = False

    def step(self) -> tuple[Subspheres, Decision]:
        """Return the subspheres of the next level, in the coordinates of ``self.level``."""
        if self.last:
            (axis, radius, cost, *_), above = self.last
            self.level = self.level.below(axis, radius, cost, above.n_iter[0] <= _QUICK)
        has_choice, count = self.judge.has_choice(self.level.dim), len(self.level.mean)
        is_small = np.full(count, self.rule.by_dim[self.level.dim] == "small")
        evidence, converged = np.full((count, len(EVIDENCE)), np.nan), np.ones(count, bool)
        if self.of_near_rows:
            is_small[self.far], evidence[self.far], _, converged[self.far] = (
                self.of_near_rows.step()[1]
            )
        is_wanted = np.array([~is_small | has_choice, is_small | has_choice])
        if np.count_nonzero(has_choice):
            fits, passes, found = self._fit_and_test(is_wanted, has_choice)
            is_small, evidence = is_small | passes, np.fmax(evidence, found)
            self.judge.remember(passes, found)
        else:
            fits = self._fit(is_wanted)
        chosen = is_small.astype(int), np.arange(count)
        converged &= np.maximum(*fits.status) == int(Status.CONVERGED)
        decision = Decision(is_small, evidence, np.maximum(*fits.n_iter), converged)
        self.last = Subspheres(*[field[chosen] for field in fits]), decision
        return self.last

    def _fit(self, is_wanted: np.ndarray) -> Subspheres:
        """Fit as :func:`fit_subspheres` does. A borrowed level that is slow is built after all."""
        level, rule = self.level, self.rule
        max_iter = min(rule.max_iter, 2 * _QUICK) if level.dropped else rule.max_iter
        fits = fit_subspheres(level, is_wanted, rule.tol, max_iter)
        if level.dropped and np.count_nonzero(fits.status):
            self.level = Level(*level.projected())
            return self._fit(is_wanted)
        return fits

    def _fit_and_test(
        self, is_wanted: np.ndarray, has_choice: np.ndarray
    ) -> tuple[Subspheres, np.ndarray, np.ndarray]:
        # No great sphere costs less than its algebraic fit. If that already loses, do not fit it.
        # But fits made together share their passes, and one great level is a sign of another.
        n_rows, least_great = self.judge.n_rows, self.level.chart(False).values[:, 0]
        is_spared = (
            has_choice & (not self.level.dropped) & (self.last[1].is_small if self.last else True)
        )
        least_small = self.level.chart(True).values[:, 0]
        is_spared &= likelihood_ratio(least_small, least_great, n_rows) > _OVERWHELMING
        while True:
            is_wanted[0, has_choice] = ~is_spared[has_choice]
            fits = self._fit(is_wanted)
            great, small = (Subspheres(*[field[kind] for field in fits]) for kind in range(2))
            np.copyto(great.cost, least_great, where=is_spared)
            with np.errstate(all="ignore"):
                passes, evidence = self.judge.test(self.level, great, small)
            if not np.count_nonzero(is_spared):
                return fits, passes, evidence
            is_clear = passes & (likelihood_ratio(small.cost, great.cost, n_rows) > _OVERWHELMING)
            if is_clear[is_spared].all():
                return fits, passes, evidence
            is_spared &= is_clear
