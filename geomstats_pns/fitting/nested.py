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
    keep = can_keep(data.rows, span.n_optimised)

    def rebuild(above: Rows, step: np.ndarray, frame: np.ndarray) -> Rows:
        if keep:
            return above.view(offsets.descend, step).keep()
        return data.rows.view(offsets.enter, top @ frame)

    rows, frame = data.rows.view(offsets.enter, top), np.eye(span.n_optimised)
    dims, axes, decisions = range(span.n_optimised - 1, lowest, -1), [], []
    if dims:
        level = Level(rows.keep() if keep else rows, frame)
    for dim in follow(dims):
        decisions.append(rule.decide(level))
        chosen = decisions[-1].subsphere
        axes.append(level.frame @ chosen.axis)
        if dim > dims[-1]:
            level = level.below(
                chosen.axis, chosen.radius, chosen.cost, decisions[-1].n_iter, rebuild
            )
        else:
            rows, frame = level.rebuilt(chosen.axis, rebuild)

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
