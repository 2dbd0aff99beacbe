"""What a sample weight means, in every estimator that takes one."""

import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from geomstats_pns import (
    PCA,
    PNS,
    AxisToSphere,
    ExactPGA,
    ExtrinsicPNS,
    FrechetMean,
    IntrinsicPNS,
    ShapeToSphere,
    TangentPCA,
    TorusPCA,
    TorusToSphere,
)
from tests.samples import E3, arcs, close, cluster, uniform

_RNG = np.random.default_rng(0)
ARCS, WIDE = arcs(40, 5), cluster(40, 300, 0.02, thinnest=0.1)
SHAPES = _RNG.normal(size=(5, 3)) + 0.1 * _RNG.normal(size=(40, 5, 3))
ANGLES = _RNG.uniform(-1, 1, (40, 1)) * [2, 1, -0.5] + 0.1 * _RNG.normal(size=(40, 3))
GAPS = SHAPES.copy()
GAPS[::4, 2] = np.nan
COUNTS = _RNG.multinomial(60, np.ones(40) / 40)
CASES = {
    "small": (PNS(None, 3, subsphere="small"), ARCS),
    "great": (PNS(None, 3, subsphere="great"), ARCS),
    "diffuse": (PNS(subsphere="small"), uniform(40, 3)),
    "circle": (PNS(), uniform(40, 2)),
    "wide": (PNS(None, 3, subsphere="great", pca_dim=5), WIDE),
    "sparse": (PNS(None, 3, subsphere="small"), sparse.csr_array(ARCS)),
    "shapes": (PNS(PreShapeSpace(5, 3), 3, subsphere="great"), SHAPES),
    "intrinsic": (IntrinsicPNS(2, subsphere="small"), ARCS),
    "extrinsic": (ExtrinsicPNS(3, subsphere="small"), ARCS),
    "pga": (ExactPGA(None, 3), ARCS),
    "tangent": (TangentPCA(None, 3), ARCS),
    "tangent shapes": (TangentPCA(PreShapeSpace(5, 3), 3), SHAPES),
    "tangent axes": (TangentPCA(AxisToSphere(), 2), cluster(40, 3, 0.4) * (-1) ** COUNTS[:, None]),
    "pca": (PCA(3), ARCS + 100),
    "wide pca": (PCA(3), WIDE),
    "iterative pca": (PCA(3, svd_solver="iterative", tol=0), sparse.csr_array(WIDE)),
    "torus": (TorusPCA(2, method="sphere", subsphere="small"), ANGLES),
    "wrapped": (TorusPCA(2, method="wrapped"), ANGLES),
    "procrustes": (ShapeToSphere(), SHAPES),
    "angles to sphere": (TorusToSphere(subsphere="small"), ANGLES),
    "gaps": (TangentPCA(ShapeToSphere(missing="estimate"), 3), GAPS),
    "mean of gaps": (FrechetMean(ShapeToSphere(missing="estimate")), GAPS),
    "mean": (FrechetMean(), ARCS),
    "mean shape": (FrechetMean(PreShapeSpace(5, 3)), SHAPES),
    "mean angles": (FrechetMean(TorusToSphere()), ANGLES),
}


def results(model, X):
    if isinstance(model, FrechetMean):
        return [model.estimate_, model.variance_]
    return [model.transform(X), getattr(model, "explained_variance_ratio_", 0)]


def assert_same(first, second, X):
    for found, expected in zip(results(first, X), results(second, X), strict=True):
        close(found, expected, 1e-6)


@pytest.mark.parametrize("name", CASES)
def test_counts_are_repeated_rows_on_any_scale(name):
    model, X = CASES[name]
    repeated = clone(model).fit(X[np.repeat(np.arange(40), COUNTS)])
    for scale in (1, 1e-200, 1e200):
        assert_same(clone(model).fit(X, sample_weight=scale * COUNTS), repeated, X)


@pytest.mark.parametrize("name", CASES)
def test_zero_leaves_a_row_out_under_the_default_rule_too(name):
    model, X = CASES[name]
    if hasattr(model, "subsphere"):
        model = clone(model).set_params(subsphere="auto")
    without = clone(model).fit(X[COUNTS > 0])
    assert_same(clone(model).fit(X, sample_weight=COUNTS > 0), without, X)


@pytest.mark.parametrize("held", [0, 2**25])
@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA, PCA])
def test_weights_follow_their_rows_into_dask_chunks(monkeypatch, kind, held):
    da = pytest.importorskip("dask.array")
    monkeypatch.setattr("geomstats_pns.fitting.rows.HELD_ENTRIES", held)
    weights, lazy = COUNTS * (np.arange(40) >= 10), da.from_array(ARCS, chunks=(10, 5))
    fits = [kind(n_components=2).fit(X, sample_weight=weights) for X in (lazy, ARCS)]
    assert_same(*fits, ARCS)


def test_a_few_heavy_rows_are_few_rows_of_evidence():
    points, weights = arcs(200, 3), np.where(np.arange(200) < 3, 1e4, 1)
    assert PNS().fit(points).levels_["subsphere"][0] == "small"
    assert PNS().fit(points, sample_weight=weights).levels_["subsphere"][0] == "great"


def test_variances_are_unbiased_for_the_effective_number_of_rows():
    expected = np.linalg.eigvalsh(np.cov(ARCS.T, aweights=COUNTS))[::-1]
    close(PCA().fit(ARCS, sample_weight=COUNTS).explained_variance_, expected, 1e-14)


def test_the_score_is_weighted_and_weights_are_routed():
    model, repeated = PNS(None, 1, subsphere="small"), np.repeat(ARCS, COUNTS, axis=0)
    expected = clone(model).fit(repeated).score(repeated)
    with config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        folds, params = [(np.arange(40), np.arange(40))], {"sample_weight": COUNTS}
        found = cross_validate(model, ARCS, cv=folds, params=params)
    assert found["test_score"][0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("model", [PNS(), TangentPCA(), PCA(), TorusPCA()], ids=repr)
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(39), "one weight per row"),
        (-np.eye(40)[7], "Row 7 of sample_weight is negative"),
        (np.full(40, np.nan), "Row 0 of sample_weight contains NaN"),
        (np.zeros(40), "are zero"),
        (np.eye(40)[3], "leaves 1 sample"),
    ],
)
def test_bad_weights_are_named(model, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(ARCS, sample_weight=weights)


def test_a_row_keeps_its_number_when_earlier_ones_have_no_weight():
    points = np.vstack([uniform(5, 3), -E3])
    with pytest.raises(ValueError, match="Row 5 of X is the antipode"):
        TangentPCA().fit(points, base_point=E3, sample_weight=[0, 0, 1, 1, 1, 1])
