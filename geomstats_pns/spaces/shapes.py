"""Landmarks to the sphere and back."""

from typing import Any, Self

from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.fitting import mean as means
from geomstats_pns.fitting.directions import as_float64, hold_if_small, split
from geomstats_pns.fitting.procrustes import kendall_mean, procrustes_mean
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry.procrustes import ShapeMap, as_landmarks, kendall_dist, to_preshapes
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.landmarks import check_specimens, read_landmarks
from geomstats_pns.validation import check_integer, warn


def read_preshapes(rows: Array, ambient_dim: int) -> Rows:
    """Check flat configurations, centre them and scale them to unit size."""
    return hold_if_small(split(rows).numbered().view(_preshapes, ambient_dim), rows.shape[1])


def _preshapes(numbered_block: tuple[Array, int], ambient_dim: int) -> Array:
    check_specimens(*numbered_block, ambient_dim)
    block = as_float64(numbered_block[0])
    return in_blocks(lambda part, _: to_preshapes(part, ambient_dim), block, block.shape[1])


def fit_alignment(preshapes: Rows, ambient_dim: int) -> ShapeMap:
    """Return the map that aligns specimens to the Procrustes mean of these."""
    mean = procrustes_mean(preshapes, ambient_dim)
    if not mean.converged:
        warn(
            f"Procrustes alignment did not converge in {mean.n_iter} iterations. The specimens "
            "have no shape in common: check that their landmarks come in the same order.",
            ConvergenceWarning,
        )
    return ShapeMap(as_landmarks(mean.point, ambient_dim))


class ShapeToSphere(Adapter):
    """Turns planar or 3D landmarks into unit vectors, by generalised Procrustes alignment.

    Each specimen is centred, scaled to unit size and rotated, never reflected, to the full
    Procrustes mean of the training specimens. The inverse gives landmarks in the pose of that mean,
    laid out as they were in ``fit``.

    Parameters
    ----------
    ambient_dim : {2, 3}, optional
        Coordinates per landmark. It is needed only for flat columns that could be either, and
        whose names do not tell.

    Examples
    --------
    >>> triangles = [[[0, 0], [4, 0], [0, 3]], [[1, 1], [1, 9], [-5, 1]]]
    >>> points = ShapeToSphere().fit_transform(triangles)
    >>> points.shape, bool(abs(points[0] - points[1]).max() < 1e-12)
    ((2, 6), True)
    """

    _map: ShapeMap
    _is_flat: bool

    def __init__(self, ambient_dim: int | None = None) -> None:
        self.ambient_dim = ambient_dim

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the mean shape.

        Parameters
        ----------
        X : array-like, shape=[n_samples, k_landmarks, ambient_dim]
            Raw landmarks, or flat rows ``x1, y1, x2, y2, ...``.
        y : None
            Ignored.

        Returns
        -------
        self : ShapeToSphere
        """
        if self.ambient_dim is not None:
            check_integer("ambient_dim", self.ambient_dim, 2, 3)
        rows, ambient_dim = read_landmarks(X, None, self.ambient_dim)
        alignment = fit_alignment(read_preshapes(rows, ambient_dim), ambient_dim)
        is_flat = len(getattr(X, "shape", ())) == 2 or len(next(iter(X))) == rows.shape[1]
        self._commit(X, alignment, _is_flat=is_flat)
        return self

    @property
    def mean_(self) -> Array:
        """The Procrustes mean, shape ``[k_landmarks, ambient_dim]``, on its principal axes."""
        self._fitted_map()
        return backend.to_backend(self._map.mean.copy())

    def inverse_transform(self, X: Any) -> Array:
        """Return landmarks, centred and of unit size, for unit vectors as from ``transform``."""
        rows = super().inverse_transform(X)
        return rows if self._is_flat else as_landmarks(rows, self._map.ambient_dim)

    def _distances(self, block_a: Array, block_b: Array) -> Array:
        return kendall_dist(block_a, block_b, self._map.ambient_dim)

    def variance(self, X: Any) -> float:
        """Return the mean squared Kendall distance from the specimens to their Fréchet mean."""
        self._fitted_map()
        preshapes = read_preshapes(self._read(X), self._map.ambient_dim)
        return kendall_mean(preshapes, self._map, None, means.TOL, means.MAX_ITER).variance

    def _read(self, X: Any, *, min_rows: int = 1) -> Array:
        k_landmarks, ambient_dim = self._map.mean.shape
        return read_landmarks(X, k_landmarks, ambient_dim, min_rows)[0]

    def _check_block(self, block: Array, first_row: int) -> Array:
        check_specimens(block, first_row, self._map.ambient_dim)
        return block
