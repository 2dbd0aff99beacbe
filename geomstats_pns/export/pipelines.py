"""The steps of a model that is to be exported."""

import copy
from collections.abc import Callable
from typing import Any

from sklearn.base import TransformerMixin
from sklearn.pipeline import Pipeline

from geomstats_pns.core.record import Record, has_record, record_of
from geomstats_pns.geometry.tangent_frames import FrameMap


def transformers_of(model: Any, job: str) -> list[Any]:
    """Return the steps of a pipeline, or the model alone. All must be ours."""
    steps = [step for step in _flatten(model) if step is not None and step != "passthrough"]
    for step in steps or [model]:
        if not (has_record(step) and isinstance(step, TransformerMixin)):
            raise TypeError(
                f"{job} takes a transformer of geomstats_pns, or a pipeline of them, and "
                f"{type(step).__name__} is not one. Slice the pipeline, as in pipeline[:-1], to "
                "leave other steps out."
            )
        exportable_record(step)
    return steps


def exportable_record(transformer: Any) -> Record:
    """Return a transformer's record, if its maps hold all that they need."""
    record = record_of(transformer)
    if isinstance(first := record.maps[0], FrameMap):
        raise TypeError(
            f"This {type(transformer).__name__} calls the metric of {type(first.space).__name__}, "
            "which no export can follow. Run its transform in Python, and export what comes after."
        )
    return record


def copy_with_steps(model: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy of the model, with ``change`` applied to a copy of each transformer in turn."""
    if model is None or model == "passthrough":
        return model
    model = copy.copy(model)
    if not isinstance(model, Pipeline):
        return change(model)
    model.steps = [(name, copy_with_steps(step, change)) for name, step in model.steps]
    return model


def _flatten(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [leaf for _, step in model.steps for leaf in _flatten(step)]
