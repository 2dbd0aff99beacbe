"""geomstats manifolds of many kinds, with a cluster of points on each."""

import functools

import numpy as np
from geomstats.geometry.discrete_curves import DiscreteCurvesStartingAtOrigin
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.grassmannian import Grassmannian
from geomstats.geometry.hyperboloid import Hyperboloid
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.poincare_ball import PoincareBall
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.scalar_product_metric import ScalarProductMetric
from geomstats.geometry.spd_matrices import SPDLogEuclideanMetric, SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal

from geomstats_pns import PNS
from geomstats_pns.backend import to_backend, to_host
from tests.samples import arcs


def doubled_sphere():
    space = Hypersphere(3)
    space.metric = ScalarProductMetric(space, 4.0)
    return space


def nested_sphere():
    model = PNS(subsphere="small").fit(arcs(50, 4))
    return model.nested_sphere(2), model.mean_


FAR = np.array([[90.0, 3, 1], [3, 1, 0], [1, 0, 0.1]])
SPACES = {
    "spd": lambda: (SPDMatrices(3), FAR),
    "log_euclidean": lambda: (SPDMatrices(3).equip_with_metric(SPDLogEuclideanMetric), FAR),
    "hyperboloid": lambda: (Hyperboloid(2), [3, 2, 2]),
    "ball": lambda: (PoincareBall(3), [0.5, 0.6, 0]),
    "rotations": lambda: (SpecialOrthogonal(4), np.eye(4)),
    "planes": lambda: (Grassmannian(4, 2), np.diag([1, 1, 0, 0])),
    "curves": lambda: (DiscreteCurvesStartingAtOrigin(2, 5), [[1, 0], [2, 1], [2, 2], [1, 3]]),
    "euclidean": lambda: (Euclidean(3), [5, 0, 1]),
    "product": lambda: (ProductManifold([Hypersphere(2), SPDMatrices(2)]), [0, 0, 1, 2, 1, 1, 3]),
    "spokes": lambda: (NFoldManifold(Hypersphere(2), 3), np.eye(3)),
    "doubled_sphere": lambda: (doubled_sphere(), [1, 0, 0, 0]),
    "nested_sphere": nested_sphere,
}


@functools.cache
def cluster_on(name, n_rows=12, spread=0.4):
    """Return the space, and points on the host that lie up to ``spread`` from a centre."""
    space, center = SPACES[name]()
    rng, center = np.random.default_rng(0), to_backend(center)
    vectors = space.to_tangent(to_backend(rng.normal(size=(n_rows, *space.shape))), center)
    factors = to_backend(rng.uniform(0.2, 1, n_rows) * spread) / space.metric.norm(vectors, center)
    vectors = vectors * factors.reshape(-1, *[1] * len(space.shape))
    return space, to_host(space.metric.exp(vectors, center))
