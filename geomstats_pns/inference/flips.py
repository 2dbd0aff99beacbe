"""A test's statistic when whole groups of residuals change sign at random.

A residual keeps its size and its row, so the rows need not be alike (Hemerik, Goeman and Finos
2020). Each flipped sum is divided by its own variance, as in De Santis et al. (2022), but here that
variance allows each group a spread of its own.
"""

import numpy as np

from geomstats_pns.inference.groups import Groups
from geomstats_pns.inference.permutations import Statistic
from geomstats_pns.inference.spans import residuals

# So much of the effect is shared out evenly as spread. Without any, a few widely spread groups
# would set a floor under p, however large the effect. With much more, the level would suffer.
_EFFECT_SHARED = 0.5
# A pattern of signs that leaves less of the variance has turned the term into the other columns.
_NOTHING_LEFT = 1e-10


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
