import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric

from geomstats_pns import PNS, ExactPGA, FrechetMean, LatLonToSphere
from geomstats_pns.backend import to_host
from geomstats_pns.core.geometry import Euclidean, Geometry
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import backward_through, forward_through
from geomstats_pns.patches.projection import Images
from geomstats_pns.spaces import SAVED
from geomstats_pns.spaces.products import Numbers
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.spaces.sphere import Chained
from tests.export.models import counts, places, points
from tests.kinds import KINDS
from tests.samples import close


@pytest.mark.parametrize("name", [*KINDS, "plain", "number"])
def test_every_geometry_keeps_the_identities_of_the_protocol(name, rng):
    unlisted = {"plain": (Euclidean(5), points()), "number": (Numbers(True), counts()[:, :1])}
    space, given, *_ = (KINDS | unlisted)[name]
    sample = read_sample(given, space)
    geometry, rows = sample.geometry, to_host(sample.rows)
    weights = rng.dirichlet(np.ones(len(rows)))
    mean = geometry.mean(geometry.weighted(sample, weights))
    logs, distances = geometry.log(rows, mean.point), geometry.distance(rows, mean.point[None])
    close(weights @ logs, 0 * logs[0], 1e-9)
    close(np.linalg.norm(logs, axis=1), distances, 1e-12)
    close(weights @ distances**2, mean.variance, 1e-12)
    close(geometry.distance(rows, geometry.exp(logs, mean.point)), 0 * distances, 1e-12)
    close(geometry.distance(rows, rows[::-1]), geometry.distance(rows[::-1], rows), 1e-12)
    assert np.linalg.matrix_rank(logs, 1e-9) == geometry.dim

    frame, coordinates = geometry.tangent_frame(rows[:2], mean.point, geometry.dim)
    close(frame.forward(rows[:2]), coordinates, 1e-9)
    close(np.linalg.norm(frame.forward(rows), axis=1), distances, 1e-9)
    if sample.directions is not None:
        images = forward_through(sample.charts, rows)
        close(np.linalg.norm(images, axis=1), np.ones(len(rows)), 1e-12)
        close(
            geometry.distance(rows, backward_through(sample.charts, images)), 0 * distances, 1e-12
        )
        assert not geometry.is_round or np.allclose(
            geometry.distance(rows, rows[:1]), sphere.dist(images, images[:1])
        )


def test_the_identities_are_tried_on_every_geometry():
    tried = {type(read_sample(rows, space).geometry) for space, rows, _ in KINDS.values()}
    listed = {kind for kind in SAVED.values() if issubclass(kind, Geometry)}
    # Images are plain rows in another shape, and Lineations are the one common chain.
    assert listed - tried == {Euclidean, Images, Numbers, Chained}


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
