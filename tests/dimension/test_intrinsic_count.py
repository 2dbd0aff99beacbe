import numpy as np
import pytest

from geomstats_pns import PNS, TangentPCA
from tests.samples import make_nested_spheres


def arc(n_rows, width, noise, seed):
    radii = [0.7, *[np.pi / 2] * (width - 3)]
    return make_nested_spheres(n_rows, radii, noise=noise, arc=4, random_state=seed)


def count(points):
    try:
        return TangentPCA(n_components="intrinsic").fit(points).n_components_
    except ValueError as error:
        return "refused" if "no plateau" in str(error) else str(error)


def test_a_thin_arc_has_one_component_or_is_refused():
    assert {count(arc(300, 50, 0.01, seed)) for seed in range(10)} == {1, "refused"}


def test_the_plateau_of_the_noise_round_an_arc_is_refused():
    with pytest.raises(ValueError, match=r"no plateau.*Pass a number"):
        PNS(n_components="intrinsic").fit(arc(3000, 10, 0.05, 0))


@pytest.mark.parametrize("dim", [2, 3, 5])
def test_a_round_cluster_keeps_its_dimension(rng, dim):
    rows = np.column_stack([np.ones(1030), rng.normal(0, 0.1, (1030, dim))])
    assert count(rows / np.linalg.norm(rows, axis=1, keepdims=True)) == dim
