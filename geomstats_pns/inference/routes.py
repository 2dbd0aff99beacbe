"""The way from the user's rows to the sphere, which a resample may have to learn again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry, Learner
from geomstats_pns.core.record import record_of
from geomstats_pns.geometry.maps import FrozenMap, backward_through

Maps = tuple[FrozenMap, ...]


@dataclass(frozen=True, eq=False)
class Source:
    """The user's data, and the adapter that comes before the estimator, if any does."""

    adapter: Any
    geometry: Geometry
    rows: Any
    """Flat, unchecked and on the host. Sparse rows stay so."""
    adapted: Any
    """What the estimator was fitted to."""

    @classmethod
    def of(cls, adapter: Any, model: Any, X: Any, adapted: Any) -> "Source":
        """Read ``X`` as the first of the fitted steps did."""
        geometry = record_of(model if adapter is None else adapter).geometry
        rows = geometry.read(X)
        rows = rows if sparse.issparse(rows) else backend.to_host(rows)
        return cls(adapter, geometry, rows.astype(np.float64), adapted)

    @property
    def maps(self) -> Maps:
        """What takes the user's rows to the estimator's."""
        return () if self.adapter is None else record_of(self.adapter).maps

    def checked(self, index: np.ndarray) -> Any:
        """Return some of the rows, with any gaps filled."""
        return self.geometry.check(self.rows[index], 0)

    def route(self, weights: np.ndarray, onward: Maps = ()) -> "Route":
        """Return the way through the adapter and then these maps of the estimator."""
        maps, is_kept = (*self.maps, *onward), weights > 0
        find = self.geometry.learner if self.adapter is None else self.adapter._learner
        return Route(maps, is_kept, find(maps[0], self.rows[is_kept]) if maps else None)


@dataclass(frozen=True, eq=False)
class Route:
    """The maps that all the rows gave, and how to learn the first again where that matters."""

    maps: Maps
    is_kept: np.ndarray
    """Which rows are in any resample."""
    learner: Learner | None

    def of_resample(self, weights: np.ndarray) -> Maps:
        """Return the maps that suit these weights, one for each of the user's rows."""
        if self.learner is None:
            return self.maps
        return (self.learner(weights[self.is_kept]), *self.maps[1:])

    def back(self, chains: list[Maps], points: np.ndarray) -> np.ndarray:
        """Return a point for each resample as one of the user's rows, by that resample's maps."""
        if self.learner is None:
            return backward_through(self.maps, points)
        return np.array([backward_through(*each) for each in zip(chains, points, strict=True)])
