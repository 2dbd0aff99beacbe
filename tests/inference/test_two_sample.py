import itertools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from geomstats.datasets.utils import load_hands, load_optical_nerves
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from geomstats_pns import (
    CompositionToSphere,
    FrechetMean,
    LatLonToSphere,
    ShapeToSphere,
    TorusToSphere,
    two_sample_test,
)
from geomstats_pns.backend import to_host
from tests.samples import close, cluster, equator, unit

# geomstats' load_hands passes torch a read-only array.
pytestmark = pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
POINTS, LABELS = cluster(30, 5), np.repeat(["a", "b"], [12, 18])
STATISTICS = ["goodall", "hotelling", "james"]


def run(X=POINTS, labels=LABELS, space=None, **options):
    return two_sample_test(X, labels, space, **{"n_resamples": 199} | options)


def words(result):
    return " ".join(str(result).split())


def geomstats_shapes(name):
    nerves, glaucoma, monkey = map(to_host, load_optical_nerves())
    hands, gestures, _ = map(to_host, load_hands())
    return {
        "nerves": (nerves, glaucoma),
        "uneven nerves": (nerves[:17], monkey[:17] < 3),
        "planar fingers": (hands[:, [0, 5, 9, 13, 21], :2], gestures),
        "fingers": (hands[:, [0, 1, 5, 9, 13, 21]], gestures),
    }[name]


# From testmeanshapes of R shapes 1.2.8, with 1,000 permutations.
@pytest.mark.parametrize(
    ("name", "values", "p_values"),
    [
        ("nerves", [0.8871722, 0.7307556, 8.993916], [0.431, 0.673, 0.673]),
        ("uneven nerves", [1.178723, 2.674121, 55.99737], [0.311, 0.091, 0.065]),
        ("planar fingers", [12.09932, 6.074987, 38.22484], [0.001] * 3),
        ("fingers", [11.21987, 4.681661, 62.30733], [0.001] * 3),
    ],
)
def test_the_statistics_are_those_of_r(name, values, p_values):
    landmarks, labels = geomstats_shapes(name)
    space = PreShapeSpace(*landmarks.shape[1:])
    found = [run(landmarks, labels, space, statistic=each, n_resamples=2999) for each in STATISTICS]
    assert [each.statistic for each in found] == pytest.approx(values, rel=1e-4)
    assert [each.pvalue for each in found] == pytest.approx(p_values, abs=0.04)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_on_a_circle_each_statistic_is_the_square_of_a_t(rng, statistic):
    angles = rng.normal(0, 0.2, 30) * np.where(LABELS == "a", 2, 1)
    t = stats.ttest_ind(angles[:12], angles[12:], equal_var=statistic != "james").statistic
    assert run(equator(angles), statistic=statistic).statistic == pytest.approx(t**2)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_p_value_nears_that_of_every_split_and_counts_ties(statistic):
    rows = unit(POINTS[:6, :3] + np.outer([1, 1, 1, 0, 0, 0], [0.4, 0, 0.4]))
    splits = [np.isin(range(6), first) for first in itertools.combinations(range(6), 3)]
    every = np.array(
        [run(rows, each, statistic=statistic, n_resamples=1).statistic for each in splits]
    )
    result = run(rows, splits[0], statistic=statistic, n_resamples=9999)
    assert result.pvalue == pytest.approx(np.mean(every > 0.999999 * every[0]), abs=0.015)
    assert "no effect, however large, can reach p = 0.05" in words(result)
    assert "than chance" not in words(result)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_more_dimensions_than_rows_still_tell_a_shift_from_none(statistic):
    rows = cluster(30, 200, 0.02)
    shifted = unit(rows + np.outer(LABELS == "a", np.full(200, 0.02)))
    result = run(shifted, statistic=statistic)
    assert result.pvalue == 1 / 200 < 0.05 < run(rows, statistic=statistic).pvalue
    assert ("first 14 principal components" in words(result)) == (statistic != "goodall")


@pytest.mark.parametrize("statistic", STATISTICS)
def test_groups_without_any_spread_differ(statistic):
    assert run(equator(0.3 * (LABELS == "a")), statistic=statistic).pvalue == 1 / 200


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, np.float32, sparse.coo_matrix]
)
@pytest.mark.parametrize("width", [8, 50])
def test_every_kind_of_input_gives_the_same_result(convert, width):
    rows = POINTS @ np.linalg.qr(cluster(width, 5))[0].T
    found, expected = run(convert(rows), statistic="hotelling"), run(statistic="hotelling")
    assert found.statistic == pytest.approx(expected.statistic, rel=1e-4)
    assert found.pvalue == expected.pvalue


def test_tensors_give_the_same_result(torch):
    found = run(torch.tensor(POINTS, requires_grad=True), torch.tensor(LABELS == "a"))
    assert (found.statistic, found.pvalue) == pytest.approx((run().statistic, run().pvalue))


def test_wide_sparse_rows_are_never_made_dense():
    rows = sparse.hstack([cluster(300, 5), sparse.csr_array((300, 100_000))])
    tracemalloc.start()
    run(rows, np.arange(300) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 300 * 100_000 / 4


@pytest.mark.parametrize(
    ("adapter", "X"),
    [
        (CompositionToSphere(), 100 * cluster(30, 4) ** 2),
        (LatLonToSphere(), pd.DataFrame(60 * POINTS[:, :2], columns=["lon", "lat"])),
    ],
)
def test_an_adapter_gives_the_result_of_its_unit_vectors(adapter, X):
    result, expected = run(X, space=adapter), run(adapter.fit_transform(X))
    assert (result.statistic, result.distance) == pytest.approx(
        (expected.statistic, expected.distance)
    )
    assert tuple(result.means["a"].shape) == X.shape[1:]


def test_angles_are_compared_on_their_torus_across_the_cut(rng):
    angles = rng.uniform(-80, 80, (30, 300))
    first, second = angles[:12], angles[12:]
    within = 12 * first.var(axis=0).sum() + 18 * second.var(axis=0).sum()
    between = np.square(first.mean(axis=0) - second.mean(axis=0)).sum() / (1 / 12 + 1 / 18)
    result = run(angles % 360, space=TorusToSphere("degrees"))
    assert result.statistic == pytest.approx(28 * between / within)


def test_shapes_ignore_pose_and_size(rng):
    nerves, labels = geomstats_shapes("nerves")
    turns = stats.special_ortho_group.rvs(3, 22, random_state=0)
    moved = rng.uniform(1, 9, (22, 1, 1)) * nerves @ turns + rng.normal(size=(22, 1, 3))
    expected = run(nerves, labels, PreShapeSpace(5, 3))
    assert run(moved, labels, ShapeToSphere()).statistic == pytest.approx(expected.statistic)


def test_the_table_describes_each_group_round_its_own_mean():
    result, means = run(), [FrechetMean().fit(POINTS[name == LABELS]) for name in "ab"]
    close(result.means["b"], means[1].estimate_, 1e-7)
    close(result.table["spread"] ** 2, [mean.variance_ for mean in means], 1e-9)
    cosine = float(means[0].estimate_ @ means[1].estimate_)
    assert result.distance == pytest.approx(np.arccos(cosine), rel=1e-5)


def test_the_seed_fixes_the_result_whatever_the_groups_are_called():
    renamed = run(labels=pd.Series(LABELS == "a", range(30, 0, -1)))
    assert np.array_equal(renamed.null_distribution, run().null_distribution)
    assert not np.array_equal(run(random_state=1).null_distribution, run().null_distribution)


def test_the_report_gives_the_verdict_and_keeps_labels_as_text():
    result = pickle.loads(pickle.dumps(run(labels=np.where(LABELS == "a", "<b>", "c"))))
    assert "differ by no more than chance" in words(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert "differ by more than chance" in words(run(labels=POINTS[:, 0] > np.median(POINTS[:, 0])))


def test_only_the_tests_that_shuffle_are_fooled_by_a_small_group_that_is_widely_spread(rng):
    is_few, scales = np.arange(40) < 10, np.repeat([0.03, 0.01], [10, 30])[:, None]
    samples = [unit(np.c_[np.ones(40), scales * rng.normal(size=(40, 5))]) for _ in range(60)]
    flipped = [run(rows, is_few) for rows in samples]
    shuffled = [run(rows, is_few, statistic="hotelling") for rows in samples]
    assert sum(each.pvalue <= 0.05 for each in flipped) <= 6
    assert sum(each.pvalue <= 0.05 for each in shuffled) >= 15
    assert 'may be too small. statistic="goodall"' in words(shuffled[0])
    assert not flipped[0].notes


@pytest.mark.parametrize(("n_few", "note"), [(2, "equally spread"), (4, "cannot be trusted")])
def test_a_few_rows_far_off_are_found_with_a_note(n_few, note):
    is_few = np.arange(30) < n_few
    result = run(unit(cluster(30, 5, 0.005) + np.outer(is_few, [0.5, -0.5, 0, 0, 0])), is_few)
    assert result.pvalue <= 0.01
    assert note in words(result)


def test_pairs_get_the_exact_sign_test_of_their_differences(rng):
    before, change = rng.normal(0, 0.3, 9), rng.normal(0.005, 0.01, 9)
    rows, labels = equator(np.r_[before, before + change]), np.repeat(["before", "after"], 9)
    exact = stats.permutation_test([change], np.mean, permutation_type="samples").pvalue
    result = run(rows, labels, groups=np.tile(range(9), 2), n_resamples=9999)
    assert result.pvalue == pytest.approx(exact, abs=0.015)
    assert result.statistic == pytest.approx(run(rows, labels).statistic)
    assert "within 9 groups" in words(result)


def test_the_means_of_unbalanced_pairs_differ_as_the_pairs_do():
    subject = np.repeat(range(8), 4)
    is_after = np.tile(range(4), 8) < np.where(subject < 4, 1, 3)
    result = run(equator(0.1 * subject - 0.01 * is_after), is_after, groups=subject)
    before, after = (np.arctan2(*to_host(mean)[1::-1]) for mean in result.means.values())
    assert (after - before, result.distance) == pytest.approx((-0.01, 0.01))


def test_one_animal_in_each_group_cannot_be_tested():
    result = run(labels=LABELS, groups=LABELS)
    assert result.pvalue >= 0.5
    assert "too few groups (2)" in words(result)


def test_many_pairs_need_no_column_each():
    rows = cluster(20_000, 3)
    tracemalloc.start()
    run(rows, np.arange(20_000) % 2, groups=np.arange(20_000) // 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 20_000


def test_the_plots_mark_the_statistic_and_the_means():
    result = run()
    assert result.plot().lines[0].get_xdata()[0] == result.statistic
    first, second = (line.get_xydata()[0] for line in result.plot_means().lines)
    assert 0.7 * result.distance < np.linalg.norm(second - first) < 1.01 * result.distance


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a"] * 30}, "only one group"),
        ({"labels": np.arange(30) % 3}, "3 groups .* use anova"),
        ({"labels": np.arange(30) < 1}, "only one row"),
        ({"labels": LABELS[1:]}, "one label per row"),
        ({"labels": [*LABELS[1:], None]}, "Row 29 of labels is missing"),
        ({"labels": pd.Series([pd.NA, *LABELS[1:]], dtype="string")}, "Row 0 of labels is missing"),
        ({"X": np.tile(POINTS[0], (30, 1))}, "the same point"),
        ({"X": np.vstack([POINTS[1:], np.full(5, np.nan)])}, "Row 29"),
        ({"statistic": "t"}, "one of 'goodall'"),
        ({"statistic": "james", "groups": np.arange(30) // 2}, "cannot keep groups together"),
        ({"groups": np.arange(29)}, "groups has shape"),
        ({"X": cdist(POINTS, POINTS).round(2)}, "matrix of distances"),
        ({"n_resamples": 0}, "at least 1"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        run(**options)


@pytest.mark.parametrize("space", [LatLonToSphere(), TorusToSphere(unit="degrees")])
def test_data_in_degrees_print_in_degrees(space):
    rows = [[10, 0], [14, 0], [50, 0], [54, 0]]
    text = " ".join(repr(two_sample_test(rows, list("SSNN"), space, n_resamples=9)).split())
    assert "S 2 2°" in text
    assert "lie 40° apart" in text
    assert "With n_resamples=9, no effect" in text


def test_a_missing_label_in_a_tuple_is_no_group():
    with pytest.raises(ValueError, match="Row 2 of labels is missing"):
        two_sample_test(np.eye(4), ("a", "a", np.nan, np.nan))
