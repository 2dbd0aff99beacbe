"""The outlier detector."""

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator

from geomstats_pns import (
    CompositionToSphere,
    LatLonToSphere,
    OutlierDetector,
    TorusToSphere,
    load,
    save,
)
from geomstats_pns.outlier_detector import upper_limit
from tests.outliers import spoilt
from tests.outliers.spoilt import HOLDERS, arc, held_as
from tests.samples import close


def places(rng, n_rows, n_bad):
    table = pd.DataFrame(rng.normal([179.5, 60], [2, 0.5], (n_rows, 2)), columns=["lon", "lat"])
    table["lon"] = (table["lon"] + 180) % 360 - 180
    table.iloc[:n_bad, 1] *= -1
    return table, LatLonToSphere()


def counts(rng, n_rows, n_bad):
    table = rng.poisson([400, 200, 100, 20], (n_rows, 4))
    table[:n_bad] = table[:n_bad, ::-1]
    return table, CompositionToSphere()


def angles(rng, n_rows, n_bad):
    table = rng.normal(0, 5, (n_rows, 3)) % 360
    table[:n_bad, 0] = rng.uniform(90, 270, n_bad)
    return table, TorusToSphere(unit="degrees")


@pytest.mark.parametrize(
    "spoil",
    [spoilt.stray, spoilt.in_the_bend, spoilt.coded, spoilt.mirrored, places, counts, angles],
)
def test_it_finds_the_outliers_in_every_kind_of_data(spoil, rng):
    rows, space = spoil(rng, 1200, 30)
    detector = OutlierDetector(space)
    assert (detector.fit_predict(rows[:200])[:30] == -1).all()
    assert np.mean(detector.predict(rows[30:200]) == -1) <= 0.02
    assert np.mean(detector.predict(rows[200:]) == -1) <= 0.04


@pytest.mark.parametrize(("n_rows", "width"), [(20, 3), (30, 60), (100, 10)])
def test_new_rows_are_flagged_at_the_rate_alpha(n_rows, width, rng):
    new = arc(rng, 500, width)
    detectors = (OutlierDetector(alpha=0.05).fit(arc(rng, n_rows, width)) for _ in range(30))
    assert 0.01 < np.mean([each.predict(new) == -1 for each in detectors]) < 0.075


def test_the_limit_of_few_scores_lies_out_in_their_tail(rng):
    limits = [upper_limit(rng.exponential(size=30), 0.005) for _ in range(500)]
    assert 0.002 < stats.expon.sf(limits).mean() < 0.01


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_scores_do_not_depend_on_how_rows_are_held(holder, rng):
    rows, _ = spoilt.stray(rng, 90, 5)
    detector, expected = OutlierDetector().fit(held_as(holder, rows)), OutlierDetector().fit(rows)
    close(
        np.asarray(detector.score_samples(held_as(holder, rows))),
        expected.score_samples(rows),
        1e-3,
    )
    assert (np.asarray(detector.predict(held_as(holder, rows))) == expected.predict(rows)).all()


def test_a_row_is_an_outlier_off_the_model_or_along_it(rng):
    rows = arc(rng, 90, 12, angle=1.5)
    rows[3, 7] = 0.5
    rows[8, :3] = np.cos(0.7), np.sin(0.7) * np.cos(3), np.sin(0.7) * np.sin(3)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    report = OutlierDetector(n_components=1, alpha=0.001).fit(rows).summary()
    assert report.title == "Outliers: 2 of 90 rows"
    found = report.parts[0].set_index("row")["mainly"].to_dict()
    assert found == {3: "off the components", 8: "along the components"}


def test_the_plot_numbers_the_outliers(rng):
    rows, space = spoilt.coded(rng, 60, 2)
    detector = OutlierDetector(space).fit(rows)
    ax = detector.plot()
    assert {text.get_text() for text in ax.texts} == {"0", "1"}
    close(ax.collections[1].get_offsets()[:, 1], -detector.score_samples(rows[:2]), 1e-6)


def test_the_plot_of_clean_data_numbers_no_row(rng):
    rows, space = spoilt.coded(rng, 60, 2)
    ax = OutlierDetector(space).fit(rows[2:]).plot()
    assert not ax.texts
    assert len(ax.collections[0].get_offsets()) == 58


@pytest.mark.parametrize("spoil", [spoilt.coded, angles])
def test_it_can_be_saved(spoil, rng, tmp_path):
    rows, space = spoil(rng, 50, 3)
    save(detector := OutlierDetector(space).fit(rows), tmp_path / "detector.npz")
    loaded = load(tmp_path / "detector.npz")
    close(loaded.decision_function(rows), detector.decision_function(rows), 1e-9)


@pytest.mark.parametrize(
    ("detector", "n_rows", "cause"),
    [
        (OutlierDetector(), 9, "10"),
        (OutlierDetector(alpha=1), 20, "alpha must be a number between 0 and 1"),
        (OutlierDetector(n_components=8), 20, "too many for the 20 rows.* 5 or less"),
        (OutlierDetector(Hypersphere(2)), 20, "12 columns"),
    ],
)
def test_errors_name_their_cause(detector, n_rows, cause, rng):
    with pytest.raises(ValueError, match=cause):
        detector.fit(arc(rng, n_rows, 12))


@pytest.mark.filterwarnings("ignore:The rows of X are not unit vectors")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_checks_fail_only_on_zero_rows():
    checks = check_estimator(OutlierDetector(), on_fail=None)
    causes = {
        check["check_name"]: f"{check['exception']} {check['exception'].__cause__}"
        for check in checks
        if check["status"] == "failed"
    }
    assert {name: cause for name, cause in causes.items() if "all zeros" not in cause} == {}
    assert any(check["check_name"] == "check_outliers_train" for check in checks)
