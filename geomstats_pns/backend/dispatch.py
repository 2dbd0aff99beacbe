"""Which kind of array this is, and how to move values between kinds."""

import functools
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

import geomstats.backend as gs
import numpy as np
from threadpoolctl import ThreadpoolController

type Array = Any
"""A NumPy array or a torch tensor."""

USES_TORCH: bool = gs.__name__.endswith("pytorch")

COMPLEX_REFUSAL = "Complex data not supported: pass real and imaginary parts as columns."


def is_tensor(array: object) -> bool:
    """Tell whether this is a torch tensor, without importing torch."""
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def is_boxed(array: object) -> bool:
    """Tell whether autograd is tracing this array, without importing autograd."""
    return "autograd" in sys.modules and sys.modules["autograd.tracer"].isbox(array)


def is_dask(array: object) -> bool:
    """Tell whether this is a Dask array, without importing Dask."""
    return "dask.array" in sys.modules and isinstance(array, sys.modules["dask.array"].Array)


def is_on_gpu(array: object) -> bool:
    """Tell whether this is a tensor that lives off the CPU."""
    return is_tensor(array) and array.device.type != "cpu"  # type: ignore[attr-defined]


def namespace(array: Array) -> ModuleType:
    """Return ``torch`` for a tensor, autograd's ``numpy`` for what it traces, or else ``numpy``."""
    if type(array) is np.ndarray:
        return np
    if is_boxed(array):
        return sys.modules["autograd.numpy"]
    return sys.modules["torch"] if is_tensor(array) else np


def to_host(array: Array) -> np.ndarray:
    """Return a NumPy array, sharing memory where it can."""
    if is_boxed(array):
        return np.asarray(sys.modules["autograd.tracer"].getval(array))
    return array.numpy(force=True) if is_tensor(array) else np.asarray(array)


def to_backend(array: Array) -> Array:
    """Return a float64 array of the active backend, without gradient, sharing memory if it can."""
    if is_tensor(array):
        array = array.detach().double()
        return array if USES_TORCH else to_host(array)
    array = np.asarray(array, dtype=np.float64)
    return _share_with_torch(array) if USES_TORCH else array


def like(values: Array, reference: Array) -> Array:
    """Return ``values`` with the kind, dtype and device of ``reference``."""
    if not is_tensor(reference):
        if is_boxed(values):
            return values
        return np.asarray(to_host(values) if is_tensor(values) else values, dtype=reference.dtype)
    if not is_tensor(values):
        values = _share_with_torch(np.asarray(values))
    return values.to(device=reference.device, dtype=reference.dtype)


def rounding_loss(values: Array, reference: Array) -> Array:
    """Return what ``values`` would lose on taking the dtype of ``reference``."""
    if is_tensor(values):
        return values - values.to(reference.dtype)
    return values - values.astype(f"f{reference.dtype.itemsize}")


def filled(size: int, value: float, reference: Array) -> Array:
    """Return a constant vector with the kind, dtype and device of ``reference``."""
    if is_tensor(reference):
        return reference.new_full((size,), value)
    return np.full(size, value, reference.dtype)


def count_to(last: int, reference: Array) -> Array:
    """Return ``1, 2, ..., last`` with the kind, dtype and device of ``reference``."""
    return namespace(reference).arange(1, last + 1, dtype=reference.dtype, device=reference.device)


def _share_with_torch(array: np.ndarray) -> Array:
    torch = sys.modules["torch"]
    # torch has neither read-only tensors nor negative strides, and its compiler cannot read flags.
    is_traced = torch.compiler.is_compiling()
    if is_traced or not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    return torch.from_numpy(array)


def as_float_tensor(tensor: Array) -> Array:
    """Return a dense tensor of float32 if it was that, and of float64 otherwise."""
    torch = sys.modules["torch"]
    if tensor.is_complex():
        raise ValueError(COMPLEX_REFUSAL)
    if tensor.layout != torch.strided:
        raise TypeError("Sparse tensors are not supported: pass a SciPy sparse matrix instead.")
    return tensor if tensor.dtype == torch.float32 else tensor.double()


def without_gradient(array: Array) -> Array:
    """Return the same values, cut off from autograd."""
    return array.detach() if is_tensor(array) else array


def without_autocast(array: Array) -> AbstractContextManager:
    """Keep torch from rounding the products of this array to half precision."""
    if is_tensor(array) and (device := array.device.type) != "meta":
        torch = sys.modules["torch"]
        if torch.is_autocast_enabled(device):
            return torch.autocast(device, enabled=False)
    return nullcontext()


def undisturbed() -> AbstractContextManager:
    """Keep NumPy's BLAS on one thread while torch does the heavy work.

    The idle threads of either library spin on the cores that the other needs next.
    """
    return _numpy_blas().limit(limits=1) if USES_TORCH else nullcontext()


@functools.cache
def _numpy_blas() -> ThreadpoolController:
    controller = ThreadpoolController().select(user_api="blas")
    paths = [library["filepath"] for library in controller.info()]
    return controller.select(filepath=[path for path in paths if "numpy" in Path(path).parent.name])


def finfo(array: Array) -> Any:
    """Return the limits (``eps``, ``tiny``, ``max``) of the array's float type."""
    return (sys.modules["torch"] if is_tensor(array) else np).finfo(array.dtype)


def argsort(values: Array) -> Array:
    """Return the indices that sort a vector."""
    return namespace(values).argsort(values)
