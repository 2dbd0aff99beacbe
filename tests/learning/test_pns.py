"""PNS as geometry: references, invariances and awkward inputs."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import PNS, backend
from geomstats_pns.backend import to_host
from geomstats_pns.util import circle
from tests.samples import (
    E3,
    arcs,
    cities,
    close,
    cluster,
    equator,
    make_nested_spheres,
    rotation,
    uniform,
    unit,
)

seeds = st.integers(0, 10_000)
rules = st.sampled_from(["auto", "bic", "small", "great"])


@st.composite
def samples(draw):
    n_rows, width, seed = draw(st.integers(20, 80)), draw(st.integers(3, 7)), draw(seeds)
    return draw(st.sampled_from([arcs, cluster, uniform]))(n_rows, width, seed=seed)


def round_trip(model, points):
    return model.inverse_transform(model.transform(points))


# From R shapes 1.2.8: percentages, and the mean squared residual of the first level.
@pytest.mark.parametrize(
    ("name", "subsphere", "percent", "residual"),
    [
        ("cities", "small", [93.646, 6.354], 0.123042266111931),
        ("cities", "great", [88.235, 11.765], 0.186508924397146),
        ("iris", "small", [97.354, 1.911, 0.736], 0.000360781037267326),
        ("iris", "great", [96.507, 2.69, 0.803], 0.000363587644302218),
    ],
)
def test_agrees_with_r_shapes(name, subsphere, percent, residual):
    points = cities() if name == "cities" else unit(load_iris().data)
    model = PNS(subsphere=subsphere).fit(points)
    close(100 * model.score_variance_ratio_, percent, 0.002)
    assert model.levels_["residual"][0] ** 2 == pytest.approx(residual, rel=1e-6)


@given(samples(), rules)
def test_all_components_give_the_points_back(points, subsphere):
    close(round_trip(PNS(subsphere=subsphere).fit(points), points), points, 1e-12)


@given(samples(), rules, seeds)
def test_scores_ignore_rotation_reflection_and_row_order(points, subsphere, seed):
    order = np.random.default_rng(seed).permutation(len(points))
    moved = points[order] @ rotation(points.shape[1], seed)
    model = PNS(subsphere=subsphere)
    close(model.fit_transform(moved), model.fit_transform(points)[order], 1e-6)


@given(samples(), rules)
def test_scores_are_nested(points, subsphere):
    scores = PNS(subsphere=subsphere).fit_transform(points)
    for count in range(1, scores.shape[1]):
        close(PNS(None, count, subsphere=subsphere).fit_transform(points), scores[:, :count], 1e-13)


@given(st.lists(st.floats(0.6, 1.4), min_size=1, max_size=3), seeds)
def test_planted_spheres_are_recovered(radii, seed):
    noise = [1e-2, 1e-3, 1e-4][: len(radii)]
    points = make_nested_spheres(2000, radii, noise=noise, arc=5, random_state=seed)
    close(PNS(subsphere="small").fit(points).radii_, radii, 0.03)


@given(samples(), rules)
def test_attributes_describe_the_scores(points, subsphere):
    model = PNS(subsphere=subsphere).fit(points)
    scores, basis = model.transform(points), to_host(model.basis_)
    close(model.explained_variance_, (scores**2).mean(0), 1e-13)
    close(model.explained_variance_ratio_.sum(), 1, 1e-13)
    close(basis.T @ basis, np.eye(len(basis)), 1e-13)
    close(model.inverse_transform(0 * scores[:1])[0], model.mean_, 1e-14)
    is_small = np.append(False, model.levels_["subsphere"][::-1] == "small")
    close(scores.mean(0)[is_small], 0, 1e-13)
    assert ((scores**3).mean(0)[~is_small] > 0).all()
    assert ((model.radii_ > 0) & (model.radii_ <= np.pi / 2)).all()


def test_round_trip_in_many_rotations():
    points = arcs(60, 8)
    for seed in range(20):
        turned = points @ rotation(8, seed)
        close(round_trip(PNS().fit(turned), turned), turned, 1e-12)


def test_uniform_points_get_the_lowest_residual_in_every_rotation():
    points = uniform(100, 3, seed=3)

    def cost(axis):
        return np.arccos(np.clip(points @ unit(axis), -1, 1)).var()

    starts = sorted(uniform(1000, 3, seed=9), key=cost)[:30]
    lowest = min(minimize(cost, start, method="Nelder-Mead", tol=1e-8).fun for start in starts)
    for seed in range(20):
        model = PNS(subsphere="small").fit(points @ rotation(3, seed))
        close(model.explained_variance_[1], lowest, 1e-10)


@pytest.mark.parametrize("subsphere", ["auto", "small", "great"])
@pytest.mark.parametrize(
    "points",
    [
        np.vstack([cities(), E3, -E3]),
        np.vstack([circle(E3, 0.7, 31).T[1:], E3]),
        np.vstack([equator(np.linspace(0, 4, 30)), -E3]),
        np.eye(4)[[0, 0, 0, 0, 1, 1, 1, 2, 2, 3]],
        np.vstack([np.eye(3), -np.eye(3)]),
    ],
    ids=["rows at poles", "row on the axis", "axis at a pole", "one-hot", "octahedron"],
)
def test_poles_are_not_special(points, subsphere):
    model = PNS(subsphere=subsphere).fit(points)
    close(round_trip(model, points), points, 1e-12)
    turned = PNS(subsphere=subsphere).fit(points @ rotation(points.shape[1], 1))
    close(turned.levels_["residual"][0], model.levels_["residual"][0], 1e-7)


@pytest.mark.parametrize("n_rows", [5, 50])
@pytest.mark.parametrize("radius", [np.pi / 2, 0.7, 1e-5])
def test_points_on_a_circle_are_fitted_exactly(radius, n_rows):
    points = make_nested_spheres(n_rows, [radius], noise=0, random_state=0)
    model = PNS().fit(points)
    close(model.radii_, [radius], 1e-12)
    close(model.transform(points)[:, 1], 0, 1e-14)


@pytest.mark.parametrize("subsphere", ["auto", "sequential", "bic", "small", "great"])
@pytest.mark.parametrize(
    "points",
    [
        np.pad(cities(), [(0, 0), (0, 3)]) @ rotation(6, 0),
        uniform(5, 10),
        uniform(2, 4),
        np.repeat(uniform(1, 4), 6, axis=0),
        np.repeat(uniform(3, 5), 7, axis=0),
        np.array([E3, -E3]),
    ],
    ids=["rank 3 of 6", "few rows", "two rows", "all equal", "duplicates", "antipodes"],
)
def test_low_rank_needs_no_user_action(points, subsphere):
    model = PNS(subsphere=subsphere).fit(points)
    assert model.n_components_ == min(points.shape) - 1
    close(round_trip(model, points), points, 1e-12)
    assert np.isfinite(to_host(model.explained_variance_ratio_)).all()
    assert "S^" in str(model.summary())


def test_padding_with_empty_directions_changes_nothing():
    padded = np.pad(cities(), [(0, 0), (0, 3)]) @ rotation(6, 0)
    close(PNS(None, 2).fit_transform(padded), PNS().fit_transform(cities()), 1e-7)


def test_an_explicit_count_is_honoured_with_few_rows():
    others = uniform(4, 10, seed=1)
    close(round_trip(PNS(n_components=9).fit(uniform(3, 10)), others), others, 1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rank_tells_rounding_from_a_thin_direction(dtype):
    thin = 1.6e-6 * np.random.default_rng(0).standard_normal((50, 1))
    points = unit(np.hstack([cities(), thin, np.zeros((50, 2))])) @ rotation(6, 0)
    status = PNS().fit(points.astype(dtype)).levels_["status"]
    assert list(status) == ["outside the span"] * 2 + ["converged"] * 2


@pytest.mark.parametrize("subsphere", ["auto", "small", "great"])
@pytest.mark.parametrize("width", [1e-6, 1e-9])
def test_a_tiny_cluster_is_a_scaled_copy_of_a_small_one(subsphere, width):
    tiny, small = (cluster(200, 5, spread, thinnest=0.3) for spread in (width, 1e-4))
    model = PNS(subsphere=subsphere).fit(tiny)
    close(round_trip(model, tiny), tiny, 1e-14)
    close(model.transform(tiny) / width, PNS(subsphere=subsphere).fit_transform(small) / 1e-4, 2e-3)


def test_opposite_points_of_a_circle_score_a_right_angle():
    close(np.sort(PNS().fit_transform([[0, 1], [0, -1]]).ravel()), [-np.pi / 2, np.pi / 2], 1e-15)


def test_a_fit_that_runs_out_of_iterations_says_so():
    with pytest.warns(ConvergenceWarning, match=r"S\^4.*Raise max_iter") as caught:
        model = PNS(max_iter=1).fit(uniform(50, 5))
    assert [warning.filename for warning in caught] == [__file__]
    assert (model.levels_["status"] == "not converged").all()
    close(round_trip(model, uniform(9, 5)), uniform(9, 5), 1e-12)


def test_a_share_keeps_the_fewest_components_that_reach_it():
    points = arcs(200, 7)
    reached = to_host(PNS().fit(points).explained_variance_ratio_).cumsum()
    assert PNS(n_components=reached[1] + 1e-6).fit(points).n_components_ == 3
    assert PNS(n_components=reached[1] - 1e-6).fit(points).n_components_ == 2


def test_errors_scores_and_summary_agree():
    points = arcs(100, 5)
    model = PNS(n_components=2).fit(points)
    errors = np.arccos((round_trip(model, points) * points).sum(1))
    close(model.reconstruction_error(points), errors, 1e-10)
    assert model.score(points) == pytest.approx(-np.mean(errors**2))
    for text in (str(model.summary()), model.summary()._repr_html_()):
        assert f"{np.sqrt(np.mean(errors**2)):.4g}" in text
        assert f"{float(model.explained_variance_ratio_[0]):.2%}" in text


def test_samples_have_the_fitted_variances():
    model = PNS(n_components=2).fit(make_nested_spheres(300, [0.9, 1.3], arc=2, random_state=0))
    drawn = model.sample(20_000, random_state=0)
    close(drawn, model.sample(20_000, random_state=0), 0)
    close(to_host(model.transform(drawn)).var(0) / to_host(model.explained_variance_), 1, 0.03)


def test_the_other_backend_agrees(tmp_path, torch):
    fits = "[PNS().fit_transform(x) for x in (cities(), arcs(300, 12), uniform(200, 6))]"
    script = (
        "import sys, numpy; from geomstats_pns import PNS; from tests.samples import *; "
        f"numpy.savez(sys.argv[1], *{fits})"
    )
    other = os.environ | {"GEOMSTATS_BACKEND": "numpy" if backend.USES_TORCH else "pytorch"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "scores.npz"], env=other, check=True)
    with np.load(tmp_path / "scores.npz") as stored:
        for points, theirs in zip(
            [cities(), arcs(300, 12), uniform(200, 6)], stored.values(), strict=True
        ):
            close(PNS().fit_transform(points), theirs, 1e-6)
