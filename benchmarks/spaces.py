"""The adapters and torus PCA beside the unchecked NumPy that users would write instead.

Run ``python benchmarks/spaces.py [n_rows ...]``.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from timing import best_time, peak_bytes, print_table

from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces import CompositionToSphere, LatLonToSphere, TorusToSphere

BUDGET = 0.3
Formula = Callable[[np.ndarray], np.ndarray]


def roots(parts: np.ndarray) -> np.ndarray:
    return np.sqrt(parts / parts.sum(axis=1, keepdims=True))


def squares(points: np.ndarray) -> np.ndarray:
    parts = np.clip(points, 0, None) ** 2
    return parts / parts.sum(axis=1, keepdims=True)


def cartesian(places: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(places).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def geographic(points: np.ndarray) -> np.ndarray:
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arcsin(z), np.arctan2(y, x)]))


def hyperspherical(angles: np.ndarray) -> np.ndarray:
    offsets = (angles + np.pi) % (2 * np.pi) - np.pi
    offsets[:, :-1] /= 2
    phi, ones = np.pi / 2 + offsets, np.ones((len(angles), 1))
    return np.hstack([np.cos(phi), ones]) * np.hstack([ones, np.sin(phi).cumprod(axis=1)])


def polar(points: np.ndarray) -> np.ndarray:
    tails = np.sqrt((points[:, ::-1] ** 2).cumsum(axis=1))[:, ::-1]
    tails[:, -1] = points[:, -1]
    offsets = np.arctan2(tails[:, 1:], points[:, :-1]) - np.pi / 2
    offsets[:, :-1] *= 2
    return offsets % (2 * np.pi)


def cases(n_rows: int) -> Iterator[tuple[object, np.ndarray, Formula | None, Formula | None]]:
    rng = np.random.default_rng(0)
    for n_parts in (3, 20):
        counts = rng.poisson(3, (n_rows, n_parts)) + np.eye(n_parts)[0]
        yield CompositionToSphere(), counts, roots, squares
    yield LatLonToSphere(), rng.uniform([-90, 0], [90, 360], (n_rows, 2)), cartesian, geographic
    for n_angles in (4, 12):
        turn = rng.uniform(-2, 2, (n_rows, 1))
        bends = np.sin(turn + rng.uniform(0, 6, n_angles))
        angles = rng.vonmises(bends, 20) % (2 * np.pi)
        yield TorusToSphere(), angles, hyperspherical, polar
        yield TorusPCA(2), angles, None, None


def measure(model: object, X: np.ndarray, *formulas: Formula | None) -> dict[str, object]:
    row = {"model": type(model).__name__, "rows": len(X), "columns": X.shape[1]}
    row["fit ms"] = 1e3 * best_time(partial(model.fit, X), BUDGET)
    jobs = {
        "transform": (model.transform, X),
        "inverse": (model.inverse_transform, model.transform(X)),
    }
    for (name, (method, given)), formula in zip(jobs.items(), formulas, strict=True):
        row[f"{name} ms"] = 1e3 * best_time(partial(method, given), BUDGET)
        row[f"plain {name} ms"] = formula and 1e3 * best_time(partial(formula, given), BUDGET)
    return row | {"transform peak / X": peak_bytes(partial(model.transform, X)) / X.nbytes}


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [1_000, 1_000_000]
    print_table([measure(*case) for size in sizes for case in cases(size)])
