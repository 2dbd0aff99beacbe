from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from matplotlib.text import Text
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from geomstats_pns import PCA, PNS, ExactPGA, FrechetMean, TangentPCA, backend
from geomstats_pns.comparison import compare
from geomstats_pns.plotting import (
    plot_biplot,
    plot_errors,
    plot_globe,
    plot_levels,
    plot_scores,
    plot_scree,
    plot_sphere,
    plot_ternary,
)
from geomstats_pns.spaces import CompositionToSphere, TorusToSphere
from tests.samples import make_nested_spheres

BAND = make_nested_spheres(80, [1.0], arc=6, random_state=0)
WIDE = make_nested_spheres(200, [0.7, np.pi / 2, 1.2], noise=[0.05, 0.01, 0.002], random_state=0)
NOT_MATH = r"_$\undefined$"


def legend_of(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_far_side_of_the_sphere_is_dimmed():
    dots = plot_sphere(PNS().fit(BAND), BAND, view=(0, 0)).collections[0]
    order = np.argsort(BAND[:, 0])
    np.testing.assert_allclose(dots.get_offsets(), BAND[order, 1:], atol=1e-12)
    np.testing.assert_array_equal(dots.get_facecolors()[:, 3] > 0.5, BAND[order, 0] > 0)


@pytest.mark.parametrize("projection", [None, "3d"])
def test_the_sphere_shows_each_models_curve_and_mean(projection):
    ax = plt.figure().add_subplot(projection=projection)
    others = [TangentPCA().fit(BAND), FrechetMean().fit(BAND)]
    assert plot_sphere(PNS().fit(BAND), BAND, others=others, ax=ax) is ax
    assert {"PNS circle", "PNS mean", "Tangent PCA geodesic", "Fréchet mean"} <= set(legend_of(ax))


def test_the_dimming_follows_when_3d_axes_are_turned():
    ax = plt.figure().add_subplot(projection="3d")
    plot_globe([[1, 0, 0]], curves={"Band": BAND}, marks={"Far": [-1, 0, 0]}, view=(0, 0), ax=ax)
    for azimuth, side in [(0, 1), (180, -1), (0, 1)]:
        ax.view_init(0, azimuth)
        ax.figure.draw_without_rendering()
        assert (ax.collections[-1].get_facecolor()[0, 3] > 0.5) == (side > 0)
        is_bright = ~np.isnan(ax.lines[2].get_data_3d()[0])
        np.testing.assert_array_equal(is_bright, side * BAND[:, 0] > 0)


@pytest.mark.parametrize("radius", [0.2, 0.001])
def test_a_small_arc_fills_the_view(radius):
    arc = make_nested_spheres(40, [radius], noise=radius / 30, arc=2, random_state=0)
    model = PNS().fit(arc)
    ax = plot_sphere(model, arc)
    assert 0.5 < abs(ax.collections[0].get_offsets()).max() / ax.get_xlim()[1] < 1
    assert ax.texts[0].get_text().startswith("Close-up")
    assert plot_sphere(model, arc, view=(0, 0)).get_xlim()[1] > 1


def test_the_globe_joins_each_point_to_where_it_moves():
    ax = plot_globe([[1, 0, 0]], moved_to=[[0, 0.5, 0.25]], view=(0, 0))
    np.testing.assert_allclose(ax.lines[-2].get_xydata()[:2], [[0, 0], [0.5, 0.25]], atol=1e-12)


def test_a_shared_base_point_is_marked_once():
    ax = plot_sphere(ExactPGA().fit(BAND), BAND, others=[TangentPCA().fit(BAND)])
    assert legend_of(ax).count("Base point") == 1


def test_a_legend_is_clear_of_the_title_and_the_label():
    ax = plot_scores(PNS().fit(BAND), BAND, labels=["a", "b"] * 40)
    title = ax.set_title("A title that runs the whole width of the axes")
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert not any(box.overlaps(each.get_window_extent()) for each in (ax, title, ax.xaxis.label))


def test_higher_spheres_are_seen_on_the_last_nested_one():
    model = PNS(n_components=1).fit(WIDE)
    ax = plot_sphere(model, sparse.csr_array(WIDE), view=(90, 0))
    radius = np.sin(float(model.radii_[0]))
    np.testing.assert_allclose(np.hypot(*ax.lines[-3].get_data()), radius)
    assert np.hypot(*ax.collections[0].get_offsets().T).mean() == pytest.approx(radius, abs=0.01)


def test_shapes_are_aligned_before_they_are_drawn(rng):
    landmarks = rng.normal(size=(5, 2)) + 0.1 * rng.normal(size=(30, 5, 2))
    model = PNS(PreShapeSpace(5, 2)).fit(landmarks)
    moved = 3 * landmarks @ [[0, 1], [-1, 0]] + 7
    first, second = (plot_sphere(model, X).collections[0].get_offsets() for X in (landmarks, moved))
    np.testing.assert_allclose(first, second, atol=1e-9)


def test_the_first_score_repeats_with_the_length_of_its_circle():
    model = PNS().fit(BAND)
    ax = plot_scores(model, BAND, labels=[NOT_MATH, "b"] * 40)
    scores, before, after = (dots.get_offsets() for dots in ax.collections)
    period = 2 * np.pi * np.sin(float(model.radii_[0]))
    np.testing.assert_allclose(scores, model.transform(BAND))
    np.testing.assert_allclose(
        [before + np.array([period, 0]), after - [period, 0]], [scores] * 2, atol=1e-12
    )
    assert legend_of(ax)[:2] == [NOT_MATH, "b"]


def test_tangent_scores_have_no_period_and_measurements_get_a_scale():
    labels = pd.Series(BAND[:, 0], name=NOT_MATH).mask(BAND[:, 1] > 0)
    ax = plot_scores(TangentPCA(n_components=1).fit(BAND), BAND, labels=labels)
    ax.figure.canvas.draw()
    assert "period" not in ax.get_xlabel()
    assert ax.figure.axes[1].get_ylabel() == NOT_MATH


def test_the_scree_has_a_bar_per_share():
    model = ExactPGA().fit(WIDE)
    heights = [bar.get_height() for bar in plot_scree(model).patches]
    np.testing.assert_allclose(heights, backend.to_host(model.explained_variance_ratio_))


def test_levels_show_radii_by_decision():
    ax = plot_levels(PNS(subsphere=["small", "great", "small"]).fit(WIDE))
    assert legend_of(ax) == ["Small sphere", "Great sphere"]
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[4, 1.2], [2, 0.7]], atol=0.03)
    np.testing.assert_allclose(ax.lines[2].get_xydata(), [[3, np.pi / 2]])


def test_levels_that_were_not_optimised_take_one_place():
    points = make_nested_spheres(8, [0.7] + 99 * [np.pi / 2], random_state=0)
    ax = plot_levels(PNS().fit(points))
    assert max(ax.get_xlim()) < 9
    assert legend_of(ax)[-1] == "Dimensions 101 to 8: great, not optimised"


def test_a_small_scree_leaves_out_the_labels_that_have_no_room(rng):
    figure, ax = plt.subplots(figsize=(2.5, 2.5))
    plot_scree(PCA().fit(rng.normal(size=(500, 10))), ax=ax)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_alpha()]
    assert 1 < len(boxes) < 10
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_level_kept_great_by_its_error_shows_that_and_not_a_p_value():
    levels = PNS().fit(WIDE).levels_
    levels.loc[2, ["subsphere", "error_ratio"]] = "great", 1.1**2
    assert plot_levels(SimpleNamespace(levels_=levels)).texts[-1].get_text() == "error +10.0%"


def test_error_curves_follow_the_table():
    result = compare(WIDE, methods={NOT_MATH: PCA(), "PNS": PNS()}, cv=2)
    ax, table = result.plot(), result.table
    drawn = np.concatenate([bars.lines[0].get_ydata() for bars in ax.containers])
    np.testing.assert_array_equal(drawn, table["test_error"])
    assert legend_of(ax)[:2] == [NOT_MATH, "PNS"]
    ax = plot_errors(table[table["n_components"] == 2])
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == [NOT_MATH, "PNS"]


@pytest.mark.parametrize("whiten", [False, True])
def test_the_biplot_of_pca_follows_the_loadings(whiten, rng):
    model = PCA(2, whiten=whiten).fit(rng.normal(size=(50, 3)) * [5, 2, 0.1])
    tips = [line.get_xydata()[-1] for line in plot_biplot(model).lines[2:]]
    loadings = backend.to_host(model.components_.T * model.explained_variance_**0.5)
    np.testing.assert_allclose(tips, loadings)


def test_the_biplot_names_the_parts_that_change_most(rng):
    names = ["trace", NOT_MATH, "rare", "sand", "clay"]
    parts = pd.DataFrame(rng.dirichlet([1, 1, 1, 1, 1], 80) * [1e-3, 1, 1e-3, 1, 1], columns=names)
    ax = plot_biplot(
        make_pipeline(CompositionToSphere(), PNS(n_components=2)).fit(parts), n_labels=3
    )
    ax.figure.canvas.draw()
    assert {text.get_text() for text in ax.texts} == {"", NOT_MATH, "sand", "clay"}


@pytest.mark.parametrize("inches", [3, 7])
def test_the_names_of_a_biplot_stay_apart_and_inside(inches, rng):
    X = rng.normal(size=(50, 1)) + rng.normal(0, 0.01, (50, 10))
    figure, ax = plt.subplots(figsize=(inches, inches))
    plot_biplot(PCA(2).fit(X), feature_names=[f"Wide name {i}" for i in range(10)], ax=ax)
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts if text.get_text()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.get_points())


def test_angles_do_not_jump_in_the_biplot(rng):
    angles = rng.normal(0, [0.5, 0.2], (80, 2)) % (2 * np.pi)
    ax = plot_biplot(make_pipeline(TorusToSphere(), PNS()).fit(angles))
    assert max(abs(np.diff(line.get_xydata(), axis=0)).max() for line in ax.lines[2:]) < 0.2


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda: plot_scree(PNS()), NotFittedError, "not fitted"),
        (lambda: plot_scree(BAND), TypeError, "first argument"),
        (lambda: plot_levels(PCA().fit(BAND)), TypeError, "fitted PNS"),
        (lambda: plot_errors(BAND), TypeError, "result of compare"),
        (lambda: plot_sphere(PNS().fit(BAND), WIDE), ValueError, "expecting 3"),
        (lambda: plot_scores(PNS().fit(BAND), BAND, labels=[1]), ValueError, "one per row"),
        (lambda: plot_globe(), ValueError, "nothing to draw"),
        (lambda: plot_globe(WIDE), ValueError, "rows of 3"),
        (lambda: plot_globe(2 * BAND), ValueError, "unit vectors"),
        (lambda: plot_globe(BAND, view=3), ValueError, "latitude and a longitude"),
        (lambda: plot_biplot(PNS(n_components=1).fit(BAND)), ValueError, "two components"),
    ],
)
def test_bad_arguments_are_refused_before_a_figure_opens(draw, error, message):
    with pytest.raises(error, match=message):
        draw()
    assert not plt.get_fignums()


@pytest.mark.parametrize("plot", [plot_sphere, plot_scores, plot_ternary])
def test_a_dask_array_is_refused_and_not_computed(plot):
    da = pytest.importorskip("dask.array")
    model = make_pipeline(CompositionToSphere(), PNS()).fit(BAND**2)
    with pytest.raises(TypeError, match="in memory"):
        plot(model, da.from_array(BAND**2))
