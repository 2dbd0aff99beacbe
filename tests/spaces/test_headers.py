"""Names are believed or refused, and tables that are laid out wrongly are noticed."""

import numpy as np
import pandas as pd
import pytest

from geomstats_pns import CompositionToSphere, LatLonToSphere, ShapeToSphere, TorusPCA
from tests.samples import close

PLACES = np.array([[30.0, 70], [60, 72]])
LANDMARKS = np.random.default_rng(0).normal(0, 0.05, (9, 7, 2)) + np.arange(14).reshape(7, 2) % 5
NAMES = [f"{axis}{index}" for index in range(7) for axis in "xy"]
WIDE = pd.DataFrame(LANDMARKS.reshape(9, -1), columns=NAMES)


@pytest.mark.parametrize(
    "names",
    [("melon", "pear"), ("lat", "depth"), ("lon_y", "lat_x"), ("ra", "inc")],
)
def test_unknown_names_need_an_order(names):
    frame = pd.DataFrame(PLACES, columns=names)
    with pytest.raises(ValueError, match='order="lonlat"'):
        LatLonToSphere().fit(frame)
    points = LatLonToSphere(order="lonlat").fit_transform(frame)
    close(points, LatLonToSphere().fit_transform(PLACES[:, ::-1]), 0)


def test_the_columns_beside_a_place_are_named():
    frame = pd.DataFrame({"site": "a", "lon": [1.0, 50], "lat": [2.0, 60], "depth": 3})
    with pytest.raises(ValueError, match=r"'site', 'depth'. Pass X\[\['lon', 'lat'\]\]"):
        LatLonToSphere().fit(frame)


def test_names_count_after_a_fit_without_them():
    with pytest.raises(ValueError, match="Swap them"):
        LatLonToSphere().fit(PLACES).distance(pd.DataFrame(PLACES, columns=["lon", "lat"]), PLACES)


@pytest.mark.parametrize("extra", ["Csize", "nose_likelihood"])
def test_a_column_that_is_no_coordinate_is_named(extra):
    for adapter in (ShapeToSphere(), ShapeToSphere(3)):
        with pytest.raises(ValueError, match=f"name no axis.*'{extra}'"):
            adapter.fit(WIDE.assign(**{extra: 1.0}))


def test_coordinates_of_different_landmarks_are_not_paired():
    with pytest.raises(ValueError, match="'x0', 'y1' are not the coordinates of one"):
        ShapeToSphere().fit(WIDE[["x0", "y1", "x1", "y0", *NAMES[4:]]])


def test_a_header_of_several_levels_gives_the_layout():
    header = pd.MultiIndex.from_product([["tracker"], list("abcdef"), ["x", "y"]])
    frame = pd.DataFrame(LANDMARKS[:, :6].reshape(9, -1), columns=header)
    assert ShapeToSphere().fit(frame).mean_.shape == (6, 2)
    with pytest.raises(ValueError, match="not grouped by landmark"):
        ShapeToSphere().fit(frame.sort_index(axis=1, level=2))


def test_the_advice_for_a_row_per_landmark_works():
    flat = LANDMARKS.reshape(-1, 2)
    long = pd.DataFrame(flat, columns=["x", "y"]).assign(id=np.repeat(list("abcdefghi"), 7))
    for X in (long, long[["x", "y"]], flat):
        with pytest.raises(ValueError, match="a row per landmark") as caught:
            ShapeToSphere().fit(X)
        advice = str(caught.value).split("pass ")[1].removesuffix(".")
        close(eval(advice, {"np": np, "X": X, "k": 7}), LANDMARKS, 0)


@pytest.mark.parametrize(("n_rows", "size"), [(50, 3), (50, 170), (900, 170)])
def test_a_frame_counter_among_angles_is_to_be_dropped(rng, n_rows, size):
    angles = pd.DataFrame(rng.uniform(-size, size, (n_rows, 2)), columns=["phi", "psi"])
    with pytest.raises(ValueError, match="others, column 'frame' may be a frame counter"):
        TorusPCA().fit(angles.assign(frame=range(n_rows)))


def test_a_column_of_totals_and_a_transposed_table_are_noticed(rng):
    counts = pd.DataFrame(rng.poisson([20, 30, 9, 14], (30, 4)), columns=list("abcd"))
    shares = counts.div(counts.sum(axis=1), axis=0)
    for parts in (counts, shares, (100 * shares).round(1)):
        CompositionToSphere().fit(parts)
        with pytest.warns(UserWarning, match="column 'all'.*total"):
            CompositionToSphere().fit(parts.assign(all=parts.sum(axis=1)))
    with pytest.warns(UserWarning, match="transpose"):
        CompositionToSphere().fit(shares.T)
