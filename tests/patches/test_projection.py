import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from geomstats_pns.patches import PatchProjection


def draw(dims, n_components, **options):
    projection = PatchProjection(n_components, **options).fit(np.zeros((1, *dims)))
    return projection.components_.toarray().reshape(-1, *dims)


def spans(patch):
    return [np.unique(indices) for indices in np.nonzero(patch)]


def is_run(indices, size, wraps):
    gaps = np.diff(indices, append=indices[0] + size)
    return (gaps > 1).sum() <= 1 if wraps else (gaps[:-1] == 1).all()


@st.composite
def axis_rules(draw_value):
    low, high, size = sorted(draw_value(st.integers(1, 7)) for _ in range(3))
    return size, low, high, draw_value(st.booleans())


@pytest.mark.parametrize("n_axes", [1, 2, 3, 4])
@pytest.mark.parametrize("boundary", [None, "wrap"])
@given(data=st.data())
def test_patches_are_boxes_as_asked(n_axes, boundary, data):
    rules = [data.draw(axis_rules()) for _ in range(n_axes)]
    dims, lows, highs, flags = zip(*rules, strict=True)
    options = {"min_patch_dims": lows, "max_patch_dims": highs, "dim_contiguous": flags}
    seed = data.draw(st.integers(0, 99))
    for patch in draw(dims, 15, boundary=boundary, random_state=seed, **options):
        box = np.zeros(dims)
        box[np.ix_(*spans(patch))] = 1
        assert_array_equal(patch, box)
        for indices, (size, low, high, contiguous) in zip(spans(patch), rules, strict=True):
            assert low <= len(indices) <= high
            assert not contiguous or is_run(indices, size, boundary == "wrap")


@pytest.mark.parametrize("n_axes", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("options", "n_places"),
    [
        ({}, {1: 5, 2: 4, 3: 3}),
        ({"boundary": "wrap"}, {1: 5, 2: 5, 3: 5}),
        ({"dim_contiguous": False}, {1: 5, 2: 10, 3: 10}),
    ],
)
def test_widths_and_places_are_uniform_on_every_axis(n_axes, options, n_places):
    patches = draw((5,) * n_axes, 1500, max_patch_dims=3, **options)
    for axis in range(1, n_axes + 1):
        covered = np.moveaxis(patches, axis, 1).reshape(1500, 5, -1).any(axis=2)
        counts = Counter(map(tuple, covered.tolist()))
        assert Counter(map(sum, counts)) == n_places
        expected = [1500 / 3 / n_places[sum(place)] for place in counts]
        assert stats.chisquare(list(counts.values()), expected).pvalue > 1e-3


@pytest.mark.parametrize(
    "options", [{}, {"max_patch_dims": 1}, {"boundary": "wrap"}, {"dim_contiguous": False}]
)
def test_as_many_patches_as_cells_cover_the_grid(options):
    assert draw((9, 14), 9 * 14, **options).any(axis=0).all()


def test_a_scattered_axis_takes_distinct_rows():
    sizes = {"min_patch_dims": (2, 3), "max_patch_dims": (2, 3)}
    for patch in draw((5, 7), 100, dim_contiguous=(False, True), **sizes):
        rows, columns = spans(patch)
        assert np.count_nonzero(patch) == patch.sum() == 6
        assert len(rows) == 2
        assert np.diff(columns).tolist() == [1, 1]


def test_only_the_cells_of_patches_are_stored():
    projection = PatchProjection(100, min_patch_dims=3, max_patch_dims=3)
    assert projection.fit(np.zeros((1, 1000, 1000))).components_.nnz == 900
    assert len(pickle.dumps(projection)) < 20_000


def test_default_widths_reach_the_square_root_of_the_axis():
    widths = np.array([list(map(len, spans(patch))) for patch in draw((8, 25), 200)])
    assert widths.min(axis=0).tolist() == [1, 1]
    assert widths.max(axis=0).tolist() == [3, 5]


@pytest.mark.parametrize("shape", [(20,), (4, 5)])
def test_features_are_weighted_sums(rng, shape):
    images, weights = rng.normal(size=(7, 4, 5)), rng.normal(size=(4, 5))
    features = PatchProjection(9, feature_weight=weights.reshape(shape)).fit_transform(images)
    assert_allclose(features, np.einsum("nij,ij,pij->np", images, weights, draw((4, 5), 9)))


def test_rows_may_be_flat_or_shaped_in_any_container(rng):
    images = rng.normal(size=(7, 4, 5))
    images.flags.writeable = False
    flat = images.reshape(7, 20)
    expected = flat @ draw((4, 5), 9).reshape(9, 20).T
    forms = [images, flat, images.tolist(), np.asfortranarray(images), pd.DataFrame(flat)]
    for training in forms:
        projection = PatchProjection(9, data_dims=np.array([4, 5])).fit(training)
        assert projection.n_features_in_ == 20
        for rows in forms:
            assert_allclose(projection.transform(rows), expected)


def test_a_tensor_keeps_its_type_and_gradient(torch, rng):
    images = torch.tensor(rng.normal(size=(3, 4, 5)), dtype=torch.float32, requires_grad=True)
    features = PatchProjection(9).fit_transform(images)
    features.sum().backward()
    assert features.dtype == torch.float32
    assert_array_equal(images.grad[0].numpy(), draw((4, 5), 9).sum(axis=0))


def test_a_dask_array_stays_lazy(rng):
    dask_array = pytest.importorskip("dask.array")
    images = rng.normal(size=(8, 4, 5))
    features = PatchProjection(9).fit_transform(dask_array.from_array(images, chunks=(3, 2, 5)))
    assert_allclose(features.compute(), PatchProjection(9).fit_transform(images))


def test_the_seed_decides_the_patches():
    assert_array_equal(draw((6, 6), 9, random_state=1), draw((6, 6), 9, random_state=1))
    assert (draw((6, 6), 9, random_state=1) != draw((6, 6), 9, random_state=2)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_dims": (4, 4)}, "holds 16 cells, but X has 20 features"),
        ({"data_dims": (-4, -5)}, "data_dims must be an integer"),
        ({"data_dims": ()}, "data_dims is empty"),
        ({"max_patch_dims": (5, 5)}, "max_patch_dims on axis 0 .* from 1 to 4, got 5"),
        ({"min_patch_dims": (1, 6)}, "min_patch_dims on axis 1 .* from 1 to 5, got 6"),
        ({"min_patch_dims": 3, "max_patch_dims": 2}, "max_patch_dims .* from 3 to 4, got 2"),
        ({"min_patch_dims": 1.5}, "min_patch_dims .* integer"),
        ({"max_patch_dims": (2, 2, 2)}, "one entry for each axis"),
        ({"data_dims": None, "max_patch_dims": (2, 2)}, "Set data_dims"),
        ({"dim_contiguous": (True, "no")}, "True or False"),
        ({"boundary": "reflect"}, "boundary must be one of"),
        ({"feature_weight": np.ones((5, 4))}, "one weight per feature"),
        ({"feature_weight": np.full(20, np.nan)}, "finite"),
        ({"n_components": 0}, "n_components"),
    ],
)
def test_bad_parameters_are_named_and_spare_the_earlier_fit(rng, options, message):
    rows = rng.normal(size=(3, 20))
    projection = PatchProjection(data_dims=(4, 5))
    before = projection.fit_transform(rows)
    with pytest.raises(ValueError, match=message):
        projection.set_params(**options).fit(rows)
    assert_array_equal(projection.transform(rows), before)


@pytest.mark.parametrize("method", ["fit", "transform"])
def test_rows_of_another_shape_are_refused(method):
    projection = PatchProjection(data_dims=(4, 5)).fit(np.zeros((2, 20)))
    with pytest.raises(ValueError, match=r"shape \(5, 4\), but the grid"):
        getattr(projection, method)(np.zeros((2, 5, 4)))


def test_patches_beyond_memory_are_refused():
    with pytest.raises(MemoryError, match="fewer patches"):
        PatchProjection(10**13).fit(np.zeros((1, 20)))


def test_components_need_a_fit():
    with pytest.raises(NotFittedError):
        _ = PatchProjection().components_


def test_the_projection_passes_the_estimator_checks():
    check_estimator(PatchProjection(), on_skip=None)
