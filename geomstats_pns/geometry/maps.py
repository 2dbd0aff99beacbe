"""What a fitted transformer is once fitting is over: an immutable map of rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere


@dataclass(frozen=True, eq=False)
class FrozenMap(ABC):
    """A map of rows, and the way back.

    Fields are NumPy arrays (float64, or int64 for indices), plain numbers, strings or other maps.
    Both directions follow the kind, dtype and device of their argument, accept leading batch axes,
    validate nothing and never branch on a tensor's values. So estimators, torch modules, ONNX
    graphs and files can all be made from the same object, and a copy whose fields are tensors is
    differentiable in them.
    """

    @property
    @abstractmethod
    def n_inputs(self) -> int:
        """Width of the rows that ``forward`` takes."""

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """Width of the rows that ``forward`` returns."""

    @abstractmethod
    def forward(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_inputs]`` to ``[..., n_outputs]``."""

    def inverse(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_outputs]`` back to ``[..., n_inputs]``."""
        raise TypeError(f"{type(self).__name__} has no inverse.")

    @property
    def is_invertible(self) -> bool:
        """Whether there is an ``inverse``."""
        return type(self).inverse is not FrozenMap.inverse

    @property
    def score_gains(self) -> Array:
        """What each output is multiplied by to whiten it."""
        return 1.0

    def posed(self, vectors: Array) -> Array:
        """Return directions among the outputs as the user should see them. Most need no change."""
        return vectors

    def refuse_undefined(self, rows: Array, first_row: int) -> None:
        """Raise for the first row at which ``forward`` has no value. Most maps have none."""
        return


def forward_through(maps: Sequence[FrozenMap], rows: Array) -> Array:
    """Apply each map in turn."""
    for each in maps:
        rows = each.forward(rows)
    return rows


def backward_through(maps: Sequence[FrozenMap], rows: Array) -> Array:
    """Undo each map, starting with the last."""
    for each in reversed(maps):
        rows = each.inverse(rows)
    return rows


@dataclass(frozen=True, eq=False)
class SpanningMap(FrozenMap):
    """A map whose inverse is a combination of a few fixed rows, its atoms."""

    @abstractmethod
    def expand(self, scores: Array) -> tuple[Array, Array]:
        """Return coefficients, ``[..., n_atoms]``, and atoms, ``[n_atoms, n_inputs]``."""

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
