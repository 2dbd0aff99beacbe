"""The only package that tells NumPy from PyTorch.

Arrays live in three places:

- While fitting, whatever has a row per sample is an array of the active geomstats backend, on the
  device it came on (:func:`to_backend`), and is worked on with ``geomstats.backend``.
- The few numbers that steer a fit or describe its result are NumPy arrays (:func:`to_host`), so a
  fitted model is the same object under either backend.
- A fitted map follows its input (:func:`namespace`, :func:`like`), so a tensor keeps its device and
  gradient under either backend.
"""

from geomstats_pns.backend.algebra import (
    centre_full_columns,
    gram,
    has_finite_norm,
    norms,
    products_from,
    project,
    row_products,
    running_sum,
    scale_rows,
    sin_cos,
    sorted_by,
    sparse_product,
    squared_column_norms,
    squared_norms,
    thin_product,
    to_dense,
    transposed_product,
)
from geomstats_pns.backend.dispatch import (
    COMPLEX_REFUSAL,
    USES_TORCH,
    Array,
    argsort,
    as_float_tensor,
    count_to,
    filled,
    finfo,
    is_boxed,
    is_dask,
    is_on_gpu,
    is_tensor,
    like,
    namespace,
    rounding_loss,
    to_backend,
    to_host,
    undisturbed,
    without_autocast,
    without_gradient,
)
from geomstats_pns.backend.memory import free_bytes

__all__ = [
    "COMPLEX_REFUSAL",
    "USES_TORCH",
    "Array",
    "argsort",
    "as_float_tensor",
    "centre_full_columns",
    "count_to",
    "filled",
    "finfo",
    "free_bytes",
    "gram",
    "has_finite_norm",
    "is_boxed",
    "is_dask",
    "is_on_gpu",
    "is_tensor",
    "like",
    "namespace",
    "norms",
    "products_from",
    "project",
    "rounding_loss",
    "row_products",
    "running_sum",
    "scale_rows",
    "sin_cos",
    "sorted_by",
    "sparse_product",
    "squared_column_norms",
    "squared_norms",
    "thin_product",
    "to_backend",
    "to_dense",
    "to_host",
    "transposed_product",
    "undisturbed",
    "without_autocast",
    "without_gradient",
]
