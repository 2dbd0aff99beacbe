"""Data of any geometry as coordinates in the tangent space at their mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.geometry.linear import log_factors
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.geometry.procrustes import ShapeMap
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.samples import read_sample
from geomstats_pns.spaces.shapes import Shapes
from geomstats_pns.validation import check_memory, check_real, is_lazy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# An axis with a smaller share of the largest variance is lost in the rounding of a Gram matrix.
_LEAST_VARIANCE = 1e-13
# A spread of fewer units in the last place is the rounding of the data themselves.
_LEAST_ULPS = 4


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

    @classmethod
    def read(cls, X: Any, space: Any) -> "TangentSample":
        """Apply the input rules, and find the mean and the logarithms."""
        if is_lazy(X):
            raise TypeError("Group tests work in memory. Pass X.compute(), or a sample of it.")
        sample = read_sample(X, space)
        base_point = _pooled_mean(sample)
        exp: Callable[[np.ndarray], Array] = partial(sample.geometry.exp, base_point=base_point)
        if isinstance(sample.geometry, AnyManifold):
            chart, logs = sample.geometry.chart(sample.rows, base_point)
            normal, exp = None, chart.inverse
        else:
            logs, normal = _logarithms(sample, base_point)
        coordinates = _principal_coordinates(logs, normal, backend.finfo(sample.rows).eps)
        if not coordinates.size:
            raise ValueError("All rows of X are the same point, so there is nothing to test.")
        return cls(sample, base_point, logs, normal, coordinates[:, : sample.geometry.dim], exp)

    def points(self, weights: np.ndarray) -> np.ndarray:
        """Return the flat row to which each row of weights, as a sum of the logarithms, leads."""
        vectors = weights @ self.logs
        if self.normal is not None:
            vectors -= np.outer(vectors @ self.normal, self.normal)
        return backend.to_host(self.exp(vectors))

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

        magnify, n_rows = check_real("magnify", magnify, 0), len(self.coordinates)
        matrix = 1 / n_rows + magnify * (np.array(list(weights.values())) - 1 / n_rows)
        if magnify != 1:
            title += f" (differences \N{MULTIPLICATION SIGN} {magnify:g})"
        geometry, names = self.sample.geometry, list(weights)
        if isinstance(geometry, Shapes):
            shapes = self.points(matrix).reshape(-1, *geometry.shape)
            return predictions.draw_shapes(shapes, names, title, edges, ax)
        marks = matrix @ self.coordinates
        return predictions.draw_among_rows(marks, names, self.coordinates, nearest, title, ax)


def _pooled_mean(sample: Sample) -> np.ndarray:
    """Return the Fréchet mean or, as morphometrics has it, the Procrustes mean of shapes."""
    if sample.maps and isinstance(alignment := sample.maps[0], ShapeMap):
        return alignment.inverse(alignment.mean.ravel())
    with backend.undisturbed():
        return sample.geometry.mean(sample).point


def _logarithms(sample: Sample, base_point: np.ndarray) -> tuple[Array, np.ndarray | None]:
    n_rows, width = sample.rows.shape
    stays_sparse = sparse.issparse(sample.rows) and n_rows < width
    n_entries = n_rows * (n_rows if stays_sparse else width)
    check_memory(48 * n_entries, "The tangent coordinates", "Reduce the columns first, with PCA.")
    if stays_sparse:
        normal = forward_through(sample.maps, base_point)
        points = forward_through(sample.maps, sample.rows.astype(np.float64))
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
