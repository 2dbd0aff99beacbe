"""Landmarks to the sphere and back."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import PreShapeSpace
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64, hold_if_small, split
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.fitting.procrustes import aligned_to, kendall_mean, procrustes_mean
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import (
    ShapeMap,
    align,
    as_landmarks,
    kendall_dist,
    to_preshapes,
)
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


@dataclass(frozen=True, eq=False)
class Shapes(Geometry):
    """Raw landmarks, measured by Kendall's distance. ``is_flat`` is how points are given back."""

    k_landmarks: int
    ambient_dim: int
    is_flat: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one configuration."""
        return self.k_landmarks, self.ambient_dim

    @property
    def dim(self) -> int:
        """What is left of the coordinates without size, shifts and rotations."""
        return self.width - 1 - math.comb(self.ambient_dim + 1, 2)

    @cached_property
    def manifold(self) -> Manifold:
        """The space of centred configurations of unit size."""
        return PreShapeSpace(*self.shape)

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return specimens as flat rows."""
        return read_landmarks(X, self.k_landmarks, self.ambient_dim, min_rows)[0]

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse specimens that have no shape."""
        check_specimens(block, first_row, self.ambient_dim)
        return block

    def read_point(self, point: Any, name: str) -> np.ndarray:
        """Return one configuration that the user chose, centred and of unit size."""
        return to_preshapes(super().read_point(point, name), self.ambient_dim)

    def restore(self, rows: Array) -> Array:
        """Return flat rows as landmarks, unless they came flat."""
        return rows if self.is_flat else super().restore(rows)

    def sample(self, rows: Array, names: Any = None) -> Sample:
        """Check the specimens, and align them to their Procrustes mean."""
        preshapes = read_preshapes(rows, self.ambient_dim)
        return self._aligned(rows, preshapes, fit_alignment(preshapes, self.ambient_dim))

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Align the specimens to another shape, so that their logarithms there hold no rotation."""
        alignment = ShapeMap(as_landmarks(point, self.ambient_dim))
        return self._aligned(sample.rows, sample.on_sphere("Alignment").rows, alignment)

    def _aligned(self, rows: Array, preshapes: Rows, alignment: ShapeMap) -> Sample:
        directions = aligned_to(preshapes, alignment, backend.finfo(rows).eps)
        return Sample(self, rows, (alignment,), directions)

    def mean(
        self,
        sample: Sample,
        weights: Array | None = None,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
    ) -> Mean:
        """Return the Fréchet mean in Kendall's shape space."""
        start: Any = sample.maps[0]
        return kendall_mean(sample.on_sphere("The mean").rows, start, weights, tol, max_iter)

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the logarithms of the specimens, once they are aligned to the base point."""
        base_point = backend.like(to_preshapes(base_point, self.ambient_dim), rows)
        aligned = align(to_preshapes(rows, self.ambient_dim), base_point, self.ambient_dim)
        return sphere.log(aligned, base_point)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return configurations that are centred and of unit size."""
        base_point = backend.like(to_preshapes(base_point, self.ambient_dim), vectors)
        return sphere.exp(vectors, base_point)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return Kendall's distance."""
        return kendall_dist(rows_a, rows_b, self.ambient_dim)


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
        shapes = Shapes(len(alignment.mean), ambient_dim, is_flat)
        return self._commit(X, Record(shapes, (alignment,)))

    @property
    def mean_(self) -> Array:
        """The Procrustes mean, shape ``[k_landmarks, ambient_dim]``, on its principal axes."""
        alignment: Any = self._record.maps[0]
        return backend.to_backend(alignment.mean.copy())
