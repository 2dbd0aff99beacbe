"""Modules whose parameters give a valid map, whatever an optimiser does to them."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.nested import NestedSpheres

# A radius of exp(-36) right angles is rounding error.
_DEEPEST = 36.0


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
        if "sphere_radius" in self.settings and prefix + "n_scores" in state:
            # Nested spheres that were saved without this lay on the unit sphere.
            state.setdefault(prefix + "sphere_radius", torch.tensor(1))
        for name in self.settings:
            if (saved := state.pop(prefix + name, None)) is not None:
                setattr(self, name, type(getattr(self, name))(saved.tolist()))
        super()._load_from_state_dict(state, prefix, *others)


def widened(values: Tensor) -> Tensor:
    """Return half precision, which has too few digits for angles, as float32."""
    return values.float() if values.dtype in (torch.float16, torch.bfloat16) else values


class Orthonormal(nn.Module):
    """Orthonormal columns from any matrix, by Gram-Schmidt.

    torch's ``orthogonal`` stores a square matrix even for a few long columns, and without that
    matrix it collapses under weight decay.
    """

    def forward(self, matrix: Tensor) -> Tensor:
        """Return the orthonormal factor, with the signs that make it continuous."""
        columns = torch.linalg.qr(widened(matrix))[0]
        return torch.where((columns * matrix).sum(0) < 0, -columns, columns)


class Radii(nn.Module):
    """Radii in ``(0, pi / 2]`` from any numbers: ``exp(-|depth|)`` right angles.

    Unlike a sigmoid, this reaches a great sphere, and has a gradient with which to leave it.
    """

    def forward(self, depths: Tensor) -> Tensor:
        """Return the radii."""
        depths = widened(torch.where(depths < 0, -depths, depths))
        return math.pi / 2 * torch.exp(-depths.clamp(max=_DEEPEST))

    def right_inverse(self, radii: Tensor) -> Tensor:
        """Return the depths."""
        return torch.log(math.pi / 2 / radii).clamp(0, _DEEPEST)


class _Trainable(ModuleWithSettings):
    def _add(self, name: str, values: np.ndarray, constraint: nn.Module | None = None) -> None:
        self.register_parameter(name, nn.Parameter(torch.from_numpy(np.array(values, order="C"))))
        if constraint is not None:
            parametrize.register_parametrization(self, name, constraint)


class TrainableSpheres(_Trainable):
    """Nested spheres, with parameters ``basis`` and ``radii``."""

    settings = ("n_scores", "sphere_radius")

    def __init__(self, spheres: NestedSpheres) -> None:
        super().__init__()
        self.n_scores, self.sphere_radius = spheres.n_scores, spheres.sphere_radius
        self._add("basis", spheres.basis, Orthonormal())
        self._add("radii", spheres.radii, Radii())

    def as_map(self) -> NestedSpheres:
        """Return the map that the parameters now give."""
        return NestedSpheres(self.basis, self.radii, self.n_scores, self.sphere_radius)


class TrainableSubsphere(TrainableSpheres):
    """One subsphere, as nested spheres whose first columns are its frame."""

    def __init__(self, subsphere: SubsphereMap) -> None:
        if subsphere.n_outputs == 1:
            raise ValueError("One extrinsic component is a constant: leave trainable out.")
        super().__init__(subsphere.as_spheres())

    def as_map(self) -> SubsphereMap:  # type: ignore[override]
        """Return the map that the parameters now give."""
        spheres, dim = super().as_map(), self.n_scores
        frame = spheres.basis[:, : dim + 1]
        return SubsphereMap(frame, spheres.center(dim), spheres.scales[dim - 1])


class TrainableLinear(_Trainable):
    """Principal axes, with parameters ``basis``, whose columns they are, and ``mean``."""

    def __init__(self, linear: LinearMap, basis: np.ndarray | None = None) -> None:
        super().__init__()
        self._add("basis", linear.components.T if basis is None else basis, Orthonormal())
        self._add("mean", linear.mean)
        self.register_buffer("gains", torch.from_numpy(linear.gains.copy()))

    def as_map(self) -> LinearMap:
        """Return the map that the parameters now give."""
        return LinearMap(widened(self.mean), self.basis.T, widened(self.gains))


class TrainableTangent(TrainableLinear):
    """Tangent axes. The base point is the first column of ``basis``, so they stay tangent."""

    def __init__(self, tangent: TangentMap) -> None:
        components = tangent.linear.components
        is_tangent = abs(components @ tangent.base_point) < 0.5
        super().__init__(tangent.linear, np.vstack([tangent.base_point, components[is_tangent]]).T)
        self.radius = tangent.radius

    def as_map(self) -> TangentMap:  # type: ignore[override]
        """Return the map that the parameters now give."""
        linear = super().as_map()
        base_point = linear.components[0]
        # With one score more than the dimension, the last axis is the base point itself.
        components = linear.components.roll(-1, 0)[: len(self.gains)]
        mean = sphere.to_tangent(linear.mean, base_point)
        return TangentMap(base_point, LinearMap(mean, components, linear.gains), self.radius)


TRAINABLE: dict[type, type] = {
    NestedSpheres: TrainableSpheres,
    SubsphereMap: TrainableSubsphere,
    LinearMap: TrainableLinear,
    TangentMap: TrainableTangent,
}
