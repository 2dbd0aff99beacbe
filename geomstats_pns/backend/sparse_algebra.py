"""Products and scalings that take sparse rows, and never make them dense."""

import numpy as np
from scipy import sparse

from geomstats_pns.backend.dispatch import Array, is_tensor, like, namespace, to_backend, to_host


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
