"""An axis is a line, so nothing may depend on the sign of a row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, AxisToSphere, ExactPGA, FrechetMean, TangentPCA, compare
from geomstats_pns.backend import to_host
from geomstats_pns.inference.intervals import bootstrap
from geomstats_pns.plotting import plot_stereonet
from geomstats_pns.spaces import LatLonToSphere
from tests.kinds import fold
from tests.samples import close, uniform

# Takes the third axis to a plunge of 40 degrees toward 030, with columns north, east and down.
TILT = Rotation.from_euler("yz", [50, 30], degrees=True)
POLE = TILT.apply([0, 0, 1])


def cone(rng, half_angle, n_rows=120, noise=3, arc=360):
    turn = np.radians(rng.uniform(0, arc, n_rows))
    polar = np.radians(rng.normal(half_angle, noise, n_rows))
    rows = np.c_[np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)]
    return flipped(rng, TILT.apply(rows))


def flipped(rng, rows):
    return rows * rng.choice([-1, 1], (len(rows), 1))


@pytest.mark.parametrize("half_angle", [10, 70, 90])
def test_no_result_depends_on_the_signs(rng, half_angle):
    rows = cone(rng, half_angle)
    others = flipped(rng, rows)
    assert_array_equal(AxisToSphere().fit_transform(rows), AxisToSphere().fit_transform(others))
    for kind in (PNS, TangentPCA, ExactPGA):
        model = kind(AxisToSphere(), 1)
        assert_array_equal(model.fit(rows).transform(others), model.fit(others).transform(rows))


def test_rows_on_the_edge_of_the_hemisphere_have_one_side_too():
    rows = np.eye(3)[[0, 0, 0, 1, 1, 2]]
    adapter = AxisToSphere().fit(rows)
    assert_array_equal(adapter.transform(rows), adapter.transform(-rows))


@pytest.mark.parametrize(("half_angle", "arc"), [(30, 360), (60, 360), (78, 360), (70, 220)])
def test_a_cone_of_any_width_is_found(rng, half_angle, arc):
    points = AxisToSphere().fit_transform(cone(rng, half_angle, arc=arc))
    assert len(set(np.sign(points @ POLE))) == 1
    model = PNS().fit(points)
    assert np.degrees(to_host(model.radii_))[0] == pytest.approx(half_angle, abs=2)


def test_a_cone_is_found_among_more_columns(rng):
    frame = np.linalg.qr(rng.normal(size=(7, 3)))[0].T
    points = AxisToSphere().fit_transform(cone(rng, 70) @ frame + rng.normal(0, 0.02, (120, 7)))
    assert len(set(np.sign(points @ frame.T @ POLE))) == 1


@pytest.mark.parametrize("n_rows", [10, 30, 200])
def test_a_girdle_is_seldom_folded_into_a_false_cone(rng, n_rows):
    def is_folded():
        rows = cone(rng, 90, n_rows, noise=10)
        leading = np.linalg.eigh(rows.T @ rows)[1][:, -1]
        return len(set(np.sign(AxisToSphere().fit_transform(rows) @ leading))) > 1

    assert np.mean([is_folded() for _ in range(100)]) <= 0.03


def test_the_distance_is_the_acute_angle():
    adapter = AxisToSphere().fit(np.eye(2))
    angles = adapter.distance([[-2, 0], [-1, 1], [0, 5], [-1, 1e-12]], [[1, 0]])
    np.testing.assert_allclose(angles, [0, np.pi / 4, np.pi / 2, 1e-12], rtol=1e-12)


@pytest.mark.parametrize("half_angle", [10, 65, 90])
def test_no_axis_is_nearer_to_the_rows_than_their_mean(rng, half_angle):
    rows, weights = cone(rng, half_angle, 40, noise=15), rng.dirichlet(np.ones(40))
    mean = FrechetMean(AxisToSphere()).fit(rows, weights=weights)
    rivals = np.vstack([to_host(mean.estimate_), uniform(20_000, 3)])
    costs = np.arccos(np.minimum(abs(rivals @ rows.T), 1)) ** 2 @ weights
    assert costs.argmin() == 0
    assert mean.variance_ == pytest.approx(costs[0], abs=1e-12)


def test_two_perpendicular_axes_have_two_means():
    with pytest.warns(UserWarning, match="unique"):
        mean = FrechetMean(AxisToSphere()).fit(np.eye(2))
    assert mean.variance_ == pytest.approx((np.pi / 4) ** 2)


def test_tangent_pca_takes_each_row_on_the_side_of_its_base_point(rng):
    rows = cone(rng, 90)
    model = TangentPCA(AxisToSphere(), 2).fit(rows)
    distances = AxisToSphere().fit(rows).distance(rows, to_host(model.base_point_)[None])
    close(np.linalg.norm(model.transform(rows), axis=1), distances, 1e-9)


def test_compare_sees_no_signs_and_knows_uniform_axes(rng):
    rows = np.repeat(cone(rng, 70, 20), 2, axis=0)
    first, second = (compare(flipped(rng, rows), AxisToSphere()) for _ in range(2))
    assert_array_equal(first.table["test_error"], second.table["test_error"])
    assert first.winners == {1: "PNS"}
    assert (
        compare(uniform(100, 3), AxisToSphere(), methods=[TangentPCA()]).uniformity_p_value > 0.01
    )


def test_dask_rows_take_the_same_side(rng):
    rows = cone(rng, 70)
    lazy = pytest.importorskip("dask.array").from_array(rows, (50, 3))
    close(AxisToSphere().fit_transform(lazy).compute(), AxisToSphere().fit_transform(rows), 1e-14)


def test_a_row_of_zeros_is_named():
    with pytest.raises(ValueError, match="Row 1 of X is all zeros"):
        AxisToSphere().fit([[1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("half_angle", "legend"),
    [(90, "Axis: 40° toward 030°"), (70, "Axis: 40° toward 030°, cone of 70°")],
)
def test_the_stereonet_states_the_fitted_axis(rng, half_angle, legend):
    rows = cone(rng, half_angle, noise=0.1)
    rule = "great" if half_angle == 90 else "small"
    for frame, given in [("ned", rows), ("enu", rows[:, [1, 0, 2]] * [1, 1, -1])]:
        model = make_pipeline(AxisToSphere(), PNS(subsphere=rule)).fit(given)
        ax = plot_stereonet(model, given, frame=frame)
        assert legend in [text.get_text() for text in ax.get_legend().get_texts()]
        # Lambert's radius is sqrt(2) sin(half the angle from the vertical), and east is right.
        east, north = ax.lines[-1].get_xydata()[0]
        radius = np.sqrt(2) * np.sin(np.radians(25))
        close([east, north], [radius / 2, radius * np.sqrt(3) / 2], 2e-3)
        assert np.hypot(*ax.collections[0].get_offsets().T).max() <= 1


def test_a_stereonet_needs_three_columns():
    with pytest.raises(ValueError, match="three columns"):
        plot_stereonet(make_pipeline(AxisToSphere(), PNS()).fit(uniform(20, 4)))


@pytest.mark.parametrize("axis", [(70, 20), (250, 3), (10, 60)])
@pytest.mark.parametrize("as_space", [False, True])
def test_a_fold_axis_is_reported_and_drawn_as_a_trend_and_plunge(axis, as_space):
    poles, adapters = fold(axis), [LatLonToSphere(), AxisToSphere()]
    pns = PNS(make_pipeline(*adapters) if as_space else None, 1, subsphere="great")
    model = pns if as_space else make_pipeline(*adapters, pns)
    result = bootstrap(model, poles, 200)
    region, (trend, plunge) = result.axis_region(), axis
    np.testing.assert_allclose(to_host(region.center), axis, atol=3)
    assert region.contains([trend + 180, -plunge]) == region.contains(axis)
    assert not region.contains([trend + 20, plunge])
    assert f"plunge {float(region.center[1]):.1f}° toward" in " ".join(repr(result).split())
    assert result.mean_region.center[1] >= 0
    assert "N" in [text.get_text() for text in result.plot().texts]

    net = plot_stereonet(model.fit(poles), poles)
    assert f"toward {float(region.center[0]):03.0f}°" in net.get_legend().get_texts()[2].get_text()
    if as_space:
        assert (model.inverse_transform(model.transform(poles))[:, 1] >= 0).all()
        assert "toward" in repr(model.summary())


@pytest.mark.parametrize(
    "names", [["dip_direction", "dip"], ["direction", "dip"], ["azimuth", "plunge"]]
)
def test_any_two_names_of_angles_are_no_vector(names):
    with pytest.raises(ValueError, match="seem to be angles"):
        AxisToSphere().fit(pd.DataFrame([[10, 20], [30, 25], [50, 40]], columns=names))
