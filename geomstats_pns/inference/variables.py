"""The table of a formula's variables, which means the same in every kind of frame."""

import math
from collections.abc import Iterable, Mapping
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
        # A name that repeats then has several columns, and is refused if it is used.
        data = {name: data[name] for name in data.columns}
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
        # Any rank has the values of such row numbers, so only a name shows that they are ids.
        columns = {name: values for name, values in columns.items() if name == ids.name}
    vectors = {name: values for name, values in columns.items() if _holds_scalars(values)}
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


def _holds_scalars(values: Any) -> bool:
    if isinstance(values, pd.DataFrame | Mapping) or not isinstance(values, Iterable):
        return False
    return all(map(pd.api.types.is_scalar, values))


def read_variable(name: str, values: Any, n_rows: int) -> pd.Series:
    """Return a column as numbers, text, categories, dates or durations."""
    values = backend.to_host(values) if backend.is_tensor(values) else values
    if len(shape := getattr(values, "shape", ())) > 1:
        if math.prod(shape[1:]) > 1:
            raise ValueError(f"data has several columns named {name}. Give each a name of its own.")
        values = np.ravel(values)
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
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column)
    return column.astype(object)


def as_days(column: pd.Series) -> pd.Series:
    """Return dates or durations as days from the least, and any other column as it is."""
    if column.dtype.kind not in "mM":
        return column
    return (column - column.min()) / pd.Timedelta(days=1)


def _as_series(values: Any) -> pd.Series:
    """Return a column of any library as a plain one of pandas. Only its schema marks categories."""
    if isinstance(values, pd.Series):
        if not isinstance(values.dtype, pd.ArrowDtype):
            return values.reset_index(drop=True)
        values = values.array.__arrow_array__()
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return pd.Series(values).reset_index(drop=True)
    if nw.is_ordered_categorical(series):
        return pd.Series(pd.Categorical(series.to_list(), series.cat.get_categories().to_list()))
    is_categorical = isinstance(series.dtype, nw.Categorical | nw.Enum)
    return pd.Series(series.to_list(), dtype="category" if is_categorical else object)


def number_as_text(column: pd.Series) -> str | None:
    """Return an example if most values of some text are numbers, also with a decimal comma."""
    if column.dtype != object:
        return None
    values = pd.Series(column.dropna().unique()).astype(str)
    numbers = values[pd.to_numeric(values.str.replace(",", "."), errors="coerce").notna()]
    return numbers.iloc[0] if len(numbers) > len(values) / 2 else None
