"""Time the bootstrap beside a loop of fits, and count how often its regions hold the truth.

python benchmarks/intervals.py speed       # needs R with the package shapes
python benchmarks/intervals.py coverage    # each kind of data, by given kinds and the default rule
python benchmarks/intervals.py torus       # the same for angles, which take longer
python benchmarks/intervals.py others      # pipelines, and the models that are fitted in a loop
python benchmarks/intervals.py hard        # data that do not fix their fit
python benchmarks/intervals.py series      # the note on time series, and its advice
"""

import argparse
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from geomstats.geometry.pre_shape import PreShapeSpace
from interval_cases import CASES, HARD_CASES, OTHER_CASES, TORUS_CASES, Draw
from samples import r_landmarks, unit
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from timing import best_time, peak_bytes, print_table

from geomstats_pns import PNS, FrechetMean, bootstrap
from geomstats_pns.util import make_nested_spheres

POPULATION = 200_000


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


def last_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def true_mean(truth: Any) -> np.ndarray:
    if not isinstance(last_step(truth), FrechetMean):
        return truth.inverse_transform(np.zeros((1, 1)))[0]
    if isinstance(truth, Pipeline):
        return truth[0].inverse_transform(truth[-1].estimate_[None])[0]
    return truth.estimate_


def errors(truth: Any, rows: np.ndarray) -> np.ndarray:
    if isinstance(truth, Pipeline):
        return truth[0].distance(rows, truth.inverse_transform(truth.transform(rows)))
    return truth.reconstruction_error(rows)


def checks(model: Any, truth: Any, X: np.ndarray, n_resamples: int, seed: int) -> dict:
    """Tell which of one sample's intervals and regions hold the population's fit."""
    result, last = bootstrap(model, X, n_resamples, random_state=seed), last_step(truth)
    table, text = result.table, " ".join(repr(result).split())

    def holds(name: str, value: float) -> bool:
        return table["low"][name] <= value <= table["high"][name]

    found = {"mean": result.mean_region.contains(true_mean(truth))}
    if isinstance(last, FrechetMean):
        return found
    band = result.band()
    found["share"] = holds("share_1", last.explained_variance_ratio_[0])
    found["band"] = (errors(truth, band.points) <= band.widths).all()
    if isinstance(last, PNS):
        found["axis"] = result.axis_region().contains(last.basis_[:, 2])
        if last.radii_[0] < np.pi / 2:
            found["radius"] = holds("radius_1", last.radii_[0])
    return found | {"warned": "too short" in text or "unstable" in text}


def percentages(model: Any, truth: Any, draw: Draw, n_rows: int, options: Any) -> dict:
    rng = np.random.default_rng([1, n_rows])
    runs = [
        checks(model, truth, draw(rng, n_rows), options.resamples, seed)
        for seed in range(options.runs)
    ]
    return dict(100 * pd.DataFrame(runs).mean())


def populations(cases: dict, options: Any) -> Iterator[tuple[str, Any, Any, Draw]]:
    for name, (model, draw) in cases.items():
        if options.only in name:
            yield name, model, clone(model).fit(draw(np.random.default_rng(0), POPULATION)), draw


def coverage(cases: dict, options: argparse.Namespace, both_rules: bool = False) -> None:
    rows = []
    for name, given, truth, draw in populations(cases, options):
        models = {"given": given}
        if both_rules:
            models["default"] = clone(given)
            last_step(models["default"]).set_params(subsphere="auto")
        for rule, model in models.items():
            for n_rows in options.sizes:
                found = percentages(model, truth, draw, n_rows, options)
                rows.append({"data": name, "kinds": rule, "n": n_rows} | found)
    print_table(rows)


def wandering(correlation: float, rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """Rows round the pole, each of which keeps this share of the last one's offset."""
    steps = rng.normal(0, 0.1 * np.sqrt(1 - correlation**2), (n_rows + 1000, 2))
    offsets = lfilter([1], [1, -correlation], steps, axis=0)[1000:]
    return unit(np.column_stack([offsets, np.ones(n_rows)]))


def classes(n_classes: int, rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """Independent rows, sorted into classes that lie far apart."""
    centers = rng.normal(0, 0.2, (n_classes, 2)).repeat(n_rows // n_classes, axis=0)
    return unit(np.column_stack([rng.normal(centers, 0.02), np.ones(n_rows)]))


def follow_advice(X: np.ndarray, n_resamples: int, seed: int) -> dict:
    """Tell whether the mean's region holds the pole, before and after doing what the note says."""
    first = second = bootstrap(FrechetMean(), X, n_resamples, random_state=seed)
    if advice := re.search(r"np\.arange\(\d+\)\*(\d+)//", repr(first)):
        blocks = np.arange(len(X)) * int(advice[1]) // len(X)
        second = bootstrap(FrechetMean(), X, n_resamples, groups=blocks, random_state=seed)
    before, after = (each.mean_region.contains([0, 0, 1]) for each in (first, second))
    return {"noted": bool(advice), "by rows": before, "as advised": after}


def series(options: argparse.Namespace) -> None:
    rng, rows = np.random.default_rng(0), []
    for correlation, n_rows in [
        (0, 100),
        (0.5, 100),
        (0.5, 1000),
        (0.9, 100),
        (0.9, 1000),
        (0.99, 1000),
    ]:
        runs = [
            follow_advice(wandering(correlation, rng, n_rows), options.resamples, seed)
            for seed in range(options.runs)
        ]
        rows.append(
            {"correlation": correlation, "n": n_rows} | dict(100 * pd.DataFrame(runs).mean())
        )
    print_table(rows)

    rows = []
    for n_classes, n_rows in [(1, 100), (4, 40), (3, 150), (10, 200)]:
        samples = (classes(n_classes, rng, n_rows) for _ in range(5 * options.runs))
        noted = ["time series" in " ".join(repr(bootstrap(PNS(), X, 20)).split()) for X in samples]
        rows.append({"classes": n_classes, "n": n_rows, "noted": 100 * np.mean(noted)})
    print_table(rows)


if __name__ == "__main__":
    parts = {
        "speed": speed,
        "coverage": partial(coverage, CASES, both_rules=True),
        "torus": partial(coverage, TORUS_CASES, both_rules=True),
        "others": partial(coverage, OTHER_CASES),
        "hard": partial(coverage, HARD_CASES),
        "series": series,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--resamples", type=int, default=100)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 100])
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    options = parser.parse_args()
    parts[options.part](options)
