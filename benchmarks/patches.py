"""The patch-oblique forest beside treeple's: 100 trees, one thread, the same patch sizes.

treeple 0.10.3 needs scikit-learn 1.6.1, so it runs in an environment of its own::

    python -m venv peer && peer/bin/pip install treeple==0.10.3 scikit-learn==1.6.1
    python benchmarks/patches.py --peer-python peer/bin/python

Ours runs with its defaults, and again with treeple's default of max_features="sqrt", which tries
more patches at a node. The forests take turns. Times are median seconds and accuracies are means
over the seeds. Without a peer, the script shows time and memory on many rows and on large grids.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from patches_peer import measure
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from timing import best_time, peak_bytes, print_table

from geomstats_pns.patches import PatchObliqueRandomForestClassifier

Task = tuple[np.ndarray, np.ndarray]


def digits(side: int) -> Task:
    data = load_digits()
    return ndimage.zoom(data.images, (1, side / 8, side / 8), order=1), data.target


def runs(n_samples: int = 3000, length: int = 100) -> Task:
    """Ten ones on a ring, as two runs of five or as runs of four and six."""
    rng = np.random.default_rng(0)
    signals, labels = np.zeros((n_samples, length)), np.arange(n_samples) % 2
    for signal, label in zip(signals, labels, strict=True):
        second = rng.integers(6 - label, length - 5 - label)
        signal[: 5 - label] = signal[second : second + 5 + label] = 1
        signal[:] = np.roll(signal, rng.integers(length))
    return signals, labels


def spot(n_samples: int = 3000, side: int = 24) -> Task:
    """Noise, with one faint 4 x 4 square in half of the images."""
    images = np.random.default_rng(0).normal(size=(n_samples, side, side))
    labels = np.arange(n_samples) % 2
    images[:, 5:9, 12:16] += 0.6 * labels[:, None, None]
    return images, labels


TASKS: dict[str, tuple[Callable[[], Task], tuple[int, ...]]] = {
    "digits8": (partial(digits, 8), (3, 3)),
    "digits28": (partial(digits, 28), (7, 7)),
    "digits28-small-patches": (partial(digits, 28), (3, 3)),
    "digits28-large-patches": (partial(digits, 28), (14, 14)),
    "runs": (runs, (15,)),
    "spot": (spot, (5, 5)),
}


def compare(name: str, peer: subprocess.Popen, n_seeds: int, path: str) -> list[dict[str, object]]:
    make, max_patch_dims = TASKS[name]
    samples, labels = make()
    rows = samples.reshape(len(samples), -1)
    parts = train_test_split(rows, labels, train_size=1350, random_state=0)
    task = dict(zip(("X_train", "X_test", "y_train", "y_test"), parts, strict=True))
    # treeple wants at least two axes.
    dims, widths = ((1, *shape)[-2:] for shape in (samples.shape[1:], max_patch_dims))
    np.savez(path, **task, data_dims=dims, max_patch_dims=widths)

    ours = partial(measure, PatchObliqueRandomForestClassifier, path)
    results = []
    for seed in range(n_seeds):
        print(json.dumps([path, seed]), file=peer.stdin, flush=True)
        results.append({"forest": "treeple", **json.loads(peer.stdout.readline())})
        results.append({"forest": "ours", **ours(seed)})
        results.append({"forest": "ours, sqrt", **ours(seed, max_features="sqrt")})
    table = (
        pd.DataFrame(results)
        .groupby("forest", sort=False)
        .agg({"accuracy": "mean", "fit": "median", "predict": "median"})
    )
    for step in ("fit", "predict"):
        table[f"{step} speed-up"] = table.loc["treeple", step] / table[step]
    plain = RandomForestClassifier(random_state=0).fit(task["X_train"], task["y_train"])
    table.loc["scikit-learn", "accuracy"] = plain.score(task["X_test"], task["y_test"])
    return [{"task": name, **row} for row in table.reset_index().to_dict("records")]


def scaling(n_samples: int, side: int) -> dict[str, object]:
    forest = PatchObliqueRandomForestClassifier(10, max_patch_dims=5)
    fit = partial(forest.fit, *spot(n_samples, side))
    return {"rows": n_samples, "side": side, "fit s": best_time(fit), "MB": peak_bytes(fit) / 1e6}


def lesions(n_samples: int, dims: tuple[int, ...], seed: int) -> Task:
    """Float32 noise. Half of the samples are brighter in a box a quarter of each axis wide."""
    samples = np.random.default_rng(seed).standard_normal((n_samples, *dims), np.float32)
    samples[1::2, *(slice(size // 2, 3 * size // 4) for size in dims)] += 0.5
    return samples, np.arange(n_samples) % 2


def large_grid(n_samples: int, dims: tuple[int, ...]) -> dict[str, object]:
    """The default forest. Peak memory is on top of the input."""
    forest, (samples, labels) = PatchObliqueRandomForestClassifier(), lesions(n_samples, dims, 0)
    fit = partial(forest.fit, samples, labels)
    return {
        "rows": n_samples,
        "grid": " x ".join(map(str, dims)),
        "input MB": samples.nbytes / 1e6,
        "fit s": best_time(fit),
        "MB": peak_bytes(fit) / 1e6,
        "accuracy": forest.score(*lesions(40, dims, 1)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer-python", help="a Python with treeple; without it, show scaling")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    if options.peer_python is None:
        print_table([scaling(1000, 24), scaling(10_000, 24), scaling(1000, 76)])
        print_table([large_grid(30, (256, 256)), large_grid(8, (110, 130, 110))])
        return
    command = [options.peer_python, str(Path(__file__).with_name("patches_peer.py"))]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        path = str(Path(folder) / "task.npz")
        for name in options.tasks:
            print_table(compare(name, peer, options.seeds, path))


if __name__ == "__main__":
    main()
