"""Data of any geometry as coordinates in the tangent space at their mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.geometry.linear import log_factors
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.inference.terms import Term
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.validation import (
    check_memory,
    check_real,
    column_names,
    held_warnings,
    is_frame,
    is_lazy,
    warn,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# An axis with a smaller share of the largest variance is lost in the rounding of a Gram matrix.
_LEAST_VARIANCE = 1e-13
# A spread of fewer units in the last place is the rounding of the data themselves.
_LEAST_ULPS = 4
_USE_PCA = "Reduce the columns first, with PCA."


@dataclass(frozen=True, eq=False)
class TangentSample:
    """The logarithms of a sample at its mean, on the host.

    ``coordinates`` are those logarithms centred, along their principal axes, widest first. Axes
    without variance are left out. Sparse ``logs`` still hold a part along the unit ``normal``.
    """

    sample: Sample
    base_point: np.ndarray
    logs: Array
    normal: np.ndarray | None
    coordinates: np.ndarray
    exp: Callable[[np.ndarray], Array]
    """From vectors like ``logs`` to flat rows."""
    header: dict[str, Any] | None
    """The ``index`` and ``columns`` of the data, if they came in a frame."""

    @classmethod
    def read(cls, X: Any, space: Any) -> "TangentSample":
        """Apply the input rules, and find the mean and the logarithms."""
        if is_lazy(X):
            raise TypeError("Group tests work in memory. Pass X.compute(), or a sample of it.")
        with held_warnings() as held:
            sample = read_sample(X, space)
        _refuse_distances(sample.rows)
        for message, category in held.items():
            warn(message, category)
        sample.geometry.name_slips(sample.rows, None)
        with backend.undisturbed():
            base_point = sample.geometry.pooled_mean(sample)
        exp: Callable[[np.ndarray], Array] = partial(sample.geometry.exp, base_point=base_point)
        if sample.geometry.runs_metric:
            chart, logs = sample.geometry.tangent_frame(sample.rows, base_point)
            normal, exp = None, chart.inverse
        else:
            logs, normal = _logarithms(sample, base_point)
        coordinates = _principal_coordinates(logs, normal, backend.finfo(sample.rows).eps)
        if not coordinates.size:
            raise ValueError("All rows of X are the same point, so there is nothing to test.")
        coordinates = coordinates[:, : sample.geometry.dim]
        return cls(sample, base_point, logs, normal, coordinates, exp, _header_of(X))

    def points(self, weights: np.ndarray) -> np.ndarray:
        """Return the flat row to which each row of weights, as a sum of the logarithms, leads."""
        return self._walk(weights @ self.logs)

    def rows_less(self, amounts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the flat rows, each less its ``amounts`` of some weighted sums of the rows."""
        check_memory(24 * math.prod(self.logs.shape), "Dense adjusted rows", _USE_PCA)
        return self._walk(self.logs - amounts @ (weights @ self.logs))

    def _walk(self, vectors: np.ndarray) -> np.ndarray:
        if self.normal is not None:
            vectors -= np.outer(vectors @ self.normal, self.normal)
        return backend.to_host(self.exp(vectors))

    def like_data(self, rows: np.ndarray) -> Array:
        """Return flat rows in the layout of the data, on the backend."""
        return backend.to_backend(self.sample.geometry.restore(rows))

    def plot_predictions(
        self,
        weights: dict[str, np.ndarray],
        nearest: np.ndarray,
        title: str,
        magnify: Any,
        edges: Any,
        ax: "Axes | None",
    ) -> "Axes":
        """Draw weighted means of the rows: as shapes, or else as points among the rows.

        ``nearest`` numbers, for each row, the mean whose colour it takes.
        """
        from geomstats_pns.plotting import predictions

        marks, title = self._marks(np.array(list(weights.values())), title, magnify)
        names = list(weights)
        if marks.ndim == 3:
            return predictions.draw_shapes(marks, names, title, edges, ax)
        return predictions.draw_among_rows(marks, names, self.coordinates, nearest, title, ax)

    def plot_trend(
        self,
        weights: np.ndarray,
        paths: list[np.ndarray],
        term: Term,
        title: str,
        magnify: Any,
        edges: Any,
        ax: "Axes | None",
    ) -> "Axes":
        """Draw weighted means that follow a term's quantity, through the rows of each path."""
        from geomstats_pns.plotting import predictions

        marks, title = self._marks(weights, title, magnify)
        trend = predictions.Trend(
            np.split(marks, np.cumsum([len(path) for path in paths])[:-1]),
            paths,
            term.quantities[0].values,
            term.cells.codes,
            term.cell_names,
        )
        if marks.ndim == 3:
            return predictions.draw_shape_trend(trend, title, edges, ax)
        return predictions.draw_trend_among_rows(trend, self.coordinates, title, ax)

    def _marks(self, weights: np.ndarray, title: str, magnify: Any) -> tuple[np.ndarray, str]:
        """Return magnified means, as shapes or else as coordinates, and a title that says so."""
        magnify, n_rows = check_real("magnify", magnify, 0), len(self.coordinates)
        weights = 1 / n_rows + magnify * (weights - 1 / n_rows)
        if magnify != 1:
            title += f" (differences \N{MULTIPLICATION SIGN} {magnify:g})"
        if (geometry := self.sample.geometry).view == "landmarks":
            return self.points(weights).reshape(-1, *geometry.shape), title
        return weights @ self.coordinates, title


def _header_of(X: Any) -> dict[str, Any] | None:
    if isinstance(X, pd.DataFrame):
        return {"index": X.index, "columns": X.columns}
    return {"columns": column_names(X)} if is_frame(X) else None


def _refuse_distances(rows: Array) -> None:
    if rows.shape[0] != rows.shape[1]:
        return
    rows = rows if sparse.issparse(rows) else backend.to_host(rows)
    # Distances that were computed as roots of differences hold half the digits of float32.
    rounding = 1e-3 * rows.max()
    if max(abs(rows.diagonal()).max(), abs(rows - rows.T).max(), -rows.min()) < rounding:
        raise ValueError(
            "X looks like a matrix of distances: it is square and symmetric, with zeros on its "
            "diagonal. Pass the rows that were measured, such as counts or landmarks, and their "
            "`space`."
        )


def _logarithms(sample: Sample, base_point: np.ndarray) -> tuple[Array, np.ndarray | None]:
    n_rows, width = sample.rows.shape
    stays_sparse = sparse.issparse(sample.rows) and n_rows < width
    n_entries = n_rows * (n_rows if stays_sparse else width)
    check_memory(48 * n_entries, "The tangent coordinates", _USE_PCA)
    if stays_sparse:
        normal = forward_through(sample.charts, base_point)
        points = forward_through(sample.charts, sample.rows.astype(np.float64))
        vectors, stretch = log_factors(points, normal)
        return backend.scale_rows(vectors, stretch[:, 0]), normal
    rows = sample.rows.toarray() if sparse.issparse(sample.rows) else backend.to_host(sample.rows)
    return backend.to_host(sample.geometry.log(rows.astype(np.float64), base_point)), None


def _principal_coordinates(logs: Array, normal: np.ndarray | None, precision: float) -> np.ndarray:
    """Decompose the Gram matrix of the columns or of the rows, whichever are fewer."""
    n_rows, width = logs.shape
    if normal is None:
        centred = logs - logs.mean(axis=0)
        gram = backend.gram(centred if width <= n_rows else centred.T)
        rounding = 0.0
    else:
        gram = backend.gram(logs.T) - np.outer(logs @ normal, logs @ normal)
        gram += gram.mean() - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True)
        rounding = _LEAST_ULPS * np.finfo(float).eps * n_rows
    squares, axes = np.linalg.eigh(gram)
    floor = max(_LEAST_VARIANCE * squares[-1], n_rows * (_LEAST_ULPS * precision) ** 2, rounding)
    kept = np.flatnonzero(squares > floor)[::-1]
    return centred @ axes[:, kept] if width <= n_rows else axes[:, kept] * np.sqrt(squares[kept])
