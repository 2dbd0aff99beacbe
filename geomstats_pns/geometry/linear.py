"""The maps of PCA, of the logarithm on spheres, and of tangent PCA, which joins the two."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map, SpanningMap, is_orthonormal, is_unit
from geomstats_pns.geometry.sphere import checked_log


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
    def widths(self) -> tuple[int, int]:
        """The width of a row, and the number of scores."""
        return self.components.shape[1], self.components.shape[0]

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

    def truncate(self, n_scores: int) -> LinearMap:
        """Return the map to the first scores alone."""
        return LinearMap(self.mean, self.components[:n_scores], self.gains[:n_scores])

    def is_valid(self) -> bool:
        """Tell whether the axes are orthonormal, with a gain for each."""
        is_whole = self.gains.shape + self.mean.shape == self.components.shape
        return is_whole and self.gains.min() >= 0 and is_orthonormal(self.components.T)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        rounded, encoder = self.mean.astype(rows.graph.dtype), self.encoder
        return (rows - rounded).apply("Gemm", encoder, (rounded - self.mean) @ encoder)

    def onnx_inverse(self, scores: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        atoms = self.atoms
        return scores.apply("Gemm", atoms[:-1], atoms[-1])


@dataclass(frozen=True, eq=False)
class TangentMap(SpanningMap):
    """The logarithm at ``base_point``, then ``linear``, whose mean and kept axes are tangent.

    Where the data's distances are ``radius`` times the sphere's, the gains hold that factor too.
    """

    base_point: Array
    linear: LinearMap
    radius: float = 1.0

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a point, and the number of scores."""
        return self.linear.widths

    @property
    def score_gains(self) -> Array:
        """The gains of ``linear`` that whiten."""
        return self.linear.gains / self.radius

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Refuse the antipode of the base point."""
        precision, positions = backend.finfo(rows).eps, range(first_row, first_row + rows.shape[0])
        refuse_antipode(backend.without_gradient(rows), positions, self.base_point, precision)
        return self.forward(rows)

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

    def is_valid(self) -> bool:
        """Tell whether the base point lies on the sphere."""
        is_whole = self.base_point.shape == (self.n_inputs,)
        return is_whole and is_unit(self.base_point) and self.radius > 0

    def onnx_forward(self, points: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        encoder, base_point = self.linear.encoder, self.base_point
        cosines = points @ base_point[:, None]
        vectors = points - cosines * base_point
        sines = graph.norms(vectors)
        stretch = graph.arctan2(sines, cosines) / sines
        return (vectors @ encoder) * stretch - self.linear.mean @ encoder

    def onnx_inverse(self, scores: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        linear, atoms = self.linear, self.atoms
        # The last step is along the part of the mean that lies off the axes.
        rest = np.linalg.norm(atoms[-2])
        atoms[-2] /= rest or 1
        steps = (scores * linear.units + linear.components @ linear.mean).pad(0, 1, rest)
        angles = graph.norms(steps)
        return graph.concatenate([graph.sin(angles) / angles * steps, graph.cos(angles)]) @ atoms


@dataclass(frozen=True, eq=False)
class SphereLog(Map):
    """The logarithms on spheres of this ``radius``, whose points are joined in one row.

    ``base_points`` has a unit row for each sphere.
    """

    base_points: Array
    radius: float = 1.0

    @property
    def widths(self) -> tuple[int, int]:
        """A tangent vector is as wide as a point."""
        return (math.prod(self.base_points.shape),) * 2

    def forward(self, points: Array, /) -> Array:
        """Return the logarithms of points, which need not have unit length."""
        return sphere.log(*self._by_sphere(points)).reshape(points.shape) * self.radius

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Refuse the antipode of a base point."""
        points, bases = self._by_sphere(rows)
        return checked_log(sphere.normalize(points), bases).reshape(rows.shape) * self.radius

    def inverse(self, vectors: Array, /) -> Array:
        """Walk along great circles."""
        return sphere.exp(*self._by_sphere(vectors / self.radius)).reshape(vectors.shape)

    def _by_sphere(self, rows: Array) -> tuple[Array, Array]:
        bases = backend.like(self.base_points, rows)
        if len(bases) == 1:
            return rows, bases[0]
        return rows.reshape((*rows.shape[:-1], *bases.shape)), bases

    def is_valid(self) -> bool:
        """Tell whether the base points lie on their spheres."""
        return (
            self.base_points.ndim == 2 and all(map(is_unit, self.base_points)) and self.radius > 0
        )

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        points = rows.reshape(*self.base_points.shape)
        cosines = (points * self.base_points).reduce("ReduceSum", 2)
        vectors = points - cosines * self.base_points
        sines = graph.norms(vectors, 2)
        logs = vectors * (graph.arctan2(sines, cosines) / sines * self.radius)
        return logs.reshape(self.n_outputs)

    def onnx_inverse(self, rows: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        vectors = rows.reshape(*self.base_points.shape) / self.radius
        angles = graph.norms(vectors, 2)
        points = graph.cos(angles) * self.base_points + graph.sin(angles) / angles * vectors
        return points.reshape(self.n_inputs)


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


@dataclass(frozen=True, eq=False)
class NumberMap(Map):
    """Takes the logarithms of positive numbers, or any others as they are, less ``origin``."""

    n_numbers: int
    are_positive: bool
    origin: Array | None = None

    @property
    def widths(self) -> tuple[int, int]:
        """Each number has one coordinate."""
        return self.n_numbers, self.n_numbers

    def forward(self, numbers: Array, /) -> Array:
        """Return the coordinates."""
        values = backend.namespace(numbers).log(numbers) if self.are_positive else numbers
        return values if self.origin is None else values - backend.like(self.origin, values)

    def inverse(self, values: Array, /) -> Array:
        """Return the numbers."""
        values = values if self.origin is None else values + backend.like(self.origin, values)
        return backend.namespace(values).exp(values) if self.are_positive else values

    def is_valid(self) -> bool:
        """Tell whether each number has an origin, if any has."""
        return self.origin is None or self.origin.shape == (self.n_numbers,)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        values = rows.apply("Log") if self.are_positive else rows
        return values if self.origin is None else values.apply("Sum", -self.origin)

    def onnx_inverse(self, values: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        values = values if self.origin is None else values.apply("Sum", self.origin)
        return values.apply("Exp") if self.are_positive else values
