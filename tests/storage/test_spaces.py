import pytest
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.positive_reals import PositiveReals
from geomstats.geometry.product_manifold import ProductManifold

from geomstats_pns.storage.spaces import decode_space, encode_space
from tests.samples import close

SCALED = NFoldManifold(Hypersphere(2), 2).equip_with_metric(NFoldMetric, scales=[1, 4])


@pytest.mark.parametrize(
    "space",
    [
        SCALED,
        NFoldManifold(Hypersphere(2), 3, equip=False),
        ProductManifold([Hypersphere(2), Hypersphere(2)]),
        ProductManifold([Hypersphere(2), Hypersphere(2)], point_ndim=1),
        ProductManifold([Hypersphere(2), Euclidean(2), PositiveReals()]),
    ],
)
def test_a_product_comes_back_with_its_shape_and_metric(space):
    found = decode_space(encode_space(space))
    assert (type(found), found.shape, found.dim) == (type(space), space.shape, space.dim)
    if hasattr(space, "metric"):
        first, second = space.random_point(2)
        close(
            found.metric.squared_dist(first, second),
            space.metric.squared_dist(first, second),
            1e-12,
        )
