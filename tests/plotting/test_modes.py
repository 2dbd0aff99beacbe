import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from numpy.testing import assert_allclose

from geomstats_pns import PNS, ExactPGA, TangentPCA, TorusPCA, load, save
from geomstats_pns.backend import to_host
from geomstats_pns.plotting import plot_biplot, plot_shape_mode
from geomstats_pns.plotting.models import walk
from tests.samples import make_nested_spheres

REDUCERS = [PNS(n_components=2), ExactPGA(n_components=2), TangentPCA(n_components=2, whiten=True)]
ARC = make_nested_spheres(60, [0.7], noise=0.01, arc=3, random_state=0)


@pytest.mark.parametrize("model", REDUCERS)
def test_a_mode_of_two_uneven_groups_ends_at_the_last_specimens(model, rng):
    base, change = rng.normal(size=(2, 5, 2))
    X = base + 0.2 * (np.arange(30) < 8)[:, None, None] * change + rng.normal(0, 0.002, (30, 5, 2))
    model = type(model)(**model.get_params() | {"space": PreShapeSpace(5, 2)}).fit(X)
    scores = model.transform(X)[:, 0]
    drawn = model.transform([line.get_xydata() for line in plot_shape_mode(model).lines[2::2]])
    assert_allclose(drawn[:, 0], [scores.min(), 0, scores.max()], atol=0.01 * np.ptp(scores))


def test_a_biplot_ends_where_an_even_arc_does():
    model = PNS().fit(ARC)
    scores = model.transform(ARC)[:, 0]
    ends = model.inverse_transform([[scores.min(), 0], [scores.max(), 0]]) - to_host(model.mean_)
    drawn = [line.get_xdata()[[0, -1]] for line in plot_biplot(model).lines[2:]]
    assert_allclose(np.sort(drawn, axis=0), np.sort(ends.T, axis=0))


@pytest.mark.parametrize("model", [*REDUCERS, TorusPCA(2, unit="radians", method="wrapped")])
def test_a_walk_stays_within_many_sorted_rows_and_nearly_spans_them(model):
    X = make_nested_spheres(2000, [1.2], noise=0.01, arc=1.5, random_state=0)
    X = X[np.argsort(PNS().fit_transform(X)[:, 0])]
    scores = model.fit(X).transform(X)[:, 0]
    low, high = walk(model, 0)[0][[0, -1], 0]
    assert 0.95 < low / scores.min() < 1 + 1e-9
    assert 0.95 < high / scores.max() < 1 + 1e-9


def test_a_walk_stops_at_two_deviations_where_the_data_go_farther():
    assert_allclose(walk(PNS().fit(make_nested_spheres(250, random_state=0)), 1)[1], [-2, 2])


def test_a_saved_model_keeps_its_range(tmp_path):
    model = PNS().fit(ARC)
    save(model, tmp_path / "model.npz")
    assert_allclose(walk(load(tmp_path / "model.npz"), 0)[0], walk(model, 0)[0])
