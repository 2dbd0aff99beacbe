"""A term's effect in the whole model: what it predicts, with the other variables at their means."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from geomstats_pns.inference.design import Design
from geomstats_pns.inference.groups import LEAST_NEW, Groups, standardise
from geomstats_pns.inference.hypothesis import MOSTLY, Hypothesis
from geomstats_pns.inference.terms import Factor, Term
from geomstats_pns.validation import warn

# Of a prediction's columns, no more than this share may lie where the data say nothing.
_UNKNOWN = 1e-5


@dataclass(frozen=True, eq=False)
class Effect:
    """Differences from the mean, each as a row of coefficients on ``basis``."""

    basis: np.ndarray
    """Orthonormal columns of the model, but for its constant."""
    groups: Groups
    contrasts: np.ndarray

    @classmethod
    def predicted(cls, design: Design, term: Term, rows: np.ndarray) -> Self:
        """Return what the term's values in some rows predict."""
        own = _own_factors(design, term)
        return cls._of(design, term, [each for each in design.factors if each not in own], rows)

    @classmethod
    def in_each_row(cls, design: Design, term: Term) -> Self:
        """Return how far each row is from where it would be with the term at its mean."""
        left = cls._of(design, term, _own_factors(design, term), np.arange(design.n_rows))
        return cls(left.basis, left.groups, left.basis - left.contrasts)

    @classmethod
    def _of(cls, design: Design, term: Term, held: Collection[Factor], rows: np.ndarray) -> Self:
        whole = design.model_for(term)
        # An interaction with an empty cell has no mean over the others, so it is left out.
        for terms in whole, [each for each in whole if not each.contains(term)]:
            raw = np.hstack([each.columns() for each in terms])
            columns, scales = standardise(raw)
            basis, lengths, axes = np.linalg.svd(columns, full_matrices=False)
            rank = int((lengths > LEAST_NEW).sum())
            wanted = np.hstack([each.columns(held, rows) for each in terms])
            wanted = (wanted - raw.mean(axis=0)) / scales
            along = wanted @ axes[:rank].T
            if abs(wanted - along @ axes[:rank]).max() <= _UNKNOWN * abs(columns).max():
                if left_out := [each.name for each in whole if each not in terms]:
                    warn(
                        f"Some combinations in {', '.join(left_out)} have no rows, so the effect "
                        f"of {term.name} is taken from the model without it."
                    )
                return cls(basis[:, :rank], design.groups_for(term), along / lengths[:rank])
        others = [each.name for each in whole if not set(each.factors) <= set(term.factors)]
        raise ValueError(
            f"Part of the effect of {term.name} cannot be told from that of {', '.join(others)}, "
            "which therefore cannot be held fixed. If one of those names subjects, pass it as "
            "groups. Otherwise drop the one that overlaps."
        )

    @property
    def estimator(self) -> np.ndarray:
        """The weights on the rows that give the coefficients on ``basis``.

        What varies mostly within groups is measured there, so that a group which lacks some rows
        does not pass its own mean off as an effect.
        """
        within = self.groups.centred(self.basis)
        shares, axes = np.linalg.eigh(within.T @ within)
        is_within = shares > MOSTLY + LEAST_NEW
        weights = self.basis @ axes
        weights[:, is_within] = within @ axes[:, is_within] / shares[is_within]
        return axes @ weights.T

    @property
    def weights(self) -> np.ndarray:
        """For each contrast, the weighted mean of the rows that it comes to."""
        return 1 / len(self.basis) + self.contrasts @ self.estimator

    def no_difference(self, first: int, second: int) -> Hypothesis:
        """Return the hypothesis that two predictions are equal, and all else is free."""
        contrast = (self.contrasts[first] - self.contrasts[second])[None]
        columns = self.basis @ contrast.T / np.linalg.norm(contrast)
        free = self.basis @ linalg.null_space(contrast)
        return Hypothesis.of(columns, free, self.basis, self.groups)


def _own_factors(design: Design, term: Term) -> list[Factor]:
    """Return the factors that move with a term, as the square of a size does with the size."""
    variables = [each.variables for each in term.quantities if len(each.variables) == 1]
    return [each for each in design.factors if term.determines(each) or each.variables in variables]


def settings(term: Term) -> dict[str, int]:
    """Name a row for each combination of classes, and within it for each quantity's two ends."""
    rows = list(term.cells.first_rows)
    if term.quantities:
        by_cell = [each.values.groupby(term.cells.codes) for each in term.quantities]
        rows = list(
            np.transpose([[each.idxmin(), each.idxmax()] for each in by_cell], (2, 0, 1)).flat
        )
    return {", ".join(factor.label(row) for factor in term.factors): row for row in rows}


def stops(term: Term, count: int) -> list[np.ndarray]:
    """Return, for each cell, rows whose values of the term's one quantity rise in even steps."""
    values, paths = term.quantities[0].values.to_numpy(), []
    for cell in range(term.cells.count):
        rows = np.flatnonzero(term.cells.codes == cell)
        rows = rows[np.argsort(values[rows])]
        steps = np.linspace(values[rows[0]], values[rows[-1]], count)
        paths.append(rows[np.unique(np.searchsorted(values[rows], steps))])
    return paths
