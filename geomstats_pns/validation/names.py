"""The names of columns: recorded by a fit, and checked whenever rows come or go back."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from geomstats_pns.validation.frames import column_names

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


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
        # Every release of scikit-learn reads a pandas header, and words what is wrong with it.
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
