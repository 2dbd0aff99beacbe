import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import PCA
from geomstats_pns.backend import to_host
from geomstats_pns.fitting.pca_solver import float32_axes
from tests.samples import close, rotation

ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
    "n_components_",
]
solvers = pytest.mark.parametrize("svd_solver", ["full", "iterative"])


def decaying(n_rows, width, seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((n_rows, 30)) * 0.8 ** np.arange(30)
    return (
        factors @ rng.standard_normal((30, width)) + 0.01 * rng.standard_normal((n_rows, width)) + 3
    )


@solvers
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("rows", [load_wine().data, load_digits().data, decaying(40, 300)], ids=len)
def test_agrees_with_scikit_learns_full_solver(rows, whiten, svd_solver):
    ours = PCA(6, whiten=whiten, svd_solver=svd_solver, tol=1e-10).fit(rows)
    theirs = decomposition.PCA(6, whiten=whiten, svd_solver="full").fit(rows)
    for name in ATTRIBUTES:
        np.testing.assert_allclose(to_host(getattr(ours, name)), getattr(theirs, name), 1e-7, 1e-8)
    scores = ours.transform(rows)
    close(scores, theirs.transform(rows), 1e-7)
    close(ours.inverse_transform(scores), theirs.inverse_transform(scores), 1e-7)


@pytest.mark.parametrize("shape", [(50, 8), (8, 50)])
def test_all_components_are_orthonormal_and_give_the_rows_back(shape):
    rows = decaying(*shape)
    model = PCA().fit(rows)
    components = to_host(model.components_)
    close(components @ components.T, np.eye(8), 1e-14)
    close(model.inverse_transform(model.transform(rows)), rows, 1e-12)


def test_a_share_of_the_variance():
    rows = load_digits().data
    assert PCA(0.9).fit(rows).n_components_ == decomposition.PCA(0.9).fit(rows).n_components_


@solvers
def test_a_large_offset_in_float32_cancels_nothing(svd_solver):
    rows = np.tile(np.float32([[1, 0], [-1, 0], [0, 0.5], [0, -0.5]]), (10, 1)) + np.float32(1e4)
    close(PCA(svd_solver=svd_solver).fit(rows).explained_variance_, [20 / 39, 5 / 39], 1e-14)


@solvers
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(5000, 60), (50, 200)])
@pytest.mark.parametrize(("offset", "spread"), [(1e9, 3), (1.7e18 + 12345, 0)])
def test_one_column_far_from_zero_changes_nothing(rng, offset, spread, shape, form, svd_solver):
    far = rng.standard_normal(shape) * (rng.random(shape) < 0.1) * 10 * 0.8 ** np.arange(shape[1])
    far[:, 7] = offset + spread * rng.standard_normal(len(far))
    near = far - offset * np.eye(shape[1])[7]
    model, expected = PCA(3, svd_solver=svd_solver, tol=1e-10).fit(form(far)), PCA(3).fit(near)
    close(model.components_, expected.components_, 1e-9)
    close(model.explained_variance_ratio_, expected.explained_variance_ratio_, 1e-12)
    close(model.transform(form(far)), expected.transform(near), 1e-7)


def test_float32_scores_are_centred_despite_an_offset(rng):
    rows = (rng.standard_normal((500, 3)) + 1e5).astype(np.float32)
    close(PCA().fit_transform(rows).mean(0), 0, 1e-6)


@solvers
def test_whitening_nearly_singular_data(rng, svd_solver):
    rows = (rng.standard_normal((500, 5)) * [1, 1e-3, 1e-6, 1e-10, 0]) @ rotation(5, 0)
    model = PCA(whiten=True, svd_solver=svd_solver).fit(rows)
    close(model.transform(rows).std(0, ddof=1), [1, 1, 1, 1, 0], 1e-5)
    close(model.components_, PCA(svd_solver=svd_solver).fit(rows).components_, 0)
    close(model.inverse_transform(model.transform(rows)), rows, 1e-14)
    close(model.as_sklearn().transform(rows), model.transform(rows), 1e-4)


def test_whitening_drops_float32_rounding(rng):
    rows = (rng.standard_normal((500, 2)) @ rotation(4, 0)[:2] + 5).astype(np.float32)
    close(PCA(whiten=True).fit_transform(rows).std(0, ddof=1), [1, 1, 0, 0], 1e-5)


def test_whitening_keeps_an_axis_a_few_float32_steps_wide(rng):
    rows = (rng.standard_normal((2000, 3)) * [1, 0.03, 0] @ rotation(3, 0) + 1e5).astype(np.float32)
    close(PCA(whiten=True).fit_transform(rows).std(0, ddof=1), [1, 1, 0], 1e-4)


@solvers
def test_scikit_learns_default_tolerance_asks_for_every_digit(svd_solver):
    rows = decaying(200, 100)
    close(
        PCA(3, tol=0.0, svd_solver=svd_solver).fit(rows).components_,
        PCA(3).fit(rows).components_,
        1e-12,
    )
    with pytest.raises(ValueError, match="tol"):
        PCA(tol=-1, svd_solver=svd_solver).fit(rows)


def test_constant_rows_score_zero():
    model = PCA(whiten=True).fit(np.full((7, 3), 0.1))
    close(model.transform(np.full((2, 3), 0.1)), 0, 0)
    close(model.explained_variance_ratio_, 0, 0)


@pytest.mark.parametrize(
    "rows", [decaying(60, 20), np.array([[1, -1], [-1, 1], [0.1, 0.1], [-0.1, -0.1]])], ids=len
)
def test_signs_depend_on_neither_row_order_nor_solver(rows):
    expected = PCA(2).fit(rows).components_
    close(PCA(2).fit(rows[::-1]).components_, expected, 1e-10)
    close(PCA(2, svd_solver="iterative").fit(rows).components_, expected, 1e-7)


def test_auto_iterates_where_that_converges_and_is_exact_anyway(rng):
    rows, flat = decaying(1200, 1100), rng.standard_normal((1200, 1100))
    quick, exact = PCA(3).fit(rows), PCA(3).fit(flat)
    assert quick.n_iter_ > 1 == exact.n_iter_
    close(quick.components_, PCA(3, svd_solver="full").fit(rows).components_, 1e-7)


def test_too_few_passes_warn(rng):
    with pytest.warns(ConvergenceWarning, match="iterated_power"):
        PCA(2, svd_solver="iterative", iterated_power=2).fit(rng.standard_normal((200, 100)))


@pytest.mark.parametrize("whiten", [False, True])
def test_to_and_from_scikit_learn(whiten):
    frame = pd.DataFrame(decaying(50, 4), columns=list("abcd"))
    ours, theirs = PCA(2, whiten=whiten).fit(frame), decomposition.PCA(2, whiten=whiten).fit(frame)
    close(ours.as_sklearn().transform(frame), ours.transform(frame), 1e-12)
    assert ours.as_sklearn().score(frame) == pytest.approx(theirs.score(frame))
    adopted = PCA.from_sklearn(theirs)
    close(adopted.transform(frame), theirs.transform(frame), 1e-12)
    close(adopted.singular_values_, theirs.singular_values_, 1e-12)
    assert list(adopted.feature_names_in_) == list("abcd")


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(ValueError, match="Rescale"):
        PCA().fit(decaying(20, 3) * 1e200)


def long_rows(kind):
    rng = np.random.default_rng(0)
    normal = rng.standard_normal((12_000, 20))
    smooth = normal * 0.8 ** np.arange(20) @ rotation(20, 0)
    return {
        "smooth": smooth,
        "offset": smooth + 1000,
        "steep": normal * 0.1 ** np.arange(20) @ rotation(20, 0),
        "little left": normal * np.r_[3, 2, 1, [1e-4] * 17] @ rotation(20, 0),
        "repeated values": 0.1 * (normal > 0) * np.linspace(1, 2, 20),
        "huge": smooth * 1e25,
        "tiny": smooth * 1e-22,
    }[kind].astype(np.float32)


@pytest.mark.parametrize(
    "kind", ["smooth", "offset", "steep", "little left", "repeated values", "huge", "tiny"]
)
def test_float32_products_are_used_only_where_they_lose_nothing(kind):
    rows = long_rows(kind)
    assert (float32_axes(rows, 3) is not None) == (kind in ("smooth", "offset"))
    model, exact = PCA(3).fit(rows), PCA(3).fit(rows.astype(np.float64))
    close(model.components_, exact.components_, 1e-6)
    close(model.mean_, exact.mean_, 1e-7 * float(exact.explained_variance_[0]) ** 0.5)
    for name in ("explained_variance_", "explained_variance_ratio_", "noise_variance_"):
        np.testing.assert_allclose(
            to_host(getattr(model, name)),
            to_host(getattr(exact, name)),
            8 * np.finfo(np.float32).eps,
        )


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("count", [1, 3])
def test_a_bad_value_is_found_even_in_a_column_of_no_weight(count, value):
    rows = long_rows("smooth")
    rows[:, 5] = 0
    model = PCA(count).fit(rows)
    rows[7000, 5] = value
    for call in (model.transform, model.fit):
        with pytest.raises(ValueError, match="Row 7000 "):
            call(rows)


@pytest.mark.parametrize("decay", [0.8, 1])
def test_a_few_axes_of_many_float32_columns(rng, decay):
    rows = (rng.standard_normal((10_000, 300)) * decay ** np.arange(300)).astype(np.float32)
    exact = PCA(2, svd_solver="full").fit(rows)
    assert float32_axes(rows, 2) is not None
    model = PCA(2).fit(rows)
    close(model.explained_variance_, exact.explained_variance_, 1e-6)
    close(model.components_, exact.components_, 1e-5)
