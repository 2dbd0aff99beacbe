"""The PNS fit: the one loop over levels."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from geomstats_pns.fitting import level
from geomstats_pns.fitting.algebraic import Moments
from geomstats_pns.fitting.directions import Directions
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
        return [len(each.subsphere.axis) - 1 for each in self.decisions if not each.converged]


def fit_nested(
    data: Directions, span: Span, rule: Rule, follow: Callable[[range], Iterable[int]] = iter
) -> NestedFit:
    """Fit a subsphere, project the rows on it, and repeat down to the mean on the circle.

    ``follow`` is handed the dimensions of the levels. It may report progress, or stop early.
    """
    frame = span.frame[:, : span.n_optimised]
    keep = can_keep(data.rows, span.n_optimised)
    rows = data.rows.view(level.enter, frame)
    rows = rows.keep() if keep else rows
    axes, decisions = [], []
    for _ in follow(range(span.n_optimised - 1, 1, -1)):
        decisions.append(rule.decide(Moments(rows)))
        axis = decisions[-1].subsphere.axis
        below = level.frame_below(axis)
        axes.append(frame @ axis)
        frame = frame @ below
        rows = (
            rows.view(level.descend, below).keep() if keep else data.rows.view(level.enter, frame)
        )

    angle, _ = circle_mean(rows.gather(level.longitudes))
    cos, sin = math.cos(angle), math.sin(angle)
    circle = frame[:, :2] @ np.array([[cos, -sin], [sin, cos]])
    basis = np.column_stack([circle, frame[:, 2:], *axes[::-1], span.frame[:, span.n_optimised :]])

    radii = np.full(basis.shape[1] - 2, math.pi / 2)
    is_small = np.zeros(len(radii), dtype=bool)
    for subsphere in (decision.subsphere for decision in decisions):
        index = len(subsphere.axis) - 3
        radii[index], is_small[index] = subsphere.radius, subsphere.is_small
    spheres = NestedSpheres(basis, radii, basis.shape[1] - 1)
    return NestedFit(*settle(data.rows, spheres, is_small, span), decisions)


def can_keep(rows: Rows, width: int) -> bool:
    """Tell whether two levels fit in memory at once. Data held here must; Dask can reread."""
    bytes_per_column = 2 * 8 * rows.n_rows
    if bytes_per_column * (width + 1) <= 2**27:
        return True
    free = rows.free_bytes()
    affordable = int(free // bytes_per_column) - 2
    if width - 1 <= affordable or rows.is_lazy:
        return width - 1 <= affordable
    remedy = f"Set pca_dim={affordable} or less, or pass" if affordable > 0 else "Pass"
    raise MemoryError(
        f"Optimising {width - 1} levels on {rows.n_rows} rows needs about "
        f"{bytes_per_column * (width + 1) / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free. "
        f"{remedy} a Dask array."
    )
