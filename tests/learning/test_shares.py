import json
from pathlib import Path

import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse

from geomstats_pns import (
    PNS,
    CompositionToSphere,
    ExactPGA,
    FrechetMean,
    IntrinsicPNS,
    TorusPCA,
    TorusToSphere,
    load,
)
from geomstats_pns.backend import to_host
from geomstats_pns.plotting import plot_scores, plot_scree
from tests.export.models import angles, counts, points
from tests.samples import close

OLD = Path(__file__).parents[1] / "storage" / "version_1"


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def loose_shapes(ambient_dim):
    return normal(7, ambient_dim) * [1, 0.3, 0.3][:ambient_dim] + 0.4 * normal(40, 7, ambient_dim)


CASES = {
    "arc": (PNS(), points, None),
    "many": (IntrinsicPNS(), lambda: points(16), None),
    "diffuse": (PNS(), lambda: unit(normal(80, 12)), None),
    "wide": (PNS(n_components=12, pca_dim=4), lambda: unit(normal(30, 2100) + 0.3), None),
    "sparse": (PNS(), lambda: sparse.csr_array(unit(normal(40, 9).clip(0) + np.eye(1, 9))), None),
    "tight": (PNS(), lambda: unit(1 + 1e-7 * normal(40, 5)), None),
    "geodesics": (ExactPGA(), points, None),
    "planar": (PNS(PreShapeSpace(7, 2)), lambda: loose_shapes(2), PreShapeSpace(7, 2)),
    "solid": (ExactPGA(PreShapeSpace(7, 3)), lambda: loose_shapes(3), PreShapeSpace(7, 3)),
    "parts": (PNS(CompositionToSphere()), counts, CompositionToSphere()),
    "torus": (TorusPCA(method="sphere"), angles, TorusToSphere()),
    "wrapped": (TorusPCA(method="wrapped", unit="radians"), lambda: 2 * normal(60, 12), "torus"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_share_is_the_part_of_the_frechet_variance_that_a_component_removes(name):
    model, make_rows, space = CASES[name]
    rows = make_rows()
    model.fit(rows)
    variance = model.variance_ if space == "torus" else FrechetMean(space).fit(rows).variance_
    record, scores, squares = model._record, model.transform(rows), [variance]
    flat = rows if sparse.issparse(rows) else rows.reshape(len(rows), -1)
    for count in range(1, model.n_components_ + 1):
        kept = scores * (np.arange(model.n_components_) < count)
        squares.append(np.mean(record.errors(flat, kept) ** 2))
    close(
        record.variances.errors[: len(squares) - 1] ** 2 / variance,
        np.divide(squares[1:], variance),
        1e-7,
    )
    close(model.explained_variance_ratio_, -np.diff(squares) / variance, 2e-4)


def test_a_ring_in_a_round_cluster_has_a_large_score_and_a_small_share():
    rows = unit(np.eye(1, 8) + 0.1 * normal(300, 8))
    model = PNS(subsphere="small").fit(rows)
    assert model.score_variance_ratio_[0] > 2 * model.explained_variance_ratio_[0]


def test_a_share_is_negative_where_the_mean_alone_does_better():
    ring = PNS(subsphere="small").fit(unit(np.eye(1, 30) + 0.05 * normal(400, 30)))
    assert ring.explained_variance_ratio_[0] < 0
    assert "The first is negative" in repr(ring.summary()).replace("\n", " ")
    assert plot_scree(ring).get_ylim()[0] < ring.explained_variance_ratio_[0]


@pytest.mark.parametrize("kind", [PNS, ExactPGA, TorusPCA])
def test_a_share_as_the_count_keeps_the_fewest_components_that_remove_it(kind):
    rows = 0.4 * normal(100, 14) if kind is TorusPCA else unit(normal(100, 14) + 1)
    variance = FrechetMean(TorusToSphere() if kind is TorusPCA else None).fit(rows).variance_
    model = kind(n_components=0.9).fit(rows)
    fewer = kind(n_components=model.n_components_ - 1).fit(rows)
    assert -model.score(rows) <= 0.1 * variance < -fewer.score(rows)


@pytest.mark.parametrize("name", ["pns_two", "intrinsic", "pga"])
def test_a_file_of_format_1_has_no_share_and_says_why(name):
    model = load(OLD / f"{name}.npz")
    assert np.isnan(to_host(model.explained_variance_ratio_)).all()
    assert "lacks the Fréchet variance" in repr(model.summary()).replace("\n", " ")
    assert plot_scree(model).get_ylabel() == "Share of score variance"
    rows = json.loads((OLD / f"{name}.json").read_text())["rows"]
    assert "%" not in plot_scores(model, rows).get_xlabel()


def test_torus_pca_of_format_1_held_its_variance_and_so_has_its_shares():
    model = load(OLD / "torus_pca.npz")
    close(
        to_host(model.explained_variance_ratio_).cumsum(), 1 - model.residual_variance_ratio_, 1e-15
    )
