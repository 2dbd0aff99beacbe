"""The tables that describe a fitted model."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geomstats_pns.fitting.nested import NestedFit
from geomstats_pns.fitting.scores import N_ERRORS
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.report import Report, formatted

# Columns of ``levels_``, and their headings in a summary.
_EVIDENCE = {
    "p_likelihood_ratio": "p ratio",
    "p_hole": "p hole",
    "p_isotropy": "p isotropy",
    "error_ratio": "error ratio",
}
_MOST_LEVELS_SHOWN = 14


@dataclass(frozen=True, eq=False)
class Levels:
    """How each level of a PNS fit came about. Arrays cover the optimised levels, from the top."""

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
        chosen = [decision.subsphere for decision in fit.decisions]
        evidence = [[getattr(decision, name) for name in _EVIDENCE] for decision in fit.decisions]
        return cls(
            dim,
            span.n_filled,
            np.array([subsphere.is_small for subsphere in chosen], dtype=bool),
            np.reshape(evidence, (-1, len(_EVIDENCE))),
            np.array([decision.n_iter for decision in fit.decisions], dtype=int),
            np.array([decision.converged for decision in fit.decisions], dtype=bool),
            fit.spread.left_out,
        )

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
                row |= dict(zip(_EVIDENCE, self.evidence[order], strict=True))
                row["subsphere"] = "small" if self.is_small[order] else "great"
                row["n_iter"] = self.n_iter[order]
                row["status"] = "converged" if self.converged[order] else "not converged"
            rows.append(row)
        return pd.DataFrame(rows, columns=list(_great_row(0, 0, 0, "")))


def _great_row(dim: int, radius: float, residual: float, status: str) -> dict[str, object]:
    start = {"dimension": dim, "subsphere": "great", "radius": radius}
    end = {"residual": residual, "n_iter": 0, "status": status}
    return start | dict.fromkeys(_EVIDENCE, math.nan) | end


def summarize(
    title: str, shares: np.ndarray, errors: np.ndarray | None, levels: pd.DataFrame | None = None
) -> Report:
    """Return the report of a reducer: its first components and, for PNS, its levels."""
    shown = pd.Series(shares[:N_ERRORS])
    components = pd.DataFrame(
        {
            "component": shown.index + 1,
            "variance share": formatted(shown, ".2%"),
            "cumulative": formatted(shown.cumsum(), ".2%"),
        }
    )
    note = "Variance shares are among a method's own scores. Compare methods by their errors."
    if errors is not None:
        # What is left after the last direction that the data fill is rounding.
        kept = pd.Series(np.where(errors > 1e-14, errors, 0)).reindex(shown.index, fill_value=0)
        components["RMS error"] = formatted(kept, ".4g")
        note = f"RMS error is the geodesic distance, in radians, to the training rows. {note}"
    if len(shares) > N_ERRORS:
        note = f"The first {N_ERRORS} of {len(shares)} components are shown. {note}"
    parts: list[str | pd.DataFrame] = [components, note]
    return Report(title, parts if levels is None or levels.empty else parts + _level_parts(levels))


def _level_parts(levels: pd.DataFrame) -> list[str | pd.DataFrame]:
    n_small = (levels["subsphere"] == "small").sum()
    text = f"Levels, from the top down: {n_small} small, {len(levels) - n_small} great."
    if n_failed := (levels["status"] == "not converged").sum():
        text += f" {n_failed} did not converge: raise the cap on iterations."
    if len(levels) > _MOST_LEVELS_SHOWN:
        text += f" These are the lowest {_MOST_LEVELS_SHOWN}; levels_ has them all."
    shown = levels.tail(_MOST_LEVELS_SHOWN)
    table = {
        "step": [f"S^{dim} > S^{dim - 1}" for dim in shown["dimension"]],
        "subsphere": list(shown["subsphere"]),
        "radius": formatted(shown["radius"], ".4g"),
        "residual": formatted(shown["residual"], ".3g"),
    }
    for name, heading in _EVIDENCE.items():
        if shown[name].notna().any():
            table[heading] = formatted(shown[name], ".2f" if name == "error_ratio" else ".2g")
    return [text, pd.DataFrame(table | {"status": list(shown["status"])})]
