import geomstats.backend as gs
import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.poincare_ball import PoincareBall
from geomstats.geometry.spd_matrices import SPDMatrices
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from geomstats_pns.dimension import Gride, TwoNN, cloud


@pytest.fixture(params=[TwoNN(n_min=10), Gride()], ids=["TwoNN", "Gride"])
def assert_same(request):
    def profile(space, X):
        return clone(request.param).set_params(space=space).fit(X).profile_

    return lambda a, b: pd.testing.assert_frame_equal(profile(*a), profile(*b), rtol=1e-6, atol=0)


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def test_precomputed_distances_stand_for_the_points(rng, assert_same):
    X = rng.random((100, 3))
    distances = cdist(X, X)
    distances.flags.writeable = False
    assert_same((None, X), ("precomputed", distances))
    assert_same((None, X), (Euclidean(3), X))


def test_a_hypersphere_measures_arcs(rng, assert_same):
    X = unit(rng.normal(size=(100, 4)))
    arcs = np.arccos(np.clip(X @ X.T, -1, 1))
    assert_same((Hypersphere(3), X * rng.uniform(0.995, 1.005, (100, 1))), ("precomputed", arcs))


def test_a_hypersphere_may_have_intrinsic_coordinates(rng, assert_same):
    coordinates = rng.uniform(0, np.pi, (60, 2))
    polar, azimuth = coordinates.T
    X = np.c_[np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)]
    assert_same((Hypersphere(2, intrinsic=True), coordinates), (Hypersphere(2), X))


def test_a_tiny_cluster_on_the_sphere_is_flat(rng, assert_same):
    flat = rng.normal(scale=1e-7, size=(200, 2))
    rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    assert_same((Hypersphere(2), np.c_[flat, np.ones(200)] @ rotation), (None, flat))


def test_a_hyperbolic_space_uses_its_metric(rng, assert_same):
    X = rng.uniform(-0.6, 0.6, (60, 2))
    room = 1 - np.square(X).sum(axis=1)
    distances = np.arccosh(1 + 2 * cdist(X, X, "sqeuclidean") / np.outer(room, room))
    assert_same((PoincareBall(2), X), ("precomputed", distances))


def test_a_metric_measures_each_pair_of_a_small_sample_once(rng, monkeypatch):
    space, sizes = PoincareBall(2), []
    dist = space.metric.dist
    monkeypatch.setattr(space.metric, "dist", lambda a, b: sizes.append(len(a)) or dist(a, b))
    X = rng.uniform(-0.6, 0.6, (50, 2))
    X = np.r_[X, X[:10] + 1e-6]
    tabulated = TwoNN(space, n_min=10).fit(X)
    assert (sum(sizes), tabulated.n_duplicates_) == (60 * 59 / 2, 10)
    monkeypatch.setattr(cloud, "_MAX_TABULATED_POINTS", 0)
    pd.testing.assert_frame_equal(TwoNN(space, n_min=10).fit(X).profile_, tabulated.profile_)


def test_points_may_be_matrices(rng, assert_same):
    logs = rng.normal(size=(40, 2))
    matrices = np.exp(logs)[:, :, None] * np.eye(2)
    assert_same((SPDMatrices(2), gs.array(np.r_[matrices, matrices[:5]])), (None, logs))


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, np.float32, np.asfortranarray, gs.array]
)
def test_the_container_does_not_matter(rng, assert_same, convert):
    X = rng.random((50, 3), dtype=np.float32).astype(float)
    assert_same((None, convert(X)), (None, X))


def test_tensors_with_gradients_are_accepted(rng, torch, assert_same):
    X = unit(rng.normal(size=(50, 3)))
    for space in (None, Hypersphere(2)):
        assert_same((space, torch.tensor(X, requires_grad=True)), (space, X))


@pytest.mark.parametrize(
    ("space", "X", "message"),
    [
        (None, [[0, 1], [1, 0]], "minimum of 3"),
        (None, [[0, 1], [1, np.nan], [2, 2]], "Row 1 of X contains NaN"),
        (2, np.eye(3), "space must be"),
        ("cosine", np.eye(3), "space must be"),
        (Hypersphere, np.eye(3), "space must be"),
        (Hypersphere(2), np.eye(4), r"Hypersphere\(2\) have 3"),
        (Hypersphere(2), np.diag([1, 1, 2]), "Row 2 of X has length 2"),
        (PoincareBall(2), [[0, 0], [0, 2], [0.5, 0]], "Row 1 of X is not a point"),
        ("precomputed", np.ones((4, 3)), "square"),
        ("precomputed", np.ones(6), "squareform"),
        ("precomputed", np.eye(3) - 1, "Negative"),
        ("precomputed", np.eye(3), "not similarities"),
        ("precomputed", np.tri(3, k=-1), "not symmetric"),
    ],
)
def test_bad_input_is_named_and_leaves_the_earlier_fit(rng, space, X, message):
    gride = Gride().fit(rng.random((20, 5)))
    profile = gride.profile_
    with pytest.raises(ValueError, match=message):
        gride.set_params(space=space).fit(X)
    assert gride.profile_ is profile
    assert gride.n_features_in_ == 5


@parametrize_with_checks([TwoNN(), Gride()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
