"""What the adapters share: a map to the sphere and back, and the geometry of the raw data."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer, in_blocks
from geomstats_pns.core.geometry import Geometry, Learner


class Adapter(MapTransformer):
    """Maps one kind of data to unit vectors and back, and measures it in its own geometry."""

    def inverse_transform(self, X: Any) -> Array:
        """Map unit vectors back to rows like those given to ``fit``.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_outputs]
            Points of the sphere, as from ``transform``.

        Returns
        -------
        rows : array, shape=[n_samples, ...]
            In the layout, unit and range seen in ``fit``. Landmarks are centred and of unit size.
        """
        return self._invert(X, are_directions=True)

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
        geometry, names = self._record.geometry, self._record.feature_names
        # Rows need no column names, which inverse_transform drops.
        rows_a, rows_b = (self._read_new(each, need_names=False) for each in (A, B))
        if backend.is_dask(rows_a) or backend.is_dask(rows_b):
            raise TypeError("distance takes rows that are in memory. Call compute() first.")
        n_a, n_b = rows_a.shape[0], rows_b.shape[0]
        if n_a != n_b and 1 not in (n_a, n_b):
            raise ValueError(f"A has {n_a} rows and B has {n_b}. Pass as many of each, or one.")
        if n_a < n_b:
            rows_a, rows_b = rows_b, rows_a
        if not (sparse.issparse(rows_a) or sparse.issparse(rows_b)):
            if backend.is_tensor(rows_b) and not backend.is_tensor(rows_a):
                rows_a = backend.like(rows_a, rows_b)
            rows_b = backend.like(rows_b, rows_a)

        def measure(block: Array, first_row: int) -> Array:
            start = first_row if min(n_a, n_b) > 1 else 0
            others = geometry.check(rows_b[start : start + block.shape[0]], start, names)
            return geometry.distance(geometry.check(block, first_row, names), others)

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
        geometry = self._record.geometry
        with backend.undisturbed():
            sample = geometry.sample(
                self._read_new(X, need_names=False), self._record.feature_names
            )
            return float(geometry.mean(sample).variance)

    def _learner(self, chart: Any, rows: np.ndarray) -> Learner | None:
        """Return how the fitted map is learnt again, as :meth:`Geometry.learner` does."""
        return self._record.geometry.learner(chart, rows)

    def _geometry_of(self, X: Any, sample_weight: Any) -> Geometry:
        """Return the geometry that a fit to ``X`` would have, and leave this adapter as it is."""
        is_weighted = has_fit_parameter(self, "sample_weight")
        options = {"sample_weight": sample_weight} if is_weighted else {}
        return clone(self).fit(X, **options)._record.geometry
