"""Devices. Fake tensors catch an array left on the wrong device; the rest needs a real GPU."""

import numpy as np
import pytest

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, FrechetMean, TangentPCA, backend
from geomstats_pns.core.models import record_of
from geomstats_pns.fitting import geodesics, level, losses, offsets, scatter, scores
from geomstats_pns.fitting.rows import Block
from geomstats_pns.geometry.nested import NestedSpheres
from tests.samples import arcs, close

torch = pytest.importorskip("torch")
from torch._subclasses.fake_tensor import FakeTensorMode  # noqa: E402

POINTS = arcs(500, 6)
KINDS = [PNS, ExtrinsicPNS, TangentPCA, ExactPGA, PCA]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
on_pytorch = pytest.mark.skipif(not backend.USES_TORCH, reason="fits on a device need that backend")


@pytest.fixture
def fake():
    """Make tensors off the CPU that refuse to mix with those on it.

    A CPU build of torch cannot index fake CUDA tensors; fake meta tensors are checked the same way.
    """
    with FakeTensorMode(allow_non_fake_inputs=True):
        yield lambda *shape: torch.empty(shape, dtype=torch.float64, device="meta")


@pytest.fixture(scope="module")
def maps():
    return [record_of(kind(n_components=3).fit(POINTS)).maps[-1] for kind in KINDS]


def test_fake_tensors_catch_a_slip(fake):
    with pytest.raises(RuntimeError, match="evice"):
        fake(2, 2) @ torch.eye(2, dtype=torch.float64)


def test_fitted_maps_stay_on_the_device(maps, fake):
    for frozen in maps:
        assert frozen.inverse(frozen.forward(fake(9, 6))).device.type == "meta"


@on_pytorch
def test_the_kernels_of_a_fit_stay_on_the_device(fake):
    rows, frame = Block(fake(9, 6), range(9), fake(9)), np.eye(6)
    stored, packed = Block(fake(1, 9, 7), range(9), fake(9), fake(9)), np.ones((2, 9))
    stack = Block(fake(2, 9, 7), range(9), fake(2, 9))
    results = [
        offsets.enter(rows, frame[None]).points,
        offsets.descend(stored, frame[None, :, :5]).points,
        offsets.moments(stored, offsets.as_affine(frame[None])),
        offsets.moments(stack),
        offsets.longitudes(stored),
        level._shorten(stored, np.ones(7)).lengths,
        losses.pull_on_subspheres(stored, packed, None),
        losses.pull_on_subspheres(stack, packed, np.ones((2, 1))),
        losses.to_points(rows, frame[:2]),
        losses.to_geodesics(geodesics._enter(rows, frame, False), np.ones((2, 7))),
        scatter._moments_along(rows, frame[0], frame),
        scatter._scatter_times(rows, frame[0], frame),
        scores._sums(rows, NestedSpheres(frame[None], np.ones((1, 1, 4)), 5), 3, False),
    ]
    assert {result.device.type for result in results} == {"meta"}


@on_pytorch
@pytest.mark.parametrize("kind", [*KINDS, FrechetMean])
def test_a_fit_brings_back_only_sums_and_only_a_few(monkeypatch, kind):
    rows, sizes, numpy = torch.tensor(arcs(40_000, 6)), [], torch.Tensor.numpy
    monkeypatch.setattr(
        torch.Tensor, "numpy", lambda self, **kw: sizes.append(self.numel()) or numpy(self, **kw)
    )
    monkeypatch.setattr(backend, "is_on_gpu", backend.is_tensor)
    kind().fit(rows)
    # ExtrinsicPNS also keeps the embedding of the training rows.
    assert len([size for size in sizes if size > 1000]) == (kind is ExtrinsicPNS)
    assert len(sizes) < 50


@pytest.mark.skipif(backend.USES_TORCH, reason="that backend fits on the device")
def test_the_numpy_backend_says_that_it_fits_on_the_cpu(monkeypatch):
    monkeypatch.setattr(backend, "is_on_gpu", backend.is_tensor)
    with pytest.warns(UserWarning, match="GEOMSTATS_BACKEND=pytorch"):
        PNS().fit(torch.tensor(POINTS))


@needs_gpu
@on_pytorch
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_gpu_fit_equals_the_cpu_fit(kind, dtype):
    tensor = torch.tensor(arcs(20_000, 24), dtype=dtype)
    model = kind(n_components=3).fit(tensor.cuda())
    found = model.transform(tensor.cuda())
    assert (found.device.type, found.dtype) == ("cuda", dtype)
    assert model.inverse_transform(found).device.type == "cuda"
    close(found, kind(n_components=3).fit_transform(tensor), 1e-5)


@needs_gpu
@on_pytorch
@pytest.mark.parametrize("width", [2, 6])
def test_a_weighted_mean_on_the_gpu(width, rng):
    points, weights = arcs(500, 6)[:, :width], rng.random(500)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    found = FrechetMean().fit(torch.tensor(points).cuda(), weights=weights)
    close(found.estimate_, FrechetMean().fit(points, weights=weights).estimate_, 1e-10)
