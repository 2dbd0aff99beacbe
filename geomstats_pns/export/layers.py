"""A fitted transformer, or a pipeline of them, as one torch module."""

import copy
import dataclasses
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.core.models import copy_with_steps, joined, record_of
from geomstats_pns.core.record import Record
from geomstats_pns.export import transformers_of
from geomstats_pns.export.fields import hold, on_host
from geomstats_pns.export.substitutes import OnnxSubstitutes, is_exporting_onnx
from geomstats_pns.export.trainable import ModuleWithSettings, widened
from geomstats_pns.geometry.maps import Map, backward_through, forward_through


class Layer(ModuleWithSettings):
    """A fitted transformer, or a pipeline of them, as returned by ``to_torch``.

    Attributes
    ----------
    steps : torch.nn.ModuleList
        The maps in the order of ``forward``. For PNS, ``steps[-1]`` has ``basis`` and ``radii``.
    source : transformer or Pipeline
        A copy of the model that the layer was made from.
    """

    def __init__(self, model: Any, trainable: bool) -> None:
        super().__init__()
        transformers = transformers_of(model, "to_torch")
        records = [record_of(transformer) for transformer in transformers]
        self.steps = nn.ModuleList(hold(each, trainable) for fit in records for each in fit.maps)
        self.source, self.trainable = copy_with_steps(model, _without_rows), trainable
        self.geometry, self.sample_shape = joined(records).geometry, records[0].geometry.shape
        shapes = [record.inverse_shape for record in records]
        self.inverse_shape = None if None in shapes else shapes[0]
        self.settings = ("sample_shape", "inverse_shape")[: 2 if self.inverse_shape else 1]
        if trainable and not list(self.parameters()):
            raise ValueError(
                f"This {type(transformers[-1]).__name__} has nothing to train: leave trainable out."
            )

    @property
    def n_outputs(self) -> int:
        """The number of coordinates."""
        return self.steps[-1].as_map().n_outputs

    def forward(self, rows: Tensor) -> Tensor:
        """Map ``[..., n_features]``, or landmarks or images in their shape, as ``transform``."""
        with _working_on(rows := _flat(rows, self.sample_shape)):
            return forward_through(self._maps(), rows)

    def inverse(self, coordinates: Tensor) -> Tensor:
        """Map ``[..., n_outputs]`` back, as ``inverse_transform``."""
        self._check_invertible()
        with _working_on(coordinates := _as_floats(coordinates)):
            maps = self._maps()
            rows = backward_through(maps, _flat(coordinates, (maps[-1].n_outputs,)))
        return rows.unflatten(-1, self.inverse_shape)

    def reconstruction_error(self, rows: Tensor) -> Tensor:
        """Return the distance from each row to ``inverse(forward(row))``, in the rows' geometry."""
        self._check_invertible()
        with _working_on(rows := _flat(rows, self.sample_shape)):
            maps = self._maps()
            rows = maps[0].completed(rows)
            found = backward_through(maps, forward_through(maps, rows))
            return _matched(self.geometry, maps[0]).distance(rows, found)

    def current_records(self) -> list[Record | None]:
        """Return the geometry and maps of each step of ``source``, or None while its fit holds.

        A fit no longer holds once the numbers of that step, or of an earlier one, have changed.
        """
        steps = iter(self.steps)
        records: list[Record | None] = []
        for fit in map(record_of, transformers_of(self.source, "from_torch")):
            pairs = [(next(steps), hold(each, self.trainable)) for each in fit.maps]
            if not any(records) and not any(_changes(*pair) for pair in pairs):
                records.append(None)
                continue
            # In float64, so that the axes are orthonormal to its digits.
            maps = [on_host(copy.deepcopy(step).cpu().double().as_map()) for step, _ in pairs]
            # With another setting, such as the column of the latitude, the names may be wrong.
            is_reset = _changes(*pairs[0]) & set(pairs[0][0].settings)
            names = None if is_reset else fit.feature_names
            charts, reduction = tuple(maps[: len(fit.charts)]), fit.reduction and maps[-1]
            records.append(Record(_matched(fit.geometry, maps[0]), charts, reduction, names))
        return records

    def extra_repr(self) -> str:
        """Show the sizes."""
        return f"in_shape={self.sample_shape}, out_features={self.n_outputs}"

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        _migrate(state, f"{prefix}steps.")
        super()._load_from_state_dict(state, prefix, *others)

    def _maps(self) -> tuple[Map, ...]:
        return tuple(step.as_map() for step in self.steps)

    def _check_invertible(self) -> None:
        if self.inverse_shape is None:
            raise TypeError("This layer has no inverse, since it holds a patch projection.")


def _without_rows(transformer: Any) -> Any:
    """Drop the coordinates of the training rows, which must not travel with a network."""
    if (record := record_of(transformer)).embedding is not None:
        no_rows = np.empty((0, record.embedding.shape[1]))
        transformer._record = dataclasses.replace(record, embedding=no_rows)
    return transformer


def _migrate(state: dict[str, Any], prefix: str) -> None:
    """Split in two each step of an older checkpoint that holds a whole ``TorusPCA``."""
    paths = {key: key.removeprefix(prefix).split(".") for key in state if key.startswith(prefix)}
    whole = {int(index) for index, name, *_ in paths.values() if name == "torus"}
    moved = {}
    for key, (index, *path) in paths.items() if whole else ():
        place = int(index) + sum(each < int(index) for each in whole)
        if int(index) in whole:
            place += path.pop(0) != "torus"
        moved[f"{prefix}{place}.{'.'.join(path)}"] = state.pop(key)
    state.update(moved)


def _changes(step: nn.Module, original: nn.Module) -> set[str]:
    """Return the entries of a step's state that differ from the original's, rounding apart."""
    now = step.state_dict()
    return {
        name
        for name, before in original.state_dict().items()
        if name not in now or not torch.equal(now[name].cpu(), before.to(now[name].dtype))
    }


def _matched(geometry: Geometry, first: Map) -> Geometry:
    """Return the geometry with what it shares with the first map: a chart, or a unit and range."""
    known = {field.name: getattr(first, field.name) for field in dataclasses.fields(first)}
    known["chart"] = first
    names = [field.name for field in dataclasses.fields(geometry) if field.name in known]
    return dataclasses.replace(geometry, **{name: known[name] for name in names})


def _as_floats(rows: Tensor) -> Tensor:
    if not isinstance(rows, Tensor):
        raise TypeError(f"Pass a tensor, not {type(rows).__name__}: use torch.as_tensor.")
    return backend.as_float_tensor(widened(rows))


def _flat(rows: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Return float rows with one last axis, from rows that have that or else ``shape``."""
    rows = _as_floats(rows)
    is_flat = rows.shape[-1:] == (math.prod(shape),)
    if rows.shape[-len(shape) :] == shape and (rows.ndim > len(shape) or not is_flat):
        return rows.flatten(-len(shape))
    if not is_flat:
        raise ValueError(f"The input has shape {tuple(rows.shape)}, which must end with {shape}.")
    return rows


@contextmanager
def _working_on(rows: Tensor) -> Iterator[None]:
    """Turn off autocast, which would go back to half precision, and keep to what ONNX has."""
    device = rows.device.type
    is_autocast = device != "meta" and torch.is_autocast_enabled(device)
    with (
        torch.autocast(device, enabled=False) if is_autocast else nullcontext(),
        OnnxSubstitutes() if is_exporting_onnx() else nullcontext(),
    ):
        yield
