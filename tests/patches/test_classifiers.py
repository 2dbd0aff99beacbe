import inspect
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import check_estimator

from geomstats_pns import backend
from geomstats_pns.patches import PatchObliqueDecisionTreeClassifier as Tree
from geomstats_pns.patches import PatchObliqueRandomForestClassifier as Forest

either_model = pytest.mark.parametrize("make", [Tree, partial(Forest, 10)], ids=["tree", "forest"])


@pytest.fixture
def spot(rng):
    """Noise, with a brighter square in every other image."""
    images, labels = rng.normal(size=(200, 6, 9)), np.arange(200) % 2
    images[:, 1:3, 5:7] += 1.5 * labels[:, None, None]
    return images, labels


def test_the_forest_sees_runs_that_a_plain_forest_misses(rng):
    # Ten ones on a ring, in runs of five and five or of four and six.
    signals, labels = np.zeros((1000, 100)), np.arange(1000) % 2
    for signal, label in zip(signals, labels, strict=True):
        second = rng.integers(6 - label, 95 - label)
        signal[: 5 - label] = signal[second : second + 5 + label] = 1
        signal[:] = np.roll(signal, rng.integers(100))
    ours, plain = (
        forest.fit(signals[:700], labels[:700]).score(signals[700:], labels[700:])
        for forest in (Forest(boundary="wrap"), RandomForestClassifier(random_state=0))
    )
    assert ours > 0.9
    assert plain < 0.65


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-12, 0), (1, 1e9)])
def test_a_node_compares_a_patch_sum_with_its_threshold(spot, unit, offset):
    images, labels = unit * spot[0] + offset, spot[1]
    stump = Tree(max_depth=1, min_patch_dims=2).fit(images, labels)
    sums = images.reshape(200, -1) @ stump.components_.toarray()[stump.tree_.feature[0]]
    assert_array_equal(stump.predict(images), sums > stump.tree_.threshold[0])


@either_model
def test_importances_point_at_the_cells_that_matter(make, spot):
    model = make().fit(*spot)
    importances = backend.to_host(model.importance_map_)
    assert_array_equal(importances.ravel(), backend.to_host(model.feature_importances_))
    assert backend.is_tensor(model.importance_map_) == backend.USES_TORCH
    assert importances.sum() == pytest.approx(1)
    assert importances[1:3, 5:7].min() >= np.sort(importances, axis=None)[-4]


@either_model
def test_a_feature_of_no_weight_is_ignored(make, spot):
    images, labels = spot
    weights = np.ones((6, 9))
    weights[1:3, 5:7] = 0
    model = make(feature_weight=weights).fit(images, labels)
    assert not model.importance_map_[1:3, 5:7].any()
    assert_array_equal(model.predict_proba(images * weights), model.predict_proba(images))


@either_model
def test_one_class_is_certain_and_nothing_is_important(make, spot):
    model = make().fit(spot[0], ["only"] * 200)
    assert_array_equal(model.predict_proba(spot[0]), np.ones((200, 1)))
    assert not model.feature_importances_.any()


@either_model
def test_rows_may_be_flat_or_shaped_in_any_container(make, spot):
    images, labels = spot
    expected = make().fit(images, labels).predict_proba(-images)
    flat = images.reshape(200, -1)
    for rows in (flat, images.tolist(), images.astype(np.float32), pd.DataFrame(flat)):
        model = make(data_dims=(6, 9)).fit(rows, labels)
        assert_array_equal(model.predict_proba(-images), expected)


@either_model
def test_tensors_give_what_arrays_give(make, spot, torch):
    images, labels = torch.tensor(spot[0], requires_grad=True), torch.tensor(spot[1])
    model, reference = make().fit(images, labels, torch.ones(200)), make().fit(*spot)
    assert_array_equal(model.predict_proba(-images).numpy(), reference.predict_proba(-spot[0]))
    assert model.score(images, labels) == reference.score(*spot)


@either_model
@pytest.mark.parametrize("unit", [2.0**-200, 2.0**200])
def test_units_change_nothing(make, spot, unit):
    images, labels = spot
    expected = make().fit(images, labels).predict(-images)
    assert_array_equal(make().fit(unit * images, labels).predict(-unit * images), expected)


@pytest.mark.parametrize("cells", [np.s_[:], np.s_[:, 0, 0], np.s_[0]], ids=["all", "cell", "row"])
def test_a_faint_signal_survives_large_values_beside_it(spot, cells):
    images, labels = spot
    faint = 1e-10 * images
    faint[cells] += 1
    plain, score = (
        Forest().fit(rows[:100], labels[:100]).score(rows[100:], labels[100:])
        for rows in (images, faint)
    )
    assert score == pytest.approx(plain, abs=0.05)
    assert plain > 0.8


@either_model
def test_rows_of_no_weight_are_as_good_as_dropped(make, spot):
    images, labels = spot
    kept = np.arange(200) % 3 > 0
    weighted, dropped = make().fit(images, labels, kept), make().fit(images[kept], labels[kept])
    assert_array_equal(weighted.predict_proba(images), dropped.predict_proba(images))


@pytest.mark.parametrize("make", [Tree, Forest, partial(Forest, 3, bootstrap=False)])
def test_weights_set_the_shares_of_a_leaf(make):
    rows, labels = np.zeros((200, 3)), np.array(["a", "b"] * 100)
    by_row = make().fit(rows, labels, np.where(labels == "a", 3, 1))
    by_class = make(class_weight={"a": 3, "b": 1}).fit(rows, labels)
    assert_allclose(by_row.predict_proba(rows[:1]), [[0.75, 0.25]], atol=0.01)
    assert_allclose(by_class.predict_proba(rows[:1]), [[0.75, 0.25]], atol=0.01)


def test_threads_and_batches_change_nothing(spot):
    images, labels = spot
    alone, shared = (Forest(6, n_patches=50_000, n_jobs=n).fit(images, labels) for n in (1, 2))
    assert_array_equal(shared.predict_proba(-images), alone.predict_proba(-images))
    assert_array_equal(shared.predict_proba(-images)[-1:], alone.predict_proba(-images[-1:]))


def test_the_forest_is_the_mean_of_its_trees(spot):
    images, labels = spot
    forest = Forest(5, max_samples=0.25, max_depth=2).fit(images, labels)
    votes = [tree.predict_proba(images) for tree in forest.estimators_]
    assert_allclose(forest.predict_proba(images), np.mean(votes, axis=0))
    for tree in forest.estimators_:
        assert tree.tree_.max_depth <= tree.max_depth == 2
        assert tree.tree_.weighted_n_node_samples[0] == 50


def test_the_out_of_bag_score_uses_the_trees_that_left_a_row_out(rng):
    # Four classes lie far apart, but one has a single row, which only its own trees can get right.
    labels = np.array([0, 1, 2] * 13 + [3])
    rows = 10 * labels[:, None] + rng.random((40, 3))
    forest = Forest(30, oob_score=True).fit(rows, labels)
    assert forest.score(rows, labels) == 1
    assert forest.oob_score_ == 39 / 40
    forest.set_params(oob_score=False).fit(rows, labels)
    assert not hasattr(forest, "oob_score_")


def test_an_out_of_bag_score_that_misses_rows_says_so(spot):
    forest = Forest(30, oob_score=True, class_weight="balanced")
    with pytest.warns(UserWarning, match=r"leaves out 2 row.*50\.0% of the weight"):
        forest.fit(spot[0], np.arange(200) < 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_dims": (9, 6)}, "but the grid"),
        ({"max_patch_dims": (7, 2)}, "max_patch_dims on axis 0"),
        ({"n_estimators": 0}, "n_estimators"),
        ({"n_patches": 0}, "n_patches"),
        ({"max_features": 1.5}, "max_features"),
        ({"max_features": "all"}, "max_features"),
        ({"max_samples": 0}, "max_samples"),
        ({"max_depth": -1}, "max_depth"),
        ({"class_weight": {0: 0, 1: 0}}, "zero"),
        ({"bootstrap": False, "oob_score": True}, "bootstrap=True"),
        ({"feature_weight": np.full(54, 1e300)}, "too large"),
    ],
)
def test_bad_parameters_are_named_and_spare_the_earlier_fit(spot, options, message):
    images, labels = spot
    forest = Forest(2).fit(images, labels)
    before = forest.predict_proba(images)
    with pytest.raises(ValueError, match=message):
        forest.set_params(**options).fit(images, labels)
    assert_array_equal(forest.predict_proba(images), before)


def test_a_large_grid_takes_little_more_memory_than_its_rows_also_in_a_notebook(rng):
    volumes, labels = rng.standard_normal((20, 50, 60, 50), np.float32), np.arange(20) % 2
    volumes[1::2, 10:30, 10:30, 10:30] += 1
    tracemalloc.start()
    forest = Forest(20).fit(volumes[:12], labels[:12])
    inspect.getmembers(forest)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * volumes[:12].nbytes
    assert forest.score(volumes[12:], labels[12:]) == 1


def test_every_tree_of_a_forest_names_its_patches_by_their_place_in_the_pool(spot):
    images, labels = spot
    forest = Forest(5, max_depth=1, n_patches=300).fit(images, labels)
    assert forest.components_.shape == (300, 54)
    sums = images.reshape(200, -1) @ forest.components_.T
    for stump in forest.estimators_:
        is_above = sums[:, stump.tree_.feature[0]] > stump.tree_.threshold[0]
        assert_array_equal(stump.predict_proba(images), stump.tree_.value[1 + is_above, 0])


def test_a_pool_beyond_memory_is_refused(spot):
    with pytest.raises(MemoryError, match="Lower n_patches"):
        Forest(n_patches=10**12).fit(*spot)


def test_the_tree_passes_the_estimator_checks():
    check_estimator(Tree(), on_skip=None)


def test_the_forest_passes_the_checks_that_a_plain_forest_passes():
    failures = {"check_sample_weight_equivalence_on_dense_data": "Bootstrap samples differ."}
    check_estimator(Forest(5), expected_failed_checks=failures, on_skip=None)
