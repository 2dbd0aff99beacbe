"""Which method is best, and whether its lead is beyond the noise."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from geomstats_pns.comparison.folds import HeldOut

_LEVEL = 0.05
# With enough rows any lead is significant, and with few rows hardly any is. So a lead under the
# first share of the error is always a tie, and one over the second is a win with its doubt stated.
_LEAST_LEAD, _LARGE_LEAD = 0.01, 0.1


@dataclass(frozen=True)
class Verdict:
    """How the methods rank with one count of components.

    Attributes
    ----------
    best : str
        The method of least held-out error.
    leads : dict
        For each other method, nearest first, the share of its RMS error that the best one saves.
    p_values : dict
        For each other method, the two-sided p-value of that lead.
    """

    best: str
    leads: dict[str, float]
    p_values: dict[str, float]

    @property
    def tied(self) -> list[str]:
        """The other methods that the best one does not beat."""
        return [
            name
            for name, lead in self.leads.items()
            if lead < (_LEAST_LEAD if self.p_values[name] <= _LEVEL else _LARGE_LEAD)
        ]

    @property
    def winner(self) -> str | None:
        """The best method, if there are others and it beats them all."""
        return self.best if self.leads and not self.tied else None

    @property
    def is_significant(self) -> bool:
        """Whether there is a winner whose every lead is beyond the noise."""
        return self.winner is not None and max(self.p_values.values()) <= _LEVEL

    def __str__(self) -> str:
        if not self.leads:
            return f"{self.best} is the only method."
        beaten = [name for name in self.leads if name not in self.tied]
        if not beaten:
            return "a tie. No method has a lead that matters."
        rival = beaten[0]
        lead = f"{self.leads[rival]:.0%} less error than {rival}"
        p_value = max(self.p_values[name] for name in beaten)
        evidence = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
        noise = f"The lead is beyond the noise ({evidence})."
        if p_value > _LEVEL:
            noise = f"The lead is large, but within the noise of so few rows ({evidence})."
        if not self.tied:
            return f"{self.best} wins, with {lead}. {noise}"
        *leaders, last = [self.best, *self.tied]
        return f"a tie between {', '.join(leaders)} and {last}, with {lead}. {noise}"


def judge(squares: dict[str, np.ndarray], held_out: HeldOut, negligible: float) -> Verdict:
    """Rank methods by their squared errors on the same held-out rows, with paired t-tests.

    Errors that differ by less than ``negligible`` are equal.
    """
    errors = {name: float(np.sqrt(values @ held_out.weights)) for name, values in squares.items()}
    best, *others = sorted(errors, key=errors.__getitem__)
    leads, p_values = dict.fromkeys(others, 0.0), dict.fromkeys(others, 1.0)
    for name in others:
        if errors[name] - errors[best] > negligible:
            leads[name] = 1 - errors[best] / errors[name]
            p_values[name] = _paired_p_value(squares[name] - squares[best], held_out)
    return Verdict(best, leads, p_values)


def _paired_p_value(gaps: np.ndarray, held_out: HeldOut) -> float:
    if (n_units := held_out.n_units) < 2:
        return 1.0
    noise = held_out.standard_error(gaps)
    return float(2 * stats.t.sf(gaps @ held_out.weights / noise, n_units - 1)) if noise else 0.0
