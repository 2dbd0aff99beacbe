"""A fitted PNS model: one orthonormal basis and a vector of radii."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import STORED_TOLERANCE, SpanningMap, is_orthonormal
from geomstats_pns.geometry.sphere import axis_floor


@dataclass(frozen=True, eq=False)
class NestedSpheres(SpanningMap):
    """A circle inside a 2-sphere inside ... inside the unit sphere, and coordinates along them.

    Going down a level only drops the component along that level's axis and renormalises, whatever
    the radius. So with ``z = point @ basis``, the whole chain of projections comes to::

        score_0 = scale_0 * atan2(z_1, z_0)
        score_j = scale_j * (atan2(|z_0 ... z_j|, z_(j+1)) - radius_j)

    Attributes
    ----------
    basis : array, shape=[n_features, q + 1]
        Orthonormal columns: towards the mean on the circle, along the circle, and then the axis
        that leaves each nested sphere. Directions left out belong to great spheres.
    radii : array, shape=[q - 1]
        Geodesic radius of each nested sphere within the next, from the circle up.
    n_scores : int
        How many scores ``forward`` returns and ``inverse`` takes; the others count as zero.
    sphere_radius : int, default=1
        What every score is multiplied by. It is 2 for rotations, whose angles are twice those
        between their quaternions.

    Examples
    --------
    >>> import numpy as np
    >>> parallel = NestedSpheres(basis=np.eye(3), radii=np.array([np.pi / 6]), n_scores=1)
    >>> parallel.inverse(np.array([0.0])).round(2)
    array([0.5 , 0.  , 0.87])
    """

    basis: Array
    radii: Array
    n_scores: int
    sphere_radius: int = 1

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a point, and the number of scores."""
        return self.basis.shape[0], self.n_scores

    @property
    def scales(self) -> Array:
        """Euclidean radius of each nested sphere: the product of the sines of the radii above."""
        return backend.products_from(backend.namespace(self.radii).sin(self.radii))

    @property
    def score_scales(self) -> Array:
        """The length of one radian of each level, in the unit of the scores."""
        return self.scales if self.sphere_radius == 1 else self.sphere_radius * self.scales

    def center(self, dim: int) -> Array:
        """Return the Euclidean centre of the nested sphere of this dimension."""
        return self.basis[:, dim + 1 :] @ self._heights(dim)

    def centers(self, count: int) -> np.ndarray:
        """Return the centres of the nested spheres of dimensions 1 to ``count``, as rows."""
        steps = self.basis[:, 2 : count + 1].T * self._heights(1)[: count - 1, None]
        return np.vstack([self.center(count), steps[::-1]]).cumsum(0)[::-1]

    def _heights(self, dim: int) -> Array:
        return (
            backend.namespace(self.radii).cos(self.radii[..., dim - 1 :]) * self.scales[..., dim:]
        )

    @property
    def mean(self) -> Array:
        """The point whose scores are all zero."""
        return self.center(1) + self.scales[0] * self.basis[:, 0]

    def forward(self, points: Array, /) -> Array:
        """Return the scores of points, which need not have unit length."""
        columns = backend.like(self.basis[:, : self.n_scores + 1], points)
        return self.scores_of(backend.project(points, columns))

    def scores_of(self, z: Array) -> Array:
        """Return the scores of points from their first ``n_scores + 1`` basis coordinates.

        Here and in :meth:`squared_chords`, leading axes of ``radii`` stand for a stack of models.
        """
        xp, count = backend.namespace(z), self.n_scores
        radii, scales = self.radii[..., : count - 1], self.score_scales[..., :count]
        floor = axis_floor(backend.finfo(z).tiny)
        below = xp.sqrt(backend.running_sum(z[..., :-1] * z[..., :-1])[..., 1:] + floor)
        along = xp.arctan2(z[..., 1:2], z[..., :1] + floor**0.5)
        across = xp.arctan2(below, z[..., 2:]) - backend.like(radii, z)
        return xp.concatenate([along, across], axis=-1) * backend.like(scales, z)

    def _coordinates(self, scores: Array) -> list[Array]:
        xp, count = backend.namespace(scores), self.n_scores
        radii = backend.like(self.radii[..., : count - 1], scores)
        angles = scores / backend.like(self.score_scales[..., :count], scores)
        angles = xp.concatenate([angles[..., :1], angles[..., 1:] + radii], axis=-1)
        sines, cosines = backend.sin_cos(angles)
        shrink = backend.products_from(sines[..., 1:])
        heights = cosines * shrink
        return [heights[..., :1], sines[..., :1] * shrink[..., :1], heights[..., 1:]]

    def unit_coordinates(self, scores: Array) -> Array:
        """Undo :meth:`scores_of` up to length, for one model or a stack."""
        return backend.namespace(scores).concatenate(self._coordinates(scores), axis=-1)

    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return the unit vectors that have these scores, as coefficients and atoms."""
        xp, count = backend.namespace(scores), self.n_scores
        parts = [*self._coordinates(scores), xp.ones_like(scores[..., :1])]
        atoms = [self.basis[:, : count + 1].T * self.scales[count - 1], self.center(count)[None]]
        return xp.concatenate(parts, axis=-1), backend.namespace(self.basis).concatenate(atoms)

    def squared_chords(self, z: Array, n_dims: int) -> Array:
        """Return squared straight distances to the nested spheres of dimensions 1 to ``n_dims``.

        ``z`` holds all the coordinates of unit vectors in the basis.
        """
        xp, near, far = backend.namespace(z), z[..., : n_dims + 1], z[..., n_dims + 1 :]
        heights = backend.like(self._heights(1), z)
        inward = xp.sqrt(backend.running_sum(near * near)[..., 1:])
        inward -= backend.like(self.scales[..., :n_dims], z)
        # The sphere of dimension j lies at a fixed height along each of the axes from j + 1 on.
        misses = (near[..., 2:] - heights[..., : n_dims - 1]) ** 2
        beyond = backend.squared_norms(far - heights[..., n_dims - 1 :])[..., None]
        upward = xp.flip(xp.concatenate([misses, beyond], axis=-1), (-1,))
        return inward * inward + xp.flip(backend.running_sum(upward), (-1,))

    def projections(self, points: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """Yield the nearest points on the nested spheres of dimensions 1 to ``count``."""
        z, scales = self.coordinates_of(points, count), self.scales
        inside = z[:, :1] * self.basis[:, 0]
        for dim, center in enumerate(self.centers(count), 1):
            inside += z[:, dim, None] * self.basis[:, dim]
            yield center + inside * (scales[dim - 1] / backend.norms(inside))[:, None]

    def coordinates_of(self, points: np.ndarray, count: int) -> np.ndarray:
        """Return the first ``count + 1`` basis coordinates, nudged off the circle's axis."""
        z = points @ self.basis[:, : count + 1]
        z[:, 0] += axis_floor(backend.finfo(z).tiny) ** 0.5
        return z

    def truncate(self, n_scores: int) -> NestedSpheres:
        """Return the smallest model that has the same first ``n_scores`` scores and their inverse.

        The levels above them only shrink and shift the last sphere kept, as one level can.
        """
        if n_scores + 2 >= self.basis.shape[1]:
            return NestedSpheres(self.basis, self.radii, n_scores, self.sphere_radius)
        height = np.linalg.norm(self._heights(n_scores))
        radius = np.arctan2(self.scales[n_scores - 1], height)
        basis = np.column_stack([self.basis[:, : n_scores + 1], self.center(n_scores) / height])
        radii = np.append(self.radii[: n_scores - 1], radius)
        return NestedSpheres(basis, radii, n_scores, self.sphere_radius)

    def up_to_the_top(self) -> NestedSpheres:
        """Return the same spheres with a square basis. The levels that it gains are great."""
        width, count = self.basis.shape
        if count == width:
            return self
        basis = np.hstack([self.basis, linalg.null_space(self.basis.T)])
        radii = np.append(self.radii, np.full(width - count, math.pi / 2))
        return NestedSpheres(basis, radii, width - 1, self.sphere_radius)

    def is_valid(self) -> bool:
        """Tell whether the basis is orthonormal, with a radius in range for each level."""
        count, radii = self.basis.shape[1] - 1, self.radii
        is_whole = radii.shape == (count - 1,) and 1 <= self.n_scores <= count
        in_range = ((radii > 0) & (radii < math.pi / 2 + STORED_TOLERANCE)).all()
        return is_whole and in_range and self.sphere_radius > 0 and is_orthonormal(self.basis)

    def onnx_forward(self, points: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        count = self.n_scores
        z = points.graph.node("Gemm", self.basis[:, : count + 1].T, points, transB=1)
        radii = np.append(0, self.radii[: count - 1])
        return graph.transpose(
            (graph.polar_angles(z) - radii[:, None]) * self.score_scales[:count, None]
        )

    def onnx_inverse(self, scores: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        count, atoms = self.n_scores, self.atoms
        radii, scales = self.radii[: count - 1, None], self.score_scales[:count, None]
        coefficients = graph.basis_coefficients(graph.transpose(scores), radii, scales)
        return coefficients.apply("Gemm", atoms[:-1], atoms[-1], transA=1)
