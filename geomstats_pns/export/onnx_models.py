"""ONNX models from skl2onnx: a transformer as a step, and versions that let graphs join."""

import math
from typing import Any

import numpy as np
import onnx
import skl2onnx
from skl2onnx.algebra.type_helper import guess_initial_types
from skl2onnx.common import data_types
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer

from geomstats_pns.core.models import record_of
from geomstats_pns.export import exportable_record
from geomstats_pns.export.columns import parse_column_transformer, refuse_misread_columns
from geomstats_pns.geometry import graph
from geomstats_pns.geometry.graph import Graph, Value

# Graphs merge only if they agree in both. These are the defaults of torch.onnx.export.
_OPSET, _IR_VERSION = 20, 10
_TENSOR_TYPES = {np.float32: data_types.FloatTensorType, np.float64: data_types.DoubleTensorType}


def convert(model: Any, example: np.ndarray, **options: Any) -> onnx.ModelProto:
    """Return the graph of a model that takes rows like ``example``."""
    opset = options.pop("target_opset", None)
    graph = skl2onnx.convert_sklearn(
        model,
        initial_types=guess_initial_types(example, options.pop("initial_types", None)),
        target_opset=opset or _OPSET,
        custom_parsers={ColumnTransformer: parse_column_transformer},
        **options,
    )
    if opset is None:
        graph.ir_version, opset = _IR_VERSION, _OPSET
    # skl2onnx declares the lowest versions that would do, and may declare one twice.
    versions = _opsets(graph) | (opset if isinstance(opset, dict) else {"": opset})
    del graph.opset_import[:]
    graph.opset_import.extend(onnx.helper.make_opsetid(*entry) for entry in versions.items())
    return graph


def convert_after(
    first: onnx.ModelProto, model: Any, example: np.ndarray, **options: Any
) -> onnx.ModelProto:
    """Return one graph that runs ``first``, and then the model on its output."""
    if not isinstance(first, onnx.ModelProto):
        raise TypeError(
            f"after takes an onnx.ModelProto, not {type(first).__name__}. Pass onnx.load(path), "
            "or the model_proto of what torch.onnx.export returns."
        )
    if "target_opset" in options:
        raise ValueError("The graph given as after sets the opset. Leave target_opset out.")
    second = convert(model, example, target_opset=_opsets(first), **options)
    second.ir_version = first.ir_version
    given, taken = first.graph.output, second.graph.input
    if len(given) != 1 or not _fits(given[0], taken[0]):
        raise ValueError(
            f"The graph given as after must have one output, of the type and width of X: "
            f"{_describe(taken)}. It has {_describe(given)}."
        )
    # The prefix keeps the two graphs' names apart.
    second = onnx.compose.add_prefix(second, "pns/")
    return onnx.compose.merge_models(first, second, [(given[0].name, second.graph.input[0].name)])


def _opsets(graph: onnx.ModelProto) -> dict[str, int]:
    return {entry.domain: entry.version for entry in graph.opset_import}


def _fits(given: onnx.ValueInfoProto, taken: onnx.ValueInfoProto) -> bool:
    """Tell whether two tensors agree in type, and in each size that both state."""
    tensors = given.type.tensor_type, taken.type.tensor_type
    sizes, wanted = ([dim.dim_value for dim in tensor.shape.dim] for tensor in tensors)
    has_shape = len(sizes) == len(wanted) and all(
        size in (0, other) for size, other in zip(sizes[1:], wanted[1:], strict=True)
    )
    return tensors[0].elem_type == tensors[1].elem_type and (has_shape or not sizes)


def _describe(tensors: Any) -> str:
    return ", ".join(map(onnx.helper.printable_value_info, tensors))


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
            rows = frozen_map.onnx_inverse(rows) if self.inverse else frozen_map.onnx_forward(rows)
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
