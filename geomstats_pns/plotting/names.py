"""Names beside points, kept apart at whatever size the axes are drawn."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

# Where a name may go: in any of 16 directions from its point, after a gap of so many points.
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16)
_GAPS = np.arange(4, 150, 6)
# Room kept clear round each name and each point, in points.
_PADDING = 1.5


def write_names(ax: Axes, points: np.ndarray, names: list[str], colors: list[Any]) -> None:
    """Write each name near its point, on the side away from the origin where there is room."""
    texts = [
        ax.annotate(
            name,
            point,
            (0, 0),
            textcoords="offset points",
            arrowprops={"arrowstyle": "-", "color": color, "lw": 0.5, "ls": ":", "shrinkA": 0},
            bbox={"pad": 0, "facecolor": "none", "edgecolor": "none"},
            color=color,
            ha="center",
            va="center",
            fontsize="small",
            parse_math=False,
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            in_layout=False,
        )
        for point, name, color in zip(points, names, colors, strict=True)
    ]
    if texts:
        ax.add_artist(_Arranger(texts))


def hide_crowded(texts: list[Any]) -> None:
    """Of a row of labels, show only those that have room beside the one before."""
    if texts:
        texts[0].axes.add_artist(_Thinner(texts))


class _Layout(Artist):
    """Draws nothing, but comes before its texts, when the size of the axes is known."""

    def __init__(self, texts: list[Any]) -> None:
        super().__init__()
        self.texts = texts
        self.set_in_layout(False)


class _Thinner(_Layout):
    def draw(self, renderer: Any) -> None:
        taken = None
        for text in self.texts:
            box = text.get_window_extent(renderer).padded(1)
            has_room = taken is None or not box.overlaps(taken)
            taken = box if has_room else taken
            text.set_alpha(float(has_room))


class _Arranger(_Layout):
    """Moves each name to the nearest free place."""

    def draw(self, renderer: Any) -> None:
        ax, per_point = self.texts[0].axes, renderer.points_to_pixels(1)
        anchors = ax.transData.transform([text.xy for text in self.texts]) / per_point
        origin = ax.transData.transform((0, 0)) / per_point
        low, high = ax.bbox.get_points() / per_point
        # The middles and half-sizes of what must stay in view: the points, then each name placed.
        middles, halves = anchors, np.full_like(anchors, _PADDING)
        for text, anchor in zip(self.texts, anchors, strict=True):
            half = Text.get_window_extent(text, renderer).size / per_point / 2 + _PADDING
            offsets = _offsets(half, complex(*anchor - origin))
            places = anchor + offsets
            overlaps = (half + halves - abs(places[:, None] - middles)).clip(0).prod(axis=2)
            outside = (low + half - places).clip(0) + (places + half - high).clip(0)
            best = np.argmin(overlaps.sum(axis=1) + outside @ half[::-1])
            if not np.allclose(text.xyann, offsets[best]):
                text.xyann = tuple(offsets[best])
            middles, halves = np.vstack([middles, places[best]]), np.vstack([halves, half])


def _offsets(half: np.ndarray, outward: complex) -> np.ndarray:
    """Return where the middle of a box of this half-size may go, the nearest and outmost first."""
    turns = _TURNS[np.argsort(abs(np.angle(_TURNS * outward.conjugate())))]
    directions = np.column_stack([turns.real, turns.imag])
    touching = half * directions / abs(directions).max(axis=1, keepdims=True)
    return (touching + _GAPS[:, None, None] * directions).reshape(-1, 2)
