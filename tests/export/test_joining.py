"""Graphs beside other tools: column selections, narrower floats, and graphs that come first."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geomstats_pns import PNS, ExtrinsicPNS, TangentPCA, to_onnx
from tests.export.models import INVERTIBLE, fitted, points
from tests.export.test_onnx import FORWARD, assert_agree, onnx, run, skl2onnx
from tests.samples import close


def frame():
    return pd.DataFrame(points(), columns=list("abcde"))


@pytest.mark.parametrize(
    "columns",
    [
        [4, 2, 0, 1, 3],
        [-1, 0, 2],
        [True, False, True, True, False],
        slice(1, None),
        list("ecabd"),
        slice("b", "d"),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The rows of X are not unit vectors")
def test_a_column_transformer_picks_the_columns_that_python_picks(columns):
    picker = make_column_transformer(("passthrough", columns))
    model = make_pipeline(picker, PNS()).fit(frame())
    assert_agree(run(to_onnx(model, frame()), points()), model.transform(frame()))


@pytest.mark.parametrize(
    "columns", [[4, 2, 0, 1, 3], [True, False, True, True, False], slice(0, -1)], ids=str
)
@pytest.mark.parametrize("is_inside", [False, True])
@pytest.mark.filterwarnings("ignore:The rows of X are not unit vectors")
def test_skl2onnx_is_stopped_where_it_would_pick_other_columns(columns, is_inside):
    branches = [(PNS() if is_inside else "passthrough", columns), (PNS(), [0, 1, 2])]
    model = make_pipeline(make_column_transformer(*branches), StandardScaler()).fit(points())
    with pytest.raises(ValueError, match=r"wrong columns.*geomstats_pns\.to_onnx"):
        skl2onnx.to_onnx(model, points())


@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [4, 2, 0], slice(1, 4), list("ecabd")])
@pytest.mark.filterwarnings("ignore:The rows of X are not unit vectors")
def test_skl2onnx_goes_on_where_it_picks_the_right_columns(columns):
    by_name = columns == list("ecabd")
    rows = frame() if by_name else points()
    model = make_pipeline(make_column_transformer(("passthrough", columns)), PNS()).fit(rows)
    inputs = {name: rows[[name]].to_numpy() for name in rows} if by_name else {"X": rows}
    graph = skl2onnx.to_onnx(model, rows).SerializeToString()
    (found,) = pytest.importorskip("onnxruntime").InferenceSession(graph).run(None, inputs)
    assert_agree(found, model.transform(rows))


def test_a_column_transformer_keeps_its_branches_weights_and_remainder():
    inner = make_pipeline(make_column_transformer((PNS(), [4, 3, 2, 1, 0])), StandardScaler())
    model = make_column_transformer(
        (inner, [1, 0, 2, 3, 4]), (StandardScaler(), []), ("drop", [5]), remainder="passthrough"
    )
    rows = np.hstack([points(), points(seed=1)]).astype(np.float32)
    model.set_params(transformer_weights={"pipeline": 0.5}).fit(rows)
    assert_agree(run(to_onnx(model, rows), rows), model.transform(rows))


@pytest.mark.parametrize("export", [to_onnx, skl2onnx.to_onnx])
def test_a_frame_with_other_names_is_refused(export):
    with pytest.raises(ValueError, match="feature_names_in_"):
        export(PNS().fit(frame()), frame().rename(columns={"a": "z"}))


def narrowed(graph):
    """Return a float64 graph as a runtime without that type would run it."""
    double, single = onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT
    for tensor in graph.graph.initializer:
        if tensor.data_type == double:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    for value in [*graph.graph.input, *graph.graph.output]:
        value.type.tensor_type.elem_type = single
    for node in graph.graph.node:
        if node.op_type == "Cast":
            node.attribute[0].i = single
    return graph


@pytest.mark.parametrize("name", sorted(set(FORWARD) & set(INVERTIBLE)))
def test_a_narrowed_graph_agrees_to_the_digits_of_float32(name):
    model, rows = fitted(name)
    scores = model.transform(rows)
    close(run(narrowed(to_onnx(model, rows)), rows.astype(np.float32)), scores, 1e-5)
    back = run(narrowed(to_onnx(model, scores, inverse=True)), scores.astype(np.float32))
    close(back, model.inverse_transform(scores), 1e-3 if "degrees" in name else 1e-5)


@pytest.mark.parametrize("model", [PNS(None, 3), ExtrinsicPNS(2), TangentPCA(None, 3)], ids=repr)
def test_a_narrowed_graph_is_finite_on_and_beside_the_axes(model):
    model.fit([[np.cos(t), np.sin(t), 0, 0] for t in (-0.5, 0, 0.5)])
    rows = np.vstack([np.eye(4), -np.eye(4)[1:]])
    graph = narrowed(to_onnx(model, rows))
    close(run(graph, rows.astype(np.float32)), model.transform(rows), 1e-5)
    scores = model.transform(rows)
    inverse = narrowed(to_onnx(model, scores, inverse=True))
    close(run(inverse, scores.astype(np.float32)), model.inverse_transform(scores), 1e-5)
    assert np.isfinite(run(graph, (rows + np.geomspace(1e-25, 1e-35, 4)).astype(np.float32))).all()


@pytest.mark.parametrize("length", [1e-100, 1e100])
@pytest.mark.parametrize("name", ["pns", "extrinsic", "tangent"])
def test_a_float64_graph_takes_rows_of_extreme_length(name, length):
    model, rows = fitted(name)
    assert_agree(run(to_onnx(model, rows), length * rows), model.transform(rows))


def negation(opset, ir_version, width=5):
    """Return a graph whose names are those that skl2onnx gives."""
    rows, negated = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["n", width])
        for name in ("X", "variable")
    )
    nodes = [onnx.helper.make_node("Neg", ["X"], ["variable"])]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, "negation", [rows], [negated]),
        opset_imports=[onnx.helper.make_opsetid("", opset)],
        ir_version=ir_version,
    )


@pytest.mark.parametrize(("opset", "ir_version"), [(13, 7), (18, 10), (21, 10)])
def test_a_graph_joins_after_another_of_any_version(opset, ir_version):
    model = make_pipeline(PNS(), StandardScaler()).fit(rows := points())
    joined = to_onnx(model, rows, after=negation(opset, ir_version))
    assert_agree(run(joined, -rows), model.transform(rows))


def test_a_graph_that_does_not_fit_is_not_joined():
    model, rows = fitted("pns")
    with pytest.raises(ValueError, match=r"type and width of X.*DOUBLE.*x4"):
        to_onnx(model, rows, after=negation(18, 10, width=4))
    with pytest.raises(ValueError, match=r"type and width of X.*FLOAT"):
        to_onnx(model, rows.astype(np.float32), after=negation(18, 10))
    with pytest.raises(TypeError, match=r"onnx\.load"):
        to_onnx(model, rows, after="encoder.onnx")
