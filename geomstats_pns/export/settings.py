"""A torch module whose ``state_dict`` also holds its whole numbers and flags."""

from typing import Any

import torch
from torch import nn


class ModuleWithSettings(nn.Module):
    """Saves and loads the plain attributes that are named in ``settings``.

    They cannot be buffers, since they index and shape tensors, and a traced buffer has no value.
    They are saved as tensors all the same, which is all that some formats of checkpoint take.
    """

    settings: tuple[str, ...] = ()

    def _save_to_state_dict(self, state: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(state, prefix, keep_vars)
        state.update({prefix + name: torch.tensor(getattr(self, name)) for name in self.settings})

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        for name in self.settings:
            if (saved := state.pop(prefix + name, None)) is not None:
                setattr(self, name, type(getattr(self, name))(saved.tolist()))
        super()._load_from_state_dict(state, prefix, *others)
