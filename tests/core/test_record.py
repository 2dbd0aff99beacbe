import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from sklearn.exceptions import NotFittedError

from geomstats_pns import PNS
from geomstats_pns.core.record import record_of
from tests.export.models import CASES, fitted, landmarks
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
