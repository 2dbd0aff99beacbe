"""Timing and reporting shared by the benchmarks."""

import time
import tracemalloc
from collections.abc import Callable

import pandas as pd


def best_time(job: Callable[[], object], budget: float = 1.0) -> float:
    """Return the fastest of the runs that fit in ``budget`` seconds; there is at least one."""
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < 1000):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(job: Callable[[], object]) -> int:
    """Return the most memory that Python and NumPy held at once for the job."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def print_table(rows: list[dict[str, object]]) -> None:
    print(pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="{:.4g}".format))
