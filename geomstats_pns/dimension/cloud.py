"""Points known only through their distances, searched one block of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry

# A block of this many distances stays in cache between being computed and being ranked.
_RANKED_ENTRIES = 2**17
_METRIC_CALL_ENTRIES = 2**20
_MAX_TABULATED_POINTS = 2048


class Cloud(ABC):
    """A finite metric space. No point is its own neighbour, and ranks start at 1."""

    max_dimension: float = np.inf
    """The dimension of the surrounding space, where it is known."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def subset(self, rows: np.ndarray) -> Self:
        """Return the cloud of these points alone."""

    @abstractmethod
    def _keys(self, rows: np.ndarray) -> np.ndarray:
        """Return a new ``[len(rows), len(self)]`` array that sorts like the distances.

        A point's key to itself is infinite.
        """

    def _to_distances(self, keys: np.ndarray) -> np.ndarray:
        return keys

    def without_copies(self) -> Self:
        """Drop the repeated points that can be told without a search."""
        return self

    def tabulated(self) -> Cloud:
        """Return the same cloud with each pair measured once, where that pays."""
        return self

    def spread(self) -> float:
        """Return a distance typical of the whole cloud."""
        return float(
            self._to_distances(np.quantile(self._keys(np.array([0])), 0.5, method="lower"))
        )

    def distances_at(self, ranks: Sequence[int]) -> np.ndarray:
        """Return the distances to the neighbours of rising ranks, shape ``[n, len(ranks)]``."""
        return self.scan(np.arange(len(self)), ranks)

    def scan(self, rows: np.ndarray, ranks: Sequence[int]) -> np.ndarray:
        """Do the same for some points only, by measuring each against all others."""
        return np.concatenate([self._select(block, ranks) for block in self._blocks(rows)])

    def nearest(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return sorted distances and indices of neighbours, shape ``[len(rows), count]`` each."""
        distances = np.empty((len(rows), count))
        indices = np.empty((len(rows), count), dtype=np.intp)
        for block in self._blocks(np.arange(len(rows))):
            keys = self._keys(rows[block])
            closest = np.argpartition(keys, count - 1)[:, :count]
            keys = np.take_along_axis(keys, closest, axis=1)
            indices[block] = np.take_along_axis(closest, keys.argsort(), axis=1)
            distances[block] = self._to_distances(np.sort(keys))
        return distances, indices

    def _blocks(self, rows: np.ndarray, min_size: int = 1) -> list[np.ndarray]:
        size = max(min_size, _RANKED_ENTRIES // len(self))
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def _select(self, rows: np.ndarray, ranks: Sequence[int]) -> np.ndarray:
        keys = closest = self._keys(rows)
        # Each partition works on what the last one left, so all cost little more than the first.
        for rank in reversed(ranks):
            closest.partition(rank - 1)
            closest = closest[:, : rank - 1]
        return self._to_distances(keys[:, np.subtract(ranks, 1)])


class MatrixCloud(Cloud):
    """The points numbered ``members`` of a square matrix of distances, which is never copied."""

    def __init__(
        self, matrix: np.ndarray, members: np.ndarray, max_dimension: float = np.inf
    ) -> None:
        self._matrix, self._members, self.max_dimension = matrix, members, max_dimension

    def __len__(self) -> int:
        return len(self._members)

    def subset(self, rows: np.ndarray) -> Self:
        """Return the cloud of these points alone."""
        return type(self)(self._matrix, self._members[rows], self.max_dimension)

    def _keys(self, rows: np.ndarray) -> np.ndarray:
        keys = self._matrix[np.ix_(self._members[rows], self._members)].astype(np.float64)
        keys[np.arange(len(rows)), rows] = np.inf
        return keys


class CoordinateCloud(Cloud):
    """Points of a space, as a float64 array of shape ``[n_points, *point_shape]``."""

    def __init__(self, points: np.ndarray) -> None:
        self._points = points

    def __len__(self) -> int:
        return len(self._points)

    def without_copies(self) -> Self:
        """Keep the first of each set of identical points."""
        rows = self._points.reshape(len(self), -1)
        # Comparing whole rows is slow, and one column clears nearly all of them.
        suspects = np.flatnonzero(pd.Index(rows[:, 0]).duplicated(keep=False))
        if not len(suspects):
            return self
        copies = suspects[pd.DataFrame(rows[suspects]).duplicated().to_numpy()]
        return self.subset(np.delete(np.arange(len(self)), copies)) if len(copies) else self


class GeometryCloud(CoordinateCloud):
    """Flat rows of any kind of data, measured by its own distance."""

    def __init__(self, points: np.ndarray, geometry: Geometry) -> None:
        super().__init__(points)
        self._geometry = geometry
        self.max_dimension = points[0].size

    def subset(self, rows: np.ndarray) -> Self:
        """Return the cloud of these points alone."""
        return type(self)(self._points[rows], self._geometry)

    def tabulated(self) -> Cloud:
        """Return a small cloud as a matrix, since a metric can take a millisecond for a pair."""
        if len(self) > _MAX_TABULATED_POINTS:
            return self
        members = np.arange(len(self))
        upper = self._fill(members, members[:, None] < members, 0.0)
        return MatrixCloud(upper + upper.T, members, self.max_dimension)

    def _keys(self, rows: np.ndarray) -> np.ndarray:
        return self._fill(rows, rows[:, None] != np.arange(len(self)), np.inf)

    def _fill(self, rows: np.ndarray, is_wanted: np.ndarray, elsewhere: float) -> np.ndarray:
        """Return the wanted distances from these points to all, shape ``[len(rows), n]``."""
        distances = np.full(is_wanted.shape, elsewhere)
        starts, ends = np.nonzero(is_wanted)
        size = max(1, _METRIC_CALL_ENTRIES // self._points[0].size)
        for first in range(0, len(starts), size):
            start, end = starts[first : first + size], ends[first : first + size]
            distances[start, end] = self._measure(self._points[rows[start]], self._points[end])
        return distances

    def _measure(self, point_a: np.ndarray, point_b: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            distances = backend.to_host(self._geometry.quick_distance(point_a, point_b))
        if not np.isfinite(distances).all():
            raise ValueError(
                "The metric of this space gave NaN or infinity as a distance. Compute the "
                'distances another way and pass space="precomputed".'
            )
        return distances.reshape(-1)
