"""The printed form of an analysis of variance."""

import math

import pandas as pd

from geomstats_pns.inference.design import Design
from geomstats_pns.inference.permutations import LEVEL, Outcome
from geomstats_pns.learning.report import formatted

_FORMATS = {"df": "d", "sum_sq": "#.4g", "r_squared": ".1%", "F": "#.4g", "pvalue": ".2g"}


def shown(table: pd.DataFrame, outcomes: dict[str, Outcome]) -> pd.DataFrame:
    """Return the table as text. If any term is not tested over rows, a column says over what."""
    columns = {name: formatted(table[name], spec) for name, spec in _FORMATS.items()}
    if any(each.noun != "rows" for each in outcomes.values()):
        columns["tested"] = [*(each.scope for each in outcomes.values()), "", ""]
    return pd.DataFrame({"term": list(table.index), **columns})


def findings(table: pd.DataFrame, outcomes: dict[str, Outcome], design: Design) -> str:
    """Give the verdict on each term, and say how the formula was read."""
    found: list[str] = []
    not_found: list[str] = []
    sentences = []
    for name, outcome in outcomes.items():
        if not outcome.is_hopeless:
            share = f"{name} ({table['r_squared'][name]:.1%})"
            (found if outcome.pvalue <= LEVEL else not_found).append(share)
    if found:
        sentences.append(
            f"More of the variance than chance would give is explained by {', '.join(found)}."
        )
    if not_found:
        sentences.append(f"No more than chance could give is explained by {', '.join(not_found)}.")
    sentences += [each.why_hopeless(name) for name, each in outcomes.items() if each.is_hopeless]
    if len(outcomes) > 1:
        sentences.append(
            "Each term is credited with what it adds to the others, so the shares need not add up."
            if design.is_marginal
            else "Each term is credited only with what it adds to those above it."
        )
    elif any(each.is_within for each in outcomes.values()) and not _adds_up(table):
        sentences.append("Its share is measured within groups, so the shares need not add up.")
    sentences += [
        f"{name} is read as a quantity; for groups, write C({name})."
        for name in _whole_quantities(design)
        if name in design.terms
    ]
    return " ".join(sentences)


def _adds_up(table: pd.DataFrame) -> bool:
    return math.isclose(table["r_squared"].iloc[:-1].sum(), 1, abs_tol=1e-3)


def _whole_quantities(design: Design) -> list[str]:
    """Return the variables of whole numbers, which may well have been meant as labels."""
    quantities = [each for each in design.factors if not each.is_class]
    return [
        each.name for each in quantities if each.name in each.variables and not any(each.values % 1)
    ]


def design_notes(design: Design) -> list[str]:
    """Say where the design chose the groups of a test, and where the user may have to."""
    notes, outer_terms, marking = [], {}, []
    for name, term in design.terms.items():
        if inner := design.nested_in(term):
            outer_terms[name] = inner.name
        elif design.subject in term.factors:
            marking.append(name)
    if marking:
        notes.append(
            f"The groups themselves are told apart by {', '.join(marking)}. Such a term is tested "
            "over rows, so its p-value speaks of these very groups, and of no others."
        )
    for inner_name in dict.fromkeys(outer_terms.values()):
        names = ", ".join(name for name, each in outer_terms.items() if each == inner_name)
        notes.append(
            f"{inner_name} is nested in {names}. So the test of {names} takes the levels of "
            f"{inner_name} as its groups, and not the rows. To test over rows, pass "
            f"groups=range({design.n_rows})."
        )
    notes += [
        f"{name} holds whole numbers, so it is read as a quantity and is nested in nothing. If it "
        f"numbers animals or the like, write C({name}), or p may be far too small."
        for name in _whole_quantities(design)
        if name not in design.terms
    ]
    if design.groups is None and (terms := design.possible_subjects()):
        notes.append(
            f"If the levels of {' or '.join(each.name for each in terms)} are subjects that were "
            "measured again and again, pass a label for each subject as groups. Without that, p "
            "may be far too small."
        )
    return notes
