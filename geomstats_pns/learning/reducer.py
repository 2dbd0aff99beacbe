"""What the dimension reducers share."""

import numbers
from abc import abstractmethod
from typing import Any

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import InvertibleTransformer
from geomstats_pns.dimension.gride import sphere_dimension
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.rows import drawn
from geomstats_pns.geometry.maps import SpanningMap
from geomstats_pns.learning.domain import Domain
from geomstats_pns.validation import as_generator, check_integer, is_integer

# The search for neighbours takes time quadratic in the rows.
_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES = 50_000, 2**25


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
    target = min(n_components, shares.sum()) - 1e-12
    return min(int(np.searchsorted(shares.cumsum(), target)) + 1, most)


class Reconstructor(InvertibleTransformer):
    """A transformer that is judged by how well it gives rows back."""

    @abstractmethod
    def reconstruction_error(self, X: Any) -> Array:
        """Return the distance, in radians, from each row to what its coordinates give back."""

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean squared :meth:`reconstruction_error`, so that higher is better."""
        return -float(backend.without_gradient(self.reconstruction_error(X) ** 2).mean())


class SphereTransformer(Reconstructor):
    """Maps points of a sphere to fewer coordinates, and back to the sphere."""

    _map: SpanningMap
    _domain: Domain
    _takes_sparse = True

    @property
    def space_(self) -> Manifold:
        """The geomstats manifold that the data lie on."""
        self._fitted_map()
        space = getattr(self, "space", None)
        return self._domain.space if space is None else space

    def inverse_transform(self, X: Any) -> Array:
        """Map coordinates back to points.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_components]
            Coordinates, as from ``transform``.

        Returns
        -------
        points : array, shape=[n_samples, n_features]
            Unit vectors; on a ``PreShapeSpace``, landmarks of shape ``[n_samples, k, m]``.
        """
        points = super().inverse_transform(X)
        return self._domain.restore(points)

    def reconstruction_error(self, X: Any) -> Array:
        """Measure how far each row is from what its coordinates give back.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features]
            Rows like those given to ``fit``.

        Returns
        -------
        distances : array, shape=[n_samples]
            Geodesic distance, in radians, from each row to ``inverse_transform(transform(row))``.
            For shapes, Kendall's distance.
        """
        self._fitted_map()
        reducer, domain = self._map, self._domain

        def errors(block: Array) -> Array:
            return domain.errors(reducer, block, reducer.forward(block))

        return self._apply(errors, X, None)

    def _read(self, X: Any, *, min_rows: int = 1) -> Array:
        return self._domain.read(X, min_rows)

    def _check_block(self, block: Array, first_row: int) -> Array:
        return self._domain.check(block, first_row)


class Variances(InvertibleTransformer):
    """A transformer whose coordinates are scores, each with a variance."""

    _variances: np.ndarray
    _shares: np.ndarray

    @property
    def explained_variance_(self) -> Array:
        """Variance of each score."""
        count = self._n_features_out
        return backend.to_backend(self._variances[:count].copy())

    @property
    def explained_variance_ratio_(self) -> Array:
        """Each score's share of the variance of all scores, those left out included."""
        count = self._n_features_out
        return backend.to_backend(self._shares[:count].copy())


class Sampler(Variances):
    """A transformer that can draw new rows from the spread of its scores."""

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
        size = (check_integer("n_samples", n_samples, 1), self._n_features_out)
        scores = as_generator(random_state).standard_normal(size) * self._score_spreads()
        return backend.to_backend(self.inverse_transform(scores))

    def _score_spreads(self) -> np.ndarray:
        return np.sqrt(self._variances[: self._n_features_out])


class SphereReducer(SphereTransformer, Sampler):
    """Maps points of a sphere to scores that are centred on a mean."""

    n_components: Any
    n_components_: int

    def _most_components(self, data: Directions, limit: int) -> int:
        default = min(data.dim, data.rows.n_rows - 1)
        if isinstance(self.n_components, str) and self.n_components == "intrinsic":
            return min(max(round(_intrinsic_dimension(data)), 1), data.dim)
        return most_components(self.n_components, default, limit, '"intrinsic", ')


def _intrinsic_dimension(data: Directions) -> float:
    """Return Gride's dimension of the rows, or of a random sample where they are very many."""
    share = min(_MOST_NEIGHBOURS, _MOST_SEARCHED_ENTRIES // data.width) / data.rows.n_rows
    return sphere_dimension(data.rows.numbered().gather(_dense_sample, share))


def _dense_sample(numbered_block: tuple[Array, int], share: float) -> Array:
    block, first_row = numbered_block
    block = block[drawn(block.shape[0], first_row, share)]
    return block.toarray() if sparse.issparse(block) else block
