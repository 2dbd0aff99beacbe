"""The same numbers give the same rows in any holder, or an error whose advice works."""

from decimal import Decimal
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from geomstats_pns import PCA, PNS, CompositionToSphere, FrechetMean, LatLonToSphere, TwoNN
from geomstats_pns.backend import is_dask
from geomstats_pns.validation import as_floats, as_rows
from tests.samples import arcs, close

POINTS = arcs(40, 4)
FRAME = pd.DataFrame(POINTS, columns=["a", "b", "dtype", "units"])


@pytest.fixture(params=["pandas", "nullable", "polars", "lazy polars", "arrow", "dask"])
def hold(request):
    """Turn a pandas frame into one of each kind."""
    if request.param == "pandas":
        return lambda frame: frame
    if request.param == "nullable":
        return pd.DataFrame.convert_dtypes
    arrow = pytest.importorskip("pyarrow")
    if request.param == "arrow":
        return arrow.table
    if request.param == "dask":
        return lambda frame: pytest.importorskip("dask.dataframe").from_pandas(frame, 3)
    polars = pytest.importorskip("polars")
    if request.param == "polars":
        return polars.from_pandas
    return lambda frame: polars.from_pandas(frame).lazy()


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def test_every_frame_keeps_its_values_names_and_float32(hold):
    model = PCA(2).fit(hold(FRAME))
    close(np.asarray(model.transform(hold(FRAME))), PCA(2).fit_transform(POINTS), 1e-12)
    for fitted in (model, FrechetMean().fit(hold(FRAME)), TwoNN().fit(hold(FRAME))):
        assert list(fitted.feature_names_in_) == list(FRAME)
    with pytest.raises(ValueError, match="same order"):
        model.transform(hold(FRAME.iloc[:, ::-1]))
    single = hold(FRAME.astype("f4"))
    assert_array_equal(as_floats(single), POINTS.astype("f4"), strict=True)
    assert model.transform(single).dtype == np.float32


@pytest.mark.parametrize(
    "column", [pd.Timestamp("2020"), pd.Timedelta("1D"), "007", pd.Categorical(["u"] * 40)]
)
def test_a_column_of_something_else_is_named(hold, column):
    with pytest.raises(ValueError, match="Column 'extra'"):
        PCA().fit(hold(FRAME.assign(extra=column)))


def test_missing_cells_become_nan_and_other_numbers_float64(hold):
    frame = pd.DataFrame({"count": pd.array([1, None, 3]), "flag": pd.array([True, False, None])})
    assert_array_equal(as_floats(hold(frame)), [[1, 1], [np.nan, 0], [3, np.nan]], strict=True)


def test_decimals_are_numbers():
    assert_array_equal(as_floats(pd.DataFrame({"a": [Decimal("0.5")], "b": [2]})), [[0.5, 2]])


@pytest.mark.skipif(not find_spec("pyarrow"), reason="Dask frames need Arrow")
def test_a_dask_frame_stays_lazy():
    frame = pytest.importorskip("dask.dataframe").from_pandas(FRAME.abs(), 3)
    points = CompositionToSphere().fit_transform(frame)
    assert is_dask(points)
    close(points.compute(), CompositionToSphere().fit_transform(abs(POINTS)), 1e-14)


def test_integer_labels_are_read_by_position_even_if_they_repeat():
    frame = pd.concat([pd.DataFrame(POINTS[:, :2]), pd.DataFrame(POINTS[:, 2:])], axis=1)
    close(PCA().fit(frame).transform(POINTS), PCA().fit_transform(POINTS), 1e-12)


def test_the_levels_of_a_header_are_names():
    frame = pd.DataFrame(POINTS, columns=pd.MultiIndex.from_product([["a", "b"], [1, 2]]))
    model = PNS().fit(frame)
    assert list(model.feature_names_in_) == ["a_1", "a_2", "b_1", "b_2"]
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.iloc[:, ::-1])


def test_the_inverse_refuses_scores_that_moved_but_takes_renamed_ones(hold):
    model = PNS().set_output(transform="pandas").fit(POINTS)
    scores = model.transform(POINTS)
    with pytest.raises(ValueError, match="'pns2' is column 0"):
        model.inverse_transform(hold(scores.iloc[:, ::-1]))
    renamed = hold(scores.set_axis(["PC1", "PC2", "PC3"], axis=1))
    close(np.asarray(model.inverse_transform(renamed)), POINTS, 1e-12)


def test_a_list_of_float32_rows_is_float32():
    assert as_floats(list(POINTS.astype("f4"))).dtype == np.float32


def test_masked_values_are_missing_at_any_depth(da):
    masked = np.ma.masked_equal(np.arange(24).reshape(4, 3, 2), 15)
    expected = masked.astype(float).filled(np.nan)
    mixed = [masked[0].data, masked[1].tolist(), *masked[2:]]
    chunked = da.ma.masked_equal(da.from_array(masked.data, 2), 15)
    for holder in (masked, list(masked), [list(each) for each in masked], mixed, chunked):
        assert_array_equal(as_floats(holder), expected, strict=True)
    rows = as_rows(chunked.reshape(4, 6), lazy=True).compute()
    assert type(rows) is np.ndarray
    assert_array_equal(rows, expected.reshape(4, 6))


@pytest.mark.parametrize("chunks", [(15, 4), (15, 2)])
@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix]
)
def test_dask_chunks_may_be_sparse_in_any_format(da, kind, chunks):
    rows = da.from_array(POINTS, chunks).map_blocks(kind, meta=np.empty((0, 0)))
    close(
        PNS(n_components=1).fit_transform(rows).compute(), PNS(None, 1).fit_transform(POINTS), 1e-6
    )
    assert_array_equal(as_rows(rows, lazy=True).compute(), POINTS)


def test_values_with_units_are_refused():
    places = np.array([[10.0, 20], [30, 40]]) * pytest.importorskip("pint").UnitRegistry().degree
    for holder in (places, list(places), [list(row) for row in places]):
        with pytest.raises(TypeError, match=r"carry a unit \(degree\)"):
            LatLonToSphere().fit(holder)
    LatLonToSphere().fit(places.m_as("degree"))


def test_dates_are_not_numbers():
    with pytest.raises(ValueError, match="Dates and durations"):
        PCA().fit(np.arange(8).astype("M8[D]").reshape(4, 2))


def test_a_record_array_is_sent_to_pandas():
    records = FRAME.to_records(index=False)
    with pytest.raises(ValueError, match=r"pd\.DataFrame\(X\)"):
        PCA().fit(records)
    assert_array_equal(as_floats(pd.DataFrame(records)), POINTS)


@pytest.mark.parametrize("cut", [15, 20])
def test_trajectories_are_to_be_joined(cut):
    with pytest.raises(ValueError, match=r"trajectories.*np\.concatenate\(X\)") as caught:
        PNS().fit([POINTS[:cut], POINTS[cut:]])
    assert "outlines" not in str(caught.value)


def test_a_distance_may_round_to_just_below_zero():
    distances = np.linalg.norm(POINTS[:, None] - POINTS, axis=-1)
    rounded = TwoNN("precomputed").fit(distances - 1e-16 * np.eye(40))
    assert rounded.dimension_ == TwoNN("precomputed").fit(distances).dimension_
