"""The mean of 200 rotations beside geomstats'.

Run ``python benchmarks/rotations.py [n_rows ...]``. The gradient is the length of the mean
logarithm at each estimate, by SciPy, in radians.
"""

import logging
import sys
from functools import partial

import geomstats.backend as gs
import numpy as np
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from geomstats.learning.frechet_mean import FrechetMean as GeomstatsMean
from scipy.spatial.transform import Rotation
from timing import best_time, print_table

from geomstats_pns import FrechetMean
from geomstats_pns.backend import to_host


def gradient(estimate: object, rotations: Rotation) -> float:
    point = to_host(estimate)
    mean = Rotation.from_matrix(point) if point.ndim == 2 else Rotation.from_rotvec(point)
    return float(np.linalg.norm((mean.inv() * rotations).as_rotvec().mean(axis=0)))


def measure(n_rows: int, spread: float, point_type: str) -> dict[str, object]:
    rng = np.random.default_rng(0)
    noise = Rotation.from_rotvec(rng.normal(0, spread, (n_rows, 3)))
    rotations = Rotation.from_rotvec([0.3, -0.8, 0.5]) * noise
    X = gs.array(rotations.as_matrix() if point_type == "matrix" else rotations.as_rotvec())
    space = SpecialOrthogonal(3, point_type=point_type)
    row = {"rows": n_rows, "spread": spread, "points": point_type}
    for name, mean in [("ours", FrechetMean(space)), ("geomstats", GeomstatsMean(space))]:
        row[f"{name} ms"] = 1e3 * best_time(partial(mean.fit, X), at_least=2)
        row[f"{name} gradient"] = gradient(mean.estimate_, rotations)
    return row | {"speed-up": row["geomstats ms"] / row["ours ms"]}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sizes = [int(size) for size in sys.argv[1:]] or [200]
    cases = [(spread, kind) for kind in ("matrix", "vector") for spread in (0.3, 1.0)]
    print_table([measure(size, *case) for size in sizes for case in cases])
