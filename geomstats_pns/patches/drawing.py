"""Random patches of a grid. They are kept as boxes, and spelt out cell by cell when needed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map
from geomstats_pns.patches.grid import Axis, Grid
from geomstats_pns.validation import check_memory

# What spelling out holds at its peak for each cell of each patch.
_BYTES_PER_CELL = 72
# A dense product is the faster way to sum patches, while it is this small and this full.
_MOST_DENSE_ENTRIES = 2**22
_LEAST_DENSE_FILL = 1 / 64


@dataclass(frozen=True, eq=False)
class SparseMap(Map):
    """The map ``rows @ matrix.T``, with the matrix kept as its compressed sparse rows.

    Output ``i`` is the sum of ``weights[k] * row[indices[k]]`` over
    ``indptr[i] <= k < indptr[i + 1]``.

    Attributes
    ----------
    weights : array, shape=[n_entries]
        The stored entries, output by output.
    indices : array of int64, shape=[n_entries]
        The input that each entry reads.
    indptr : array of int64, shape=[n_outputs + 1]
        Where the entries of each output start, then their number.
    n_columns : int
        Width of the input rows.

    Examples
    --------
    >>> sums = SparseMap.from_matrix([[1, 1, 0], [0, 0, 2]])
    >>> sums.forward(np.array([1.0, 2.0, 4.0]))
    array([3., 8.])
    """

    weights: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    n_columns: int

    @classmethod
    def from_matrix(cls, matrix: Array) -> SparseMap:
        """Freeze a copy of a sparse or dense matrix of shape ``[n_outputs, n_inputs]``."""
        rows = sparse.csr_array(matrix)
        return cls(
            rows.data.astype(np.float64),
            rows.indices.astype(np.int64),
            rows.indptr.astype(np.int64),
            int(rows.shape[1]),
        )

    def to_matrix(self) -> sparse.csr_array:
        """Return a copy of the matrix, of shape ``[n_outputs, n_inputs]``."""
        parts = (self.weights, self.indices, self.indptr)
        return sparse.csr_array(parts, shape=(self.n_outputs, self.n_inputs), copy=True)

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a row, and the number of sums."""
        return self.n_columns, len(self.indptr) - 1

    def forward(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_inputs]`` to ``[..., n_outputs]``."""
        batch = rows.shape[:-1]
        columns = rows.reshape(math.prod(batch), self.n_inputs).T
        sums = backend.sparse_product(self.weights, self.indices, self.indptr, columns)
        return sums.T.reshape(*batch, self.n_outputs)

    def is_valid(self) -> bool:
        """Check the indices, which SciPy's product trusts."""
        self.to_matrix().check_format(full_check=True)
        return True

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        sizes = np.diff(self.indptr)
        is_small = self.n_inputs * self.n_outputs <= _MOST_DENSE_ENTRIES
        if is_small and sizes.max() >= _LEAST_DENSE_FILL * self.n_inputs:
            return rows @ self.to_matrix().T.toarray()
        # Gather each patch's cells, padded with zero weights to the size of the largest.
        is_cell = np.arange(sizes.max(initial=1)) < sizes[:, None]
        indices, weights = np.zeros(is_cell.shape, np.int64), np.zeros(is_cell.shape)
        indices[is_cell], weights[is_cell] = self.indices, self.weights
        return (rows.take(indices) * weights).reduce("ReduceSum", 2, keepdims=False)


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
    def draw(cls, grid: Grid, n_patches: int, rng: np.random.Generator) -> Patches:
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
