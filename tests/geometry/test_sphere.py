import geomstats.backend as gs
import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.manifold import Manifold

from geomstats_pns import PNS, StableSphereMetric
from geomstats_pns.backend import to_backend, to_host
from geomstats_pns.geometry.sphere import circle_mean
from tests.samples import E1, E3, arcs, close, equator, uniform


@pytest.fixture
def metric():
    return Hypersphere(2).equip_with_metric(StableSphereMetric).metric


def test_tiny_and_zero_distances_are_exact(metric):
    close(metric.dist(E1, equator(1e-9)), 1e-9, 1e-24)
    points = uniform(50, 3)
    assert not metric.dist(points, points).any()


def test_log_is_right_beside_the_antipode(metric):
    close(metric.log(equator(np.pi - 1e-7), E1), [0, np.pi - 1e-7, 0], 1e-15)


def test_log_refuses_the_antipode(metric):
    with pytest.raises(ValueError, match="antipode"):
        metric.log(-E3, E3)


def test_exp_undoes_log_and_agrees_with_geomstats(metric):
    points, bases = to_backend(uniform(50, 3)), to_backend(uniform(50, 3, seed=1))
    logs = metric.log(points, bases)
    close(metric.exp(logs, bases), points, 1e-14)
    close(logs, Hypersphere(2).metric.log(points, bases), 1e-10)
    close(metric.log(bases, bases), 0 * bases, 1e-15)


def test_inherited_geodesics_run_on_the_stable_metric(metric):
    path = metric.geodesic(to_backend(E1), end_point=to_backend(equator(2)))
    close(path(gs.array([0.0, 0.25, 1.0])), equator([0, 0.5, 2]), 1e-14)


def test_float32_stays_float32(metric):
    points = uniform(5, 3).astype(np.float32)
    assert metric.exp(metric.log(points, points[0]), points[0]).dtype == np.float32


def test_gradients_where_points_coincide(metric, torch):
    point = torch.tensor(E3, requires_grad=True)
    metric.squared_dist(point, E3).backward()
    assert not point.grad.any()
    jacobian = torch.autograd.functional.jacobian(lambda x: metric.log(x, E3), point)
    close(jacobian, np.diag([1, 1, 0]), 1e-15)


def test_intrinsic_coordinates_are_refused():
    with pytest.raises(ValueError, match="unit vectors"):
        Hypersphere(2, intrinsic=True).equip_with_metric(StableSphereMetric)


@pytest.mark.parametrize(("angles", "expected"), [((3, -3, 2.5), 2.92773), ((0, 0, 0, 2), 0.5)])
def test_circle_mean(angles, expected):
    mean, is_unique = circle_mean(to_backend(angles))
    assert mean == pytest.approx(expected, abs=1e-5)
    assert is_unique


@pytest.mark.parametrize("seed", range(10))
def test_weighted_circle_mean_beats_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    angles, weights = rng.uniform(-np.pi, np.pi, 9), rng.dirichlet(np.ones(9))

    def cost(means):
        return np.angle(np.exp(1j * np.subtract.outer(means, angles))) ** 2 @ weights

    mean, _ = circle_mean(to_backend(angles), to_backend(weights))
    assert cost(mean) <= cost(np.linspace(-np.pi, np.pi, 5000)).min() + 1e-14


@pytest.mark.parametrize("dim", [1, 2, 4])
def test_nested_spheres_are_manifolds(dim):
    points = arcs(100, 5)
    model = PNS(n_components=dim, subsphere="small").fit(points)
    space = model.nested_sphere(dim)
    assert isinstance(space, Manifold)
    assert (space.dim, space.shape) == (dim, (5,))
    close(space.projection(points), model.inverse_transform(model.transform(points)), 1e-13)
    assert space.belongs(points).all() == (dim == 4)
    assert not space.belongs(points[:, :3]).any()

    starts, ends = space.random_point(20), space.random_point(20)
    assert space.random_point().shape == (5,)
    assert space.belongs(starts).all()
    assert space.belongs(to_host(starts).astype(np.float32)).all()
    assert Hypersphere(4).belongs(starts).all()
    logs = space.metric.log(ends, starts)
    assert space.is_tangent(logs, starts).all()
    assert space.is_tangent(space.to_tangent(ends, starts), starts).all()
    assert not space.is_tangent(starts, starts).any()
    close(space.metric.exp(logs, starts), ends, 1e-12)
    close(space.metric.norm(logs, starts), space.metric.dist(starts, ends), 1e-12)


def test_the_first_score_is_length_along_the_circle():
    model = PNS(n_components=1).fit(arcs(100, 4))
    point = model.inverse_transform([[0.3]])[0]
    close(model.nested_sphere(1).metric.dist(point, model.mean_), 0.3, 1e-13)
