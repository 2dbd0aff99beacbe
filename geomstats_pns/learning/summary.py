"""The tables that describe a fitted model."""

import numpy as np
import pandas as pd

from geomstats_pns.core.levels import EVIDENCE
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.learning.report import Report, formatted
from geomstats_pns.spaces.places import Places
from geomstats_pns.spaces.sphere import Sphere

_MOST_COMPONENTS_SHOWN, _MOST_LEVELS_SHOWN = 10, 14


def summarize_pns(record: Record, count: int) -> Report:
    """Return the report of nested spheres, for their first ``count`` scores."""
    title = f"Principal nested spheres of {record.n_samples} points on S^{record.geometry.dim}"
    report = summarize(title, record, count)
    if record.geometry.dim != 2 or not isinstance(record.geometry, Sphere | Places):
        return report
    spheres = record.nested_spheres
    # After an adapter in a pipeline, places and other directions look alike.
    start = "The" if isinstance(record.geometry, Places) else "On a globe with z to the north, the"
    circle = (
        f"{start} circle's pole is at {place_name(spheres.basis[:, 2])}, and its radius is "
        f"{np.degrees(spheres.radii[0]):.2f}°."
    )
    return Report(report.title, [*report.parts, circle])


def place_name(point: np.ndarray) -> str:
    """Write a unit vector as a latitude and a longitude."""
    north, east = LatLonMap(360.0, 0, 0.0).inverse(point)
    return (
        f"{abs(north):.2f}°{'S' if north < 0 else 'N'} {abs(east):.2f}°{'W' if east < 0 else 'E'}"
    )


def summarize(title: str, record: Record, count: int, unit: str = "radians") -> Report:
    """Return the report of a reducer: its first components and, for PNS, its levels."""
    if not record.n_samples:
        note = f"It has {count} component(s), and no variances: it has seen no rows since then."
        return Report("A model that was trained as a torch layer", [note])
    shares, errors = record.variances.shares[:count], record.variances.errors
    levels = record.level_table()
    shown = pd.Series(shares[:_MOST_COMPONENTS_SHOWN])
    components = pd.DataFrame(
        {
            "component": shown.index + 1,
            "variance share": formatted(shown, ".2%"),
            "cumulative": formatted(shown.cumsum(), ".2%"),
        }
    )
    note = "Shares are of the variance in the tangent space."
    if len(errors):
        # What is left after the last direction that the data fill is rounding.
        kept = pd.Series(np.where(errors > 1e-14, errors, 0)).reindex(shown.index, fill_value=0)
        components["RMS error"] = formatted(kept, ".4g")
        note = (
            f"RMS error is the geodesic distance, in {unit}, to the training rows. A share is the "
            "part of their Fréchet variance that a component removes."
        )
    if len(errors) and np.isnan(record.variances.frechet):
        note += (
            " Shares are blank: this model is from a file of format 1, which lacks the Fréchet "
            "variance. Fit it again to get them; score_variance_ratio_ has the earlier figures."
        )
    elif shares[0] < 0:
        note += " The first is negative: that curve is farther from the rows than their mean is."
    if len(shares) > _MOST_COMPONENTS_SHOWN:
        note = f"The first {_MOST_COMPONENTS_SHOWN} of {len(shares)} components are shown. {note}"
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
