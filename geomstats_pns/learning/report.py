"""Reports that read well in a terminal and in a notebook, and those of fitted models."""

import html
import textwrap
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geomstats_pns.core.record import EVIDENCE_HEADINGS, Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH = 96
_MOST_COMPONENTS_SHOWN, _MOST_LEVELS_SHOWN = 10, 14


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A title over paragraphs and tables. Print it, or leave it as a notebook cell's value."""

    title: str
    parts: list[str | pd.DataFrame]

    def __repr__(self) -> str:
        parts = [
            textwrap.fill(part, _WIDTH) if isinstance(part, str) else _as_text(part)
            for part in self.parts
        ]
        return "\n\n".join([self.title, *parts])

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{html.escape(part)}</p>"
            if isinstance(part, str)
            else part.to_html(index=False, border=0)
            for part in self.parts
        ]
        # These classes stop MathJax from typesetting dollar signs in users' names.
        body = "".join([f"<p><strong>{html.escape(self.title)}</strong></p>", *parts])
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Result(ABC):
    """What a comparison, a test or a bootstrap found. It prints as its :meth:`summary`."""

    table: pd.DataFrame

    @abstractmethod
    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw what was found."""

    @abstractmethod
    def summary(self) -> Report:
        """Return the printed table, with what it means."""

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _as_text(table: pd.DataFrame) -> str:
    columns = [[str(name), *map(str, values)] for name, values in table.items()]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def formatted(values: "pd.Series", spec: str) -> list[str]:
    """Format numbers for a table, leaving NaN blank."""
    return ["" if pd.isna(value) else format(value, spec) for value in values]


def summarize_pns(record: Record, count: int) -> Report:
    """Return the report of nested spheres, for their first ``count`` scores."""
    title = f"Principal nested spheres of {record.n_samples} points on S^{record.geometry.dim}"
    report, geometry = summarize(title, record, count), record.geometry
    if geometry.globe is None and geometry.view != "globe":
        return report
    spheres = record.nested_spheres
    # After an adapter in a pipeline, places and other directions look alike.
    start = "The" if geometry.globe else "On a globe with z to the north, the"
    pole = geometry.format_direction(spheres.basis[:, 2])
    circle = (
        f"{start} circle's pole is at {pole}, and its radius is "
        f"{np.degrees(spheres.radii[0]):.2f}°."
    )
    return Report(report.title, [*report.parts, circle])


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
    for name, heading in EVIDENCE_HEADINGS.items():
        if shown[name].notna().any():
            table[heading] = formatted(shown[name], ".2f" if name == "error_ratio" else ".2g")
    return [text, pd.DataFrame(table | {"status": list(shown["status"])})]
