"""Rows that take over a fit are named."""

import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.spd_matrices import SPDMatrices

from geomstats_pns import (
    PNS,
    ExactPGA,
    ExtrinsicPNS,
    FrechetMean,
    IntrinsicPNS,
    OutlierWarning,
    TangentPCA,
    TorusPCA,
    TorusToSphere,
    compare,
)
from geomstats_pns.spaces.manifold import AnyManifold
from tests.outliers.spoilt import HOLDERS, arc, held_as, specimens
from tests.samples import cluster, uniform, unit


def with_far_rows(rng, n_rows, positions):
    rows = arc(rng, n_rows, 5, angle=0.1)
    rows[positions] = unit([-0.2, 0, 0, 1, 0] + 0.1 * rng.normal(size=(len(positions), 5)))
    return rows


@pytest.mark.parametrize(
    "kind", [PNS, IntrinsicPNS, ExtrinsicPNS, TangentPCA, ExactPGA, FrechetMean]
)
def test_every_estimator_names_them_once_at_the_callers_line(kind, rng):
    with pytest.warns(OutlierWarning, match=r"Rows 11, 27 \(2 of 60,.* 9\d%") as caught:
        kind().fit(with_far_rows(rng, 60, [11, 27]))
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA, FrechetMean])
@pytest.mark.parametrize("holder", ["array", "dask"])
def test_a_coded_landmark_and_mirror_images_are_named(kind, holder, rng):
    coded, mirrored, model = specimens(rng, 40), specimens(rng, 40), kind(PreShapeSpace(8, 2))
    coded[27, 3], mirrored[[11, 27]] = -9999, mirrored[[11, 27]] * [1, -1]
    for landmarks, named in (coded, "Row 27 "), (mirrored, "Rows 11, 27 "):
        with pytest.warns(OutlierWarning) as caught:
            model.fit(held_as(holder, landmarks))
        assert named in str(caught[-1].message)


@pytest.mark.parametrize(
    "model", [TorusPCA(1), TorusPCA(1, method="sphere"), FrechetMean(TorusToSphere())]
)
def test_angles_are_measured_across_the_seam(model, rng):
    angles = (np.pi + rng.normal(0, 0.05, (80, 3)) + np.pi) % (2 * np.pi) - np.pi
    model.fit(angles)
    angles[5] = 0.5
    with pytest.warns(OutlierWarning, match="Row 5 "):
        model.fit(angles)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("first", [0, 1500, 2700])
def test_a_run_of_far_rows_is_found_anywhere_in_many(holder, first, rng):
    rows = with_far_rows(rng, 3000, np.arange(first, first + 300))
    with pytest.warns(OutlierWarning, match=rf"Rows {first}, {first + 1},.*\(300 of 3000"):
        FrechetMean().fit(held_as(holder, rows))


def test_weights_count_and_rows_keep_their_numbers(rng):
    rows, weights = with_far_rows(rng, 60, [11, 27]), np.ones(60)
    weights[:12] = 0
    with pytest.warns(OutlierWarning, match="Row 27 "):
        FrechetMean().fit(rows, weights=weights)
    weights[27] = 1e-3
    FrechetMean().fit(rows, weights=weights)


@pytest.mark.parametrize("n_rows", [100, 3000])
def test_rough_rows_of_little_weight_take_nothing_over_but_precise_ones_can(n_rows, rng):
    errors = np.where(np.arange(n_rows) % 10, 0.1, 0.01)
    rows = unit([0, 0, 1] + rng.normal(size=(n_rows, 3)) * errors[:, None])
    FrechetMean().fit(rows, sample_weight=errors**-2)
    rows[::100] = unit([0.6, 0, 1])
    with pytest.warns(OutlierWarning, match="Row 0 |Rows 0, 100, 200,"):
        FrechetMean().fit(rows, sample_weight=errors**-2)


def test_compare_names_them_once_by_their_place_in_the_data(rng):
    with pytest.warns(OutlierWarning, match="Rows 11, 47 ") as caught:
        compare(with_far_rows(rng, 60, [11, 47]), n_components=1)
    assert len(caught) == 1


def test_clean_rows_raise_no_alarm(rng):
    heavy_tails = unit(np.column_stack([np.ones(200), 0.05 * rng.standard_t(5, (200, 2))]))
    two_groups = with_far_rows(rng, 100, np.arange(30))
    copies = np.tile(uniform(1, 4), (50, 1)) * rng.uniform(0.999, 1.001, (50, 1))
    for rows in (
        cluster(10, 3),
        arc(rng, 3000, 4),
        uniform(2000, 9),
        heavy_tails,
        two_groups,
        copies,
    ):
        assert FrechetMean().fit(rows).variance_ >= 0


def test_on_any_manifold_they_are_found_without_coordinates(rng, monkeypatch):
    monkeypatch.setattr(AnyManifold, "log", None)
    factors = np.eye(2) + 0.05 * rng.normal(size=(30, 2, 2))
    matrices, space = factors @ factors.mT, SPDMatrices(2)
    matrices[[3, 7]] /= 100
    with pytest.warns(OutlierWarning, match="Row 7 "):
        FrechetMean(space).fit(matrices, weights=5.0 * (np.arange(30) != 3))
    with pytest.warns(OutlierWarning, match="Rows 3, 7 "):
        compare(matrices, space, n_components=1, cv=2)
