"""Validated rows of input, ready for a solver."""

from dataclasses import dataclass
from operator import attrgetter

import geomstats.backend as gs
import numpy as np
from scipy import sparse

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.validation import are_unit, check_directions, warn


@dataclass(frozen=True, eq=False)
class Directions:
    """Float64 unit rows."""

    rows: Rows
    width: int
    precision: float
    """The machine epsilon of the type that the input came in."""
    were_unit: bool
    avoided: np.ndarray | None = None
    """Columns that no row can have a component along, such as the rigid motions of a shape."""

    @property
    def dim(self) -> int:
        """Dimension of the sphere that the rows can fill."""
        return self.width - 1 - (0 if self.avoided is None else self.avoided.shape[1])


def as_float64(block: Array) -> Array:
    """Return a block of input as the solvers want it: sparse, or an array of the backend."""
    if sparse.issparse(block):
        return block.astype(np.float64, copy=False)
    return backend.to_backend(block)


def split(rows: Array) -> Rows:
    """Cut a validated matrix of any supported kind into blocks."""
    if backend.is_dask(rows):
        from geomstats_pns.fitting.dask_rows import split_chunks

        return split_chunks(rows)
    if backend.is_on_gpu(rows) and not backend.USES_TORCH:
        warn(
            "This tensor is on a GPU, but the fit runs on the CPU. To fit on the device, set "
            "GEOMSTATS_BACKEND=pytorch before importing geomstats."
        )
        rows = backend.to_host(rows)
    return Rows.split(backend.without_gradient(rows))


def in_memory(rows: Array) -> Array:
    """Return a dense matrix of any supported kind as one float64 array of the backend."""
    return split(rows).view(as_float64).gather(attrgetter("points"))


def read_directions(rows: Rows, width: int, *, unit: bool = False) -> Directions:
    """Check every row, and scale it to unit length. With ``unit``, it must be close already."""
    surveys = np.array(list(rows.each(_survey, unit)))
    extremes = np.array([surveys[:, 0].min(), surveys[:, 1].max()])
    precision, rescaled = surveys[:, 2:].max(0)
    is_exact = max(precision, *abs(extremes - 1)) <= LEAST_SPREAD and not rescaled
    rows = rows.view(as_float64 if is_exact else _normalize).keep_if_small(width)
    return Directions(rows, width, precision, are_unit(extremes) and not rescaled)


def _survey(block: Block, unit: bool) -> tuple[float, float, float, bool]:
    checked, squares = check_directions(block.points, block.positions[0], unit=unit)
    rescaled = checked is not block.points
    return float(squares.min()), float(squares.max()), backend.finfo(checked).eps, rescaled


def _normalize(block: Array) -> Array:
    rows, squares = check_directions(as_float64(block))
    factors = 1 / gs.sqrt(backend.to_backend(squares))
    if sparse.issparse(rows) or rows.dtype.itemsize == block.dtype.itemsize:
        return backend.scale_rows(rows, factors)
    # Widening has made a copy already.
    rows *= factors[:, None]
    return rows
