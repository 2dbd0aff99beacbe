import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from geomstats_pns.dimension import Gride, TwoNN

both = pytest.mark.parametrize("Estimator", [TwoNN, Gride])


@pytest.fixture
def cube(rng):
    return rng.random((1000, 3))


def widened(X):
    return X @ ortho_group.rvs(50, random_state=0)[: X.shape[1]]


def lattice(*shape):
    return np.indices(shape).reshape(len(shape), -1).T


@both
@pytest.mark.parametrize("shift", [0, 1e-7, 1e-4])
@pytest.mark.parametrize("place", [np.asarray, widened])
def test_duplicates_are_left_out(cube, Estimator, shift, place):
    fitted = Estimator().fit(place(np.vstack([cube, cube[:200] + shift])))
    assert fitted.n_duplicates_ == 200
    assert fitted.dimension_ == pytest.approx(Estimator().fit(cube).dimension_)
    assert fitted.dimension_ == pytest.approx(3, abs=0.2)


@both
@pytest.mark.parametrize("n_copies", [2, 3, 10])
def test_every_point_may_have_near_copies(rng, cube, Estimator, n_copies):
    X = np.tile(cube[:200], (n_copies, 1)) + rng.normal(scale=1e-7, size=(200 * n_copies, 3))
    expected = Estimator().fit(cube[:200]).dimension_
    assert Estimator().fit(X).dimension_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("copy", [lambda X: X + 1e-3, lambda X: X.round(2)], ids=["moved", "round"])
def test_many_loose_copies_do_not_pull_the_estimate_to_zero(cube, copy):
    fitted = TwoNN().fit(np.vstack([cube, copy(cube[:200])]))
    assert 170 < fitted.n_duplicates_ < 210
    assert fitted.dimension_ == pytest.approx(3, abs=0.25)


def test_a_few_close_pairs_are_data(rng):
    X = rng.normal(size=(1000, 10))
    assert TwoNN().fit(np.vstack([X, X[:10] + 0.1])).n_duplicates_ == 0


def test_the_close_pairs_of_a_curve_beside_a_solid_are_chance(rng, cube):
    line = 2 + rng.random((1000, 1)).repeat(3, axis=1)
    assert TwoNN().fit(np.vstack([cube, line])).n_duplicates_ == 0


def test_near_copies_among_a_handful_of_points_are_left_out(cube):
    fitted = TwoNN().fit(np.vstack([cube[:8], cube[:2] + 1e-7]))
    assert fitted.dimension_ == TwoNN().fit(cube[:8]).dimension_


def test_duplicates_are_found_from_distances_alone(cube):
    X = np.vstack([cube[:200], np.tile(cube[0], (50, 1)), cube[1:30] + 1e-7])
    fitted = TwoNN("precomputed").fit(cdist(X, X))
    assert fitted.n_duplicates_ == 79
    assert fitted.dimension_ == pytest.approx(TwoNN().fit(cube[:200]).dimension_)


@pytest.mark.parametrize("n_points", [50, 3000])
def test_points_whose_distance_underflows_are_duplicates(rng, n_points):
    X = np.vstack([rng.random((n_points, 2)), [[0, 0], [0, 1e-200]]])
    assert TwoNN().fit(X).n_duplicates_ == 1


@both
def test_tiny_clusters_are_not_duplicates(cube, Estimator):
    fitted = Estimator().fit(widened(1e-9 * cube + (np.arange(1000) % 2)[:, None]))
    assert fitted.n_duplicates_ == 0
    assert fitted.dimension_ == pytest.approx(3, abs=0.3)


@both
def test_two_distinct_points_are_too_few(Estimator):
    with pytest.raises(ValueError, match="2 distinct"):
        Estimator().fit(np.tile(np.eye(2), (10, 1)))


@both
@pytest.mark.parametrize(
    "move",
    [lambda X: widened(X) + 1e6, lambda X: 1e200 * X, lambda X: 1e-200 * X],
    ids=["offset", "huge", "minute"],
)
def test_place_and_size_do_not_matter(cube, Estimator, move):
    expected = Estimator().fit(cube).dimension_
    assert Estimator().fit(move(cube)).dimension_ == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shape", [(100,), (20, 20), (10, 10, 10)])
@pytest.mark.parametrize("place", [np.asarray, lambda X: widened(X).astype(np.float32)])
def test_on_a_lattice_gride_looks_past_the_ties_and_two_nn_names_them(shape, place):
    X = place(lattice(*shape))
    gride = Gride().fit(X)
    assert gride.dimension_ == pytest.approx(len(shape), abs=0.2)
    assert np.isnan(gride.profile_["dimension"][0])
    with pytest.raises(ValueError, match="ties"):
        TwoNN().fit(X)


def test_near_ties_count_as_ties(rng):
    X = lattice(20, 20) + rng.normal(scale=0.01, size=(400, 2))
    assert Gride().fit(X).dimension_ == pytest.approx(2, abs=0.25)
    with pytest.raises(ValueError, match="ties"):
        TwoNN().fit(X)


@pytest.mark.parametrize(("shape", "decimals"), [((2000, 2), 2), ((300, 1), 3)])
def test_rounding_that_would_inflate_two_nn_is_named(rng, shape, decimals):
    X = rng.random(shape).round(decimals)
    assert Gride().fit(X).dimension_ == pytest.approx(shape[1], abs=0.15)
    with pytest.raises(ValueError, match="rounded"):
        TwoNN().fit(X)


def test_rounding_that_does_no_harm_is_accepted(cube):
    assert TwoNN().fit(cube.round(2)).dimension_ == pytest.approx(3, abs=0.2)


def test_equidistant_points_have_ties_at_every_scale():
    with pytest.raises(ValueError, match="ties"):
        Gride().fit(np.eye(20))
