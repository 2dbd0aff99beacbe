"""The PNS fit: the one loop over levels."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.rules import Decision, Rule
from geomstats_pns.fitting.scores import Spread, settle
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.circle import circle_mean
from geomstats_pns.geometry.nested import NestedSpheres


@dataclass(frozen=True, eq=False)
class NestedFit:
    """A fitted model with all its stored levels, and how it came about."""

    spheres: NestedSpheres
    spread: Spread
    decisions: list[Decision]
    """One for each optimised level, from the top down."""

    @property
    def unconverged(self) -> list[int]:
        """Dimensions of the levels at which a solver ran out of iterations."""
        return [each.subsphere.dim for each in self.decisions if not each.converged]


def fit_nested(
    data: Directions,
    span: Span,
    rule: Rule,
    follow: Callable[[range], Iterable[int]] = iter,
    lowest: int = 1,
) -> NestedFit:
    """Fit a subsphere, project the rows on it, and repeat down to the mean on the circle.

    ``follow`` is handed the dimensions of the levels. It may report progress.
    The descent stops at the sphere of dimension ``lowest``, whose own frame is then arbitrary.
    """
    top = span.frame[:, : span.n_optimised]
    rows, frame = data.rows.view(offsets.enter, top), np.eye(span.n_optimised)
    dims, axes, decisions = range(span.n_optimised - 1, lowest, -1), [], []
    if dims:
        level = Level(keep_if_room(rows, span.n_optimised), frame)
    for dim in follow(dims):
        decisions.append(rule.decide(level))
        chosen = decisions[-1].subsphere
        axes.append(level.frame @ chosen.axis)
        if dim > dims[-1]:
            level = level.below(chosen.axis, chosen.radius, chosen.cost, decisions[-1].n_iter)
        else:
            rows, frame = level.rebuilt(chosen.axis)

    angle, _ = circle_mean(rows.gather(offsets.longitudes))
    cos, sin = math.cos(angle), math.sin(angle)
    circle = frame[:, :2] @ np.array([[cos, -sin], [sin, cos]])
    optimised = top @ np.column_stack([circle, frame[:, 2:], *axes[::-1]])
    basis = np.concatenate([optimised, span.frame[:, span.n_optimised :]], axis=1)

    radii = np.full(basis.shape[1] - 2, math.pi / 2)
    is_small = np.zeros(len(radii), dtype=bool)
    for subsphere in (decision.subsphere for decision in decisions):
        index = subsphere.dim - 2
        radii[index], is_small[index] = subsphere.radius, subsphere.is_small
    spheres = NestedSpheres(basis, radii, basis.shape[1] - 1)
    return NestedFit(*settle(data.rows, spheres, is_small, span), decisions)


def keep_if_room(rows: Rows, width: int) -> Rows:
    """Hold the top level's rows. Dask can reread what does not fit; other data must fit twice."""
    bytes_per_column = 8 * rows.n_rows * (1 if rows.is_lazy else 2)
    needed = bytes_per_column * (width + 1)
    if needed <= 2**27 or needed <= (free := rows.free_bytes()):
        return rows.keep()
    if rows.is_lazy:
        return rows
    affordable = int(free // bytes_per_column) - 2
    remedy = f"Set pca_dim={affordable} or less, or pass" if affordable > 0 else "Pass"
    raise MemoryError(
        f"Optimising {width - 1} levels on {rows.n_rows} rows needs about {needed / 1e9:.1f} GB, "
        f"and {free / 1e9:.1f} GB are free. {remedy} a Dask array."
    )
