"""A ``ColumnTransformer`` as a graph that picks the columns that Python picks.

skl2onnx skips a selection that is as long as the row, whatever its order, and reads a mask of
booleans as the indices 0 and 1.
"""

import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from skl2onnx import convert_sklearn
from skl2onnx._parse import _parse_sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

from geomstats_pns.geometry.graph import Graph, Value


class Columns(BaseEstimator):
    """A step that gathers columns by position."""

    def __init__(self, positions: np.ndarray) -> None:
        self.positions = positions

    def onnx_shape_calculator(self) -> Any:
        """Return the function with which skl2onnx finds the type and shape of the output."""

        def set_output_type(operator: Any) -> None:
            (rows,) = operator.inputs
            shape = [rows.get_first_dimension(), len(self.positions)]
            operator.outputs[0].type = type(rows.type)(shape)

        return set_output_type

    def onnx_converter(self) -> Any:
        """Return the function with which skl2onnx adds this step to a graph."""

        def add_nodes(scope: Any, operator: Any, container: Any) -> None:
            rows = Value(Graph(scope, container, np.float64), operator.inputs[0].full_name)
            rows.take(self.positions).write_to(operator.outputs[0].full_name)

        return add_nodes


def parse_column_transformer(
    scope: Any, model: ColumnTransformer, inputs: list[Any], custom_parsers: Any = None
) -> list[Any]:
    """Declare the transformer to skl2onnx as a union of pipelines that each start by picking."""
    if len(inputs) > 1:
        # skl2onnx matches separate inputs by name, and keeps their order.
        _refuse_if_misread(model, has_input_per_column=True)
        return _parse_sklearn(scope, model, inputs)
    branches = [
        (name, make_pipeline(Columns(positions), step))
        for name, step, columns in model.transformers_
        if step != "drop" and len(positions := _positions(model, columns))
    ]
    union = FeatureUnion(branches, transformer_weights=model.transformer_weights)
    return _parse_sklearn(scope, union, inputs, custom_parsers)


def refuse_misread_columns() -> None:
    """Stop a running conversion in which skl2onnx's own parser has picked the wrong columns.

    skl2onnx shows a step nothing of the model around it, and a skipped selection leaves no trace in
    the graph. So the model is read from the arguments of ``convert_sklearn``, up the stack.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code is convert_sklearn.__code__:
            call = frame.f_locals
            if ColumnTransformer not in (call["custom_parsers"] or {}):
                inputs = {name for name, _ in call["initial_types"]}
                for picker in _column_transformers(call["model"]):
                    names = getattr(picker, "feature_names_in_", [None])
                    _refuse_if_misread(picker, has_input_per_column=inputs.issuperset(names))
            return


def _column_transformers(model: Any) -> Iterator[ColumnTransformer]:
    """Yield every ``ColumnTransformer`` in a fitted model."""
    model, parts = getattr(model, "best_estimator_", model), []
    if isinstance(model, ColumnTransformer):
        yield model
        parts = model.transformers_
    elif isinstance(model, Pipeline):
        parts = model.steps
    elif isinstance(model, FeatureUnion):
        parts = model.transformer_list
    for _, step, *_ in parts:
        yield from _column_transformers(step)


def _refuse_if_misread(model: ColumnTransformer, has_input_per_column: bool) -> None:
    for name, step, columns in model.transformers_:
        positions = _positions(model, columns)
        is_skipped = len(positions) == model.n_features_in_ and not has_input_per_column
        is_reordered = is_skipped and (positions != np.arange(len(positions))).any()
        is_mask = np.asarray(columns).dtype == bool
        counts_back = isinstance(columns, slice) and str(columns.stop).startswith("-")
        if step != "drop" and (is_reordered or is_mask or counts_back):
            raise ValueError(
                f"skl2onnx would give the wrong columns to {name!r} of the ColumnTransformer. "
                "Export with geomstats_pns.to_onnx(model, X[:1]), which picks the right ones."
            )


def _positions(model: ColumnTransformer, columns: Any) -> np.ndarray:
    """Return the positions of columns given by name, index, slice or mask."""
    every = pd.Series(range(model.n_features_in_), getattr(model, "feature_names_in_", None))
    if isinstance(columns, slice):
        keys = [columns.start, columns.stop]
    else:
        keys = columns = np.ravel(columns).tolist()
    by_name = any(isinstance(key, str) for key in keys)
    return (every.loc if by_name else every.iloc)[columns].to_numpy()
