"""How each level of a PNS fit came about."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geomstats_pns.fitting.nested_spheres import NestedFit
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.nested import NestedSpheres

# Columns of ``levels_``, and their headings in a summary.
EVIDENCE = {
    "p_likelihood_ratio": "p ratio",
    "p_hole": "p hole",
    "p_isotropy": "p isotropy",
    "error_ratio": "error ratio",
}


@dataclass(frozen=True, eq=False)
class Levels:
    """The choice and the solver's status at each optimised level, from the top down."""

    dim: int
    n_filled: int
    is_small: np.ndarray
    evidence: np.ndarray
    n_iter: np.ndarray
    converged: np.ndarray
    left_out: float

    @classmethod
    def of(cls, fit: NestedFit, span: Span, dim: int) -> "Levels":
        """Collect the record of a fit."""
        is_small, evidence, n_iter, converged = (field[0] for field in fit.decisions)
        left_out = float(fit.spread.left_out[0])
        return cls(dim, span.n_filled, is_small, evidence, n_iter, converged, left_out)

    @property
    def unconverged(self) -> list[int]:
        """Dimensions of the levels whose solver stalled or ran out of iterations."""
        return (len(self.converged) + 1 - np.flatnonzero(~self.converged)).tolist()

    def frame(self, spheres: NestedSpheres, variances: np.ndarray) -> pd.DataFrame:
        """Return a row per level, given the fitted model and the variances of all its scores."""
        radii, residuals = spheres.radii, (np.sqrt(variances) / spheres.scales)[1:]
        rows = []
        n_stored, n_optimised = min(len(radii), self.dim - 1), len(self.n_iter)
        if n_stored < self.dim - 1:
            rows.append(_great_row(self.dim, math.pi / 2, math.sqrt(self.left_out), "not stored"))
        for index in reversed(range(n_stored)):
            status = "principal axis" if index + 2 < self.n_filled else "outside the span"
            row = _great_row(index + 2, radii[index], residuals[index], status)
            if (order := n_optimised - 1 - index) >= 0:
                row |= dict(zip(EVIDENCE, self.evidence[order], strict=True))
                row["subsphere"] = "small" if self.is_small[order] else "great"
                row["n_iter"] = self.n_iter[order]
                row["status"] = "converged" if self.converged[order] else "not converged"
            rows.append(row)
        return pd.DataFrame(rows, columns=list(_great_row(0, 0, 0, "")))


def _great_row(dim: int, radius: float, residual: float, status: str) -> dict[str, object]:
    start = {"dimension": dim, "subsphere": "great", "radius": radius}
    end = {"residual": residual, "n_iter": 0, "status": status}
    return start | dict.fromkeys(EVIDENCE, math.nan) | end
