"""Time the group tests beside R's ``testmeanshapes``, and count the false alarms of shuffling.

python benchmarks/group_tests.py speed    # needs R with the package shapes
python benchmarks/group_tests.py scale
python benchmarks/group_tests.py level
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import r_landmarks, run_r, unit
from timing import best_time, peak_bytes, print_table

from geomstats_pns import anova, two_sample_test

STATISTICS = ("goodall", "hotelling", "james")
SIZES = (20, 100, 500)
LEVEL = 0.05
# The p-value is exact for any number, provided that LEVEL * (1 + N_RESAMPLES) is whole.
N_RESAMPLES = 39

Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]
"""Rows from a generator, and each row's factor on the noise."""


def speed(options: argparse.Namespace) -> None:
    males, females = r_landmarks("macm.dat"), r_landmarks("macf.dat")
    skulls, sex = np.concatenate([males, females]), np.repeat(["m", "f"], 9)
    call = "capture.output(o <- testmeanshapes(macm.dat, macf.dat, 1000))"
    code = f"data(macm.dat); data(macf.dat); t <- system.time({call})[3]; cat(t, o$G, o$H, o$J)"
    seconds, *values = map(float, run_r(code).split())
    rows = []
    for statistic, value in zip(STATISTICS, values, strict=False):
        job = partial(two_sample_test, skulls, sex, PreShapeSpace(7, 3), statistic=statistic)
        each = best_time(job) / 9999
        times = {"us a permutation": 1e6 * each, "R's, for all": 1e3 * seconds}
        found = {"statistic": statistic, "value": job().statistic, "R's value": value}
        rows.append(found | times | {"ratio": seconds / 1000 / each})
    print_table(rows)


def growth(options: argparse.Namespace) -> None:
    rng, rows = np.random.default_rng(0), []
    for n_pairs in (1000, 10_000):
        points = unit(rng.normal(1, 0.05, (2 * n_pairs, 20)))
        pair, side = np.divmod(np.arange(2 * n_pairs), 2)
        unpaired = partial(two_sample_test, points, side)
        paired = partial(unpaired, groups=pair)
        found = {"unpaired": best_time(unpaired), "paired": best_time(paired)}
        rows.append({"pairs": n_pairs} | found | {"its peak MB": peak_bytes(paired) / 1e6})
    print_table(rows)

    rows = []
    for n_rows in (10_000, 100_000):
        landmarks = rng.normal(size=(50, 2)) + rng.normal(0, 0.05, (n_rows, 50, 2))
        data = {name: rng.choice(["a", "b"], n_rows) for name in ("species", "site")}
        job = partial(
            anova, landmarks, "species * site", data, PreShapeSpace(50, 2), n_resamples=999
        )
        found = {"seconds": best_time(job), "peak MB": peak_bytes(job) / 1e6}
        rows.append({"anova of 50 landmarks, rows": n_rows} | found)
    print_table(rows)


def on_sphere(dim: int, half_arc: float, rng: np.random.Generator, scale: np.ndarray) -> np.ndarray:
    turn = rng.uniform(-half_arc, half_arc, len(scale))
    rows = 0.05 * scale[:, None] * rng.normal(size=(len(scale), dim + 1))
    rows[:, :3] += np.c_[0.6 * np.cos(turn), 0.6 * np.sin(turn), 0.8 + 0 * turn]
    return unit(rows)


def shapes(rng: np.random.Generator, scale: np.ndarray) -> np.ndarray:
    mean, mode = np.random.default_rng(0).normal(size=(2, 6, 2))
    along = scale * rng.normal(size=len(scale))
    noise = scale[:, None, None] * rng.normal(size=(len(scale), 6, 2))
    return mean + 0.05 * (np.multiply.outer(along, mode) + noise)


KINDS: dict[str, tuple[Draw, PreShapeSpace | None]] = {
    "cluster on S^2": (partial(on_sphere, 2, 0), None),
    "arc on S^2": (partial(on_sphere, 2, 1.5), None),
    "cluster on S^10": (partial(on_sphere, 10, 0), None),
    "arc on S^10": (partial(on_sphere, 10, 1.5), None),
    "shapes": (shapes, PreShapeSpace(6, 2)),
}


def false_alarms(kind: str, n_rows: int, spread: float, options: argparse.Namespace) -> dict:
    """Test a true null many times. A third of the rows form one group, with noise of ``spread``."""
    (draw, space), rng = KINDS[kind], np.random.default_rng(options.seed)
    is_few, rejected, doubted = np.arange(n_rows) < n_rows // 3, [], []
    scale, shared = np.where(is_few, spread, 1.0), {"n_resamples": N_RESAMPLES, "random_state": rng}
    for _ in range(options.runs):
        rows, p_values = draw(rng, scale), {}
        for name in options.tests:
            result = two_sample_test(rows, is_few, space, statistic=name, **shared)
            p_values[name] = result.pvalue
            doubted.append("both size and spread" in " ".join(result.notes))
        rejected.append([p_values[name] <= LEVEL for name in options.tests])
    rates = dict(zip(options.tests, 100 * np.mean(rejected, axis=0), strict=True))
    return {"data": kind, "n": n_rows} | rates | {"noted": 100 * np.mean(doubted or 0)}


def level(options: argparse.Namespace) -> None:
    print(f"Percent of {options.runs} true nulls rejected at {LEVEL:.0%}")
    cases = [(kind, n_rows) for kind in options.kinds for n_rows in options.sizes]
    print_table([false_alarms(*case, options.spread, options) for case in cases])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "scale", "level"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--spread", type=float, default=1, help="of the smaller group's noise")
    parser.add_argument("--tests", nargs="+", default=STATISTICS[1:], help="or pns")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=list(KINDS))
    options = parser.parse_args()
    {"speed": speed, "scale": growth, "level": level}[options.part](options)
