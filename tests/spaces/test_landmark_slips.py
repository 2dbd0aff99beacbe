"""Mirror images and coded landmarks are named, whatever their share."""

import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace

from geomstats_pns import PNS, FrechetMean, OutlierWarning, ShapeToSphere, two_sample_test

CALLS = {
    "manifold": lambda X: PNS(PreShapeSpace(*X.shape[1:]), 2).fit(X),
    "adapter as space": lambda X: FrechetMean(ShapeToSphere()).fit(X),
    "adapter": lambda X: ShapeToSphere().fit(X),
    "test": lambda X: two_sample_test(X, np.arange(len(X)) < 15, ShapeToSphere(), n_resamples=19),
}


def specimens(rng, dim):
    return 300 + 100 * (rng.uniform(-1, 1, (8, dim)) + rng.normal(0, 0.02, (30, 8, dim)))


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_rarer_hand_is_named_once(call, dim, rng):
    X = specimens(rng, dim)
    X[::3, :, 1] *= -1
    with pytest.warns(OutlierWarning, match="Mirrored, 10 specimens: 0, 3, 6,") as caught:
        call(X)
    assert len(caught) == 1
    FrechetMean(ShapeToSphere(reflect=True)).fit(X)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_code_in_any_landmark_is_named(call, rng):
    X = specimens(rng, 2)
    X[1::2][np.arange(15), rng.integers(0, 8, 15)] = -1
    with pytest.warns(OutlierWarning, match="has -1 for every coordinate in 15 specimens: 1, 3,"):
        call(X)
    X[X == -1] = np.nan
    FrechetMean(ShapeToSphere(missing="estimate")).fit(X)


def test_two_codes_are_named_also_on_a_baseline(rng):
    X = specimens(rng, 2)
    X -= X[:, :1]
    X[:8, 0], X[8:12, 5] = -999, 999
    with pytest.warns(OutlierWarning, match="-999 or 999 for every coordinate in 12 specimens"):
        ShapeToSphere().fit(X)


@pytest.mark.filterwarnings("error")
def test_a_pixel_on_the_diagonal_is_no_code_even_in_a_rare_species(rng):
    X = rng.normal([[10, 10], [60, 12], [62, 50], [35, 70], [8, 48]], 0.5, (40, 5, 2))
    X[:8, 3, 1] += 20
    ShapeToSphere().fit(X.round())


def test_specimens_without_weight_are_not_named(rng):
    X = specimens(rng, 2)
    X[10:20, :, 1] *= -1
    with pytest.warns(OutlierWarning, match="5 specimens: 15, 16,"):
        ShapeToSphere().fit(X, sample_weight=(np.arange(30) < 10) | (np.arange(30) >= 15))


@pytest.mark.filterwarnings("error")
def test_baselines_pixels_and_joints_that_bend_both_ways_are_no_slips(rng):
    X, bend = specimens(rng, 2), rng.uniform(-1, 1, 60)
    arms = np.tile([[-1.0, 0], [0, 0], [0, 0]], (60, 1, 1))
    arms[:, 2] = np.c_[np.cos(bend), np.sin(bend)]
    for clean in X - X[:, :1], (X / 10).round(), arms, rng.normal(size=(60, 3, 2)):
        ShapeToSphere().fit(clean)


@pytest.mark.parametrize(("n_landmarks", "n_coded"), [(8, 28), (4, 15)])
def test_a_code_is_named_in_nearly_all_specimens_and_among_few_landmarks(n_landmarks, n_coded, rng):
    X = specimens(rng, 2)[:, :n_landmarks]
    X[:n_coded, 2] = -999
    with pytest.warns(OutlierWarning, match=f"has -999 for every coordinate in {n_coded} spec"):
        ShapeToSphere().fit(X)


def test_a_pixel_on_the_diagonal_is_not_named_along_with_a_code(rng):
    X = rng.normal([[10, 10], [60, 12], [62, 50], [35, 70], [8, 48]], 0.5, (40, 5, 2)).round()
    X[:10, 3] = -999
    with pytest.warns(OutlierWarning, match="has -999 for every coordinate in 10 specimens"):
        ShapeToSphere().fit(X)
