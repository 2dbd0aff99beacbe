import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from geomstats_pns import PNS
from geomstats_pns.backend import to_host
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces import TorusToSphere


@pytest.fixture
def angles(rng):
    """A bent curve that crosses the ends of the range in every angle."""
    turn = rng.uniform(-2.5, 2.5, 200)
    curve = np.column_stack([turn, np.cos(turn), 0.6 * np.sin(turn)])
    return (curve + rng.normal(0, 0.05, curve.shape)) % (2 * np.pi)


def wrapped(angles):
    return np.angle(np.exp(1j * angles))


def test_it_is_the_adapter_followed_by_pns(angles):
    steps = make_pipeline(TorusToSphere(n_components=2), PNS(n_components=2)).fit(angles)
    model = TorusPCA(2, method="sphere").fit(angles)
    assert (model.center_, model.order_) == (steps[0].center_, steps[0].order_)
    assert_allclose(model.transform(angles), steps.transform(angles), atol=1e-12)
    assert_allclose(model.score_variance_ratio_, steps[1].score_variance_ratio_)
    assert_allclose(model.levels_["residual"], steps[1].levels_["residual"])


def test_one_component_follows_a_bent_curve_better_than_tangent_pca(angles):
    linear_share = 1 - PCA(1).fit(wrapped(angles)).explained_variance_ratio_[0]
    assert TorusPCA(1).fit(angles).residual_variance_ratio_[0] < linear_share / 4


def test_wrapped_pca_is_pca_of_the_differences_from_the_circular_means(angles):
    model, plain = TorusPCA(2, method="wrapped").fit(angles), PCA(2).fit(wrapped(angles))
    assert_allclose(model.transform(angles), plain.transform(wrapped(angles)), atol=1e-12)
    assert_allclose(model.explained_variance_ratio_, plain.explained_variance_ratio_)
    assert (model.method_, model.order_, len(model.levels_)) == ("wrapped", None, 0)
    assert "PCA of wrapped differences" in str(model.summary())


@pytest.mark.parametrize("n_angles", [2, 5, 40, 200])
def test_the_default_does_not_lose_to_wrapped_pca_on_new_rows(rng, n_angles):
    factors = rng.uniform(-1.5, 1.5, (400, 2)) @ rng.uniform(-0.6, 0.6, (2, n_angles))
    train, test = np.split(wrapped(factors + rng.normal(0, 0.6, factors.shape)), [100])
    flat = TorusPCA(1, method="wrapped").fit(train)
    assert TorusPCA(1).fit(train).score(test) / flat.score(test) <= 1.05


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-9)])
@pytest.mark.parametrize("n_angles", [2, 8, 24, 200])
def test_every_angle_comes_back(rng, n_angles, dtype, tolerance):
    degrees = rng.choice([-60, 60, 180], (300, n_angles)) + rng.normal(0, 12, (300, n_angles))
    angles = np.radians(degrees).astype(dtype)
    model = TorusPCA().fit(angles)
    assert abs(wrapped(model.inverse_transform(model.transform(angles)) - angles)).max() < tolerance


def test_the_sphere_is_refused_where_it_would_lose_angles(rng):
    with pytest.raises(ValueError, match='Set method="auto"'):
        TorusPCA(method="sphere").fit(rng.uniform(0, 6.28, (100, 60)))


def test_all_components_give_back_the_angles_in_their_unit_and_range(angles):
    degrees = np.degrees(angles)
    model = TorusPCA(unit="degrees").fit(degrees)
    scores = model.transform(degrees)
    assert_allclose(scores, TorusPCA().fit_transform(angles), atol=1e-7)
    assert_allclose(model.inverse_transform(scores), degrees, atol=1e-10)


def test_errors_are_wrapped_distances_in_radians(angles):
    model = TorusPCA(1, unit="degrees").fit(degrees := np.degrees(angles))
    found = model.inverse_transform(model.transform(degrees))
    errors = np.linalg.norm(wrapped(angles - np.radians(found)), axis=1)
    assert_allclose(model.reconstruction_error(degrees), errors, atol=1e-13)
    assert model.score(degrees) == pytest.approx(-np.mean(errors**2))
    assert model.variance_ == pytest.approx(wrapped(angles).var(axis=0).sum())
    assert_allclose(model.residual_variance_ratio_, [np.mean(errors**2) / model.variance_])


def test_scores_ignore_where_each_angle_has_its_zero(angles):
    shifted = wrapped(angles + np.array([1, -2, 3]))
    assert_allclose(TorusPCA().fit_transform(shifted), TorusPCA().fit_transform(angles), atol=1e-7)


def test_the_mean_and_samples_are_angles(angles):
    model = TorusPCA(2).fit(angles)
    assert_allclose(model.transform(to_host(model.mean_)[None]), 0, atol=1e-12)
    drawn = to_host(model.sample(500, random_state=0))
    assert drawn.min() >= 0
    assert drawn.max() <= 2 * np.pi
    assert model.reconstruction_error(drawn).max() < 1e-10


def test_a_share_keeps_the_fewest_components_that_reach_it(angles):
    assert TorusPCA(0.9).fit(angles).n_components_ == 1


@pytest.mark.parametrize("rows", [[[1.0, 2.0]] * 4, [[3.0], [-3.0], [2.5]], [[0, 1, 2], [1, 5, 2]]])
def test_degenerate_samples_make_the_round_trip(rows):
    model = TorusPCA().fit(rows)
    assert model.reconstruction_error(rows).max() < 1e-12
    assert_allclose(model.residual_variance_ratio_, 0, atol=1e-12)


def test_the_summary_gives_the_share_left_on_the_torus(angles):
    model = TorusPCA(1).fit(angles)
    text = " ".join(str(model.summary()).split())
    assert "Torus PCA of 200 rows of 3 angles" in text
    assert f"{1 - float(model.residual_variance_ratio_[0]):.2%}" in text


def test_tensors_keep_their_gradient(angles, torch):
    rows = torch.tensor(angles, requires_grad=True)
    model = TorusPCA(1).fit(rows)
    assert torch.autograd.gradcheck(model.reconstruction_error, rows[:3])


def test_degrees_are_not_silently_read_as_radians(angles):
    for method in (TorusPCA().fit, TorusPCA().fit(angles).score):
        with pytest.raises(ValueError, match='unit="degrees"'):
            method(np.degrees(angles))


@parametrize_with_checks([TorusPCA(1, unit="radians")])
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)
