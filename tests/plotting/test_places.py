import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS
from geomstats_pns.plotting.places import plot_places
from geomstats_pns.spaces import LatLonToSphere

PARALLEL = pd.DataFrame({"lon": np.linspace(5, 300, 20), "lat": 40.0})


def fitted(places, **options):
    return make_pipeline(LatLonToSphere(**options), PNS(subsphere="small")).fit(places)


def test_a_parallel_is_drawn_level_right_across_the_datas_range():
    ax = plot_places(fitted(PARALLEL), PARALLEL)
    longitudes, latitudes = ax.lines[0].get_data()
    assert ax.get_xlim() == (0, 360)
    assert_allclose(latitudes[~np.isnan(latitudes)], 40)
    assert np.nanmax(abs(np.diff(longitudes))) < 1
    assert np.nanmax(longitudes) - np.nanmin(longitudes) > 359
    assert_allclose(ax.collections[0].get_offsets(), PARALLEL)


def test_radians_are_drawn_in_degrees():
    places = np.radians(PARALLEL)
    ax = plot_places(fitted(places, unit="radians"), places)
    assert_allclose(ax.collections[0].get_offsets(), PARALLEL)


def test_a_region_across_the_date_line_stays_in_one_piece():
    places = [[50, 170], [52, 178], [53, -175], [51, -170]]
    ax = plot_places(fitted(places), places)
    assert np.ptp(ax.get_xlim()) < 30
    assert ax.xaxis.get_major_formatter()(190, 0) == "170°W"


def test_labels_colour_the_places():
    ax = plot_places(fitted(PARALLEL), PARALLEL, labels=["east", "west"] * 10)
    assert len(np.unique(ax.collections[0].get_facecolors(), axis=0)) == 2
    assert [text.get_text() for text in ax.get_legend().get_texts()][2:] == ["east", "west"]


@pytest.mark.parametrize("pole", [-90, 90])
def test_a_ring_round_a_pole_is_drawn_whole_and_round(pole):
    places = pd.DataFrame({"lon": np.arange(0, 360, 20), "lat": pole * 7 / 9})
    ax = plot_places(fitted(places), places)
    assert_allclose(np.hypot(*ax.collections[0].get_offsets().T), 20)
    assert_allclose(np.hypot(*ax.lines[-2].get_data()), 20)
    assert {"90°E", "90°W"} <= {text.get_text() for text in ax.texts}


@pytest.mark.parametrize("inches", [2, 3, 8])
@pytest.mark.parametrize("span", [0.01, 3, 170])
def test_the_labels_of_ticks_stay_apart(inches, span):
    steps = np.linspace(-0.5, 0.5, 9)
    places = pd.DataFrame({"lat": span * steps, "lon": -170.25 + span * steps**2 / 10})
    figure, ax = plt.subplots(figsize=(inches, inches))
    plot_places(fitted(places), places, ax=ax)
    figure.draw_without_rendering()
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert boxes
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_projection_gets_radians():
    ax = plt.figure().add_subplot(projection="mollweide")
    assert plot_places(fitted(PARALLEL), ax=ax) is ax
    assert_allclose(np.nanmax(ax.lines[0].get_ydata()), np.radians(40))
