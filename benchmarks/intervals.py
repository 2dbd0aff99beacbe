"""Time the bootstrap beside a loop of fits, and count how often its regions hold the truth.

python benchmarks/intervals.py speed       # needs R with the package shapes
python benchmarks/intervals.py coverage
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import r_landmarks, unit
from sklearn.base import clone
from timing import best_time, peak_bytes, print_table

from geomstats_pns import PNS, bootstrap
from geomstats_pns.util import make_nested_spheres

SIZES = (20, 100, 500)
POPULATION = 200_000
HOUSE = np.array([[0, 0], [2, 0], [2, 1], [1, 2], [0, 1.0]])

Draw = Callable[[np.random.Generator, int], np.ndarray]


def speed(options: argparse.Namespace) -> None:
    arc = make_nested_spheres(39, [0.2], noise=0.002, arc=1.2, random_state=0)
    jobs = [("arc, 39 x 3", PNS(), arc), ("rats", PNS(PreShapeSpace(8, 2)), r_landmarks("rats$x"))]
    rows = []
    for name, model, X in jobs:
        kinds = list(clone(model).fit(X).levels_["subsphere"])
        drawn = np.random.default_rng(0).integers(len(X), size=(1000, len(X)))
        seconds = best_time(lambda: repr(bootstrap(model, X)), at_least=3)  # noqa: B023
        row = {"data": name, "seconds": seconds}
        for rule, each in [("default", model), ("held", clone(model).set_params(subsphere=kinds))]:
            loop = best_time(lambda: [each.fit(X[index]).radii_ for index in drawn])  # noqa: B023
            row |= {f"loop, {rule} kinds": loop, f"ratio, {rule}": loop / seconds}
        rows.append(row)
    print_table(rows)

    rows = []
    for n_rows in (1000, 10_000, 100_000):
        job = partial(bootstrap, PNS(), make_nested_spheres(n_rows, random_state=0), 200)
        rows.append({"rows": n_rows, "seconds": best_time(job), "peak MB": peak_bytes(job) / 1e6})
    print_table(rows)


def arc(dim: int, length: float, rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """Rows along a circle of radius 0.7, with noise that falls from one direction to the next."""
    turn, radius = rng.uniform(-length / 2, length / 2, n_rows), rng.normal(0.7, 0.03, n_rows)
    circle = [np.sin(radius) * np.cos(turn), np.sin(radius) * np.sin(turn), np.cos(radius)]
    rest = rng.normal(size=(n_rows, dim - 2)) * 0.015 * 0.85 ** np.arange(dim - 2)
    return unit(np.column_stack([*circle, rest]))


def cluster(spreads: np.ndarray, rng: np.random.Generator, n_rows: int) -> np.ndarray:
    offsets = rng.normal(size=(n_rows, len(spreads))) * spreads
    return unit(np.column_stack([np.ones(n_rows), offsets]))


def swinging_roofs(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    turn, houses = rng.uniform(-1.2, 1.2, n_rows), HOUSE + rng.normal(0, 0.02, (n_rows, 5, 2))
    houses[:, 3] += np.column_stack([np.sin(turn), np.cos(turn) - 1])
    return houses


def varied_houses(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    houses = HOUSE + rng.normal(0, 0.02, (n_rows, 5, 2))
    houses[:, 3] += rng.normal(0, [0.08, 0.25], (n_rows, 2))
    return houses


def small_circle(dim: int, space: PreShapeSpace | None = None) -> PNS:
    return PNS(space, 1, subsphere=["great"] * (dim - 2) + ["small"])


GREAT = PNS(n_components=1, subsphere="great")
CASES: dict[str, tuple[PNS, Draw]] = {
    "S^2 arc": (small_circle(2), partial(arc, 2, 2.5)),
    "S^2 cluster": (GREAT, partial(cluster, np.array([0.25, 0.1]))),
    "S^10 arc": (small_circle(10), partial(arc, 10, 2.5)),
    "S^10 cluster": (GREAT, partial(cluster, np.r_[0.25, 0.1, 0.04 * 0.85 ** np.arange(8)])),
    "shapes arc": (small_circle(6, PreShapeSpace(5, 2)), swinging_roofs),
    "shapes cluster": (clone(GREAT).set_params(space=PreShapeSpace(5, 2)), varied_houses),
}
HARD_CASES: dict[str, tuple[PNS, Draw]] = {
    "S^2 short arc": (small_circle(2), partial(arc, 2, 0.3)),
    "S^2 round cluster": (GREAT, partial(cluster, np.array([0.105, 0.1]))),
}


def checks(truth: PNS, X: np.ndarray, n_resamples: int, rng: np.random.Generator) -> dict:
    """Tell which of one sample's intervals and regions hold the population's fit."""
    result = bootstrap(truth, X, n_resamples, random_state=rng)
    table, band, text = result.table, result.band(), " ".join(repr(result).split())
    values = {"radius": truth.radii_[0], "share": truth.explained_variance_ratio_[0]}
    found = {
        name: table["low"][f"{name}_1"] <= value <= table["high"][f"{name}_1"]
        for name, value in values.items()
        if name == "share" or truth.subsphere != "great"
    }
    return found | {
        "mean": result.mean_region.contains(truth.mean_),
        "axis": result.axis_region().contains(truth.basis_[:, 2]),
        "band": (truth.reconstruction_error(band.points) <= band.widths).all(),
        "warned": "too short" in text or "unstable" in text,
    }


def coverage(options: argparse.Namespace) -> None:
    rows = []
    for name, (model, draw) in (CASES | HARD_CASES).items():
        if options.only not in name:
            continue
        truth = clone(model).fit(draw(np.random.default_rng(0), POPULATION))
        for n_rows in SIZES[:2] if name in HARD_CASES else SIZES:
            rng = np.random.default_rng([1, n_rows])
            runs = [
                checks(truth, draw(rng, n_rows), options.resamples, rng)
                for _ in range(options.runs)
            ]
            shares = {key: 100 * np.mean([run[key] for run in runs]) for key in runs[0]}
            rows.append({"data": name, "n": n_rows} | shares)
    print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "coverage"])
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--resamples", type=int, default=100)
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    options = parser.parse_args()
    {"speed": speed, "coverage": coverage}[options.part](options)
