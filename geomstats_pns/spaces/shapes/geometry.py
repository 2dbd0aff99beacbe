"""The geometry of raw landmarks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import linalg, stats
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Geometry, Learner, Maps, Sample
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.mean import MEAN_MAX_ITER, MEAN_TOL, Mean
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry.linear import SphereLog
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.product import ChainMap
from geomstats_pns.spaces.shapes.means import (
    aligned_to,
    among_specimens,
    kendall_mean,
    mean_of_either_hand,
    of_one_hand,
    principal_pose,
    procrustes_mean,
)
from geomstats_pns.spaces.shapes.missing import filled, missing_landmarks
from geomstats_pns.spaces.shapes.procrustes import (
    ShapeMap,
    as_landmarks,
    kendall_dist,
    kendall_errors,
    to_preshapes,
)
from geomstats_pns.spaces.shapes.reading import check_specimens, read_landmarks
from geomstats_pns.spaces.shapes.slips import find_slips
from geomstats_pns.validation import OutlierWarning, warn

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
    view: ClassVar[str] = "landmarks"
    has_nearest: ClassVar[bool] = False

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

    def read(self, X: Any) -> Array:
        """Return specimens as flat rows."""
        return read_landmarks(X, self.k_landmarks, self.ambient_dim)[0]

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

    def sample(self, rows: Array, weights: np.ndarray | None = None) -> Sample:
        """Check the specimens, and align them to their Procrustes mean."""
        if self.template is not None:
            rows = in_blocks(self.check, rows, self.width)
        return self.weighted(Sample(self, rows), weights)

    def to_sphere(self, rows: Array, weights: np.ndarray | None) -> ShapeMap:
        """Return the map that aligns specimens, which have no gaps, to their Procrustes mean."""
        return self.fit_alignment(read_preshapes(rows, self.ambient_dim, weights))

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

    def learner(self, charts: Maps, rows: np.ndarray) -> Learner | None:
        """Find the template of missing landmarks again. Aligning to another mean changes little."""
        is_complete = ~missing_landmarks(rows, self.ambient_dim).any(1)
        if is_complete.all():
            return None
        complete = backend.to_backend(rows[is_complete])

        def learn(weights: np.ndarray) -> Maps:
            if not weights[is_complete].any():
                return charts
            template = self.to_sphere(complete, weights[is_complete]).mean
            return replace(_alignment_in(charts), template=template), *charts[1:]

        return learn

    def centered(self, sample: Sample, point: np.ndarray) -> Sample:
        """Align the specimens to another shape, so that their logarithms there hold no rotation."""
        alignment = self._alignment_to(point)
        return self._aligned(sample, sample.unit.rows, alignment)

    def _aligned(self, sample: Sample, preshapes: Rows, alignment: ShapeMap) -> Sample:
        if self.reflect:
            preshapes = of_one_hand(preshapes, alignment.mean.ravel(), self.ambient_dim)
        directions = aligned_to(preshapes, alignment, backend.finfo(sample.rows).eps)
        return replace(sample, charts=(alignment,), directions=directions)

    def mean(self, sample: Sample, tol: float = MEAN_TOL, max_iter: int = MEAN_MAX_ITER) -> Mean:
        """Return the Fréchet mean in Kendall's shape space."""
        start = _alignment_in(sample.charts)
        find = partial(kendall_mean, start=start, tol=tol, max_iter=max_iter)
        mean = self._mean_by(find, sample.unit.rows)
        as_given = read_preshapes(sample.rows, self.ambient_dim, sample.weights)
        point = among_specimens(mean.point, as_given, self.ambient_dim, self.reflect)
        return replace(mean, point=point)

    def pooled_mean(self, sample: Sample) -> np.ndarray:
        """Return the Procrustes mean, as morphometrics has it."""
        alignment = _alignment_in(sample.charts)
        return alignment.inverse(alignment.mean.ravel())

    def log_map(self, base_point: np.ndarray) -> Map:
        """Return the map to the logarithms of specimens that are aligned to the base point."""
        base = to_preshapes(base_point, self.ambient_dim)
        alignment = ShapeMap(base.reshape(self.shape), reflect=self.reflect)
        return ChainMap((alignment, SphereLog(base[None])))

    def unaligned(self, points: Array, rng: np.random.Generator) -> Array:
        """Turn specimens at random, and drop their centroids."""
        turns = stats.special_ortho_group.rvs(self.ambient_dim, len(points), random_state=rng)
        turned = linalg.helmert(self.k_landmarks) @ points.reshape(-1, *self.shape) @ turns
        return turned.reshape(len(points), -1)

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return Kendall's distance."""
        return kendall_dist(rows_a, rows_b, self.ambient_dim, self.reflect)

    def nested_errors(
        self, points: np.ndarray, charts: Maps, spheres: NestedSpheres, count: int
    ) -> np.ndarray:
        """Return the squared errors of 1 to ``count`` components, without reconstructing."""
        if self.reflect:
            return super().nested_errors(points, charts, spheres, count)
        return kendall_errors(points, spheres, count, self.ambient_dim)


def _alignment_in(charts: Maps) -> ShapeMap:
    assert isinstance(charts[0], ShapeMap)
    return charts[0]
