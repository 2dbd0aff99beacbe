"""How often each rule calls the top level small where it should not, and where it should.

Pass the names of rules to run others than the default: ``false_alarms.py auto bic sequential``.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from samples import unit
from timing import print_table

from geomstats_pns import PNS, OutlierWarning
from geomstats_pns.util import make_nested_spheres

N_RUNS = 1000
Rng = np.random.Generator


def from_tangent(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.column_stack([np.cos(lengths), np.sinc(lengths / np.pi) * vectors])


def band(rng: Rng, n_rows: int, dim: int, noise: Callable = np.ones_like) -> np.ndarray:
    """Rows along a great sphere. ``noise`` scales with the standardised position along it."""
    along = rng.normal(size=(n_rows, dim - 1))
    off = 0.05 * noise(along[:, 0]) * rng.normal(size=n_rows)
    return np.column_stack([from_tangent(0.4 * along) * np.cos(off)[:, None], np.sin(off)])


def cluster(rng: Rng, n_rows: int, dim: int, n_far: int = 0, distance: float = 1) -> np.ndarray:
    near = rng.normal(size=(n_rows, dim)) * np.linspace(0.1, 0.06, dim)
    return from_tangent(np.vstack([near, distance * unit(rng.normal(size=(n_far, dim)))]))


def ball(rng: Rng, n_rows: int, dim: int, thinnest: float = 1) -> np.ndarray:
    inside = unit(rng.normal(size=(n_rows, dim))) * rng.random((n_rows, 1)) ** (1 / dim)
    return from_tangent(0.5 * inside * np.linspace(1, thinnest, dim))


def arc(rng: Rng, n_rows: int, dim: int, noise: float, angle: float) -> np.ndarray:
    return np.asarray(make_nested_spheres(n_rows, [0.5], noise=noise, arc=angle, random_state=rng))


# The name of each kind of data, how to draw it, and its rows and dimensions.
CASES = [
    ("great sphere", band, [(10, 2), (15, 5), (30, 15), (200, 2)]),
    ("noisier at both ends", partial(band, noise=np.abs), [(20, 2), (100, 2), (1000, 2)]),
    ("noisier at one end", partial(band, noise=lambda at: np.exp(0.7 * at - 0.5)), [(100, 2)]),
    ("cluster", cluster, [(30, 2), (200, 2)]),
    ("cluster, one outlier", partial(cluster, n_far=1), [(10, 2), (30, 2), (200, 2)]),
    ("cluster, one nearer outlier", partial(cluster, n_far=1, distance=0.5), [(200, 2)]),
    ("cluster, four outliers", partial(cluster, n_far=4), [(50, 2)]),
    ("filled disc", ball, [(20, 2), (200, 2), (200, 3)]),
    ("filled ellipse", partial(ball, thinnest=0.5), [(200, 2)]),
    ("TRUE short arc", partial(arc, noise=0.05, angle=2), [(20, 2)]),
    ("TRUE thick ring", partial(arc, noise=0.1, angle=2 * np.pi), [(30, 2)]),
]


def percent_small(rule: str, draw: Callable, n_rows: int, dim: int) -> float:
    rng = np.random.default_rng(0)
    fits = (PNS(subsphere=rule).fit(draw(rng, n_rows, dim)) for _ in range(N_RUNS))
    return 100 * np.mean([float(fit.radii_[-1]) < np.pi / 2 for fit in fits])


if __name__ == "__main__":
    warnings.simplefilter("ignore", OutlierWarning)
    rules = sys.argv[1:] or ["auto"]
    table = [
        {"data": name, "rows": n_rows, "dim": dim}
        | {rule: percent_small(rule, draw, n_rows, dim) for rule in rules}
        for name, draw, sizes in CASES
        for n_rows, dim in sizes
    ]
    print_table(table)
