"""A robust fit is the plain fit of the rows that are no gross outliers."""

import numpy as np
import pytest
from scipy import sparse

from geomstats_pns import (
    PNS,
    ExactPGA,
    FrechetMean,
    TangentPCA,
    TorusToSphere,
    bootstrap,
    load,
    save,
)
from tests.outliers import spoilt
from tests.outliers.spoilt import HOLDERS, arc, dropped, held_as
from tests.samples import arcs, cities, close, cluster, equator, uniform, unit

SPOILT = [spoilt.stray, spoilt.in_the_bend, spoilt.beside_the_arc, spoilt.coded, spoilt.mirrored]


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])
@pytest.mark.parametrize("spoil", SPOILT)
def test_fifteen_percent_of_outliers_leave_the_fit_as_it_was(kind, spoil, rng):
    rows, space = spoil(rng, 100, 15)
    robust, clean = kind(space, 1, robust=True).fit(rows), kind(space, 1).fit(rows[15:])
    assert dropped(robust) == list(range(15))
    assert robust.score(rows[15:]) == pytest.approx(clean.score(rows[15:]), rel=1e-5)
    close(robust.explained_variance_ratio_, clean.explained_variance_ratio_, 1e-5)


@pytest.mark.parametrize("spoil", SPOILT)
def test_the_robust_mean_is_the_mean_of_the_clean_rows(spoil, rng):
    rows, space = spoil(rng, 60, 9)
    robust, clean = FrechetMean(space, robust=True).fit(rows), FrechetMean(space).fit(rows[9:])
    close(robust.estimate_, clean.estimate_, 1e-7)


CLEAN = {
    "cities": cities(),
    "long arc": arc(np.random.default_rng(0), 300, 3, angle=6),
    "nested": arcs(3000, 8),
    "cluster": cluster(3000, 3, thinnest=0.1),
    "tiny cluster": cluster(100, 4, spread=1e-9),
    "wide": cluster(30, 200),
    "uniform": uniform(100, 10),
    "exact circle": equator(np.linspace(0, 3, 50)),
    "circle": equator(np.linspace(0, 3, 50))[:, :2],
    "copies": np.tile(uniform(1, 4), (20, 1)),
    "two rows": uniform(2, 3),
    "one row": uniform(1, 3),
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_data_lose_no_row_in_a_thousand(name):
    assert len(dropped(FrechetMean(robust=True).fit(CLEAN[name]))) <= len(CLEAN[name]) // 1000


def test_a_group_of_a_quarter_of_the_rows_is_no_outlier(rng):
    rows, _ = spoilt.beside_the_arc(rng, 200, 50)
    assert dropped(PNS(robust=True).fit(rows)) == []


@pytest.mark.parametrize("holder", HOLDERS)
def test_many_rows_are_all_judged_however_they_are_held(holder, rng):
    rows, _ = spoilt.stray(rng, 2400, 100)
    model = FrechetMean(robust=True).fit(held_as(holder, rows))
    assert dropped(model) == list(range(100))
    close(model.estimate_, FrechetMean().fit(rows[100:]).estimate_, 1e-6)


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_rows_wider_than_they_are_many(hold, rng):
    rows = np.pad(arc(rng, 1200, 5), [(0, 0), (0, 1100)])
    rows[:20] = unit(rows[:20] + np.eye(20, 1105, 500))
    assert dropped(FrechetMean(robust=True).fit(hold(rows))) == list(range(20))


def test_angles_on_the_seam_stay_and_far_ones_go(rng):
    angles = (2 * np.pi + rng.normal(0, 0.05, (80, 3))) % (2 * np.pi) - np.pi
    angles[:8] = rng.uniform(-2, 2, (8, 3))
    assert dropped(FrechetMean(TorusToSphere(), robust=True).fit(angles)) == list(range(8))


def test_weights_apply_to_the_rows_that_stay(rng):
    (rows, _), weights = spoilt.stray(rng, 100, 10), rng.uniform(1, 3, 100)
    weights[50] = 0
    robust = FrechetMean(robust=True).fit(rows, weights=weights)
    assert dropped(robust) == [*range(10), 50]
    close(robust.estimate_, FrechetMean().fit(rows[10:], weights=weights[10:]).estimate_, 1e-9)


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA, FrechetMean])
def test_the_mask_is_saved_and_only_a_robust_fit_has_one(kind, rng, tmp_path):
    rows, _ = spoilt.stray(rng, 50, 3)
    save(model := kind(robust=True).fit(rows), tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert (loaded.robust, dropped(loaded)) == (True, [0, 1, 2])
    assert not hasattr(model.set_params(robust=False).fit(rows[3:]), "inlier_mask_")


@pytest.mark.parametrize("kind", [PNS, TangentPCA, FrechetMean])
def test_the_bootstrap_of_a_robust_fit_is_that_of_its_inliers(kind, rng):
    rows, _ = spoilt.in_the_bend(rng, 60, 6)
    robust, clean = bootstrap(kind(robust=True), rows, 20), bootstrap(kind(), rows[6:], 20)
    close(robust.table.to_numpy(), clean.table.to_numpy(), 1e-5)


def test_robust_is_true_or_false():
    with pytest.raises(ValueError, match="robust must be one of False, True"):
        PNS(robust="huber").fit(cities())
