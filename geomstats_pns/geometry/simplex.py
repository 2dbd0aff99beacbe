"""Compositions as points of the sphere's positive orthant."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import FrozenMap

# Up to this width, a column at a time beats NumPy's maximum, which works row by row.
_SHORT_ROW = 24


@dataclass(frozen=True, eq=False)
class SimplexMap(FrozenMap):
    """Close a row of parts to sum one, raise it to a power and scale it to unit length.

    Attributes
    ----------
    n_parts : int
    power : float
        In (0, 1].
    """

    n_parts: int
    power: float

    @property
    def n_inputs(self) -> int:
        """Number of parts."""
        return self.n_parts

    @property
    def n_outputs(self) -> int:
        """Width of a point: one entry per part."""
        return self.n_parts

    def forward(self, parts: Array, /) -> Array:
        """Return the unit vectors of non-negative rows with a positive sum, sparse or dense."""
        if sparse.issparse(parts):
            roots = close(parts).power(self.power)
            return backend.scale_rows(roots, 1 / np.sqrt(backend.squared_norms(roots)))
        shares = close(parts)
        # A root is infinitely steep at zero, so an absent part is kept out of the gradient.
        is_absent = shares == 0
        roots = (shares + is_absent) ** self.power * ~is_absent
        return roots / backend.norms(roots)[..., None]

    def inverse(self, points: Array, /) -> Array:
        """Return the proportions of the nearest point in the orthant.

        That point has the negative entries set to zero. If none is positive, it is the corner of
        the largest.
        """
        if sparse.issparse(points):
            return self._sparse_inverse(points)
        xp = backend.namespace(points)
        largest = _largest(points)[..., None]
        is_outside = largest <= 0
        inside = xp.clip(points, 0, None) / xp.where(is_outside, 1.0, largest)
        return close((inside + (is_outside & (points == largest))) ** (1 / self.power))

    def _sparse_inverse(self, points: Array) -> Array:
        largest = points.max(axis=1).toarray().ravel()
        if not (largest > 0).all():
            return sparse.csr_array(self.inverse(points.toarray()))
        return close(backend.scale_rows(points.maximum(0), 1 / largest).power(1 / self.power))


def _largest(rows: Array) -> Array:
    xp, width = backend.namespace(rows), rows.shape[-1]
    if width > _SHORT_ROW:
        return xp.amax(rows, axis=-1)
    return functools.reduce(xp.maximum, [rows[..., column] for column in range(width)])


def close(parts: Array) -> Array:
    """Scale each row to sum one."""
    if sparse.issparse(parts):
        return backend.scale_rows(parts, 1 / parts.sum(axis=1))
    return parts / (parts @ backend.filled(parts.shape[-1], 1.0, parts))[..., None]
