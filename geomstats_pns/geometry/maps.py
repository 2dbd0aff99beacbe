"""What a fitted transformer is once fitting is over: an immutable map of rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from geomstats_pns.backend import Array


@dataclass(frozen=True, eq=False)
class FrozenMap(ABC):
    """A map of rows, and the way back.

    Fields are float64 NumPy arrays, plain numbers, strings or other maps. Both directions follow
    the kind, dtype and device of their argument, accept leading batch axes, validate nothing and
    never branch on values. So estimators, torch modules, ONNX graphs and files can all be made from
    the same object, and a copy whose fields are tensors is differentiable in them.
    """

    @property
    @abstractmethod
    def n_inputs(self) -> int:
        """Width of the rows that ``forward`` takes."""

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """Width of the rows that ``forward`` returns."""

    @abstractmethod
    def forward(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_inputs]`` to ``[..., n_outputs]``."""

    def inverse(self, rows: Array, /) -> Array:
        """Map shape ``[..., n_outputs]`` back to ``[..., n_inputs]``."""
        raise TypeError(f"{type(self).__name__} has no inverse.")
