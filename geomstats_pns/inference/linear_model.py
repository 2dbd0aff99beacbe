"""Analysis of variance in the tangent space."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from geomstats_pns.backend import Array
from geomstats_pns.inference import anova_report, pairs
from geomstats_pns.inference.design import Design
from geomstats_pns.inference.effects import Effect, settings, stops
from geomstats_pns.inference.groups import residuals
from geomstats_pns.inference.hypothesis import f_ratio
from geomstats_pns.inference.pairs import Disparity, Pairwise
from geomstats_pns.inference.permutations import LEVEL, Draws, Outcome, doubts
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.report import Report, Result
from geomstats_pns.validation import check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAST_ROWS = ("Residual", "Total")
_N_STOPS = 25


def anova(
    X: Any,
    formula: str,
    data: Any,
    space: Any = None,
    *,
    groups: Any = None,
    sums: str = "marginal",
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> "Anova":
    """Share out the variance of the rows among the terms of a formula, and test each term.

    A linear model is fitted in the tangent space at the mean; for shapes this is Procrustes ANOVA.
    Each p-value comes from flipping the signs of the residuals of the model without that term, so
    the rows need not be equally spread.

    Parameters
    ----------
    X : array-like, shape=[n_samples, n_features]
        The response, as in :func:`compare`.
    formula : str
        The terms, such as ``"species * site"`` or ``"log(size) + sex"``. Numbers are quantities;
        write ``C(name)`` for numbers that stand for groups. A formula is run as Python code.
    data : frame or dict
        The formula's variables, with a value for each row of ``X``, in the same order.
    space : manifold or adapter, optional
        Where the data lie. Without it, rows of any length are read as directions.
    groups : str or array-like, shape=[n_samples], optional
        What each row was measured on, such as its subject: a name in ``data``, or a label for each
        row. Terms may vary within groups or between them. Without it, rows are independent, except
        that a term is tested over any factor that the formula nests in it.
    sums : {"marginal", "sequential"}, default="marginal"
        A term is credited with what it adds to all terms that do not contain it, or to the terms
        that are written before it.
    n_resamples : int, default=9999
        How many times to flip. The least p-value is ``1 / (1 + n_resamples)``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the resamples.

    Returns
    -------
    result : Anova
        Prints as a table with a verdict, and has ``table``, ``plot()`` and, for each term,
        ``pairwise``, ``disparity``, ``adjusted``, ``predict`` and ``plot_term``.

    Examples
    --------
    >>> from geomstats.datasets.utils import load_optical_nerves
    >>> from geomstats.geometry.pre_shape import PreShapeSpace
    >>> nerves, glaucoma, monkey = load_optical_nerves()
    >>> data = {"glaucoma": glaucoma, "monkey": monkey}
    >>> result = anova(nerves, "glaucoma", data, PreShapeSpace(5, 3), groups="monkey")
    >>> result.table["df"].to_dict()
    {'glaucoma': 1, 'Residual': 20, 'Total': 21}
    """
    check_choice("sums", sums, ("marginal", "sequential"))
    draws, tangent = Draws.read(n_resamples, random_state), TangentSample.read(X, space)
    coordinates, n_rows = tangent.coordinates, len(tangent.coordinates)
    design = Design.read(formula, data, groups, sums == "marginal", X, n_rows)
    if name := next((each for each in _LAST_ROWS if each in design.terms), None):
        raise ValueError(f"{name} names a row of the table, so write this term as I({name}).")
    hypotheses = {name: design.hypothesis(term) for name, term in design.terms.items()}

    total, left = (
        np.square(coordinates).sum(),
        np.square(residuals(coordinates, design.basis)).sum(),
    )
    degrees_left = n_rows - 1 - design.basis.shape[1]
    rows, outcomes, nulls = {}, {}, []
    for name, hypothesis in hypotheses.items():
        term = design.terms[name]
        outcome = hypothesis.test(coordinates, draws, hypothesis.groups.count_in(term.cells))
        outcome = replace(outcome, is_confounded=design.is_confounded(term))
        squares = hypothesis.sum_of_squares(coordinates)
        observed = f_ratio(squares, hypothesis.degrees, left, degrees_left)
        rows[name] = [hypothesis.degrees, squares, squares / total, observed, outcome.pvalue]
        outcomes[name] = outcome
        nulls.append(outcome.null_beside(observed))
    rows["Residual"] = [degrees_left, left, left / total, np.nan, np.nan]
    rows["Total"] = [n_rows - 1, total, 1, np.nan, np.nan]
    columns = ["df", "sum_sq", "r_squared", "F", "pvalue"]
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="term"), columns)
    notes = (*anova_report.design_notes(design), *doubts(outcomes), *draws.notes)
    return Anova(table, np.column_stack(nulls), notes, tangent, design, draws, outcomes)


@dataclass(frozen=True, eq=False, repr=False)
class Anova(Result):
    """The result of :func:`anova`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    table : DataFrame
        A row for each term, then ``"Residual"`` and ``"Total"``. The columns are ``df``,
        ``sum_sq``, ``r_squared``, ``F`` and ``pvalue``.
    null_distribution : array, shape=[n_resamples, n_terms]
        Each term's F for each resample.
    notes : tuple of str
        Reasons to read a p-value with care.

    Examples
    --------
    >>> from geomstats_pns import LatLonToSphere, anova
    >>> places = [[10, 0], [12, 0], [50, 0], [54, 0]]
    >>> result = anova(places, "side", {"side": list("SSNN")}, LatLonToSphere())
    >>> {side: round(float(place[0])) for side, place in result.predict("side").items()}
    {'N': 52, 'S': 11}
    """

    table: pd.DataFrame
    null_distribution: np.ndarray
    notes: tuple[str, ...]
    _tangent: TangentSample
    _design: Design
    _draws: Draws
    _outcomes: dict[str, Outcome]

    def predict(self, term: str) -> dict[str, Array]:
        """Return the points that a term predicts, each like a row of the data.

        There is one for each group, or for the least and the greatest value of a quantity. They
        come from the whole model, with the other variables at their means. An interaction includes
        its main effects.
        """
        chosen = self._design.term(term)
        rows = settings(chosen)
        effect = Effect.predicted(self._design, chosen, np.array(list(rows.values())))
        points = self._tangent.like_data(self._tangent.points(effect.weights))
        return dict(zip(rows, points, strict=True))

    def pairwise(self, term: str) -> Pairwise:
        """Test which of a term's groups differ, with the other variables at their means.

        Parameters
        ----------
        term : str
            A term of groups, or an interaction of such terms, from the index of ``table``.

        Returns
        -------
        result : Pairwise
            Its ``table`` has the ``distance``, ``pvalue`` and ``adjusted_pvalue`` of each pair.
        """
        return pairs.pairwise(self._tangent, self._design, self._design.term(term), self._draws)

    def disparity(self, term: str) -> Disparity:
        """Test whether a term's groups differ in their spread round what the model predicts.

        Parameters
        ----------
        term : str
            As in :meth:`pairwise`.

        Returns
        -------
        result : Disparity
            It has the ``variances``, a ``pvalue`` for all being equal, and a ``table`` of pairs.
        """
        return pairs.disparity(self._tangent, self._design, self._design.term(term), self._draws)

    def adjusted(self, term: str) -> Array:
        """Return the rows with a term's effect taken out, such as shapes at one size.

        Each row moves to where the model would put it with the term's variables at their means.
        It keeps its residual and the effects of its other variables.

        Parameters
        ----------
        term : str
            A name from the index of ``table``.

        Returns
        -------
        rows : array or DataFrame, shape=[n_samples, ...]
            Like the data, with the names of a frame. Shapes are aligned, centred and of unit size.
        """
        effect = Effect.in_each_row(self._design, self._design.term(term))
        rows, header = (
            self._tangent.rows_less(effect.contrasts, effect.estimator),
            self._tangent.header,
        )
        # The names of columns say how to read them, so a frame stays one.
        return self._tangent.like_data(rows) if header is None else pd.DataFrame(rows, **header)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each term's share of the variance, with its p-value."""
        from geomstats_pns.plotting.findings import draw_terms

        return draw_terms(self.table.iloc[:-1], LEVEL, ax)

    def plot_term(
        self, term: str, *, magnify: float = 1, edges: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw what a term predicts: shapes, or for other data, marks among the rows.

        A quantity is drawn as a path, on a scale of colours.

        Parameters
        ----------
        term : str
            A name from the index of ``table``.
        magnify : float, default=1
            Stretch the differences from the mean, to make small ones visible.
        edges : array-like or "outline", optional
            Landmarks to join, as in :func:`~geomstats_pns.plotting.plot_shape_mode`.
        ax : Axes, optional
            Where to draw. A new figure by default.

        Returns
        -------
        ax : Axes
        """
        design, title = self._design, f"Predicted by {term}"
        chosen = design.term(term)
        if len(chosen.quantities) == 1:
            paths = stops(chosen, _N_STOPS)
            weights = Effect.predicted(design, chosen, np.concatenate(paths)).weights
            return self._tangent.plot_trend(weights, paths, chosen, title, magnify, edges, ax)
        rows = settings(chosen)
        effect = Effect.predicted(design, chosen, np.arange(design.n_rows))
        shown = replace(effect, contrasts=effect.contrasts[list(rows.values())])
        nearest = cdist(effect.contrasts, shown.contrasts).argmin(axis=1)
        means = dict(zip(rows, shown.weights, strict=True))
        return self._tangent.plot_predictions(means, nearest, title, magnify, edges, ax)

    def summary(self) -> Report:
        """Return the printed table, with what it means."""
        table, outcomes, design = self.table, self._outcomes, self._design
        title = f"Analysis of variance of {design.n_rows} rows, by {self._draws.count:,} resamples"
        parts = [
            anova_report.shown(table, outcomes),
            anova_report.findings(table, outcomes, design),
        ]
        return Report(title, [*parts, *self.notes])
