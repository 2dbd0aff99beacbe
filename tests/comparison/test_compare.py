import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from geomstats.datasets.utils import load_cities
from geomstats.geometry.hypersphere import Hypersphere
from scipy import sparse
from sklearn import config_context, decomposition
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, FrechetMean, TangentPCA, backend
from geomstats_pns.comparison import compare
from geomstats_pns.validation import OutlierWarning
from tests.samples import cluster, make_nested_spheres

POINTS = make_nested_spheres(60, [0.7, 1.2, 1.4], noise=[0.05, 0.02, 0.01], random_state=0)
ERRORS = ["train_error", "test_error"]


def errors(X, **options):
    return compare(X, cv=2, **options).table[ERRORS].to_numpy()


def test_pns_wins_on_cities_but_fifty_rows_leave_doubt():
    result = compare(load_cities()[0])
    assert result.winners == {1: "PNS"}
    assert not result.verdicts[1].is_significant
    assert "PNS wins" in str(result)
    assert "within the noise" in " ".join(str(result).split())


def test_pns_wins_beyond_the_noise_on_a_small_circle():
    result = compare(POINTS)
    assert result.winners[1] == "PNS"
    assert result.verdicts[1].is_significant
    assert len(result.table) == 5 * 3


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("seed", range(3))
def test_a_short_great_arc_is_a_tie(seed, noise):
    result = compare(make_nested_spheres(100, [np.pi / 2], noise=noise, arc=0.5, random_state=seed))
    assert result.winners == {1: None}
    assert "a tie" in str(result)


def test_uniform_points_have_no_winner(rng):
    points = rng.normal(size=(500, 3))
    result = compare(points / np.linalg.norm(points, axis=1, keepdims=True), cv=2)
    assert result.table.set_index("method")["test_explained"]["PNS"] > 0.75
    assert result.winners == {1: None}
    assert "cannot be told from uniform" in str(result)
    assert "wins" not in str(result)


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])
def test_one_fit_gives_the_errors_of_a_fit_per_count(kind):
    folds = list(KFold(2).split(POINTS))
    result = compare(POINTS, methods=[kind()], cv=folds)
    for row in result.table.itertuples():
        models = [kind(n_components=row.n_components).fit(POINTS[train]) for train, _ in folds]
        train, test = -np.array(
            [
                [model.score(POINTS[part]) for part in fold]
                for model, fold in zip(models, folds, strict=True)
            ]
        ).T
        assert row.train_error == pytest.approx(np.sqrt(train.mean()), rel=1e-5)
        assert row.test_error == pytest.approx(np.sqrt(test.mean()), rel=1e-5)
        assert row.test_error_std == pytest.approx(np.sqrt(test).std(ddof=1), rel=1e-3)
        variance = FrechetMean().fit(POINTS).variance_
        assert row.test_explained == pytest.approx(1 - test.mean() / variance)


def test_each_method_is_fitted_once_per_fold_on_a_copy():
    sizes = []

    class Counting(decomposition.PCA):
        def fit(self, X):
            sizes.append(len(X))
            return super().fit(X)

    mine = Counting(1)
    compare(POINTS, methods=[mine], cv=3)
    assert sizes == [40, 40, 40]
    assert mine.n_components == 1
    assert not hasattr(mine, "components_")


def test_scikit_learns_pca_has_the_errors_of_ours_even_if_it_overwrites_its_input():
    theirs = decomposition.PCA(copy=False, whiten=True)
    np.testing.assert_allclose(errors(POINTS, methods=[theirs]), errors(POINTS, methods=[PCA()]))


@pytest.mark.skipif(backend.USES_TORCH, reason="geomstats' TangentPCA fails on this backend")
def test_geomstats_tangent_pca_has_nearly_the_errors_of_ours(geomstats_tangent_pca):
    theirs = geomstats_tangent_pca(Hypersphere(4))
    table = compare(POINTS, n_components=1, methods=[theirs, TangentPCA()]).table
    assert list(table["method"]) == ["geomstats TangentPCA", "TangentPCA"]
    assert table["test_error"][0] == pytest.approx(table["test_error"][1], rel=0.01)


def test_methods_get_distinct_names_that_stay_text():
    listed = compare(POINTS, None, 1, methods=[PNS(), PNS(alpha=0.01), PNS(subsphere="great")])
    assert list(listed.table["method"]) == ["PNS", "PNS (2)", "PNS (great)"]
    page = compare(POINTS, methods={"<b>": PNS(), "flat": PCA()}, cv=2)._repr_html_()
    assert "&lt;b&gt; wins" in page
    assert "<b>" not in page


def test_the_means_are_those_of_all_rows():
    result = compare(POINTS, methods=[PCA()], cv=2)
    frechet, pns = (
        backend.to_host(x) for x in (FrechetMean().fit(POINTS).estimate_, PNS().fit(POINTS).mean_)
    )
    euclidean = POINTS.sum(axis=0) / np.linalg.norm(POINTS.sum(axis=0))
    means = np.array([frechet, pns, euclidean])
    expected = np.arccos(np.clip(means @ means.T, -1, 1))
    np.testing.assert_allclose(result.mean_distances, expected, atol=1e-6)


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, np.float32, sparse.coo_matrix]
)
def test_every_kind_of_input_gives_the_same_table(convert):
    np.testing.assert_allclose(errors(convert(POINTS)), errors(POINTS), atol=1e-5)


def test_tensors_give_the_same_table(torch):
    np.testing.assert_allclose(errors(torch.tensor(POINTS, requires_grad=True)), errors(POINTS))


def test_the_result_ignores_the_output_setting_and_pickles():
    with config_context(transform_output="pandas"):
        result = compare(POINTS, methods=[decomposition.PCA()], cv=2)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_sparse_rows_are_never_made_dense():
    n_rows, width = 500, 100_000
    signal = make_nested_spheres(n_rows, [0.7, 1.2], random_state=0)
    rows = sparse.hstack([signal, sparse.csr_array((n_rows, width))])
    tracemalloc.start()
    result = compare(rows, n_components=1, methods=[PCA(), TangentPCA()], cv=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n_rows * width / 2
    assert result.table["test_explained"].min() > 0.5


def test_wide_rows_give_the_same_result_within_their_span(rng):
    rows = POINTS[:24] @ np.linalg.qr(rng.normal(size=(60, 5)))[0].T + rng.normal(0, 2e-3, (24, 60))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    listed = [PCA(), TangentPCA(), ExactPGA(), PNS(subsphere="great"), PNS()]
    within, whole = compare(rows, cv=2), compare(rows, methods=listed, cv=2)
    np.testing.assert_allclose(within.table[ERRORS], whole.table[ERRORS], rtol=1e-5)
    np.testing.assert_allclose(within.means["PNS"], whole.means["PNS"], atol=1e-6)


@pytest.mark.parametrize(("rows", "n_fits"), [(cluster(60, 5), 3), (POINTS, 5)])
def test_great_spheres_that_the_default_chose_are_not_fitted_again(rows, n_fits, monkeypatch):
    alone, fit, calls = errors(rows, methods=[PNS(subsphere="great")]), PNS.fit, []
    monkeypatch.setattr(
        PNS, "fit", lambda *args, **options: calls.append(1) or fit(*args, **options)
    )
    together = errors(rows, methods=[PNS(subsphere="great"), PNS()])
    np.testing.assert_allclose(together[:3], alone, rtol=1e-6)
    assert len(calls) == n_fits


@pytest.mark.parametrize("width", [5, 200])
def test_rows_that_take_over_are_named_in_the_report_by_their_place_in_the_data(width):
    rows, weights = cluster(40, width, 0.002), np.arange(40) > 5
    rows[[2, 27]] = -rows[0] + np.eye(width)[1]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    with pytest.warns(OutlierWarning, match="Row 27 ") as caught:
        result = compare(rows, n_components=1, sample_weight=weights, cv=2)
    assert len(caught) == 1
    assert "Row 27 " in str(result)


def test_rows_off_the_sphere_warn_once_at_the_callers_line(rng):
    with pytest.warns(UserWarning, match="not unit vectors") as caught:
        scaled = errors(POINTS * rng.uniform(2, 9, (60, 1)))
    assert [each.filename for each in caught] == [__file__]
    np.testing.assert_allclose(scaled, errors(POINTS), atol=1e-6)


def test_comparisons_in_threads_each_warn_and_leave_later_warnings_on():
    with warnings.catch_warnings(record=True, action="always") as caught:
        filters = list(warnings.filters)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(errors, [2 * POINTS] * 4))
        assert warnings.filters == filters
        warnings.warn("later", stacklevel=1)
    assert [str(each.message)[:5] for each in caught] == ["The r"] * 4 + ["later"]


def test_a_splitter_with_one_fold_has_no_spread():
    result = compare(POINTS, cv=ShuffleSplit(1, test_size=0.5, random_state=0))
    assert result.table["test_error_std"].isna().all()
    assert result.winners[1] == "PNS"


def test_repeated_measures_add_no_evidence_when_they_are_grouped(rng):
    options = {"n_components": 1, "methods": [PNS(subsphere="small"), TangentPCA()]}
    groups = np.tile(np.arange(50), 10)
    rows = backend.to_host(load_cities()[0])[groups] + rng.normal(0, 1e-4, (500, 3))
    assert compare(rows, groups=np.arange(500), **options).verdicts[1].is_significant
    assert not compare(rows, groups=groups, **options).verdicts[1].is_significant


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_copies_of_rows_neither_leak_between_folds_nor_add_evidence(convert):
    options = {"n_components": 1, "methods": [PCA(), TangentPCA()]}
    once, thrice = (compare(convert(np.tile(POINTS, (n, 1))), **options) for n in (1, 3))
    np.testing.assert_allclose(thrice.table[ERRORS], once.table[ERRORS], rtol=1e-6)
    assert thrice.verdicts[1].p_values == pytest.approx(once.verdicts[1].p_values, rel=1e-4)


def test_a_pipeline_gets_its_count_and_its_name_from_its_reducer():
    scaled = make_pipeline(PNS(n_components=1), StandardScaler(with_mean=False))
    table = compare(POINTS, methods=[scaled], cv=2).table
    assert set(table["method"]) == {"PNS"}
    np.testing.assert_allclose(table[ERRORS], errors(POINTS, methods=[PNS()]))


def test_equal_rows_have_no_winner():
    assert compare(np.tile([0.6, 0.8, 0], (10, 1))).winners == {1: None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": 2}, "n_components=2"),
        ({"space": Hypersphere(2)}, "5 columns"),
        ({"n_components": 5}, "from 1 to 4"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 61}, "Lower cv"),
        ({"cv": []}, "two rows to train on"),
        ({"groups": [1, 2]}, "one label per row"),
        ({"methods": PNS()}, "list of estimators"),
        ({"methods": [PNS]}, "such as PNS"),
        ({"methods": [FrechetMean()]}, "inverse_transform"),
        ({"methods": [ExtrinsicPNS()]}, "not scores"),
        ({"methods": {"mine": PNS(alpha=2)}}, "'mine', on fold 1"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(POINTS, **options)


def test_a_bad_row_is_named_by_its_place_in_the_whole_sample():
    points = POINTS.copy()
    points[57] = np.nan
    with pytest.raises(ValueError, match="Row 57"):
        compare(points)
