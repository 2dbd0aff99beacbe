import pickle

import numpy as np
import pandas as pd
import pytest
from geomstats.datasets.utils import load_connectomes
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hyperboloid import Hyperboloid
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.minkowski import Minkowski
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.poincare_ball import PoincareBall
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.spd_matrices import SPDLogEuclideanMetric, SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from geomstats.learning.kmeans import RiemannianKMeans
from geomstats.learning.mdm import RiemannianMinimumDistanceToMean
from geomstats.learning.riemannian_mean_shift import RiemannianMeanShift
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import (
    PCA,
    PNS,
    ExactPGA,
    FrechetMean,
    TangentPCA,
    compare,
    save,
    to_onnx,
    to_torch,
    two_sample_test,
)
from geomstats_pns.backend import to_backend, to_host
from geomstats_pns.plotting import plot_sphere
from geomstats_pns.spaces.reading import read_sample
from tests.export.models import landmarks
from tests.samples import close, equator, rotation
from tests.spaces.manifolds import SPACES, cluster_on

# geomstats' load_connectomes calls what torch has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:torch.sparse.SparseTensor")


def gradient(space, points, mean, weights=None):
    logs = to_host(space.metric.log(to_backend(points), mean))
    return (
        abs(float(space.metric.squared_norm(to_backend(np.average(logs, 0, weights)), mean))) ** 0.5
    )


@pytest.mark.parametrize("name", SPACES)
def test_the_logarithms_balance_at_the_mean(name, rng):
    space, points = cluster_on(name)
    weights = rng.integers(0, 4, len(points))
    mean = FrechetMean(space).fit(points, weights=weights)
    assert space.belongs(mean.estimate_, atol=1e-10)
    assert gradient(space, points, mean.estimate_, weights) < 1e-9
    squares = to_host(space.metric.squared_dist(to_backend(points), mean.estimate_))
    close(mean.variance_, np.average(squares, weights=weights), 1e-10)
    close(FrechetMean(space).fit(points[:1]).estimate_, points[0], 1e-12)


@pytest.mark.parametrize("n_rows", [4, 20])
@pytest.mark.parametrize("name", SPACES)
def test_tangent_pca_is_orthonormal_in_the_metric_and_inverts(name, n_rows):
    space, points = cluster_on(name, n_rows)
    model = TangentPCA(space).fit(points)
    axes, base = model.components_.reshape(-1, *space.shape), model.base_point_
    gram = [to_host(space.metric.inner_product(axes, axis, base)) for axis in axes]
    close(gram, np.eye(min(space.dim, n_rows - 1)), 1e-8)
    scores = model.transform(points)
    close(np.cov(scores.T), np.diag(to_host(model.explained_variance_)), 1e-9)
    lengths = space.metric.dist(to_backend(points), base)
    close(np.linalg.norm(scores, axis=1), lengths, 1e-8)
    close(model.inverse_transform(scores), points, 1e-7)
    assert model.reconstruction_error(points).max() < 1e-7


@pytest.mark.parametrize("name", ["spd", "spokes"])
def test_axes_beyond_the_rows_complete_the_tangent_space(name):
    space, points = cluster_on(name)
    model = TangentPCA(space, space.dim).fit(points[:3], base_point=points[3])
    close(model.inverse_transform(model.transform(points)), points, 1e-8)
    geometry, rows = read_sample(points, space).geometry, points.reshape(len(points), -1)
    logs = geometry.log(rows, rows[0])
    close(np.linalg.norm(logs, axis=1), geometry.distance(rows, rows[:1]), 1e-9)
    close(geometry.exp(logs, rows[0]), rows, 1e-8)


@pytest.mark.parametrize("whiten", [False, True])
def test_in_euclidean_space_it_is_pca_at_any_base_point(whiten, rng):
    rows = rng.normal(size=(30, 5)) * [5, 4, 3, 2, 1]
    model = TangentPCA(Euclidean(5), 2, whiten=whiten).fit(rows, base_point=np.ones(5))
    flat = PCA(2, whiten=whiten).fit(rows)
    close(model.transform(rows), flat.transform(rows), 1e-11)
    close(model.components_, flat.components_, 1e-11)
    close(model.mean_ + 1, flat.mean_, 1e-11)
    close(model.inverse_transform([[1, 2]]), flat.inverse_transform([[1, 2]]), 1e-11)


def boost(points):
    matrix = np.array([[np.cosh(2), np.sinh(2), 0], [np.sinh(2), np.cosh(2), 0], [0, 0, 1]])
    return points @ matrix


SHEAR = np.array([[3.0, 1, 0], [2, 1, 0], [5, 0, 0.5]])
ISOMETRIES = {
    "spd": lambda points: SHEAR @ points @ SHEAR.T,
    "log_euclidean": np.linalg.inv,
    "hyperboloid": boost,
    "ball": lambda points: points @ rotation(3, 0),
    "rotations": lambda points: rotation(4, 0) @ points @ rotation(4, 0).T,
    "planes": lambda points: np.eye(4) - rotation(4, 0) @ points @ rotation(4, 0).T,
    "curves": lambda points: points @ rotation(2, 0),
    "euclidean": lambda points: points @ rotation(3, 0) + 100,
    "spokes": lambda points: points[:, [2, 0, 1]] @ rotation(3, 0),
}


@pytest.mark.parametrize("name", ISOMETRIES)
def test_no_isometry_changes_the_variances(name):
    space, points = cluster_on(name)
    variances = TangentPCA(space).fit(points).explained_variance_
    close(TangentPCA(space).fit(ISOMETRIES[name](points)).explained_variance_, variances, 1e-8)


def test_a_sphere_with_another_metric_is_measured_by_it():
    space, points = cluster_on("doubled_sphere")
    close(FrechetMean(space).fit(points).variance_, 4 * FrechetMean().fit(points).variance_, 1e-12)
    scores = TangentPCA(space).fit_transform(points)
    close(scores, 2 * TangentPCA().fit_transform(points), 1e-9)


def test_connectomes_agree_with_pyriemann():
    pyriemann = pytest.importorskip("pyriemann")
    matrices = to_host(load_connectomes()[0])
    center = pyriemann.geometry.mean.mean_riemann(matrices, tol=1e-10)
    vectors = pyriemann.geometry.tangentspace.tangent_space(matrices, center)
    ours, theirs = TangentPCA(SPDMatrices(28), 10).fit(matrices), PCA(10).fit(vectors)
    close(ours.base_point_, center, 1e-8)
    close(ours.explained_variance_, theirs.explained_variance_, 1e-7)
    close(abs(ours.transform(matrices)), abs(theirs.transform(vectors)), 1e-6)


def test_connectomes_have_the_variances_that_pyriemann_gives():
    variances = TangentPCA(SPDMatrices(28), 3).fit(load_connectomes()[0]).explained_variance_
    close(variances, [0.39303629, 0.3251963, 0.27782849], 1e-6)


def test_far_flung_hyperbolic_points_where_unit_steps_diverge_have_a_mean(rng):
    lengths, turns = rng.uniform(4, 6, (30, 1)), rng.uniform(0, 4, 30)
    points = np.hstack([np.cosh(lengths), np.sinh(lengths) * equator(turns)[:, :2]])
    assert (
        gradient(Hyperboloid(2), points, FrechetMean(Hyperboloid(2)).fit(points).estimate_) < 1e-8
    )


def test_of_rival_minima_the_lowest_is_found_in_any_order_of_rows():
    space = NFoldManifold(Hypersphere(1), 1)
    points = equator([0, 0.1, 0.2, 2.2, 2.3, 4.3])[:, None, :2]
    exact = FrechetMean().fit(points[:, 0])
    for first in range(len(points)):
        close(FrechetMean(space).fit(np.roll(points, first, 0)).variance_, exact.variance_, 1e-10)
    with pytest.warns(UserWarning, match="not unique"):
        FrechetMean(space).fit(equator(np.radians([0, 120, 240]))[:, None, :2])


def test_a_mean_that_is_not_reached_warns():
    space, points = cluster_on("spd")
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        FrechetMean(space).set(max_iter=2).fit(points)


@pytest.mark.parametrize("name", ["spd", "rotations", "hyperboloid"])
def test_points_as_users_hold_them_give_the_same_fit(name):
    space, points = cluster_on(name)
    expected = TangentPCA(space, 2).fit_transform(points)
    flat = pd.DataFrame(points.reshape(len(points), -1))
    for held in (points.tolist(), flat, points.astype(np.float32), points.round(5)):
        close(TangentPCA(space, 2).fit_transform(held), expected, 1e-3)


def test_a_fit_keeps_its_metric_and_survives_pickling():
    points = cluster_on("spd")[1]
    model = TangentPCA(space := SPDMatrices(3), 2).fit(points)
    scores = model.transform(points)
    space.equip_with_metric(SPDLogEuclideanMetric)
    close(pickle.loads(pickle.dumps(model)).transform(points), scores, 0)


@pytest.mark.parametrize(
    ("space", "points", "error", "message"),
    [
        (SPDMatrices(2), [np.eye(2), -np.eye(2)], ValueError, "Row 1 of X is not a point"),
        (SPDMatrices(2), np.eye(2), ValueError, r"have shape \(2, 2\)"),
        (PoincareBall(2), [[0, 0], [np.nan, 0]], ValueError, "Row 1 of X contains NaN"),
        (SPDMatrices(2, equip=False), [np.eye(2)] * 2, TypeError, "has no metric"),
        (Minkowski(2), np.eye(2), TypeError, "gives no distances"),
        ("SPD", np.eye(2), TypeError, "must be None, a geomstats manifold or an adapter"),
    ],
)
def test_what_is_no_sample_of_a_riemannian_manifold_is_refused(space, points, error, message):
    with pytest.raises(error, match=message):
        FrechetMean(space).fit(points)


@pytest.mark.parametrize("kind", [PNS, ExactPGA])
def test_methods_of_spheres_say_what_to_use(kind):
    space, points = cluster_on("spd")
    with pytest.raises(TypeError, match=r"needs a sphere.*TangentPCA"):
        kind(space).fit(points)


@pytest.mark.parametrize("export", ["torch", "skl2onnx", "file"])
def test_exports_and_files_say_what_to_use(export, tmp_path):
    space, points = cluster_on("spd")
    model = TangentPCA(space, 2).fit(points)
    if export == "file":
        with pytest.raises(TypeError, match="pickle"):
            save(model, tmp_path / "model.npz")
        return
    pytest.importorskip(export)
    with pytest.raises(TypeError, match=r"calls the metric.*transform"):
        to_torch(model) if export == "torch" else to_onnx(model, points[:1])


def test_the_globe_is_not_drawn_for_another_manifold():
    space, points = cluster_on("hyperboloid")
    with pytest.raises(TypeError, match="Use plot_scores"):
        plot_sphere(TangentPCA(space).fit(points), points)


def test_the_quotient_of_preshapes_is_the_space_of_shapes():
    space = PreShapeSpace(5, 2).equip_with_group_action("rotations")
    quotient = space.equip_with_quotient()
    close(PNS(quotient).fit_transform(landmarks(2)), PNS(space).fit_transform(landmarks(2)), 0)


@pytest.mark.parametrize(
    "space", [Hypersphere(2), Hyperboloid(2), SpecialOrthogonal(3, point_type="vector")]
)
def test_the_calls_of_the_examples_of_geomstats_work(space, rng):
    center = to_backend(np.eye(3)[0])
    vectors = space.to_tangent(to_backend(rng.normal(size=(20, 3)) * [0.1, 0.4, 0.1]), center)
    points = space.metric.exp(vectors, center)
    mean = FrechetMean(space).fit(points).estimate_
    model = TangentPCA(space, n_components=2).fit(points, base_point=mean)
    assert model.explained_variance_ratio_[0] > 0.75
    if space.dim == 2:
        path = space.metric.geodesic(initial_point=mean, initial_tangent_vec=model.components_[0])
        close(model.transform(path(to_backend([0.5, 1]))), [[0.5, 0], [1, 0]], 1e-8)


def two_clusters():
    space, points = cluster_on("hyperboloid", 16)
    return space, np.concatenate([points[:8], boost(points[8:])]), np.repeat([0, 1], 8)


def test_the_mean_works_inside_the_estimators_of_geomstats():
    space, points, labels = two_clusters()
    means = np.array(
        [to_host(FrechetMean(space).fit(each).estimate_) for each in np.split(points, 2)]
    )
    points = to_backend(points)
    k_means = RiemannianKMeans(space, 2, init=points[[0, 8]])
    nearest, shift = RiemannianMinimumDistanceToMean(space), RiemannianMeanShift(space, 1.0)
    for model in (k_means, nearest, shift):
        model.mean_estimator = FrechetMean(space).set(max_iter=100, init_step_size=1, epsilon=1e-20)
    close(k_means.fit(points).cluster_centers_, means, 1e-8)
    close(nearest.fit(points, to_backend(labels)).mean_estimates_, means, 1e-8)
    assert abs(to_host(shift.fit(points).cluster_centers_) - means).max(axis=1).min() < 1e-8
    with pytest.raises(ValueError, match="Invalid parameter 'speed'"):
        FrechetMean(space).set(speed=2)


def test_group_tests_use_the_metric():
    space, points = cluster_on("spd", 20)
    labels = np.repeat([0, 1], 10)
    found = two_sample_test(points, labels, space, n_resamples=99)
    moved = two_sample_test(ISOMETRIES["spd"](points), labels, space, n_resamples=99)
    assert (moved.statistic, moved.pvalue) == pytest.approx((found.statistic, found.pvalue))
    space, points, labels = two_clusters()
    assert two_sample_test(points, labels, space, n_resamples=99).pvalue < 0.03


def test_compare_finds_a_geodesic_that_euclidean_pca_misses(rng):
    noise = 0.01 * rng.normal(size=(40, 2, 2))
    logs = rng.uniform(-2, 2, (40, 1, 1)) * np.diag([1, -1]) + noise + noise.mT
    space = SPDMatrices(2)
    points = space.metric.exp(to_backend(logs), to_backend(np.eye(2)))
    result = compare(points, space, 1, y=logs[:, 0, 0])
    assert result.winners == {1: "Tangent PCA"}
    assert result.table.set_index("method")["test_error"]["Tangent PCA"] < 0.04
    assert result.variance == pytest.approx(FrechetMean(space).fit(points).variance_)
    assert "radians" not in repr(result)
    with pytest.raises(TypeError, match="needs a sphere"):
        compare(points, space, methods=[TangentPCA(), PNS()])
