import inspect
import tracemalloc

import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import normalize

from geomstats_pns import PNS, ExtrinsicPNS, FrechetMean, IntrinsicPNS
from geomstats_pns.core.models import record_of
from geomstats_pns.learning import scikit_pns
from tests.export.models import CASES, fitted, landmarks, points
from tests.samples import close


@pytest.mark.parametrize("name", [name for name in CASES if "pipeline" not in name])
def test_the_record_alone_gives_the_coordinates(name):
    model, rows = fitted(name)
    close(record_of(model).forward(rows.reshape(len(rows), -1)), model.transform(rows), 1e-14)


def test_only_our_fitted_estimators_have_a_record():
    with pytest.raises(NotFittedError, match="This PNS is not fitted"):
        record_of(PNS())
    with pytest.raises(TypeError, match="list is not"):
        record_of([])


@pytest.mark.parametrize("method", ["transform", "reconstruction_error"])
def test_a_lazy_result_outlives_a_refit(method):
    dask_array = pytest.importorskip("dask.array")
    first = landmarks(2)
    model = PNS(PreShapeSpace(5, 2), 2).fit(first)
    lazy = getattr(model, method)(dask_array.from_array(first, (20, 5, 2)))
    expected = getattr(model, method)(first)
    model.fit(first[:, ::-1])
    close(lazy.compute(), expected, 1e-12)


@pytest.mark.parametrize("name", [name for name in CASES if "pipeline" not in name])
def test_autocast_changes_no_result(name, torch):
    model, rows = fitted(name)
    rows = torch.tensor(rows, dtype=torch.float32)

    def results():
        refitted = clone(model).fit(rows)
        found = [refitted.transform(rows)]
        if hasattr(model, "inverse_transform"):
            found.append(refitted.inverse_transform(found[0]))
        if hasattr(model, "reconstruction_error"):
            found.append(refitted.reconstruction_error(rows))
        if hasattr(model, "distance"):
            found.append(refitted.distance(rows, rows[:1]))
        return found

    with torch.autocast("cpu", torch.bfloat16):
        inside = results()
    for pair in zip(inside, results(), strict=True):
        assert torch.equal(*pair)


@pytest.mark.parametrize("model", [PNS(n_components=2, pca_dim=3), FrechetMean()])
def test_showing_a_wide_model_costs_about_its_own_size(model, rng):
    rows = sparse.random_array((20, 20_000), density=0.01, random_state=rng, format="csr")
    model = clone(model).fit(normalize(rows))
    tracemalloc.start()
    members = dict(inspect.getmembers(model))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7
    assert members["space_"].belongs(members["space_"].random_point())


@pytest.mark.parametrize("kind", [IntrinsicPNS, ExtrinsicPNS])
def test_showing_a_model_does_not_work_out_the_frames_of_the_paper(kind):
    model = kind(2).fit(points())
    assert "r_" in dict(inspect.getmembers(model))
    assert record_of(model).spheres not in scikit_pns._PAPER_AXES
    assert len(model.v_) == len(model.r_)
    assert record_of(model).spheres in scikit_pns._PAPER_AXES
