"""Reading a formula against a table of variables, and refusing what cannot be built."""

import re
from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns.inference.terms import Factor, Term
from geomstats_pns.inference.variables import as_days, number_as_text, read_variable
from geomstats_pns.validation import abridged, check_memory, read_labels

# Time grows as the square of the columns, and so many take minutes.
_MOST_COLUMNS = 5000
_USE_GROUPS = "If a variable names subjects, take it out of the formula and pass it as groups."


def read_terms(formula: Any, columns: dict[str, Any], n_rows: int) -> dict[str, Term]:
    """Return the terms by name, in the order in which they are written."""
    import formulaic

    if not isinstance(formula, str):
        raise TypeError(f'formula must be a string such as "species * site"; got {formula!r}.')
    # Other columns may hold anything, such as the landmarks themselves.
    named = [name for name in columns if _mentions(formula, name)]
    table = pd.DataFrame({name: read_variable(name, columns[name], n_rows) for name in named})
    try:
        written = _parse(formula)
        unique = {each.expr: each for term in written.values() for each in term}
        factors = {name: _evaluate(each, table, n_rows) for name, each in unique.items()}
    except (formulaic.errors.FormulaicError, SyntaxError, IndexError) as error:
        odd = [name for name in named if not name.isidentifier() and f"`{name}`" not in formula]
        remedy = f" Write the name between backticks, as `{odd[0]}`." if odd else ""
        raise ValueError(
            f"Cannot build the formula {formula!r} from the columns {abridged(list(columns), 12)}. "
            f"{str(error).splitlines()[0]}{remedy}"
        ) from error
    terms = [
        Term(name, tuple(factors[each.expr] for each in term)) for name, term in written.items()
    ]
    _check_size(n_rows, sum(term.width for term in terms))
    return {term.name: term for term in terms}


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?![\w(])", code) is not None


def _parse(formula: str) -> dict[str, list[Any]]:
    """Return formulaic's factors for each term but the intercept."""
    import formulaic

    if re.search(r"(^|\+)\s*(\([^()]*\||Error\()", formula):
        raise ValueError(
            f"Subjects are not written in the formula, as in {formula!r}. Take that part out, and "
            'pass groups="name".'
        )
    if re.search(r"(^|[\s+*(])\.($|[\s+*)-])", formula):
        raise ValueError(
            'A formula cannot hold "." for all columns. Name each term, as in "a + b".'
        )
    parsed = formulaic.Formula(formula, _ordering="none")
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise ValueError(
            f'Write only the terms, as in "a * b": X is the response. A formula has no "~" or "|"; '
            f"got {formula!r}."
        )
    ordered: list[Any] = []
    for term in parsed:
        # An interaction follows its parts, also where (a + b + c)**2 would put it first.
        places = (at for at, each in enumerate(ordered) if set(term.factors) < set(each.factors))
        ordered.insert(next(places, len(ordered)), term)
    terms = {str(term): list(term.factors) for term in ordered}
    if terms.pop("1", None) is None or not terms:
        raise ValueError(f"The formula needs a term to test, and its intercept; got {formula!r}.")
    return terms


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_columns > _MOST_COLUMNS:
        raise ValueError(
            f"The formula needs {n_columns:,} columns, one for each level, and the most is "
            f"{_MOST_COLUMNS:,}. {_USE_GROUPS}"
        )
    check_memory(80 * n_rows * n_columns, f"A design of {n_columns:,} columns", _USE_GROUPS)


def _evaluate(factor: Any, table: pd.DataFrame, n_rows: int) -> Factor:
    """Work out one of formulaic's factors."""
    import formulaic
    from formulaic.parser.types import Term as Product

    name, is_marked = factor.expr, factor.expr.startswith("C(")
    used = [name] if name in table else [each for each in table if _mentions(name, each)]
    # A name such as "mass" also stands within `body mass`.
    used = [each for each in used if each == name or _mentions(_without_others(name, each), each)]
    for variable in used:
        column = table[variable]
        read_labels(column, n_rows, f"the variable {variable}")
        if not is_marked and (example := number_as_text(column)):
            raise ValueError(
                f"The variable {variable} holds numbers as text, such as {example!r}. For a "
                f"quantity, convert it, as with pd.to_numeric. For groups, write C({variable})."
            )
        if (name == variable and column.dtype.kind == "O") or name == f"C({variable})":
            _check_size(n_rows, column.nunique())
    # Dates are days from the first, unless they name groups.
    read = {each: table[each] if name == f"C({each})" else as_days(table[each]) for each in used}
    table = pd.DataFrame(read, range(n_rows))
    with np.errstate(all="ignore"):
        matrix = formulaic.SimpleFormula([Product([factor])]).get_model_matrix(
            table,
            output="sparse",
            na_action="ignore",
            ensure_full_rank=False,
        )
    _check_size(*matrix.shape)
    columns = matrix.toarray().astype(np.float64)
    if len(bad := np.flatnonzero(~np.isfinite(columns).all(axis=1))):
        raise ValueError(f"The term {name} is not a finite number in row {bad[0]} of data.")
    state = matrix.model_spec.encoder_state.get(name, (None, {}))[1]
    values = _values(name, columns, state.get("categories"), table)
    return Factor(name, frozenset(used), columns, values)


def _without_others(code: str, name: str) -> str:
    return re.sub("`(.*?)`", lambda match: match[0] if match[1] == name else "", code)


def _values(name: str, columns: np.ndarray, levels: Any, used: pd.DataFrame) -> pd.Series:
    """Return a factor's one variable, or else its own values. Any two values are classes."""
    if levels is None:
        values = pd.Series(columns[:, 0], name=name)
        is_class = columns.shape[1] == 1 and values.nunique() <= 2
    else:
        if len(bad := np.flatnonzero(~columns.any(axis=1))):
            raise ValueError(f"The term {name} has no level for row {bad[0]} of data.")
        values = pd.Series(pd.Categorical.from_codes(columns.argmax(axis=1), levels), name=name)
        is_class = True
    if used.shape[1] == 1:
        variable = used.iloc[:, 0]
        if not is_class and variable.dtype.kind in "iuf":
            return variable.astype(np.float64)
        if is_class and variable.nunique() == values.nunique():
            values = variable if levels is None else values.rename(variable.name)
    return values.astype("category") if is_class else values
