import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, CompositionToSphere, LatLonToSphere, TangentPCA
from geomstats_pns.plotting import plot_places, plot_ternary


@pytest.mark.parametrize("reducer", [PNS, TangentPCA])
@pytest.mark.parametrize(
    ("plot", "adapter", "width"),
    [
        (plot_places, LatLonToSphere(unit="radians"), 2),
        (plot_ternary, CompositionToSphere(), 3),
    ],
)
def test_an_adapter_as_the_space_draws_what_its_pipeline_does(plot, adapter, width, reducer, rng):
    X = rng.uniform(0.2, 1, (30, width))
    models = reducer(adapter), make_pipeline(adapter, reducer())
    direct, piped = (plot(model.fit(X), X) for model in models)
    assert_allclose(direct.collections[0].get_offsets(), piped.collections[0].get_offsets())
    assert_allclose(direct.lines[-2].get_xydata(), piped.lines[-2].get_xydata(), atol=1e-6)
