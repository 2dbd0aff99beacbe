"""Great or small."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import KFold, cross_val_score

from geomstats_pns import PNS, TangentPCA
from tests.samples import arcs, cities, close, cluster, make_nested_spheres, uniform, unit

pytestmark = pytest.mark.filterwarnings("ignore::geomstats_pns.OutlierWarning")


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


SHELLS = {
    "counts": lambda rng, width: np.sqrt(rng.multinomial(width, np.ones(width) / width, 1000)),
    "cube": lambda rng, width: 1 + rng.random((1000, width)),
    "wide": lambda rng, width: cluster(2000, width, spread=0.4),
}


@pytest.mark.parametrize("width", [10, 30])
@pytest.mark.parametrize("kind", SHELLS)
def test_the_default_takes_no_ring_around_a_hollow_cluster(kind, width, rng):
    assert error_over_tangent_pca(unit(SHELLS[kind](rng, width))) <= 1.07


def test_a_ring_that_is_refused_shows_its_error_ratio(rng):
    shuffles = rng.permuted(np.tile(np.linspace(1, 2, 30), (1000, 1)), axis=1)
    top = PNS().fit(unit(shuffles + 0.01 * rng.normal(size=shuffles.shape))).levels_.iloc[0]
    assert top["subsphere"] == "great"
    assert top["p_hole"] < 1e-6
    assert top["error_ratio"] == pytest.approx(1.55, abs=0.1)


@pytest.mark.parametrize("shape", [(20, 60), (50, 200), (60, 50)])
def test_many_levels_do_not_add_up_to_a_false_ring(shape):
    n_rows, width = shape
    for seed in range(5):
        points = cluster(n_rows + 300, width, spread=0.5 / width**0.5, seed=seed)
        train, test = points[:n_rows], points[n_rows:]
        ours, theirs = (kind(None, 1).fit(train).score(test) for kind in (PNS, TangentPCA))
        assert ours / theirs <= 1.07


def from_tangent(vectors):
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.column_stack([np.cos(lengths), np.sinc(lengths / np.pi) * vectors])


def share_small(draw, n_runs):
    return np.mean([float(PNS().fit(draw()).radii_[-1]) < np.pi / 2 for _ in range(n_runs)])


def band(rng, n_rows, dim, noise=np.ones_like):
    along = rng.normal(size=(n_rows, dim - 1))
    off = 0.05 * noise(along[:, 0]) * rng.normal(size=n_rows)
    return np.column_stack([from_tangent(0.4 * along) * np.cos(off)[:, None], np.sin(off)])


@pytest.mark.parametrize(("n_rows", "dim"), [(10, 2), (15, 5)])
def test_few_rows_on_a_great_sphere_are_seldom_called_small(n_rows, dim, rng):
    assert share_small(lambda: band(rng, n_rows, dim), 250) <= 0.08


def test_noisy_ends_seldom_bend_a_great_circle(rng):
    assert share_small(lambda: band(rng, 200, 2, np.abs), 100) <= 0.2


@pytest.mark.parametrize(("n_rows", "n_far"), [(15, 1), (200, 1), (50, 4)])
def test_outliers_do_not_bend_a_cluster(n_rows, n_far, rng):
    def draw():
        near = rng.normal(size=(n_rows, 2)) * [0.1, 0.06]
        return from_tangent(np.vstack([near, unit(rng.normal(size=(n_far, 2)))]))

    assert share_small(draw, 40) <= 0.15


@pytest.mark.parametrize("thinnest", [1.0, 0.5])
def test_a_filled_disc_is_no_ring(thinnest, rng):
    def draw():
        disc = unit(rng.normal(size=(200, 2))) * np.sqrt(rng.random((200, 1)))
        return from_tangent(0.5 * disc * [1, thinnest])

    assert share_small(draw, 40) <= 0.1


@pytest.mark.parametrize("holder", ["array", "dask"])
def test_a_far_row_has_no_say_in_the_choice_but_counts_in_the_fit(holder):
    near = make_nested_spheres(100, [0.1, np.pi / 2], noise=[0.005, 0.001], random_state=0)
    points = given = np.vstack([near, unit(near.mean(0) + 0.7 * uniform(1, 4))])
    if holder == "dask":
        given = pytest.importorskip("dask.array").from_array(points, (50, 4))
    model, clean = PNS().fit(given), PNS().fit(near).levels_
    forced = PNS(subsphere=["great", "small"]).fit(points)
    np.testing.assert_allclose(model.levels_["p_hole"], clean["p_hole"], rtol=1e-3)
    close(model.transform(points), forced.transform(points), 1e-6)


@pytest.mark.parametrize("scale", [1e-3, 1e-8])
def test_the_evidence_does_not_depend_on_the_size_of_a_tight_arc(scale, rng):
    turns = rng.uniform(-2, 2, 30)
    arc = np.column_stack([np.cos(turns), np.sin(turns)]) + 0.15 * rng.normal(size=(30, 2))
    found, expected = (PNS().fit(from_tangent(size * arc)).levels_ for size in (scale, 1e-4))
    tests = ["p_likelihood_ratio", "p_hole", "p_isotropy"]
    assert found["subsphere"][0] == "small"
    np.testing.assert_allclose(found[tests], expected[tests], rtol=1e-2)


def test_copies_of_rows_are_no_evidence():
    points = cluster(30, 24)
    once, often = (PNS().fit(np.tile(points, (count, 1))).levels_ for count in (1, 5))
    assert list(often["subsphere"]) == list(once["subsphere"])
    np.testing.assert_allclose(often["p_likelihood_ratio"], once["p_likelihood_ratio"], rtol=1e-4)


def test_the_default_keeps_the_gain_on_curved_data():
    assert error_over_tangent_pca(cities()) <= 0.75
    assert error_over_tangent_pca(arcs(40, 10)) <= 0.5


@pytest.mark.parametrize("subsphere", ["auto", "sequential", "bic"])
def test_rules_find_the_planted_kinds(subsphere):
    points = make_nested_spheres(200, [0.7, np.pi / 2], noise=[0.03, 0.003], random_state=1)
    assert list(PNS(subsphere=subsphere).fit(points).levels_["subsphere"]) == ["great", "small"]


@pytest.mark.parametrize("radii", [[0.7, 0.7], [0.5, 0.5, 0.5], [1.2, 1.0, 0.8, 0.6]])
def test_the_default_finds_every_sphere_around_a_full_circle(radii):
    noise = np.geomspace(0.05, 0.001, len(radii)) * np.sin(radii).prod()
    points = make_nested_spheres(2000, radii, noise=noise, arc=2 * np.pi, random_state=1)
    close(PNS().fit(points).radii_, radii, 0.03)


@pytest.mark.parametrize(("dim", "spread"), [(3, 0.2), (4, 0.3)])
def test_the_default_finds_a_small_sphere_that_the_data_spread_widely_on(dim, spread):
    radii, noise = [*(dim - 1) * [1.0], 0.8], [*np.linspace(spread, 0.8 * spread, dim - 1), 0.003]
    points = make_nested_spheres(1000, radii, noise=noise, arc=2 * np.pi, random_state=0)
    model = PNS(n_components=dim).fit(points)
    close(model.radii_[-1], 0.8, 0.01)
    assert -model.score(points) < 0.004**2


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


@pytest.mark.parametrize("seed", range(4))
def test_the_starts_for_many_diffuse_rows_do_not_depend_on_their_order(seed, rng):
    points = uniform(6000, 3, seed)
    first, second = (
        PNS(subsphere="small").fit(rows).transform(points)
        for rows in (points, rng.permutation(points))
    )
    close(first, second, 1e-4)


def test_a_list_runs_from_the_top_down():
    model = PNS(subsphere=["great", "great", "small"]).fit(arcs(100, 5))
    assert list(model.levels_["dimension"]) == [4, 3, 2]
    assert list(model.levels_["subsphere"]) == ["great", "great", "small"]
    close(model.radii_[1:], np.pi / 2, 0)
    close(model.levels_["radius"].to_numpy()[::-1], model.radii_, 0)
    assert model.radii_[0] < 1.5
