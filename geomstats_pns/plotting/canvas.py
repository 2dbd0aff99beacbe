"""What the pictures share: axes, colours, legends and points coloured by a label."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from geomstats_pns import backend

ACCENT = "#d1352b"
"""The colour of PNS, and of small spheres."""
RIVALS = ("#1f6fb5", "#e69f00", "#009e73", "#8e5bb5", "#56b4e9", "#8c564b", "#d97ab8", "#555555")
INK = "#3d4654"
_MOST_CLASSES = 20
_MOST_VECTOR_POINTS = 5000


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.0, 4.0)) -> Axes:
    """Return ``ax``, or the axes of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    return ax


def tidy(ax: Axes, **settings: Any) -> None:
    """Apply the settings, and take the top and right off the frame."""
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)


def count_along_x(ax: Axes, first: int, last: int) -> None:
    """Let the x axis run over whole numbers, in either direction."""
    margin = (0.5 + 0.02 * abs(last - first)) * (1 if first <= last else -1)
    ax.set_xlim(first - margin, last + margin)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def add_legend(ax: Axes, entries: list[tuple[Any, str]], **options: Any) -> None:
    """Show handles with their names, which are drawn as they are written."""
    if entries:
        handles, names = zip(*entries, strict=True)
        legend = ax.legend(handles, names, fontsize="small", frameon=False, **options)
        for text in legend.get_texts():
            text.set_parse_math(False)


def add_legend_below(ax: Axes, entries: list[tuple[Any, str]], ncols: int) -> None:
    """Show a legend under the x axis and its label, clear of the data and of any title."""
    # In units of the legend's font: room for the ticks, and for the label.
    drop = 2.8 + 1.5 * bool(ax.get_xlabel()) if ax.axison else 0.5
    add_legend(
        ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=drop, ncols=ncols
    )


def dot_size(n_points: int) -> float:
    """Return a marker area that keeps this many points apart."""
    return float(np.clip(300 / np.sqrt(n_points), 1, 24))


def polylines(lines: Any) -> np.ndarray:
    """Join lines, shape ``[n_lines, n_points, dim]``, into the rows of one line with gaps."""
    lines = np.asarray(lines)
    gaps = np.full_like(lines[:, :1], np.nan)
    return np.concatenate([lines, gaps], axis=1).reshape(-1, lines.shape[-1])


class Coloring:
    """A colour for each row: by class, or on a scale where the labels are measurements."""

    def __init__(self, labels: Any, n_rows: int) -> None:
        self.colors = np.tile(to_rgba_array(INK), (n_rows, 1))
        self.entries: list[tuple[Any, str]] = []
        self.scale: ScalarMappable | None = None
        self.name = getattr(labels, "name", None)
        if labels is None:
            return
        labels = backend.to_host(labels) if backend.is_tensor(labels) else labels
        if np.shape(labels) != (n_rows,):
            raise ValueError(
                f"labels has shape {np.shape(labels)}; pass one per row of X, shape ({n_rows},)."
            )
        values = pd.Series(labels)
        if values.dtype.kind in "iuf" and values.nunique() > (2 if _has_fractions(values) else 10):
            numbers = np.ma.masked_invalid(values.to_numpy(float, na_value=np.nan))
            self.scale = ScalarMappable(Normalize(numbers.min(), numbers.max()), "viridis")
            self.colors[~numbers.mask] = self.scale.to_rgba(numbers.compressed())
            return
        codes, classes = pd.factorize(values, sort=True, use_na_sentinel=False)
        palette = colormaps["tab10" if len(classes) <= 10 else "tab20"]
        self.colors = palette(codes % palette.N)
        if len(classes) <= _MOST_CLASSES:
            self.entries = [
                (Line2D([], [], color=palette(code), marker="o", ms=5, linestyle=""), str(name))
                for code, name in enumerate(classes)
            ]

    def faded(self, opacity: Any) -> np.ndarray:
        """Return the colours with this opacity, one for all or one for each row."""
        colors = self.colors.copy()
        colors[:, 3] = opacity
        return colors

    def add_colorbar(self, ax: Axes) -> None:
        """Show the scale, if the labels have one."""
        if self.scale is not None:
            bar = ax.figure.colorbar(self.scale, ax=ax, shrink=0.8)
            bar.set_label("" if self.name is None else str(self.name), parse_math=False)


def _has_fractions(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 != 0).any())


def split_at_jumps(curve: np.ndarray, period: float) -> np.ndarray:
    """Put a row of NaN wherever the curve leaves one edge of the range for the other."""
    jumps = (abs(np.diff(curve, axis=0)) > period / 4).any(axis=1)
    return np.insert(curve, np.flatnonzero(jumps) + 1, np.nan, axis=0)


def draw_fit(
    ax: Axes, points: np.ndarray | None, coloring: Coloring, curve: np.ndarray, mean: np.ndarray
) -> list[tuple[Any, str]]:
    """Draw the data, if any, then the curve and the mean, and return the entries of a legend."""
    if points is not None:
        size, is_dense = dot_size(len(points)), len(points) > _MOST_VECTOR_POINTS
        x, y = points.T
        ax.scatter(x, y, s=size, c=coloring.faded(0.75), linewidths=0, rasterized=is_dense)
    lines = ax.plot(*curve.T, color=ACCENT, linewidth=1.5, label="First component")
    lines += ax.plot(*mean, "D", color=ACCENT, markeredgecolor="white", markersize=7, label="Mean")
    return [*((line, str(line.get_label())) for line in lines), *coloring.entries]
