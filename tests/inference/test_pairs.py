"""Pairs of groups, their spread, and rows with an effect taken out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.spd_matrices import SPDMatrices
from scipy import sparse

from geomstats_pns import LatLonToSphere, ShapeToSphere, anova, two_sample_test
from geomstats_pns.backend import to_host
from geomstats_pns.comparison.cross_validation import compare
from geomstats_pns.inference.intervals import bootstrap
from geomstats_pns.inference.pairs import holm
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.report import Result
from tests.kinds import KINDS
from tests.samples import close, cluster, equator, unit

RNG = np.random.default_rng(0)
CODES, SIZE, NOISE = np.arange(45) % 3, RNG.normal(size=45), RNG.normal(0, 0.01, 45)
DATA = pd.DataFrame({"kind": np.array(["a", "b", "<c>"])[CODES], "size": SIZE})


def run(angles, formula="kind", data=DATA, **options):
    return anova(equator(angles), formula, data, **{"n_resamples": 999} | options)


def words(result):
    return " ".join(str(result).split())


def test_holm_multiplies_by_the_tests_that_are_left_and_keeps_their_order():
    close(holm(np.array([0.04, 0.01, 0.03, 0.6, 0.7])), [0.12, 0.05, 0.12, 1, 1], 1e-12)


def test_a_distant_and_widely_spread_group_does_not_drown_a_close_pair():
    angles = NOISE * np.where(CODES == 2, 20, 1) + np.array([0, 0.012, 1])[CODES]
    pair = run(angles, n_resamples=9999).pairwise("kind").table.loc["a", "b"]
    alone = two_sample_test(equator(angles[CODES < 2]), CODES[CODES < 2])
    assert pair["distance"] == pytest.approx(alone.distance)
    assert pair["pvalue"] == pytest.approx(alone.pvalue, abs=0.005)
    assert pair["adjusted_pvalue"] < 0.05


def test_a_pair_is_compared_at_one_size():
    data = DATA.assign(size=SIZE + 3 * CODES)
    table = run(0.1 * data["size"] + NOISE, "size + kind", data).pairwise("kind").table
    assert table["distance"].max() < 0.02
    assert table["adjusted_pvalue"].min() > 0.05


def test_pairs_and_spreads_count_animals_and_not_their_copies():
    angles, rows = NOISE + 0.003 * CODES, np.repeat(range(45), 8)
    copies = run(angles[rows], "kind", DATA.iloc[rows], groups=rows)
    nested = run(angles[rows], "kind + C(animal)", DATA.iloc[rows].assign(animal=rows))
    for result in copies, nested:
        close(result.pairwise("kind").table, run(angles).pairwise("kind").table, 1e-9)
        close(result.disparity("kind").variances, run(angles).disparity("kind").variances, 1e-12)
        assert result.disparity("kind").pvalue == pytest.approx(
            run(angles).disparity("kind").pvalue, abs=0.05
        )


def test_disparity_is_the_mean_squared_residual_and_finds_the_wide_group():
    angles = pd.Series(NOISE * np.where(CODES == 1, 5, 1) + 0.3 * CODES)
    result = run(angles).disparity("kind")
    close(result.variances, angles.groupby(DATA["kind"]).var(ddof=0), 1e-12)
    assert result.pvalue < 0.01
    is_found = (result.table["adjusted_pvalue"] < 0.05).to_dict()
    assert is_found == {("<c>", "a"): False, ("<c>", "b"): True, ("a", "b"): True}


@pytest.mark.parametrize(("width", "sizes", "runs"), [(100, [6, 40], 80), (1, [20, 20], 240)])
def test_disparity_holds_its_level_in_many_dimensions_and_on_skewed_noise(rng, width, sizes, runs):
    data, n_rows = {"kind": np.repeat(["a", "b"], sizes)}, sum(sizes)

    def p_value():
        X = unit(np.c_[rng.exponential(0.001, (n_rows, width)), np.ones(n_rows)])
        return anova(X, "kind", data, n_resamples=99).disparity("kind").pvalue

    assert sum(p_value() <= 0.05 for _ in range(runs)) <= 0.1 * runs


@pytest.mark.parametrize(
    ("formula", "slopes"), [("size + kind", 0.1), ("size * kind", 0.1 * CODES)]
)
def test_adjusted_rows_are_those_of_the_mean_size(formula, slopes):
    size = SIZE + CODES
    result = run(slopes * size + 0.2 * CODES, formula, DATA.assign(size=size))
    close(result.adjusted("size"), equator(slopes * size.mean() + 0.2 * CODES), 1e-9)


def test_rounding_is_no_spread():
    assert run(0.3 * CODES).disparity("kind").pvalue == 1


def test_adjusted_rows_keep_their_residuals():
    slope = np.polyfit(SIZE, NOISE, 1)[0]
    found = run(NOISE, "size").adjusted("size")
    close(found, equator(NOISE - slope * (SIZE - SIZE.mean())), 1e-9)


@pytest.mark.parametrize(
    ("X", "space"),
    [
        (RNG.normal(size=(5, 3)) + RNG.normal(0, 0.01, (45, 5, 3)), ShapeToSphere()),
        (np.eye(2) + 0.1 * np.einsum("ij,ik->ijk", *[cluster(45, 2)] * 2), SPDMatrices(2)),
        (sparse.csr_array(np.pad(cluster(45, 3, 0.01), [(0, 0), (0, 60)])), None),
    ],
)
def test_adjusted_rows_are_like_the_data_and_show_no_effect(X, space):
    result = anova(X, "size", DATA, space, n_resamples=9)
    adjusted = to_host(result.adjusted("size"))
    assert adjusted.shape == X.shape
    again = anova(adjusted, "size", DATA, space, n_resamples=9)
    assert again.table["sum_sq"]["size"] < 1e-4 * result.table["sum_sq"]["size"]


def test_a_frame_comes_back_with_its_names():
    places = pd.DataFrame({"lon": 100 + 0 * SIZE, "lat": SIZE}, range(45, 0, -1))
    adjusted = anova(places, "size", {"size": SIZE}, LatLonToSphere()).adjusted("size")
    pd.testing.assert_frame_equal(adjusted, places.assign(lat=SIZE.mean()), atol=1e-9)


@pytest.mark.parametrize("question", ["pairwise", "disparity"])
def test_a_result_pickles_and_keeps_names_as_text(question):
    result = pickle.loads(pickle.dumps(getattr(run(NOISE), question)("kind")))
    assert "&lt;c&gt;" in result._repr_html_()
    assert "<c>" not in result._repr_html_()
    assert "0 of 3" in words(result)


def test_too_few_subjects_or_resamples_for_so_many_pairs_are_named():
    subjects = np.arange(18) // 3
    result = run((NOISE + 0.1 * CODES)[:18], data=DATA[:18], groups=subjects)
    assert "too few groups to test these pairs" in words(result.pairwise("kind"))
    assert "to 60 or more" in words(run(NOISE, n_resamples=39).pairwise("kind"))


@pytest.mark.parametrize(
    ("question", "term", "message"),
    [
        ("pairwise", "size", r"write C\(size\)"),
        ("disparity", "sex", "term must be one of"),
        ("disparity", "kind", "The spread of d cannot be measured"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(question, term, message):
    result = run(NOISE, "size + kind", DATA.assign(kind=["d", *DATA["kind"][1:]]))
    with pytest.raises(ValueError, match=message):
        getattr(result, question)(term)


def test_every_result_has_a_table_a_summary_and_a_picture():
    rows, data = KINDS["places"].rows, {"side": np.array(list("abc") * 20)}
    space = KINDS["places"].space
    analysis = anova(rows, "side", data, space, n_resamples=99)
    pairs, spread = analysis.pairwise("side"), analysis.disparity("side")
    others = [
        two_sample_test(rows, data["side"] == "a", space, n_resamples=99),
        compare(rows, space),
    ]
    for result in [analysis, pairs, spread, *others, bootstrap(FrechetMean(space), rows, 20)]:
        assert isinstance(result, Result)
        assert len(result.table)
        assert repr(result) == repr(result.summary())
        assert result.plot().has_data()
    widths = [bar.get_width() for bar in pairs.plot().patches]
    np.testing.assert_allclose(widths, np.degrees(pairs.table["distance"]))
    np.testing.assert_allclose([bar.get_width() for bar in spread.plot().patches], spread.variances)
