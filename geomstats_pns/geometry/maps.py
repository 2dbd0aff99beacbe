"""What a fitted transformer is once fitting is over: an immutable map of rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.graph import Value

STORED_TOLERANCE = 1e-4
"""Axes that came from scikit-learn or torch may have been float32."""


@dataclass(frozen=True, eq=False)
class Map(ABC):
    """A map of rows, and the way back. Subclasses are frozen dataclasses.

    Fields are NumPy arrays (float64, or int64 for indices), plain numbers, strings or other maps.
    Both directions follow the kind, dtype and device of their argument, accept leading batch axes,
    validate nothing and never branch on a tensor's values. So estimators, torch modules, ONNX
    graphs and files can all be made from the same object, and a copy whose fields are tensors is
    differentiable in them.
    """

    rule: ClassVar[str] = ""
    """What a row must be like, and what to do if it is not. It explains :meth:`accepts`."""

    @property
    @abstractmethod
    def widths(self) -> tuple[int, int]:
        """The widths of the rows that ``forward`` takes and returns."""

    @property
    def n_inputs(self) -> int:
        """The first of ``widths``."""
        return self.widths[0]

    @property
    def n_outputs(self) -> int:
        """The second of ``widths``."""
        return self.widths[1]

    @abstractmethod
    def forward(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_inputs]`` to ``[..., n_outputs]``."""

    def inverse(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_outputs]`` back to ``[..., n_inputs]``."""
        raise TypeError(f"{type(self).__name__} has no inverse.")

    @property
    def is_invertible(self) -> bool:
        """Whether there is an ``inverse``."""
        return type(self).inverse is not Map.inverse

    def accepts(self, rows: Array, /) -> Array:
        """Tell, for each finite row or for all at once, whether it keeps to ``rule``."""
        return True

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Do as ``forward``, but refuse a row at which that has no value. Most maps have none."""
        return self.forward(rows)

    def is_valid(self) -> bool:
        """Tell whether a fit could have made these fields. A file is refused if not."""
        return True

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward`` to the graph of a matrix of rows."""
        raise TypeError(f"{type(self).__name__} has no ONNX graph. Give it an onnx_forward method.")

    def onnx_inverse(self, rows: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        raise TypeError(f"{type(self).__name__} has no ONNX graph. Give it an onnx_inverse method.")

    @property
    def score_gains(self) -> Array:
        """What each output is multiplied by to whiten it."""
        return 1.0

    def completed(self, rows: Array) -> Array:
        """Return rows with their gaps filled, as ``forward`` fills them. Most maps allow none."""
        return rows

    def posed(self, vectors: Array) -> Array:
        """Return directions among the outputs as the user should see them. Most need no change."""
        return vectors

    def unposed(self, vectors: np.ndarray) -> np.ndarray:
        """Undo :meth:`posed`, where the outputs are coordinates in a tangent space."""
        return vectors

    def without_pose(self, offsets: np.ndarray, axis: np.ndarray, is_posed: bool) -> np.ndarray:
        """Return an axis's offsets less what another pose of the data alone could give."""
        return offsets


def forward_through(maps: Sequence[Map], rows: Array) -> Array:
    """Apply each map in turn."""
    for each in maps:
        rows = each.forward(rows)
    return rows


def backward_through(maps: Sequence[Map], rows: Array) -> Array:
    """Undo each map, starting with the last."""
    for each in reversed(maps):
        rows = each.inverse(rows)
    return rows


def checked_through(maps: Sequence[Map], rows: Array, first_row: int) -> Array:
    """Apply each map in turn, or refuse a row at which one has no value."""
    for each in maps:
        rows = each.checked_forward(rows, first_row)
    return rows


def do_join(maps: Sequence[Map]) -> bool:
    """Tell whether each map takes what the one before it returns."""
    return all(first.n_outputs == second.n_inputs for first, second in pairwise(maps))


def is_unit(vector: np.ndarray) -> bool:
    """Tell whether a stored vector has unit length."""
    return bool(abs(np.linalg.norm(vector) - 1) < STORED_TOLERANCE)


def is_orthonormal(columns: np.ndarray) -> bool:
    """Test on a few random vectors, which costs no more than reading the columns."""
    if not 1 <= columns.shape[1] <= len(columns):
        return False
    probes = np.random.default_rng(0).standard_normal((columns.shape[1], 3))
    return bool(abs(columns.T @ (columns @ probes) - probes).max() < 10 * STORED_TOLERANCE)


@dataclass(frozen=True, eq=False)
class SpanningMap(Map):
    """A map whose inverse is a combination of a few fixed rows, its atoms."""

    @abstractmethod
    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return coefficients, ``[..., n_atoms]``, and atoms, ``[n_atoms, n_inputs]``."""

    @property
    def atoms(self) -> np.ndarray:
        """A fresh matrix of the atoms."""
        return self.expand(np.zeros(self.n_outputs))[1]

    def inverse(self, scores: Array, /) -> Array:
        """Return the rows that have these scores."""
        coefficients, atoms = self.expand(scores)
        return coefficients @ backend.like(atoms, scores)

    def angles_to(self, points: Array, scores: Array) -> Array:
        """Return the angle between each of the points and the inverse of its scores.

        Sparse points are never made dense, at the price of an error of up to 1e-8 at tiny angles.
        """
        if not sparse.issparse(points):
            return sphere.dist(sphere.normalize(points), sphere.normalize(self.inverse(scores)))
        rows = points.astype(np.float64, copy=False)
        coefficients, atoms = self.expand(scores.astype(np.float64))
        inner = sphere.inner(rows @ atoms.T, coefficients)[:, 0]
        squares = sphere.inner(coefficients @ (atoms @ atoms.T), coefficients)[:, 0]
        outer = np.sqrt(np.maximum(squares * backend.squared_norms(rows) - inner**2, 0))
        return np.arctan2(outer, inner).astype(points.dtype)
