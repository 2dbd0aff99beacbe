"""Timing and reporting shared by the benchmarks."""

import threading
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from typing import Any

import pandas as pd
import psutil


def best_time(job: Callable[[], object], budget: float = 1.0, at_least: int = 1) -> float:
    """Return the fastest of the runs that fit in ``budget`` seconds, or of ``at_least`` runs."""
    times: list[float] = []
    while len(times) < at_least or (sum(times) < budget and len(times) < 1000):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(job: Callable[[], Any], budget: float = 1.0, at_least: int = 1) -> tuple[float, Any]:
    """Return :func:`best_time`, and what the last run gave."""
    last: deque[Any] = deque(maxlen=1)
    return best_time(lambda: last.append(job()), budget, at_least), last[0]


def peak_bytes(job: Callable[[], object]) -> int:
    """Return the most memory that Python and NumPy held at once for the job."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_resident_bytes(job: Callable[[], object]) -> int:
    """Return how far the process grew during the job. Coarser, but sees torch and onnxruntime."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(2e-4):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    result = job()
    sizes.append(process.memory_info().rss)
    done.set()
    watcher.join()
    del result
    return max(sizes) - sizes[0]


def print_table(rows: list[dict[str, object]]) -> None:
    print(pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="{:.4g}".format))
