"""Blocks of rows that Dask holds, on its local scheduler or on a cluster."""

from collections.abc import Iterable
from typing import Any, Self

import dask
import numpy as np
from dask.base import get_scheduler

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rows import Kernel, Rows, read

# Workers start to spill at 60% of their limit, and need room to read chunks.
_SHARE_OF_MEMORY = 0.4
_FAN_IN = 8


class DaskRows(Rows):
    """Each block is a task. A pass sends the kernel to the data, and only its result comes back."""

    is_lazy = True

    @classmethod
    def split(cls, array: Array) -> Self:
        """Take the chunks of a Dask array that is split by row only."""
        chunks = zip(array.to_delayed().ravel(), array.chunks[0], strict=True)
        filled = [(chunk, size) for chunk, size in chunks if size]
        return cls([chunk for chunk, _ in filled], [size for _, size in filled])

    def _tasks(self, steps: tuple) -> list[Any]:
        # One copy of the arguments goes into the graph, however many blocks there are.
        shared = dask.delayed(_Opaque(steps), traverse=False)
        return [dask.delayed(_read)(block, shared) for block in self.blocks]

    def keep(self) -> Self:
        """Return the same rows with their steps run once and the results held by the workers."""
        return type(self)(list(dask.persist(*self._tasks(self.steps))), self.sizes)

    def each(self, kernel: Kernel, *args: Any) -> Iterable[Any]:
        """Return the kernel's result for each block, in order."""
        return dask.compute(*self._tasks((*self.steps, (kernel, args))))

    def sum(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return the sum over blocks, added up in a tree so that few results are held at once."""
        parts = self._tasks((*self.steps, (kernel, args), (backend.to_host, ())))
        while len(parts) > 1:
            groups = (parts[first : first + _FAN_IN] for first in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(sum)(group) for group in groups]
        return np.asarray(parts[0].compute())

    def free_bytes(self) -> float:
        """Return how much memory the workers can spare for :meth:`keep`."""
        client = getattr(get_scheduler(), "__self__", None)
        if client is None:
            return _SHARE_OF_MEMORY * backend.free_bytes()
        limits = client.run(_memory_limit).values()
        return _SHARE_OF_MEMORY * sum(limits)


class _Opaque:
    """Keeps Dask from reading a tuple that starts with a function as a task of its own."""

    def __init__(self, steps: tuple) -> None:
        self.steps = steps


def _read(block: Any, shared: _Opaque) -> Any:
    return read(block, shared.steps)


def _memory_limit(dask_worker: Any) -> float:
    return dask_worker.memory_manager.memory_limit or backend.free_bytes()
