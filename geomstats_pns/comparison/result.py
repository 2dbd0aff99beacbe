"""What a comparison found, as numbers, words and a picture."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geomstats_pns.backend import Array
from geomstats_pns.comparison.verdict import Verdict
from geomstats_pns.learning.report import Report, formatted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNIFORM_LEVEL = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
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

    def __repr__(self) -> str:
        return repr(self._report())

    def _repr_html_(self) -> str:
        return self._report()._repr_html_()

    def _report(self) -> Report:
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
