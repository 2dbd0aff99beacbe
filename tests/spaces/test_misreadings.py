"""Ordinary data that could be misread are read right, or refused with advice that works."""

import io

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hyperboloid import Hyperboloid
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.rank_k_psd_matrices import PSDBuresWassersteinMetric, PSDMatrices
from geomstats.geometry.spd_matrices import SPDMatrices
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

import geomstats_pns as gp
from tests.samples import close, cluster


def test_sizes_after_numbered_coordinates_are_refused(rng):
    frame = pd.DataFrame(rng.normal(size=(3, 8))).add_prefix("Coord")
    with pytest.raises(ValueError, match="numbered like the coordinates: 'Size', 'LogSize'"):
        gp.ShapeToSphere().fit(frame.assign(Size=2, LogSize=1))
    assert gp.ShapeToSphere().fit(frame).n_features_in_ == 8


@pytest.mark.parametrize(
    "header", ["nose,,eye,,ear,,chin,", "c,c,c,c,c,c,c,c", "a1,a2,b1,b2,b3,b4,b5,b6"]
)
def test_other_headers_without_axes_are_read_by_position(header):
    frame = pd.read_csv(io.StringIO(f"{header}\n0,0,0,1,1,1,2,0"))
    assert gp.ShapeToSphere().fit(frame).n_features_in_ == 8


def test_rotation_vectors_in_degrees_are_refused(rng):
    vectors, model = (
        rng.normal([0, 0, 40], 1, (20, 3)),
        gp.FrechetMean(gp.RotationToSphere(rotvec=True)),
    )
    with pytest.raises(ValueError, match=r"np\.radians"):
        model.fit(vectors)
    close(model.fit(np.radians(vectors)).estimate_, np.radians(vectors).mean(axis=0), 1e-3)


def test_scipy_rotations_are_matrices_and_one_is_one_row(rng):
    turns, space = Rotation.from_rotvec(rng.normal(0, 0.3, (20, 3))), gp.RotationToSphere()
    found, expected = (gp.compare(each, space, 1).table for each in (turns, turns.as_matrix()))
    pd.testing.assert_series_equal(found["test_error"], expected["test_error"])
    assert space.fit(turns).transform(turns[0]).shape == (1, 4)
    assert gp.RotationToSphere(rotvec=True).fit(turns).transform(turns[0]).shape == (1, 4)


def test_a_trend_and_a_plunge_are_no_vector():
    angles = pd.DataFrame({"trend": [70, 250], "plunge": [20, -20]})
    with pytest.raises(ValueError, match="LatLonToSphere"):
        gp.AxisToSphere().fit(angles)
    close(*make_pipeline(gp.LatLonToSphere(), gp.AxisToSphere()).fit_transform(angles), 1e-12)
    gp.AxisToSphere().fit(angles.set_axis(["x", "y"], axis=1))


def test_an_index_that_pandas_stored_in_parquet_is_no_column():
    parquet, file = pytest.importorskip("pyarrow.parquet"), io.BytesIO()
    frame = pd.DataFrame(cluster(9, 2), [1, 2, 4, 8, 9, 11, 12, 20, 21], ["a", "b"])
    frame.to_parquet(file)
    close(gp.PCA().fit(parquet.read_table(file)).mean_, frame.mean(), 1e-12)


def test_an_astropy_table_is_told_to_become_a_frame():
    table = pytest.importorskip("astropy.table").Table({"ra": [30, 60], "dec": [70, 72]})
    with pytest.raises(TypeError, match=r"to_pandas"):
        gp.LatLonToSphere().fit(table)


@pytest.mark.parametrize("space", [PreShapeSpace(3, 3), SPDMatrices(3)])
def test_a_filtered_dask_array_of_matrices_is_read(space, rng):
    dask, noise = pytest.importorskip("dask.array"), rng.normal(0, 0.01, (20, 3, 3))
    X = np.diag([1, 2, 3]) + noise + noise.mT
    lazy = dask.from_array(X, chunks=(7, 3, 3))[dask.arange(20, chunks=7) > 0]
    found, expected = (gp.FrechetMean(space).fit(each).variance_ for each in (lazy, X[1:]))
    assert found == pytest.approx(expected)


def test_float32_points_far_out_on_a_hyperboloid_are_read():
    X = np.c_[np.full(40, np.cosh(6)), np.sinh(6) * cluster(40, 5)]
    exact, rounded = (gp.FrechetMean(Hyperboloid(5)).fit(each) for each in (X, np.float32(X)))
    assert rounded.variance_ == pytest.approx(exact.variance_, rel=0.01)


def test_singular_covariances_are_named(rng):
    signals = rng.normal(size=(9, 4, 50))
    signals -= signals.mean(axis=1, keepdims=True)
    with pytest.raises(ValueError, match="only 3 of 4 eigenvalues"):
        gp.FrechetMean(SPDMatrices(4)).fit(100 * signals @ signals.mT)


@pytest.mark.parametrize("n_rows", [8, 60])
def test_the_units_of_channels_change_no_variance(rng, n_rows):
    signals, units = rng.normal(size=(n_rows, 4, 12)), np.array([1e-5, 1e-5, 1e-13, 1e-13])
    plain, scaled = (
        gp.TangentPCA(SPDMatrices(4)).fit(each @ each.mT).explained_variance_
        for each in (signals, signals * units[:, None])
    )
    close(scaled, plain, 1e-6)


@pytest.mark.parametrize(
    "space",
    [
        PSDMatrices(3, 1),
        PSDMatrices(4, 2, equip=False).equip_with_metric(PSDBuresWassersteinMetric),
    ],
)
def test_components_are_refused_on_a_space_that_contradicts_itself(space, rng):
    factors = rng.normal([[2, 0], [1, 1], [0, 1], [1, -0.5]], 0.05, (20, 4, 2))
    factors = factors[:, : space.n, : space.rank]
    with pytest.raises(ValueError, match="contradicts itself"):
        gp.TangentPCA(space).fit(factors @ factors.mT)
