"""The step functions and the estimators named after scikit-pns."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import PNS, ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.backend import to_host
from geomstats_pns.pns import Exp, Log, embed, pns, proj, pss, reconstruct
from geomstats_pns.util import circle, circular_data, unit_sphere
from tests.samples import E1, E3, arcs, close, cluster, uniform, unit

POINTS = arcs(80, 5)


def test_intrinsic_pns_is_pns_and_keeps_every_column():
    model, scores = IntrinsicPNS(2).fit(POINTS), PNS().fit_transform(POINTS)
    close(model.transform(POINTS), scores[:, :2], 1e-13)
    close(model.embedding_, scores, 1e-13)
    close(model.r_, [*to_host(model.radii_)[::-1], 0], 0)
    assert [len(axis) for axis in model.v_] == [5, 4, 3, 2]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_extrinsic_pns_is_the_chain_of_steps(count):
    model, below = ExtrinsicPNS(count).fit(POINTS), POINTS
    assert len(model.v_) == len(model.r_) == 5 - count
    for axis, radius in zip(model.v_, model.r_, strict=True):
        below = embed(proj(below, axis, radius)[0], axis, radius)
    close(model.transform(POINTS), below, 1e-12)
    close(model.embedding_, below, 1e-12)
    same = PNS(n_components=count - 1).fit(POINTS)
    close(model.to_hypersphere(below), same.inverse_transform(same.transform(POINTS)), 1e-12)


def test_one_extrinsic_column_leaves_the_mean():
    model = ExtrinsicPNS(1).fit(POINTS)
    close(model.inverse_transform(model.transform(POINTS[:1]))[0], model.mean_, 1e-14)


def test_the_generator_yields_the_scores_and_the_mean():
    model = IntrinsicPNS(subsphere="small").fit(POINTS)
    steps = list(pns(POINTS, residual="scaled"))
    close(np.hstack([step[3] for step in steps[::-1]]), model.embedding_, 1e-13)
    point = steps[-1][2]
    for axis, radius, *_ in steps[::-1]:
        point = reconstruct(point, axis, radius)
    close(point[0], model.mean_, 1e-13)


def test_the_generator_matches_stepping_by_hand():
    points = POINTS
    for axis, radius, below, residuals in pns(POINTS, residual="unscaled"):
        own_axis, own_radius = pss(points)
        close([*own_axis, own_radius], [*axis, radius], 1e-6)
        projected, own_residuals = proj(points, axis, radius)
        close(abs(own_residuals), abs(residuals), 1e-12)
        if radius:
            close(embed(projected, axis, radius), below, 1e-12)
        points = below


def test_steps_fit_small_spheres_and_estimators_decide():
    points = cluster(200, 3)
    assert pss(points)[1] == next(pns(points))[1] < 0.5
    assert pss(points, subsphere="great")[1] == IntrinsicPNS().fit(points).r_[0] == np.pi / 2


def test_the_frame_is_the_rotation_in_the_plane_of_axis_and_pole():
    close(embed([[0, 0.6, 0.8]], E1, np.pi / 2), [[-0.8, 0.6]], 1e-15)


@pytest.mark.parametrize("axis", [E3, -E3, unit(np.array([1e-9, 0, -1])), E1])
def test_steps_hold_at_the_poles(axis):
    points = np.vstack([uniform(10, 3), axis, -axis])
    projected, residuals = proj(points, axis, 0.4)
    close(projected @ axis, np.cos(0.4), 1e-15)
    close(np.cos(residuals[:, 0]), (projected * points).sum(1), 1e-15)
    close(reconstruct(embed(projected, axis, 0.4), axis, 0.4), projected, 1e-15)
    close(axis @ circle(axis, 0.4), np.cos(0.4), 1e-15)


def test_residuals_on_a_circle_are_anticlockwise():
    projected, residuals = proj([[0, 1], [0, -1]], [1, 0], 0)
    close(projected, [[1, 0], [1, 0]], 1e-15)
    close(residuals, [[np.pi / 2], [-np.pi / 2]], 1e-15)


def test_exp_and_log_at_the_last_pole():
    points = np.vstack([uniform(10, 3), E3])
    close(Exp(Log(points)), points, 1e-14)
    close(Log([E1]), [[np.pi / 2, 0]], 1e-15)
    with pytest.raises(ValueError, match="antipode"):
        Log([-E3])


def test_steps_keep_tensors_and_float32(torch):
    points = torch.tensor(POINTS, dtype=torch.float32)
    axis, radius = pss(points)
    below = embed(proj(points, axis, radius)[0], axis, radius)
    assert axis.dtype == radius.dtype == below.dtype == torch.float32


def test_maxiter_caps_the_iterations():
    for fit in (IntrinsicPNS(maxiter=1).fit, lambda points: pss(points, maxiter=1)):
        with pytest.warns(ConvergenceWarning, match="Raise maxiter"):
            fit(uniform(30, 4))


def test_wide_data_is_sent_to_pns():
    with pytest.raises(ValueError, match="at most 4096 columns"):
        IntrinsicPNS().fit(uniform(3, 5000))


@pytest.mark.parametrize(("scale", "radius"), [("small", 0.15 * np.pi), ("large", 0.45 * np.pi)])
def test_circular_data_lie_in_a_band(scale, radius):
    points = np.asarray(circular_data(scale=scale, random_state=0))
    close(np.arccos(points @ unit(np.array([1, -1, 1]))), radius, 0.05 * np.pi)
    close(np.hypot(*np.asarray(circular_data(2, scale)).T), 1, 1e-15)


def test_the_mesh_lies_on_the_sphere():
    close(np.linalg.norm(unit_sphere(), axis=0), np.ones((100, 100)), 1e-15)
