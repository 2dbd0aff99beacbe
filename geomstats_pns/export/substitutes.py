"""Torch functions that ONNX lacks or translates badly, written with those that it has.

They stand in only while ``torch.onnx.export`` traces a layer, so the maps need not know of it.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def _cumprod(factors: Tensor, dim: int) -> Tensor:
    """Return running products. Each round doubles the stretch that an entry covers."""
    size, stretch = factors.shape[dim], 1
    while stretch < size:
        done, rest = factors.split([stretch, size - stretch], dim)
        factors = torch.cat([done, rest * factors.narrow(dim, 0, size - stretch)], dim)
        stretch *= 2
    return factors


def _qr(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Factor a matrix of independent columns by Gram-Schmidt."""
    units, rest = [], matrix
    for _ in range(matrix.shape[1]):
        units.append(rest[:, :1] / torch.linalg.vector_norm(rest[:, :1]))
        rest = (rest - units[-1] @ (units[-1].T @ rest))[:, 1:]
    columns = torch.cat(units, 1)
    return columns, columns.T @ matrix


def _arctan2(y: Tensor, x: Tensor) -> Tensor:
    """Return angles. torch's own translation gives -pi for pi, zero for NaN, and no float64."""
    x = torch.where((x == 0) & (y == 0), torch.ones_like(x), x)
    slopes = torch.atan((y / x).abs().float())
    sizes = torch.where(x < 0, math.pi - slopes, slopes)
    angles = torch.where(y < 0, -sizes, sizes).to(y.dtype)
    if y.dtype == torch.float32:
        return angles
    # What float32 missed is so small an angle that it equals its tangent.
    sines, cosines = torch.sin(angles), torch.cos(angles)
    return angles + (y * cosines - x * sines) / (x * cosines + y * sines)


def _matmul(left: Tensor, right: Tensor) -> Tensor:
    """Multiply as matrices. onnxruntime 1.32 gets a transposed matrix times a vector wrong."""
    if right.ndim == 1:
        return _matmul(left, right[:, None])[..., 0]
    return (left[None] @ right)[..., 0, :] if left.ndim == 1 else left @ right


def _sinc(turns: Tensor) -> Tensor:
    angles = turns * _as_alike(math.pi, turns)
    return torch.where(turns == 0, torch.ones_like(turns), torch.sin(angles) / angles)


def _bag_sums(
    indices: Tensor, table: Tensor, offsets: Tensor, *, per_sample_weights: Tensor, **options: Any
) -> Tensor:
    """Return a sparse product. torch's own translation loops over its rows, in float32."""
    starts = offsets[1:-1]
    opened = starts.new_zeros(len(indices) + 1).scatter_add(0, starts, torch.ones_like(starts))
    terms = table[indices] * per_sample_weights[:, None]
    bags = opened.cumsum(0)[:-1, None].expand_as(terms)
    return terms.new_zeros(len(starts) + 1, terms.shape[1]).scatter_add(0, bags, terms)


def _as_alike(value: Any, other: Any) -> Any:
    """Return a lone number as a tensor like the other operand.

    The exporter rounds a plain number to float32, and drops a lone factor within 1e-5 of one.
    """
    if not isinstance(other, Tensor) or not other.is_floating_point():
        return value
    if isinstance(value, float):
        value = other.new_tensor(value)
    is_lone = isinstance(value, Tensor) and value.ndim == 0 < other.ndim
    return value.to(other.dtype)[None] if is_lone else value


def _new_full(reference: Tensor, shape: tuple[int, ...], value: float) -> Tensor:
    return reference.new_tensor(value).expand(shape)


def _svd(matrices: Tensor) -> None:
    raise NotImplementedError(
        "Procrustes alignment in 3D cannot be exported to ONNX, which has no SVD. Align with "
        "ShapeToSphere in Python, and export a model that is fitted on its output."
    )


_SUBSTITUTES: dict[Callable[..., Any], Callable[..., Any]] = {
    Tensor.cumprod: _cumprod,
    Tensor.matmul: _matmul,
    Tensor.new_full: _new_full,
    torch.linalg.qr: _qr,
    torch.arctan2: _arctan2,
    torch.sinc: _sinc,
    torch.linalg.svd: _svd,
    torch.nn.functional.embedding_bag: _bag_sums,
}
_ARITHMETIC = {
    getattr(Tensor, name)
    for name in ("add", "sub", "__rsub__", "mul", "div", "__rdiv__", "__pow__")
}


class OnnxSubstitutes(TorchFunctionMode):
    """A context in which torch calls the substitutes."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in _ARITHMETIC:
            args = _as_alike(*args), _as_alike(*args[::-1])
        return _SUBSTITUTES.get(function, function)(*args, **(kwargs or {}))


@torch.compiler.assume_constant_result
def is_exporting_onnx() -> bool:
    """Tell whether ``torch.onnx.export`` is running. Undecorated, torch's compiler says no."""
    return torch.onnx.is_in_onnx_export()
