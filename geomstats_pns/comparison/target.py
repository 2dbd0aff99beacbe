"""How well a linear model predicts ``y`` from each method's coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns.comparison.folds import Fold, HeldOut
from geomstats_pns.validation import check_finite, read_labels

# Added to the scatter within classes, as a share of the total, since they may have no spread.
_RIDGE = 1e-10


@dataclass(frozen=True, eq=False)
class Target:
    """A value for each row: the number of its class or, if ``n_classes`` is zero, a quantity."""

    values: np.ndarray
    n_classes: int
    weights: np.ndarray

    @classmethod
    def read(cls, y: Any, n_rows: int, weights: np.ndarray | None) -> Target:
        """Read floats of more than two values as a quantity, and all else as classes."""
        labels = read_labels(y, n_rows, "y")
        weights = np.ones(n_rows) if weights is None else weights
        codes, classes = pd.factorize(labels)
        if np.ptp(codes[weights > 0]) == 0:
            raise ValueError("y has the same value in every row, so there is nothing to predict.")
        if len(classes) > 2 and pd.api.types.infer_dtype(labels) in (
            "floating",
            "mixed-integer-float",
        ):
            check_finite(values := labels.astype(np.float64), name="y")
            return cls(values, 0, weights)
        if len(classes) > n_rows / 2:
            raise ValueError(
                f"y holds no floats, so it is read as classes, but it has {len(classes)} for "
                f"{n_rows} rows. If it is a quantity, pass it as floats."
            )
        return cls(codes, len(classes), weights)

    def losses(self, coordinates: np.ndarray, fold: Fold) -> np.ndarray:
        """Return each held-out row's loss: 1 if it is misclassified, or its squared residual."""
        train, test = fold
        weights = self.weights[train] / self.weights[train].sum()
        white = _whitened(coordinates, train, weights)
        known, truth = self.values[train], self.values[test]
        if self.n_classes:
            return 1.0 * (_discriminate(white[train], known, weights, white[test]) != truth)
        mean = weights @ known
        slopes = (weights * (known - mean)) @ white[train]
        return (mean + white[test] @ slopes - truth) ** 2

    def score(self, losses: np.ndarray, held_out: HeldOut) -> tuple[float, float]:
        """Return the accuracy or R² that these losses amount to, and its standard error."""
        scale = 1 if self.n_classes else float(np.cov(self.values, aweights=self.weights, ddof=0))
        return 1 - losses @ held_out.weights / scale, held_out.standard_error(losses) / scale

    def describe(self) -> str:
        """Say what the scores are, and so how ``y`` was read."""
        if not self.n_classes:
            return (
                "Held-out R² of a linear regression of y on each method's coordinates. y holds "
                "floats, so it is read as a quantity; pass classes as integers or strings."
            )
        commonest = np.bincount(self.values, self.weights).max() / self.weights.sum()
        return (
            f"Held-out accuracy of linear discriminant analysis for the {self.n_classes} classes "
            f"of y, on each method's coordinates. The commonest class has {commonest:.0%} of the "
            "rows. (If y is a quantity, pass it as floats.)"
        )


def _whitened(coordinates: np.ndarray, train: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return coordinates with zero mean and unit covariance on the training rows."""
    centred = coordinates - weights @ coordinates[train]
    weighted = centred[train] * np.sqrt(weights)[:, None]
    _, spreads, axes = np.linalg.svd(weighted, full_matrices=False)
    is_real = spreads > np.sqrt(np.finfo(float).eps) * abs(coordinates).max()
    return centred @ (axes[is_real].T / spreads[is_real])


def _discriminate(
    known: np.ndarray, codes: np.ndarray, weights: np.ndarray, new: np.ndarray
) -> np.ndarray:
    """Return the classes that linear discriminant analysis gives to new rows.

    scikit-learn's takes no weights.
    """
    classes, codes = np.unique(codes, return_inverse=True)
    priors = np.bincount(codes, weights)
    means = np.zeros((len(classes), known.shape[1]))
    np.add.at(means, codes, known * (weights / priors[codes])[:, None])
    residuals = known - means[codes]
    within = (residuals.T * weights) @ residuals + _RIDGE * np.eye(known.shape[1])
    slopes = np.linalg.solve(within, means.T)
    offsets = np.log(priors) - (means * slopes.T).sum(axis=1) / 2
    return classes[(new @ slopes + offsets).argmax(axis=1)]
