"""Mirror images, missing landmarks and size."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial import procrustes
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, FrechetMean, ShapeToSphere, TangentPCA, load, save, to_onnx, to_torch
from geomstats_pns.backend import to_host
from tests.samples import close
from tests.spaces.test_shapes import dims, specimens


def half_mirrored(landmarks):
    mirrored = landmarks.copy()
    mirrored[::2, :, -1] *= -1
    return mirrored


def with_gaps(landmarks):
    gapped = landmarks.copy()
    gapped[[3, 8], 2], gapped[5, [0, 6], 1] = np.nan, np.nan
    return gapped


@dims
@pytest.mark.parametrize("kind", [PNS, TangentPCA])
def test_with_reflection_scores_and_errors_ignore_handedness(kind, m):
    landmarks, model = specimens(40, 8, m), kind(ShapeToSphere(reflect=True), 2)
    scores, errors = model.fit_transform(landmarks), model.reconstruction_error(landmarks)
    close(model.transform(half_mirrored(landmarks)), scores, 1e-11)
    close(model.fit_transform(half_mirrored(landmarks)), scores, 1e-6)
    close(model.reconstruction_error(half_mirrored(landmarks)), errors, 1e-6)


@dims
def test_with_reflection_the_distance_is_scipys(m):
    first, second = np.random.default_rng(0).normal(size=(2, 20, 6, m))
    found = ShapeToSphere(reflect=True).fit(first).distance(first, second)
    close(
        np.sin(found) ** 2,
        [procrustes(*pair)[2] for pair in zip(first, second, strict=True)],
        1e-12,
    )


@dims
def test_the_mean_of_both_hands_is_that_of_one(m):
    landmarks = specimens(30, 8, m)
    both = FrechetMean(ShapeToSphere(reflect=True)).fit(half_mirrored(landmarks))
    assert both.variance_ == pytest.approx(FrechetMean(ShapeToSphere()).fit(landmarks).variance_)


@dims
def test_a_missing_landmark_is_read_off_the_spline_from_the_complete_mean(m):
    gapped = with_gaps(specimens(20, 8, m))
    found = ShapeToSphere(missing="estimate").fit(gapped).estimate_missing(gapped)
    mean = to_host(ShapeToSphere().fit(np.delete(gapped, [3, 5, 8], 0)).mean_)
    kernel, seen = {2: "thin_plate_spline", 3: "linear"}[m], [1, 2, 3, 4, 5, 7]
    spline = RBFInterpolator(mean[seen], gapped[5, seen], kernel=kernel, degree=1)
    close(found[5], spline(mean), 1e-7)
    is_present = ~np.isnan(gapped).any(-1)
    assert (found[is_present] == gapped[is_present]).all()
    assert np.isnan(gapped).sum() == 2 * m + 2


@dims
def test_specimens_with_gaps_take_part_as_their_estimates_do(m, tmp_path):
    gapped = with_gaps(half_mirrored(specimens(20, 8, m)))
    adapter = ShapeToSphere(reflect=True, missing="estimate").fit(gapped)
    whole = adapter.estimate_missing(gapped)
    expected = make_pipeline(ShapeToSphere(reflect=True), PNS(None, 2)).fit_transform(whole)
    save(PNS(adapter, 2).fit(gapped).set_params(space=None), tmp_path / "pns")
    close(load(tmp_path / "pns").transform(gapped), expected, 1e-6)
    save(adapter, tmp_path / "adapter")
    close(load(tmp_path / "adapter").transform(gapped), adapter.transform(whole), 1e-14)
    close(adapter.distance(gapped, whole), 0, 1e-14)
    sizes = np.linalg.norm(whole - whole.mean(1, keepdims=True), axis=(1, 2))
    close(adapter.centroid_size(gapped), sizes, 1e-12)


def test_dask_arrays_may_have_gaps():
    da = pytest.importorskip("dask.array")
    gapped, adapter = with_gaps(specimens(20, 8, 2)), ShapeToSphere(missing="estimate")
    found = adapter.fit_transform(da.from_array(gapped, (6, 8, 2))).compute()
    close(found, adapter.fit_transform(gapped), 1e-8)


def test_a_layer_estimates_missing_landmarks_and_keeps_the_gradient(torch):
    gapped = with_gaps(specimens(20, 8, 2))
    adapter = ShapeToSphere(missing="estimate").fit(gapped)
    tensor = torch.tensor(gapped, requires_grad=True)
    points = to_torch(adapter)(tensor)
    close(points.detach(), adapter.transform(gapped), 1e-12)
    points[:, 0].sum().backward()
    assert tensor.grad.isfinite().all()
    assert tensor.grad[3].abs().max() > 0


def test_a_layer_measures_the_error_of_specimens_with_gaps(torch):
    rng = np.random.default_rng(0)
    landmarks = rng.normal(size=(6, 2)) + 0.1 * rng.normal(size=(20, 6, 2))
    landmarks[3, 1] = np.nan
    model = TangentPCA(ShapeToSphere(missing="estimate"), 2).fit(landmarks)
    layer = to_torch(model, trainable=True)
    errors = layer.reconstruction_error(torch.as_tensor(landmarks))
    close(errors.detach(), model.reconstruction_error(landmarks), 1e-12)
    errors.sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_onnx_refuses_to_estimate_landmarks():
    pytest.importorskip("skl2onnx")
    gapped = with_gaps(specimens(20, 8, 2))
    with pytest.raises(NotImplementedError, match="estimate_missing"):
        to_onnx(ShapeToSphere(missing="estimate").fit(gapped), gapped[:1])


@pytest.mark.parametrize(
    ("gaps", "value", "message"),
    [
        (np.s_[7, 2:], np.nan, "Specimen 7 has 2 landmarks"),
        (np.s_[:, 2], np.nan, "Every specimen lacks"),
        (np.s_[9, 2], np.inf, "in specimen 9"),
    ],
)
def test_gaps_that_cannot_be_filled_are_named(gaps, value, message):
    gapped = with_gaps(specimens(20, 8, 2))
    gapped[gaps] = value
    with pytest.raises(ValueError, match=message):
        ShapeToSphere(missing="estimate").fit(gapped)


@pytest.mark.parametrize("options", [{"reflect": "yes"}, {"missing": "drop"}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        ShapeToSphere(**options).fit(specimens(9, 5, 2))
