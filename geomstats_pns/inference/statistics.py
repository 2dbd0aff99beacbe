"""Statistics of the difference between two groups, each for many labellings at once.

A labelling is a row of zeros and ones that marks the first group. Coordinates are centred.
"""

from dataclasses import dataclass

import numpy as np

from geomstats_pns.inference.permutations import Statistic, ratio

# Added to whitened covariances, which are singular where the groups separate without any spread.
_RIDGE = 1e-12


@dataclass(frozen=True, eq=False)
class NamedStatistic(Statistic):
    """A function of labellings, and what its user should know."""

    name: str
    notes: tuple[str, ...]


def _between_squares(labellings: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Return the sum of squares between the groups, ``|d|^2 / (1/n1 + 1/n2)``."""
    n_rows, n_first = len(coordinates), labellings[0].sum()
    sums = labellings @ coordinates
    return np.einsum("ij,ij->i", sums, sums) * n_rows / (n_first * (n_rows - n_first))


def hotelling(coordinates: np.ndarray) -> NamedStatistic:
    """Measure the difference by the pooled covariance.

    No labelling changes the total scatter, and the scatter within groups differs from it by a
    matrix of rank one. So after one whitening, no labelling needs an inverse.
    """
    white, notes = _whitened(coordinates)
    n_rows, dim = white.shape

    def of(labellings: np.ndarray) -> np.ndarray:
        return (n_rows - dim - 1) / dim * ratio(_between_squares(labellings, white), 1.0)

    return NamedStatistic(of, n_rows, "Hotelling's F", notes)


def james(coordinates: np.ndarray) -> NamedStatistic:
    """Measure the difference by each group's own covariance."""
    white, notes = _whitened(coordinates)
    n_rows, dim = white.shape

    def of(labellings: np.ndarray) -> np.ndarray:
        # The statistic is symmetric, and the smaller group is the quicker to gather.
        is_smaller = labellings == (2 * labellings[0].sum() <= n_rows)
        rows = white[np.nonzero(is_smaller)[1]].reshape(len(labellings), -1, dim)
        n_1, n_2 = rows.shape[1], n_rows - rows.shape[1]
        sums = rows.sum(axis=1)[..., None]
        scatter, outer = rows.mT @ rows, sums * sums.mT
        first = (scatter - outer / n_1) / (n_1 * (n_1 - 1))
        second = (np.eye(dim) * (1 + _RIDGE) - scatter - outer / n_2) / (n_2 * (n_2 - 1))
        difference = sums * (1 / n_1 + 1 / n_2)
        return (difference * np.linalg.solve(first + second, difference)).sum(axis=(1, 2))

    return NamedStatistic(of, (n_rows + 4 * dim) * dim, "James's T²", notes)


def _whitened(coordinates: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return principal coordinates with a total scatter of one, and what the user should know."""
    n_rows, dim = coordinates.shape
    notes: tuple[str, ...] = ()
    if dim > n_rows - 2:
        # Every labelling would separate the groups. The axes ignore the labels, so p stays exact.
        dim = (n_rows - 2) // 2
        notes = (
            f"{n_rows} rows are too few for a covariance in every dimension, so the statistic "
            f'uses the first {dim} principal components. statistic="goodall" uses them all.',
        )
    elif dim > n_rows / 2:
        notes = (
            f"A covariance in {dim} dimensions from {n_rows} rows is poorly known, so this test "
            'can easily miss a difference. statistic="goodall" needs none.',
        )
    return coordinates[:, :dim] / np.linalg.norm(coordinates[:, :dim], axis=0), notes
