"""Check and time every path that takes a CUDA tensor.

    GEOMSTATS_BACKEND=pytorch python benchmarks/gpu.py

Each job runs on the device in float64, in float32, and in float32 with TF32 allowed. Its result
must match that of the same rows in float64 on the CPU. A failure does not stop the other jobs, and
makes the exit status 1. With ``--device cpu --shrink 50`` the script tries itself out with no GPU.
"""

import argparse
import sys
import traceback
from functools import partial

import numpy as np
import torch
from gpu_jobs import Job, checks, large_jobs
from timing import best_time, print_table

from geomstats_pns import backend

# The greatest difference, as a share of the largest entry. Fits stop at 1e-7 radians.
TOLERANCES = {torch.float64: 1e-5, torch.float32: 1e-4}
MODES = {
    "float64": (torch.float64, "highest"),
    "float32": (torch.float32, "highest"),
    "TF32": (torch.float32, "high"),
}


def run(job: Job, rows: torch.Tensor) -> object:
    """Return the job's result, once the device has finished."""
    result = job.run(rows)
    if rows.is_cuda:
        torch.cuda.synchronize(rows.device)
    if job.follows_input and (result.device, result.dtype) != (rows.device, rows.dtype):
        raise AssertionError(f"The result is {result.dtype} on {result.device}, unlike the input.")
    return result


def measure(job: Job, device: str, modes: list[str], budget: float) -> dict[str, object]:
    """Return the job's differences from the CPU, and its times in float32."""
    row: dict[str, object] = {"job": job.name}
    try:
        # Rounded once, so that every mode sees the same numbers.
        rows = torch.tensor(job.rows(), dtype=torch.float32)
        expected, has_failed = backend.to_host(run(job, rows.double())), False
        for mode in modes:
            dtype, precision = MODES[mode]
            torch.set_float32_matmul_precision(precision)
            found = backend.to_host(run(job, rows.to(device, dtype)))
            row[mode] = abs(found - expected).max() / np.abs(expected).max()
            has_failed |= not row[mode] <= TOLERANCES[dtype]
        torch.set_float32_matmul_precision("highest")
        on_cpu, on_device = (
            best_time(partial(run, job, each), budget) for each in (rows, rows.to(device))
        )
        row |= {"CPU ms": 1e3 * on_cpu, "device ms": 1e3 * on_device}
        return row | {"speed-up": on_cpu / on_device, "check": "FAILED" if has_failed else "ok"}
    except Exception:
        traceback.print_exc()
        return row | {"check": "FAILED"}
    finally:
        torch.set_float32_matmul_precision("highest")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda", help="a torch device")
    parser.add_argument("--shrink", type=int, default=1, help="divide the sizes by this")
    options = parser.parse_args()
    if not backend.USES_TORCH:
        parser.error("Fits stay on a device only with GEOMSTATS_BACKEND=pytorch. Set it.")
    is_cuda = torch.device(options.device).type == "cuda"
    if is_cuda and not torch.cuda.is_available():
        parser.error("torch sees no CUDA device. To try the script, pass --device cpu.")
    name = torch.cuda.get_device_name(options.device) if is_cuda else options.device
    print(f"torch {torch.__version__} on {name}, beside {torch.get_num_threads()} CPU threads")
    print("Differences from float64 on the CPU, then times in float32")

    attempt = partial(measure, device=options.device, budget=0.5 / options.shrink)
    small = [attempt(job, modes=list(MODES)) for job in checks(100_000 // options.shrink)]
    print_table(small)
    large = [attempt(job, modes=["float32"]) for job in large_jobs(options.shrink)]
    print_table(large)
    return int(any(row["check"] != "ok" for row in small + large))


if __name__ == "__main__":
    sys.exit(main())
