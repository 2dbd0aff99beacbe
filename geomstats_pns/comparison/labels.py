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
            f"({len(missing)} in all), from X too."
        )
    return values.ravel()
