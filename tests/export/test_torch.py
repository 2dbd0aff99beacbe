import io
import itertools
import math

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geomstats_pns import PNS, FrechetMean, ShapeToSphere
from geomstats_pns.backend import to_host
from geomstats_pns.export import to_torch
from geomstats_pns.learning.pca import PCA
from tests.export.models import CASES, INVERTIBLE, REDUCERS, fitted, points
from tests.samples import close

torch = pytest.importorskip("torch")

frozen_and_trainable = pytest.mark.parametrize("trainable", [False, True])
ONE_OF_EACH_MAP = ["pns_two", "extrinsic", "tangent", "pca", "planar_pipeline", "solid_pga"]
ONE_OF_EACH_MAP += ["patches_pipeline", "composition_pipeline", "torus_pca", "places_pipeline"]
ONE_OF_EACH_MAP += ["skeletal"]
TRACED = [(name, False) for name in ONE_OF_EACH_MAP]
TRACED += [(name, True) for name in ["pns_two", "extrinsic", "tangent"]]


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(count)


def layer_and_rows(name, trainable=False):
    model, rows = fitted(name)
    return to_torch(model, trainable=trainable), torch.tensor(rows)


class RoundTrip(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, rows):
        scores = self.layer(rows)
        return scores, (self.layer.inverse(scores) if self.layer.inverse_shape else scores)


@pytest.mark.parametrize(("dtype", "atol"), [(np.float32, 1e-5), (np.float64, 1e-12)])
@pytest.mark.parametrize("name", CASES)
def test_the_layer_agrees_with_the_model_in_the_dtype_of_its_input(name, dtype, atol):
    model, rows = fitted(name)
    layer, rows = to_torch(model), rows.astype(dtype)
    scores = model.transform(rows)
    torch.testing.assert_close(layer(torch.tensor(rows)), torch.tensor(scores), rtol=0, atol=atol)
    if name in INVERTIBLE:
        expected = torch.tensor(model.inverse_transform(scores))
        torch.testing.assert_close(
            layer.inverse(torch.tensor(scores)), expected, rtol=atol, atol=atol
        )
    assert not list(layer.parameters())


@pytest.mark.parametrize("name", [*REDUCERS, "planar_tangent", "torus_pca"])
def test_a_trainable_layer_starts_as_the_model(name):
    layer, rows = layer_and_rows(name)
    for actual, expected in zip(
        RoundTrip(layer_and_rows(name, True)[0])(rows), RoundTrip(layer)(rows), strict=True
    ):
        close(actual, expected, 1e-12)


@pytest.mark.parametrize("name", CASES)
def test_leading_batch_axes_are_kept(name):
    layer, rows = layer_and_rows(name)
    trip = RoundTrip(layer)
    for batched, flat in zip(trip(rows.unflatten(0, (3, 4, 5))), trip(rows), strict=True):
        close(batched, flat.unflatten(0, (3, 4, 5)), 1e-12)
    for single, flat in zip(trip(rows[0]), trip(rows), strict=True):
        assert single.shape == flat[0].shape
        close(single, flat[0], 1e-12)
    close(layer(rows.flatten(1)), layer(rows), 0)


@pytest.mark.parametrize("name", ONE_OF_EACH_MAP)
def test_gradcheck_passes_in_the_input_and_in_the_parameters(name):
    layer, rows = layer_and_rows(name, trainable=True)
    trip = RoundTrip(layer)
    names, parameters = zip(*trip.named_parameters(), strict=True)
    # A great sphere is the end of the range of radii, where the derivative is one-sided.
    parameters = [(parameter.detach() + 0.01).requires_grad_() for parameter in parameters]

    def function(rows, *values):
        return torch.func.functional_call(trip, dict(zip(names, values, strict=True)), rows)

    inputs = ((rows[:2] + 0.01).requires_grad_(), *parameters)
    assert torch.autograd.gradcheck(function, inputs, fast_mode=True)
    assert torch.autograd.gradcheck(RoundTrip(layer_and_rows(name)[0]), inputs[0], fast_mode=True)


@frozen_and_trainable
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", ["pns", "pga", "extrinsic", "tangent", "tangent_normal"])
def test_gradients_are_finite_at_the_mean_and_on_every_axis(name, dtype, trainable):
    model, layer = fitted(name)[0], layer_and_rows(name, trainable)[0]
    if hasattr(model, "basis_"):
        special = [to_host(model.mean_), to_host(model.basis_).T]
    else:
        special = [to_host(model.base_point_), to_host(model.components_)[:2]]
    rows = torch.tensor(np.vstack(special), dtype=dtype, requires_grad=True)
    zeros = torch.zeros(1, layer.n_outputs, dtype=dtype, requires_grad=True)
    scores = layer(rows)
    (scores.sum() + layer.inverse(scores).sum() + layer.inverse(zeros).sum()).backward()
    assert all(tensor.grad.isfinite().all() for tensor in [rows, zeros, *layer.parameters()])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_gradients_are_finite_exactly_on_an_axis(dtype):
    model = PNS(None, 3).fit([[np.cos(t), np.sin(t), 0, 0] for t in (-0.5, 0, 0.5)])
    layer, rows = to_torch(model, trainable=True), torch.eye(4, dtype=dtype, requires_grad=True)
    sum(part.sum() for part in RoundTrip(layer)(rows)).backward()
    assert all(tensor.grad.isfinite().all() for tensor in [rows, *layer.parameters()])


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        (torch.optim.SGD, {"lr": 1e3, "momentum": 0.9}),
        (torch.optim.AdamW, {"lr": 0.5, "weight_decay": 1.0}),
        (torch.optim.RMSprop, {"lr": 30.0}),
    ],
)
def test_the_basis_stays_orthonormal_and_the_radii_valid_under_any_optimiser(optimizer, options):
    layer, rows = layer_and_rows("pns_two", trainable=True)
    optimizer, spheres = optimizer(layer.parameters(), **options), layer.steps[-1]
    for step in range(12):
        optimizer.zero_grad()
        (layer(rows).square().mean() + (-1) ** (step // 4) * spheres.radii.sum()).backward()
        optimizer.step()
        close(spheres.basis.T @ spheres.basis, np.eye(4), 1e-14)
        assert ((spheres.radii > 0) & (spheres.radii <= math.pi / 2)).all()
        close(layer.inverse(layer(rows)).norm(dim=-1), 1, 1e-12)


@pytest.mark.parametrize("name", ["pns_one", "pga", "extrinsic_great", "tangent", "pca"])
def test_fine_tuning_adapts_the_layer_and_leaves_the_model_alone(name):
    model, rows = fitted(name)
    before, layer = model.transform(rows), to_torch(model, trainable=True)
    others = torch.tensor(points(seed=1))
    optimizer, losses = torch.optim.Adam(layer.parameters(), lr=0.1), []
    for _ in range(60):
        optimizer.zero_grad()
        losses.append((layer.inverse(layer(others)) - others).square().mean())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 3
    if name != "pca":
        close(layer.inverse(layer(others)).norm(dim=-1), 1, 1e-12)
    close(model.transform(rows), before, 0)


def test_a_great_sphere_can_be_trained_into_a_small_one():
    layer = layer_and_rows("pga", trainable=True)[0]
    layer.steps[-1].radii.sum().backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    assert (layer.steps[-1].radii < 1.4).all()


@frozen_and_trainable
@pytest.mark.parametrize("name", ONE_OF_EACH_MAP)
def test_the_state_dict_holds_all_that_was_fitted(name, trainable):
    layer, rows = layer_and_rows(name, trainable)
    other = to_torch(fitted(name, n_rows=30)[0], trainable=trainable)
    torch.save(layer.state_dict(), file := io.BytesIO())
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    for actual, expected in zip(RoundTrip(other)(rows), RoundTrip(layer)(rows), strict=True):
        close(actual, expected, 0)


@pytest.mark.parametrize("name", [name for name in INVERTIBLE if hasattr(CASES[name][0], "sample")])
def test_the_reconstruction_error_is_the_models(name):
    model, rows = fitted(name)
    errors = to_torch(model).reconstruction_error(torch.tensor(rows).unflatten(0, (3, 20)))
    close(errors, model.reconstruction_error(rows).reshape(3, 20), 1e-12)


def test_the_error_of_a_pipeline_is_measured_between_its_raw_rows():
    model, rows = fitted("planar_pipeline")
    expected = model[0].distance(rows, model.inverse_transform(model.transform(rows)))
    close(to_torch(model).reconstruction_error(torch.tensor(rows)), expected, 1e-12)


@frozen_and_trainable
@pytest.mark.parametrize("name", ONE_OF_EACH_MAP)
def test_a_layer_moves_to_another_dtype_and_device(name, trainable):
    layer, rows = layer_and_rows(name, trainable)
    expected = layer(rows)
    close(layer.float()(rows.float()), expected, 1e-4)
    assert all(part.is_meta for part in RoundTrip(layer.to("meta"))(rows.float().to("meta")))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@frozen_and_trainable
@pytest.mark.parametrize("name", ONE_OF_EACH_MAP)
def test_a_layer_runs_on_a_gpu(name, trainable):
    layer, rows = layer_and_rows(name, trainable)
    expected = RoundTrip(layer)(rows)
    for actual, on_cpu in zip(RoundTrip(layer.cuda())(rows.cuda()), expected, strict=True):
        assert actual.is_cuda
        close(actual, on_cpu, 1e-12)


@pytest.mark.parametrize("trainable", [False, True])
@pytest.mark.parametrize("name", ["pns", "extrinsic", "tangent", "pca", "planar_pns", "torus_pca"])
def test_a_layer_runs_inside_a_half_precision_network(name, trainable):
    model, rows = fitted(name)
    layer, expected = to_torch(model, trainable=trainable).half(), model.transform(rows)
    scores = layer(torch.tensor(rows, dtype=torch.float32))
    assert abs(scores.detach().numpy() - expected).max() < 0.05
    assert (
        abs(layer.inverse(scores).detach().numpy() - model.inverse_transform(expected)).max() < 0.05
    )


def test_half_precision_is_worked_in_float32():
    layer, rows = layer_and_rows("pns")
    rows = rows.half()
    expected = RoundTrip(layer)(rows.float())
    with torch.autocast("cpu", torch.float16):
        torch.testing.assert_close(RoundTrip(layer)(rows), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("name", "trainable"), TRACED)
def test_compile_captures_one_whole_graph(name, trainable):
    layer, rows = layer_and_rows(name, trainable)
    torch.compiler.reset()
    compiled = torch.compile(RoundTrip(layer), fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(rows), RoundTrip(layer)(rows), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("name", "trainable"), TRACED)
def test_an_exported_program_takes_any_batch_size(name, trainable):
    layer, rows = layer_and_rows(name, trainable)
    batch = {0: torch.export.Dim("batch")}
    program = torch.export.export(RoundTrip(layer), (rows[:9],), dynamic_shapes=(batch,))
    torch.testing.assert_close(program.module()(rows), RoundTrip(layer)(rows), rtol=0, atol=1e-12)


def test_bad_input_gets_an_error_that_says_why():
    layer, rows = layer_and_rows("pns_two")
    with pytest.raises(ValueError, match=r"shape \(60, 4\), which must end with \(5,\)"):
        layer(rows[:, :4])
    with pytest.raises(ValueError, match=r"must end with \(2,\)"):
        layer.inverse(rows)
    with pytest.raises(TypeError, match="Pass a tensor"):
        layer(rows.numpy())
    with pytest.raises(TypeError, match="no inverse"):
        layer_and_rows("patches_pipeline")[0].inverse(rows)


def test_what_cannot_be_a_layer_is_refused():
    with pytest.raises(NotFittedError):
        to_torch(PNS())
    with pytest.raises(TypeError, match="FrechetMean is not one"):
        to_torch(FrechetMean().fit(points()))
    with pytest.raises(TypeError, match="StandardScaler is not one"):
        to_torch(make_pipeline(PNS(), StandardScaler()).fit(points()))
    for name in ["patches", "extrinsic_mean"]:
        with pytest.raises(ValueError, match="leave trainable out"):
            layer_and_rows(name, trainable=True)


def test_gradients_of_alignment_are_right_at_a_cube():
    cube = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
    layer = to_torch(ShapeToSphere().fit([cube, cube]))
    assert torch.autograd.gradcheck(layer, torch.tensor(cube, requires_grad=True))


@pytest.mark.parametrize("name", ["torus_pca", "wrapped_pca"])
def test_a_checkpoint_that_holds_a_torus_pca_as_one_step_loads(name):
    (model, rows), second = fitted(name), {"torus_pca": "spheres", "wrapped_pca": "linear"}[name]
    after = PCA(1).fit(model.transform(rows))
    layer = to_torch(make_pipeline(model, after), trainable=True)
    older = {"steps.0.": "steps.0.torus.", "steps.1.": f"steps.0.{second}.", "steps.2.": "steps.1."}
    state = {older.get(key[:8], key[:8]) + key[8:]: x for key, x in layer.state_dict().items()}
    state.pop("steps.0.spheres.sphere_radius", None)
    other = to_torch(clone(layer.source).fit(rows[:30]), trainable=True)
    other.load_state_dict(state)
    close(other(torch.tensor(rows)), layer(torch.tensor(rows)), 1e-14)
