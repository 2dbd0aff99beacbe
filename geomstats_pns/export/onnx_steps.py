"""One transformer, or its inverse, as a step of the graph that skl2onnx builds."""

import math
from typing import Any

import numpy as np
from skl2onnx.common import data_types
from sklearn.base import BaseEstimator

from geomstats_pns.core.record import record_of

# Importing the other files of nodes registers their maps with nodes.
from geomstats_pns.export import adapter_nodes, axis_nodes, graph, nodes, product_nodes  # noqa: F401
from geomstats_pns.export.columns import refuse_misread_columns
from geomstats_pns.export.graph import Graph, Value
from geomstats_pns.export.pipelines import exportable_record

_TENSOR_TYPES = {np.float32: data_types.FloatTensorType, np.float64: data_types.DoubleTensorType}


class Step(BaseEstimator):
    """What skl2onnx needs to convert ``transform``, or ``inverse_transform``, of a transformer."""

    def __init__(self, transformer: Any, inverse: bool = False) -> None:
        self.transformer = transformer
        self.inverse = inverse

    def onnx_shape_calculator(self) -> Any:
        """Return :meth:`set_output_type`, so that a step can stand for an estimator."""
        return self.set_output_type

    def onnx_converter(self) -> Any:
        """Return :meth:`add_nodes`, likewise."""
        return self.add_nodes

    def set_output_type(self, operator: Any) -> None:
        """Check the operator's inputs, and declare its output."""
        refuse_misread_columns()
        self._check_inputs(operator.inputs)
        shape = [operator.inputs[0].get_first_dimension(), *self._output_shape()]
        operator.outputs[0].type = _TENSOR_TYPES[_float_type(operator.inputs)](shape)

    def add_nodes(self, scope: Any, operator: Any, container: Any) -> None:
        """Add the nodes that lead from the operator's inputs to its output."""
        builder = Graph(scope, container, _float_type(operator.inputs))
        parts = [_as_rows(builder, variable) for variable in self._in_order(operator.inputs)]
        rows = parts[0] if len(parts) == 1 else graph.concatenate(parts)
        maps = record_of(self.transformer).maps
        for frozen_map in reversed(maps) if self.inverse else maps:
            rows = (nodes.inverse if self.inverse else nodes.forward)(frozen_map, rows)
        if len(shape := self._output_shape()) > 1:
            rows = rows.reshape(*shape)
        rows.write_to(operator.outputs[0].full_name)

    def _output_shape(self) -> tuple[int, ...]:
        if not self.inverse:
            return (record_of(self.transformer).n_outputs,)
        if (shape := record_of(self.transformer).inverse_shape) is None:
            raise TypeError(f"{type(self.transformer).__name__} has no inverse to export.")
        return shape

    def _check_inputs(self, variables: list[Any]) -> None:
        name, shapes = type(self.transformer).__name__, [tuple(x.type.shape) for x in variables]
        if any(isinstance(variable.type, data_types.StringTensorType) for variable in variables):
            raise TypeError(f"X holds text, but {name} takes numbers. Leave those columns out.")
        if any(len(shape) < 2 for shape in shapes):
            raise ValueError("X must have a row per sample: pass X[:1], not X[0].")
        if not all(isinstance(size, int) for shape in shapes for size in shape[1:]):
            return
        record = exportable_record(self.transformer)
        expected = (record.n_outputs,) if self.inverse else record.geometry.shape
        given = shapes[0][1:] if len(shapes) == 1 else (sum(shape[1] for shape in shapes),)
        if given not in (expected, (math.prod(expected),)):
            job = "inverts coordinates" if self.inverse else "takes rows"
            raise ValueError(
                f"The rows of X have shape {given}, but this {name} {job} of shape {expected}. "
                "Pass X[:1] to export transform, and scores[:1] with inverse=True for the inverse."
            )

    def _in_order(self, variables: list[Any]) -> list[Any]:
        """Order a frame's columns, which skl2onnx makes an input each, as they were in the fit."""
        by_name = {variable.raw_name: variable for variable in variables}
        names = [] if self.inverse else list(record_of(self.transformer).feature_names or ())
        if not names or len(variables) < max(len(names), 2):
            return variables
        if set(names) != set(by_name):
            raise ValueError(
                f"X lacks the columns {[name for name in names if name not in by_name]} of the "
                "fit. Pass a frame that has the names in feature_names_in_."
            )
        return [by_name[name] for name in names]


def _float_type(variables: list[Any]) -> type[np.floating]:
    """Apply the rule of ``transform``: float32 stays, and all else becomes float64."""
    is_single = all(isinstance(x.type, data_types.FloatTensorType) for x in variables)
    return np.float32 if is_single else np.float64


def _as_rows(builder: Graph, variable: Any) -> Value:
    rows = Value(builder, variable.full_name)
    if not isinstance(variable.type, _TENSOR_TYPES[builder.dtype]):
        rows = rows.cast()
    return rows if len(variable.type.shape) == 2 else rows.apply("Flatten", axis=1)
