"""Landmarks to the sphere and back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import PreShapeSpace
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Learner, Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.fitting.procrustes import aligned_to, kendall_mean, procrustes_mean
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.missing_landmarks import filled, missing_landmarks
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.procrustes import (
    ShapeMap,
    align,
    as_landmarks,
    kendall_dist,
    to_preshapes,
)
from geomstats_pns.geometry.shape_errors import kendall_errors
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.alignment import (
    among_specimens,
    mean_of_either_hand,
    of_one_hand,
    principal_pose,
)
from geomstats_pns.spaces.landmark_slips import find_slips
from geomstats_pns.spaces.landmarks import check_specimens, read_landmarks
from geomstats_pns.spaces.size import measure_sizes
from geomstats_pns.validation import (
    OutlierWarning,
    check_choice,
    check_ids,
    check_integer,
    check_weights,
    warn,
)

# Of more numbers than this, evenly spaced specimens are inspected for slips.
_MOST_INSPECTED = 2**21


def read_preshapes(rows: Array, ambient_dim: int, weights: np.ndarray | None = None) -> Rows:
    """Check flat configurations, centre them and scale them to unit size."""
    return split(rows).then(_preshapes, ambient_dim).weighted(weights).keep_if_small(rows.shape[1])


def _preshapes(block: Block, ambient_dim: int) -> Block:
    check_specimens(block.points, block.positions[0], ambient_dim)
    rows = as_float64(block.points)
    return block.with_points(
        in_blocks(lambda part, _: to_preshapes(part, ambient_dim), rows, rows.shape[1])
    )


@dataclass(frozen=True, eq=False)
class Shapes(Geometry):
    """Raw landmarks, measured by Kendall's distance. ``is_flat`` is how points are given back.

    ``reflect`` and ``template`` are as in :class:`ShapeMap`.
    """

    k_landmarks: int
    ambient_dim: int
    is_flat: bool = False
    reflect: bool = False
    template: np.ndarray | None = None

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
        """Estimate missing landmarks if there is a template, and refuse what has no shape."""
        if self.template is not None:
            block = filled(block, self.template, first_row)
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
        if self.template is not None:
            rows = in_blocks(self.check, rows, self.width)
        return self.weighted(Sample(self, rows), None)

    def weighted(self, sample: Sample, weights: np.ndarray | None) -> Sample:
        """Align the specimens to their weighted Procrustes mean."""
        preshapes = read_preshapes(sample.rows, self.ambient_dim, weights)
        return self._aligned(
            replace(sample, weights=weights), preshapes, self.fit_alignment(preshapes)
        )

    def fit_alignment(self, preshapes: Rows) -> ShapeMap:
        """Return the map that aligns specimens to the Procrustes mean of these."""
        mean = self._mean_by(partial(procrustes_mean, ambient_dim=self.ambient_dim), preshapes)
        if not mean.converged:
            warn(
                f"Procrustes alignment did not converge in {mean.n_iter} iterations. The specimens "
                "have no shape in common: check that their landmarks come in the same order.",
                ConvergenceWarning,
            )
        point = among_specimens(mean.point, preshapes, self.ambient_dim, self.reflect)
        return self._alignment_to(point)

    def _mean_by(self, find: Callable[[Rows], Mean], rows: Rows) -> Mean:
        return mean_of_either_hand(find, rows, self.ambient_dim) if self.reflect else find(rows)

    def _alignment_to(self, point: np.ndarray) -> ShapeMap:
        pose = principal_pose(point, self.ambient_dim, self.reflect)
        mean = as_landmarks(point, self.ambient_dim) @ pose.T
        return ShapeMap(mean, pose, self.reflect, self.template)

    def name_slips(self, rows: Array, weights: np.ndarray | None) -> None:
        """Warn of mirror images, and of codes for missing landmarks."""
        if backend.is_dask(rows):
            return
        numbers = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
        numbers = numbers[:: len(numbers) * self.width // _MOST_INSPECTED + 1]
        inspected = backend.to_host(rows[numbers]).astype(np.float64, copy=False)
        for message in find_slips(inspected, numbers, self.ambient_dim, self.reflect):
            warn(message, OutlierWarning)

    def learner(self, chart: ShapeMap, rows: np.ndarray) -> Learner | None:
        """Find the template of missing landmarks again. Aligning to another mean changes little."""
        is_complete = ~missing_landmarks(rows, self.ambient_dim).any(1)
        if is_complete.all():
            return None
        complete = backend.to_backend(rows[is_complete])

        def learn(weights: np.ndarray) -> ShapeMap:
            if not weights[is_complete].any():
                return chart
            preshapes = read_preshapes(complete, self.ambient_dim, weights[is_complete])
            return replace(chart, template=self.fit_alignment(preshapes).mean)

        return learn

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Align the specimens to another shape, so that their logarithms there hold no rotation."""
        alignment = self._alignment_to(point)
        return self._aligned(sample, sample.on_sphere("Alignment").rows, alignment)

    def _aligned(self, sample: Sample, preshapes: Rows, alignment: ShapeMap) -> Sample:
        if self.reflect:
            preshapes = of_one_hand(preshapes, alignment.mean.ravel(), self.ambient_dim)
        directions = aligned_to(preshapes, alignment, backend.finfo(sample.rows).eps)
        return replace(sample, maps=(alignment,), directions=directions)

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the Fréchet mean in Kendall's shape space."""
        start: Any = sample.maps[0]
        find = partial(kendall_mean, start=start, tol=tol, max_iter=max_iter)
        mean = self._mean_by(find, sample.on_sphere("The mean").rows)
        as_given = read_preshapes(sample.rows, self.ambient_dim, sample.weights)
        point = among_specimens(mean.point, as_given, self.ambient_dim, self.reflect)
        return replace(mean, point=point)

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the logarithms of the specimens, once they are aligned to the base point."""
        base_point = backend.like(to_preshapes(base_point, self.ambient_dim), rows)
        preshapes = to_preshapes(rows, self.ambient_dim)
        return sphere.log(align(preshapes, base_point, self.ambient_dim, self.reflect), base_point)

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return configurations that are centred and of unit size."""
        base_point = backend.like(to_preshapes(base_point, self.ambient_dim), vectors)
        return sphere.exp(vectors, base_point)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return Kendall's distance."""
        return kendall_dist(rows_a, rows_b, self.ambient_dim, self.reflect)

    def nested_errors(
        self, points: np.ndarray, maps: Sequence[FrozenMap], spheres: NestedSpheres, count: int
    ) -> np.ndarray:
        """Return the squared errors of 1 to ``count`` components, without reconstructing."""
        if self.reflect:
            return super().nested_errors(points, maps, spheres, count)
        return kendall_errors(points, spheres, count, self.ambient_dim)


class ShapeToSphere(Adapter):
    """Turns planar or 3D landmarks into unit vectors, by generalised Procrustes alignment.

    Each specimen is centred, scaled to unit size and rotated to the full Procrustes mean of the
    training specimens. The unit vectors hold that mean on its principal axes, so they do not depend
    on how any specimen lay. The inverse gives landmarks in the pose closest to the training
    specimens, laid out as they were in ``fit``.

    Parameters
    ----------
    ambient_dim : {2, 3}, optional
        Coordinates per landmark. It is needed only for flat columns that could be either, and
        whose names do not tell.
    reflect : bool, default=False
        Whether a specimen and its mirror image are one shape, as left and right wings may be.
    missing : {"error", "estimate"}, default="error"
        What to do with a landmark that has a NaN. ``"estimate"`` bends the mean of the complete
        training specimens onto the other landmarks with a thin-plate spline, and reads it off.

    Examples
    --------
    >>> triangles = [[[0, 0], [4, 0], [0, 3]], [[1, 1], [1, 9], [-5, 1]]]
    >>> points = ShapeToSphere().fit_transform(triangles)
    >>> points.shape, bool(abs(points[0] - points[1]).max() < 1e-12)
    ((2, 6), True)
    """

    def __init__(
        self, ambient_dim: int | None = None, *, reflect: bool = False, missing: str = "error"
    ) -> None:
        self.ambient_dim = ambient_dim
        self.reflect = reflect
        self.missing = missing

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Find the mean shape.

        Parameters
        ----------
        X : array-like, shape=[n_samples, k_landmarks, ambient_dim]
            Raw landmarks, or flat rows ``x1, y1, x2, y2, ...``.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : ShapeToSphere
        """
        shapes, rows, weights = self._read_specimens(X, sample_weight)
        alignment = shapes.fit_alignment(read_preshapes(rows, shapes.ambient_dim, weights))
        shapes.name_slips(rows, weights)
        return self._commit(X, Record(shapes, (alignment,)))

    def _geometry_of(self, X: Any, sample_weight: Any) -> Geometry:
        # The estimator aligns the specimens, and names slips among those that it keeps.
        return self._read_specimens(X, sample_weight)[0]

    def _read_specimens(
        self, X: Any, sample_weight: Any
    ) -> tuple[Shapes, Array, np.ndarray | None]:
        """Return the geometry, flat rows with no landmark missing, and checked weights."""
        if self.ambient_dim is not None:
            check_integer("ambient_dim", self.ambient_dim, 2, 3)
        check_choice("reflect", self.reflect, (False, True))
        check_choice("missing", self.missing, ("error", "estimate"))
        rows, ambient_dim = read_landmarks(X, None, self.ambient_dim)
        is_flat = len(getattr(X, "shape", ())) == 2 or len(next(iter(X))) == rows.shape[1]
        shapes = Shapes(rows.shape[1] // ambient_dim, ambient_dim, is_flat, bool(self.reflect))
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, rows.shape[0])
        if self.missing == "estimate":
            is_complete = _complete_specimens(rows, ambient_dim, weights)
            kept = None if weights is None else weights[is_complete]
            complete = read_preshapes(rows[is_complete], ambient_dim, kept)
            shapes = replace(shapes, template=shapes.fit_alignment(complete).mean)
            rows = in_blocks(shapes.check, rows, shapes.width)
        return shapes, rows, weights

    @property
    def mean_(self) -> Array:
        """The Procrustes mean, ``[k_landmarks, ambient_dim]``, in the pose of the specimens."""
        alignment: Any = self._record.maps[0]
        mean = alignment.inverse(alignment.mean.ravel())
        return backend.to_backend(as_landmarks(mean, alignment.ambient_dim))

    def centroid_size(self, X: Any) -> Array:
        """Return the size that alignment takes out of each specimen, in the unit of ``X``.

        It is the root of the sum of squared distances from the landmarks to their centroid.
        Like :func:`centroid_size`, it warns if the specimens were scaled already.

        Examples
        --------
        >>> squares = [[[0, 0], [0, 1], [1, 1], [1, 0]], [[0, 0], [0, 2], [2, 2], [2, 0]]]
        >>> (ShapeToSphere().fit(squares).centroid_size(squares) ** 2).round(6)
        array([2., 8.])
        """
        shapes: Any = self._record.geometry
        return measure_sizes(self._read_new(X, need_names=False), shapes.ambient_dim, shapes.check)

    def estimate_missing(self, X: Any) -> Array:
        """Return the specimens where they lie, with estimates in place of missing landmarks.

        Examples
        --------
        >>> squares = [[[0, 0], [0, 1], [1, 1], [1, 0]], [[5, 5], [5, 7], [7, 7], [np.nan, np.nan]]]
        >>> ShapeToSphere(missing="estimate").fit(squares).estimate_missing(squares)[1, 3].round(6)
        array([7., 5.])
        """
        shapes = self._record.geometry
        return shapes.restore(in_blocks(shapes.check, self._read_new(X), shapes.width))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "estimate"
        return tags


def _complete_specimens(rows: Array, ambient_dim: int, weights: np.ndarray | None) -> np.ndarray:
    def find(block: Array, first_row: int) -> Array:
        is_complete = ~missing_landmarks(block, ambient_dim).any(1)
        # A stand-in for each of the others keeps the row numbers of an error true.
        stand_in = backend.like(np.arange(block.shape[1]), block)
        marks = backend.like(is_complete, block)
        check_specimens(
            backend.namespace(block).where(marks[:, None] > 0, block, stand_in),
            first_row,
            ambient_dim,
        )
        return marks

    is_complete = backend.to_host(in_blocks(find, rows, None)) > 0
    if weights is not None:
        is_complete &= weights > 0
    if not is_complete.any():
        raise ValueError(
            "Every specimen lacks a landmark, so there is no mean shape to estimate them from. "
            "Drop the landmarks that are missing most often."
        )
    return is_complete
