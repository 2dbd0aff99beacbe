"""What the adapters share: a map to the sphere and back, and the geometry of the raw data."""

from typing import Any

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import InvertibleTransformer, in_blocks
from geomstats_pns.fitting.directions import read_directions, split
from geomstats_pns.fitting.mean import MAX_ITER, TOL, frechet_mean
from geomstats_pns.geometry import sphere
from geomstats_pns.validation import check_columns, check_directions
from geomstats_pns.validation import column_label as column_label


class Adapter(InvertibleTransformer):
    """Maps one kind of data to unit vectors and back, and measures it in its own geometry.

    That geometry is the sphere's, unless a subclass overrides ``_distances`` and ``variance``.
    """

    def distance(self, A: Any, B: Any) -> Array:
        """Measure how far each row of ``A`` is from the same row of ``B``.

        Parameters
        ----------
        A, B : array-like, shape=[n_samples, n_features]
            Rows like those given to ``fit``. Either may be a single row.

        Returns
        -------
        distances : array, shape=[n_samples]
            In radians, in the data's own geometry.
        """
        rows_a, rows_b = self._read_like_fitted(A), self._read_like_fitted(B)
        if backend.is_dask(rows_a) or backend.is_dask(rows_b):
            raise TypeError("distance takes rows that are in memory. Call compute() first.")
        if len(rows_a) != len(rows_b) and 1 not in (len(rows_a), len(rows_b)):
            raise ValueError(
                f"A has {len(rows_a)} rows and B has {len(rows_b)}. Pass as many of each, or one."
            )
        if len(rows_a) < len(rows_b):
            rows_a, rows_b = rows_b, rows_a
        if backend.is_tensor(rows_b) and not backend.is_tensor(rows_a):
            rows_a = backend.like(rows_a, rows_b)
        rows_b = backend.like(rows_b, rows_a)

        def measure(block: Array, first_row: int) -> Array:
            start = first_row if len(rows_b) > 1 else 0
            others = self._check_block(rows_b[start : start + len(block)], start)
            return self._distances(self._check_block(block, first_row), others)

        return in_blocks(measure, rows_a, None)

    def variance(self, X: Any) -> float:
        """Return the mean squared :meth:`distance` from rows to their Fréchet mean.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Rows like those given to ``fit``.

        Returns
        -------
        variance : float
            In squared radians.
        """
        rows = backend.without_gradient(self._read_like_fitted(X))
        width = self._map.n_outputs
        points = self._apply_to_rows(self._map.forward, rows, width)
        with backend.undisturbed():
            mean = frechet_mean(read_directions(split(points), width), None, TOL, MAX_ITER)
        return float(mean.variance)

    def _distances(self, block_a: Array, block_b: Array) -> Array:
        """Return the distances between checked, flat rows. ``block_b`` may have just one."""
        return sphere.dist(self._map.forward(block_a), self._map.forward(block_b))

    def _read_like_fitted(self, X: Any) -> Array:
        """Return flat rows. They need no column names, which ``inverse_transform`` drops."""
        self._fitted_map()
        rows = self._read(X)
        check_columns(self, X, rows.shape[1], need_names=False)
        return rows

    def _check_coordinates(self, block: Array, first_row: int) -> Array:
        return check_directions(block, first_row)[0]
