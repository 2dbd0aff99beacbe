"""Labels and weights that carry the ids of X in another order are never matched by position."""

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hypersphere import Hypersphere

import geomstats_pns as gp
from geomstats_pns import plotting
from geomstats_pns.patches import PatchObliqueDecisionTreeClassifier
from tests.samples import close, cluster

IDS = [f"core {number}" for number in range(30)]
X = pd.DataFrame(abs(cluster(30, 3)), IDS)
VALUES = pd.Series(1 + np.arange(30) % 2, IDS)
LANDMARKS = pd.DataFrame(cluster(30, 8), IDS)


def fit_of(model, rows=X):
    return lambda values: model.fit(rows, sample_weight=values)


CALLS = {
    "PNS": fit_of(gp.PNS()),
    "PCA": fit_of(gp.PCA()),
    "TorusPCA": fit_of(gp.TorusPCA(method="wrapped")),
    "CompositePNS": fit_of(gp.CompositePNS([Hypersphere(2)])),
    "ShapeToSphere": fit_of(gp.ShapeToSphere(), LANDMARKS),
    "mean": lambda values: gp.FrechetMean().fit(X, weights=values),
    "score": lambda values: gp.PNS().fit(X).score(X, sample_weight=values),
    "compare": lambda values: gp.compare(X, y=values),
    "tree": lambda values: PatchObliqueDecisionTreeClassifier().fit(X, values),
    "its score": lambda values: (
        PatchObliqueDecisionTreeClassifier().fit(X, VALUES).score(X, values)
    ),
    "scores": lambda values: plotting.plot_scores(gp.PNS().fit(X), X, labels=values),
    "globe": lambda values: plotting.plot_globe(X, labels=values),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_same_ids_in_another_order_are_refused(call):
    with pytest.raises(ValueError, match="same ids as that of X, in another order"):
        call(VALUES.sort_values())


def test_both_remedies_work_and_other_ids_are_matched_by_position():
    expected, shuffled = gp.PCA().fit(X, sample_weight=VALUES).mean_, VALUES.sort_values()
    mislabelled = VALUES.set_axis(shuffled.index)
    for weights in shuffled.loc[X.index], mislabelled.set_axis(X.index), VALUES.set_axis(range(30)):
        close(gp.PCA().fit(X, sample_weight=weights).mean_, expected, 1e-15)


@pytest.mark.parametrize(
    "ids", [np.arange(30) // 3, pd.MultiIndex.from_product([range(5), range(6)])]
)
def test_ids_may_repeat_or_have_levels(ids):
    rows, weights = X.set_axis(ids), VALUES.set_axis(ids)
    gp.PCA().fit(rows, sample_weight=weights)
    with pytest.raises(ValueError, match="another order"):
        gp.PCA().fit(rows, sample_weight=weights.iloc[::-1])
