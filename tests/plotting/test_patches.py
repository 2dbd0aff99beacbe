import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from geomstats_pns import backend
from geomstats_pns.patches import PatchObliqueRandomForestClassifier, PatchProjection
from geomstats_pns.plotting.patches import plot_importances, plot_patches


def projection_on(dims, n_components=3, **options):
    return PatchProjection(n_components, **options).fit(np.zeros((1, *dims)))


def forest_on(dims, rng):
    return PatchObliqueRandomForestClassifier(3).fit(rng.normal(size=(20, *dims)), [0, 1] * 10)


@pytest.mark.parametrize("dims", [(12,), (5, 7)])
@pytest.mark.parametrize("contiguous", [True, False])
def test_each_panel_is_the_image_of_its_patch(dims, contiguous, rng):
    projection = projection_on(
        dims, dim_contiguous=contiguous, feature_weight=rng.normal(size=dims)
    )
    for ax, patch in zip(plot_patches(projection), projection.components_.toarray(), strict=True):
        assert_array_equal(ax.images[0].get_array(), patch.reshape(-1, dims[-1]))


@pytest.mark.parametrize("options", [{}, {"boundary": "wrap"}, {"dim_contiguous": False}])
def test_three_axes_give_a_voxel_for_each_cell(options):
    projection = projection_on((4, 5, 6), 2, min_patch_dims=2, max_patch_dims=2, **options)
    for ax in plot_patches(projection):
        assert len(ax.collections) == 8
        assert ax.get_zlim() == (-0.5, 5.5)


def test_given_axes_are_filled_and_returned(rng):
    figure, axes = plt.subplots(2, 2)
    forest = forest_on((5, 7), rng)
    assert plot_patches(forest, axes=axes).tolist() == axes.ravel().tolist()
    assert plot_patches(forest, axes=axes[1, 0]).tolist() == [axes[1, 0]]
    assert plot_importances(forest, ax=axes[0, 0]) is axes[0, 0]
    assert plt.get_fignums() == [figure.number]


def test_the_importances_of_a_signal_are_a_profile(rng):
    forest = forest_on((12,), rng)
    drawn = plot_importances(forest).patches[0].get_data().values
    assert_array_equal(drawn, backend.to_host(forest.importance_map_))


@pytest.mark.parametrize("dims", [(5, 7), (5, 7, 3), (5, 7, 2, 2)])
def test_the_importance_image_sums_over_further_axes(dims, rng):
    forest = forest_on(dims, rng)
    expected = backend.to_host(forest.importance_map_).reshape(5, 7, -1).sum(axis=2)
    assert_allclose(plot_importances(forest).images[0].get_array(), expected)


def test_what_cannot_be_drawn_is_refused_without_a_figure():
    with pytest.raises(NotFittedError):
        plot_patches(PatchProjection())
    with pytest.raises(TypeError, match="importance_map_"):
        plot_importances(projection_on((5, 7)))
    with pytest.raises(ValueError, match="from 1 to 3"):
        plot_patches(projection_on((5, 7)), 4)
    with pytest.raises(ValueError, match="over three axes"):
        plot_patches(projection_on((2, 2, 2, 2)))
    with pytest.raises(ValueError, match="24000 voxels"):
        plot_patches(projection_on((20, 20, 20), min_patch_dims=20))
    assert not plt.get_fignums()


def test_voxels_need_3d_axes():
    with pytest.raises(ValueError, match="projection='3d'"):
        plot_patches(projection_on((3, 3, 3)), axes=plt.gca())
