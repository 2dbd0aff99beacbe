"""What the estimators share: one ``fit``, the count of components, and attributes of a record."""

import numbers
from dataclasses import replace
from typing import Any, Self

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import Estimator, MapTransformer, in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.dimension.gride import sphere_dimension
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.rows import Block
from geomstats_pns.outliers.inliers import without_outliers
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.validation import (
    as_generator,
    check_choice,
    check_ids,
    check_integer,
    check_weights,
    is_integer,
)

# A sample's range lies within that of all rows. Wide models take fewer rows, to bound the work.
_LEAST_ROWS, _MOST_ROWS, _MOST_PRODUCTS = 64, 256, 2**20
# The search for neighbours takes time quadratic in the rows.
_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES = 50_000, 2**25


class Solved(Estimator):
    """Reads a sample, sets outliers aside if it is robust, and solves for a record."""

    _takes_sparse = True
    _fewest_rows = 2

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like, shape=[n_samples, ...]
            Points of the space, in rows or in their own shape: an array, frame, tensor or Dask
            array. Directions and compositions may be sparse, and landmarks are raw.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : object
        """
        return self._fit(X, sample_weight)

    def _fit(self, X: Any, sample_weight: Any, **options: Any) -> Self:
        check_choice("robust", robust := vars(self).get("robust", False), (False, True))
        sample, inliers = self._read(X, sample_weight), None
        if robust:
            sample, inliers = without_outliers(sample)
        return self._commit(X, replace(self._solve(sample, **options), inliers=inliers))

    def _read(self, X: Any, sample_weight: Any) -> Sample:
        return read_sample(X, self.space, self._fewest_rows, sample_weight)

    def _solve(self, sample: Sample) -> Record:
        raise NotImplementedError

    @property
    def inlier_mask_(self) -> np.ndarray:
        """After a fit with ``robust=True``, whether it rests on each training row."""
        if (inliers := self._record.inliers) is None:
            raise AttributeError("Only a fit with robust=True has an inlier_mask_.")
        return inliers.copy()

    @property
    def n_samples_(self) -> int:
        """Number of training rows."""
        return self._record.n_samples

    @property
    def n_iter_(self) -> int:
        """The most iterations that the solver took for any one level or direction."""
        return self._record.n_iter

    @property
    def space_(self) -> Manifold:
        """The geomstats manifold that the data lie on."""
        geometry, space = self._record.geometry, vars(self).get("space")
        return space if isinstance(space, Manifold) else geometry.manifold


class Projection(Solved, MapTransformer):
    """Maps points to fewer coordinates, and back."""

    _needs: tuple[str, ...] = ("reduction",)

    def inverse_transform(self, X: Any) -> Array:
        """Map coordinates back to points.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_components]
            Coordinates, as from ``transform``.

        Returns
        -------
        points : array, shape=[n_samples, ...]
            Points of the space: unit vectors, landmarks of shape ``[n_samples, k, m]``, angles.
        """
        return self._invert(X)

    @property
    def n_components_(self) -> int:
        """Number of columns that ``transform`` returns."""
        return self._record.n_outputs


class Components(Projection):
    """A projection whose coordinates are scores: centred on a mean, and each with a variance."""

    _needs: tuple[str, ...] = ("score_variances",)

    @property
    def explained_variance_(self) -> Array:
        """Variance of each score."""
        return backend.to_backend(self._record.score_variances)

    @property
    def explained_variance_ratio_(self) -> Array:
        """The share of the variance that each component removes.

        For nested spheres and torus PCA, it is the fall in mean squared geodesic error, over the
        Fréchet variance. The first is negative if its curve fits worse than the mean alone. For
        PCA and tangent PCA, it is the share of the variance in their flat space.
        """
        record = self._record
        return backend.to_backend(record.variances.shares[: record.n_outputs].copy())


class Geodesic(Projection):
    """A projection of curved data, which measures its errors in their own geometry."""

    def reconstruction_error(self, X: Any) -> Array:
        """Measure how far each row is from what its coordinates give back.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Rows like those given to ``fit``.

        Returns
        -------
        distances : array, shape=[n_samples]
            Geodesic distance from each row to ``inverse_transform(transform(row))``. On a sphere it
            is in radians. For shapes it is Kendall's, and for angles that on the torus.
        """
        return in_blocks(self._record.checked_errors, self._read_new(X), None)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the weighted mean squared :meth:`reconstruction_error`: higher is better."""
        check_ids(X, sample_weight=sample_weight)
        squares = backend.to_host(self.reconstruction_error(X) ** 2)
        return -float(np.average(squares, weights=check_weights(sample_weight, len(squares))))


class Reducer(Geodesic, Components):
    """Maps curved data to a few scores, and back."""

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """Draw new points, by inverting independent Gaussian scores with the fitted variances.

        Parameters
        ----------
        n_samples : int
            How many points to draw.
        random_state : int, Generator or RandomState, optional
            Makes the draw repeatable.

        Returns
        -------
        points : array, shape=[n_samples, n_features]
            An array of the active backend.
        """
        spreads = self._record.score_spreads
        size = (check_integer("n_samples", n_samples, 1), len(spreads))
        scores = as_generator(random_state).standard_normal(size) * spreads
        return backend.to_backend(self.inverse_transform(scores))

    @property
    def score_variance_ratio_(self) -> Array:
        """Each score's share of the variance of all scores, as the PNS paper and R give it."""
        record = self._record
        return backend.to_backend(record.variances.score_shares[: record.n_outputs].copy())


def with_score_range(record: Record, sample: Sample) -> Record:
    """Add the least and greatest scores of evenly spaced rows, unless that needs a Dask pass."""
    rows, weights = sample.rows, sample.weights
    if backend.is_dask(rows):
        return record
    (n_rows, width), kept = rows.shape, None if weights is None else weights.nonzero()[0]
    count = min(max(_MOST_PRODUCTS // (width * record.n_outputs), _LEAST_ROWS), _MOST_ROWS)
    if kept is not None:
        rows = rows[kept[np.linspace(0, len(kept) - 1, min(count, len(kept))).astype(int)]]
    elif n_rows > count:
        rows = rows[np.linspace(0, n_rows - 1, count).astype(int)]
    scores = in_blocks(record.checked_forward, backend.without_gradient(rows), record.n_outputs)
    xp = backend.namespace(scores)
    ends = backend.to_host(xp.stack([xp.amin(scores, 0), xp.amax(scores, 0)]))
    return replace(record, score_range=ends.astype(np.float64))


def is_fraction(n_components: Any) -> bool:
    """Tell whether a count of components is given as a share of the variance."""
    return isinstance(n_components, numbers.Real) and 0 < float(n_components) < 1


def most_components(n_components: Any, default: int, limit: int, options: str = "") -> int:
    """Return how many components a fit must be able to supply."""
    if n_components is None or is_fraction(n_components):
        return default
    if not is_integer(n_components) or not 1 <= n_components <= limit:
        raise ValueError(
            f"n_components must be None, {options}a share between 0 and 1, or an integer from 1 to "
            f"{limit} for this data; got {n_components!r}."
        )
    return int(n_components)


def chosen_components(n_components: Any, most: int, shares: np.ndarray) -> int:
    """Return the final count: for a share, the fewest components that reach it."""
    if not is_fraction(n_components):
        return most
    # A share can be negative, so the running sum need not rise.
    reached = shares[:most].cumsum()
    return int(np.argmax(reached >= min(n_components, reached.max()) - 1e-12)) + 1


def most_on_sphere(n_components: Any, data: Directions, limit: int) -> int:
    """Return :func:`most_components` for unit rows, where ``"intrinsic"`` is a choice too."""
    if isinstance(n_components, str) and n_components == "intrinsic":
        return min(max(round(_intrinsic_dimension(data)), 1), data.dim)
    default = min(data.dim, data.rows.n_rows - 1)
    return most_components(n_components, default, limit, '"intrinsic", ')


def _intrinsic_dimension(data: Directions) -> float:
    """Return Gride's dimension of the rows, or of a random sample where they are very many."""
    share = min(_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES // data.width) / data.rows.n_rows
    return sphere_dimension(data.rows.gather(_dense_sample, share))


def _dense_sample(block: Block, share: float) -> Array:
    rows = block.drawn(share)
    return rows.toarray() if sparse.issparse(rows) else rows
