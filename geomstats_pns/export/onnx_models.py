"""Whole ONNX models from skl2onnx, in versions that let them join other graphs."""

from typing import Any

import numpy as np
import onnx
import skl2onnx
from skl2onnx.algebra.type_helper import guess_initial_types
from sklearn.compose import ColumnTransformer

from geomstats_pns.export.columns import parse_column_transformer

# Graphs merge only if they agree in both. These are the defaults of torch.onnx.export.
_OPSET, _IR_VERSION = 20, 10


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
