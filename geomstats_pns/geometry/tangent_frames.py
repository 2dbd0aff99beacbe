"""Coordinates along a frame of a tangent space. A geomstats manifold needs only its metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map, is_orthonormal

# A direction with a smaller share of the largest squared length is lost in a Gram matrix.
_LEAST_SQUARE = 1e-13
# Pairs of vectors go to the metric in batches of about this many numbers.
_BATCH_ENTRIES = 2**16
_MOST_DRAWS = 3


@dataclass(frozen=True, eq=False)
class TangentSpace:
    """The tangent space at a point. Vectors and points are flat rows of the backend.

    geomstats' metrics take one batch axis and no more, so that is all that they are given.
    """

    space: Manifold
    base_point: Array

    @classmethod
    def at(cls, space: Manifold, row: Array) -> TangentSpace:
        """Return the tangent space at a flat row."""
        return cls(space, backend.to_backend(row).reshape(space.shape))

    def log(self, rows: Array) -> Array:
        """Return the vectors that lead to these points."""
        return self.space.metric.log(self._shaped(rows), self.base_point).reshape(rows.shape)

    def exp(self, vectors: Array) -> Array:
        """Return the points that these vectors lead to."""
        return self.space.metric.exp(self._shaped(vectors), self.base_point).reshape(vectors.shape)

    def project(self, vectors: Array) -> Array:
        """Return the tangent parts of any vectors."""
        return self.space.to_tangent(self._shaped(vectors), self.base_point).reshape(vectors.shape)

    def inner(self, vectors_a: Array, vectors_b: Array) -> Array:
        """Return the inner product of each vector with the same one of the others."""
        pair = self._shaped(vectors_a), self._shaped(vectors_b)
        return self.space.metric.inner_product(*pair, self.base_point).reshape(-1)

    def products(self, vectors: Array, others: Array) -> Array:
        """Return the inner product of every vector with every one of the others."""
        rows, columns = np.indices((len(vectors), len(others))).reshape(2, -1)
        return self._pairs(vectors, rows, others, columns).reshape(len(vectors), len(others))

    def gram(self, vectors: Array) -> np.ndarray:
        """Return the inner products of vectors with each other, on the host."""
        rows, columns = np.triu_indices(len(vectors))
        gram = np.empty((len(vectors), len(vectors)))
        products = backend.to_host(self._pairs(vectors, rows, vectors, columns))
        gram[rows, columns] = gram[columns, rows] = products
        return gram

    def frame_of(self, vectors: Array) -> tuple[np.ndarray, np.ndarray]:
        """Return orthonormal vectors that span these, and the coordinates of these along them.

        The metric is asked for the Gram matrix of the vectors or, if they outnumber the
        dimensions, of fewer mixtures of them that span the same.
        """
        basis, mixing = backend.to_host(vectors), None
        if len(basis) > self.space.dim:
            # An entry that is tiny for its unit may count as much in the metric as any other.
            scales = abs(basis).max(axis=0)
            mixing, spreads, _ = np.linalg.svd(basis / np.where(scales, scales, 1), False)
            mixing = mixing[:, spreads >= _LEAST_SQUARE * spreads[0]]
            basis = mixing.T @ basis
        squares, axes = np.linalg.eigh(self.gram(backend.to_backend(basis)))
        kept = np.flatnonzero(squares > _LEAST_SQUARE * abs(squares).max())[::-1]
        lengths, axes = np.sqrt(squares[kept]), axes[:, kept]
        coordinates = axes * lengths if mixing is None else mixing @ (axes * lengths)
        return (axes / lengths).T @ basis, coordinates

    def completed(self, frame: np.ndarray, count: int) -> np.ndarray:
        """Return an orthonormal frame, with arbitrary vectors added until it has ``count``."""
        rng, width = np.random.default_rng(0), frame.shape[1]
        # Where the metric is far from Euclidean, one draw reaches only its stiffest directions.
        for _ in range(_MOST_DRAWS):
            if len(frame) >= count:
                return frame
            drawn = backend.to_backend(rng.standard_normal((count - len(frame), width)))
            extra, known = self.project(drawn), backend.to_backend(frame)
            # The second pass restores the digits that the first one lost.
            for _ in range(2):
                if len(frame) and len(extra):
                    extra = extra - self.products(extra, known) @ known
                extra = backend.to_backend(self.frame_of(extra)[0]) if len(extra) else extra
            frame = np.vstack([frame, backend.to_host(extra)])
        return np.vstack([frame, np.zeros((count - len(frame), width))])

    def _pairs(self, first: Array, rows: np.ndarray, second: Array, columns: np.ndarray) -> Array:
        size = _BATCH_ENTRIES // first.shape[1] + 1
        parts = [
            self.inner(first[rows[start : start + size]], second[columns[start : start + size]])
            for start in range(0, len(rows), size)
        ]
        return backend.namespace(first).concatenate(parts)

    def _shaped(self, rows: Array) -> Array:
        return rows.reshape((-1, *self.space.shape))


@dataclass(frozen=True, eq=False)
class TangentFrame(Map):
    """Logarithms, in coordinates along the orthonormal rows of ``frame``."""

    frame: Array

    @property
    def origin(self) -> np.ndarray:
        """The flat point at which the tangent space touches."""
        return self.inverse(np.zeros(self.n_outputs))

    def posed(self, vectors: Array) -> Array:
        """Return coordinates as flat tangent vectors."""
        return vectors @ self.frame


@dataclass(frozen=True, eq=False)
class LogFrame(TangentFrame):
    """A frame for the logarithms that the map ``log`` gives."""

    log: Map

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a flat point, and the number of vectors in the frame."""
        return self.log.n_inputs, len(self.frame)

    def forward(self, rows: Array, /) -> Array:
        """Return the coordinates of flat points."""
        return self.log.forward(rows) @ backend.like(self.frame, rows).T

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Refuse a row that has no logarithm."""
        return self.log.checked_forward(rows, first_row) @ backend.like(self.frame, rows).T

    def inverse(self, coordinates: Array, /) -> Array:
        """Return the flat points that have these coordinates."""
        return self.log.inverse(coordinates @ backend.like(self.frame, coordinates))

    def is_valid(self) -> bool:
        """Tell whether the frame is orthonormal, and as wide as a logarithm."""
        return self.frame.shape[1] == self.log.n_outputs and is_orthonormal(self.frame.T)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        return self.log.onnx_forward(rows) @ self.frame.T

    def onnx_inverse(self, coordinates: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        return self.log.onnx_inverse(coordinates @ self.frame)


@dataclass(frozen=True, eq=False)
class MetricFrame(TangentFrame):
    """A frame at ``base_point`` that calls the metric of ``space``, so no file can hold it."""

    space: Manifold
    base_point: np.ndarray

    @property
    def origin(self) -> np.ndarray:
        """The base point as it was given."""
        return self.base_point.copy()

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a flat point, and the number of vectors in the frame."""
        return self.frame.shape[1], len(self.frame)

    def forward(self, rows: Array, /) -> Array:
        """Return the coordinates of flat points."""
        tangent = TangentSpace.at(self.space, self.base_point)
        logs = tangent.log(backend.like(rows, tangent.base_point).reshape(-1, self.n_inputs))
        if len(logs) > self.n_inputs:
            coordinates = logs @ backend.like(self._dual, logs)
        else:
            coordinates = tangent.products(logs, backend.to_backend(self.frame))
        return backend.like(coordinates.reshape((*rows.shape[:-1], -1)), rows)

    def inverse(self, coordinates: Array, /) -> Array:
        """Return the flat points that have these coordinates."""
        tangent = TangentSpace.at(self.space, self.base_point)
        vectors = backend.like(coordinates, tangent.base_point) @ backend.to_backend(self.frame)
        return backend.like(tangent.exp(vectors), coordinates)

    def unposed(self, vectors: np.ndarray) -> np.ndarray:
        """Return the coordinates of flat tangent vectors."""
        return vectors @ self._dual

    @cached_property
    def _dual(self) -> np.ndarray:
        """The matrix from a flat tangent vector to its coordinates."""
        tangent = TangentSpace.at(self.space, self.base_point)
        axes = tangent.project(backend.to_backend(np.eye(self.n_inputs)))
        return backend.to_host(tangent.products(axes, backend.to_backend(self.frame)))
