import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.positive_reals import PositiveReals
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from scipy.spatial.transform import Rotation
from sklearn import decomposition
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from geomstats_pns import PNS
from geomstats_pns.comparison import compare
from geomstats_pns.comparison.methods import UsualPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces import CompositionToSphere, LatLonToSphere, ShapeToSphere, TorusToSphere
from geomstats_pns.spaces.axes import AxisToSphere
from geomstats_pns.spaces.reading import read_space

RNG = np.random.default_rng(0)
TIMES = RNG.uniform(-1, 1, (60, 1))
ANGLES = (TIMES * [2, 1, -1] + 6 + 0.1 * RNG.normal(size=(60, 3))) % (2 * np.pi)
PARTS = 100 * RNG.dirichlet([1, 2, 0.3, 4], 60)
PLACES = pd.DataFrame(
    {"lon": 150 * TIMES[:, 0], "lat": RNG.normal(50, 3, 60)}, index=range(60, 0, -1)
)
LANDMARKS = RNG.normal(size=(5, 2)) + 0.1 * RNG.normal(size=(60, 5, 2)) + TIMES[..., None]


@pytest.mark.parametrize(
    ("adapter", "X"),
    [
        (TorusToSphere(), ANGLES),
        (CompositionToSphere(), PARTS),
        (LatLonToSphere(), PLACES),
        (ShapeToSphere(), LANDMARKS),
    ],
)
def test_errors_are_those_of_a_pipeline_fitted_on_each_fold(adapter, X):
    result = compare(X, adapter, 1, methods=[PNS()], cv=KFold(2))
    assert not hasattr(adapter, "n_features_in_")
    pipeline, squares = make_pipeline(adapter, PNS(n_components=1)), []
    for train, test in [(X[30:], X[:30]), (X[:30], X[30:])]:
        back = pipeline.fit(train).inverse_transform(pipeline.transform(test))
        squares.append(adapter.distance(test, back) ** 2)
    assert result.table["test_error"][0] == pytest.approx(np.sqrt(np.mean(squares)))
    share = 1 - np.mean(squares) / adapter.fit(X).variance(X)
    assert result.table["test_explained"][0] == pytest.approx(share)
    assert tuple(result.means["PNS"].shape) == X.shape[1:]


def test_a_winner_is_found_in_the_raw_geometry():
    assert compare(PLACES, LatLonToSphere()).winners == {1: "PNS"}


@pytest.mark.parametrize("ambient_dim", [2, 3])
def test_landmarks_that_are_pure_noise_have_no_winner(rng, ambient_dim):
    noise, options = rng.normal(size=(200, 4, ambient_dim)), {"methods": [PNS()], "cv": 2}
    assert compare(noise, ShapeToSphere(), **options).looks_uniform
    assert not compare(noise + 2 * noise[0], ShapeToSphere(), **options).looks_uniform


def test_a_preshape_space_gives_kendall_distances():
    space = PreShapeSpace(5, 2)
    table = compare(
        LANDMARKS, space, 1, methods=[PNS()], cv=[(np.arange(40), np.arange(40, 60))]
    ).table
    score = PNS(space, 1).fit(LANDMARKS[:40]).score(LANDMARKS[40:])
    assert table["test_error"][0] == pytest.approx(np.sqrt(-score), rel=1e-5)
    with pytest.raises(ValueError, match=r"\(k, m, n\) order"):
        compare(np.moveaxis(LANDMARKS, 0, -1), space)


def test_triangles_have_a_two_dimensional_shape_space():
    assert list(compare(LANDMARKS[:, :3], PreShapeSpace(3, 2), cv=2).winners) == [1]


@pytest.mark.parametrize(
    ("X", "space", "method"),
    [
        (ANGLES, TorusToSphere(), TorusPCA(method="sphere")),
        (PLACES, LatLonToSphere(), make_pipeline(LatLonToSphere(), PNS())),
        (LANDMARKS, PreShapeSpace(5, 2), PNS(PreShapeSpace(5, 2))),
    ],
)
def test_methods_with_their_own_adapter_get_the_raw_data(X, space, method):
    errors = compare(X, space, 1, methods=[method, PNS()], cv=2).table["test_error"]
    assert errors[0] == pytest.approx(errors[1], rel=1e-4)


def test_angles_are_tested_for_uniformity_on_their_torus(rng):
    angles, options = rng.uniform(0, 360, (300, 2)), {"methods": [PNS()], "cv": 2}
    assert compare(angles, TorusToSphere("degrees"), **options).looks_uniform
    angles[:, 1] = angles[:, 0] + rng.normal(0, 10, 300)
    assert not compare(angles, TorusToSphere("degrees"), **options).looks_uniform


def centred_logs(parts):
    logs = np.log(parts)
    return logs - logs.mean(axis=1, keepdims=True)


def log_ratio_pipeline():
    ratios = FunctionTransformer(centred_logs, np.exp, check_inverse=False)
    return make_pipeline(ratios, decomposition.PCA())


def test_a_log_ratio_pipeline_marked_as_raw_is_the_default_log_ratio_pca():
    result = compare(PARTS, CompositionToSphere(), raw_methods={"mine": log_ratio_pipeline()}, cv=2)
    errors = result.table.pivot(index="n_components", columns="method", values="test_error")
    np.testing.assert_allclose(errors["mine"], errors["Log-ratio PCA"])
    assert (result.inputs["mine"], result.inputs["PNS"]) == ("raw rows", "unit vectors")
    assert "Given raw rows: Log-ratio PCA, mine. Given unit vectors: Euclidean" in str(result)


def test_log_ratio_pca_takes_half_the_least_proportion_for_zero():
    counts = np.floor(PARTS)
    shares = counts / counts.sum(axis=1, keepdims=True)
    filled = np.where(shares > 0, shares, shares[shares > 0].min() / 2)
    model = UsualPCA(read_space(CompositionToSphere(), counts)[0], 2).fit(counts)
    reference = decomposition.PCA(2).fit(centred_logs(filled))
    np.testing.assert_allclose(model.transform(counts), reference.transform(centred_logs(filled)))


def test_log_ratio_pca_wins_on_a_trend_that_is_straight_in_log_ratios(rng):
    parts = np.exp(TIMES * [4, 1, -1, -4] + rng.normal(0, 0.01, (60, 4)))
    assert compare(parts, CompositionToSphere(), 1).winners == {1: "Log-ratio PCA"}


def test_wrapped_pca_wins_on_a_straight_line_of_the_torus():
    assert compare(np.degrees(ANGLES), TorusToSphere("degrees"), 1).winners == {1: "Wrapped PCA"}


def test_a_raw_method_may_overwrite_its_rows_and_give_negative_parts():
    shares = PARTS / 100
    theirs = make_pipeline(StandardScaler(copy=False), decomposition.PCA())
    result = compare(shares, CompositionToSphere(), methods=[], raw_methods=[theirs], cv=2)
    assert np.array_equal(shares, PARTS / 100)
    assert (result.table["test_explained"] > 0).all()


def test_angles_that_a_sphere_would_lose_are_compared_without_one(rng):
    angles = TIMES * rng.normal(size=300) + rng.uniform(-1.5, 1.5, (60, 300))
    result = compare(angles % (2 * np.pi), TorusToSphere(), 1, cv=2)
    assert list(result.inputs) == ["Wrapped PCA", "Euclidean PCA"]
    assert result.winners == {1: "Wrapped PCA"}


def test_uniform_axes_and_rotations_have_no_winner(rng):
    options = {"n_components": 1, "methods": [PNS()], "cv": 2}
    rotations = Rotation.from_quat(rng.normal(size=(300, 4))).as_matrix()
    assert compare(rotations, SpecialOrthogonal(3), **options).looks_uniform
    assert compare(rotations[:, 0], AxisToSphere(), **options).looks_uniform
    assert not compare(rotations[:, 0] * [3, 1, 1], AxisToSphere(), **options).looks_uniform


def test_a_product_with_a_positive_number_is_compared_with_euclidean_pca(rng):
    sizes = np.exp(rng.normal(0, 2, (40, 1)))
    X = np.hstack([sizes, sizes + rng.normal(size=(40, 2)) + [5, 0]])
    table = compare(X, ProductManifold([PositiveReals(), Euclidean(2)], point_ndim=1), 1).table
    assert "Euclidean PCA" in table.to_string()
    assert np.isfinite(table.select_dtypes("number").iloc[:, :2].to_numpy()).all()
