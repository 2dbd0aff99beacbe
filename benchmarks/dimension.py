"""Time TwoNN and Gride beside DADApy 0.3.4, and compare their values.

DADApy needs NumPy 1, so it gets an environment of its own::

    python -m venv .venv-dadapy && .venv-dadapy/bin/pip install dadapy==0.3.4
    python benchmarks/dimension.py --dadapy-python .venv-dadapy/bin/python
"""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from embeddings import sentence_embeddings
from sklearn.datasets import load_digits, make_swiss_roll
from timing import best_time, peak_bytes, print_table

from geomstats_pns.dimension import Gride, TwoNN

ESTIMATORS = {
    "TwoNN": TwoNN(),
    "TwoNN, peer at maxk=2": TwoNN(),
    "Gride": Gride(range_max=2048),
    "decimation": TwoNN(n_min=10),
}
DATA = {
    "roll": lambda: make_swiss_roll(10_000, noise=0.3, random_state=0)[0],
    "embeddings": lambda: sentence_embeddings(6000),
    "digits": lambda: load_digits().data,
    "gaussian": lambda: np.random.default_rng(0).normal(size=(10_000, 20)),
    "million": lambda: make_swiss_roll(1_000_000, noise=0.3, random_state=0)[0],
}


def run_dadapy(python: str, job: str, points: np.ndarray) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "points.npy"
        np.save(path, points)
        command = [python, Path(__file__).with_name("dimension_dadapy.py"), job, path]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def measure(job: str, points: np.ndarray, dadapy_python: str | None) -> dict[str, object]:
    fit = partial(ESTIMATORS[job].fit, points)
    seconds = best_time(fit)
    row = {"job": job, "seconds": seconds, "peak MB": peak_bytes(fit) / 1e6}
    if dadapy_python:
        peer = run_dadapy(dadapy_python, job, points)
        # Decimation draws its subsets at random, so only its first row can be compared.
        ours = ESTIMATORS[job].profile_["dimension"][: len(peer["dimensions"])]
        row["DADApy"] = peer["seconds"]
        row["ratio"] = peer["seconds"] / seconds
        row["largest difference"] = np.abs(ours - peer["dimensions"]).max()
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dadapy-python", help="a Python that has DADApy; else only we are timed")
    parser.add_argument("--data", nargs="+", choices=DATA, default=list(DATA))
    options = parser.parse_args()
    rows = []
    for name in options.data:
        points = DATA[name]()
        jobs = [job for job in ESTIMATORS if name != "million" or job.startswith("TwoNN")]
        rows += [{"data": name} | measure(job, points, options.dadapy_python) for job in jobs]
    print_table(rows)


if __name__ == "__main__":
    main()
