"""What TwoNN and Gride share."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from geomstats_pns.dimension.reading import is_precomputed
from geomstats_pns.validation import as_floats, record_columns


class ProfileRow(NamedTuple):
    """The estimate at one scale."""

    dimension: float
    error: float
    scale: float
    n_points: float


class DimensionEstimator(BaseEstimator, ABC):
    """An estimator of intrinsic dimension at several scales."""

    space: Any
    dimension_: float
    error_: float
    profile_: pd.DataFrame

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the dimension.

        Parameters
        ----------
        X : array-like, shape=[n_samples, *space.shape]
            Points; with ``space="precomputed"``, distances of shape ``[n_samples, n_samples]``.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        attributes = self._estimate(points := as_floats(X))
        record_columns(self, X, points.shape[1])
        self.__dict__.update(attributes)
        return self

    @abstractmethod
    def _estimate(self, X: Any) -> dict[str, Any]:
        """Return the fitted attributes by name."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed(self.space)
        return tags
