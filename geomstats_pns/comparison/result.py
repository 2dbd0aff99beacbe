"""What a comparison found, as numbers, words and a picture."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from geomstats_pns.backend import Array
from geomstats_pns.comparison.folds import HeldOut
from geomstats_pns.learning.report import Report, Result, formatted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVEL = 0.05
# With enough rows any lead is significant, and with few rows hardly any is. So a lead under the
# first share of the error is always a tie, and one over the second is a win with its doubt stated.
_LEAST_LEAD, _LARGE_LEAD = 0.01, 0.1
_UNIFORM_LEVEL = 0.01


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


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The result of :func:`compare`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    table : DataFrame
        A row per ``method`` and ``n_components``. ``train_error`` and ``test_error`` are RMS
        geodesic errors, and ``test_error_std`` is the spread of the latter over folds.
        ``train_explained`` and ``test_explained`` are ``1 - error**2 / variance``. ``fit_time`` is
        the mean time of one fit, in seconds.
    verdicts : dict
        For each count of components: the ``best`` method, its ``leads`` over the others, their
        ``p_values``, the methods ``tied`` with it, and whether its win ``is_significant``.
    variance : float
        The Fréchet variance of all rows.
    means : dict
        The ``"Fréchet"``, ``"PNS"`` and ``"Euclidean"`` means of all rows, each like a row of the
        data. Rows that sum to zero have no Euclidean mean on the sphere, and a space that is no
        sphere has only the first.
    mean_distances : DataFrame
        The distance between each two of those means.
    uniformity_p_value : float
        Small where the data are not uniform. NaN on a manifold that has no such test.
    inputs : dict
        What each method was given: ``"unit vectors"``, ``"raw rows"`` or, on a manifold that is no
        sphere, its points as ``"flat rows"``.
    groups : array, shape=[n_samples]
        A number per row. Rows that share one were counted as one observation; those without
        weight have -1.
    y_table : DataFrame or None
        With ``y``, a row per ``method`` and ``n_components``: the ``n_columns`` of coordinates,
        their held-out ``score`` (accuracy or R²), and its ``standard_error``.
    y_description : str
        How ``y`` was read and scored.
    unit : str
        ``"rad"`` where the errors are angles, and otherwise empty.
    notes : tuple of str
        Reasons to doubt the verdicts, such as a few rows that hold most of the variance.
    title : str
        What was compared.

    Examples
    --------
    >>> from geomstats_pns.comparison import compare
    >>> from geomstats_pns.util import make_nested_spheres
    >>> result = compare(make_nested_spheres(100, random_state=0))
    >>> result.winners, result.verdicts[1].is_significant, result.looks_uniform
    ({1: 'PNS'}, True, False)
    """

    table: pd.DataFrame
    verdicts: dict[int, Verdict]
    variance: float
    means: dict[str, Array]
    mean_distances: pd.DataFrame
    uniformity_p_value: float
    inputs: dict[str, str]
    groups: np.ndarray
    y_table: pd.DataFrame | None
    y_description: str
    unit: str
    notes: tuple[str, ...]
    title: str

    @property
    def looks_uniform(self) -> bool:
        """Whether the data cannot be told from uniform, at the 1% level."""
        return self.uniformity_p_value > _UNIFORM_LEVEL

    @property
    def winners(self) -> dict[int, str | None]:
        """The winner for each count of components: ``None`` for a tie, or for uniform data."""
        return {
            count: None if self.looks_uniform else verdict.winner
            for count, verdict in self.verdicts.items()
        }

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each method's errors, as :func:`geomstats_pns.plotting.plot_errors` does."""
        from geomstats_pns.plotting import plot_errors

        return plot_errors(self, ax=ax)

    def summary(self) -> Report:
        """Return the printed table, with its verdicts."""
        unit = ", in radians," if self.unit else ""
        note = (
            f"Errors are RMS geodesic distances{unit} from rows to their reconstructions. "
            "Spread is the standard deviation of the held-out error over folds. Explained is the "
            "share of Fréchet variance, on held-out rows."
        )
        on_errors = [self._shown_table(), note, self._on_inputs(), *self.notes, *self._findings()]
        return Report(self.title, [*on_errors, *self._on_y(), self._on_means()])

    def _shown_table(self) -> pd.DataFrame:
        table = self.table.sort_values("n_components", kind="stable")
        # Rounding would show as noise where all components are kept.
        errors = table[["train_error", "test_error", "test_error_std"]].round(13)
        return pd.DataFrame(
            {
                "components": list(table["n_components"]),
                "method": list(table["method"]),
                "train error": formatted(errors["train_error"], "#.4g"),
                "held-out error": formatted(errors["test_error"], "#.4g"),
                "spread": formatted(errors["test_error_std"], "#.2g"),
                "explained": formatted(table["test_explained"], ".1%"),
                "fit ms": formatted(1000 * table["fit_time"], ",.1f"),
            }
        )

    def _on_inputs(self) -> str:
        given: dict[str, list[str]] = {}
        for name, kind in self.inputs.items():
            given.setdefault(kind, []).append(name)
        text = " ".join(f"Given {kind}: {', '.join(names)}." for kind, names in given.items())
        if len(given) == 1:
            text = f"Every method was given {next(iter(given))}."
        if (n_groups := self.groups.max() + 1) < (n_rows := np.count_nonzero(self.groups >= 0)):
            text += (
                f" The {n_rows} rows count as {n_groups} observations, since a group or "
                "a set of near copies counts once."
            )
        return text

    def _on_y(self) -> list[str | pd.DataFrame]:
        if self.y_table is None:
            return [
                "This ranks reconstructions. To choose features for a classifier or a regression, "
                "pass y."
            ]
        table = self.y_table.sort_values("n_components", kind="stable")
        shown = {
            "components": list(table["n_components"]),
            "method": list(table["method"]),
            "columns": list(table["n_columns"]),
            "score on y": formatted(table["score"], ".3f"),
            "standard error": formatted(table["standard_error"], ".3f"),
        }
        advice = (
            "To choose features, go by these scores and not by the errors. Scores within a "
            "standard error or two of each other may differ by chance."
        )
        return [pd.DataFrame(shown), f"{self.y_description} {advice}"]

    def _findings(self) -> list[str]:
        if self.looks_uniform:
            return [
                f"These data cannot be told from uniform (p = {self.uniformity_p_value:.2g}), so "
                "there is no winner. The explained shares show no structure: any great circle "
                "seems to explain 81% of the variance of uniform points on S^2."
            ]
        return [
            f"With {count} component{'s' * (count > 1)}: {verdict}"
            for count, verdict in self.verdicts.items()
        ]

    def _on_means(self) -> str:
        pairs = ", ".join(
            f"{a} to {b} {self.mean_distances[a][b]:.3g}"
            for a, b in itertools.combinations(self.means, 2)
        )
        spread = f"The rows' RMS distance from their Fréchet mean is {self.variance**0.5:.3g}."
        return f"Distances between the means: {pairs}. {spread}" if pairs else spread
