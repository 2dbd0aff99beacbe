"""What follows an analysis of variance: the pairs of groups that differ, in mean or in spread."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.inference.design import Design
from geomstats_pns.inference.effects import Effect
from geomstats_pns.inference.groups import Groups, residuals, span, standardise, with_constant
from geomstats_pns.inference.hypothesis import Hypothesis
from geomstats_pns.inference.permutations import LEVEL, Draws, Outcome, doubts
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.inference.terms import Term
from geomstats_pns.learning.report import Report, Result, formatted
from geomstats_pns.validation import abridged

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 50
_LEAST_RESIDUAL = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Pairwise(Result):
    """The result of :meth:`Anova.pairwise`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    table : DataFrame
        A row for each pair of groups, indexed by their names. ``distance`` is between the two
        predictions, in radians on a sphere. ``pvalue`` is for that pair alone. ``adjusted_pvalue``
        allows for the number of pairs, by Holm's method: judge by this one.
    notes : tuple of str
        Reasons to read a p-value with care.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    _term: str
    _verdict: str
    _geometry: Geometry

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the distance within each pair, with its adjusted p-value."""
        from geomstats_pns.plotting.findings import draw_bars

        distances, label = self.table["distance"].set_axis(_names(self.table)), "Distance"
        if self._geometry.is_in_degrees:
            distances, label = np.degrees(distances), "Distance, in degrees"
        return draw_bars(distances, self.table["adjusted_pvalue"], LEVEL, label, ax)

    def summary(self) -> Report:
        """Return the printed table, with what it means."""
        distances = [self._geometry.format_distance(each) for each in self.table["distance"]]
        shown = _shown(self.table.assign(distance=distances))
        return Report(f"Pairs of {self._term}", [shown, self._verdict, *self.notes])


@dataclass(frozen=True, eq=False, repr=False)
class Disparity(Result):
    """The result of :meth:`Anova.disparity`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    variances : Series
        Each group's mean squared residual. For shapes, this is the Procrustes variance.
    pvalue : float
        For the hypothesis that all groups are equally spread.
    table : DataFrame
        A row for each pair of groups, with the ``ratio`` of the first variance to the second, and
        ``pvalue`` and ``adjusted_pvalue`` as in :class:`Pairwise`.
    notes : tuple of str
        Reasons to read a p-value with care.
    """

    variances: pd.Series
    pvalue: float
    table: pd.DataFrame
    notes: tuple[str, ...]
    _term: str
    _verdicts: tuple[str, str]

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each group's variance, under the p-value for all being equal."""
        from geomstats_pns.plotting.findings import draw_bars

        ax = draw_bars(self.variances, np.nan * self.variances, LEVEL, "Variance", ax)
        ax.set_title(f"Equal spread: p = {self.pvalue:.2g}", fontsize="medium")
        return ax

    def summary(self) -> Report:
        """Return the printed tables, with what they mean."""
        variances = {"group": self.variances.index, "variance": formatted(self.variances, "#.4g")}
        parts = [pd.DataFrame(variances), self._verdicts[0]]
        if len(self.table) > 1:
            ratios = formatted(self.table["ratio"], "#.3g")
            parts += [_shown(self.table.assign(ratio=ratios)), self._verdicts[1]]
        return Report(f"Disparity of {self._term}", [*parts, *self.notes])


def pairwise(tangent: TangentSample, design: Design, term: Term, draws: Draws) -> Pairwise:
    """Test each pair of a term's groups, and leave all other groups free."""
    pairs = _pairs(term)
    effect = Effect.predicted(design, term, term.cells.first_rows)
    sizes = effect.groups.count_in(term.cells)
    outcomes = [
        effect.no_difference(*pair).test(tangent.coordinates, draws, sizes[pair]) for pair in pairs
    ]
    geometry, points = tangent.sample.geometry, tangent.points(effect.weights)
    distances = backend.to_host(geometry.distance(*points[pairs.T]))
    table = _table(term, pairs, {"distance": distances}, outcomes)
    notes = [*doubts(dict(zip(_names(table), outcomes, strict=True))), *_too_few(draws, len(pairs))]
    return Pairwise(table, tuple(notes), term.name, _verdict(table, outcomes), geometry)


def disparity(tangent: TangentSample, design: Design, term: Term, draws: Draws) -> Disparity:
    """Test whether a term's groups lie equally far from what the model predicts."""
    pairs, cells, groups = _pairs(term), term.cells, design.groups_for(term)
    basis = with_constant(span(design.columns(design.model_for(term))))
    left = residuals(tangent.coordinates, basis)
    # What an exact fit leaves is rounding.
    left[abs(left) < _LEAST_RESIDUAL * abs(tangent.coordinates).max()] = 0
    variances = np.bincount(cells.codes, backend.squared_norms(left)) / cells.sizes
    lengths = _lengths(groups.unshrunk(left, basis), cells)
    # A row that the model fits by itself says nothing of the spread.
    is_free = ~np.isclose(backend.squared_norms(basis), 1)
    for cell, name in enumerate(term.cell_names):
        if len(np.unique(groups.codes[is_free & (cells.codes == cell)])) < 2:
            raise ValueError(
                f"The spread of {name} cannot be measured: it needs two {groups.noun} that the "
                "model does not fit exactly. Leave its rows out, or drop terms."
            )

    def test(chosen: np.ndarray) -> Outcome:
        rows = np.flatnonzero(is_free & np.isin(cells.codes, chosen))
        return _equal_means(lengths[rows], cells.take(rows), groups.take(rows), draws)

    whole, outcomes = test(np.arange(cells.count)), list(map(test, pairs))
    with np.errstate(divide="ignore", invalid="ignore"):
        table = _table(term, pairs, {"ratio": np.divide(*variances[pairs.T])}, outcomes)
    verdict = _verdict_on_spread(whole, tangent.sample.geometry.is_in_degrees)
    flipped = dict(zip(_names(table), outcomes, strict=True))
    notes = doubts({name: each for name, each in flipped.items() if not each.is_shuffled})
    return Disparity(
        pd.Series(variances, pd.Index(term.cell_names, name="group"), name="variance"),
        whole.pvalue,
        table,
        (*notes, *_too_few(draws, len(pairs))),
        term.name,
        (verdict, _verdict(table, outcomes)),
    )


def _lengths(noise: np.ndarray, classes: Groups) -> np.ndarray:
    """Return each residual's length, plus what it adds to the others' by moving their mean.

    The additions cancel within a class. Without them, the lengths of skewed noise seem steadier
    than they are.
    """
    lengths = backend.norms(noise)
    directions = noise / np.where(lengths > 0, lengths, 1)[:, None]
    usual_directions = directions - classes.centred(directions)
    return lengths - np.vecdot(usual_directions, classes.centred(noise))


def _equal_means(values: np.ndarray, classes: Groups, groups: Groups, draws: Draws) -> Outcome:
    columns = standardise(np.eye(classes.count)[classes.codes])[0]
    hypothesis = Hypothesis.of(columns, columns[:, :0], columns, groups)
    # Even spread is what is tested, so here it costs nothing to assume it.
    test = hypothesis.shuffle if groups.are_rows else hypothesis.flip
    return test(values[:, None], draws)


def _pairs(term: Term) -> np.ndarray:
    """Return the numbers of two groups in each row, or refuse a term that has none."""
    if term.quantities:
        name = term.quantities[0].values.name
        raise ValueError(
            f"{name} is a quantity, so {term.name} has no groups to compare. Choose a term of "
            f"groups. Only if it has few values, which stand for groups, write C({name})."
        )
    if term.cells.count > _MOST_CLASSES:
        raise ValueError(
            f"{term.name} has {term.cells.count} groups, and pairs are compared among "
            f"{_MOST_CLASSES} at most. Run anova on the rows of the groups that you care about."
        )
    return np.array(list(combinations(range(term.cells.count), 2)))


def _table(
    term: Term, pairs: np.ndarray, sizes: dict[str, np.ndarray], outcomes: list[Outcome]
) -> pd.DataFrame:
    p_values = np.array([each.pvalue for each in outcomes])
    names = np.array(term.cell_names, dtype=object)[pairs.T]
    index = pd.MultiIndex.from_arrays(names, names=["first", "second"])
    return pd.DataFrame(sizes | {"pvalue": p_values, "adjusted_pvalue": holm(p_values)}, index)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjust p-values, so that the level bounds the chance of any false finding (Holm 1979)."""
    order, adjusted = np.argsort(p_values), np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _names(table: pd.DataFrame) -> list[str]:
    return [f"({first} | {second})" for first, second in table.index]


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    p_values = {name: formatted(table[name], ".2g") for name in ("pvalue", "adjusted_pvalue")}
    return table.assign(**p_values).reset_index()


def _too_few(draws: Draws, n_pairs: int) -> tuple[str, ...]:
    if n_pairs / (1 + draws.count) <= LEVEL:
        return ()
    return (
        f"With n_resamples={draws.count}, no adjusted p-value can reach {LEVEL}. Raise it in "
        f"anova, to {round(n_pairs / LEVEL)} or more.",
    )


def _verdict(table: pd.DataFrame, outcomes: list[Outcome]) -> str:
    names, n_pairs = np.array(_names(table)), len(table)
    is_found = table["adjusted_pvalue"].to_numpy() <= LEVEL
    # Holm's method asks this much of a pair once the others have been found.
    needed = LEVEL / max(n_pairs - is_found.sum(), 1)
    is_hopeless = ~is_found & [each.least_pvalue > needed for each in outcomes]
    found = (
        "Pairs that differ by more than chance would give, allowing for their number: "
        f"{is_found.sum()} of {n_pairs}."
    )
    if not is_hopeless.any():
        return found
    subject = "these pairs" if is_hopeless.all() else abridged(names[is_hopeless], 5)
    too_few = (
        f"There are too few {outcomes[0].noun} to test {subject}: no effect, however large, can "
        f"reach an adjusted p = {LEVEL}."
    )
    return too_few if is_hopeless.all() else f"{found} {too_few}"


def _verdict_on_spread(outcome: Outcome, in_degrees: bool) -> str:
    evidence = f"(p = {outcome.pvalue:.2g})"
    verdict = f"The groups differ in spread by more than chance would give {evidence}."
    if outcome.is_hopeless:
        verdict = outcome.why_hopeless("the spread")
    elif outcome.pvalue > LEVEL:
        verdict = f"The groups differ in spread by no more than chance could give {evidence}."
    unit = ", in square radians" if in_degrees else ""
    return f"{verdict} A variance is the mean squared residual of a group's rows{unit}."
