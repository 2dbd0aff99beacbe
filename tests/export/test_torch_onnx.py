import numpy as np
import pytest

from geomstats_pns import PNS, ExtrinsicPNS, to_onnx, to_torch
from tests.export.models import fitted
from tests.samples import close, make_nested_spheres

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
pytest.importorskip("skl2onnx")
from tests.export.test_onnx import onnx, onnxruntime, run  # noqa: E402

# torch's exporter calls what torch has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:.*LeafSpec:FutureWarning")


class Trips(torch.nn.Module):
    """Several layers in one network, since each export takes seconds."""

    def __init__(self, layers):
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)

    def forward(self, inputs):
        scores = [layer(rows) for layer, rows in zip(self.layers, inputs, strict=True)]
        pairs = zip(self.layers, scores, strict=True)
        return scores + [layer.inverse(each) for layer, each in pairs if layer.inverse_shape]


def assert_exports(layers, inputs, atol):
    network = Trips(layers).eval()
    graph = torch.onnx.export(
        network,
        ([torch.tensor(rows[:3]) for rows in inputs],),
        dynamic_shapes=([{0: torch.export.Dim.DYNAMIC}] * len(inputs),),
        verbose=False,
    ).model_proto
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    feeds = {each.name: rows for each, rows in zip(graph.graph.input, inputs, strict=True)}
    expected = network([torch.tensor(rows) for rows in inputs])
    for actual, wanted in zip(session.run(None, feeds), expected, strict=True):
        close(actual, wanted, atol)


def test_frozen_and_trained_layers_export_both_ways_to_the_digits_of_float64():
    cases = {"pns_two": True, "tangent": False, "axes": False, "patches": False}
    layers = [to_torch(fitted(name)[0], trainable=flag) for name, flag in cases.items()]
    with torch.no_grad():
        for parameter in layers[0].parameters():
            parameter += 0.3 * torch.sin(torch.arange(parameter.numel())).view_as(parameter)
    assert_exports(layers, [fitted(name)[1] for name in cases], 1e-12)


def test_the_exporter_loses_neither_the_far_pole_nor_a_radius_of_nearly_one():
    on_equator = [[np.cos(t), np.sin(t), 0] for t in (-0.5, 0, 0.5)]
    nearly_great = make_nested_spheres(50, [np.pi / 2 - 4e-3], noise=1e-9, random_state=0)
    models = [PNS().fit(on_equator), ExtrinsicPNS(2).fit(nearly_great)]
    inputs = [np.array([[0, 0, 1], [0, 0, -1], [0, 1, 0]]), nearly_great]
    assert_exports(map(to_torch, models), [rows.astype(np.float32) for rows in inputs], 2e-6)


def test_alignment_in_3d_is_refused_with_the_reason():
    model, rows = fitted("solid_adapter")
    with pytest.raises(torch.onnx.OnnxExporterError, match="has no SVD"):
        torch.onnx.export(to_torch(model).eval(), (torch.tensor(rows),), verbose=False)


def test_our_graph_merges_after_an_encoder_as_both_are_exported():
    model, rows = fitted("pns", np.float32)
    encoder, inputs = torch.nn.ReLU().eval(), torch.tensor(rows + 1)
    first = torch.onnx.export(encoder, (inputs,), input_names=["rows"], verbose=False).model_proto
    merged = onnx.compose.merge_models(
        first, to_onnx(model, rows), [(first.graph.output[0].name, "X")]
    )
    for graph in (merged, to_onnx(model, rows, after=first)):
        close(run(graph, {"rows": rows + 1}), model.transform(rows + 1), 1e-5)
