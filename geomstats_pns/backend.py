"""The only module that tells NumPy from PyTorch.

Arrays live in three places:

- While fitting, whatever has a row per sample is an array of the active geomstats backend, on the
  device it came on (:func:`to_backend`), and is worked on with ``geomstats.backend``.
- The few numbers that steer a fit or describe its result are NumPy arrays (:func:`to_host`), so a
  fitted model is the same object under either backend.
- A fitted map follows its input (:func:`namespace`, :func:`like`), so a tensor keeps its device and
  gradient under either backend.
"""

import functools
import math
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import geomstats.backend as gs
import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from geomstats_pns import host_memory

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""

USES_TORCH: bool = gs.__name__.endswith("pytorch")

COMPLEX_REFUSAL = "Complex data not supported: pass real and imaginary parts as columns."

# Up to this width, a triangular matrix product beats NumPy's cumsum, which works row by row.
_SHORT_ROW = 32


def is_tensor(array: object) -> bool:
    """Tell whether this is a torch tensor, without importing torch."""
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def is_dask(array: object) -> bool:
    """Tell whether this is a Dask array, without importing Dask."""
    return "dask.array" in sys.modules and isinstance(array, sys.modules["dask.array"].Array)


def is_on_gpu(array: object) -> bool:
    """Tell whether this is a tensor that lives off the CPU."""
    return is_tensor(array) and array.device.type != "cpu"  # type: ignore[attr-defined]


def namespace(array: Array) -> ModuleType:
    """Return ``torch`` for a tensor and ``numpy`` for anything else."""
    return sys.modules["torch"] if is_tensor(array) else np


def to_host(array: Array) -> np.ndarray:
    """Return a NumPy array, sharing memory where it can."""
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


def free_bytes(reference: Array = None) -> float:
    """Return the memory that is free where ``reference`` lives."""
    if is_on_gpu(reference):
        device = reference.device
        module = getattr(sys.modules["torch"], device.type, None)
        # A device that reports no memory of its own, such as Apple's, uses the host's.
        if module is not None and hasattr(module, "mem_get_info"):
            cached = module.memory_reserved(device) - module.memory_allocated(device)
            return module.mem_get_info(device)[0] + cached
    return host_memory.free_bytes()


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
    return namespace(array).finfo(array.dtype)


def argsort(values: Array) -> Array:
    """Return the indices that sort a vector."""
    return namespace(values).argsort(values)


def squared_norms(rows: Array) -> Array:
    """Return the sum of squares along the last axis, without a temporary of the rows' size."""
    if is_tensor(rows):
        if rows.requires_grad:
            return (rows * rows).sum(-1)
        return sys.modules["torch"].linalg.vector_norm(rows, dim=-1).square()
    if not isinstance(rows, np.ndarray):
        return rows.power(2) @ np.ones(rows.shape[1], rows.dtype)
    if rows.shape[-1] <= 8 and rows.size > 2048:
        with np.errstate(over="ignore"):
            return np.square(rows) @ np.ones(rows.shape[-1], rows.dtype)
    return np.einsum("...i,...i->...", rows, rows)


def has_finite_norm(array: Array) -> bool:
    """Tell whether the sum of squares is finite: the quickest proof that every entry is."""
    if is_tensor(array):
        return bool(sys.modules["torch"].linalg.vector_norm(array.detach()).isfinite())
    flat = array.ravel("K")
    return math.isfinite(np.vdot(flat, flat))


def norms(rows: Array) -> Array:
    """Return the length along the last axis. Its gradient at zero is zero."""
    if is_tensor(rows):
        return sys.modules["torch"].linalg.vector_norm(rows, dim=-1)
    return np.sqrt(squared_norms(rows))


def squared_column_norms(matrix: Array) -> Array:
    """Return the sum of squares down each column."""
    return matrix.square().sum(0) if is_tensor(matrix) else np.einsum("ij,ij->j", matrix, matrix)


def project(rows: Array, columns: Array) -> Array:
    """Return ``rows @ columns``, laid out so that work on single columns of the result is fast."""
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and columns.shape[1] <= _SHORT_ROW:
        return (columns.T @ rows.T).T
    return rows @ columns


def scale_rows(rows: Array, factors: Array) -> Array:
    """Return each dense or sparse row times its factor."""
    if sparse.issparse(rows):
        data = rows.data * np.repeat(to_host(factors), np.diff(rows.indptr))
        return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)
    return rows * factors[:, None]


def centre_full_columns(rows: Array, center: np.ndarray) -> tuple[Array, np.ndarray]:
    """Centre the columns of CSR rows that hold no zero; return the rows and the rest of ``center``.

    Only such a column can lie so far from zero, for its spread, that centring later loses digits.
    """
    is_full = np.bincount(rows.indices, minlength=len(center)) == rows.shape[0]
    if not is_full.any():
        return rows, center
    data = rows.data - (center * is_full)[rows.indices]
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape), center * ~is_full


def transposed_product(rows: Array, columns: np.ndarray) -> Array:
    """Return ``(rows @ columns).T`` as a fresh, contiguous array of the backend."""
    if sparse.issparse(rows):
        return to_backend(np.ascontiguousarray((rows @ columns).T))
    return like(columns, rows).T @ rows.T


def thin_product(few_rows: Array, matrix: Array) -> Array:
    """Return ``few_rows @ matrix``."""
    if isinstance(matrix, np.ndarray) and len(few_rows) == 2 and matrix.size > 2**18:
        # A matrix product first repacks the large operand, which costs more than reading it twice.
        return np.array([row @ matrix for row in few_rows])
    return few_rows @ matrix


def sparse_product(weights: Array, indices: Array, indptr: Array, dense: Array) -> Array:
    """Return a CSR matrix, given by its parts, times ``dense``, whose kind the result follows."""
    weights = like(weights, dense)
    if not is_tensor(dense):
        shape = (len(indptr) - 1, len(dense))
        return sparse.csr_array((weights, indices, indptr), shape=shape) @ dense
    torch = namespace(dense)
    integers = dense.new_empty(0, dtype=torch.int64)
    # A bag of embeddings is this very product. Unlike a gather, it needs no temporary per entry.
    return torch.nn.functional.embedding_bag(
        like(indices, integers),
        dense.clone(memory_format=torch.contiguous_format),
        like(indptr, integers),
        mode="sum",
        per_sample_weights=weights,
        include_last_offset=True,
    )


def gram(rows: Array) -> Array:
    """Return ``rows.T @ rows``."""
    if sparse.issparse(rows):
        return (rows.T @ rows).toarray()
    if isinstance(rows, np.ndarray) and rows.shape[1] <= 16 and len(rows) > 512:
        # NumPy would call BLAS's symmetric product, which is several times slower on thin input.
        return rows.T @ rows.copy(order="K")
    return rows.T @ rows


def running_sum(rows: Array) -> Array:
    """Return the cumulative sum along the last axis."""
    width = rows.shape[-1]
    if isinstance(rows, np.ndarray) and width <= _SHORT_ROW and rows.size > 1024:
        return project(rows, np.tri(width, dtype=rows.dtype).T)
    return rows.cumsum(-1)


def sin_cos(angles: Array) -> tuple[Array, Array]:
    """Return the sines and the cosines."""
    if isinstance(angles, np.ndarray) and angles.dtype == np.float64 and angles.size > 512:
        # NumPy vectorises the tangent in float64, but neither of these.
        tangents = np.tan(0.5 * angles)
        doubled = 2 / (1 + tangents * tangents)
        return tangents * doubled, doubled - 1
    return namespace(angles).sin(angles), namespace(angles).cos(angles)


def products_from(factors: Array) -> Array:
    """Return, along the last axis, the product from each entry on, and a final 1."""
    if is_tensor(factors):
        ones = factors.new_ones((*factors.shape[:-1], 1))
        return sys.modules["torch"].cat([ones, factors.flip(-1)], -1).cumprod(-1).flip(-1)
    products = np.ones((*factors.shape[:-1], factors.shape[-1] + 1), factors.dtype)
    factors[..., ::-1].cumprod(-1, out=products[..., -2::-1])
    return products
