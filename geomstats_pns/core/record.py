"""The record of a fit: all that an estimator knows, and all that exports, plots and files read."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Euclidean, Geometry, Maps
from geomstats_pns.fitting.nested_spheres import NestedFit
from geomstats_pns.fitting.span import Span
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.manifolds import NestedSphere
from geomstats_pns.geometry.maps import (
    STORED_TOLERANCE,
    Map,
    SpanningMap,
    backward_through,
    checked_through,
    do_join,
    forward_through,
)
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.validation import check_integer

# Columns of ``levels_``, and their headings in a summary.
EVIDENCE_HEADINGS = {
    "p_likelihood_ratio": "p ratio",
    "p_hole": "p hole",
    "p_isotropy": "p isotropy",
    "error_ratio": "error ratio",
}

_DENSE_ENTRIES = 2**18


@dataclass(frozen=True, eq=False)
class Levels:
    """The choice and the solver's status at each optimised level, from the top down."""

    dim: int
    n_filled: int
    is_small: np.ndarray
    evidence: np.ndarray
    n_iter: np.ndarray
    converged: np.ndarray
    left_out: float

    @classmethod
    def of(cls, fit: NestedFit, span: Span, dim: int) -> Levels:
        """Collect the record of a fit."""
        is_small, evidence, n_iter, converged = (field[0] for field in fit.decisions)
        left_out = float(fit.spread.left_out[0])
        return cls(dim, span.n_filled, is_small, evidence, n_iter, converged, left_out)

    @property
    def unconverged(self) -> list[int]:
        """Dimensions of the levels whose solver stalled or ran out of iterations."""
        return (len(self.converged) + 1 - np.flatnonzero(~self.converged)).tolist()

    def frame(self, spheres: NestedSpheres, variances: np.ndarray) -> pd.DataFrame:
        """Return a row per level, given the fitted model and the variances of all its scores."""
        radii, residuals = spheres.radii, (np.sqrt(variances) / spheres.score_scales)[1:]
        rows = []
        n_stored, n_optimised = min(len(radii), self.dim - 1), len(self.n_iter)
        if n_stored < self.dim - 1:
            rows.append(_great_row(self.dim, math.pi / 2, math.sqrt(self.left_out), "not stored"))
        for index in reversed(range(n_stored)):
            status = "principal axis" if index + 2 < self.n_filled else "outside the span"
            row = _great_row(index + 2, radii[index], residuals[index], status)
            if (order := n_optimised - 1 - index) >= 0:
                row |= dict(zip(EVIDENCE_HEADINGS, self.evidence[order], strict=True))
                row["subsphere"] = "small" if self.is_small[order] else "great"
                row["n_iter"] = self.n_iter[order]
                row["status"] = "converged" if self.converged[order] else "not converged"
            rows.append(row)
        return pd.DataFrame(rows, columns=list(_great_row(0, 0, 0, "")))

    def is_valid(self) -> bool:
        """Tell whether every optimised level has all its entries."""
        count = len(self.n_iter)
        shapes = self.is_small.shape, self.converged.shape, self.evidence.shape
        is_whole = shapes == ((count,), (count,), (count, len(EVIDENCE_HEADINGS)))
        return is_whole and count < self.dim and self.left_out >= 0


def _great_row(dim: int, radius: float, residual: float, status: str) -> dict[str, object]:
    start = {"dimension": dim, "subsphere": "great", "radius": radius}
    end = {"residual": residual, "n_iter": 0, "status": status}
    return start | dict.fromkeys(EVIDENCE_HEADINGS, math.nan) | end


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

    def is_valid(self) -> bool:
        """Tell whether no variance is negative, and the shares add up to one at most."""
        values = np.r_[self.of_scores, self.score_shares, self.errors, self.frechet, self.noise]
        if ((values < 0) | np.isinf(values)).any() or sum(self.score_shares) > 1 + STORED_TOLERANCE:
            return False
        return self.score_shares.shape == self.of_scores.shape


@dataclass(frozen=True, eq=False)
class Record:
    """One finished fit. It never changes, so a lazy result or an export may keep it."""

    geometry: Geometry
    """How rows are read and measured."""
    charts: Maps = ()
    """The way from a flat row onto the sphere, or into a tangent space. An adapter has no more."""
    reduction: Map | None = None
    """The way on from there to the scores."""
    feature_names: tuple[str, ...] | None = None
    n_samples: int = 0
    n_iter: int = 1
    variances: Variances = field(default_factory=Variances)
    spheres: NestedSpheres | None = None
    """Every nested sphere that was fitted; ``reduction`` keeps only those that it needs."""
    levels: Levels | None = None
    mean: np.ndarray | None = None
    """The flat row that a mean estimator found."""
    embedding: Array | None = None
    """The coordinates of the training rows, for the estimators that keep them."""
    score_range: np.ndarray | None = None
    """The least and greatest scores among the training rows, or a sample of them, in two rows."""
    inliers: np.ndarray | None = None
    """For a robust fit, whether it rests on each training row."""

    @property
    def maps(self) -> Maps:
        """The whole way from a flat row to its coordinates."""
        return self.charts if self.reduction is None else (*self.charts, self.reduction)

    def part[Part](self, kind: type[Part]) -> Part:
        """Return the map, or else the geometry, of a class that this fit is known to have."""
        parts = [each for each in (*self.maps, self.geometry) if isinstance(each, kind)]
        return parts[0]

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
    def score_variances(self) -> np.ndarray:
        """The variance of each score that is kept, before any whitening."""
        return self.variances.of_scores[np.arange(self.n_outputs)]

    @property
    def score_spreads(self) -> np.ndarray:
        """The standard deviation of each score that :meth:`forward` returns."""
        if not self.n_samples:
            raise ValueError(
                "This model came from from_torch, so the spread of its scores is not known. "
                "Choose scores, such as those of your rows, and pass them to inverse_transform."
            )
        return np.sqrt(self.score_variances) * self.maps[-1].score_gains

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
        last = self.reduction
        return last.linear if isinstance(last, TangentMap) else self.part(LinearMap)

    def level_table(self) -> pd.DataFrame:
        """Return a row for each step down from the full sphere, if the fit took any."""
        if self.levels is None:
            return pd.DataFrame()
        return self.levels.frame(self.nested_spheres, self.variances.of_scores)

    def nested_sphere(self, dim: Any) -> NestedSphere:
        """Return the fitted sphere of the dimension that the user asks for."""
        spheres = self.posed_spheres
        dim = check_integer("dim", dim, 1, spheres.n_scores)
        return NestedSphere(SubsphereMap.of(spheres, dim))

    def as_points(self, vectors: Array) -> Array:
        """Return rows like those that ``reduction`` takes as points in the user's layout."""
        return self.geometry.restore(backward_through(self.charts, vectors))

    def posed(self, vectors: Array) -> Array:
        """Return such rows, or axes among them, in the pose of shapes or on a manifold's frame."""
        return self.charts[-1].posed(vectors) if self.charts else vectors

    def forward(self, rows: Array) -> Array:
        """Return the coordinates of flat rows, unchecked."""
        return forward_through(self.maps, rows)

    def inverse(self, coordinates: Array) -> Array:
        """Return the flat rows that have these coordinates, unchecked."""
        return backward_through(self.maps, coordinates)

    def checked_forward(self, block: Array, first_row: int) -> Array:
        """Return the coordinates of a block of new rows, or refuse the first bad one."""
        return checked_through(self.maps, self._checked(block, first_row), first_row)

    def checked_errors(self, block: Array, first_row: int) -> Array:
        """Return the distance from each new row to its reconstruction, or refuse a bad one."""
        block = self._checked(block, first_row)
        return self.errors(block, checked_through(self.maps, block, first_row))

    def errors(self, rows: Array, coordinates: Array) -> Array:
        """Return the distance from checked rows to the inverse of these coordinates."""
        if not sparse.issparse(rows):
            return self.geometry.distance(rows, self.inverse(coordinates))
        if isinstance(self.reduction, SpanningMap) and not self.charts:
            return self.reduction.angles_to(rows, coordinates)
        # An adapter's inverse is dense, so it is taken a few rows at a time.
        parts = dense_batches(rows)
        return np.concatenate([self.errors(rows[at].toarray(), coordinates[at]) for at in parts])

    def _checked(self, block: Array, first_row: int) -> Array:
        return self.geometry.check(block, first_row, self.feature_names)

    def is_valid(self) -> bool:
        """Tell whether the parts fit together."""
        width, maps, spread = self.geometry.width, self.maps, self.variances
        measured = np.r_[spread.of_scores, spread.score_shares, spread.errors, spread.noise]
        is_plain = isinstance(self.geometry, Euclidean)
        checks = [
            not self.n_samples or not np.isnan(measured).any(),
            bool(self.charts) or not maps or self.geometry.is_sphere or is_plain,
            self.n_samples >= 0 and self.n_iter >= 0,
            all(isinstance(each, Map) for each in maps) and do_join(maps),
            not maps or maps[0].n_inputs == width,
            self.feature_names is None or len(self.feature_names) == width,
            self.inliers is None or self.inliers.sum() == self.n_samples,
        ]
        if isinstance(self.reduction, NestedSpheres | SubsphereMap):
            n_scores = self.nested_spheres.n_scores
            checks.append(not self.n_samples or len(spread.of_scores) == n_scores)
        if not maps:
            checks.append(spread.frechet >= 0)
        if self.mean is not None:
            point = self.geometry.read_point(self.mean, "its mean")
            checks.append(not self.geometry.is_sphere or np.allclose(point, self.mean))
        return all(checks)
