"""The labels of rows and the names of columns, which must match those of the data."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from geomstats_pns import backend
from geomstats_pns.validation.holders import column_names

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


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


def record_columns(estimator: Any, X: Any, width: int) -> None:
    """Set ``n_features_in_``, and set or remove ``feature_names_in_``."""
    names = column_names(X)
    vars(estimator).pop("feature_names_in_", None)
    if names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)
    estimator.n_features_in_ = width


def check_columns(estimator: Any, X: Any, width: int, *, need_names: bool = True) -> None:
    """Refuse ``X``, read as ``width`` columns, unless they are those of the fit, in their order.

    With ``need_names``, it warns if only one of the two had names, as scikit-learn does.
    """
    names, fitted = column_names(X), getattr(estimator, "feature_names_in_", None)
    fitted = None if fitted is None else list(fitted)
    if not need_names and None in (names, fitted):
        names = fitted if width == estimator.n_features_in_ else None
    if names != fitted or width != estimator.n_features_in_:
        # scikit-learn reads a pandas header, and words what is wrong with it.
        header = pd.DataFrame(np.empty((0, width)), columns=names)
        validate_data(estimator, header, reset=False, skip_check_array=True)


def check_output_order(transformer: Any, X: Any) -> None:
    """Refuse a frame in which a column that ``transform`` named has moved."""
    names = column_names(X)
    if names is None:
        return
    places = {name: index for index, name in enumerate(transformer.get_feature_names_out())}
    for index, name in enumerate(names):
        if places.get(name, index) != index:
            raise ValueError(
                f"{name!r} is column {index} of X, but transform returns it as column "
                f"{places[name]}. Pass the columns in the order of get_feature_names_out()."
            )


def words_of(name: str) -> list[str]:
    """Split a name, such as pickup_lng, noseX or x1, into lower-case words and numbers."""
    return [word.lower() for word in _WORDS.findall(name)]


def column_label(column: int, names: Any) -> str:
    """Name a column in a message: by its name if it has one, and by its index otherwise."""
    return f"column {column}" if names is None else f"column '{names[column]}'"
