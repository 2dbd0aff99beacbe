"""Rotations agree with SciPy's, in every form and with either sign of a quaternion."""

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from numpy.testing import assert_array_equal
from scipy.spatial.transform import Rotation

from geomstats_pns import (
    PNS,
    ExtrinsicPNS,
    FrechetMean,
    IntrinsicPNS,
    RotationToSphere,
    TangentPCA,
    compare,
    load,
    save,
)
from geomstats_pns.backend import to_backend, to_host
from tests.samples import close

# Near a half turn, where the usual formulas for a matrix's quaternion break down.
ROTATIONS = Rotation.from_rotvec([2.2, -2.2, 0]) * Rotation.from_rotvec(
    np.random.default_rng(0).normal(size=(50, 3)) * [0.5, 0.2, 0.1]
)
MATRICES, QUATERNIONS = ROTATIONS.as_matrix(), ROTATIONS.as_quat(canonical=True)
forms = pytest.mark.parametrize(
    ("adapter", "X"),
    [
        (RotationToSphere(), MATRICES),
        (RotationToSphere(), MATRICES.reshape(-1, 9)),
        (RotationToSphere(), QUATERNIONS),
        (RotationToSphere(scalar_first=True), -np.roll(QUATERNIONS, 1, axis=1)),
        (RotationToSphere(rotvec=True), ROTATIONS.as_rotvec()),
    ],
)


@forms
def test_every_form_gives_the_same_points_and_comes_back(adapter, X):
    points = adapter.fit_transform(X)
    close(points, RotationToSphere().fit_transform(QUATERNIONS), 1e-14)
    close(Rotation.from_quat(points).as_matrix(), MATRICES, 1e-14)
    back = adapter.inverse_transform(-points)
    assert back.shape == X.shape
    close(abs(back), abs(X), 1e-14)
    close(adapter.distance(back, X), 0, 1e-14)
    close(adapter.distance(X, X[:1]), (ROTATIONS * ROTATIONS[0].inv()).magnitude(), 1e-14)


@forms
def test_the_logarithms_cancel_at_the_mean(adapter, X):
    mean = FrechetMean(adapter).fit(X)
    point = Rotation.from_quat(adapter.fit(X).transform(to_host(mean.estimate_)[None])[0])
    logs = (point.inv() * ROTATIONS).as_rotvec()
    close(logs.mean(axis=0), 0, 1e-10)
    assert mean.variance_ == pytest.approx((logs**2).sum(axis=1).mean())
    assert (point.inv() * ROTATIONS.mean()).magnitude() < 0.01


groups = pytest.mark.parametrize(
    ("point_type", "X"), [("matrix", MATRICES), ("vector", ROTATIONS.as_rotvec())]
)


@groups
def test_on_geomstats_group_all_is_measured_by_its_metric(point_type, X):
    space = SpecialOrthogonal(3, point_type=point_type)
    mean = FrechetMean(space).fit(X)
    assert space.belongs(mean.estimate_)
    distances = to_host(space.metric.dist(mean.estimate_, to_backend(X)))
    assert mean.variance_ == pytest.approx(np.mean(distances**2))
    model = TangentPCA(space).fit(X)
    scores = model.transform(X)
    close(np.linalg.norm(scores, axis=1), distances, 1e-8)
    close(model.explained_variance_, scores.var(axis=0, ddof=1), 1e-12)
    close(model.inverse_transform(scores), X, 1e-12)
    pns = PNS(space, 1).fit(X)
    removed = 1 - np.mean(pns.reconstruction_error(X) ** 2) / mean.variance_
    close(pns.explained_variance_ratio_, removed, 1e-3)


@pytest.mark.parametrize("whiten", [False, True])
def test_samples_spread_like_the_rotations(whiten):
    model = TangentPCA(RotationToSphere(), whiten=whiten).fit(MATRICES)
    spreads = [np.asarray(model.transform(X)).std(0) for X in (model.sample(4000, 0), MATRICES)]
    np.testing.assert_allclose(*spreads, rtol=0.05)


@groups
def test_the_group_goes_into_files_and_comparisons(point_type, X, tmp_path):
    space = SpecialOrthogonal(3, point_type=point_type)
    save(model := PNS(space, 1).fit(X), tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    close(loaded.fit_transform(X), model.transform(X), 0)
    errors = compare(X, space, 1, methods=[TangentPCA(), TangentPCA(space)]).table["test_error"]
    expected = compare(QUATERNIONS, RotationToSphere(), 1, methods=[TangentPCA()]).table
    close(errors.to_numpy(), expected["test_error"][0], 1e-9)


def test_scipys_rotations_are_read_as_matrices():
    means = [FrechetMean(RotationToSphere()).fit(X).estimate_ for X in (ROTATIONS, MATRICES)]
    close(*means, 0)


def test_exact_half_turns_and_the_identity_come_back():
    matrices = Rotation.create_group("O").as_matrix().round()
    adapter = RotationToSphere().fit(matrices)
    close(adapter.inverse_transform(adapter.transform(matrices)), matrices, 1e-15)


def test_a_rounded_matrix_goes_to_its_nearest_rotation():
    rounded = MATRICES.round(2)
    left, _, right = np.linalg.svd(rounded)
    adapter = RotationToSphere().fit(rounded)
    close(adapter.inverse_transform(adapter.transform(rounded)), left @ right, 1e-4)


def test_a_hinge_that_turns_fully_is_one_component(rng):
    hinge = ROTATIONS[0] * Rotation.from_rotvec(np.outer(rng.uniform(0, 7, 60), [0, 0.6, 0.8]))
    quaternions = hinge.as_quat() * rng.choice([-1, 1], (60, 1))
    close(PNS(RotationToSphere(), 1).fit(quaternions).reconstruction_error(quaternions), 0, 1e-7)


def test_compare_measures_angles_of_rotation_and_sees_no_signs(rng):
    signs = rng.choice([-1, 1], (50, 1))
    first, second = (compare(X, RotationToSphere(), 1) for X in (QUATERNIONS, QUATERNIONS * signs))
    assert_array_equal(first.table["test_error"], second.table["test_error"])
    assert first.variance == pytest.approx(FrechetMean(RotationToSphere()).fit(MATRICES).variance_)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (ROTATIONS.as_euler("xyz"), "rotvec=True.*Euler"),
        (MATRICES * [1, 1, -1], "Matrix .* reflection"),
        (np.r_[MATRICES[:3], 2 * MATRICES[3:]], "Matrix 3 .* not orthonormal"),
        (np.r_[QUATERNIONS[:7], [[0, 0, 1, 0.5]]], "Row 7 of X has length 1.118"),
        (np.r_[QUATERNIONS[:2], np.full((1, 4), np.nan)], "Row 2 of X contains NaN"),
        (pd.DataFrame(QUATERNIONS, columns=["qw", "qx", "qy", "qz"]), "scalar_first=True"),
    ],
)
def test_what_is_no_rotation_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        RotationToSphere().fit(X)


def test_new_rows_must_have_the_form_of_the_fit():
    adapter = RotationToSphere().fit(MATRICES)
    with pytest.raises(ValueError, match=r"has shape \(3, 3\). SciPy"):
        adapter.transform(QUATERNIONS)
    with pytest.raises(ValueError, match=r"X\[None\]"):
        adapter.transform(MATRICES[0])


@forms
def test_scipys_rotations_are_read_in_the_form_of_the_fit(adapter, X):
    model = PNS(adapter, 2).fit(X)
    close(model.transform(ROTATIONS), model.transform(X), 1e-12)


@pytest.mark.parametrize("space", [RotationToSphere(rotvec=True), SpecialOrthogonal(3, "vector")])
def test_scipys_rotations_come_back_as_vectors_if_the_space_has_those(space):
    mean = FrechetMean(space).fit(ROTATIONS).estimate_
    close(mean, FrechetMean(space).fit(ROTATIONS.as_rotvec()).estimate_, 1e-12)


@pytest.mark.parametrize("kind", [IntrinsicPNS, ExtrinsicPNS])
def test_a_space_in_place_of_the_count_is_named(kind):
    with pytest.raises(TypeError, match=r"PNS\(space="):
        kind(SpecialOrthogonal(3)).fit(MATRICES)
