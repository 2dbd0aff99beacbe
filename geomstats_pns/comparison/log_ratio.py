"""The usual analysis of compositions, as a rival in a comparison."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from geomstats_pns.geometry.simplex import close
from geomstats_pns.learning.pca import PCA
from geomstats_pns.validation import as_floats


class LogRatioPCA(BaseEstimator):
    """PCA of centred log-ratios (Aitchison 1983), for parts that an adapter has already checked.

    Zero has no logarithm, so it becomes half the least positive proportion seen in ``fit``.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: Any, sample_weight: Any = None) -> Self:
        """Find the principal axes of the log-ratios."""
        shares = _shares(X)
        self.zero_ = shares[shares > 0].min() / 2
        self.pca_ = PCA(self.n_components).fit(
            self._log_ratios(shares), sample_weight=sample_weight
        )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the scores of compositions."""
        return self.pca_.transform(self._log_ratios(_shares(X)))

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        """Return the proportions that have these scores."""
        return softmax(self.pca_.inverse_transform(scores), axis=1)

    def _log_ratios(self, shares: np.ndarray) -> np.ndarray:
        logs = np.log(np.where(shares > 0, shares, self.zero_))
        return logs - logs.mean(axis=1, keepdims=True)


def _shares(parts: Any) -> np.ndarray:
    return close(as_floats(parts).astype(np.float64))
