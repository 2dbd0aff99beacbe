"""Random patches of a grid, as a sparse map."""

import numpy as np
from scipy import sparse

from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.patches.grid import Axis, Grid
from geomstats_pns.validation import check_memory

# What drawing holds at its peak for each cell of each patch.
_BYTES_PER_ENTRY = 72


def draw_patches(grid: Grid, n_patches: int, rng: np.random.Generator) -> SparseMap:
    """Return the map from flat rows to their weighted sums over random patches.

    On each axis, the width and the position of a patch are uniform. Each patch is laid over an
    anchor cell, and no cell is an anchor twice before all have been one. So as many patches as
    cells cover the whole grid, where independent draws of single cells would miss over a third.
    """
    check_memory(
        _BYTES_PER_ENTRY * n_patches * (grid.mean_area + len(grid.axes)),
        f"Drawing {n_patches} patches of about {grid.mean_area:.0f} cells",
        "Ask for fewer patches or a smaller max_patch_dims.",
    )
    n_cells = len(grid.weights)
    anchors = np.unravel_index(_draw_anchors(n_cells, n_patches, rng), grid.dims)

    # Each patch starts as one entry, which every axis in turn repeats along itself.
    owners, cells = np.arange(n_patches), np.zeros(n_patches, np.int64)
    for axis, anchor in zip(grid.axes, anchors, strict=True):
        widths = rng.integers(axis.min_width, axis.max_width, n_patches, endpoint=True)
        positions = _draw_positions(axis, anchor, widths, rng)
        repeats = widths[owners]
        owners = owners.repeat(repeats)
        steps = np.arange(len(owners)) - (repeats.cumsum() - repeats).repeat(repeats)
        cells = (cells * axis.size).repeat(repeats) + positions[owners, steps]

    matrix = sparse.csr_array((grid.weights[cells], (owners, cells)), shape=(n_patches, n_cells))
    matrix.eliminate_zeros()
    return SparseMap.from_matrix(matrix)


def _draw_anchors(n_cells: int, n_patches: int, rng: np.random.Generator) -> np.ndarray:
    n_rounds, n_left = divmod(n_patches, n_cells)
    in_rounds = np.arange(n_rounds * n_cells) % n_cells
    return rng.permutation(np.append(in_rounds, rng.choice(n_cells, n_left, replace=False)))


def _draw_positions(
    axis: Axis, anchors: np.ndarray, widths: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return shape ``[n_patches, max_width]``; a patch takes as many entries as it is wide."""
    if not axis.contiguous:
        offsets = np.zeros((len(anchors), axis.max_width), np.int64)
        for others in offsets[:, 1:]:
            others[:] = 1 + rng.choice(axis.size - 1, len(others), replace=False)
        return (anchors[:, None] + offsets) % axis.size
    if axis.wraps:
        starts = anchors
    else:
        # Shrinking the axis onto the starts that fit keeps them uniform, and the anchor inside.
        n_starts = axis.size - widths + 1
        starts = (anchors * n_starts + rng.integers(n_starts)) // axis.size
    return (starts[:, None] + np.arange(axis.max_width)) % axis.size
