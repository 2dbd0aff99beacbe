"""Data as weighted blocks of rows: all that a solver may do with them is sum, gather and map.

A *stack* is many fits at once: the same rows under many weight vectors, or many data sets of one
shape. Its entries lie along a leading axis of the weights or of the points.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array

Kernel = Callable[..., Any]
"""A function of a block and of small host arrays."""

CACHED_ENTRIES = 2**16
"""Temporaries of this many numbers stay in cache, and are enough to hide Python's overhead."""
BLOCK_ROWS, BLOCK_ENTRIES = 2**14, 2**21
HELD_ENTRIES = 2**25
"""Data of up to this many numbers are read and converted once, and then held in memory."""


@dataclass(eq=False, slots=True)
class Block:
    """Some rows of the data.

    Attributes
    ----------
    points : array or sparse matrix, shape=[n_rows, width] or [n_entries, n_rows, width]
    positions : range or array, shape=[n_rows]
        Where each row stands in the user's data.
    weights : array, shape=[n_rows] or [n_entries, n_rows], optional
        They average one over all the blocks. Without them, each is one.
    lengths : array, shape=[n_rows], optional
        What the points are still to be divided by; see :class:`level.BorrowedLevel`.
    """

    points: Array
    positions: range | np.ndarray
    weights: Array | None = None
    lengths: Array | None = None

    def with_points(self, points: Array) -> Block:
        """Return the same rows in other coordinates."""
        return Block(points, self.positions, self.weights)

    def take(self, rows: slice) -> Block:
        """Return some of the rows."""
        points = self.points[rows] if self.points.ndim == 2 else self.points[:, rows]
        per_row = (
            each if each is None else each[..., rows] for each in (self.weights, self.lengths)
        )
        return Block(points, self.positions[rows], *per_row)

    def drawn(self, share: float) -> Array:
        """Return a share of the points of a single fit: a random draw, but the same every time."""
        size, rng = len(self.positions), np.random.default_rng(self.positions[0])
        return self.points[np.sort(rng.choice(size, min(int(share * size) + 1, size), False))]

    def select(self, entries: np.ndarray | slice) -> Block:
        """Return some entries of a stack. What all entries share is not copied."""
        points, weights = self.points, self.weights
        if points.ndim == 3:
            points = points.mT[entries].mT
        if weights is not None and weights.ndim == 2:
            weights = weights[entries]
        return Block(points, self.positions, weights)

    def dot(self, vectors: Array) -> Array:
        """Return the inner products of ``[..., width]`` with the points, as ``[..., n_rows]``.

        In a stack of data sets, each has an equal share of the vectors, in order.
        """
        points = self.points
        if points.ndim == 2:
            products = backend.transposed_product(points, vectors.reshape(-1, points.shape[1]).T)
        else:
            grouped = backend.like(vectors, points).reshape(len(points), -1, points.shape[2])
            products = backend.thin_product(grouped, points.mT)
        return products.reshape(*vectors.shape[:-1], -1)

    def weigh(self, values: Array) -> Array:
        """Return ``[..., n_rows]`` times the weights. Entries share the values as in ``dot``."""
        if self.weights is None:
            return values
        weights = backend.like(self.weights, values).reshape(-1, 1, values.shape[-1])
        return (values.reshape(len(weights), -1, values.shape[-1]) * weights).reshape(values.shape)

    def combine(self, factors: Array) -> Array:
        """Return the weighted sums of the points times ``[..., n_rows]``, as ``[..., width]``."""
        points, weighted = self.points, backend.like(self.weigh(factors), self.points)
        grouped = weighted.reshape(*points.shape[:-2], -1, points.shape[-2])
        sums = backend.thin_product(grouped, points).reshape(*factors.shape[:-1], -1)
        return backend.to_backend(sums) if sparse.issparse(points) else sums

    def total_weight(self) -> float:
        """Return the sum of the weights of a single fit."""
        return len(self.positions) if self.weights is None else float(self.weights.sum())

    def sum(self, rows: Array | None = None) -> Array:
        """Return the weighted sum of the points, or of other rows that stand for them."""
        rows = self.points if rows is None else rows
        if self.weights is None:
            return backend.filled(len(self.positions), 1, rows) @ rows
        weights = backend.like(self.weights, rows)
        return weights @ rows if rows.ndim == 2 else (weights[..., None, :] @ rows)[:, 0]

    def gram(self, rows: Array | None = None) -> Array:
        """Return the weighted sum of outer products of the points, or of other such rows."""
        rows = self.points if rows is None else rows
        if self.weights is None:
            return backend.gram(rows)
        weights = backend.like(self.weights, rows)
        if sparse.issparse(rows):
            return backend.gram(backend.scale_rows(rows, weights**0.5))
        return (rows.mT * weights[..., None, :]) @ rows


@dataclass(eq=False)
class Rows:
    """Blocks in this process, and the steps that each goes through when it is read.

    Attributes
    ----------
    n_rows : int
        Rows in all the blocks.
    weights : array, shape=[n_rows] or [n_entries, n_rows], optional
        Those of all the blocks, on the host.
    """

    blocks: list[Any]
    n_rows: int
    weights: np.ndarray | None = None
    n_entries: int = 1
    steps: tuple[tuple[Kernel, tuple], ...] = ()

    is_lazy = False
    """Whether the rows live elsewhere, and need not fit in memory."""

    @classmethod
    def split(cls, *arrays: Array) -> Self:
        """Cut dense or sparse matrices, which follow one another, into blocks."""
        blocks: list[Block] = []
        n_rows = 0
        for array in arrays:
            count, width = array.shape
            size = min(BLOCK_ROWS, BLOCK_ENTRIES // width + 1)
            if backend.is_on_gpu(array):
                size = 2 * HELD_ENTRIES // width + 1
            elif sparse.issparse(array) and width**2 > BLOCK_ENTRIES:
                # Only blocks of moderate width are ever made dense.
                size = BLOCK_ROWS
            whole = Block(array, range(n_rows, n_rows := n_rows + count))
            parts = (whole.take(slice(first, first + size)) for first in range(0, count, size))
            blocks += [whole] if 0 < count <= size else parts
        return cls(blocks, n_rows)

    @classmethod
    def stack(cls, points: Array, weights: np.ndarray | None = None) -> Self:
        """Hold dense points and their weights, of which either or both have an axis of entries."""
        n_rows, n_entries = points.shape[-2], len(points) if points.ndim == 3 else 1
        if weights is not None:
            weights = weights / weights.mean(axis=-1, keepdims=True)
            n_entries = max(n_entries, weights.size // n_rows)
        beside = None if weights is None else backend.like(weights, points)
        return cls([Block(points, range(n_rows), beside)], n_rows, weights, n_entries)

    @property
    def n_effective(self) -> Any:
        """The number of equal rows whose mean is as precise as that of these (Kish)."""
        return self.n_rows / (1 if self.weights is None else (self.weights**2).mean(axis=-1))

    def weighted(self, weights: np.ndarray | None) -> Self:
        """Give each of the user's rows a weight, on any scale. Rows of weight zero are left out."""
        if weights is None:
            return self
        kept = weights[weights > 0]
        blocks = [block for block in self.blocks if weights[block.positions].any()]
        rows = type(self)(blocks, len(kept), kept / kept.mean(), 1, self.steps)
        return rows.then(_with_weights, weights / kept.mean())

    def select(self, entries: np.ndarray | slice) -> Self:
        """Return some entries of a stack whose blocks have no steps left."""
        if self.n_entries == 1:
            return self
        blocks, weights = [block.select(entries) for block in self.blocks], self.weights
        if weights is not None and weights.ndim == 2:
            weights = weights[entries]
        return type(self)(blocks, self.n_rows, weights, np.arange(self.n_entries)[entries].size)

    def then(self, kernel: Kernel, *args: Any) -> Self:
        """Return the rows after ``kernel``, from block to block, which runs at each reading."""
        steps = (*self.steps, (kernel, args))
        return type(self)(self.blocks, self.n_rows, self.weights, self.n_entries, steps)

    def view(self, function: Callable[..., Array], *args: Any) -> Self:
        """Return the rows after a function of their points alone."""
        return self.then(_with_points, function, args)

    def free_bytes(self) -> float:
        """Return how much memory :meth:`keep` can use."""
        return backend.free_bytes(self.blocks[0].points)

    def keep(self) -> Self:
        """Return the same rows with their steps run once and the results held."""
        blocks = [read(block, self.steps) for block in self.blocks]
        return type(self)(blocks, self.n_rows, self.weights, self.n_entries)

    def keep_if_small(self, width: int) -> Self:
        """Hold the rows if they are few, rather than run their steps at every pass."""
        return self.keep() if self.n_rows * width <= HELD_ENTRIES else self

    def each(self, kernel: Kernel, *args: Any) -> Iterable[Any]:
        """Return the kernel's result for each block, in order."""
        return (kernel(read(block, self.steps), *args) for block in self.blocks)

    def first(self, kernel: Kernel, *args: Any) -> Any:
        """Return the kernel's result for the first block alone."""
        (result,) = replace(self, blocks=self.blocks[:1]).each(kernel, *args)
        return result

    def sum(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return the sum over blocks of the kernel's result, on the host."""
        if len(self.blocks) == 1:
            return backend.to_host(kernel(read(self.blocks[0], self.steps), *args))
        results = iter(self.each(kernel, *args))
        return backend.to_host(sum(results, next(results)))

    def mean(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return the weighted mean, given a kernel that returns a block's weighted sum."""
        return self.sum(kernel, *args) / self.n_rows

    def gather(self, kernel: Kernel, *args: Any, axis: int = 0) -> Array:
        """Return the kernel's results, one after another, as an array of the backend."""
        parts = [backend.to_backend(part) for part in self.each(kernel, *args)]
        return parts[0] if len(parts) == 1 else gs.concatenate(parts, axis=axis)


def read(block: Block, steps: Iterable[tuple[Kernel, tuple]]) -> Any:
    """Put a block through its steps."""
    for kernel, args in steps:
        block = kernel(block, *args)
    return block


def _with_points(block: Block, function: Callable[..., Array], args: tuple) -> Block:
    return block.with_points(function(block.points, *args))


def _with_weights(block: Block, all_weights: np.ndarray) -> Block:
    points, positions, weights = block.points, block.positions, all_weights[block.positions]
    if not weights.all():
        (kept,) = weights.nonzero()
        points, positions, weights = points[kept], np.asarray(positions)[kept], weights[kept]
    return Block(points, positions, backend.like(weights, points))
