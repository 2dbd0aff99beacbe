import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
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


def test_a_projection_gets_radians():
    ax = plt.figure().add_subplot(projection="mollweide")
    assert plot_places(fitted(PARALLEL), ax=ax) is ax
    assert_allclose(np.nanmax(ax.lines[0].get_ydata()), np.radians(40))
