"""The test that some columns of a linear model explain nothing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from geomstats_pns.inference.flips import flipped_squares
from geomstats_pns.inference.groups import Groups
from geomstats_pns.inference.outcome import Outcome
from geomstats_pns.inference.permutations import Draws, Statistic, ratio
from geomstats_pns.inference.spans import LEAST_NEW, residuals, span, with_constant

MOSTLY = 0.5
"""What varies within groups by more than this share is compared within them."""

# A class of fewer rows cannot show its spread, and flipping would never find it.
_FEWEST_TO_FLIP = 4
# Squares under this share of the total are the rounding of an exact fit.
_ROUNDING = 1e-20


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Orthonormal columns: those that are ``tested``, and the ``others`` of the model."""

    tested: np.ndarray
    others: np.ndarray
    groups: Groups
    is_within: bool
    """Whether each group's mean is out of the columns, and is to be taken out of the values."""

    @classmethod
    def of(cls, columns: np.ndarray, given: np.ndarray, model: np.ndarray, groups: Groups) -> Self:
        """Ask what ``columns`` add to ``given``. All three are centred, and of about unit length.

        What the rest of the ``model`` explains is taken out, so that it does not count as noise.
        """
        tested = span(columns, span(given))
        if not groups.are_rows and _varies_within(tested, groups):
            within = span(groups.centred(columns), span(groups.centred(given)))
            if within.shape == tested.shape:
                return cls(within, span(groups.centred(model), within), groups, True)
        return cls(tested, with_constant(span(model, tested)), groups, False)

    @property
    def degrees(self) -> int:
        """The degrees of freedom that are tested."""
        return self.tested.shape[1]

    def sum_of_squares(self, values: np.ndarray) -> float:
        """Return how much of the values the tested columns explain."""
        squares = float(np.square(self.tested.T @ values).sum())
        return squares if squares > _ROUNDING * np.vdot(values, values) else 0.0

    def test(self, values: np.ndarray, draws: Draws, class_sizes: np.ndarray) -> Outcome:
        """Flip the signs of the residuals or, if a class is too small for that, shuffle them.

        ``class_sizes`` count groups.
        """
        if self.groups.are_rows and class_sizes.min() < _FEWEST_TO_FLIP:
            return self.shuffle(values, draws)
        return replace(self.flip(values, draws), n_in_smallest=class_sizes.min())

    def flip(self, values: np.ndarray, draws: Draws) -> Outcome:
        """Test by the signs of each group's residuals, which need not be equally spread."""
        squares = flipped_squares(self.tested, self.others, self._left(values), self.groups)
        return self._outcome(values, *draws.flip(squares, self.groups.count), is_shuffled=False)

    def shuffle(self, values: np.ndarray, draws: Draws) -> Outcome:
        """Test by the order of the residuals, which must be single rows that are all alike."""
        found = draws.shuffle(self._f_ratio(self._left(values)), np.arange(len(values)))
        return self._outcome(values, *found, is_shuffled=True)

    def _left(self, values: np.ndarray) -> np.ndarray:
        """Return the residuals of the model in which the hypothesis holds."""
        return residuals(self.groups.centred(values) if self.is_within else values, self.others)

    def _outcome(
        self, values: np.ndarray, observed: float, null: np.ndarray, *, is_shuffled: bool
    ) -> Outcome:
        leverages = np.bincount(self.groups.codes, np.vecdot(self.tested, self.tested))
        leverages = leverages[leverages > LEAST_NEW**2]
        return Outcome(
            observed if self.sum_of_squares(values) else 0.0,
            null,
            self.groups.noun,
            len(leverages),
            float(leverages.sum() ** 2 / (leverages @ leverages)),
            is_shuffled,
            self.is_within,
        )

    def _f_ratio(self, values: np.ndarray) -> Statistic:
        """Return F, for orders of the rows (Freedman and Lane 1983)."""
        # The constant is left out: in any order, residuals have no part along it.
        basis, total = np.hstack([self.tested, self.others[:, 1:]]), np.vdot(values, values)
        (n_rows, rank), width = basis.shape, values.shape[1]
        # To shuffle either side comes to the same, and the narrower is the quicker.
        narrow, wide = (basis, values) if rank <= width else (values, basis)
        narrow = np.ascontiguousarray(narrow.T)

        def of(orders: np.ndarray) -> np.ndarray:
            products = narrow.take(orders, axis=1).reshape(-1, n_rows) @ wide
            products = np.square(products, out=products).reshape(len(narrow), len(orders), -1)
            squares = products.sum(axis=2).T if rank <= width else products.sum(axis=0)
            own, rest = (part.sum(axis=1) for part in np.hsplit(squares, [self.degrees]))
            return (n_rows - 1 - rank) / self.degrees * ratio(own, total - rest)

        return Statistic(of, len(narrow) * (n_rows + wide.shape[1]))


def f_ratio(explained: float, degrees: int, left: float, degrees_left: int) -> float:
    """Return one mean square over another, which is infinite if that is only rounding."""
    return float(degrees_left / degrees * ratio(explained, explained + left))


def _varies_within(basis: np.ndarray, groups: Groups) -> bool:
    """Tell whether every mixture of these orthonormal columns varies mostly within the groups."""
    return bool((np.linalg.eigvalsh(basis.T @ groups.centred(basis)) > MOSTLY + LEAST_NEW).all())
