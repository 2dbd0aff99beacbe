import geomstats.backend as gs
import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import FrechetMean
from geomstats_pns.backend import to_host
from geomstats_pns.geometry import sphere
from tests.samples import E1, E2, E3, cities, close, cluster, equator, rotation, uniform


@pytest.mark.parametrize("width", [2, 3, 10, 101, 1000])
@pytest.mark.parametrize("spread", [1e-7, 0.05, 1.0, 100.0])
def test_the_gradient_vanishes(width, spread):
    points = cluster(200, width, spread) if width < 1000 else uniform(200, width)
    weights = np.random.default_rng(0).dirichlet(np.ones(200))
    mean = FrechetMean().fit(points, weights=weights)
    logs = sphere.log(points, to_host(mean.estimate_))
    assert np.linalg.norm(weights @ logs) < 1e-10
    assert mean.variance_ == pytest.approx(weights @ (logs**2).sum(1), rel=1e-7)


def test_agrees_with_a_tightly_converged_geomstats_mean():
    from geomstats.learning.frechet_mean import FrechetMean as Theirs

    points = cluster(100, 5, 0.4)
    theirs = Theirs(Hypersphere(4), method="adaptive").set(epsilon=1e-12, max_iter=500)
    close(
        FrechetMean(Hypersphere(4)).fit(points).estimate_,
        theirs.fit(gs.array(points)).estimate_,
        1e-6,
    )


@pytest.mark.parametrize("width", [2, 3])
def test_weights(width):
    mean = FrechetMean().fit(np.array([E1, E2, -E1])[:, :width], weights=[3, 1, 0])
    close(mean.estimate_, equator(np.pi / 8)[:width], 1e-11)


@pytest.mark.parametrize(("angles", "expected"), [((3, -3, 2.5), 2.927728436), ((0, 0, 0, 2), 0.5)])
def test_exact_on_the_circle(angles, expected):
    close(FrechetMean().fit(equator(angles)[:, :2]).estimate_, equator(expected)[:2], 1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_minimum_is_global_on_scattered_points(seed):
    points = np.vstack([cities(), uniform(300, 3, seed)]) if seed % 2 else uniform(12, 3, seed)
    grid_costs = (np.arccos(uniform(5000, 3, seed=99) @ points.T) ** 2).mean(1)
    assert FrechetMean().fit(points).variance_ <= grid_costs.min()


@pytest.mark.parametrize(
    ("points", "variance"),
    [
        (np.array([[0, 1], [0, -1]]), np.pi**2 / 4),
        (np.array([E3, -E3]), np.pi**2 / 4),
        (equator(np.arange(3) * 2 * np.pi / 3), np.pi**2 / 4),
        (equator([0, 2, 4.1]) @ rotation(3, 0), None),
    ],
)
def test_symmetric_data_warn_that_the_mean_is_not_unique(points, variance):
    with pytest.warns(UserWarning, match="not unique"):
        mean = FrechetMean().fit(points)
    assert mean.variance_ == pytest.approx(variance) if variance else mean.variance_ < np.pi**2 / 4


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], "one weight per row"), ([1, -1], "Row 1"), ([0, 0], "zero"), ([np.nan, 1], "Row 0")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        FrechetMean().fit([E1, E2], weights=weights)


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        FrechetMean(max_iter=1).fit(cities())
