"""Data as blocks of rows: all that a solver may do with them is sum, gather and map."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array

Kernel = Callable[..., Any]
"""A function of a block and of small host arrays."""

# Per-row temporaries stay in cache, and a block is long enough to hide Python's overhead.
_BLOCK_ROWS = 2**14
_BLOCK_ENTRIES = 2**22
_SPARSE_BLOCK_ROWS = 2**12
_GPU_BLOCK_ENTRIES = 2**27


class Rows:
    """Blocks of rows in this process, and the steps that each goes through when it is read."""

    is_lazy = False
    """Whether the rows live elsewhere, and need not fit in memory."""

    def __init__(
        self, blocks: list[Any], sizes: list[int], steps: tuple[tuple[Kernel, tuple], ...] = ()
    ) -> None:
        self.blocks, self.sizes, self.steps = blocks, sizes, steps
        *self.firsts, self.n_rows = itertools.accumulate(sizes, initial=0)

    @classmethod
    def split(cls, array: Array) -> Self:
        """Cut a dense or sparse matrix into blocks, as they are."""
        n_rows, width = array.shape
        if backend.is_on_gpu(array):
            size = _GPU_BLOCK_ENTRIES // width
        elif sparse.issparse(array):
            # Only blocks of moderate width are ever made dense.
            size = _BLOCK_ROWS if width > _SPARSE_BLOCK_ROWS else _SPARSE_BLOCK_ROWS
        else:
            size = min(_BLOCK_ROWS, _BLOCK_ENTRIES // width)
        size = max(size, 16)
        if n_rows <= size:
            return cls([array], [n_rows])
        blocks = [array[first : first + size] for first in range(0, n_rows, size)]
        return cls(blocks, [block.shape[0] for block in blocks])

    def view(self, kernel: Kernel, *args: Any) -> Self:
        """Return the rows after ``kernel``, which runs each time that they are read."""
        return type(self)(self.blocks, self.sizes, (*self.steps, (kernel, args)))

    def beside(self, values: Iterable[Any]) -> Self:
        """Return blocks that are pairs: each block of these rows, and its own value."""
        pairs = list(zip(self.blocks, values, strict=True))
        return type(self)(pairs, self.sizes).view(_read_first_of_pair, self.steps)

    def numbered(self) -> Self:
        """Pair each block with the index of its first row."""
        return self.beside(self.firsts)

    def weighted(self, weights: Array | None) -> Self:
        """Pair each block with the weights of its rows; ``None`` gives equal ones that sum to 1."""
        if weights is None:
            return self.view(_with_equal_weights, 1 / self.n_rows)
        ends = [*self.firsts[1:], self.n_rows]
        return self.beside(weights[first:end] for first, end in zip(self.firsts, ends, strict=True))

    def free_bytes(self) -> float:
        """Return how much memory :meth:`keep` can use."""
        return backend.free_bytes(self.blocks[0])

    def keep(self) -> Self:
        """Return the same rows with their steps run once and the results held."""
        return type(self)([read(block, self.steps) for block in self.blocks], self.sizes)

    def each(self, kernel: Kernel, *args: Any) -> Iterable[Any]:
        """Return the kernel's result for each block, in order."""
        return (kernel(read(block, self.steps), *args) for block in self.blocks)

    def first(self, kernel: Kernel, *args: Any) -> Any:
        """Return the kernel's result for the first block alone."""
        (result,) = type(self)(self.blocks[:1], self.sizes[:1], self.steps).each(kernel, *args)
        return result

    def sum(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return the sum over blocks of the kernel's result, on the host."""
        results = iter(self.each(kernel, *args))
        return backend.to_host(sum(results, next(results)))

    def mean(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return :meth:`sum` divided by the number of rows."""
        return self.sum(kernel, *args) / self.n_rows

    def gather(self, kernel: Kernel, *args: Any) -> Array:
        """Return the kernel's results, one after another, as an array of the backend."""
        return gs.concatenate([backend.to_backend(part) for part in self.each(kernel, *args)])


def read(block: Any, steps: Iterable[tuple[Kernel, tuple]]) -> Any:
    """Put a block through its steps."""
    for kernel, args in steps:
        block = kernel(block, *args)
    return block


def drawn(size: int, first_row: int, share: float) -> np.ndarray:
    """Return the indices of a share of a block's rows: a random draw, but the same every time."""
    count = min(math.ceil(share * size), size)
    return np.sort(np.random.default_rng(first_row).choice(size, count, replace=False))


def _with_equal_weights(block: Array, weight: float) -> tuple[Array, Array]:
    return block, backend.filled(block.shape[0], weight, block)


def _read_first_of_pair(pair: tuple[Any, Array], steps: tuple) -> tuple[Any, Array]:
    return read(pair[0], steps), pair[1]
