"""Text and tables that read well in a terminal and in a notebook."""

import html
import textwrap
from abc import ABC, abstractmethod
from dataclasses import dataclass

import pandas as pd

_WIDTH = 96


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


class Reported(ABC):
    """A result that prints as its :meth:`summary`, in a terminal and in a notebook."""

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
