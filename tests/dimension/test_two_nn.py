import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_swiss_roll

from geomstats_pns.dimension import TwoNN


@pytest.mark.parametrize(("noise", "expected"), [(0, 2.0), (0.3, 2.9)])
def test_noise_thickens_the_swiss_roll(noise, expected):
    X, _ = make_swiss_roll(10_000, noise=noise, random_state=0)
    assert TwoNN().fit(X).dimension_ == pytest.approx(expected, abs=0.05)


def test_decimation_sees_past_the_noise():
    X, _ = make_swiss_roll(10_000, noise=0.3, random_state=0)
    two_nn = TwoNN(n_min=78).fit(X)
    profile = two_nn.profile_
    assert list(profile) == ["dimension", "error", "scale", "n_points"]
    assert profile["n_points"].tolist() == [10_000, 5000, 2500, 1250, 625, 312, 156, 78]
    assert profile["scale"].is_monotonic_increasing
    assert (profile["error"] > 0).all()
    assert profile["dimension"][0] == two_nn.dimension_ == TwoNN().fit(X).dimension_
    assert profile["dimension"].min() == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("draw", "shape", "regression", "likelihood", "scale"),
    [
        ("random", (1000, 3), 3.0410113, 2.9700026, 0.068005386),
        ("normal", (1200, 40), 25.9012164, 26.1248930, 6.2500876),
        # Its close pairs are chance, and must not be taken for duplicates.
        ("random", (5000, 1), 1.0160844, 1.0180180, 0.00015197091),
    ],
)
def test_values_are_those_of_dadapy(rng, draw, shape, regression, likelihood, scale):
    X = getattr(rng, draw)(size=shape)
    two_nn = TwoNN().fit(X)
    assert two_nn.dimension_ == pytest.approx(regression, abs=1e-6)
    assert two_nn.profile_["scale"].tolist() == pytest.approx([scale])
    assert TwoNN(method="likelihood").fit(X).dimension_ == pytest.approx(likelihood, abs=1e-6)


@pytest.mark.parametrize("method", ["regression", "likelihood"])
@pytest.mark.parametrize("dimension", [1, 3, 10])
def test_the_error_is_the_spread_over_samples(rng, method, dimension):
    fits = [TwoNN(method=method).fit(rng.normal(size=(200, dimension))) for _ in range(1000)]
    spread = np.std([fit.dimension_ for fit in fits])
    assert np.mean([fit.error_ for fit in fits]) == pytest.approx(spread, rel=0.1)


def test_the_seed_fixes_the_subsets(rng):
    X = rng.random((200, 2))
    first, again, other = (TwoNN(n_min=20, random_state=seed).fit(X) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.profile_, again.profile_)
    assert not first.profile_.equals(other.profile_)


@pytest.mark.parametrize(
    ("name", "value"), [("method", "ml"), ("keep_fraction", 1), ("n_min", 2), ("random_state", "a")]
)
def test_a_bad_parameter_is_named(rng, name, value):
    with pytest.raises(ValueError, match=name):
        TwoNN(**{name: value}).fit(rng.random((20, 2)))
