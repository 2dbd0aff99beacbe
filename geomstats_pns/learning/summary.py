"""The tables that describe a fitted model."""

import numpy as np
import pandas as pd

from geomstats_pns.core.levels import EVIDENCE
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.scores import N_ERRORS
from geomstats_pns.learning.report import Report, formatted

_MOST_LEVELS_SHOWN = 14


def summarize_pns(record: Record, count: int) -> Report:
    """Return the report of nested spheres, for their first ``count`` scores."""
    title = f"Principal nested spheres of {record.n_samples} points on S^{record.geometry.dim}"
    return summarize(title, record, count)


def summarize(title: str, record: Record, count: int) -> Report:
    """Return the report of a reducer: its first components and, for PNS, its levels."""
    shares, errors = record.variances.shares[:count], record.variances.errors
    levels = record.level_table()
    shown = pd.Series(shares[:N_ERRORS])
    components = pd.DataFrame(
        {
            "component": shown.index + 1,
            "variance share": formatted(shown, ".2%"),
            "cumulative": formatted(shown.cumsum(), ".2%"),
        }
    )
    note = "Variance shares are among a method's own scores. Compare methods by their errors."
    if len(errors):
        # What is left after the last direction that the data fill is rounding.
        kept = pd.Series(np.where(errors > 1e-14, errors, 0)).reindex(shown.index, fill_value=0)
        components["RMS error"] = formatted(kept, ".4g")
        note = f"RMS error is the geodesic distance, in radians, to the training rows. {note}"
    if len(shares) > N_ERRORS:
        note = f"The first {N_ERRORS} of {len(shares)} components are shown. {note}"
    parts: list[str | pd.DataFrame] = [components, note]
    return Report(title, parts if levels.empty else parts + _level_parts(levels))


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
    for name, heading in EVIDENCE.items():
        if shown[name].notna().any():
            table[heading] = formatted(shown[name], ".2f" if name == "error_ratio" else ".2g")
    return [text, pd.DataFrame(table | {"status": list(shown["status"])})]
