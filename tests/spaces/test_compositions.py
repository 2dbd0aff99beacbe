import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from geomstats_pns import PNS, TangentPCA, compare
from geomstats_pns.spaces import CompositionToSphere


@pytest.fixture
def counts(rng):
    return np.array([rng.multinomial(40, shares) for shares in rng.dirichlet([2, 1, 0.3, 0.2], 90)])


@pytest.mark.parametrize("power", [0.25, 0.5, 1])
def test_points_are_normalised_powers_and_invert_to_proportions(counts, power):
    adapter = CompositionToSphere(power).fit(counts)
    roots = counts**power
    points = adapter.transform(counts)
    assert_allclose(points, roots / np.linalg.norm(roots, axis=1, keepdims=True), atol=1e-15)
    assert_allclose(adapter.inverse_transform(points), counts / 40, atol=1e-14)


@pytest.mark.parametrize("scale", [1 / 40, 100 / 40, 1e-300, 1e300])
def test_the_sum_of_a_row_does_not_matter(counts, scale):
    adapter = CompositionToSphere().fit(counts)
    assert_allclose(adapter.transform(counts * scale), adapter.transform(counts), atol=1e-15)


def test_reconstructions_that_leave_the_orthant_come_back_on_the_simplex(counts):
    model = make_pipeline(CompositionToSphere(), PNS(n_components=1)).fit(counts)
    scores = model.transform(counts)
    is_outside = model[1].inverse_transform(scores) < 0
    shares = model.inverse_transform(scores)
    assert is_outside.any()
    assert (shares[is_outside] == 0).all()
    assert shares.min() == 0
    assert_allclose(shares.sum(axis=1), 1, atol=1e-15)


@pytest.mark.parametrize("n_parts", [3, 40])
def test_a_point_with_no_positive_entry_goes_to_the_nearest_corner(n_parts):
    points = -np.ones((2, n_parts))
    points[:, :3] = [[-0.8, -0.1, -0.6], [-1, 0, 0]]
    shares = CompositionToSphere().fit(np.eye(n_parts)).inverse_transform(points)
    assert_allclose(shares[:, :3], [[0, 1, 0], [0, 0.5, 0.5]])


def test_distance_is_the_bhattacharyya_angle():
    adapter = CompositionToSphere().fit(np.eye(2))
    assert_allclose(adapter.distance([[7, 0], [1, 1]], [[0, 2], [5, 0]]), [np.pi / 2, np.pi / 4])
    assert adapter.variance([[3, 0], [0, 5]]) == pytest.approx((np.pi / 4) ** 2)


def test_columns_keep_their_names(counts):
    frame = pd.DataFrame(counts, columns=list("abcd"))
    points = CompositionToSphere().set_output(transform="pandas").fit_transform(frame)
    assert list(points.columns) == list("abcd")


def test_the_gradient_is_finite_at_zeros(counts, torch):
    parts = torch.tensor(counts, dtype=torch.float64, requires_grad=True)
    adapter = CompositionToSphere().fit(counts)
    adapter.inverse_transform(adapter.transform(parts))[:, 0].sum().backward()
    assert parts.grad.isfinite().all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, -9, 1, 1], "row 7 of X has -9 in column 'b'"),
        ([0, 0, 0, 0], "Row 7 of X is all zeros"),
        ([1, np.nan, 1, 1], "Row 7 of X contains NaN"),
        ([1e308, 1e308, 1, 1], "row 7 of X overflows"),
    ],
)
def test_errors_name_the_row_that_is_no_composition(counts, row, message):
    frame = pd.DataFrame(counts, columns=list("abcd"), dtype=float)
    adapter = CompositionToSphere().fit(frame)
    frame.iloc[7] = row
    for method in (adapter.fit, adapter.transform, adapter.variance):
        with pytest.raises(ValueError, match=message):
            method(frame)


def test_a_covariate_beside_percentages_draws_a_warning(counts, rng):
    frame = pd.DataFrame(counts * 2.5, columns=list("abcd"))
    CompositionToSphere().fit(frame)
    with pytest.warns(UserWarning, match="column 'depth'"):
        CompositionToSphere().fit(frame.assign(depth=rng.uniform(10, 90, len(frame))))


@pytest.mark.parametrize("power", [0, -1, 2, np.nan, True, "half"])
def test_power_lies_between_zero_and_one(counts, power):
    with pytest.raises(ValueError, match="power must be"):
        CompositionToSphere(power).fit(counts)


# The data of these checks, rounded to integers or made sparse, have a row of zeros.
ZERO_ROW = ["check_estimators_dtypes"]
ZERO_ROW += [f"check_sample_weights_{name}" for name in ("pandas_series", "not_an_array")]
ZERO_ROW += [f"check_estimator_sparse_{kind}" for kind in ("tag", "array", "matrix")]


@parametrize_with_checks(
    [CompositionToSphere()], expected_failed_checks=lambda _: dict.fromkeys(ZERO_ROW, "zero row")
)
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


def sparse_counts(n_rows, width):
    counts = sparse.random_array((n_rows, width), density=20 / width, random_state=0, format="csr")
    counts.data = np.ceil(9 * counts.data)
    return counts


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("power", [0.5, 0.2])
def test_sparse_counts_stay_sparse_and_give_the_dense_results(kind, power):
    counts = kind(sparse_counts(3000, 60))
    dense, adapter = counts.toarray(), CompositionToSphere(power).fit(counts)
    points = adapter.transform(counts)
    assert points.nnz == counts.nnz
    assert_array_equal(counts.toarray(), dense)
    assert_allclose(points.toarray(), adapter.transform(dense), atol=1e-15)
    assert_allclose(adapter.inverse_transform(points).toarray() * dense.sum(1)[:, None], dense)
    outside = adapter.inverse_transform(-points[:5]).toarray()
    assert_allclose(outside, adapter.inverse_transform(-points[:5].toarray()))
    assert adapter.transform(counts.astype("f4")).dtype == np.float32
    assert adapter.variance(counts) == pytest.approx(adapter.variance(dense))
    for other in (dense[::-1], dense[:1], kind(dense[::-1]), kind(dense[:1])):
        expected = adapter.distance(dense, other.toarray() if sparse.issparse(other) else other)
        assert_allclose(adapter.distance(counts, other), expected, atol=1e-14)
        assert_allclose(adapter.distance(other, counts), expected, atol=1e-14)


def test_fits_and_comparisons_of_sparse_counts_are_those_of_dense_ones():
    counts, adapter = sparse_counts(60, 40), CompositionToSphere()
    for kind in (PNS, TangentPCA):
        first, second = (kind(adapter, 2).fit(X) for X in (counts, counts.toarray()))
        errors = second.reconstruction_error(counts.toarray())
        assert_allclose(first.reconstruction_error(counts), errors, atol=1e-5)
    first, second = (
        compare(X, adapter, 1, methods=[TangentPCA()]) for X in (counts, counts.toarray())
    )
    assert_allclose(first.table["test_error"], second.table["test_error"])


def test_wide_sparse_counts_are_never_dense_at_once():
    counts = sparse_counts(400, 50_000)
    tracemalloc.start()
    TangentPCA(CompositionToSphere(), 2).fit(counts).reconstruction_error(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 400 * 50_000 / 3


def test_a_bad_sparse_row_is_named():
    for value, message in [(-1, "row 1 of X has -1 in column 2"), (0, "Row 1 of X is all zeros")]:
        with pytest.raises(ValueError, match=message):
            CompositionToSphere().fit(sparse.csr_array([[1, 2, 0], [0, 0, value]]))
