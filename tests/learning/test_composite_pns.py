import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.positive_reals import PositiveReals
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.spd_matrices import SPDMatrices
from sklearn.base import clone
from sklearn.decomposition import PCA

from geomstats_pns import PNS, CompositePNS, FrechetMean, ShapeToSphere, TangentPCA, compare
from geomstats_pns.backend import to_host
from tests.products import SKELETAL, SPOKES, skeletal_models, turning_spokes
from tests.samples import close
from tests.spaces.test_shapes import posed, specimens


def test_it_is_pca_of_the_weighted_scores_of_each_factor():
    rows, weights = skeletal_models(), [3, [1, 2, 3, 4, 5, 6], 0.5, 1, 2, 1]
    skeleton, spokes, lengths, circle, place, wide = np.split(rows, [10, 28, 34, 36, 38], axis=1)
    fits = [PNS(SKELETAL[0]).fit(skeleton)]
    fits += [PNS().fit(each) for each in [*np.split(spokes, 6, axis=1), circle, wide]]
    parts = [skeleton, *np.split(spokes, 6, axis=1), circle, wide]
    scaled = zip([3, 1, 2, 3, 4, 5, 6, 1, 1], fits, parts, strict=True)
    joined = np.hstack(
        [*(w * fit.transform(x) for w, fit, x in scaled), np.log(lengths) / 2, 2 * place]
    )
    model = CompositePNS(SKELETAL, 3, block_weights=weights).fit(rows)
    close(abs(model.transform(rows)), abs(PCA(3).fit_transform(joined)), 1e-5)
    close(model.score_variance_ratio_, PCA(3).fit(joined).explained_variance_ratio_, 1e-6)
    for fit, basis, radii in zip(fits, model.bases_, model.radii_, strict=True):
        close(basis[:, :2], fit.basis_[:, :2], 1e-5)
        close(radii, fit.radii_, 1e-5)


@pytest.mark.parametrize("n_rows", [3, 60])
@pytest.mark.parametrize("kind", [CompositePNS, TangentPCA])
def test_all_components_give_back_new_rows(kind, n_rows):
    rows = skeletal_models()
    model = kind(SKELETAL, 31).fit(rows[:n_rows])
    back = model.inverse_transform(model.transform(rows))
    close(back[:, 10:], rows[:, 10:], 1e-10)
    close(ShapeToSphere(2).fit(rows[:, :10]).distance(back[:, :10], rows[:, :10]), 0, 1e-10)
    assert kind(SKELETAL).fit(rows[:n_rows]).reconstruction_error(rows[:n_rows]).max() < 1e-10


def test_it_finds_the_axis_that_spokes_turn_about_and_beats_tangent_coordinates():
    train, test = np.split(turning_spokes(200), 2)
    model = CompositePNS(SPOKES, 1).fit(train)
    assert min(abs(float(basis[2, 2])) for basis in model.bases_) > 0.999
    assert model.score(test) / TangentPCA(SPOKES, 1).fit(train).score(test) < 0.1


def test_shapes_in_a_product_of_geomstats_ignore_their_pose():
    pairs = specimens(40, 5, 2).reshape(20, 2, 5, 2)
    space = NFoldManifold(PreShapeSpace(5, 2), 2)
    alone = [FrechetMean(PreShapeSpace(5, 2)).fit(each).variance_ for each in pairs.swapaxes(0, 1)]
    assert FrechetMean(space).fit(pairs).variance_ == pytest.approx(sum(alone))
    turned = posed(pairs.reshape(40, 5, 2), 1).reshape(pairs.shape)
    close(*(CompositePNS(space, 2).fit_transform(each) for each in (pairs, turned)), 1e-5)


def test_compare_lists_it_beside_tangent_pca():
    assert compare(turning_spokes(), SPOKES, 1, cv=2).winners == {1: "Composite PNS"}
    table = compare(skeletal_models(), SKELETAL, 2, cv=2).table
    assert {"Tangent PCA", "Composite PNS"} <= set(table["method"])


def test_shares_are_of_the_frechet_variance_that_each_component_removes():
    rows = skeletal_models()
    model, variance = CompositePNS(SKELETAL).fit(rows), FrechetMean(SKELETAL).fit(rows).variance_
    left = [-CompositePNS(SKELETAL, count).fit(rows).score(rows) for count in (1, 2, 14)]
    close(
        to_host(model.explained_variance_ratio_).cumsum()[[0, 1, 13]],
        1 - np.divide(left, variance),
        1e-3,
    )
    kept = CompositePNS(SKELETAL, 0.99).fit(rows)
    assert 1 + kept.score(rows) / variance > 0.989 > sum(kept.explained_variance_ratio_[:-1]) - 1e-3


def test_errors_are_distances_in_the_scaled_metric_of_geomstats():
    spokes, scales = turning_spokes(), np.arange(1.0, 7)
    space = NFoldManifold(Hypersphere(2), 6, equip=False).equip_with_metric(
        NFoldMetric, scales=scales
    )
    model = CompositePNS(space, 1).fit(spokes)
    back = model.inverse_transform(model.transform(spokes))
    angles = np.arccos((back * spokes).sum(-1))
    close(model.reconstruction_error(spokes) ** 2, angles**2 @ scales, 1e-9)
    close(
        CompositePNS(SPOKES, 1, block_weights=scales**0.5).fit_transform(spokes),
        model.transform(spokes),
        1e-12,
    )


def test_points_keep_the_shape_of_their_space():
    spokes = turning_spokes()
    expected = CompositePNS(SPOKES, 2).fit_transform(spokes)
    for space, rows in [
        (ProductManifold([Hypersphere(2)] * 6), spokes),
        (ProductManifold([Hypersphere(2)] * 6, point_ndim=1), spokes.reshape(-1, 18)),
        ([SPOKES], pd.DataFrame(spokes.reshape(-1, 18)).add_prefix("x")),
    ]:
        model = clone(CompositePNS(space, 2)).fit(rows)
        close(model.transform(rows), expected, 1e-12)
        assert model.inverse_transform(expected).shape == rows.shape
        assert model.mean_.shape == model.sample(2, 0).shape[1:] == rows.shape[1:]


def test_a_weight_counts_as_copies_of_its_row(rng):
    rows, counts = skeletal_models(), rng.integers(0, 3, 60)
    model = CompositePNS(SKELETAL, 2, subsphere="great")
    weighted, repeated = (
        clone(model).fit(rows, sample_weight=counts),
        model.fit(rows.repeat(counts, 0)),
    )
    close(weighted.transform(rows), repeated.transform(rows), 1e-5)
    close(weighted.explained_variance_ratio_, repeated.explained_variance_ratio_, 1e-6)


def test_float32_and_dask_give_the_same_scores():
    spokes, model = turning_spokes(), CompositePNS(SPOKES, 2)
    expected, single = model.fit_transform(spokes), model.fit_transform(spokes.astype("f4"))
    assert single.dtype == np.float32
    close(single, expected, 1e-4)
    lazy = pytest.importorskip("dask.array").from_array(spokes, (25, 6, 3))
    close(model.fit_transform(lazy).compute(), expected, 1e-9)


def test_copies_of_one_row_have_no_variance_to_share():
    close(CompositePNS(SPOKES).fit(turning_spokes()[[0] * 5]).explained_variance_ratio_, 0, 1e-15)


def test_the_summary_counts_the_bent_factors():
    summary = str(CompositePNS(SPOKES).fit(turning_spokes()).summary())
    assert "Of 6 curved factors, 6 have" in summary
    # With lengths or weights among the factors, errors are no angles.
    assert "radians" not in summary


def spoiled(column, value):
    rows = skeletal_models()
    rows[7, column] = value
    return rows


def test_a_row_that_takes_over_the_fit_is_named():
    with pytest.warns(UserWarning, match=r"[Rr]ow 7\b"):
        CompositePNS(SKELETAL).fit(spoiled(36, -9999), sample_weight=np.arange(60) > 2)


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({}, spoiled(14, 3), "row 7 of X, entries 13 to 15 have length"),
        ({}, spoiled(30, 0), "row 7 of X, entry 30 is 0"),
        ({}, spoiled(3, np.nan), "Row 7 of X contains NaN"),
        ({}, spoiled(slice(10), 1), "one point in specimen 7"),
        ({}, skeletal_models()[:, 1:], r"have shape \(43,\).*hstack"),
        ({"block_weights": [1, 2]}, skeletal_models(), "2 entries for a product of 6"),
        ({"block_weights": [1, 0, 1, 1, 1, 1]}, skeletal_models(), "positive number"),
        ({"n_components": 32}, skeletal_models(), "from 1 to 31"),
        ({"space": Hypersphere(2)}, skeletal_models(), "use PNS"),
        ({"space": [PositiveReals(), SPDMatrices(2)]}, skeletal_models(), "SPDMatrices is not"),
        ({"space": [Euclidean(43)], "subsphere": "tiny"}, skeletal_models(), "subsphere must be"),
    ],
)
def test_errors_name_the_culprit(options, rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        CompositePNS(**{"space": SKELETAL} | options).fit(rows)
