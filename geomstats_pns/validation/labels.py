"""One value for each row of the data: a class, a group or a quantity."""

from typing import Any

import numpy as np
import pandas as pd

from geomstats_pns import backend


def read_labels(labels: Any, n_rows: int, name: str) -> np.ndarray:
    """Return a vector on the host, with no value missing. Rows are matched by position."""
    if np.ma.isMaskedArray(labels):
        labels = labels.tolist()
    # As objects, a list keeps a NaN that NumPy would turn into the string "nan".
    is_list = isinstance(labels, list | tuple)
    values = np.array(labels, object) if is_list else backend.to_host(labels)
    if values.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"{name} has shape {values.shape}; pass one label per row, shape ({n_rows},)."
        )
    if len(missing := np.flatnonzero(pd.isna(values))):
        raise ValueError(
            f"Row {missing[0]} of {name} is missing. Leave out the rows that have no value "
            f"({len(missing)} in all), from X too. If they are a class such as 'None' or 'NA', "
            "read the file with pandas' keep_default_na=False."
        )
    return values.ravel()


def check_ids(X: Any, **per_row: Any) -> None:
    """Refuse labels, weights or a table whose index holds the ids of ``X`` in another order.

    Nothing tells whether the ids or the positions are meant, so neither is guessed.
    """
    if not isinstance(X, pd.DataFrame | pd.Series):
        return
    for name, values in per_row.items():
        if isinstance(values, pd.DataFrame | pd.Series) and is_reordered(values.index, X.index):
            by_id = f"pass {name}.loc[X.index]" if X.index.is_unique else "sort both alike"
            raise ValueError(
                f"The index of {name} has the same ids as that of X, in another order. To match "
                f"rows by id, {by_id}. If they already match by position, pass "
                f"{name}.set_axis(X.index)."
            )


def is_reordered(ids: pd.Index, expected: pd.Index) -> bool:
    """Tell whether these are the expected ids, each as often, but not in their order."""
    if len(ids) != len(expected) or ids.equals(expected):
        return False
    both = np.concatenate([ids.to_numpy(object), expected.to_numpy(object)])
    found, wanted = pd.factorize(both)[0].reshape(2, -1)
    return np.array_equal(np.sort(found), np.sort(wanted)) and not np.array_equal(found, wanted)
