"""The paper's coordinates on each level: turn the axis to the last pole, and drop that entry."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import SpanningMap, is_orthonormal, is_unit
from geomstats_pns.geometry.nested import NestedSpheres


def rotate(points: Array, axis: np.ndarray, *, back: bool = False) -> Array:
    """Rotate points in the plane of ``axis`` and the last pole, from the first to the second."""
    cos, sin = float(axis[-1]), float(np.linalg.norm(axis[:-1])) * (-1 if back else 1)
    heading = backend.like(sphere.normalize(axis[:-1]), points)
    along, up = sphere.inner(points[..., :-1], heading), points[..., -1:]
    level = points[..., :-1] + ((cos - 1) * along - sin * up) * heading
    return backend.namespace(points).concatenate([level, sin * along + cos * up], axis=-1)


def from_level_below(points: Array, axis: np.ndarray, radius: Array) -> Array:
    """Place unit vectors of the level below at the angle ``radius`` from ``axis``."""
    xp, radius = backend.namespace(points), backend.like(radius, points)
    height = xp.cos(radius) * xp.ones_like(points[..., :1])
    return rotate(xp.concatenate([xp.sin(radius) * points, height], axis=-1), axis, back=True)


def bases_by_level(basis: np.ndarray) -> Iterator[np.ndarray]:
    """Yield, from the top down to the circle, what is left of a square basis in each level's frame.

    The vectors are rows, so the last is that level's axis; on the circle the first is the mean.
    """
    vectors = basis.T
    yield vectors
    while len(vectors) > 2:
        vectors = rotate(vectors[:-1], vectors[-1])[:, :-1]
        yield vectors


def axes_and_radii(spheres: NestedSpheres) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the paper's axes and radii from the top down, ending with the mean and radius 0."""
    axes = [rows[-1 if len(rows) > 2 else 0].copy() for rows in bases_by_level(spheres.basis)]
    return axes, np.append(spheres.radii[::-1], 0.0)


@dataclass(frozen=True, eq=False)
class SubsphereMap(SpanningMap):
    """Unit vectors as coordinates on the sphere ``center + radius * unit @ frame.T``.

    Attributes
    ----------
    frame : array, shape=[n_features, dim + 1]
        Orthonormal columns, perpendicular to ``center``.
    center : array, shape=[n_features]
    radius : float
        The Euclidean radius.
    """

    frame: Array
    center: Array
    radius: float

    @classmethod
    def of(cls, spheres: NestedSpheres, dim: int) -> SubsphereMap:
        """Return the map to a nested sphere, in the model's own basis."""
        return cls(spheres.basis[:, : dim + 1], spheres.center(dim), float(spheres.scales[dim - 1]))

    @classmethod
    def in_paper_frame(cls, spheres: NestedSpheres, dim: int) -> SubsphereMap:
        """Return the map to a nested sphere that chaining the paper's steps gives."""
        if dim == 0:
            return cls(np.zeros((spheres.n_inputs, 1)), spheres.mean, 0.0)
        own, basis = cls.of(spheres, dim), spheres.up_to_the_top().basis
        turn = next(rows for rows in bases_by_level(basis) if len(rows) == dim + 1)
        return cls(own.frame @ turn, own.center, own.radius)

    def as_spheres(self) -> NestedSpheres:
        """Return nested spheres whose first columns are the frame; those within it are great."""
        basis, radii = self.frame, np.full(self.n_outputs - 2, math.pi / 2)
        if self.n_outputs < self.n_inputs:
            # QR also finds an axis for a great sphere, whose centre is rounding error.
            axis = np.linalg.qr(np.column_stack([self.frame, self.center]))[0][:, -1]
            height = axis @ self.center
            basis = np.column_stack([self.frame, math.copysign(1, height) * axis])
            radii = np.append(radii, math.atan2(self.radius, abs(height)))
        return NestedSpheres(basis, radii, self.n_outputs - 1)

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of a point, and of a unit vector of coordinates."""
        return self.frame.shape

    def forward(self, points: Array, /) -> Array:
        """Return the coordinates of the nearest point on the subsphere."""
        return sphere.normalize(backend.project(points, backend.like(self.frame, points)))

    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return the points in these directions, as coefficients and atoms."""
        xp = backend.namespace(scores)
        parts = [self.radius * sphere.normalize(scores), xp.ones_like(scores[..., :1])]
        atoms = backend.namespace(self.frame).concatenate([self.frame.T, self.center[None]])
        return xp.concatenate(parts, axis=-1), atoms

    def is_valid(self) -> bool:
        """Tell whether the subsphere lies on the unit sphere."""
        is_on_sphere = is_unit(np.append(self.center, self.radius)) and self.radius >= 0
        is_whole = self.center.shape == (self.n_inputs,)
        return is_whole and is_on_sphere and (not self.radius or is_orthonormal(self.frame))

    def onnx_forward(self, points: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        z = points.graph.node("Gemm", self.frame.T, points, transB=1)
        return graph.transpose(graph.normalize(z, self.n_outputs, 0))

    def onnx_inverse(self, coordinates: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        units = graph.normalize(graph.transpose(coordinates), self.n_outputs, 0)
        return units.apply("Gemm", self.radius * self.frame.T, self.center, transA=1)


def sphere_mesh(n_longitudes: int, n_latitudes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return x, y and z grids of shape ``[n_longitudes, n_latitudes]`` that cover the sphere."""
    longitudes, colatitudes = np.meshgrid(
        np.linspace(0, 2 * np.pi, n_longitudes), np.linspace(0, np.pi, n_latitudes), indexing="ij"
    )
    widths = np.sin(colatitudes)
    return widths * np.cos(longitudes), widths * np.sin(longitudes), np.cos(colatitudes)


def circle_points(axis: np.ndarray, radius: float, count: int) -> np.ndarray:
    """Return ``count`` points, the last equal to the first, at angle ``radius`` from ``axis``."""
    around = np.linspace(0, 2 * np.pi, count)
    return from_level_below(np.column_stack([np.cos(around), np.sin(around)]), axis, radius)
