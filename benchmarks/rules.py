"""Held-out error of each great-or-small rule with one component, over that of tangent PCA.

The shapes come from R: install its ``shapes`` package first.
"""

import numpy as np
from geomstats.datasets.utils import load_cities
from samples import arcs, r_landmarks, unit
from sklearn.datasets import load_iris
from sklearn.model_selection import RepeatedKFold, cross_val_score
from timing import print_table

from geomstats_pns import PNS, ShapeToSphere, TangentPCA
from geomstats_pns.backend import to_host


def round_cluster(n_rows: int, width: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((n_rows, width)) * 0.3 / width**0.5
    return unit(np.eye(1, width) + noise)


def compare_rules(name: str, points: np.ndarray) -> dict[str, object]:
    folds = RepeatedKFold(n_splits=4, n_repeats=5, random_state=0)

    def error(model: object) -> float:
        return cross_val_score(model, points, cv=folds).mean()

    baseline = error(TangentPCA(None, 1))
    rules = ("auto", "sequential", "bic", "small", "great")
    ratios = {rule: round(error(PNS(None, 1, subsphere=rule)) / baseline, 2) for rule in rules}
    return {"data": name, "shape": points.shape} | ratios


if __name__ == "__main__":
    data = [("cities", to_host(load_cities()[0])), ("iris", unit(load_iris().data))]
    for name in ("rats$x", "digit3.dat", "dna.dat"):
        data.append((name, ShapeToSphere().fit_transform(r_landmarks(name))))
    data += [("arcs", arcs(1000, 10))]
    data += [("round", round_cluster(*shape)) for shape in [(100, 10), (2000, 10), (50, 200)]]
    counts = np.random.default_rng(0).multinomial(30, np.ones(30) / 30, 1000)
    data += [("counts", unit(np.sqrt(counts)))]
    print_table([compare_rules(*each) for each in data])
