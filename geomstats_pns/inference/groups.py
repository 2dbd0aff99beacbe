"""The linear algebra of a design: the spans of its columns, and rows that belong together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from geomstats_pns.validation import read_labels

# A residual that keeps less of its variance than this is fitted exactly.
_LEAST_FREEDOM = 1e-9

LEAST_NEW = 1e-7
"""A unit column of which so little is new only repeats the others."""


@dataclass(frozen=True, eq=False)
class Groups:
    """A split of the rows. ``noun`` is what a report calls its parts."""

    codes: np.ndarray
    """The number of each row's group, from zero."""
    noun: str

    @classmethod
    def read(cls, labels: Any, n_rows: int) -> Self:
        """Return the user's ``groups``. Without any, each row is its own."""
        codes = np.arange(n_rows)
        if labels is not None:
            codes = pd.factorize(read_labels(labels, n_rows, "groups"))[0]
        return cls(codes, "rows" if codes.max() + 1 == n_rows else "groups")

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many rows each group has."""
        return np.bincount(self.codes)

    @property
    def count(self) -> int:
        """How many groups there are."""
        return len(self.sizes)

    @property
    def are_rows(self) -> bool:
        """Whether each row is alone."""
        return self.count == len(self.codes)

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The first row of each group."""
        return np.unique(self.codes, return_index=True)[1]

    def take(self, rows: np.ndarray) -> Groups:
        """Return the groups of some of the rows."""
        return Groups(pd.factorize(self.codes[rows])[0], self.noun)

    def count_in(self, classes: Groups) -> np.ndarray:
        """Return how many of these groups have rows in each class."""
        pairs = np.unique(classes.codes * self.count + self.codes)
        return np.bincount(pairs // self.count)

    def are_uniform_in(self, values: np.ndarray) -> bool:
        """Tell whether the rows of each group all have the same values."""
        return np.allclose(values, values[self.first_rows][self.codes], rtol=1e-12, atol=0)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Take each group's mean out of a matrix."""
        n_rows = len(self.codes)
        averages = sparse.csr_array((1 / self.sizes[self.codes], (self.codes, np.arange(n_rows))))
        return values - (averages @ values)[self.codes]

    def unshrunk(self, residuals: np.ndarray, basis: np.ndarray) -> np.ndarray:
        """Stretch residuals back to the size of the noise (Bell and McCaffrey 2002).

        A fit to orthonormal columns is drawn toward each group. For a single row, whose leverage
        is ``h``, this divides by ``sqrt(1 - h)``. What is fitted exactly becomes zero.
        """
        if self.are_rows:
            return residuals * _stretch(np.vecdot(basis, basis))[:, None]
        result = residuals.copy()
        for rows in self._stacks:
            axes, lengths, _ = np.linalg.svd(basis[rows], full_matrices=False)
            gains = _stretch(lengths**2) - 1
            result[rows] += (axes * gains[:, None]) @ (axes.mT @ residuals[rows])
        return result

    def times_scatter(self, noise: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Multiply each group's part of some columns by the products of its rows of noise."""
        result = np.empty_like(columns)
        for rows in self._stacks:
            part = noise[rows]
            if part.shape[1] < part.shape[2]:
                result[rows] = (part @ part.mT) @ columns[rows]
            else:
                result[rows] = part @ (part.mT @ columns[rows])
        return result

    @cached_property
    def _stacks(self) -> list[np.ndarray]:
        """For each size of group, a matrix with the rows of one such group in each line."""
        order = np.argsort(self.codes, kind="stable")
        sizes = self.sizes[self.codes[order]]
        return [order[sizes == size].reshape(-1, size) for size in np.unique(self.sizes)]


def _stretch(leverages: np.ndarray) -> np.ndarray:
    freedoms = 1 - leverages
    return np.where(freedoms > _LEAST_FREEDOM, freedoms, np.inf) ** -0.5


def standardise(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return columns centred and of unit length, and their scales. Constant ones become zero."""
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    rounding = len(columns) * np.finfo(float).eps * abs(columns).max(axis=0, initial=0)
    scales = np.where(lengths > rounding, lengths, 1)
    return centred / scales * (lengths > rounding), scales


def span(columns: np.ndarray, beyond: np.ndarray | None = None) -> np.ndarray:
    """Return an orthonormal basis of some columns, or of their part outside an orthonormal one."""
    columns = columns[:, columns.any(axis=0)]
    if beyond is not None:
        # Once leaves rounding that matters where little is new.
        columns = residuals(residuals(columns, beyond), beyond)
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > LEAST_NEW]


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return what a least-squares fit to orthonormal columns leaves."""
    return values - basis @ (basis.T @ values)


def with_constant(columns: np.ndarray) -> np.ndarray:
    """Put a constant column of unit length first."""
    return np.hstack([np.full((len(columns), 1), len(columns) ** -0.5), columns])
