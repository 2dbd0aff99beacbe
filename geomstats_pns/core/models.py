"""Reading a fitted model, alone or in a pipeline."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.maps import backward_through


class RecordSlot:
    """An estimator's ``_record``: reading it before ``fit`` raises ``NotFittedError``."""

    def __get__(self, model: Any, kind: type | None = None) -> Record:
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet: call fit first.")


def has_record(model: Any) -> bool:
    """Tell whether this is one of our estimators that keep a record, fitted or not."""
    return any(isinstance(vars(kind).get("_record"), RecordSlot) for kind in type(model).__mro__)


def record_of(model: Any) -> Record:
    """Return the record of one of our fitted transformers or means."""
    if not has_record(model):
        raise TypeError(f"{type(model).__name__} is not a transformer or mean of geomstats_pns.")
    return model._record


def steps_of(model: Any) -> list[Any]:
    """Return the steps of a pipeline that do anything, however it is nested, or else the model."""
    return [step for _, step in named_steps(model)] or [model]


def named_steps(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield those steps, each with the prefix by which ``fit`` hands it a parameter."""
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            yield from named_steps(step, f"{prefix}{name}__")
    elif not is_empty(model):
        yield prefix, model


def weight_parameters(model: Any, weights: Any) -> dict[str, Any]:
    """Return the arguments of ``fit`` that give the weights to every step that takes them."""
    steps = named_steps(model)
    names = [prefix for prefix, step in steps if has_fit_parameter(step, "sample_weight")]
    return {f"{prefix}sample_weight": weights for prefix in names}


def is_empty(step: Any) -> bool:
    """Tell whether a pipeline skips this step."""
    return step is None or (isinstance(step, str) and step == "passthrough")


def copy_with_steps(model: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy of the model, with ``change`` applied to a copy of each step in turn."""
    if is_empty(model):
        return model
    model = copy.copy(model)
    if not isinstance(model, Pipeline):
        return change(model)
    model.steps = [(name, copy_with_steps(step, change)) for name, step in model.steps]
    return model


def joined(records: Sequence[Record]) -> Record:
    """Return the one record of steps that follow each other. It takes the rows of the first."""
    *earlier, last = records
    geometry, charts, names = last.geometry, last.charts, last.feature_names
    for record in reversed(earlier):
        maps, names = record.maps, record.feature_names
        if record.reduction is None:
            geometry, first = geometry.after(record.geometry, *maps)
            charts = (first, *charts)
        else:
            geometry, charts = record.geometry, (*maps, *charts)
    mean = last.mean
    if mean is not None:
        mean = backward_through(charts[: len(charts) - len(last.charts)], mean)
    return replace(last, geometry=geometry, charts=charts, feature_names=names, mean=mean)


@dataclass(frozen=True, eq=False)
class Fitted:
    """The last of our steps in a model, joined with those of ours that come just before it."""

    record: Record
    steps: list[Any]
    before: list[Any]
    """The steps that make the rows which ``record`` takes."""

    @classmethod
    def of(cls, model: Any, expected: str) -> Fitted:
        """Read a fitted model, or refuse one that is not the ``expected``."""
        steps = steps_of(model)
        ours = [index for index, step in enumerate(steps) if has_record(step)]
        if not ours:
            raise TypeError(f"Pass a fitted {expected}; got {type(steps[-1]).__name__}.")
        first = ours[-1]
        while first - 1 in ours:
            first -= 1
        run = steps[first : ours[-1] + 1]
        return cls(joined([record_of(step) for step in run]), run, steps[:first])

    @property
    def estimator(self) -> Any:
        """The step that gives the scores."""
        return self.steps[-1]

    def rows(self, X: Any) -> Array:
        """Return what the model takes as checked flat rows of ``record``, on the host."""
        for step in self.before:
            X = step.transform(X)
        rows = self.steps[0]._read_new(X, need_names=False)
        rows = rows if sparse.issparse(rows) else backend.to_host(rows)
        return self.record.geometry.check(rows.astype(np.float64), 0, self.record.feature_names)
