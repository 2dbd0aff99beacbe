import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from geomstats_pns import save
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map
from geomstats_pns.learning.pns import PNS
from geomstats_pns.spaces import Adapter, CompositionToSphere, LatLonToSphere, TorusToSphere
from tests.kinds import KINDS


@pytest.fixture
def X(rng):
    return rng.uniform(5, 80, (40, 2))


@pytest.fixture(params=[CompositionToSphere(), LatLonToSphere(), TorusToSphere("degrees")], ids=str)
def adapter(request, X):
    return clone(request.param).fit(X)


def test_the_kind_of_input_does_not_matter(adapter, X):
    frozen = X[::-1].copy()[::-1]
    frozen.flags.writeable = False
    for given in (X.tolist(), pd.DataFrame(X), frozen):
        assert_allclose(clone(adapter).fit_transform(given), adapter.transform(X), atol=1e-14)
    assert_allclose(pickle.loads(pickle.dumps(adapter)).transform(X), adapter.transform(X))


def test_float32_stays_float32(adapter, X):
    points = adapter.transform(X.astype(np.float32))
    assert points.dtype == adapter.inverse_transform(points).dtype == np.float32
    assert_allclose(points, adapter.transform(X), atol=1e-6)


def test_tensors_keep_their_gradient(adapter, X, torch):
    rows = torch.tensor(X, requires_grad=True)
    points = clone(adapter).fit_transform(rows)
    assert_allclose(points.detach(), adapter.transform(X), atol=1e-14)
    assert torch.autograd.gradcheck(adapter.transform, rows[:2])
    assert torch.autograd.gradcheck(adapter.inverse_transform, points[:2])
    assert adapter.distance(X[::-1], rows).requires_grad


def test_dask_arrays_stay_lazy(adapter, X):
    da = pytest.importorskip("dask.array")
    rows = da.from_array(X, chunks=15)
    points = clone(adapter).fit_transform(rows)
    assert_allclose(points.compute(), adapter.transform(X), atol=1e-14)
    assert adapter.variance(rows) == pytest.approx(adapter.variance(X))


def test_the_length_of_a_point_does_not_matter_to_the_inverse(adapter, X):
    points = adapter.transform(X)
    for scale in (3, 1e-200, 1e200):
        assert_allclose(
            adapter.inverse_transform(points * scale), adapter.inverse_transform(points)
        )
    with pytest.raises(ValueError, match="Row 0 of X is all zeros"):
        adapter.inverse_transform(0 * points)


def test_a_single_row_is_measured_against_all(adapter, rng):
    many = rng.uniform(5, 80, (140_000, 2))
    expected = adapter.distance(many, np.tile(many[0], (len(many), 1)))
    assert_allclose(adapter.distance(many[:1], many), expected, atol=1e-14)
    with pytest.raises(ValueError, match="A has 3 rows and B has 2"):
        adapter.distance(many[:3], many[:2])


def test_a_frame_can_be_measured_against_its_reconstruction(adapter, X):
    frame = pd.DataFrame(X, columns=["lat", "lon"])
    found = adapter.fit(frame).inverse_transform(adapter.transform(frame))
    assert adapter.distance(frame, found).max() < 1e-14
    with pytest.raises(ValueError, match="feature names"):
        adapter.distance(frame[["lon", "lat"]], found)


def test_two_rows_have_the_variance_of_half_their_distance(adapter, X):
    assert adapter.variance(X[:2]) == pytest.approx((adapter.distance(X[:1], X[1:2])[0] / 2) ** 2)


def test_a_failed_fit_leaves_the_earlier_one(adapter, X):
    before = adapter.transform(X)
    with pytest.raises(ValueError, match="NaN"):
        adapter.fit(np.full((3, 2), np.nan))
    assert_allclose(adapter.transform(X), before)


def test_measuring_needs_a_fit(adapter, X):
    with pytest.raises(NotFittedError):
        clone(adapter).variance(X)


class Halved(Map):
    widths = (3, 3)

    def forward(self, rows):
        return rows / 2


class Forgetful(Halved):
    def forward(self, rows):
        return sphere.normalize(rows)

    def inverse(self, points):
        return points[..., ::-1]


class Plain(Forgetful):
    def inverse(self, points):
        return points


def changed(**members):
    return type("Changed", (Plain,), members)


@pytest.mark.parametrize(
    ("chart", "width", "error", "message"),
    [
        (Halved(), 3, ValueError, "must return unit vectors"),
        (changed(widths=(3, 4))(), 3, ValueError, r"gave shape \(10, 3\), but widths is \(3, 4\)"),
        (changed(widths=lambda _: (3, 3))(), 3, TypeError, "widths are a property"),
        (changed(__init__=lambda self, level: None)(1), 3, TypeError, "with no __init__"),
        (changed(accepts=lambda _, rows: rows > 0)(), 3, TypeError, "one boolean for each row"),
        (
            changed(inverse=lambda _, points: points[:, :3])(),
            3,
            ValueError,
            "also take a single row",
        ),
        (Forgetful(), 3, ValueError, "inverse must return rows that forward takes"),
        (Forgetful(), 4, ValueError, "X has 4 columns"),
        (None, 3, TypeError, "must return a Map"),
    ],
)
def test_a_new_kinds_mistakes_are_named(chart, width, error, message, rng):
    kind = type("Own", (Adapter,), {"learn": lambda *_: chart})
    with pytest.raises(error, match=message):
        kind().fit(rng.random((10, width)))


def test_a_new_kind_names_the_row_that_it_does_not_accept():
    space, rows, _ = KINDS["own"]
    model = PNS(space, 1).fit(rows)
    with pytest.raises(ValueError, match=r"Row 4 of X .* must be positive"):
        model.transform(rows * np.where(np.arange(60) == 4, -1, 1)[:, None])


def test_a_map_that_would_not_load_is_not_saved(tmp_path, monkeypatch):
    space, rows, _ = KINDS["own"]
    model = PNS(space, 1).fit(rows)
    monkeypatch.setattr(Map, "is_valid", lambda _: False)
    with pytest.raises(ValueError, match="load would refuse this PNS"):
        save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("key", [np.s_[:, ::-1], np.s_[:, 0], np.s_[..., :2]])
def test_a_graph_refuses_the_slices_that_it_cannot_follow(key):
    with pytest.raises(TypeError, match="take"):
        Value(None, "rows")[key]
