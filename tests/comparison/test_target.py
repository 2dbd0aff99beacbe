import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, ExtrinsicPNS, TangentPCA, compare
from tests.samples import arcs, unit

POINTS = arcs(90, 5)
QUANTITY = POINTS @ [1, 2, -1, 0.5, 3] + np.random.default_rng(0).normal(0, 0.3, 90)
CLASSES = np.array(["low", "middle", "high"])[
    np.digitize(QUANTITY, np.quantile(QUANTITY, [0.2, 0.7]))
]


def scores(y, **options):
    return compare(POINTS, None, 1, y=y, methods=[PNS()], **options).y_table["score"].tolist()


@pytest.mark.parametrize(
    ("y", "model", "metric"),
    [
        (CLASSES, LinearDiscriminantAnalysis(solver="lsqr"), accuracy_score),
        (QUANTITY, LinearRegression(), r2_score),
    ],
)
def test_scores_are_those_of_scikit_learn_pipelines(y, model, metric):
    table = compare(POINTS, None, 2, y=y, methods=[TangentPCA(), PNS()], cv=KFold(3)).y_table
    kinds = {"TangentPCA": TangentPCA, "PNS": PNS, "ExtrinsicPNS": ExtrinsicPNS}
    assert table["n_columns"].tolist() == [1, 2, 1, 2, 2, 3]
    for row in table.itertuples():
        pipeline = make_pipeline(kinds[row.method](n_components=row.n_columns), model)
        predicted = cross_val_predict(pipeline, POINTS, y, cv=KFold(3))
        assert row.score == pytest.approx(metric(y, predicted), abs=1e-6)


def test_a_class_at_both_ends_of_the_first_score_needs_the_extrinsic_coordinates(rng):
    turn = np.linspace(-2.9, 2.9, 200)
    ring = unit(np.c_[np.cos(turn), np.sin(turn), rng.normal(1, 0.02, 200)])
    result = compare(ring, y=abs(turn) > 1.5)
    found = result.y_table.set_index("method")["score"]
    assert found["PNS"] < 0.7 < 0.95 < found["ExtrinsicPNS"]
    assert "ExtrinsicPNS" in str(result)
    assert result.verdicts == compare(ring).verdicts
    assert "ExtrinsicPNS" not in set(result.table["method"])


def test_classes_may_come_in_any_form():
    is_low = CLASSES == "low"
    forms = [is_low.tolist(), 1.0 * is_low, pd.Categorical(is_low), pd.DataFrame({"low": is_low})]
    assert [scores(y) for y in forms] == [scores(is_low)] * 4


def test_a_stratified_splitter_sees_the_classes():
    folds = list(StratifiedKFold(3).split(POINTS, CLASSES))
    assert scores(CLASSES, cv=StratifiedKFold(3)) == scores(CLASSES, cv=folds)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (CLASSES[1:], "one label per row"),
        ([*CLASSES[1:], np.nan], "Row 89 of y is missing"),
        (np.ma.masked_equal(np.arange(90) % 3, 2), "Row 2 of y is missing"),
        ([*QUANTITY[1:], np.inf], "Row 89 of y"),
        (np.ones(90), "nothing to predict"),
        (np.arange(90), "pass it as floats"),
    ],
)
def test_a_bad_target_is_named(y, message):
    with pytest.raises(ValueError, match=message):
        scores(y)
