"""Frozen maps as torch modules. They hold the numbers, and the maps do the work."""

import dataclasses
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from geomstats_pns import backend
from geomstats_pns.core.record import record_of
from geomstats_pns.export.substitutes import OnnxSubstitutes, is_exporting_onnx
from geomstats_pns.export.trainable import TRAINABLE, widened
from geomstats_pns.geometry.maps import FrozenMap


class Layer(nn.Module):
    """A fitted transformer, or a pipeline of them, as returned by ``to_torch``.

    Attributes
    ----------
    steps : torch.nn.ModuleList
        The maps in the order of ``forward``. For PNS, ``steps[-1]`` has ``basis`` and ``radii``.
    """

    def __init__(self, transformers: list[Any], trainable: bool) -> None:
        super().__init__()
        records = [record_of(transformer) for transformer in transformers]
        maps = [frozen_map for record in records for frozen_map in record.maps]
        self.steps = nn.ModuleList(_hold(frozen_map, trainable) for frozen_map in maps)
        self.sample_shape, self.n_outputs = records[0].geometry.shape, maps[-1].n_outputs
        shapes = [record.inverse_shape for record in records]
        self.inverse_shape = None if None in shapes else shapes[0]
        if trainable and not list(self.parameters()):
            raise ValueError(
                f"This {type(transformers[-1]).__name__} has nothing to train: leave trainable out."
            )

    def forward(self, rows: Tensor) -> Tensor:
        """Map ``[..., n_features]``, or landmarks or images in their shape, as ``transform``."""
        rows = _flat(rows, self.sample_shape)
        with _working_on(rows):
            for step in self.steps:
                rows = step.as_map().forward(rows)
        return rows

    def inverse(self, coordinates: Tensor) -> Tensor:
        """Map ``[..., n_outputs]`` back, as ``inverse_transform``."""
        if self.inverse_shape is None:
            raise TypeError("This layer has no inverse, since it holds a patch projection.")
        rows = _flat(coordinates, (self.n_outputs,))
        with _working_on(rows):
            for step in reversed(self.steps):
                rows = step.as_map().inverse(rows)
        return rows.unflatten(-1, self.inverse_shape)

    def extra_repr(self) -> str:
        """Show the sizes."""
        return f"in_shape={self.sample_shape}, out_features={self.n_outputs}"


class Fields(nn.Module):
    """The fields of a frozen map: arrays and floats as buffers, and maps as modules."""

    def __init__(self, frozen_map: FrozenMap, trainable: bool) -> None:
        super().__init__()
        self.kind = type(frozen_map)
        self.names = [field.name for field in dataclasses.fields(frozen_map)]
        for name in self.names:
            value = getattr(frozen_map, name)
            if isinstance(value, FrozenMap):
                self.add_module(name, _hold(value, trainable))
            elif isinstance(value, np.ndarray | float):
                self.register_buffer(name, torch.from_numpy(np.array(value, order="C")))
            else:
                setattr(self, name, value)

    def as_map(self) -> FrozenMap:
        """Return the map whose fields are this module's tensors."""
        return self.kind(*[_as_field(getattr(self, name)) for name in self.names])

    def extra_repr(self) -> str:
        """Show the kind of map."""
        return self.kind.__name__


def _as_field(value: Any) -> Any:
    if isinstance(value, Tensor):
        return widened(value)
    return value.as_map() if isinstance(value, nn.Module) else value


def _hold(frozen_map: FrozenMap, trainable: bool) -> nn.Module:
    if trainable and type(frozen_map) in TRAINABLE:
        return TRAINABLE[type(frozen_map)](frozen_map)
    return Fields(frozen_map, trainable)


def _flat(rows: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Return float rows with one last axis, from rows that have that or else ``shape``."""
    if not isinstance(rows, Tensor):
        raise TypeError(f"Pass a tensor, not {type(rows).__name__}: use torch.as_tensor.")
    rows = backend.as_float_tensor(widened(rows))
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
