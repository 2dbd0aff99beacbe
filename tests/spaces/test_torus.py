import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from geomstats_pns import PNS
from geomstats_pns.spaces import TorusToSphere
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.spaces.torus import charts


@pytest.fixture
def angles(rng):
    return rng.vonmises([3, -1, 0.5], [2, 0.7, 8], size=(150, 3))


def test_angles_between_points_are_those_of_the_papers_coordinates(angles):
    offsets = np.array([0.3, 0.6, 1.5]) * np.vstack([angles, -angles]) / np.pi
    offsets = offsets[:, np.argsort(offsets.var(axis=0))]
    a, b, c = (np.pi / 2 + offsets * [0.5, 0.5, 1]).T
    ring = np.sin(a) * np.sin(b)
    paper = np.array([np.cos(a), np.sin(a) * np.cos(b), ring * np.cos(c), ring * np.sin(c)]).T
    points = TorusToSphere(center="mean", order="widest_last").fit_transform(offsets + 2)
    assert_allclose(points @ points.T, paper @ paper.T, atol=1e-14)


def test_gap_centring_cuts_the_circle_where_there_are_no_data():
    adapter = TorusToSphere("degrees", center="gap").fit([[10], [11], [12], [200], [300]])
    assert_allclose(adapter.inverse_transform([[-1, 0]]), [[106]])


@pytest.mark.parametrize("start", [0, -180, -90, 720, [0, -180, 0]])
def test_angles_come_back_in_their_own_range(angles, start):
    degrees = (np.degrees(angles) - start) % 360 + start
    adapter = TorusToSphere("degrees").fit(degrees)
    points = adapter.transform(degrees)
    assert_allclose(points, TorusToSphere().fit_transform(angles), atol=1e-13)
    assert_allclose(adapter.inverse_transform(points), degrees, atol=1e-11)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("ends", [(0, 359), (1, 360), (-180, 179), (-179, 180)])
def test_an_angle_on_the_edge_of_its_range_stays_on_that_edge(rng, ends, dtype):
    degrees = np.vstack([np.tile(ends, (2, 1)).T, rng.normal(ends[0], 9, (30, 2)) % 60 + ends[0]])
    adapter = TorusToSphere("degrees").fit(degrees := degrees.astype(dtype))
    assert_allclose(adapter.inverse_transform(adapter.transform(degrees)), degrees, atol=1e-3)


def test_a_column_that_fits_either_range_follows_the_others():
    positive = TorusToSphere("degrees").fit([[10, 300], [50, 20]])
    stated = TorusToSphere("degrees", range_start=-180).fit([[10, 300], [50, 20]])
    assert_allclose(positive.inverse_transform(positive.transform([[-20, -20]])), [[340, 340]])
    assert_allclose(stated.inverse_transform(stated.transform([[340, 340]])), [[-20, -20]])


@pytest.mark.parametrize("n_components", [1, 2])
def test_the_variant_chosen_has_the_least_error_on_the_torus(angles, n_components):
    def error(**options):
        adapter = TorusToSphere(n_components=n_components, **options)
        model = make_pipeline(adapter, PNS(n_components=n_components)).fit(angles)
        found = model.inverse_transform(model.transform(angles))
        return np.mean(adapter.distance(angles, found) ** 2)

    variants = itertools.product(charts.CENTERS, charts.ORDERS)
    errors = [error(center=center, order=order) for center, order in variants]
    assert error() == min(errors) < max(errors)


def test_the_rows_that_the_variants_are_tried_on_ignore_row_order(rng):
    angles = rng.uniform(0, 6, (charts.MOST_TRIAL_ROWS + 500, 2))
    whole = read_sample(angles, TorusToSphere())
    sample = charts.trial_rows(whole).rows
    assert len(sample) == charts.MOST_TRIAL_ROWS
    assert_allclose(charts.trial_rows(whole.take(np.arange(len(angles))[::-1].copy())).rows, sample)


def test_distance_and_variance_are_those_of_the_flat_torus():
    adapter = TorusToSphere("degrees").fit([[0, 0]])
    assert_allclose(adapter.distance([[358.5, 178]], [[1.5, -178]]), np.radians([5]))
    assert adapter.variance([[358.5, 178], [1.5, -178]]) == pytest.approx(np.radians(2.5) ** 2)


def test_degrees_are_not_silently_read_as_radians(angles):
    frame = pd.DataFrame(angles, columns=["phi", "psi", "chi"])
    adapter = TorusToSphere().fit(frame)
    frame.loc[4, "psi"] = 120
    for method in (adapter.fit, adapter.transform):
        with pytest.raises(ValueError, match=r"Row 4 of X has 120 in column 'psi'.*degrees"):
            method(frame)


def test_radians_past_a_turn_are_accepted_once_stated(angles, rng):
    unwrapped = angles + 2 * np.pi * rng.integers(-5, 5, angles.shape)
    points = TorusToSphere("radians").fit_transform(unwrapped)
    assert_allclose(points, TorusToSphere().fit_transform(angles), atol=1e-13)


@pytest.mark.parametrize(("n_angles", "dtype"), [(24, np.float32), (60, np.float64)])
def test_angles_that_would_be_lost_are_refused(rng, n_angles, dtype):
    with pytest.raises(ValueError, match=r"land on a pole.*Use TorusPCA"):
        TorusToSphere().fit(rng.uniform(0, 6.28, (100, n_angles)).astype(dtype))


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "grad"},
        {"center": "median"},
        {"order": None},
        {"n_components": 4},
        {"subsphere": "tiny"},
        {"range_start": np.nan},
    ],
)
def test_bad_parameters_are_named(angles, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        TorusToSphere(**options).fit(angles)


UNLIKE_COPIES = {"check_sample_weight_equivalence_on_dense_data": "the rule counts effective rows"}


@parametrize_with_checks([TorusToSphere("radians")], expected_failed_checks=lambda _: UNLIKE_COPIES)
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)
