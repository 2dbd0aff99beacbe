"""A study's design: what each term is credited with, and over which groups it is tested."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, Self

import numpy as np

from geomstats_pns.inference.formula import read_terms
from geomstats_pns.inference.groups import Groups, span, standardise
from geomstats_pns.inference.hypothesis import Hypothesis
from geomstats_pns.inference.terms import Factor, Term
from geomstats_pns.inference.variables import read_columns, read_variable
from geomstats_pns.validation import abridged, check_ids


@dataclass(frozen=True, eq=False)
class Design:
    """The terms as they were written, and the user's ``groups`` if there are any."""

    terms: dict[str, Term]
    groups: Groups | None
    subject: Factor | None
    """The factor that those groups are, if the formula has it."""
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
        name = groups if isinstance(groups, str) else getattr(groups, "name", None)
        subject = _factor_named(name, _factors_in(terms))
        if isinstance(groups, str):
            if groups not in columns:
                raise ValueError(
                    f"groups names {groups!r}, but data has the columns "
                    f"{abridged(list(columns), 12)}. Pass one of them, or a label for each row."
                )
            groups = read_variable(groups, columns[groups], n_rows)
        given = None if groups is None else Groups.read(groups, n_rows)
        design = cls(terms, given, subject, is_marginal, n_rows)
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
        return _factors_in(self.terms)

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
        if (inner := self.nested_in(term)) is not None:
            # Numbered as they come, like the user's groups, so that both give one p-value.
            return inner.cells.take(np.arange(self.n_rows))
        if self.groups is None or self.subject in term.factors:
            return Groups.read(None, self.n_rows)
        return self.groups

    def model_for(self, term: Term) -> list[Term]:
        """Return the terms but those that tell its groups apart: for its test, they are noise."""
        groups, terms = self.groups_for(term), self.terms.values()
        return [each for each in terms if each is term or not _tells_apart(each, groups)]

    def is_confounded(self, term: Term) -> bool:
        """Tell whether each level of a term lies in one group, which may as well be its cause."""
        return _tells_apart(term, self.groups_for(term))

    def nested_in(self, term: Term) -> Term | None:
        """Return the coarsest term that is nested in this one, unless `groups` overrule it."""
        candidates = [each for each in self.terms.values() if self._is_nested(each, term)]
        inner = min(candidates, key=lambda each: each.cells.count, default=None)
        groups = self.groups
        if inner is None or groups is None or self.subject in term.factors:
            return inner
        if groups.are_rows or _tells_apart(inner, groups):
            return None
        if not groups.are_uniform_in(inner.cells.codes):
            raise ValueError(
                f"{inner.name} is nested in {term.name}, but the groups cut across its levels, and "
                f"a test can count only one of the two. If the levels of {inner.name} are your "
                "subjects, leave groups out, or give each a label of its own and pass those. If "
                f"the groups are, drop {inner.name} or {term.name} from the formula."
            )
        return inner

    def _is_nested(self, inner: Term, outer: Term) -> bool:
        if inner.quantities or not inner.contains(outer):
            return False
        # In a * b, the cells of a:b lie within those of a. But b is a term too, so it is crossed.
        rest = set(inner.factors) - set(outer.factors)
        others = (each for each in self.terms.values() if each is not inner)
        return not any(rest == set(each.factors) for each in others)

    def possible_subjects(self) -> list[Term]:
        """Return the terms of over two levels that are crossed with another, with replicates."""
        terms = [each for each in self.terms.values() if not each.quantities]
        nested = [self.nested_in(each) for each in terms]
        simple = [each for each in terms if len(each.factors) == 1 or each in nested]
        found = [
            first
            for first, second in permutations(simple, 2)
            if first.cells.count > 2
            and not (first.contains(second) or second.contains(first))
            and not Term("", first.factors + second.factors).cells.are_rows
        ]
        return list(dict.fromkeys(found))


def _factors_in(terms: dict[str, Term]) -> list[Factor]:
    return list(dict.fromkeys(each for term in terms.values() for each in term.factors))


def _factor_named(name: Any, factors: list[Factor]) -> Factor | None:
    """Return the class of this name, if others are there to be tested.

    Equal labels would not do: tank 1 may well get dose 1.
    """
    same = (each for each in factors if each.is_class and each.values.name == name)
    return next(same, None) if len(factors) > 1 else None


def _tells_apart(term: Term, groups: Groups) -> bool:
    """Tell whether each of a term's cells lies within one group."""
    return not groups.are_rows and bool(term.classes) and term.cells.are_uniform_in(groups.codes)


def _why_singular(term: Term, columns: np.ndarray, given: list[Term]) -> str:
    if not columns.any():
        return (
            f"The design is singular: the term {term.name} is the same in every row. It has only "
            "one group or value, or a combination of groups has no rows. Drop it."
        )
    return (
        f"The design is singular: the term {term.name} adds nothing to "
        f"{', '.join(each.name for each in given)}, so their effects cannot be told apart. Drop "
        "one of them. If one is nested in the other, write outer / inner."
    )
