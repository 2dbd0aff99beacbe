"""How exporters, skl2onnx among them, read a transformer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.procrustes import ShapeMap


class ExportMixin:
    """Lets ``skl2onnx.to_onnx`` convert a transformer with no registration, so with no import."""

    def onnx_shape_calculator(self) -> Callable[[Any], None]:
        """Return the function with which skl2onnx finds the type and shape of the output."""
        from geomstats_pns.export.onnx_steps import Step

        return Step(self).set_output_type

    def onnx_converter(self) -> Callable[[Any, Any, Any], None]:
        """Return the function with which skl2onnx adds this transformer to a graph."""
        from geomstats_pns.export.onnx_steps import Step

        return Step(self).add_nodes


def maps_of(transformer: Any) -> list[FrozenMap]:
    """Return the maps that ``transform`` applies to flat rows, in order."""
    frozen_map = transformer._fitted_map()
    alignment = getattr(getattr(transformer, "_domain", None), "alignment", None)
    return [frozen_map] if alignment is None else [alignment, frozen_map]


def sample_shape(transformer: Any) -> tuple[int, ...]:
    """Return the shape that a sample has when it is not flat: of its landmarks or its grid."""
    first = maps_of(transformer)[0]
    if isinstance(first, ShapeMap):
        return first.mean.shape
    return getattr(transformer, "data_dims_", (first.n_inputs,))


def inverse_shape(transformer: Any) -> tuple[int, ...] | None:
    """Return the shape of a sample from ``inverse_transform``, if there is that method."""
    if not hasattr(transformer, "inverse_transform"):
        return None
    probe = np.eye(1, maps_of(transformer)[-1].n_outputs)
    return transformer.inverse_transform(probe).shape[1:]


def transformers_of(model: Any, job: str) -> list[Any]:
    """Return the steps of a pipeline, or the model alone. All must be ours."""
    steps = [step for step in _flatten(model) if step is not None and step != "passthrough"]
    for step in steps or [model]:
        if not isinstance(step, ExportMixin):
            raise TypeError(
                f"{job} takes a transformer of geomstats_pns, or a pipeline of them, and "
                f"{type(step).__name__} is not one. Slice the pipeline, as in pipeline[:-1], to "
                "leave other steps out."
            )
    return steps


def _flatten(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [leaf for _, step in model.steps for leaf in _flatten(step)]
