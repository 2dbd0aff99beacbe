import geomstats.datasets.utils as datasets
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS
from geomstats_pns.backend import to_host
from geomstats_pns.spaces import LatLonToSphere

PLACES = np.array([[51.5, -0.1], [-33.9, 151.2], [40.7, -74.0], [-34.6, -58.4]])


def test_the_axes_point_to_greenwich_east_and_north():
    points = LatLonToSphere().fit_transform([[0, 0], [0, 90], [90, 17]])
    assert_allclose(points, np.eye(3), atol=1e-15)


def test_cities_make_the_round_trip_through_pns():
    points = to_host(datasets.load_cities()[0])
    places = np.degrees([np.arcsin(points[:, 2]), np.arctan2(points[:, 1], points[:, 0])]).T
    model = make_pipeline(LatLonToSphere(), PNS()).fit(places)
    assert_allclose(model[0].transform(places), points, atol=1e-14)
    assert_allclose(model.inverse_transform(model.transform(places)), places, atol=1e-10)


@pytest.mark.parametrize(
    "longitudes", [[0, 100, 350], [10, 200, 360], [-180, 0, 170], [-170, 0, 180], [20, 200, 379]]
)
def test_longitudes_come_back_as_they_were_written(longitudes):
    places = np.column_stack([[10, -20, 30], longitudes])
    adapter = LatLonToSphere().fit(places)
    assert_allclose(adapter.inverse_transform(adapter.transform(places)), places, atol=1e-12)


def test_range_start_sets_the_range_of_longitudes():
    adapter = LatLonToSphere(range_start=0).fit(PLACES)
    assert_allclose(adapter.inverse_transform(adapter.transform(PLACES))[:, 1], PLACES[:, 1] % 360)


@pytest.mark.parametrize(
    "names",
    [
        ("lon", "lat"),
        ("Longitude", "Latitude"),
        ("pickup_lng", "pickup_lat"),
        ("decimalLongitude", "decimalLatitude"),
        ("LONG_DD", "LAT_DD"),
        ("x_coord", "y_coord"),
        ("Easting", "Northing"),
        ("x", "y"),
        ("ra", "dec"),
        ("Dec", "Inc"),
        ("lon_dec", "lat_dec"),
        ("trend", "plunge"),
        ("azimuth", "elevation"),
    ],
)
def test_column_names_tell_the_order(names):
    frame = pd.DataFrame(PLACES[:, ::-1], columns=names)
    adapter = LatLonToSphere().fit(frame)
    points = adapter.transform(frame)
    assert_allclose(points, LatLonToSphere().fit_transform(PLACES))
    assert_allclose(adapter.inverse_transform(points), frame)
    assert list(adapter.get_feature_names_out()) == ["x", "y", "z"]


def test_order_and_unit_can_be_stated():
    places = np.radians(PLACES[:, ::-1])
    points = LatLonToSphere("radians", order="lonlat").fit_transform(places)
    assert_allclose(points, LatLonToSphere().fit_transform(PLACES))


def test_values_that_could_be_radians_draw_a_warning_unless_the_unit_is_stated():
    LatLonToSphere("degrees").fit(np.radians(PLACES))
    with pytest.warns(UserWarning, match="small enough to be radians"):
        LatLonToSphere().fit(np.radians(PLACES))


def test_distance_is_the_great_circle_angle():
    adapter = LatLonToSphere().fit(PLACES)
    distances = adapter.distance([[0, 179], [90, 0]], [[0, -179], [30, 55]])
    assert_allclose(np.degrees(distances), [2, 60])


def test_the_gradient_is_finite_at_a_pole(torch):
    pole = torch.tensor([[0.0, 0.0, 1.0]], requires_grad=True)
    LatLonToSphere().fit(PLACES).inverse_transform(pole).sum().backward()
    assert pole.grad.isfinite().all()


@pytest.mark.parametrize(
    ("options", "places", "message"),
    [
        ({}, PLACES[:, ::-1], 'Row 1 .* latitude of 151.2, past 90.*swapped.*order="lonlat"'),
        ({"unit": "radians"}, PLACES, 'unit="degrees"'),
        ({}, [[10, 20], [10, -999]], "Row 1 .* longitude of -999"),
        ({}, [[10, 20], [np.nan, 0]], "Row 1 of X contains NaN"),
        ({}, np.ones((2, 3)), "Pass two columns"),
        ({}, pd.DataFrame(PLACES, columns=["lat1", "lat2"]), "do not tell a latitude"),
        ({}, pd.DataFrame(PLACES, columns=["dipdir", "dip"]), "planes. Pass their poles"),
        ({}, pd.DataFrame(PLACES, columns=["Strike", "Dip"]), "planes. Pass their poles"),
        ({"unit": "deg"}, PLACES, "unit must be"),
        ({"order": "xy"}, PLACES, "order must be"),
    ],
)
def test_errors_name_the_cause(options, places, message):
    with pytest.raises(ValueError, match=message):
        LatLonToSphere(**options).fit(places)


def test_new_rows_are_checked_too():
    with pytest.raises(ValueError, match="swapped"):
        LatLonToSphere().fit(PLACES).transform(PLACES[:, ::-1])
