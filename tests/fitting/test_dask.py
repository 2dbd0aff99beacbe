import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, FrechetMean, IntrinsicPNS, TangentPCA
from geomstats_pns.fitting.nested_spheres import Descent
from tests.samples import arcs, close, uniform

da = pytest.importorskip("dask.array")
from dask.callbacks import Callback  # noqa: E402

from geomstats_pns.fitting.dask_rows import DaskRows  # noqa: E402

POINTS = arcs(600, 6)
POINTS = POINTS[np.argsort(POINTS[:, 0])]


@pytest.fixture(autouse=True)
def _stay_lazy(monkeypatch):
    """Small arrays are read into memory, which would leave nothing of Dask to test."""
    monkeypatch.setattr("geomstats_pns.fitting.rows.HELD_ENTRIES", 0)


@pytest.mark.parametrize("kind", [PNS, IntrinsicPNS, ExtrinsicPNS, TangentPCA, ExactPGA, PCA])
@pytest.mark.parametrize("chunks", [((1, 0, 450, 149), 6), (250, 4)], ids=["uneven", "by column"])
def test_dask_equals_memory(kind, chunks):
    lazy = da.from_array(POINTS, chunks=chunks)
    model, expected = kind(n_components=2).fit(lazy), kind(n_components=2).fit(POINTS)
    scores = model.transform(lazy)
    back = model.inverse_transform(scores)
    assert isinstance(scores, da.Array)
    assert isinstance(back, da.Array)
    close(scores.compute(), expected.transform(POINTS), 1e-6)
    close(back.compute(), expected.inverse_transform(expected.transform(POINTS)), 1e-6)
    if kind is not PCA:
        assert model.score(lazy) == pytest.approx(expected.score(POINTS))


def test_the_weighted_mean_and_shapes(rng):
    weights, lazy = rng.random(600), da.from_array(POINTS, chunks=(250, 6))
    mean = FrechetMean().fit(lazy, weights=weights)
    close(mean.estimate_, FrechetMean().fit(POINTS, weights=weights).estimate_, 1e-10)
    model, landmarks = PNS(PreShapeSpace(3, 2)), lazy.reshape(600, 3, 2)
    close(model.fit_transform(landmarks).compute(), model.fit_transform(landmarks.compute()), 1e-6)


def test_wide_rows_and_chunks_of_unknown_size():
    points = uniform(30, 3000)
    lazy = da.from_array(points, chunks=(8, 3000))
    kept = lazy[lazy[:, 0] < 2]
    close(PNS(None, 2).fit(kept).transform(points), PNS(None, 2).fit_transform(points), 1e-6)
    assert np.isnan(kept.shape[0])


def test_transform_reads_nothing_until_asked_and_names_bad_rows():
    points = POINTS.copy()
    points[417] = np.nan
    lazy = da.from_array(points, chunks=(100, 6))
    scores = PNS().fit(POINTS).transform(lazy)
    for read in (scores.compute, lambda: PNS().fit(lazy), lambda: PCA().fit(lazy)):
        with pytest.raises(ValueError, match="Row 417 "):
            read()


@pytest.mark.parametrize("kind", [PNS, ExactPGA])
def test_levels_too_large_to_hold_are_reread(monkeypatch, kind):
    for module in ("nested_spheres", "geodesics"):
        monkeypatch.setattr(
            f"geomstats_pns.fitting.{module}.keep_if_room", lambda rows, width: rows
        )
    monkeypatch.setattr(DaskRows, "keep", None)
    model = kind().fit(da.from_array(POINTS, chunks=(250, 6)))
    close(model.transform(POINTS), kind().fit_transform(POINTS), 1e-6)


def count_passes(points):
    passes = []
    with Callback(start=passes.append):
        model = PNS().fit(da.from_array(points, chunks=(25_000, points.shape[1])))
    close(model.transform(points[:500]), PNS().fit(points).transform(points[:500]), 1e-5)
    return len(passes)


def test_a_level_takes_few_passes_in_any_order_of_the_rows():
    points = arcs(60_000, 17)
    for rows in points, points[np.argsort(points[:, 0])]:
        assert count_passes(rows) <= 5 * 16


def test_a_small_array_is_read_once(monkeypatch):
    monkeypatch.undo()
    assert count_passes(POINTS) == 1


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_gives_the_same_fit(monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected, step = PNS().fit_transform(POINTS), Descent.step
    # Even without a dashboard, the scheduler takes its default port, which may be in use.
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):

        def losing_a_worker(descent):
            if descent.level.dim == 4:
                victim = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
                client.sync(cluster.scheduler.remove_worker, victim, stimulus_id="test")
            return step(descent)

        monkeypatch.setattr(Descent, "step", losing_a_worker)
        model = PNS().fit(da.from_array(POINTS, chunks=(100, 6)))
        assert len(client.nthreads()) == 1
    close(model.transform(POINTS), expected, 1e-5)
