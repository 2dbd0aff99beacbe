import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from numpy.testing import assert_allclose
from sklearn.datasets import make_swiss_roll

from geomstats_pns.dimension import Gride
from geomstats_pns.dimension.gride import find_plateau, sphere_dimension


def with_noise(rng, columns, width, noise):
    X = rng.normal(scale=noise, size=(len(columns[0]), width))
    X[:, : len(columns)] += np.transpose(columns)
    return X


def small_circle(rng, n_points, noise):
    angles = rng.uniform(0, 2 * np.pi, n_points)
    columns = [0.6 * np.cos(angles), 0.6 * np.sin(angles), np.full(n_points, 0.8)]
    X = with_noise(rng, columns, 21, noise)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def assert_plateau(gride, dimension):
    assert gride.profile_["dimension"][0] > dimension + 0.5
    assert gride.has_plateau_
    assert gride.dimension_ == pytest.approx(dimension, abs=0.15)
    assert gride.dimension_ == pytest.approx(gride.plateau_["dimension"].mean())
    assert 0 < gride.error_ < 0.15


def test_a_noisy_swiss_roll_has_its_plateau_at_two():
    assert_plateau(Gride().fit(make_swiss_roll(10_000, noise=0.3, random_state=0)[0]), 2)


def test_a_noisy_plane_has_its_plateau_at_two(rng):
    assert_plateau(Gride().fit(with_noise(rng, rng.normal(size=(2, 3000)), 10, 0.02)), 2)


def test_a_noisy_spiral_has_its_plateau_at_one(rng):
    angles = 4 * np.pi * np.sqrt(rng.random(3000))
    X = with_noise(rng, [angles * np.cos(angles), angles * np.sin(angles)], 3, 0.1)
    assert_plateau(Gride().fit(X), 1)


@pytest.mark.parametrize(("n_points", "noise"), [(300, 0.01), (2000, 0.003), (12_000, 0.005)])
def test_a_noisy_small_circle_has_its_plateau_at_one(rng, n_points, noise):
    assert_plateau(Gride(Hypersphere(20)).fit(small_circle(rng, n_points, noise)), 1)


def test_values_errors_and_scales_are_those_of_dadapy(rng):
    profile = Gride(range_max=64).fit(rng.random((1000, 3))).profile_
    expected = [
        [2.9700026, 2.9236304, 2.8357474, 2.8205381, 2.7259551, 2.6545880],
        [0.0939197, 0.0666405, 0.0458160, 0.0322071, 0.0220026, 0.0151468],
        [0.0680054, 0.0895573, 0.1164824, 0.1506318, 0.1947744, 0.2531078],
    ]
    assert_allclose(profile[["dimension", "error", "scale"]].T, expected, atol=1e-6)


def test_outlying_ratios_are_dropped_as_in_dadapy(rng):
    profile = Gride(range_max=8).fit(rng.random((5000, 1))).profile_
    assert_allclose(profile["dimension"], [1.0269584, 1.0144577, 1.0112266], atol=1e-6)


@pytest.mark.parametrize(
    ("n_points", "range_max", "n_scales"),
    [(1000, 64, 6), (1000, 100, 6), (65, 64, 6), (64, 64, 5), (1000, None, 9), (3, None, 1)],
)
def test_there_are_as_many_scales_as_fit(rng, n_points, range_max, n_scales):
    profile = Gride(range_max=range_max).fit(rng.random((n_points, 3))).profile_
    assert_allclose(profile["n_points"], n_points / 2 ** np.arange(n_scales))


def test_without_a_plateau_the_second_and_third_scales_are_averaged(rng):
    gride = Gride(range_max=16).fit(small_circle(rng, 300, 0.01))
    assert not gride.has_plateau_
    assert gride.plateau_.empty
    assert gride.dimension_ == pytest.approx(gride.profile_["dimension"][1:3].mean())


@pytest.mark.parametrize(
    ("dimensions", "expected"),
    [
        pytest.param([3, 3, 3, 2.5, 2.05, 2, 1.98], [4, 5, 6], id="noise"),
        pytest.param([1, 1.02, 1, 1.5, 2, 2, 2], [0, 1, 2], id="folds"),
        pytest.param([5, 4.9, 4.8, 4.6, 4.4, 3.9, 3.3, 2.7], [0, 1, 2], id="edges"),
        pytest.param([9, 5, 2, 1.2, 1.05, 1.1], [3, 4, 5], id="foot of a fall"),
        pytest.param([8, 6, 4, 3], [], id="no end to the fall"),
        pytest.param([2, np.nan, 2, 2], [], id="ties"),
    ],
)
def test_the_plateau_is_the_flattest_part_of_the_lowest_stretch(dimensions, expected):
    assert find_plateau(np.array(dimensions), np.full(len(dimensions), 0.01)) == expected


@pytest.mark.parametrize("n_points", range(3, 12))
def test_a_handful_of_points_gives_a_finite_estimate(rng, n_points):
    gride = Gride().fit(rng.normal(size=(n_points, 3)))
    assert 0 < gride.dimension_ < np.inf
    assert 0 < gride.error_ < np.inf


def test_sphere_dimension_is_that_of_gride(rng):
    X = small_circle(rng, 200, 0.01)
    assert sphere_dimension(X) == Gride(Hypersphere(20)).fit(X).dimension_


@pytest.mark.parametrize(("rows", "expected"), [([0, 0], 0), ([0, 1, 1, 0], 1), (range(5), 4)])
def test_sphere_dimension_falls_back_on_the_span(rows, expected):
    assert sphere_dimension(np.eye(5)[list(rows)]) == expected


@pytest.mark.parametrize("n_points", [100, 3000])
def test_one_direction_normalised_from_many_lengths_has_no_dimension(rng, n_points):
    X = rng.normal(size=3) * rng.uniform(1, 2, (n_points, 1))
    assert sphere_dimension(X / np.linalg.norm(X, axis=1, keepdims=True)) == 0


@pytest.mark.parametrize("range_max", [0, 1, 64.0, "all"])
def test_a_bad_range_max_is_named(rng, range_max):
    with pytest.raises(ValueError, match="range_max"):
        Gride(range_max=range_max).fit(rng.random((20, 2)))
