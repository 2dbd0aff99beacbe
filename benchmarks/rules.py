"""Held-out error of each great-or-small rule with one component, over that of tangent PCA.

"sequential" and "bic" are the rules of R's ``shapes``, the first at R's level of significance. The
shapes come from that package too: install it first. Pass "tuned" or "untuned" for one table alone.
"""

import sys

import numpy as np
from geomstats.datasets.utils import load_cities, load_optical_nerves
from nested_peers import R_ALPHA
from samples import arcs, r_landmarks, unit
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.model_selection import RepeatedKFold, cross_val_score
from timing import print_table

from geomstats_pns import PNS, ShapeToSphere, TangentPCA
from geomstats_pns.backend import to_host

RULES = ("auto", "sequential", "bic", "small", "great")
Named = tuple[str, np.ndarray]


def round_cluster(n_rows: int, width: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((n_rows, width)) * 0.3 / width**0.5
    return unit(np.eye(1, width) + noise)


def compare_rules(name: str, points: np.ndarray) -> dict[str, object]:
    folds = RepeatedKFold(n_splits=4, n_repeats=5, random_state=0)

    def error(model: object) -> float:
        return cross_val_score(model, points, cv=folds).mean()

    baseline = error(TangentPCA(None, 1))
    models = {rule: PNS(None, 1, subsphere=rule) for rule in RULES}
    models["sequential"].set_params(alpha=R_ALPHA)
    ratios = {rule: round(error(model) / baseline, 2) for rule, model in models.items()}
    return {"data": name, "shape": points.shape} | ratios


def shapes(*names: str) -> list[Named]:
    return [(name, ShapeToSphere().fit_transform(r_landmarks(name))) for name in names]


def tuned() -> list[Named]:
    """Data that were in view when the default rule was designed."""
    data = [("cities", to_host(load_cities()[0])), ("iris", unit(load_iris().data))]
    data += [*shapes("rats$x", "digit3.dat", "dna.dat"), ("arcs", arcs(1000, 10))]
    data += [("round", round_cluster(*shape)) for shape in [(100, 10), (2000, 10), (50, 200)]]
    counts = np.random.default_rng(0).multinomial(30, np.ones(30) / 30, 1000)
    return [*data, ("counts", unit(np.sqrt(counts)))]


def untuned() -> list[Named]:
    """Data that played no part in it. Keep it so: never change the rule to suit these."""
    data = shapes("apes$x", "mice$x", "schizophrenia$x", "brains$x", "sand$x", "steroids$x")
    nerves, digits = to_host(load_optical_nerves()[0]), load_digits()
    data += [("optical nerves", ShapeToSphere().fit_transform(nerves))]
    data += [("breast cancer", unit(np.sqrt(load_breast_cancer().data)))]
    return [*data, ("digit 1", unit(digits.data[digits.target == 1]))]


if __name__ == "__main__":
    parts = {"tuned": tuned, "untuned": untuned}
    for part in sys.argv[1:] or parts:
        print(part)
        print_table([compare_rules(*each) for each in parts[part]()])
