import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from geomstats_pns.dimension import Gride
from geomstats_pns.dimension.euclidean import EuclideanCloud, two_smallest_squares

N_POINTS = 1300
CLOUDS = {
    "narrow": lambda rng: rng.random((N_POINTS, 2)),
    "wide": lambda rng: rng.normal(size=(N_POINTS, 40)),
    "sorted curve": lambda rng: np.cos(np.sort(rng.random(N_POINTS))[:, None] * np.arange(40)),
    "tight clusters": lambda rng: rng.normal(
        np.arange(N_POINTS)[:, None] % 3, 1e-9, (N_POINTS, 40)
    ),
    "outlier": lambda rng: np.vstack([np.full(40, 1e25), rng.normal(size=(N_POINTS - 1, 40))]),
    "tied": lambda rng: rng.integers(2, size=(N_POINTS, 40)).astype(float),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_every_search_agrees_with_sorting_all_distances(rng, name):
    X = CLOUDS[name](rng)
    distances = cdist(X, X)
    expected, cloud = np.sort(distances), EuclideanCloud(X)
    for ranks in ([1, 2], [1, 2, 4, 64, N_POINTS - 1]):
        assert_allclose(cloud.distances_at(ranks), expected[:, ranks], rtol=1e-8)
    rows = np.arange(0, N_POINTS, 7)
    nearest, indices = cloud.nearest(rows, 3)
    assert_allclose(nearest, expected[rows, 1:4], rtol=1e-8)
    assert_allclose(nearest, distances[rows[:, None], indices], rtol=1e-8)


def test_the_screen_separates_what_single_precision_cannot(rng):
    X = CLOUDS["tied"](rng) + rng.normal(scale=1e-9, size=(N_POINTS, 40))
    expected = np.sort(cdist(X, X, "sqeuclidean"))[:, 1:3]
    assert_allclose(two_smallest_squares(X, X.mean(axis=0)), expected, rtol=1e-13)


def test_memory_does_not_grow_with_range_max(rng):
    X = rng.random((5000, 3))
    tracemalloc.start()
    Gride(range_max=4096).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.25 * 8 * len(X) * 4096
