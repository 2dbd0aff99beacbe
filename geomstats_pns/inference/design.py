"""A formula and a table of variables, as the columns of a linear model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from geomstats_pns import backend
from geomstats_pns.validation import abridged, is_frame, is_lazy, read_labels

# A column of which so little is new only repeats the earlier ones, up to rounding.
_LEAST_NEW = 1e-7


@dataclass(frozen=True, eq=False)
class Term:
    """A term's variables, its centred columns, and orthonormal columns for what it adds."""

    variables: tuple[str, ...]
    columns: np.ndarray
    basis: np.ndarray


@dataclass(frozen=True, eq=False)
class Design:
    """The terms in order, and their variables. Those read as classes are categorical."""

    terms: dict[str, Term]
    data: pd.DataFrame

    @classmethod
    def read(cls, formula: Any, data: Any, n_rows: int) -> "Design":
        """Build the columns, or refuse a formula whose terms cannot all be tested."""
        given = _columns_of(data)
        if not isinstance(formula, str):
            raise TypeError(f'formula must be a string such as "species * site"; got {formula!r}.')
        # Other columns may hold anything, such as the landmarks themselves.
        named = [name for name in given if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula)]
        table = _read_table({name: given[name] for name in named}, n_rows)
        matrix, spec = _model_matrix(formula, table, list(given))
        terms: dict[str, Term] = {}
        basis = np.empty((n_rows, 0))
        for term, indices in list(spec.term_indices.items())[1:]:
            variables = tuple(name for name in table if name in spec.term_variables[term])
            for name in variables:
                read_labels(table[name], n_rows, f"the variable {name}")
            columns = _standardised(matrix[:, indices], str(term))
            new = _new_directions(columns, basis)
            if not new.size:
                raise ValueError(_why_singular(str(term), columns, list(terms)))
            terms[str(term)], basis = Term(variables, columns, new), np.hstack([basis, new])
            if basis.shape[1] >= n_rows - 1:
                raise ValueError(
                    f"Too few rows: with the term {term}, the model fits any {n_rows} rows "
                    "exactly, and leaves nothing to judge it by. Drop terms, or add rows."
                )
        return cls(terms, _with_kinds(table, spec))

    def predictions(self, name: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return, for a few settings of a term's variables, the weights on the rows that predict.

        The model holds the terms in just these variables. Earlier terms in other variables are
        held at their means, unless they cannot be told from these, as when one is nested.
        Also return the number of the setting that is nearest to each row's own.
        """
        if name not in self.terms:
            raise ValueError(f"term must be one of {list(self.terms)}; got {name!r}.")
        variables, terms = set(self.terms[name].variables), list(self.terms.values())
        own = np.hstack([term.columns for term in terms if set(term.variables) <= variables])
        earlier = terms[: list(self.terms).index(name)]
        others = [term.columns for term in earlier if variables.isdisjoint(term.variables)]
        held = _new_directions(np.hstack([own[:, :0], *others]), own[:, :0])
        adjusted = own - held @ (held.T @ own)
        if np.linalg.matrix_rank(adjusted, _LEAST_NEW) < np.linalg.matrix_rank(own, _LEAST_NEW):
            adjusted = own
        solver = np.linalg.pinv(adjusted, _LEAST_NEW)
        rows = _settings(self.data[list(self.terms[name].variables)])
        weights = {label: 1 / len(own) + own[row] @ solver for label, row in rows.items()}
        return weights, cdist(own, own[list(rows.values())]).argmin(axis=1)


def _columns_of(data: Any) -> dict[str, Any]:
    """Return the columns of any frame or dict, by name."""
    if is_frame(data) and not is_lazy(data) and not isinstance(data, pd.DataFrame):
        frame = nw.from_native(data).lazy().collect()
        data = frame.to_dict(as_series=False)
    if not isinstance(data, Mapping | pd.DataFrame):
        raise TypeError(
            f"data must be a frame in memory, or a dict of columns; got {type(data).__name__}."
        )
    return {str(name): values for name, values in data.items()}


def _read_table(data: dict[str, Any], n_rows: int) -> pd.DataFrame:
    """Return columns as floats and categories, matched to the rows by position."""
    columns = {}
    for name, values in data.items():
        column = pd.Series(backend.to_host(values) if backend.is_tensor(values) else values)
        if len(column) != n_rows:
            raise ValueError(f"data has {len(column)} values of {name}, but X has {n_rows} rows.")
        column = column.reset_index(drop=True).infer_objects()
        if column.dtype.kind in "iuf":
            columns[name] = column.astype(np.float64)
        elif column.dtype.kind in "mM":
            columns[name] = (column - column.min()) / pd.Timedelta(days=1)
        else:
            columns[name] = column.astype("category").cat.remove_unused_categories()
    return pd.DataFrame(columns)


def _model_matrix(formula: str, table: pd.DataFrame, names: list[str]) -> tuple[np.ndarray, Any]:
    import formulaic

    try:
        parsed = formulaic.Formula(formula)
        if not isinstance(parsed, formulaic.SimpleFormula):
            raise ValueError(
                f'X is the response, so write only the terms, as in "a * b"; got {formula!r}.'
            )
        with np.errstate(all="ignore"):
            matrix = parsed.get_model_matrix(table, output="numpy", na_action="ignore")
    except formulaic.errors.FormulaicError as error:
        odd = [name for name in table if not name.isidentifier() and f"`{name}`" not in formula]
        remedy = f" Write the name between backticks, as `{odd[0]}`." if odd else ""
        raise ValueError(
            f"Cannot build the formula {formula!r} from the columns {abridged(names, 12)}. "
            f"{str(error).splitlines()[0]}{remedy}"
        ) from error
    if len(parsed) < 2 or str(parsed[0]) != "1":
        raise ValueError(f"The formula needs a term to test, and its intercept; got {formula!r}.")
    return np.asarray(matrix, np.float64), matrix.model_spec


def _with_kinds(table: pd.DataFrame, spec: Any) -> pd.DataFrame:
    """Return the variables that are used, with the numbers in ``C(...)`` made categorical."""
    used = {}
    for factor, variables in spec.factor_variables.items():
        kind = spec.encoder_state.get(factor.expr, [factor.kind])[0]
        for name in table.columns.intersection(list(variables)):
            used[name] = (
                table[name].astype("category") if kind.name == "CATEGORICAL" else table[name]
            )
    return pd.DataFrame(used)


def _standardised(columns: np.ndarray, term: str) -> np.ndarray:
    """Centre columns and scale them to unit length. Constant ones become zero."""
    if len(bad := np.flatnonzero(~np.isfinite(columns).all(axis=1))):
        raise ValueError(f"The term {term} is not a finite number in row {bad[0]} of data.")
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    rounding = len(columns) * np.finfo(float).eps * abs(columns).max(axis=0, initial=0)
    return centred / np.where(lengths > rounding, lengths, np.inf)


def _new_directions(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the part of some columns that is outside ``basis``."""
    for _ in range(2):
        columns = columns - basis @ (basis.T @ columns)
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > _LEAST_NEW]


def _why_singular(term: str, columns: np.ndarray, earlier: list[str]) -> str:
    if not columns.any():
        return (
            f"The design is singular: the term {term} is the same in every row. It has only one "
            "group or value, or a combination of groups has no rows. Drop it."
        )
    return (
        f"The design is singular: the term {term} adds nothing to {', '.join(earlier)}, so their "
        "effects cannot be told apart. Drop one of them."
    )


def _settings(data: pd.DataFrame) -> dict[str, int]:
    """Name a row for each combination of classes, and within it for each quantity's two ends."""
    classes = list(data.select_dtypes("category"))
    quantities = [name for name in data if name not in classes]
    rows = []
    for _, cell in data.groupby(classes, observed=True) if classes else [(None, data)]:
        ends = [row for name in quantities for row in (cell[name].idxmin(), cell[name].idxmax())]
        rows += ends or [cell.index[0]]
    return {
        ", ".join(_setting(name, data[name][row], name in classes) for name in data): row
        for row in rows
    }


def _setting(name: str, value: Any, is_class: bool) -> str:
    if isinstance(value, str):
        return value
    return (
        f"{name} = {value:.{15 if is_class else 4}g}"
        if isinstance(value, float)
        else f"{name} = {value}"
    )
