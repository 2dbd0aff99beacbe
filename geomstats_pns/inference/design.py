"""A study's design: what each term is credited with, and over which groups it is tested."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, Self

import numpy as np

from geomstats_pns.inference.formula import read_terms
from geomstats_pns.inference.groups import Groups
from geomstats_pns.inference.hypothesis import Hypothesis
from geomstats_pns.inference.spans import span, standardise
from geomstats_pns.inference.terms import Factor, Term
from geomstats_pns.inference.variables import read_columns, read_variable
from geomstats_pns.validation import abridged, check_ids


@dataclass(frozen=True, eq=False)
class Design:
    """The terms as they were written, and the user's ``groups`` if there are any."""

    terms: dict[str, Term]
    groups: Groups | None
    is_marginal: bool
    n_rows: int

    @classmethod
    def read(
        cls, formula: Any, data: Any, groups: Any, is_marginal: bool, X: Any, n_rows: int
    ) -> Self:
        """Build the terms, or refuse a formula that leaves no residuals."""
        check_ids(X, groups=groups)
        columns = read_columns(data, X)
        terms = read_terms(formula, columns, n_rows)
        if isinstance(groups, str):
            if groups not in columns:
                raise ValueError(
                    f"groups names {groups!r}, but data has the columns "
                    f"{abridged(list(columns), 12)}. Pass one of them, or a label for each row."
                )
            groups = read_variable(groups, columns[groups], n_rows)
        given = None if groups is None else Groups.read(groups, n_rows)
        design = cls(terms, given, is_marginal, n_rows)
        if design.basis.shape[1] >= n_rows - 1:
            raise ValueError(
                f"Too few rows: the formula {formula!r} fits any {n_rows} rows exactly, and "
                "leaves nothing to judge it by. Drop terms, or add rows."
            )
        return design

    def term(self, name: Any) -> Term:
        """Return the term that the user names."""
        if not isinstance(name, str) or name not in self.terms:
            raise ValueError(f"term must be one of {list(self.terms)}; got {name!r}.")
        return self.terms[name]

    @property
    def factors(self) -> list[Factor]:
        """Every factor, once."""
        return list(dict.fromkeys(each for term in self.terms.values() for each in term.factors))

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal columns of the whole model, but for its constant."""
        return span(self.columns(self.terms.values()))

    def columns(self, terms: Iterable[Term]) -> np.ndarray:
        """Return the columns of some terms, centred and of unit length."""
        parts = [self._columns[term.name] for term in terms]
        return np.hstack([np.empty((self.n_rows, 0)), *parts])

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {name: standardise(term.columns())[0] for name, term in self.terms.items()}

    def hypothesis(self, term: Term) -> Hypothesis:
        """Return the hypothesis that a term adds nothing, or refuse a term that never could."""
        terms = list(self.terms.values())
        if self.is_marginal:
            given = [each for each in terms if each is not term and not each.contains(term)]
        else:
            given = terms[: terms.index(term)]
        columns, model = self.columns([term]), self.columns(self.model_for(term))
        hypothesis = Hypothesis.of(columns, self.columns(given), model, self.groups_for(term))
        if not hypothesis.degrees:
            raise ValueError(_why_singular(term, columns, given))
        return hypothesis

    def groups_for(self, term: Term) -> Groups:
        """Return the independent units of a term's test: a nested term's, the user's, or rows."""
        inner, given = self.nested_in(term), self.groups
        if inner is not None:
            # Numbered as they come, like the user's groups, so that both give one p-value.
            return inner.cells.take(np.arange(self.n_rows))
        if given is None or self.marks_groups(term):
            return Groups.read(None, self.n_rows)
        return given

    def model_for(self, term: Term) -> list[Term]:
        """Return the terms but those that tell its groups apart: for its test, they are noise."""
        groups = self.groups_for(term)
        return [each for each in self.terms.values() if each is term or not _marks(each, groups)]

    def marks_groups(self, term: Term) -> bool:
        """Tell whether a term tells the user's groups apart, beside others that do not."""
        groups, terms = self.groups, self.terms.values()
        if groups is None or not _marks(term, groups):
            return False
        return not all(_marks(each, groups) for each in terms)

    def nested_in(self, term: Term) -> Term | None:
        """Return the coarsest term that is nested in this one, unless `groups` overrule it."""
        inner = [each for each in self.terms.values() if self._is_nested(each, term)]
        coarsest, groups = min(inner, key=lambda each: each.cells.count, default=None), self.groups
        if coarsest is None or groups is None or self.marks_groups(term):
            return coarsest
        is_coarser = coarsest.cells.count < groups.count and groups.fix(coarsest.cells.codes)
        return coarsest if is_coarser and not groups.are_rows else None

    def _is_nested(self, inner: Term, outer: Term) -> bool:
        if inner.quantities or not inner.contains(outer):
            return False
        # In a * b, the cells of a:b lie within those of a. But b is a term too, so it is crossed.
        rest = set(inner.factors) - set(outer.factors)
        others = (each for each in self.terms.values() if each is not inner)
        return not any(rest == set(each.factors) for each in others)

    def possible_subjects(self) -> list[Factor]:
        """Return the factors of over two levels that are crossed with another, with replicates."""
        found = []
        for first, second in permutations([each for each in self.factors if each.is_class], 2):
            one, other = Term("", (first,)), Term("", (second,))
            is_crossed = not (one.fixes(second) or other.fixes(first))
            has_replicates = not Term("", (first, second)).cells.are_rows
            if is_crossed and has_replicates and one.cells.count > 2:
                found.append(first)
        return list(dict.fromkeys(found))


def _marks(term: Term, groups: Groups) -> bool:
    """Tell whether each of a term's cells lies within one group."""
    return not groups.are_rows and bool(term.classes) and term.cells.fix(groups.codes)


def _why_singular(term: Term, columns: np.ndarray, given: list[Term]) -> str:
    if not columns.any():
        return (
            f"The design is singular: the term {term.name} is the same in every row. It has only "
            "one group or value, or a combination of groups has no rows. Drop it."
        )
    return (
        f"The design is singular: the term {term.name} adds nothing to "
        f"{', '.join(each.name for each in given)}, so their effects cannot be told apart. Drop "
        "one of them."
    )
