"""Wide, sparse and long data, and fits that are interrupted or too large."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from geomstats_pns import PCA, PNS, ExactPGA, FrechetMean, TangentPCA, backend
from geomstats_pns.backend import to_host
from geomstats_pns.fitting import level, principal, rows, span
from geomstats_pns.fitting.nested_spheres import Descent
from tests.samples import arcs, close, cluster, make_nested_spheres, uniform, unit

reducers = pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA, PCA])


def documents(n_rows, width, n_entries=12, seed=0):
    rng = np.random.default_rng(seed)
    words = (width ** rng.random((n_rows, n_entries))).astype(int) - 1
    entries = (rng.random(words.size), (np.arange(words.size) // n_entries, words.ravel()))
    counts = sparse.csr_array(entries, shape=(n_rows, width))
    return sparse.csr_array(counts / np.sqrt(counts.power(2).sum(1))[:, None])


def embedded(points, width, noise=0.0):
    rng = np.random.default_rng(0)
    frame = np.linalg.qr(rng.standard_normal((width, points.shape[1])))[0]
    return unit(points @ frame.T + noise * rng.standard_normal((len(points), width)))


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_levels_above_pca_dim_are_great_and_the_inverse_stays_exact():
    points = arcs(200, 12)
    model = PNS(pca_dim=4, subsphere="small").fit(points)
    assert list(model.levels_["status"]) == ["principal axis"] * 7 + ["converged"] * 3
    close(model.radii_[3:], np.pi / 2, 0)
    close(model.inverse_transform(model.transform(points)), points, 1e-13)
    close(to_host(model.basis_)[:, 5:].T @ points.mean(0), 0, 1e-14)


def test_auto_optimises_every_level_unless_that_is_costly(monkeypatch):
    for name, value in {"LOW_RANK": 6, "AFFORDABLE": 100 * 9**2, "AUTO_DIM": 4}.items():
        monkeypatch.setattr(span, name, value)
    cases = [(100, 9, "auto", 7), (100, 10, "auto", 5), (100, 10, None, 8), (900, 6, "auto", 4)]
    for n_rows, rank, pca_dim, n_optimised in cases:
        levels = PNS(pca_dim=pca_dim).fit(embedded(arcs(n_rows, rank), 15)).levels_
        assert (levels["status"] == "converged").sum() == n_optimised


def test_a_costly_fit_stores_what_is_asked_for_and_reconstructs_as_well():
    train, test = np.split(embedded(arcs(9000, 12), 300, noise=0.004), [8000])
    for count, n_stored in (3, 25), (20, 41), (70, 71):
        quick, longer = (PNS(None, count, pca_dim=dim).fit(train) for dim in ("auto", 80))
        assert quick.basis_.shape == (300, n_stored)
        assert quick.score(test) == pytest.approx(longer.score(test), rel=2e-3)


def test_very_wide_data_match_their_own_span_without_a_square_matrix():
    points = arcs(60, 5)
    wide, model = embedded(points, 20_000), PNS(n_components=2)
    assert peak_bytes(lambda: model.fit(wide)) < 8 * wide.nbytes
    assert model.basis_.shape == (20_000, 5)
    close(model.transform(wide), PNS(n_components=2).fit_transform(points), 1e-6)


def test_levels_that_are_not_stored_join_the_total_variance():
    points = embedded(arcs(60, 4), 3000, noise=1e-3)
    lumped, whole = PNS(None, 2, pca_dim=3).fit(points), PNS(pca_dim=3).fit(points)
    top = lumped.levels_.iloc[0]
    assert (top["dimension"], top["status"]) == (2999, "not stored")
    within = np.linalg.norm(points @ to_host(lumped.basis_), axis=1)
    close(top["residual"], np.sqrt(np.mean(np.arccos(within) ** 2)), 1e-10)
    close(lumped.explained_variance_ratio_, whole.explained_variance_ratio_[:2], 1e-5)
    assert f"{np.sqrt(-lumped.score(points)):.4g}" in str(lumped.summary())


@pytest.mark.parametrize("subsphere", ["auto", "small", "great"])
@pytest.mark.parametrize(
    "points", [arcs(1500, 40), cluster(1500, 40, 0.05, 0.2)], ids=["arcs", "cluster"]
)
def test_borrowing_a_level_changes_no_result(monkeypatch, points, subsphere):
    borrowed = PNS(subsphere=subsphere).fit(points)
    monkeypatch.setattr(level, "COSTLY_REBUILD", np.inf)
    close(borrowed.transform(points), PNS(subsphere=subsphere).fit_transform(points), 1e-5)
    assert borrowed.n_iter_ < 40


@reducers
def test_small_sorted_blocks_give_the_same_fit(monkeypatch, kind):
    points = arcs(400, 6)
    points = points[np.argsort(points[:, 0])]
    expected = kind().fit_transform(points)
    monkeypatch.setattr(rows, "BLOCK_ROWS", 37)
    close(kind().fit_transform(points), expected, 1e-7)


def test_many_scattered_rows_give_the_same_fit_in_any_order():
    points = uniform(20_000, 3)
    model = PNS(subsphere="small")
    close(model.fit_transform(points[::-1])[::-1], model.fit_transform(points), 1e-5)


@reducers
@pytest.mark.parametrize("shape", [(300, 20), (30, 200), (30, 3000)])
def test_sparse_equals_dense(kind, shape):
    matrix = documents(*shape)
    ours, dense = kind(n_components=3).fit(matrix), kind(n_components=3).fit(matrix.toarray())
    close(ours.transform(matrix), dense.transform(matrix.toarray()), 1e-6)
    close(ours.explained_variance_ratio_, dense.explained_variance_ratio_, 1e-7)
    if kind is not PCA:
        close(ours.reconstruction_error(matrix), dense.reconstruction_error(matrix.toarray()), 1e-6)


@pytest.mark.parametrize(
    "form", [sparse.csc_matrix, sparse.coo_array, lambda matrix: matrix.astype("f4")]
)
def test_every_sparse_form_gives_the_dense_mean_and_scores(form):
    matrix = documents(100, 10)
    close(
        FrechetMean().fit(form(matrix)).estimate_,
        FrechetMean().fit(matrix.toarray()).estimate_,
        1e-7,
    )
    scores = PNS(n_components=2).fit_transform(form(matrix))
    assert scores.dtype == form(matrix).dtype
    close(scores, PNS(n_components=2).fit_transform(matrix.toarray()), 1e-4)


@reducers
def test_the_iterative_route_agrees_with_the_full_one(monkeypatch, kind):
    matrix, settings = documents(400, 60), {"pca_dim": 4} if kind in (PNS, ExactPGA) else {}
    expected = kind(n_components=2, **settings).fit_transform(matrix)
    monkeypatch.setattr(principal, "FULL_SIZE", 10)
    close(
        kind(n_components=2, **settings).fit_transform(matrix), expected, 0.02 if settings else 1e-5
    )


@pytest.mark.parametrize(
    "model", [PNS(None, 2, pca_dim=3), TangentPCA(None, 2), PCA(2), FrechetMean()], ids=repr
)
def test_sparse_rows_are_never_made_dense(model):
    matrix = documents(5000, 20_000)

    def job():
        model.fit(matrix)
        return model.score(matrix) if hasattr(model, "score") else None

    assert peak_bytes(job) < 8 * 5000 * 20_000 / 10


def test_bad_sparse_rows_are_named():
    matrix = documents(20, 8).tolil()
    matrix[5] = 0
    with pytest.raises(ValueError, match="Row 5 of X is all zeros"):
        PNS().fit(matrix)
    matrix[3, 2] = np.nan
    for model in (PNS(), PCA()):
        with pytest.raises(ValueError, match="Row 3 of X contains NaN"):
            model.fit(matrix)


def test_a_memory_map_is_read_in_blocks(tmp_path, monkeypatch):
    points = embedded(arcs(20_000, 4), 100).astype(np.float32)
    np.save(tmp_path / "points.npy", points)
    mapped, model = np.load(tmp_path / "points.npy", mmap_mode="r"), PNS(n_components=2)
    expected = model.fit_transform(points)
    monkeypatch.setattr(rows, "HELD_ENTRIES", 0)
    monkeypatch.setattr(rows, "BLOCK_ROWS", 500)
    assert peak_bytes(lambda: model.fit(mapped)) < points.nbytes / 2
    close(model.transform(mapped), expected, 1e-5)


def test_verbose_shows_a_bar(capsys):
    PNS(verbose=True).fit(arcs(50, 6))
    assert "4/4" in capsys.readouterr().err


def test_an_interrupted_fit_leaves_the_earlier_one(monkeypatch):
    model = PNS().fit(arcs(50, 4))
    before, step = dict(vars(model)), Descent.step

    def interrupted(descent):
        if descent.level.dim == 4:
            raise KeyboardInterrupt
        return step(descent)

    monkeypatch.setattr(Descent, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(arcs(50, 6))
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[name] is value for name, value in before.items())


def test_a_job_past_the_memory_names_a_setting_that_works(monkeypatch):
    points = cluster(40_000, 220, 0.02, thinnest=0.1)
    monkeypatch.setattr(backend, "free_bytes", lambda reference=None: 5e6)
    with pytest.raises(MemoryError, match="Set pca_dim=5 or less"):
        PNS(pca_dim=None).fit(points)
    assert PNS(None, 2, pca_dim=5).fit(points).n_components_ == 2


@reducers
def test_all_components_of_huge_sparse_data_are_refused_at_once(kind):
    with pytest.raises(MemoryError, match="components"):
        kind().fit(documents(300_000, 300_000, n_entries=2))


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])
def test_the_intrinsic_dimension_sets_the_count(kind):
    curve = make_nested_spheres(1500, [0.8, *[np.pi / 2] * 5], noise=0.002, random_state=0)
    assert kind(n_components="intrinsic").fit(curve).n_components_ == 1
    assert kind(n_components="intrinsic").fit(embedded(cluster(1000, 4), 9)).n_components_ == 3
    assert kind(n_components="intrinsic").fit(np.repeat(curve[:1], 4, axis=0)).n_components_ == 1
