"""Robust fits and the outlier detector on simulated data.

With ``--ties``, on counts, rounded numbers and copies. With ``--speed``, their time.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from false_alarms import from_tangent
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import arcs, unit
from timing import best_time, print_table

from geomstats_pns import (
    PNS,
    CompositionToSphere,
    ExactPGA,
    FrechetMean,
    LatLonToSphere,
    OutlierDetector,
    OutlierWarning,
    ShapeToSphere,
    TangentPCA,
    TorusToSphere,
)
from geomstats_pns.backend import to_host

N_RUNS, N_NEW, NOISE = 20, 500, 0.02
Rng = np.random.Generator


def cluster(rng: Rng, n_rows: int, dim: int) -> np.ndarray:
    return from_tangent(rng.normal(size=(n_rows, dim)) * np.append(0.15, np.full(dim - 1, NOISE)))


def arc(rng: Rng, n_rows: int, dim: int, angle: float) -> np.ndarray:
    turns, rows = angle * rng.uniform(-0.5, 0.5, n_rows), np.zeros((n_rows, dim + 1))
    rows[:, 0] = np.cos(0.7)
    rows[:, 1:3] = np.sin(0.7) * np.column_stack([np.cos(turns), np.sin(turns)])
    return unit(rows + NOISE * rng.normal(size=rows.shape))


def shapes(rng: Rng, n_rows: int, dim: int) -> np.ndarray:
    base, mode = rng.uniform(-1, 1, (2, 8, dim))
    return (
        base
        + rng.uniform(-0.15, 0.15, (n_rows, 1, 1)) * mode
        + rng.normal(0, 0.005, (n_rows, 8, dim))
    )


def stray(rng: Rng, clean: np.ndarray, count: int) -> np.ndarray:
    """Points from ten noise widths to about a radian away from the nearest clean row."""
    size = 3000, clean.shape[1]
    steps = rng.uniform(10 * NOISE, 1.2, (size[0], 1)) * unit(rng.normal(size=size))
    points = unit(rng.choice(clean, size[0]) + steps)
    return points[(points @ clean.T).max(1) < np.cos(10 * NOISE)][:count]


def tight(rng: Rng, clean: np.ndarray, count: int) -> np.ndarray:
    return unit(stray(rng, clean, 1) + 0.3 * NOISE * rng.normal(size=(count, clean.shape[1])))


def coded(rng: Rng, clean: np.ndarray, count: int) -> np.ndarray:
    specimens = rng.choice(clean, count)
    specimens[np.arange(count), rng.integers(clean.shape[1], size=count)] = -999
    return specimens


def mirrored(rng: Rng, clean: np.ndarray, count: int) -> np.ndarray:
    return rng.choice(clean, count) * np.append(-1, np.ones(clean.shape[2] - 1))


CLEAN = {"cluster": cluster, "arc": partial(arc, angle=2.4), "long arc": partial(arc, angle=5.2)}
CASES = [
    *(
        (name, draw, dim, spoil)
        for name, draw in CLEAN.items()
        for dim in (2, 10)
        for spoil in (stray, tight)
    ),
    *(("shapes", shapes, dim, spoil) for dim in (2, 3) for spoil in (coded, mirrored)),
]


def error_ratio(space: object, rows: np.ndarray, clean: np.ndarray) -> float:
    """Return the worse for PNS and tangent PCA of a robust fit's error over a clean fit's."""
    return max(
        kind(space, 1, robust=True).fit(rows).score(clean) / kind(space, 1).fit(clean).score(clean)
        for kind in (PNS, TangentPCA)
    )


def one_run(rng: Rng, draw: object, dim: int, spoil: object, n_rows: int) -> dict[str, float]:
    n_bad, space = int(0.15 * n_rows), PreShapeSpace(8, dim) if draw is shapes else None
    new, clean = np.split(draw(rng, N_NEW + n_rows - n_bad, dim), [N_NEW])
    rows = np.concatenate([spoil(rng, clean, n_bad), clean])
    detector = OutlierDetector(space).fit(rows)
    is_flagged = to_host(detector.predict(rows)) == -1
    ratio = error_ratio(space, rows, clean)
    return {
        "error ratio": ratio,
        "% of runs over 1.1": 100 * (ratio > 1.1),
        "ratio, no outliers": error_ratio(space, clean, clean),
        "% found": 100 * is_flagged[:n_bad].mean(),
        "% of clean": 100 * is_flagged[n_bad:].mean(),
        "% of new": 100 * np.mean(detector.predict(new) == -1),
    }


def accuracy() -> None:
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(
        {"data": name, "outliers": spoil.__name__, "rows": n_rows}
        | one_run(rng, draw, dim, spoil, n_rows)
        for name, draw, dim, spoil in CASES
        for n_rows in (40, 200)
        for _ in range(N_RUNS)
    )
    means = runs.groupby(["data", "outliers", "rows"], sort=False).mean().round(2)
    print_table(means.reset_index().to_dict("records"))


def counts(rng: Rng, n_rows: int, n_bad: int, means: list[float]) -> tuple[np.ndarray, object]:
    """In an outlier, the species are in reverse order."""
    table = rng.poisson(means, (n_rows, len(means)))
    table[:n_bad] = table[:n_bad, ::-1]
    return table, CompositionToSphere()


def places(rng: Rng, n_rows: int, n_bad: int, spreads: list[float]) -> tuple[np.ndarray, object]:
    """Whole degrees. In an outlier, the latitude has the wrong sign."""
    table = rng.normal([40, 10], spreads, (n_rows, 2)).round()
    table[:n_bad, 0] *= -1
    return table, LatLonToSphere()


def angles(rng: Rng, n_rows: int, n_bad: int) -> tuple[np.ndarray, object]:
    """Multiples of five degrees. In an outlier, one angle is turned by 90 degrees or more."""
    table = rng.normal(0, [10, 1.5, 1.5], (n_rows, 3))
    table[:n_bad, 2] += rng.uniform(90, 270, n_bad)
    return 5 * (table / 5).round() % 360, TorusToSphere(unit="degrees")


def pixels(rng: Rng, n_rows: int, n_bad: int) -> tuple[np.ndarray, object]:
    """One outline, read to a pixel. In an outlier, one landmark holds a code."""
    outline = np.random.default_rng(0).integers(200, size=(8, 2))
    specimens = (outline + rng.normal(0, 0.2, (n_rows, 8, 2))).round()
    specimens[:n_bad] = coded(rng, specimens, n_bad)
    return specimens, ShapeToSphere()


def copies(rng: Rng, n_rows: int, n_bad: int, share: float) -> tuple[np.ndarray, object]:
    """Copies of a pole, and rows around it. An outlier lies at a right angle."""
    offsets = rng.normal(0, 0.05, (n_rows, 2)) * (rng.random((n_rows, 1)) > share)
    offsets[:n_bad] = np.pi / 2 * unit(rng.normal(size=(n_bad, 2)))
    return from_tangent(offsets), None


TIED = {
    "rare species, total 12": partial(counts, means=[6, 4, 2, 0.1]),
    "rare species, total 60": partial(counts, means=[30, 20, 10, 0.1]),
    "rare species, total 6000": partial(counts, means=[3000, 2000, 1000, 0.2]),
    "three rare species": partial(counts, means=[300, 200, 100, 0.3, 0.1, 0.03]),
    "places along a meridian": partial(places, spreads=[3, 0.3]),
    "places in few cells": partial(places, spreads=[0.3, 0.3]),
    "angles": angles,
    "pixels": pixels,
    **{f"{share:.0%} copies": partial(copies, share=share) for share in (0.5, 0.8, 0.95)},
}


def left_out(rows: np.ndarray, space: object) -> np.ndarray:
    return ~to_host(FrechetMean(space, robust=True).fit(rows).inlier_mask_)


def tied_run(rng: Rng, draw: object, n_rows: int) -> dict[str, float]:
    n_bad = n_rows // 10
    (clean, space), (new, _) = draw(rng, n_rows, 0), draw(rng, N_NEW, 0)
    with warnings.catch_warnings(record=True, action="always", category=OutlierWarning) as caught:
        FrechetMean(space).fit(clean)
    return {
        "% dropped": 100 * left_out(clean, space).mean(),
        "% of new": 100 * np.mean(OutlierDetector(space).fit(clean).predict(new) == -1),
        "% warned": 100 * any(each.category is OutlierWarning for each in caught),
        "% found": 100 * left_out(*draw(rng, n_rows, n_bad))[:n_bad].mean(),
    }


def ties() -> None:
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(
        {"data": name, "rows": n_rows} | tied_run(rng, draw, n_rows)
        for name, draw in TIED.items()
        for n_rows in (40, 300)
        for _ in range(2 * N_RUNS)
    )
    means = runs.groupby(["data", "rows"], sort=False).mean().round(1)
    print_table(means.reset_index().to_dict("records"))


def speed() -> None:
    rng, clean = np.random.default_rng(0), arcs(100_000, 30)
    spoilt = np.concatenate([unit(rng.normal(size=(5000, 30))), clean[5000:]])
    kinds = [partial(kind, None, 2) for kind in (PNS, TangentPCA, ExactPGA)] + [FrechetMean]
    table = []
    for kind in kinds:
        for name, rows in ("clean", clean), ("5% stray", spoilt):
            plain, robust = (
                best_time(partial(kind(robust=each).fit, rows)) for each in (False, True)
            )
            fit = type(kind()).__name__
            table.append({"fit": fit, "data": name, "plain (s)": plain, "ratio": robust / plain})
    print_table(table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", OutlierWarning)
    if "--speed" in sys.argv:
        speed()
    elif "--ties" in sys.argv:
        ties()
    else:
        accuracy()
