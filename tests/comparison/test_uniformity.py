import numpy as np
import pytest

from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.comparison.uniformity import uniformity_p_value
from geomstats_pns.geometry.sphere import normalize


def p_value(vectors, rng):
    points = normalize(vectors)
    return uniformity_p_value(Inputs.read(points, None, None), rng)


@pytest.mark.parametrize("shape", [(20, 2), (50, 3), (30, 30), (15, 500)])
def test_the_level_holds_in_any_dimension(shape, rng):
    # At the 1% level, 4 of 400 are expected, and more than 11 has a chance of 1 in 1,000.
    assert sum(p_value(rng.normal(size=shape), rng) <= 0.01 for _ in range(400)) <= 11


@pytest.mark.parametrize("stretch", [[1, 1, 3], [1, 1, 0.3], [4] + [1] * 99])
def test_poles_and_girdles_are_not_uniform(stretch, rng):
    vectors = rng.normal(size=(200, len(stretch))) * stretch
    assert p_value(vectors, rng) < 1e-4


def test_balanced_clusters_are_not_uniform(rng):
    corners = np.tile(np.vstack([np.eye(3), -np.eye(3)]), (20, 1))
    assert p_value(corners + 0.1 * rng.normal(size=corners.shape), rng) < 1e-4


def test_a_faint_mean_or_girdle_shows_in_many_rows(rng):
    vectors = rng.normal(size=(100_000, 3))
    assert p_value(vectors, rng) > 0.01
    assert p_value(vectors + 0.02, rng) < 1e-4
    assert p_value(vectors * [1, 1, 0.96], rng) < 1e-4
