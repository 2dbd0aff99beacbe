"""Random patches of a grid. They are kept as boxes, and spelt out cell by cell when needed."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.patches.grid import Axis, Grid
from geomstats_pns.validation import check_memory

# What spelling out holds at its peak for each cell of each patch.
_BYTES_PER_CELL = 72


@dataclass(frozen=True, eq=False)
class Spans:
    """Where each patch lies along one axis: on the indices ``(start + step) % size``.

    The steps count up to the width. On an axis that is not contiguous they are instead the first
    entries of the patch's row of ``steps``.
    """

    starts: np.ndarray
    widths: np.ndarray
    steps: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Patches:
    """Boxes in a grid, with one :class:`Spans` for each of its axes."""

    grid: Grid
    spans: tuple[Spans, ...]

    @classmethod
    def draw(cls, grid: Grid, n_patches: int, rng: np.random.Generator) -> "Patches":
        """Draw patches whose width and position are uniform on each axis.

        Each is laid over an anchor cell, and no cell is an anchor twice before all have been one.
        So as many patches as cells cover the whole grid, where independent draws of single cells
        would miss over a third.
        """
        n_steps = sum(1 if axis.contiguous else axis.max_width for axis in grid.axes)
        check_memory(
            n_patches * (48 + 16 * n_steps),
            f"Drawing {n_patches} patches",
            "Ask for fewer patches.",
        )
        anchors = np.unravel_index(_draw_anchors(len(grid.weights), n_patches, rng), grid.dims)
        spans = [_draw_spans(*pair, rng) for pair in zip(grid.axes, anchors, strict=True)]
        return cls(grid, tuple(spans))

    def __len__(self) -> int:
        return len(self.spans[0].starts)

    def to_matrix(self, chosen: np.ndarray) -> sparse.csr_array:
        """Return the weight of each cell, with a row for each of the chosen patches."""
        _check_cells(self.grid, len(chosen))
        # Each patch starts as one entry, which every axis in turn repeats along itself.
        owners, cells, areas = chosen, np.zeros(len(chosen), np.int64), np.int64(1)
        for axis, spans in zip(self.grid.axes, self.spans, strict=True):
            widths = spans.widths[owners]
            steps = np.arange(widths.sum()) - (widths.cumsum() - widths).repeat(widths)
            owners = owners.repeat(widths)
            if spans.steps is not None:
                steps = spans.steps[owners, steps]
            positions = spans.starts[owners] + steps
            positions[positions >= axis.size] -= axis.size
            cells = (cells * axis.size).repeat(widths) + positions
            areas = areas * spans.widths[chosen]

        parts = self.grid.weights[cells], cells, np.append(0, np.cumsum(areas))
        matrix = sparse.csr_array(parts, shape=(len(chosen), len(self.grid.weights)))
        matrix.sort_indices()
        matrix.eliminate_zeros()
        return matrix


def draw_patches(grid: Grid, n_patches: int, rng: np.random.Generator) -> SparseMap:
    """Return the map from flat rows to their weighted sums over random patches."""
    _check_cells(grid, n_patches)
    return SparseMap.from_matrix(Patches.draw(grid, n_patches, rng).to_matrix(np.arange(n_patches)))


def _check_cells(grid: Grid, n_patches: int) -> None:
    check_memory(
        _BYTES_PER_CELL * n_patches * grid.mean_area,
        f"A matrix of {n_patches} patches of about {grid.mean_area:.0f} cells",
        "Ask for fewer patches or a smaller max_patch_dims.",
    )


def _draw_anchors(n_cells: int, n_patches: int, rng: np.random.Generator) -> np.ndarray:
    n_rounds, n_left = divmod(n_patches, n_cells)
    in_rounds = np.arange(n_rounds * n_cells) % n_cells
    return rng.permutation(np.append(in_rounds, rng.choice(n_cells, n_left, replace=False)))


def _draw_spans(axis: Axis, anchors: np.ndarray, rng: np.random.Generator) -> Spans:
    widths = rng.integers(axis.min_width, axis.max_width, len(anchors), endpoint=True)
    if not axis.contiguous:
        steps = np.zeros((len(anchors), axis.max_width), np.int64)
        for others in steps[:, 1:]:
            others[:] = 1 + rng.choice(axis.size - 1, len(others), replace=False)
        return Spans(anchors, widths, steps)
    if axis.wraps:
        return Spans(anchors, widths)
    # Shrinking the axis onto the starts that fit keeps them uniform, and the anchor inside.
    n_starts = axis.size - widths + 1
    return Spans((anchors * n_starts + rng.integers(n_starts)) // axis.size, widths)
