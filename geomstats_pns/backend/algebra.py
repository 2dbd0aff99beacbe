"""Sums and products, each written the way that NumPy, torch or a sparse matrix runs quickest."""

import math
import sys

import numpy as np
from scipy import sparse

from geomstats_pns.backend.dispatch import (
    Array,
    finfo,
    is_boxed,
    is_tensor,
    like,
    namespace,
    to_backend,
    to_host,
)

# Up to this width, a triangular matrix product beats NumPy's cumsum, which works row by row.
_SHORT_ROW = 32


def squared_norms(rows: Array) -> Array:
    """Return the sum of squares along the last axis, without a temporary of the rows' size."""
    if is_tensor(rows):
        if rows.requires_grad:
            return (rows * rows).sum(-1)
        return sys.modules["torch"].linalg.vector_norm(rows, dim=-1).square()
    if not isinstance(rows, np.ndarray):
        return rows.power(2) @ np.ones(rows.shape[1], rows.dtype)
    if rows.shape[-1] <= 8 and rows.size > 2048:
        with np.errstate(over="ignore"):
            return np.square(rows) @ np.ones(rows.shape[-1], rows.dtype)
    return np.einsum("...i,...i->...", rows, rows)


def has_finite_norm(array: Array) -> bool:
    """Tell whether the sum of squares is finite: the quickest proof that every entry is."""
    if is_tensor(array):
        return bool(sys.modules["torch"].linalg.vector_norm(array.detach()).isfinite())
    flat = array.ravel("K")
    return math.isfinite(np.vdot(flat, flat))


def norms(rows: Array) -> Array:
    """Return the length along the last axis. Its gradient at zero is zero."""
    if is_tensor(rows):
        return sys.modules["torch"].linalg.vector_norm(rows, dim=-1)
    if is_boxed(rows):
        return namespace(rows).sqrt((rows * rows).sum(-1) + finfo(rows).tiny ** 0.9)
    return np.sqrt(squared_norms(rows))


def squared_column_norms(matrix: Array) -> Array:
    """Return the sum of squares down each column of a matrix, or of a stack of them."""
    if is_tensor(matrix):
        return matrix.square().sum(-2)
    return np.einsum("...ij,...ij->...j", matrix, matrix)


def row_products(rows_a: Array, rows_b: Array) -> Array:
    """Return the inner products along the last axis."""
    return (rows_a * rows_b).sum(-1) if is_tensor(rows_a) else np.vecdot(rows_a, rows_b)


def sorted_by(keys: Array, values: Array) -> tuple[Array, Array]:
    """Return both arrays in the order of ``keys`` along the last axis."""
    xp = namespace(keys)
    order, take = xp.argsort(keys, -1), xp.take_along_dim if is_tensor(keys) else np.take_along_axis
    return take(keys, order, -1), take(values, order, -1)


def project(rows: Array, columns: Array) -> Array:
    """Return ``rows @ columns``, laid out so that work on single columns of the result is fast."""
    if isinstance(rows, np.ndarray) and rows.ndim >= 2 and columns.shape[1] <= _SHORT_ROW:
        return (columns.T @ rows.mT).mT
    return rows @ columns


def thin_product(few_rows: Array, matrix: Array) -> Array:
    """Return ``few_rows @ matrix``, for a matrix or a stack of them."""
    is_large = isinstance(matrix, np.ndarray) and matrix.shape[-2] * matrix.shape[-1] > 2**16
    if is_large and 1 < few_rows.shape[-2] <= 4:
        # A matrix product first repacks the large operand, which costs more than reading it again.
        return (few_rows[..., None, :] @ matrix[..., None, :, :])[..., 0, :]
    return few_rows @ matrix


def gram(rows: Array) -> Array:
    """Return ``rows.T @ rows``, for a matrix or a stack of them."""
    if sparse.issparse(rows):
        return (rows.T @ rows).toarray()
    if isinstance(rows, np.ndarray) and rows.shape[-1] <= 16 and rows.size > 512 * rows.shape[-1]:
        # NumPy would call BLAS's symmetric product, which is several times slower on thin input.
        return rows.mT @ rows.copy(order="K")
    return rows.mT @ rows


def running_sum(rows: Array) -> Array:
    """Return the cumulative sum along the last axis."""
    width = rows.shape[-1]
    if isinstance(rows, np.ndarray) and width <= _SHORT_ROW and rows.size > 1024:
        return project(rows, np.tri(width, dtype=rows.dtype).T)
    return rows.cumsum(-1)


def sin_cos(angles: Array) -> tuple[Array, Array]:
    """Return the sines and the cosines."""
    if isinstance(angles, np.ndarray) and angles.dtype == np.float64 and angles.size > 512:
        # NumPy vectorises the tangent in float64, but neither of these.
        tangents = np.tan(0.5 * angles)
        doubled = 2 / (1 + tangents * tangents)
        return tangents * doubled, doubled - 1
    return namespace(angles).sin(angles), namespace(angles).cos(angles)


def products_from(factors: Array) -> Array:
    """Return, along the last axis, the product from each entry on, and a final 1."""
    if is_tensor(factors):
        ones = factors.new_ones((*factors.shape[:-1], 1))
        return sys.modules["torch"].cat([ones, factors.flip(-1)], -1).cumprod(-1).flip(-1)
    products = np.ones((*factors.shape[:-1], factors.shape[-1] + 1), factors.dtype)
    factors[..., ::-1].cumprod(-1, out=products[..., -2::-1])
    return products


def to_dense(matrix: Array) -> Array:
    """Return a sparse matrix as an array, and anything else as it is."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def scale_rows(rows: Array, factors: Array) -> Array:
    """Return each dense or sparse row times its factor."""
    if sparse.issparse(rows):
        data = rows.data * np.repeat(to_host(factors), np.diff(rows.indptr))
        return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)
    return rows * factors[:, None]


def centre_full_columns(rows: Array, center: np.ndarray) -> tuple[Array, np.ndarray]:
    """Centre the columns of CSR rows that hold no zero; return the rows and the rest of ``center``.

    Only such a column can lie so far from zero, for its spread, that centring later loses digits.
    """
    is_full = np.bincount(rows.indices, minlength=len(center)) == rows.shape[0]
    if not is_full.any():
        return rows, center
    data = rows.data - (center * is_full)[rows.indices]
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape), center * ~is_full


def transposed_product(rows: Array, columns: np.ndarray) -> Array:
    """Return ``(rows @ columns).T`` as a fresh, contiguous array of the backend."""
    if sparse.issparse(rows):
        return to_backend(np.ascontiguousarray((rows @ columns).T))
    return like(columns, rows).T @ rows.T


def sparse_product(weights: Array, indices: Array, indptr: Array, dense: Array) -> Array:
    """Return a CSR matrix, given by its parts, times ``dense``, whose kind the result follows."""
    weights = like(weights, dense)
    if not is_tensor(dense):
        shape = (len(indptr) - 1, len(dense))
        return sparse.csr_array((weights, indices, indptr), shape=shape) @ dense
    torch = namespace(dense)
    integers = dense.new_empty(0, dtype=torch.int64)
    # A bag of embeddings is this very product. Unlike a gather, it needs no temporary per entry.
    return torch.nn.functional.embedding_bag(
        like(indices, integers),
        dense.clone(memory_format=torch.contiguous_format),
        like(indptr, integers),
        mode="sum",
        per_sample_weights=weights,
        include_last_offset=True,
    )
