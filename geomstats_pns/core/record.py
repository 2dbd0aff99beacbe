"""The record of a fit: all that an estimator knows, and all that exports, plots and files read."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import NotFittedError

from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.core.levels import Levels
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.maps import FrozenMap, backward_through, forward_through
from geomstats_pns.geometry.nested import NestedSpheres

_DENSE_ENTRIES = 2**18


def dense_batches(rows: Array) -> list[slice]:
    """Return slices of sparse rows that are each small enough to be made dense."""
    size = _DENSE_ENTRIES // rows.shape[1] + 1
    return [slice(first, first + size) for first in range(0, max(rows.shape[0], 1), size)]


def _no_values() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Variances:
    """How the training rows spread. Arrays start at the first component, and may pass the last."""

    of_scores: np.ndarray = field(default_factory=_no_values)
    """The variance of each score, before any whitening."""
    score_shares: np.ndarray = field(default_factory=_no_values)
    """Each score's share of the variance of all scores, those left out included."""
    errors: np.ndarray = field(default_factory=_no_values)
    """Root mean squared geodesic error with 1, 2, ... components, if the fit measured it."""
    frechet: float = math.nan
    """Mean squared distance to the Fréchet mean, if the fit measured it."""
    noise: float = 0.0
    """Mean variance along the principal axes that were left out."""

    @property
    def shares(self) -> np.ndarray:
        """The share that each component removes, or NaN where that is not known.

        With errors, it is the fall in their squares over the Fréchet variance. A fit without them
        is flat, and there the share of the score is the same thing.
        """
        if not len(self.errors):
            return self.score_shares
        squares, shares = (
            np.append(self.frechet, self.errors**2),
            np.full_like(self.of_scores, np.nan),
        )
        shares[: len(self.errors)] = (squares[:-1] - squares[1:]) / (self.frechet or np.inf)
        return shares


@dataclass(frozen=True, eq=False)
class Record:
    """One finished fit. It never changes, so a lazy result or an export may keep it."""

    geometry: Geometry
    """How rows are read and measured."""
    maps: tuple[FrozenMap, ...] = ()
    """The whole way from a flat row to its coordinates, alignment included."""
    feature_names: tuple[str, ...] | None = None
    n_samples: int = 0
    n_iter: int = 1
    variances: Variances = field(default_factory=Variances)
    spheres: NestedSpheres | None = None
    """Every nested sphere that was fitted; the last map keeps only those that it needs."""
    levels: Levels | None = None
    mean: np.ndarray | None = None
    """The flat row that a mean estimator found, or the base point on a general manifold."""
    embedding: Array | None = None
    """The coordinates of the training rows, for the estimators that keep them."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """What the fit chose for parameters that may be ``"auto"``."""
    score_range: np.ndarray | None = None
    """The least and greatest scores among the training rows, or a sample of them, in two rows."""
    inliers: np.ndarray | None = None
    """For a robust fit, whether it rests on each training row."""

    @property
    def n_outputs(self) -> int:
        """The number of coordinates."""
        return self.maps[-1].n_outputs

    @property
    def inverse_shape(self) -> tuple[int, ...] | None:
        """The shape in which a point is given back, if the maps have an inverse."""
        if not all(each.is_invertible for each in self.maps):
            return None
        return self.geometry.restore(np.empty(self.geometry.width)).shape

    @property
    def score_spreads(self) -> np.ndarray:
        """The standard deviation of each score that :meth:`forward` returns."""
        if not self.n_samples:
            raise ValueError(
                "This model came from from_torch, so the spread of its scores is not known. "
                "Choose scores, such as those of your rows, and pass them to inverse_transform."
            )
        return np.sqrt(self.variances.of_scores[: self.n_outputs]) * self.maps[-1].score_gains

    @property
    def nested_spheres(self) -> NestedSpheres:
        """``spheres``, for a fit that is known to have them."""
        assert self.spheres is not None
        return self.spheres

    @property
    def posed_spheres(self) -> NestedSpheres:
        """``spheres`` as a user sees them: for shapes, in the pose of the training specimens."""
        return replace(self.nested_spheres, basis=self.posed(self.nested_spheres.basis.T).T)

    @property
    def linear(self) -> LinearMap:
        """The principal axes, for a fit that is known to end with them."""
        last: Any = self.maps[-1]
        return last if isinstance(last, LinearMap) else last.linear

    def level_table(self) -> pd.DataFrame:
        """Return a row for each step down from the full sphere, if the fit took any."""
        if self.levels is None:
            return pd.DataFrame()
        return self.levels.frame(self.nested_spheres, self.variances.of_scores)

    def as_points(self, vectors: Array) -> Array:
        """Return rows like those that the last map takes as points in the user's layout."""
        return self.geometry.restore(backward_through(self.maps[:-1], vectors))

    def posed(self, vectors: Array) -> Array:
        """Return such rows, or axes among them, in the pose of shapes or on a manifold's frame."""
        return self.maps[0].posed(vectors)

    def forward(self, rows: Array) -> Array:
        """Return the coordinates of flat rows, unchecked."""
        return forward_through(self.maps, rows)

    def inverse(self, coordinates: Array) -> Array:
        """Return the flat rows that have these coordinates, unchecked."""
        return backward_through(self.maps, coordinates)

    def checked_forward(self, block: Array, first_row: int) -> Array:
        """Return the coordinates of a block of new rows, or refuse the first bad one."""
        return self._defined_forward(self._checked(block, first_row), first_row)

    def checked_errors(self, block: Array, first_row: int) -> Array:
        """Return the distance from each new row to its reconstruction, or refuse a bad one."""
        block = self._checked(block, first_row)
        return self.errors(block, self._defined_forward(block, first_row))

    def errors(self, rows: Array, coordinates: Array) -> Array:
        """Return the distance from checked rows to the inverse of these coordinates."""
        if not sparse.issparse(rows):
            return self.geometry.distance(rows, self.inverse(coordinates))
        reducer: Any = self.maps[-1]
        if len(self.maps) == 1:
            return reducer.angles_to(rows, coordinates)
        # An adapter's inverse is dense, so it is taken a few rows at a time.
        parts = dense_batches(rows)
        return np.concatenate([self.errors(rows[at].toarray(), coordinates[at]) for at in parts])

    def ending_with(self, last: FrozenMap) -> Self:
        """Return the same fit with another last map, such as one that keeps fewer scores."""
        return replace(self, maps=(*self.maps[:-1], last))

    def _checked(self, block: Array, first_row: int) -> Array:
        return self.geometry.check(block, first_row, self.feature_names)

    def _defined_forward(self, block: Array, first_row: int) -> Array:
        for each in self.maps:
            each.refuse_undefined(block, first_row)
            block = each.forward(block)
        return block


class RecordSlot:
    """An estimator's ``_record``: reading it before ``fit`` raises ``NotFittedError``."""

    def __get__(self, model: Any, kind: type | None = None) -> Record:
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet: call fit first.")


def has_record(model: Any) -> bool:
    """Tell whether this is one of our estimators that keep a record, fitted or not."""
    return any(isinstance(vars(kind).get("_record"), RecordSlot) for kind in type(model).__mro__)


def record_of(model: Any) -> Record:
    """Return the record of one of our fitted transformers or means."""
    if not has_record(model):
        raise TypeError(f"{type(model).__name__} is not a transformer or mean of geomstats_pns.")
    return model._record
