"""Time ONNX graphs beside those of scikit-pns, and graphs and torch layers beside ``transform``.

Usage: python benchmarks/export.py [peer] [build] [serve] [--device cuda]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import skl2onnx
import torch
from samples import arcs
from timing import best_time, print_table

from geomstats_pns import PNS, ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.export import to_onnx, to_torch

BUDGET = 0.3


def runner(graph: Any, rows: np.ndarray, n_threads: int = 0) -> Callable[[], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    # Otherwise a session's idle threads slow down whatever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda: session.run(None, {"X": rows})[0]


def peer() -> None:
    """Float32 and forward, which is all that scikit-pns exports."""
    import skpns

    table: list[dict[str, object]] = []
    for n_rows, width in [(100_000, 10), (1, 10), (100_000, 3), (1_000_000, 6)]:
        rows = arcs(max(n_rows, 1000), width).astype(np.float32)
        for ours, theirs in [
            (IntrinsicPNS(2, subsphere="small"), skpns.IntrinsicPNS(2, maxiter=30)),
            (ExtrinsicPNS(2, subsphere="small"), skpns.ExtrinsicPNS(2, maxiter=30)),
        ]:
            graphs = [skl2onnx.to_onnx(each.fit(rows[:1000]), rows[:1]) for each in (ours, theirs)]
            for n_threads in (1, 0):
                times = [best_time(runner(g, rows[:n_rows], n_threads), BUDGET) for g in graphs]
                table.append(
                    {
                        "model": type(ours).__name__,
                        "input": f"{n_rows} x {width}",
                        "threads": n_threads or "all",
                        "nodes": len(graphs[0].graph.node),
                        "their nodes": len(graphs[1].graph.node),
                        "ms": 1e3 * times[0],
                        "their ms": 1e3 * times[1],
                        "ratio": times[1] / times[0],
                    }
                )
    print_table(table)


def build() -> None:
    """Export models that keep every score, and check the graphs on their training rows."""
    table: list[dict[str, object]] = []
    for width in (3, 14, 384):
        rows = arcs(1000, width)
        model = PNS(subsphere="small", pca_dim=min(width - 1, 16)).fit(rows)
        for dtype in (np.float32, np.float64):
            for inverse, method in [(False, model.transform), (True, model.inverse_transform)]:
                given = (model.transform(rows) if inverse else rows).astype(dtype)
                export = partial(to_onnx, model, given[:1], inverse=inverse)
                table.append(
                    {
                        "columns": width,
                        "dtype": dtype.__name__,
                        "graph": method.__name__,
                        "nodes": len(export().graph.node),
                        "export ms": 1e3 * best_time(export, BUDGET),
                        "largest difference": abs(runner(export(), given)() - method(given)).max(),
                    }
                )
    print_table(table)


def serve(device: str) -> None:
    """Run one model in the three ways."""
    table: list[dict[str, object]] = []
    for n_rows, width, count in [
        (1, 10, 2),
        (100_000, 10, 2),
        (1_000_000, 10, 2),
        (20_000, 384, 32),
    ]:
        rows = arcs(max(n_rows, 1000), width)
        model = PNS(None, count, subsphere="small", pca_dim=min(width - 1, 40)).fit(rows[:1000])
        layer, rows = to_torch(model).to(device), rows[:n_rows]
        for dtype in (np.float32, np.float64):
            for inverse, method in [(False, model.transform), (True, model.inverse_transform)]:
                given = (model.transform(rows) if inverse else rows).astype(dtype)
                tensor = torch.tensor(given, device=device)
                jobs: dict[str, Callable[[], object]] = {
                    "Python ms": partial(method, given),
                    "ONNX ms": runner(to_onnx(model, given[:1], inverse=inverse), given),
                    "torch ms": partial(finish, layer.inverse if inverse else layer, tensor),
                }
                case = {"input": f"{n_rows} x {width}", "scores": count, "dtype": dtype.__name__}
                times = {name: 1e3 * best_time(job, BUDGET) for name, job in jobs.items()}
                table.append(case | {"method": method.__name__} | times)
    print_table(table)


def finish(function: Callable[[Any], Any], tensor: Any) -> None:
    function(tensor)
    if tensor.is_cuda:
        torch.cuda.synchronize()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peer", "build", "serve"])
    parser.add_argument("--device", default="cpu", help="where the torch layer runs")
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"peer": peer, "build": build, "serve": partial(serve, arguments.device)}[part]()
