"""Tangent PCA and exact PGA."""

import numpy as np
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from scipy.optimize import minimize
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import ExactPGA, FrechetMean, TangentPCA, backend
from geomstats_pns.backend import to_host
from geomstats_pns.geometry import sphere
from tests.samples import E1, E3, arcs, cities, close, cluster, equator, rotation, uniform, unit

both = pytest.mark.parametrize("kind", [TangentPCA, ExactPGA])


@pytest.mark.skipif(backend.USES_TORCH, reason="geomstats' TangentPCA fails on this backend")
def test_agrees_with_geomstats_at_the_same_base_point(geomstats_tangent_pca):
    points = cluster(80, 5, 0.3, thinnest=0.3)
    ours = TangentPCA(Hypersphere(4), 3).fit(points, base_point=points[0])
    theirs = geomstats_tangent_pca(Hypersphere(4), 3).fit(points, base_point=points[0])
    close(ours.explained_variance_, theirs.explained_variance_, 1e-10)
    close(abs(ours.transform(points)), abs(theirs.transform(points)), 1e-7)


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("base_point", [None, E3])
def test_tangent_pca_is_pca_of_the_logarithms(base_point, whiten):
    model = TangentPCA(n_components=1, whiten=whiten).fit(cities(), base_point=base_point)
    base = to_host(model.base_point_)
    logs = sphere.log(cities(), base)
    flat = decomposition.PCA(1, whiten=whiten, svd_solver="full").fit(logs)
    scores = model.transform(cities())
    close(scores, flat.transform(logs), 1e-12)
    close(model.inverse_transform(scores), sphere.exp(flat.inverse_transform(scores), base), 1e-12)
    close(model.explained_variance_ratio_, flat.explained_variance_ratio_, 1e-12)


@pytest.mark.parametrize("points", [cities(), uniform(3, 6), equator([0, 0.5, 1, 1.2])], ids=len)
def test_one_more_component_is_the_normal(points):
    width = points.shape[1]
    model = TangentPCA(n_components=width, whiten=True).fit(points)
    components = to_host(model.components_)
    close(components @ components.T, np.eye(width), 1e-14)
    close(abs(components[-1] @ to_host(model.base_point_)), 1, 1e-14)
    close(model.transform(points)[:, -1], 0, 0)
    close(model.explained_variance_[-1], 0, 0)
    close(model.inverse_transform(model.transform(points)), points, 1e-12)


def test_the_antipode_of_the_base_point_is_refused_and_its_neighbour_is_exact():
    with pytest.raises(ValueError, match="Row 2 of X is the antipode"):
        TangentPCA().fit(equator([0, 1, np.pi]), base_point=E1)
    points = equator([0, 1, np.pi - 1e-7])
    model = TangentPCA(n_components=1).fit(points, base_point=E1)
    close(np.diff(model.transform(points)[:, 0]), [1, np.pi - 1 - 1e-7], 1e-14)
    with pytest.raises(ValueError, match="Row 0 of X is the antipode"):
        model.transform([-E1])


@both
@pytest.mark.parametrize("base_point", [[1, 0], [0, 0, 0], [np.nan, 0, 1]])
def test_a_bad_base_point_is_named(kind, base_point):
    with pytest.raises(ValueError, match="base_point"):
        kind().fit(cities(), base_point=base_point)


@both
@pytest.mark.parametrize(
    "points",
    [
        arcs(50, 6),
        uniform(5, 10),
        cluster(50, 4, 1e-6),
        np.repeat(uniform(1, 4), 3, axis=0),
        uniform(9, 2),
    ],
    ids=["arcs", "few rows", "tiny", "all equal", "circle"],
)
def test_all_components_give_the_points_back(kind, points):
    model = kind().fit(points)
    close(model.inverse_transform(model.transform(points)), points, 1e-12)
    close(model.base_point_, FrechetMean().fit(points).estimate_, 1e-14)
    assert "component" in str(model.summary())


@both
def test_each_score_grows_along_its_component(kind):
    model = kind().fit(arcs(50, 5))
    steps = model.inverse_transform(1e-6 * np.eye(4)) - to_host(model.base_point_)
    close(steps / 1e-6, model.components_, 1e-4)


def test_whitened_samples_have_the_spread_of_the_data():
    points = cluster(300, 4, thinnest=0.3)
    plain, whitened = (TangentPCA(whiten=flag).fit(points).sample(9, 0) for flag in (False, True))
    close(whitened, plain, 1e-12)


@pytest.mark.parametrize(
    "points", [cities(), arcs(60, 5), uniform(40, 4), uniform(200, 3)], ids=len
)
def test_each_exact_direction_is_the_best_given_the_earlier_ones(points):
    model = ExactPGA().fit(points)
    spanned = to_host(model.base_point_)[None]
    for found in to_host(model.components_)[:-1]:

        def cost(vector, spanned=spanned):
            larger = np.vstack([spanned, unit(vector - spanned.T @ (spanned @ vector))])
            return np.mean(np.arccos(np.minimum(np.linalg.norm(points @ larger.T, axis=1), 1)) ** 2)

        lowest = min(minimize(cost, start).fun for start in uniform(8, len(found)))
        assert cost(found) <= lowest + 1e-12
        spanned = np.vstack([spanned, found])


def test_exact_pga_scores_are_nested_and_ignore_rotation():
    points = arcs(60, 6)
    scores = ExactPGA().fit_transform(points)
    close(ExactPGA(n_components=2).fit_transform(points @ rotation(6, 0)), scores[:, :2], 1e-6)


def test_exact_pga_says_when_it_did_not_converge():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        ExactPGA(max_iter=1).fit(cities())


@pytest.mark.parametrize("shape", [(600, 3000), (1000, 600)])
def test_exact_pga_converges_on_a_flat_spectrum(shape):
    assert ExactPGA(n_components=20).fit(uniform(*shape)).n_iter_ < 100
