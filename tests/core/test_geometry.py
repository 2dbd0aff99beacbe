import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric
from geomstats.geometry.pre_shape import PreShapeSpace

from geomstats_pns import (
    PNS,
    CompositionToSphere,
    ExactPGA,
    FrechetMean,
    LatLonToSphere,
    ShapeToSphere,
    TorusToSphere,
)
from geomstats_pns.backend import to_host
from geomstats_pns.core.geometry import Euclidean
from geomstats_pns.spaces.samples import read_sample
from tests.export.models import angles, counts, landmarks, places, points
from tests.samples import close

SAMPLES = {
    "euclidean": lambda: Euclidean(5).sample(points()),
    "sphere": lambda: read_sample(points(), None),
    "planar": lambda: read_sample(landmarks(2), PreShapeSpace(5, 2)),
    "solid": lambda: read_sample(landmarks(3), ShapeToSphere()),
    "parts": lambda: read_sample(counts() + 1, CompositionToSphere()),
    "places": lambda: read_sample(places(), LatLonToSphere()),
    "angles": lambda: read_sample(angles(360), TorusToSphere("degrees")),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_mean_log_exp_and_distance_agree(name, rng):
    sample = SAMPLES[name]()
    geometry, rows = sample.geometry, to_host(sample.rows)
    weights = rng.dirichlet(np.ones(len(rows)))
    mean = geometry.mean(geometry.weighted(sample, weights))
    logs, distances = geometry.log(rows, mean.point), geometry.distance(rows, mean.point[None])
    close(weights @ logs, 0 * logs[0], 1e-9)
    close(np.linalg.norm(logs, axis=1), distances, 1e-12)
    close(weights @ distances**2, mean.variance, 1e-12)
    close(geometry.distance(rows, geometry.exp(logs, mean.point)), 0 * distances, 1e-12)
    assert np.linalg.matrix_rank(logs, 1e-9) == geometry.dim


def test_an_adapter_as_the_space_gives_the_fit_of_the_pipeline():
    adapter = LatLonToSphere().fit(places())
    vectors = adapter.transform(places())
    direct, piped = PNS(LatLonToSphere(), 1).fit(places()), PNS(None, 1).fit(vectors)
    close(direct.transform(places()), piped.transform(vectors), 1e-12)
    mean = to_host(FrechetMean(LatLonToSphere()).fit(places()).estimate_)
    close(adapter.transform(mean[None])[0], FrechetMean().fit(vectors).estimate_, 1e-12)


@pytest.mark.parametrize("kind", [PNS, ExactPGA])
def test_a_sphere_with_another_metric_is_not_taken_for_round(kind):
    class Doubled(HypersphereMetric):
        def dist(self, point_a, point_b):
            return 2 * super().dist(point_a, point_b)

    with pytest.raises(TypeError, match="round metric"):
        kind(Hypersphere(4).equip_with_metric(Doubled)).fit(points())
