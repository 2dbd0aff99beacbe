"""Wide, long, sparse and out-of-core fits: python benchmarks/scale.py [--help]."""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from samples import arcs, cloud, on_device
from scipy import sparse
from sklearn import decomposition
from timing import best_time, peak_bytes, print_table

from geomstats_pns import PCA, PNS, FrechetMean, TangentPCA


def measure(job: str, fit: Callable[[], object]) -> dict[str, object]:
    return {"job": job, "seconds": best_time(fit), "peak MB": peak_bytes(fit) / 1e6}


def wide(device: str) -> None:
    points = cloud(50_000, 768)
    svd = best_time(lambda: np.linalg.svd(points, full_matrices=False))
    row = measure("50,000 x 768", lambda: PNS(n_components=10).fit(points))
    very = np.random.default_rng(0).standard_normal((700, 20)) @ np.random.default_rng(
        1
    ).standard_normal((20, 100_000))
    very += np.random.default_rng(2).standard_normal(very.shape) + 3
    very /= np.linalg.norm(very, axis=1, keepdims=True)
    print_table(
        [
            row | {"in thin SVDs": row["seconds"] / svd},
            measure("700 x 100,000", lambda: PNS(n_components=10).fit(very)),
        ]
    )


def beside_pca(device: str) -> None:
    points = cloud(100_000, 384, dtype=np.float32)
    peer = best_time(lambda: decomposition.PCA(10).fit(points))
    row = measure("100,000 x 384 float32", lambda: PNS(n_components=10).fit(points))
    print_table([row | {"over scikit-learn's PCA": row["seconds"] / peer}])


def local_dask(device: str) -> None:
    import dask.array as da

    rows = []
    # The second is too large to be read into memory.
    for points in arcs(100_000, 50), arcs(700_000, 50):
        lazy = da.from_array(points, chunks=(25_000, 50), name=False)
        memory, on_dask = (best_time(lambda X=X: PNS().fit(X)) for X in (points, lazy))
        rows.append({"shape": points.shape, "seconds": on_dask, "over memory": on_dask / memory})
    print_table(rows)


def accuracy(device: str) -> None:
    from embeddings import sentence_embeddings

    train, test = np.split(sentence_embeddings(6000), [5000])
    rows = []
    for pca_dim in (None, "auto", 128, 64):
        errors = {
            f"RMS error, {count}": np.sqrt(
                -PNS(None, count, pca_dim=pca_dim).fit(train).score(test)
            )
            for count in (1, 10, 50)
        }
        rows.append({"pca_dim": str(pca_dim)} | errors)
    print_table(rows)


def long(device: str) -> None:
    points = cloud(1_000_000, 384, dtype=np.float32)
    rows = []
    for part in (points[:100_000], points):
        row = measure(f"{len(part):,} x 384", lambda part=part: PNS(None, 10, pca_dim=64).fit(part))
        rows.append(row | {"peak / input": 1e6 * row["peak MB"] / part.nbytes})
    print_table(rows)


def on_a_device(device: str) -> None:
    points = cloud(1_000_000, 128)
    rows = []
    for place in dict.fromkeys(["cpu", device]):
        data = on_device(points, place)
        rows.append(
            {"1,000,000 x 128 on": place, "seconds": best_time(lambda data=data: PNS().fit(data))}
        )
    print_table(rows)


def documents(n_rows: int, width: int, n_entries: int) -> sparse.csr_array:
    """Unit rows of words: half of them common everywhere, and half of one of 50 topics."""
    rng = np.random.default_rng(0)
    words = (width ** rng.random((n_rows, n_entries))).astype(np.int32) - 1
    words[:, ::2] += (width // 50) * rng.integers(50, size=(n_rows, 1), dtype=np.int32)
    words.sort(axis=1)
    # Spread repeats apart, so that every row has exactly n_entries.
    steps = np.arange(n_entries, dtype=np.int32)
    words = np.maximum.accumulate(words % (width - n_entries) - steps, axis=1) + steps
    values = rng.exponential(size=words.shape)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    starts = np.arange(0, words.size + 1, n_entries, dtype=np.int32)
    return sparse.csr_array((values.ravel(), words.ravel(), starts), shape=(n_rows, width))


def sparse_rows(device: str) -> None:
    rows = documents(100_000, 50_000, 100)
    models = [PNS(None, 10), TangentPCA(None, 10), PCA(10), FrechetMean()]
    print_table([measure(f"sparse {type(m).__name__}", lambda m=m: m.fit(rows)) for m in models])


def cluster(device: str) -> None:
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster

    from geomstats_pns.fitting.dask_rows import DaskRows

    # geomstats turns on INFO for every logger, and Dask has much to say.
    logging.disable(logging.INFO)
    shape, n_chunks, pca_dim = (20_000, 384), 131, 32
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as workers,
        Client(workers),
    ):
        paths = [Path(folder, f"{index}.npy") for index in range(n_chunks)]
        for index, path in enumerate(paths):
            np.save(path, cloud(*shape, seed=index, dtype=np.float32))
        chunks = [da.from_delayed(dask.delayed(np.load)(path), shape, np.float32) for path in paths]
        points = da.concatenate(chunks)
        # Every pass builds its tasks here: one for each block that it reads.
        with mock.patch.object(
            DaskRows, "_tasks", autospec=True, side_effect=DaskRows._tasks
        ) as spy:
            start = time.perf_counter()
            PNS(None, 10, pca_dim=pca_dim).fit(points)
            seconds = time.perf_counter() - start
        n_passes = sum(len(call.args[0].blocks) for call in spy.call_args_list) / n_chunks
    row = {"GB": points.nbytes / 1e9, "seconds": seconds, "levels": pca_dim, "passes": n_passes}
    print_table([row | {"passes a level": n_passes / pca_dim}])


PARTS = {
    part.__name__: part
    for part in (wide, beside_pca, local_dask, accuracy, long, sparse_rows, cluster, on_a_device)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--device", default="cpu", help="the torch device for on_a_device")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.device)
