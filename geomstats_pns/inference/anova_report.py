"""The printed form of an analysis of variance."""

import pandas as pd

from geomstats_pns.inference.design import Design
from geomstats_pns.inference.outcome import Outcome
from geomstats_pns.inference.permutations import LEVEL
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
    for factor in design.factors:
        if not factor.is_class and factor.name in factor.variables and not any(factor.values % 1):
            name = factor.name
            sentences.append(f"{name} is read as a quantity; for groups, write C({name}).")
    return " ".join(sentences)


def design_notes(design: Design) -> list[str]:
    """Say where the design chose the groups of a test, and where the user may have to."""
    notes, outer_terms, marking = [], {}, []
    for name, term in design.terms.items():
        if inner := design.nested_in(term):
            outer_terms[name] = inner.name
        elif design.marks_groups(term):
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
    if design.groups is None and (factors := design.possible_subjects()):
        names = " or ".join(str(each.values.name) for each in factors)
        notes.append(
            f"Rows are taken to be independent. If the levels of {names} are subjects that were "
            "measured again and again, pass that variable as groups, or p may be far too small."
        )
    return notes
