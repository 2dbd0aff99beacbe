"""One count, one degree or one pixel away from a tie is ordinary. Gross outliers still go."""

from functools import partial

import numpy as np
import pytest

from geomstats_pns import (
    CompositionToSphere,
    FrechetMean,
    LatLonToSphere,
    OutlierDetector,
    OutlierWarning,
    ShapeToSphere,
    TorusToSphere,
)
from tests.outliers.spoilt import HOLDERS, NOISE, arc, dropped, held_as
from tests.samples import uniform, unit


def counts(rng, n_rows, n_bad, means):
    table = rng.poisson(means, (n_rows, len(means)))
    table[:n_bad] = table[:n_bad, ::-1]
    return table, CompositionToSphere()


def places(rng, n_rows, n_bad, spreads):
    table = rng.normal([40, 10], spreads, (n_rows, 2)).round()
    table[:n_bad, 0] *= -1
    return table, LatLonToSphere()


def angles(rng, n_rows, n_bad):
    table = rng.normal(0, [20, 10, 0.3], (n_rows, 3))
    table[:n_bad, 2] = rng.uniform(150, 210, n_bad)
    return table.round() % 360, TorusToSphere(unit="degrees")


def pixels(rng, n_rows, n_bad):
    outline = np.random.default_rng(0).integers(200, size=(8, 2))
    landmarks = (outline + rng.normal(0, 0.2, (n_rows, 8, 2))).round()
    landmarks[:n_bad, 3] = -999
    return landmarks + rng.integers(50, size=(n_rows, 1, 2)), ShapeToSphere()


def copies(rng, n_rows, n_bad, share):
    rows = [0, 0, 1] + rng.normal(0, 0.05, (n_rows, 3)) * (rng.random((n_rows, 1)) > share)
    rows[:n_bad] = rng.normal(size=(n_bad, 3)) * [1, 1, 0]
    return unit(rows), None


TIED = {
    "a rare species": partial(counts, means=[30, 20, 10, 0.1]),
    "a rare species in large totals": partial(counts, means=[3000, 2000, 1000, 0.2]),
    "one species and a rare one": partial(counts, means=[100, 0.1]),
    "many rare species": partial(counts, means=[300, 200, 100] + 20 * [0.01]),
    "places along a meridian": partial(places, spreads=[3, 0.3]),
    "places in a few cells": partial(places, spreads=[0.6, 0.3]),
    "angles": angles,
    "pixels": pixels,
    "half copies": partial(copies, share=0.5),
    "nearly all copies": partial(copies, share=0.9),
}


@pytest.mark.parametrize("name", TIED)
@pytest.mark.parametrize("n_rows", [60, 300])
def test_clean_rows_are_not_dropped_flagged_or_named(name, n_rows, rng):
    rows, space = TIED[name](rng, n_rows + 1000, 0)
    assert len(dropped(FrechetMean(space, robust=True).fit(rows[:n_rows]))) <= n_rows // 200
    flags = OutlierDetector(space).fit(rows[:n_rows]).predict(rows)
    assert np.mean(flags == -1) <= 0.03


@pytest.mark.parametrize("name", TIED)
@pytest.mark.parametrize("n_bad", [1, 20])
def test_gross_outliers_among_ties_are_found(name, n_bad, rng):
    rows, space = TIED[name](rng, 200, n_bad)
    assert dropped(FrechetMean(space, robust=True).fit(rows)) == list(range(n_bad))
    assert (OutlierDetector(space).fit_predict(rows)[:n_bad] == -1).all()


@pytest.mark.parametrize("holder", HOLDERS)
def test_ties_are_seen_however_many_rows_are_held(holder, rng):
    rows, space = TIED["a rare species in large totals"](rng, 1500, 3)
    model = FrechetMean(space, robust=True).fit(held_as(holder, rows.astype(float)))
    assert dropped(model) == [0, 1, 2]


def test_the_warning_names_the_far_row_and_not_those_next_to_the_copies(rng):
    with pytest.warns(OutlierWarning, match="Row 0 "):
        FrechetMean().fit(copies(rng, 100, 1, share=0.9)[0])


@pytest.mark.parametrize("n_rows", [20, 50])
def test_among_nothing_but_copies_only_a_far_row_is_flagged(n_rows):
    for point in uniform(5, 3):
        rows = np.tile(point, (n_rows, 1))
        rows[0] = unit(np.cross(point, [1, 0, 0]))
        assert list(np.flatnonzero(OutlierDetector().fit_predict(rows) == -1)) == [0]


def test_one_row_alone_is_no_step():
    places = np.vstack([[35, 10], np.tile([50, 10], (59, 1))])
    mean = FrechetMean(LatLonToSphere(), robust=True).fit(places)
    assert np.flatnonzero(~np.asarray(mean.inlier_mask_)).tolist() == [0]


def test_rows_that_were_entered_twice_hide_no_outlier(rng):
    rows = np.repeat(arc(rng, 100, 11), 2, axis=0)
    rows[0] = unit(rows[0] + 11 * NOISE * np.eye(11)[5])
    assert dropped(FrechetMean(robust=True).fit(rows)) == [0]
