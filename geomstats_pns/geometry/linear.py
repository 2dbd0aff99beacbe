"""The frozen maps of PCA and of tangent PCA."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import SpanningMap


@dataclass(frozen=True, eq=False)
class LinearMap(SpanningMap):
    """Coordinates along orthonormal axes: ``(row - mean) @ components.T * gains``.

    Attributes
    ----------
    mean : array, shape=[n_features]
    components : array, shape=[n_components, n_features]
    gains : array, shape=[n_components]
        One, or what whitens the score; zero for an axis that is dropped.
    is_offset : bool
        Whether the mean is so far beyond the spread that it must be subtracted first.
    """

    mean: Array
    components: Array
    gains: Array
    is_offset: bool = True

    @property
    def n_inputs(self) -> int:
        """Width of a row."""
        return self.components.shape[1]

    @property
    def n_outputs(self) -> int:
        """Number of scores."""
        return self.components.shape[0]

    @property
    def encoder(self) -> Array:
        """The matrix from centred rows to scores."""
        return self.components.T * self.gains

    @property
    def score_gains(self) -> Array:
        """The gains."""
        return self.gains

    @property
    def units(self) -> Array:
        """The length of one unit of each score."""
        return (self.gains > 0) / (self.gains + (self.gains == 0))

    def forward(self, rows: Array, /) -> Array:
        """Return the scores of rows."""
        encoder = self.encoder
        if sparse.issparse(rows):
            centred, rest = backend.centre_full_columns(rows, self.mean)
            return (centred @ encoder - rest @ encoder).astype(rows.dtype, copy=False)
        if not self.is_offset:
            scores = rows @ backend.like(encoder, rows)
            scores -= backend.like(self.mean @ encoder, rows)
            return scores
        # Centre before multiplying, then make up for what float32 lost of a large mean.
        rounded = backend.like(self.mean, rows)
        lost = backend.rounding_loss(self.mean, rows) @ encoder
        scores = backend.project(rows - rounded, backend.like(encoder, rows))
        return scores - backend.like(lost, rows)

    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return the rows that have these scores, as coefficients and atoms."""
        xp = backend.namespace(scores)
        atoms = [self.components * self.units[:, None], self.mean[None]]
        coefficients = xp.concatenate([scores, xp.ones_like(scores[..., :1])], axis=-1)
        return coefficients, backend.namespace(self.mean).concatenate(atoms)


@dataclass(frozen=True, eq=False)
class TangentMap(SpanningMap):
    """The logarithm at ``base_point``, then ``linear``, whose mean and kept axes are tangent.

    Where the data's distances are ``radius`` times the sphere's, the gains hold that factor too.
    """

    base_point: Array
    linear: LinearMap
    radius: float = 1.0

    @property
    def n_inputs(self) -> int:
        """Width of a point."""
        return self.linear.n_inputs

    @property
    def n_outputs(self) -> int:
        """Number of scores."""
        return self.linear.n_outputs

    @property
    def score_gains(self) -> Array:
        """The gains of ``linear`` that whiten."""
        return self.linear.gains / self.radius

    def refuse_undefined(self, rows: Array, first_row: int) -> None:
        """Refuse the antipode of the base point."""
        precision, positions = backend.finfo(rows).eps, range(first_row, first_row + rows.shape[0])
        refuse_antipode(backend.without_gradient(rows), positions, self.base_point, precision)

    def forward(self, points: Array, /) -> Array:
        """Return the scores of points, which need not have unit length."""
        encoder = self.linear.encoder
        vectors, stretch = log_factors(points, self.base_point)
        scores = backend.project(vectors, backend.like(encoder, vectors)) * stretch
        return backend.like(scores - backend.like(self.linear.mean @ encoder, scores), points)

    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return the unit vectors that have these scores, as coefficients and atoms."""
        xp, linear = backend.namespace(scores), self.linear
        # Split the mean along and off the axes, so that lengths need no D-wide temporary.
        along = linear.components @ linear.mean
        off = linear.mean - along @ linear.components
        steps = scores * backend.like(linear.units, scores) + backend.like(along, scores)
        one = xp.ones_like(scores[..., :1])
        rest = one * backend.like(backend.norms(off[None]), scores)
        angle = backend.norms(xp.concatenate([steps, rest], axis=-1))[..., None]
        sinc = xp.sinc(angle / math.pi)
        atoms = [linear.components, off[None], self.base_point[None]]
        coefficients = xp.concatenate([sinc * steps, sinc, xp.cos(angle)], axis=-1)
        return coefficients, backend.namespace(off).concatenate(atoms)


def log_factors(points: Array, base_point: Array) -> tuple[Array, Array]:
    """Return rows and a column of factors, whose product has the logarithm as its tangent part.

    Dense rows are tangent already. Sparse rows come back as they are, in float64.
    """
    if sparse.issparse(points):
        vectors = points.astype(np.float64, copy=False)
        cosines = vectors @ base_point
        sines = np.sqrt(np.maximum(backend.squared_norms(vectors) - cosines**2, 0))
        return vectors, sphere.log_stretch(sines, cosines)[:, None]
    base_point = backend.like(base_point, points)
    cosines = sphere.inner(points, base_point)
    vectors = points - cosines * base_point
    return vectors, sphere.log_stretch(backend.norms(vectors)[..., None], cosines)


def refuse_antipode(
    block: Array, positions: range | np.ndarray, base_point: np.ndarray, precision: float
) -> None:
    """Refuse the first row that has no logarithm at ``base_point``."""
    heights = block @ backend.like(base_point, block)
    if not (heights < 0).any():
        return
    far = np.flatnonzero(backend.to_host(heights < -0.999 * backend.squared_norms(block) ** 0.5))
    rows = block[far].toarray() if sparse.issparse(block) else backend.to_host(block[far])
    points = sphere.normalize(rows.astype(np.float64))
    opposite = far[sphere.is_antipodal(points, base_point, precision)]
    if len(opposite):
        raise ValueError(
            f"Row {positions[opposite[0]]} of X is the antipode of the base point, where the "
            "logarithm is undefined. Leave that row out, or fit with another base_point."
        )
