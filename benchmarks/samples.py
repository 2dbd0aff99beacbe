"""Data for the benchmarks."""

import io
import subprocess

import numpy as np

from geomstats_pns.backend import Array
from geomstats_pns.util import make_nested_spheres


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def run_r(code: str, text: str = "") -> str:
    """Run code in R with ``shapes`` loaded and ``text`` as its input, and return what it prints."""
    setup = "options(rgl.useNULL=TRUE); suppressMessages(library(shapes)); set.seed(0);"
    command = ["Rscript", "-e", setup + code]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def r_landmarks(name: str) -> np.ndarray:
    """A data set of R's ``shapes``, as ``[n_specimens, k_landmarks, ambient_dim]``."""
    code = f"data({name.split('$')[0]}); x <- aperm({name}, c(2, 1, 3)); cat(dim(x), x)"
    numbers = np.loadtxt(io.StringIO(run_r(code)))
    return numbers[3:].reshape(numbers[2::-1].astype(int))


def arcs(n_rows: int, width: int, seed: int = 0) -> np.ndarray:
    """A noisy arc along nested small spheres, with noise that falls from the circle up."""
    radii = np.append(0.8, np.random.default_rng(seed).uniform(1.2, 1.5, width - 3))
    shrink = np.sin(radii).prod()
    noise = shrink * np.geomspace(0.1, 0.02, width - 2)
    return np.asarray(make_nested_spheres(n_rows, radii, noise=noise, random_state=seed))


def cloud(n_rows: int, width: int, seed: int = 0, dtype: type = np.float64) -> np.ndarray:
    """Unit rows like embeddings: a common direction, and spreads that fall as a power law."""
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0]
    spreads = np.arange(1, width + 1) ** -0.5
    mixing = (turn * spreads / np.linalg.norm(spreads)).T.astype(dtype)
    rng, rows = np.random.default_rng(seed), np.empty((n_rows, width), dtype)
    for first in range(0, n_rows, 10_000):
        block = rows[first : first + 10_000]
        block[:] = rng.standard_normal(block.shape, dtype) @ mixing + 0.6 * turn[:, -1]
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    return rows


def on_device(rows: np.ndarray, device: str) -> Array:
    if device == "cpu":
        return rows
    import torch

    return torch.as_tensor(rows, device=device)
