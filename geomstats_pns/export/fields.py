"""Frozen maps as torch modules, and back. The modules hold the numbers; the maps do the work."""

import dataclasses
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from geomstats_pns import backend
from geomstats_pns.export.trainable import TRAINABLE, ModuleWithSettings, widened
from geomstats_pns.geometry.maps import Map


class Fields(ModuleWithSettings):
    """The fields of a frozen map: arrays and floats as buffers, and maps as modules.

    Maps in a tuple, such as the factors of a product, are never trained.
    """

    def __init__(self, frozen_map: Map, trainable: bool) -> None:
        super().__init__()
        self.kind = type(frozen_map)
        self.names = [field.name for field in dataclasses.fields(frozen_map)]
        for name in self.names:
            value = getattr(frozen_map, name)
            if isinstance(value, Map):
                self.add_module(name, hold(value, trainable))
            elif isinstance(value, tuple):
                self.add_module(name, nn.ModuleList(hold(part, False) for part in value))
            elif isinstance(value, np.ndarray | float):
                self.register_buffer(name, torch.from_numpy(np.array(value, order="C")))
            else:
                setattr(self, name, value)
        self.settings = tuple(name for name in self.names if isinstance(getattr(self, name), int))

    def as_map(self) -> Map:
        """Return the map whose fields are this module's tensors."""
        return self.kind(*[_as_field(getattr(self, name)) for name in self.names])

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        # A map that was saved without an optional array, such as a pose, had none.
        if any(key.startswith(prefix) for key in state):
            for field in dataclasses.fields(self.kind):
                if field.default is None and prefix + field.name not in state:
                    setattr(self, field.name, None)
        super()._load_from_state_dict(state, prefix, *others)

    def extra_repr(self) -> str:
        """Show the kind of map."""
        return self.kind.__name__


def _as_field(value: Any) -> Any:
    if isinstance(value, Tensor):
        return widened(value)
    if isinstance(value, nn.ModuleList):
        return tuple(_as_field(part) for part in value)
    return value.as_map() if isinstance(value, nn.Module) else value


def hold(frozen_map: Map, trainable: bool) -> nn.Module:
    """Return the module for a map. Its ``as_map`` gives the same map, with tensors for arrays."""
    if trainable and type(frozen_map) in TRAINABLE:
        return TRAINABLE[type(frozen_map)](frozen_map)
    return Fields(frozen_map, trainable)


def on_host(value: Any) -> Any:
    """Return a map whose fields are tensors as one of NumPy arrays and floats."""
    if isinstance(value, Map):
        return type(value)(*(on_host(getattr(value, f.name)) for f in dataclasses.fields(value)))
    if isinstance(value, tuple):
        return tuple(on_host(part) for part in value)
    if not isinstance(value, Tensor):
        return value
    if not value.isfinite().all():
        raise ValueError(
            "The layer holds NaN or infinity, so its training diverged. Train it again with a "
            "lower learning rate, and check the rows that it was given."
        )
    return backend.to_host(value).copy() if value.ndim else value.item()
