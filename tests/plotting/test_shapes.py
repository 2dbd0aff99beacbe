import matplotlib.pyplot as plt
import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, TangentPCA
from geomstats_pns.backend import to_host
from geomstats_pns.plotting.shapes import plot_shape_mode
from geomstats_pns.spaces import ShapeToSphere


def specimens(rng, ambient_dim=2):
    return rng.normal(size=(5, ambient_dim)) + rng.normal(0, 0.1, (30, 5, ambient_dim))


def drawn(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata()


def test_the_ends_lie_at_the_stated_scores(rng):
    model = PNS(PreShapeSpace(5, 2)).fit(specimens(rng))
    ax = plot_shape_mode(model, 2, n_sd=3)
    scores = np.zeros((2, model.n_components_))
    scores[1, 1] = 3 * np.sqrt(to_host(model.explained_variance_)[1])
    shapes = [drawn(ax, "Mean"), drawn(ax, "+3 sd")]
    assert_allclose(shapes, model.inverse_transform(scores), atol=1e-12)


def test_a_pipeline_of_flat_rows_and_whitened_scores_draws_the_same_shapes(rng):
    X = specimens(rng)
    plain = make_pipeline(ShapeToSphere(), TangentPCA(n_components=2)).fit(X)
    flat = make_pipeline(ShapeToSphere(), TangentPCA(n_components=2, whiten=True))
    flat.fit(X.reshape(30, 10))
    ends = [plot_shape_mode(model).lines[-1].get_xydata() for model in (plain, flat)]
    assert_allclose(*ends, atol=1e-12)


def test_flat_rows_with_the_adapter_as_space_draw_the_same_shapes(rng):
    X = specimens(rng)
    models = PNS(PreShapeSpace(5, 2)).fit(X), PNS(ShapeToSphere()).fit(X.reshape(30, 10))
    assert_allclose(*[drawn(plot_shape_mode(model), "Mean") for model in models], atol=1e-12)


@pytest.mark.parametrize(("edges", "last"), [([(0, 1), (3, 2)], [3, 2]), ("outline", [4, 0])])
def test_edges_join_landmarks(rng, edges, last):
    ax = plot_shape_mode(PNS(PreShapeSpace(5, 2)).fit(specimens(rng)), edges=edges)
    assert_allclose(ax.lines[-2].get_xydata()[-3:-1], ax.lines[-1].get_xydata()[last])


def test_solid_shapes_get_3d_axes_or_a_view_from_above(rng):
    model = PNS(PreShapeSpace(5, 3)).fit(specimens(rng, 3))
    assert plot_shape_mode(model).name == "3d"
    _, ax = plt.subplots()
    seen = drawn(plot_shape_mode(model, ax=ax), "Mean")
    assert_allclose(np.linalg.svdvals(seen), np.linalg.svdvals(to_host(model.mean_))[:2])


def test_solid_landmarks_are_joined_to_their_neighbours_unless_told_not_to(rng):
    turns = np.linspace(0, 5, 8)
    helix = np.column_stack([np.cos(turns), np.sin(turns), turns])
    model = PNS(PreShapeSpace(8, 3)).fit(helix + rng.normal(0, 0.01, (20, 8, 3)))
    edges, landmarks = (
        np.transpose(line.get_data_3d()) for line in plot_shape_mode(model).lines[-2:]
    )
    assert_allclose([edges[::3], edges[1::3]], [landmarks[:-1], landmarks[1:]])
    assert not plot_shape_mode(model, edges=[]).lines[-2].get_data_3d()[0].size


def test_the_grid_of_a_stretched_box_is_stretched_alike():
    boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1.2, 1.5, 1.7, 2.0)]
    model = PNS(PreShapeSpace(4, 2)).fit(boxes)
    ax = plot_shape_mode(model)
    lines = ax.collections[0].get_segments()
    along, across = (np.linalg.norm(line[1] - line[0]) for line in (lines[0], lines[-1]))
    widths, heights = np.ptp([drawn(ax, "Mean"), ax.lines[-1].get_xydata()], axis=1).T
    assert along / across == pytest.approx(widths[1] / widths[0] * heights[0] / heights[1])
    assert not plot_shape_mode(model, grid=False).collections


@pytest.mark.parametrize("n_sd", [None, 2, 5])
def test_the_ends_of_a_full_cycle_are_no_nearer_each_other_than_the_mean(rng, n_sd):
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    X = rng.normal(size=(5, 2)) + rng.normal(0, 0.001, (40, 5, 2))
    X[:, 0] += 0.2 * np.column_stack([np.cos(turns), np.sin(turns)])
    ax = plot_shape_mode(PNS(PreShapeSpace(5, 2), 1).fit(X), n_sd=n_sd)
    low, mean, high = (line.get_xydata() for line in ax.lines[2::2])
    assert np.linalg.norm(high - low) > 0.999 * np.linalg.norm(high - mean)


def test_errors_say_what_to_pass(rng):
    model = PNS(PreShapeSpace(5, 2), 2).fit(specimens(rng))
    with pytest.raises(ValueError, match="Subtract 1"):
        plot_shape_mode(model, edges=[(1, 5)])
    with pytest.raises(ValueError, match="pairs of integers"):
        plot_shape_mode(model, edges=[0, 1, 2])
    with pytest.raises(ValueError, match="component must be an integer from 1 to 2"):
        plot_shape_mode(model, 0)
    with pytest.raises(TypeError, match="on a PreShapeSpace"):
        plot_shape_mode(PNS().fit(np.eye(3)))
