"""Great or small."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import KFold, cross_val_score

from geomstats_pns import PNS, TangentPCA
from geomstats_pns.util import make_nested_spheres
from tests.samples import arcs, cities, close, cluster


def error_over_tangent_pca(points):
    folds = KFold(4, shuffle=True, random_state=0)
    ours, theirs = (cross_val_score(kind(None, 1), points, cv=folds) for kind in (PNS, TangentPCA))
    return ours.mean() / theirs.mean()


@pytest.mark.parametrize("thinnest", [1.0, 0.7])
@pytest.mark.parametrize(
    "shape", [(100, 3), (30, 24), (100, 10), (300, 25), (2000, 10), (20_000, 17)]
)
def test_the_default_does_no_harm_on_round_clusters(shape, thinnest):
    assert error_over_tangent_pca(cluster(*shape, thinnest=thinnest)) <= 1.07


def test_the_default_keeps_the_gain_on_curved_data():
    assert error_over_tangent_pca(cities()) <= 0.75
    assert error_over_tangent_pca(arcs(40, 10)) <= 0.5


@pytest.mark.parametrize("subsphere", ["auto", "sequential", "bic"])
def test_rules_find_the_planted_kinds(subsphere):
    points = make_nested_spheres(200, [0.7, np.pi / 2], noise=[0.03, 0.003], random_state=1)
    assert list(PNS(subsphere=subsphere).fit(points).levels_["subsphere"]) == ["great", "small"]


def test_the_likelihood_ratio_compares_the_two_best_fits():
    small, great = (PNS(subsphere=kind).fit(cities()).levels_ for kind in ("small", "great"))
    statistic = 50 * np.log(great["residual"][0] ** 2 / small["residual"][0] ** 2)
    levels = PNS(subsphere="bic").fit(cities()).levels_
    assert levels["p_likelihood_ratio"][0] == pytest.approx(stats.chi2(1).sf(statistic), rel=1e-6)
    assert levels[["p_hole", "p_isotropy"]].isna().all(axis=None)
    assert small["p_likelihood_ratio"].isna().all()


def test_alpha_is_the_level_of_the_tests():
    assert PNS(alpha=1e-9).fit(cities()).levels_["subsphere"][0] == "great"


def test_sequential_stops_testing_once_the_data_are_isotropic():
    levels = PNS(subsphere="sequential").fit(cluster(300, 6)).levels_
    assert levels["p_likelihood_ratio"][0] < 0.05 < levels["p_isotropy"][0]
    assert levels["p_likelihood_ratio"][1:].isna().all()
    assert (levels["subsphere"] == "great").all()


def test_sequential_is_repeatable():
    first, second = (PNS(subsphere="sequential").fit(cluster(40, 4)).levels_ for _ in range(2))
    assert first.equals(second)


def test_a_list_runs_from_the_top_down():
    model = PNS(subsphere=["great", "great", "small"]).fit(arcs(100, 5))
    assert list(model.levels_["dimension"]) == [4, 3, 2]
    assert list(model.levels_["subsphere"]) == ["great", "great", "small"]
    close(model.radii_[1:], np.pi / 2, 0)
    close(model.levels_["radius"].to_numpy()[::-1], model.radii_, 0)
    assert model.radii_[0] < 1.5
