"""The test that some columns of a linear model explain nothing.

Whole groups of residuals change sign at random.
A residual keeps its size and its row, so the rows need not be alike (Hemerik, Goeman and Finos
2020). Each flipped sum is divided by its own variance, as in De Santis et al. (2022), but here that
variance allows each group a spread of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from geomstats_pns.inference.groups import LEAST_NEW, Groups, residuals, span, with_constant
from geomstats_pns.inference.permutations import Draws, Outcome, Statistic, ratio

MOSTLY = 0.5
"""What varies within groups by more than this share is compared within them."""
# A class of fewer rows cannot show its spread, and flipping would never find it.
_FEWEST_TO_FLIP = 4
# Squares under this share of the total are the rounding of an exact fit.
_EXACT_FIT = 1e-20
# So much of the effect is shared out evenly as spread. Without any, a few widely spread groups
# would set a floor under p, however large the effect. With much more, the level would suffer.
_EFFECT_SHARED = 0.5
# A pattern of signs that leaves less of the variance has turned the term into the other columns.
_NOTHING_LEFT = 1e-10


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
        return squares if squares > _EXACT_FIT * np.vdot(values, values) else 0.0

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


def flipped_squares(
    tested: np.ndarray, others: np.ndarray, values: np.ndarray, groups: Groups
) -> Statistic:
    """Return the squares along ``tested`` over their variance, for rows of a sign for each group.

    ``tested`` and ``others`` are orthonormal columns, and ``values`` are residuals from ``others``.
    """
    mean_square = np.square(tested.T @ values).sum() / tested.shape[1]
    basis = np.hstack([tested, others])
    noise = groups.unshrunk(residuals(values, tested), basis)
    covaried = groups.times_scatter(noise, basis)
    covaried += _EFFECT_SHARED * mean_square / groups.count * basis
    of_tested, of_others = np.hsplit(covaried, [tested.shape[1]])
    # With V the covariance and H the projection on the others, the variance of a flipped column q
    # is q'(I - H)V(I - H)q. That is q'Vq, which no sign changes, less (q'others).(q'partners).
    whole = np.vdot(tested, of_tested)
    partners = 2 * of_others - others @ (others.T @ of_others)
    factors = np.vstack([values.T, others.T, partners.T])
    ends = np.cumsum([values.shape[1], others.shape[1]])

    def of(signs: np.ndarray) -> np.ndarray:
        signs = signs if groups.are_rows else signs.take(groups.codes, axis=1)
        squares, variances = np.zeros(len(signs)), np.full(len(signs), whole)
        for column in tested.T:
            sums, along_others, along_partners = np.split(factors @ (signs * column).T, ends)
            squares += np.einsum("ij,ij->j", sums, sums)
            variances -= np.einsum("ij,ij->j", along_others, along_partners)
        return squares / np.where(variances > _NOTHING_LEFT * whole, variances, np.inf)

    return Statistic(of, len(values) + len(factors))
