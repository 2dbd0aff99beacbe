import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, IntrinsicPNS, TangentPCA
from geomstats_pns.backend import to_host
from geomstats_pns.export import to_onnx
from geomstats_pns.patches import PatchProjection
from tests.export.models import CASES, INVERTIBLE, fitted, points
from tests.samples import make_nested_spheres

skl2onnx = pytest.importorskip("skl2onnx")
onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

TOLERANCES = {np.float32: 1e-5, np.float64: 1e-12}
FORWARD = [name for name in CASES if not name.startswith("solid")]
both_precisions = pytest.mark.parametrize("dtype", TOLERANCES)


def run(graph, rows):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return session.run(None, rows if isinstance(rows, dict) else {"X": rows})[0]


def assert_agree(actual, expected, unit=1):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.isfinite(actual).all()
    assert_allclose(actual, expected, rtol=0, atol=unit * TOLERANCES[expected.dtype.type])


def assert_standard(graph):
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}


@both_precisions
@pytest.mark.parametrize("name", FORWARD)
def test_skl2onnx_gives_a_graph_that_agrees_with_transform(name, dtype):
    model, rows = fitted(name)
    rows = rows.astype(dtype)
    graph = skl2onnx.to_onnx(model, rows[:1])
    assert_standard(graph)
    assert_agree(run(graph, rows), model.transform(rows))


@both_precisions
@pytest.mark.parametrize("name", INVERTIBLE)
def test_the_inverse_graph_agrees_with_inverse_transform(name, dtype, rng):
    model, rows = fitted(name)
    scores = model.transform(rows)
    scores = (scores + rng.normal(0, 0.05, scores.shape)).astype(dtype)
    graph = to_onnx(model, scores[:1], inverse=True)
    assert_standard(graph)
    # Angles in degrees are held to the tolerance in radians.
    unit = 180 / np.pi if "degrees" in name else 1
    assert_agree(run(graph, scores), model.inverse_transform(scores), unit)


@both_precisions
@pytest.mark.parametrize("name", ["pns", "extrinsic", "tangent", "pga", "pca"])
def test_a_float32_fit_exports_in_either_precision(name, dtype):
    model, rows = fitted(name, np.float32)
    rows = rows.astype(dtype)
    scores = model.transform(rows)
    assert_agree(run(to_onnx(model, rows), rows), scores)
    inverse = to_onnx(model, scores, inverse=True)
    assert_agree(run(inverse, scores), model.inverse_transform(scores))


@both_precisions
@pytest.mark.parametrize("name", ["pns", "pga", "tangent_normal"])
def test_graphs_agree_all_over_the_sphere_and_for_scores_far_past_the_data(name, dtype, rng):
    model, _ = fitted(name)
    rows = (7 * rng.normal(size=(300, 5))).astype(dtype)
    scores = model.transform(rows)
    assert_agree(run(to_onnx(model, rows), rows), scores)
    scores *= 2
    inverse = to_onnx(model, scores, inverse=True)
    assert_agree(run(inverse, scores), model.inverse_transform(scores))


@both_precisions
def test_on_axes_and_beside_the_cut_scores_are_finite_and_invert_to_the_same_points(dtype):
    model, _ = fitted("pns")
    axes = to_host(model.basis_).T
    by_cut = [-axes[0] + step * axes[1] for step in (-1e-7, -1e-16, 1e-16, 1e-7)]
    rows = np.vstack([axes, -axes, by_cut]).astype(dtype)
    scores = run(to_onnx(model, rows), rows)
    assert np.isfinite(scores).all()
    assert_agree(model.inverse_transform(scores), rows)
    assert_agree(run(to_onnx(model, scores, inverse=True), scores), rows)


@both_precisions
@pytest.mark.parametrize("model", [PNS(None, 3), ExtrinsicPNS(2), TangentPCA(None, 3)], ids=repr)
def test_exact_zeros_of_either_sign_give_the_scores_of_transform(model, dtype):
    model.fit([[np.cos(t), np.sin(t), 0, 0] for t in (-0.5, 0, 0.5)])
    rows = np.vstack([np.eye(4), -np.eye(4)[1:]]).astype(dtype)
    scores = model.transform(rows)
    assert_agree(run(to_onnx(model, rows), rows), scores)
    inverse = to_onnx(model, scores, inverse=True)
    assert_agree(run(inverse, scores), model.inverse_transform(scores))


def test_a_tiny_cluster_keeps_its_digits(rng):
    rows = [1, 0, 0] + 1e-6 * rng.normal(size=(50, 3))
    model = PNS(subsphere="small").fit(rows)
    assert_allclose(run(to_onnx(model, rows), rows), model.transform(rows), rtol=0, atol=1e-15)


def test_a_scale_that_is_one_in_float32_still_counts_in_float64():
    rows = make_nested_spheres(50, [np.pi / 2 - 1e-4], noise=1e-9, random_state=0)
    model = PNS(n_components=1, subsphere="small").fit(rows)
    assert_agree(run(to_onnx(model, rows), rows), model.transform(rows))


def test_a_large_offset_does_not_cancel_in_float32(rng):
    rows = (1e4 + rng.normal(size=(50, 3))).astype(np.float32)
    model = PCA().fit(rows)
    assert_agree(run(to_onnx(model, rows), rows), model.transform(rows))


@pytest.mark.parametrize("n_rows", [0, 1, 7])
@pytest.mark.parametrize("name", ["pns", "tangent", "planar_pns"])
def test_a_graph_takes_any_batch_size(name, n_rows):
    model, rows = fitted(name)
    scores = model.transform(rows)
    assert_agree(run(to_onnx(model, rows[:2]), rows[:n_rows]), scores[:n_rows])
    inverse = to_onnx(model, scores[:2], inverse=True)
    assert_agree(run(inverse, scores[:n_rows]), model.inverse_transform(scores)[:n_rows])


@pytest.mark.parametrize("kind", [PNS, IntrinsicPNS, ExtrinsicPNS, TangentPCA, ExactPGA, PCA])
def test_the_node_count_does_not_depend_on_the_dimension(kind):
    counts = set()
    for width, n_components in [(3, 2), (40, 2), (40, 12)]:
        rows = points(width, n_samples=20)
        model = kind(n_components=n_components).fit(rows)
        graphs = to_onnx(model, rows), to_onnx(model, model.transform(rows), inverse=True)
        counts.add(tuple(len(graph.graph.node) for graph in graphs))
    assert len(counts) == 1


def test_383_scores_agree_both_ways():
    sample = points(384, n_samples=20)
    model = PNS(n_components=383, subsphere="small").fit(sample)
    for dtype in TOLERANCES:
        rows = points(384, n_samples=20, seed=1).astype(dtype)
        scores = model.transform(rows)
        assert_agree(run(to_onnx(model, rows), rows), scores)
        inverse = to_onnx(model, scores, inverse=True)
        assert_agree(run(inverse, scores), model.inverse_transform(scores))


def test_a_model_exports_between_steps_of_scikit_learn():
    rows = (3 * points()).astype(np.float32)
    labels = rows[:, 0] > np.median(rows[:, 0])
    model = make_pipeline(Normalizer(), PNS(None, 2), StandardScaler(), LogisticRegression())
    model.fit(rows, labels.astype(int))
    assert_array_equal(run(skl2onnx.to_onnx(model, rows[:1]), rows), model.predict(rows))
    assert_agree(run(to_onnx(model[:-1], rows), rows), model[:-1].transform(rows))


def test_the_inverse_of_a_pipeline_passes_over_empty_steps_and_names_foreign_ones():
    rows = points()
    model = make_pipeline(make_pipeline(PNS(), "passthrough"), PCA(2)).fit(rows)
    scores = model.transform(rows)
    assert_agree(run(to_onnx(model, scores, inverse=True), scores), model.inverse_transform(scores))
    with pytest.raises(TypeError, match="StandardScaler is not one"):
        to_onnx(make_pipeline(PNS(), StandardScaler()).fit(rows), scores, inverse=True)


def test_a_frame_gives_an_input_per_column_matched_by_name():
    frame = pd.DataFrame(points(), columns=list("abcde"))
    model = PNS().fit(frame)
    graph = skl2onnx.to_onnx(model, frame[list("edcba")][:1])
    columns = {name: frame[[name]].to_numpy() for name in frame}
    assert_agree(run(graph, columns), model.transform(frame))
    assert_agree(run(to_onnx(model, frame), frame.to_numpy()), model.transform(frame))


def test_a_frame_in_another_order_is_refused_for_a_graph_that_reads_by_position():
    frame = pd.DataFrame(points(), columns=list("abcde"))
    with pytest.raises(ValueError, match="by position"):
        to_onnx(make_pipeline(PNS()).fit(frame), frame[list("edcba")])


def test_float64_angles_are_right_to_rounding_all_round_the_circle():
    model, _ = fitted("pns_circle")
    angles = np.linspace(0, 2 * np.pi, 10_000)
    rows = np.c_[np.cos(angles), np.sin(angles)]
    assert_allclose(run(to_onnx(model, rows), rows), model.transform(rows), rtol=0, atol=2e-15)


@both_precisions
def test_points_outside_the_orthant_invert_onto_the_simplex(dtype, rng):
    model, _ = fitted("composition")
    rows = np.vstack([rng.normal(size=(100, 4)), -np.eye(4), -np.ones(4)]).astype(dtype)
    assert_agree(run(to_onnx(model, rows, inverse=True), rows), model.inverse_transform(rows))


@both_precisions
def test_the_poles_and_the_date_line_go_there_and_back(dtype):
    model, _ = fitted("places_degrees")
    rows = np.array([[0, 90], [70, -90], [180, 0], [-180, 10], [360, 0], [0, 0]], dtype)
    on_sphere = run(to_onnx(model, rows), rows)
    assert_agree(on_sphere, model.transform(rows))
    back = run(to_onnx(model, on_sphere, inverse=True), on_sphere)
    assert_agree(model.transform(back), on_sphere)


def test_integer_images_go_straight_in_and_give_float64():
    model, rows = fitted("patches")
    pixels = (255 * rows).astype(np.uint8)
    assert_agree(run(skl2onnx.to_onnx(model, pixels[:1]), pixels), model.transform(pixels))


def test_patches_of_a_huge_grid_export_without_a_dense_matrix(rng):
    rows = rng.uniform(size=(2, 500, 500)).astype(np.float32)
    model = PatchProjection(100, max_patch_dims=3).fit(rows)
    graph = to_onnx(model, rows)
    assert graph.ByteSize() < 20_000
    assert_agree(run(graph, rows), model.transform(rows))


@pytest.mark.parametrize("opset", [13, 17, 18])
@pytest.mark.parametrize("name", ["pns", "planar_tangent", "composition", "torus_pca"])
def test_older_opsets_work(name, opset):
    model, rows = fitted(name)
    rows = rows.astype(np.float32)
    scores = model.transform(rows)
    graph = to_onnx(model, rows, target_opset=opset)
    assert_agree(run(graph, rows), scores)
    inverse = to_onnx(model, scores, inverse=True, target_opset=opset)
    assert_agree(run(inverse, scores), model.inverse_transform(scores))
    assert graph.opset_import[0].version == inverse.opset_import[0].version == opset


def test_the_example_may_be_a_list_a_sparse_matrix_or_a_tensor(torch):
    model, rows = fitted("pns")
    assert_agree(run(to_onnx(model, rows[:1].tolist()), rows), model.transform(rows))
    single = rows.astype(np.float32)
    assert_agree(run(to_onnx(model, sparse.coo_array(single)), single), model.transform(single))
    example = torch.tensor(single, requires_grad=True)
    assert_agree(run(to_onnx(model, example), single), model.transform(single))


@pytest.mark.parametrize(
    ("name", "shape", "options", "error", "message"),
    [
        ("pns", (1, 4), {}, ValueError, r"shape \(4,\), but this PNS takes rows of shape \(5,\)"),
        ("pns", (1, 5), {"inverse": True}, ValueError, r"scores\[:1\] with inverse=True"),
        ("pns", (5,), {}, ValueError, r"X\[:1\], not X\[0\]"),
        ("pns", (1, 5), {"target_opset": 12}, ValueError, "13 or later"),
        ("patches", (1, 6, 4), {}, ValueError, r"shape \(4, 6\)"),
        ("patches", (1, 7), {"inverse": True}, TypeError, "PatchProjection has no inverse"),
        ("solid_pga", (1, 5, 3), {}, NotImplementedError, "Procrustes alignment in 3D.*to_torch"),
    ],
)
def test_what_cannot_be_exported_gets_an_error_that_says_why(name, shape, options, error, message):
    with pytest.raises(error, match=message):
        to_onnx(fitted(name)[0], np.ones(shape), **options)


@pytest.mark.parametrize("inverse", [False, True])
def test_an_unfitted_model_is_refused(inverse):
    with pytest.raises(NotFittedError):
        to_onnx(PNS(), np.ones((1, 3)), inverse=inverse)


def test_a_model_too_large_for_a_file_is_refused(monkeypatch):
    monkeypatch.setattr("geomstats_pns.geometry.graph.MAX_BYTES", 100)
    with pytest.raises(ValueError, match="smaller n_components"):
        to_onnx(*fitted("pns"))
