"""What the adapters share: a map to the sphere and back, and the geometry of the raw data."""

from contextlib import suppress
from dataclasses import fields
from inspect import signature
from typing import Any, Self

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer, in_blocks
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import in_memory
from geomstats_pns.geometry.maps import STORED_TOLERANCE, Map
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import as_rows, check_finite, check_ids, check_weights

_N_TRIED = 100


class Adapter(MapTransformer):
    """The base of a kind of data: it maps rows to unit vectors and back, and measures them.

    A new kind subclasses it, and writes :meth:`learn`. It is then a transformer, and a ``space``
    for every estimator, test and comparison. The page on a new kind of data shows how.

    Examples
    --------
    >>> from geomstats_pns import WarpToSphere
    >>> isinstance(WarpToSphere(), Adapter)
    True
    """

    def learn(self, rows: np.ndarray, weights: np.ndarray | None) -> Map:
        """Return the map from this kind of rows to unit vectors.

        Parameters
        ----------
        rows : array, shape=[n_samples, n_features]
            The training rows: finite, in float64, and not to be changed.
        weights : array, shape=[n_samples], or None
            They sum to one.

        Returns
        -------
        chart : geomstats_pns.spaces.Map
        """
        raise TypeError(
            f"{type(self).__name__} has no learn method. Subclass Adapter and write one, or use an "
            "adapter such as ShapeToSphere."
        )

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Return the geometry of some training data, and their flat rows. Nothing is stored.

        By default, distances are angles between the images under the map of :meth:`learn`. A kind
        that is read or measured in another way writes this method instead of that one.
        """
        rows = as_rows(X, lazy=True)
        held = backend.to_host(in_memory(rows)).view()
        held.flags.writeable = False
        check_finite(held)
        chart = self.learn(held, check_weights(sample_weight, len(held)))
        _check_form(chart, held.shape[1])
        geometry = MappedSphere(chart)
        _check_chart(chart, geometry.check(held, 0)[:: len(held) // _N_TRIED + 1])
        return geometry, rows

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Check the rows, and learn the map to the sphere that suits them.

        Parameters
        ----------
        X : array-like, shape=[n_samples, ...]
            Rows of this kind, as the class describes them.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out. A map that learns nothing from the
            values, as that of compositions, places or warps, has no use for them.

        Returns
        -------
        self : Adapter
        """
        check_ids(X, sample_weight=sample_weight)
        geometry, rows = self.read(X, sample_weight)
        weights = check_weights(sample_weight, rows.shape[0])
        chart = geometry.to_sphere(rows, weights)
        geometry.name_slips(rows, weights)
        return self._commit(X, Record(geometry, (chart,)))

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
        geometry, rows = self._record.geometry, self._read_new(X, need_names=False)
        if not backend.is_dask(rows):
            geometry.check(rows, 0, self._record.feature_names)
        with backend.undisturbed():
            return float(geometry.mean(geometry.sample(rows)).variance)


def _check_form(chart: Any, width: int) -> None:
    """Refuse what a new kind's ``learn`` returned, unless it is a map of rows this wide."""
    if not isinstance(chart, Map) or callable(chart.widths):
        raise TypeError(f"learn must return a Map whose widths are a property; got {chart!r}.")
    if set(signature(type(chart)).parameters) != {each.name for each in fields(chart)}:
        raise TypeError(
            f"Make {type(chart).__name__} a @dataclass(frozen=True, eq=False), with no __init__."
        )
    if chart.n_inputs != width:
        raise ValueError(f"X has {width} columns, but the widths of its map are {chart.widths}.")


def _check_chart(chart: Map, rows: np.ndarray) -> None:
    """Refuse a new kind's map if it misses the sphere, or cannot be undone, on these rows."""
    name, points = type(chart).__name__, chart.forward(rows)
    if points.shape != (len(rows), chart.n_outputs):
        raise ValueError(f"{name}.forward gave shape {points.shape}, but widths is {chart.widths}.")
    if not np.allclose(backend.norms(points), 1):
        raise ValueError(
            f"{name}.forward must return unit vectors. Divide each by its length, and have "
            "accepts refuse the rows that have no image."
        )
    if not np.allclose(chart.forward(chart.inverse(points)), points, atol=STORED_TOLERANCE):
        raise ValueError(f"{name}.inverse must return rows that forward takes to the same points.")
    with suppress(IndexError, ValueError):
        if chart.forward(chart.inverse(points[0])).shape == points[0].shape:
            return
    raise ValueError(f"{name} must also take a single row. Index from the end: rows[..., 0].")
