"""Warps come back exactly, and every point of the sphere gives a warp."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from geomstats_pns import PNS, WarpToSphere, compare
from tests.samples import close, uniform

TIMES = np.linspace(0, 1, 41)
WARPS = TIMES ** np.exp(np.random.default_rng(0).normal(0, 0.4, (30, 1)))


@pytest.mark.parametrize(("start", "end"), [(0, 1), (0.1, 0.7), (1990, 2020)])
def test_warps_come_back_and_their_interval_does_not_matter(start, end):
    warps = start + (end - start) * WARPS
    adapter = WarpToSphere().fit(warps)
    close(adapter.transform(warps), np.sqrt(np.diff(WARPS)), 1e-11)
    close(adapter.inverse_transform(adapter.transform(warps)), warps, 1e-15 * end)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_point_gives_a_warp(dtype):
    points = np.vstack([uniform(500, 40), -np.ones(40), np.eye(40)]).astype(dtype)
    warps = WarpToSphere().fit(0.1 + 0.6 * WARPS).inverse_transform(points)
    assert np.diff(warps).min() >= 0
    assert_array_equal(np.unique(warps[:, [0, -1]], axis=0), np.array([[0.1, 0.7]], dtype))


def test_the_distance_is_fisher_rao_on_any_grid():
    # The square roots of the slopes of t and t^3 have the inner product sqrt(3) / 2.
    for times in (np.linspace(0, 1, 2001), np.linspace(0, 1, 2001) ** 1.5):
        distance = WarpToSphere().fit([times]).distance([times], [times**3])
        close(distance, np.pi / 6, 1e-6)


def test_flat_stretches_and_rounding_are_fine():
    warps = np.array([[0, 0.5, 0.5, 1], [0, 0.5, 0.5 - 1e-9, 1.0001], [0, 0, 0.3, 1]])
    adapter = WarpToSphere().fit(warps)
    close(adapter.inverse_transform(adapter.transform(warps)), warps, 2e-4)


def test_pns_and_compare_take_warps():
    model = PNS(WarpToSphere()).fit(WARPS)
    close(model.inverse_transform(model.transform(WARPS)), WARPS, 1e-7)
    assert np.diff(np.asarray(model.sample(50, 0))).min() >= 0
    assert compare(WARPS, WarpToSphere(), 1).winners == {1: "PNS"}


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (WARPS.T, r"X\.T"),
        (WARPS[:, ::-1], "a warp rises"),
        (np.r_[WARPS[:4], 0.9 * WARPS[:1]], "Row 4 of X runs from 0 to 0.9"),
        ([[0, 0.2, 0.5, 1], [0, 0.6, 0.5, 1]], "Row 1 of X falls by 0.1 at column 2"),
        ([[0, 0.5, 1], [0, np.nan, 1]], "Row 1 of X contains NaN"),
    ],
)
def test_what_is_no_warp_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        WarpToSphere().fit(X)
