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
    ends = [drawn(plot_shape_mode(m), "+2 sd") for m in (plain, flat.fit(X.reshape(30, 10)))]
    assert_allclose(*ends, atol=1e-12)


@pytest.mark.parametrize(("edges", "last"), [([(0, 1), (3, 2)], [3, 2]), ("outline", [4, 0])])
def test_edges_join_landmarks(rng, edges, last):
    ax = plot_shape_mode(PNS(PreShapeSpace(5, 2)).fit(specimens(rng)), edges=edges)
    assert_allclose(ax.lines[-2].get_xydata()[-3:-1], drawn(ax, "+2 sd")[last])


def test_solid_shapes_get_3d_axes_or_a_view_from_above(rng):
    model = PNS(PreShapeSpace(5, 3)).fit(specimens(rng, 3))
    assert plot_shape_mode(model).name == "3d"
    _, ax = plt.subplots()
    assert_allclose(drawn(plot_shape_mode(model, ax=ax), "Mean"), to_host(model.mean_)[:, :2])


def test_errors_say_what_to_pass(rng):
    model = PNS(PreShapeSpace(5, 2), 2).fit(specimens(rng))
    with pytest.raises(ValueError, match="Subtract 1"):
        plot_shape_mode(model, edges=[(1, 5)])
    with pytest.raises(ValueError, match="pairs of integers"):
        plot_shape_mode(model, edges=[0, 1, 2])
    with pytest.raises(ValueError, match="component must be an integer from 1 to 2"):
        plot_shape_mode(model, 0)
    with pytest.raises(TypeError, match="fitted on a PreShapeSpace"):
        plot_shape_mode(PNS().fit(np.eye(3)))
