"""Analysis of variance in the tangent space, by permutation of residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.inference.design import Design
from geomstats_pns.inference.permutations import (
    LEVEL,
    UNEVEN,
    null_distribution,
    p_value,
    ratio,
    too_few_permutations,
)
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.report import Report, formatted
from geomstats_pns.validation import as_generator, check_integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAST_ROWS = ("Residual", "Total")


def anova(
    X: Any,
    formula: str,
    data: Any,
    space: Any = None,
    *,
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> "Anova":
    """Share out the variance of the rows among the terms of a formula, and test each term.

    A linear model is fitted in the tangent space at the mean; for shapes this is Procrustes ANOVA.
    A term's sum of squares is what it adds to the terms before it. Its p-value comes from
    permuting the residuals of the model without it (Freedman and Lane 1983).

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
    n_resamples : int, default=9999
        How many permutations. The least p-value is ``1 / (1 + n_resamples)``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the permutations.

    Returns
    -------
    result : Anova
        Prints as a table with a verdict, and has ``table``, ``plot()`` and ``plot_term(term)``.

    Examples
    --------
    >>> from geomstats.datasets.utils import load_optical_nerves
    >>> from geomstats.geometry.pre_shape import PreShapeSpace
    >>> nerves, glaucoma, monkey = load_optical_nerves()
    >>> data = {"glaucoma": glaucoma, "monkey": monkey}
    >>> anova(nerves, "C(monkey) + glaucoma", data, PreShapeSpace(5, 3)).table["df"].to_dict()
    {'C(monkey)': 10, 'glaucoma': 1, 'Residual': 10, 'Total': 21}
    """
    n_resamples, rng = check_integer("n_resamples", n_resamples, 1), as_generator(random_state)
    tangent = TangentSample.read(X, space)
    coordinates, n_rows = tangent.coordinates, len(tangent.coordinates)
    design = Design.read(formula, data, n_rows)
    if name := next((each for each in _LAST_ROWS if each in design.terms), None):
        raise ValueError(f"{name} names a row of the table, so write this term as I({name}).")
    bases = [term.basis for term in design.terms.values()]
    degrees = np.array([basis.shape[1] for basis in bases])

    f_ratios, order = _f_ratios(coordinates, bases), np.arange(n_rows)
    observed = f_ratios(order[None])[0]
    n_entries = degrees.sum() * (n_rows + 3 * coordinates.shape[1])
    null = null_distribution(f_ratios, order, n_resamples, n_entries, rng)

    explained = [np.square(basis.T @ coordinates).sum() for basis in bases]
    total = np.square(coordinates).sum()
    squares = np.array([*explained, max(total - sum(explained), 0), total])
    columns = {
        "df": [*degrees, n_rows - 1 - degrees.sum(), n_rows - 1],
        "sum_sq": squares,
        "r_squared": squares / total,
        "F": [*observed, np.nan, np.nan],
        "pvalue": [*p_value(observed, null), np.nan, np.nan],
    }
    table = pd.DataFrame(columns, pd.Index([*design.terms, *_LAST_ROWS], name="term"))
    notes = (*_doubts(coordinates, design), *too_few_permutations(n_resamples))
    return Anova(table, null, notes, tangent, design)


def _doubts(coordinates: np.ndarray, design: Design) -> tuple[str, ...]:
    """Name the terms that rest on rows with larger residuals than the others have."""
    basis = np.hstack([term.basis for term in design.terms.values()])
    squares = backend.squared_norms(coordinates - basis @ (basis.T @ coordinates))
    freedoms = 1 - 1 / len(basis) - backend.squared_norms(basis)
    leverages = {name: backend.squared_norms(term.basis) for name, term in design.terms.items()}
    return tuple(
        f"The rows that weigh most in {name} are also the most spread, so its p-value may be too "
        "small."
        for name, leverage in leverages.items()
        if (leverage @ squares) * freedoms.sum() > UNEVEN * (leverage @ freedoms) * squares.sum()
    )


def _f_ratios(
    coordinates: np.ndarray, bases: list[np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function from orders of the rows to each term's F.

    Without a term, the residuals are those of the whole model plus that term's effect. To permute
    the design comes to the same as to permute these, and then one product serves every term.
    """
    basis = np.hstack(bases)
    (n_rows, rank), width = basis.shape, coordinates.shape[1]
    effects = basis.T @ coordinates
    residuals = coordinates - basis @ effects
    left, both = np.square(residuals).sum(), np.hstack([residuals, basis])
    ends = np.cumsum([each.shape[1] for each in bases])
    parts = [slice(end - each.shape[1], end) for end, each in zip(ends, bases, strict=True)]
    rows = np.ascontiguousarray(basis.T)

    def f_ratios(orders: np.ndarray) -> np.ndarray:
        products = rows.take(orders, axis=1).reshape(-1, n_rows) @ both
        of_residuals, of_basis = products[:, :width], products[:, width:]
        ratios = []
        for part in parts:
            fitted = of_residuals + of_basis[:, part] @ effects[part]
            squares = np.square(fitted).sum(axis=1).reshape(rank, -1)
            own, total = squares[part].sum(axis=0), left + np.square(effects[part]).sum()
            scale = (n_rows - 1 - rank) / (part.stop - part.start)
            ratios.append(scale * ratio(own, total - (squares.sum(axis=0) - own)))
        return np.transpose(ratios)

    return f_ratios


@dataclass(frozen=True, eq=False, repr=False)
class Anova:
    """The result of :func:`anova`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    table : DataFrame
        A row for each term, then ``"Residual"`` and ``"Total"``. The columns are ``df``,
        ``sum_sq``, ``r_squared``, ``F`` and ``pvalue``.
    null_distribution : array, shape=[n_resamples, n_terms]
        Each term's F for each permutation.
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

    def predict(self, term: str) -> dict[str, Array]:
        """Return the points that a term predicts, each like a row of the data.

        There is one for each group, or for the least and the greatest value of a quantity. An
        interaction includes its main effects. Earlier terms are held at their means.
        """
        weights, _ = self._design.predictions(term)
        points = self._tangent.points(np.array(list(weights.values())))
        restored = backend.to_backend(self._tangent.sample.geometry.restore(points))
        return dict(zip(weights, restored, strict=True))

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each term's share of the variance, with its p-value."""
        from geomstats_pns.plotting.significance import draw_terms

        return draw_terms(self.table.iloc[:-1], LEVEL, ax)

    def plot_term(
        self, term: str, *, magnify: float = 1, edges: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw what a term predicts: shapes, or for other data, marks among the rows.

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
        weights, nearest = self._design.predictions(term)
        title = f"Predicted by {term}"
        return self._tangent.plot_predictions(weights, nearest, title, magnify, edges, ax)

    def __repr__(self) -> str:
        return repr(self._report())

    def _repr_html_(self) -> str:
        return self._report()._repr_html_()

    def _report(self) -> Report:
        specs = {"df": "d", "sum_sq": "#.4g", "r_squared": ".1%", "F": "#.4g", "pvalue": ".2g"}
        shown = {name: formatted(self.table[name], spec) for name, spec in specs.items()}
        title = (
            f"Analysis of variance of {len(self._design.data)} rows, by "
            f"{len(self.null_distribution):,} permutations"
        )
        table = pd.DataFrame({"term": list(self.table.index), **shown})
        return Report(title, [table, " ".join(self._sentences()), *self.notes])

    def _sentences(self) -> list[str]:
        terms, sentences = self.table.iloc[:-2], []
        for verdict, chosen in [
            (
                "More of the variance than chance would give is explained by",
                terms["pvalue"] <= LEVEL,
            ),
            ("No more than chance could give is explained by", terms["pvalue"] > LEVEL),
        ]:
            shares = [f"{name} ({share:.1%})" for name, share in terms["r_squared"][chosen].items()]
            if shares:
                sentences.append(f"{verdict} {', '.join(shares)}.")
        if len(terms) > 1:
            sentences.append("Each term is credited only with what it adds to those above it.")
        for name, values in self._design.data.select_dtypes("number").items():
            if values.nunique() > 2 and not (values % 1).any():
                sentences.append(f"{name} is read as a quantity; for groups, write C({name}).")
        return sentences
