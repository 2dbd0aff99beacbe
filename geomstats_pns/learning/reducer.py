"""What the reducers of curved data share. Each method reads the record of the fit."""

from typing import Any

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer, in_blocks
from geomstats_pns.validation import as_generator, check_ids, check_integer, check_weights


class Reducer(MapTransformer):
    """Maps points to a few scores that are centred on a mean, and back."""

    _takes_sparse = True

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
    def explained_variance_(self) -> Array:
        """Variance of each score."""
        record = self._record
        return backend.to_backend(record.variances.of_scores[: record.n_outputs].copy())

    @property
    def explained_variance_ratio_(self) -> Array:
        """The share of the variance that each component removes.

        For nested spheres and torus PCA, it is the fall in mean squared geodesic error, over the
        Fréchet variance. The first is negative if its curve fits worse than the mean alone. For
        PCA and tangent PCA, it is the share of the variance in their flat space.
        """
        record = self._record
        return backend.to_backend(record.variances.shares[: record.n_outputs].copy())

    @property
    def score_variance_ratio_(self) -> Array:
        """Each score's share of the variance of all scores, as the PNS paper and R give it."""
        record = self._record
        return backend.to_backend(record.variances.score_shares[: record.n_outputs].copy())

    @property
    def n_components_(self) -> int:
        """Number of columns that ``transform`` returns."""
        return self._record.n_outputs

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
