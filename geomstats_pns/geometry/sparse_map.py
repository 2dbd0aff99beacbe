"""A linear map of rows whose matrix is sparse."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import FrozenMap


@dataclass(frozen=True, eq=False)
class SparseMap(FrozenMap):
    """The map ``rows @ matrix.T``, with the matrix kept as its compressed sparse rows.

    Output ``i`` is the sum of ``weights[k] * row[indices[k]]`` over
    ``indptr[i] <= k < indptr[i + 1]``.

    Attributes
    ----------
    weights : array, shape=[n_entries]
        The stored entries, output by output.
    indices : array of int64, shape=[n_entries]
        The input that each entry reads.
    indptr : array of int64, shape=[n_outputs + 1]
        Where the entries of each output start, then their number.
    n_columns : int
        Width of the input rows.

    Examples
    --------
    >>> sums = SparseMap.from_matrix([[1, 1, 0], [0, 0, 2]])
    >>> sums.forward(np.array([1.0, 2.0, 4.0]))
    array([3., 8.])
    """

    weights: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    n_columns: int

    @classmethod
    def from_matrix(cls, matrix: Array) -> "SparseMap":
        """Freeze a copy of a sparse or dense matrix of shape ``[n_outputs, n_inputs]``."""
        rows = sparse.csr_array(matrix)
        return cls(
            rows.data.astype(np.float64),
            rows.indices.astype(np.int64),
            rows.indptr.astype(np.int64),
            int(rows.shape[1]),
        )

    def to_matrix(self) -> sparse.csr_array:
        """Return a copy of the matrix, of shape ``[n_outputs, n_inputs]``."""
        parts = (self.weights, self.indices, self.indptr)
        return sparse.csr_array(parts, shape=(self.n_outputs, self.n_inputs), copy=True)

    @property
    def n_inputs(self) -> int:
        """Width of the rows that ``forward`` takes."""
        return self.n_columns

    @property
    def n_outputs(self) -> int:
        """Width of the rows that ``forward`` returns."""
        return len(self.indptr) - 1

    def forward(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_inputs]`` to ``[..., n_outputs]``."""
        batch = rows.shape[:-1]
        columns = rows.reshape(math.prod(batch), self.n_inputs).T
        sums = backend.sparse_product(self.weights, self.indices, self.indptr, columns)
        return sums.T.reshape(*batch, self.n_outputs)
