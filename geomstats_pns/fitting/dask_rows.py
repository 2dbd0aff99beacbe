"""Blocks of rows that Dask holds, on its local scheduler or on a cluster."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import dask
import numpy as np
from dask.base import get_scheduler

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import rows
from geomstats_pns.fitting.rows import Block, Kernel, Rows, read

# Workers start to spill at 60% of their limit, and need room to read chunks.
_SHARE_OF_MEMORY = 0.4
_FAN_IN = 8


def split_chunks(array: Array) -> Rows:
    """Take the chunks of a Dask array that is split by row only."""
    chunks, ends = array.to_delayed().ravel(), np.cumsum(array.chunks[0]).tolist()
    if array.size <= rows.HELD_ENTRIES:
        # Scheduling each pass would take longer than the pass.
        return Rows.split(*dask.compute(*chunks))
    spans = map(range, [0, *ends[:-1]], ends, strict=True)
    blocks = [Block(chunk, span) for chunk, span in zip(chunks, spans, strict=True) if span]
    return DaskRows(blocks, ends[-1])


class DaskRows(Rows):
    """The points of a block are a task. A pass sends the kernel there, and gets its result."""

    is_lazy = True

    def _tasks(self, *last_steps: tuple) -> list[Any]:
        # One copy of the arguments goes into the graph, however many blocks there are.
        shared = dask.delayed(_Opaque((*self.steps, *last_steps)), traverse=False)
        task = dask.delayed(_read)
        return [task(each.points, _Opaque(each.positions), shared) for each in self.blocks]

    def keep(self) -> Self:
        """Return the same rows with their steps run once and the results held by the workers."""
        held = zip(dask.persist(*self._tasks()), self.blocks, strict=True)
        return replace(self, blocks=[Block(task, old.positions) for task, old in held], steps=())

    def each(self, kernel: Kernel, *args: Any) -> Iterable[Any]:
        """Return the kernel's result for each block, in order."""
        return dask.compute(*self._tasks((kernel, args)))

    def sum(self, kernel: Kernel, *args: Any) -> np.ndarray:
        """Return the sum over blocks, added up in a tree so that few results are held at once."""
        parts = self._tasks((kernel, args), (backend.to_host, ()))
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
    """Keeps Dask from looking for tasks inside a value."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _read(chunk: Any, positions: _Opaque, steps: _Opaque) -> Any:
    return read(chunk if isinstance(chunk, Block) else Block(chunk, positions.value), steps.value)


def _memory_limit(dask_worker: Any) -> float:
    return dask_worker.memory_manager.memory_limit or backend.free_bytes()
