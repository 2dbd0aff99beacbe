"""Time and peak memory of every public method, through every interface, at three sizes.

Usage: python benchmarks/surface.py [FOLDER]. Writes surface.csv and surface.png there.
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import pandas as pd
from timing import best_time, peak_resident_bytes

KEYS = ["method", "size", "interface"]
STYLES = {
    "NumPy": ("o", "#0072B2"),
    "PyTorch": ("s", "#D55E00"),
    "ONNX": ("^", "#009E73"),
    "torch module": ("v", "#CC79A7"),
    "Dask": ("D", "#E69F00"),
    "matrix product": ("|", "black"),
}


def measure(quantity: str) -> pd.DataFrame:
    from surface_jobs import SIZES, jobs

    meters = {
        "ms": lambda job: 1e3 * best_time(job, 0.6, at_least=2),
        "peak MB": lambda job: peak_resident_bytes(job) / 1e6,
    }
    rows = [
        (method, size, interface, meters[quantity](job))
        for size in SIZES
        for method, interface, job in jobs(size)
    ]
    return pd.DataFrame(rows, columns=[*KEYS, quantity])


def measure_apart(quantity: str, **settings: str) -> pd.DataFrame:
    """Measure in a new process for each backend, which geomstats picks when it is imported."""
    tables = []
    for name in ("numpy", "pytorch"):
        with (
            mock.patch.dict(os.environ, GEOMSTATS_BACKEND=name, **settings),
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            tables.append(pool.submit(measure, quantity).result())
    return pd.concat(tables)


def plot(table: pd.DataFrame, path: Path) -> None:
    methods = list(table.query("size == 'small'")["method"].unique())
    panels = [(size, "ms") for size in table["size"].unique()] + [("large", "peak MB")]
    figure, axes = plt.subplots(
        1, len(panels), sharey=True, figsize=(12, 0.21 * len(methods) + 1), layout="constrained"
    )
    for ax, (size, quantity) in zip(axes, panels, strict=True):
        for interface, (marker, color) in STYLES.items():
            part = table[(table["size"] == size) & (table["interface"] == interface)]
            heights = part["method"].map(methods.index)
            ax.plot(part[quantity], heights, marker, color=color, fillstyle="none", label=interface)
        ax.set_xscale("log" if quantity == "ms" else "linear")
        ax.set(title=f"{size.capitalize()}, {quantity}", ylim=(len(methods) - 0.5, -0.5))
        ax.tick_params(labeltop=True, labelsize=8)
        ax.grid(color="0.92")
    axes[0].set_yticks(range(len(methods)), methods)
    figure.legend(handles=axes[0].lines, loc="outside upper center", ncols=len(STYLES))
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build"))
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    # With this threshold, glibc returns freed memory at once, so no job hides in another's.
    memory = measure_apart("peak MB", MALLOC_MMAP_THRESHOLD_="65536").round(1)
    table = measure_apart("ms").merge(memory, on=KEYS)
    table.to_csv(folder / "surface.csv", index=False, float_format="%.3g")
    plot(table, folder / "surface.png")
    wide = table.pivot_table("ms", ["size", "method"], "interface", sort=False)
    print(wide[list(STYLES)].to_string(na_rep="", float_format="{:.3g}".format))
