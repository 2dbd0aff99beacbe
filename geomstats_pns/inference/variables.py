"""The table of a formula's variables, which means the same in every kind of frame."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.validation import check_ids, is_frame, is_lazy, is_reordered

# Past this, whole numbers merge as floats.
_GREATEST_EXACT = 2**53


def read_columns(data: Any, X: Any) -> dict[str, Any]:
    """Return the columns of any frame or dict by name, if their rows are in the order of ``X``."""
    if isinstance(data, Mapping):
        check_ids(X, **{f"data[{name!r}]": values for name, values in data.items()})
    elif isinstance(data, pd.DataFrame):
        check_ids(X, data=data)
    elif is_frame(data) and not is_lazy(data):
        data = nw.from_native(data).lazy().collect().to_dict()
    else:
        raise TypeError(
            f"data must be a frame in memory, or a dict of columns; got {type(data).__name__}."
        )
    columns = {str(name): values for name, values in data.items()}
    if isinstance(X, pd.DataFrame | pd.Series):
        _check_id_columns(columns, X.index)
    return columns


def _check_id_columns(columns: dict[str, Any], ids: pd.Index) -> None:
    """Refuse a table that lists the ids of ``X`` in a column, but only in another order."""
    if ids.dtype.kind in "iu" and np.ptp(ids) < len(ids):
        # Row numbers are no ids: any rank would have the same values.
        return
    vectors = {name: values for name, values in columns.items() if len(np.shape(values)) == 1}
    listed = {name: pd.Index(_as_series(values)) for name, values in vectors.items()}
    indices = [values.index for values in vectors.values() if isinstance(values, pd.Series)]
    if any(each.astype(object).equals(ids.astype(object)) for each in [*listed.values(), *indices]):
        return
    for name, values in listed.items():
        if is_reordered(values, ids):
            raise ValueError(
                f"The column {name} of data has the same ids as the index of X, in another order. "
                f"To match rows by id, pass X.loc[list(data[{name!r}])] in place of X. If they "
                "already match by position, pass X.reset_index(drop=True)."
            )


def read_variable(name: str, values: Any, n_rows: int) -> pd.Series:
    """Return a column as numbers, text or categories. Dates become days from the first."""
    column = _as_series(values)
    if len(column) != n_rows:
        raise ValueError(f"data has {len(column)} values of {name}, but X has {n_rows} rows.")
    kind = pd.api.types.infer_dtype(column)
    if kind == "categorical":
        return column.cat.remove_unused_categories()
    if kind == "integer" and abs(column.dropna()).max() > _GREATEST_EXACT and not column.hasnans:
        return column.infer_objects()
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan))
    if kind in ("date", "datetime", "datetime64"):
        column = pd.to_datetime(column, utc=True)
    elif kind in ("timedelta", "timedelta64"):
        column = pd.to_timedelta(column)
    else:
        return column.astype(object)
    return (column - column.min()) / pd.Timedelta(days=1)


def _as_series(values: Any) -> pd.Series:
    """Return a column of any library as a plain one of pandas. Only its schema marks categories."""
    if backend.is_tensor(values):
        return pd.Series(backend.to_host(values))
    if isinstance(values, pd.Series) and not isinstance(values.dtype, pd.ArrowDtype):
        return values.reset_index(drop=True)
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return pd.Series(values).reset_index(drop=True)
    is_categorical = isinstance(series.dtype, nw.Categorical | nw.Enum)
    return pd.Series(series.to_list(), dtype="category" if is_categorical else object)


def holds_numbers_as_text(column: pd.Series) -> bool:
    """Tell whether most values of a column of text are numbers, also with a decimal comma."""
    if column.dtype != object:
        return False
    values = pd.Series(column.dropna().unique()).astype(str).str.replace(",", ".")
    return bool(pd.to_numeric(values, errors="coerce").notna().mean() > 0.5)
