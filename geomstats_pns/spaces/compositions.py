"""Compositions to the sphere and back."""

import functools
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.core.record import dense_batches
from geomstats_pns.fitting.directions import split
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry import graph
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import Map
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import as_rows, check_finite, column_label, column_names, warn

# Up to this width, a column at a time beats NumPy's maximum, which works row by row.
_SHORT_ROW = 24
# Fewer rows than this can add up to a round number by chance.
_CONVINCING_ROWS = 5


@dataclass(frozen=True, eq=False)
class SimplexMap(Map):
    """Close a row of parts to sum one, raise it to a power and scale it to unit length.

    Attributes
    ----------
    n_parts : int
    power : float
        In (0, 1].
    """

    n_parts: int
    power: float

    @property
    def widths(self) -> tuple[int, int]:
        """A point has an entry for each part."""
        return self.n_parts, self.n_parts

    def forward(self, parts: Array, /) -> Array:
        """Return the unit vectors of non-negative rows with a positive sum, sparse or dense."""
        if sparse.issparse(parts):
            roots = close(parts).power(self.power)
            return backend.scale_rows(roots, 1 / np.sqrt(backend.squared_norms(roots)))
        shares = close(parts)
        # A root is infinitely steep at zero, so an absent part is kept out of the gradient.
        is_absent = shares == 0
        roots = (shares + is_absent) ** self.power * ~is_absent
        return roots / backend.norms(roots)[..., None]

    def inverse(self, points: Array, /) -> Array:
        """Return the proportions of the nearest point in the orthant.

        That point has the negative entries set to zero. If none is positive, it is the corner of
        the largest.
        """
        if sparse.issparse(points):
            return self._sparse_inverse(points)
        xp = backend.namespace(points)
        largest = _largest(points)[..., None]
        is_outside = largest <= 0
        inside = xp.clip(points, 0, None) / xp.where(is_outside, 1.0, largest)
        return close((inside + (is_outside & (points == largest))) ** (1 / self.power))

    def _sparse_inverse(self, points: Array) -> Array:
        largest = points.max(axis=1).toarray().ravel()
        if not (largest > 0).all():
            return sparse.csr_array(self.inverse(points.toarray()))
        return close(backend.scale_rows(points.maximum(0), 1 / largest).power(1 / self.power))

    def is_valid(self) -> bool:
        """Tell whether there are parts, and the power is in range."""
        return self.n_parts >= 2 and 0 < self.power <= 1

    def onnx_forward(self, parts: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        shares = parts / parts.reduce("ReduceSum")
        roots = graph.sqrt(shares) if self.power == 0.5 else shares**self.power
        return roots / graph.norms(roots)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        largest = points.reduce("ReduceMax")
        is_inside = (largest > 0).cast()
        corner = (1 - is_inside) * (1 - (points < largest).cast())
        inside = points.apply("Max", 0) / (largest * is_inside + (1 - is_inside))
        parts = (inside + corner) ** (1 / self.power)
        return parts / parts.reduce("ReduceSum")


def _largest(rows: Array) -> Array:
    xp, width = backend.namespace(rows), rows.shape[-1]
    if width > _SHORT_ROW:
        return xp.amax(rows, axis=-1)
    return functools.reduce(xp.maximum, [rows[..., column] for column in range(width)])


def close(parts: Array) -> Array:
    """Scale each row to sum one."""
    if sparse.issparse(parts):
        return backend.scale_rows(parts, 1 / parts.sum(axis=1))
    return parts / (parts @ backend.filled(parts.shape[-1], 1.0, parts))[..., None]


@dataclass(frozen=True, eq=False)
class LogRatios(Map):
    """Centred log-ratios (Aitchison 1983). Zero has no logarithm, so it counts as ``zero``."""

    n_parts: int
    zero: float

    @property
    def widths(self) -> tuple[int, int]:
        """Each part has one."""
        return self.n_parts, self.n_parts

    def forward(self, parts: np.ndarray, /) -> np.ndarray:
        """Return the log-ratios of rows on the host."""
        logs = np.log(np.where(parts > 0, close(parts), self.zero))
        return logs - logs.mean(axis=-1, keepdims=True)

    def inverse(self, logs: np.ndarray, /) -> np.ndarray:
        """Return the proportions."""
        return softmax(logs, axis=-1)


@dataclass(frozen=True, eq=False)
class Compositions(MappedSphere):
    """Non-negative parts, measured on the sphere of their powers."""

    view: ClassVar[str] = "simplex"
    usual_method: ClassVar[str] = "Log-ratio PCA"

    def read(self, X: Any) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, large=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are not compositions."""
        check_parts(block, first_row, names)
        return block

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the angle between the images. Sparse rows are made dense a few at a time."""
        if not (sparse.issparse(rows_a) or sparse.issparse(rows_b)):
            return super().distance(rows_a, rows_b)
        distances = []
        for part in dense_batches(rows_a):
            pair = rows_a[part], rows_b[part] if rows_b.shape[0] > 1 else rows_b
            first, second = (each.toarray() if sparse.issparse(each) else each for each in pair)
            distances.append(super().distance(first, backend.like(second, first)))
        return backend.namespace(rows_a).concatenate(distances)

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Set to zero the parts that a linear method took below it."""
        return rows.clip(0)

    def usual_chart(self, sample: Sample) -> Map:
        """Return the log-ratios, for which zero is half the least positive proportion."""
        shares = close(backend.to_host(sample.rows).astype(np.float64))
        return LogRatios(self.width, shares[shares > 0].min() / 2)


class CompositionToSphere(OneToOneFeatureMixin, Adapter):
    """Turns counts, percentages or proportions into unit vectors. Zeros are fine.

    A row is closed to sum one, raised to ``power`` and scaled to unit length. The inverse returns
    proportions: a point outside the positive orthant first moves to the nearest one inside, so the
    result always lies on the simplex. Each column keeps its name, and sparse counts give sparse
    points.

    Parameters
    ----------
    power : float, default=0.5
        Above 0 and at most 1. With 0.5, :meth:`distance` is half the Fisher-Rao distance. A lower
        power gives rare parts more weight.

    Examples
    --------
    >>> adapter = CompositionToSphere().fit([[9, 16, 0], [1, 1, 2]])
    >>> adapter.transform([[9, 16, 0]])
    array([[0.6, 0.8, 0. ]])
    >>> adapter.inverse_transform([[0.6, 0.8, -0.1]])
    array([[0.36, 0.64, 0.  ]])
    """

    _takes_sparse = True
    # A pipeline that routes weights need not be told that this step ignores them.
    __metadata_request__fit: ClassVar = {"sample_weight": False}

    def __init__(self, power: float = 0.5) -> None:
        self.power = power

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Check the compositions, and return their geometry and their rows."""
        power = self.power
        if isinstance(power, bool) or not isinstance(power, numbers.Real) or not 0 < power <= 1:
            raise ValueError(f"power must be a number above 0 and at most 1, got {power!r}.")
        parts = as_rows(X, min_columns=2, large=True)
        rows, names = split(parts), column_names(X)
        list(rows.each(_check_block, names))
        _warn_of_layout(rows, names)
        return Compositions(SimplexMap(parts.shape[1], float(power))), parts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def check_parts(parts: Array, first_row: int, names: Any) -> None:
    """Refuse rows that are not compositions, naming the first."""
    parts = backend.without_gradient(parts)
    with np.errstate(over="ignore", invalid="ignore"):
        totals = parts @ backend.filled(parts.shape[1], 1.0, parts)
    if not len(totals) or (parts.min() >= 0 and totals.min() > 0 and totals.max() < np.inf):
        return
    check_finite(parts, first_row)
    totals = backend.to_host(totals)
    if parts.min() < 0:
        parts = parts if sparse.issparse(parts) else backend.to_host(parts)
        row, column = np.transpose((parts < 0).nonzero())[0]
        raise ValueError(
            f"Negative values in data: row {first_row + row} of X has {parts[row, column]:g} in "
            f"{column_label(column, names)}. Parts are amounts: replace codes for missing or "
            "undetected values, and pass the data before any log-ratio or standardisation."
        )
    if totals.min() == 0:
        raise ValueError(
            f"Row {first_row + totals.argmin()} of X is all zeros, so it has no proportions. "
            "Drop such rows."
        )
    raise ValueError(f"The sum of row {first_row + totals.argmax()} of X overflows. Scale it down.")


def _check_block(block: Block, names: Any) -> None:
    check_parts(block.points, block.positions[0], names)


def _warn_of_layout(rows: Rows, names: Any) -> None:
    """Warn if the sums of the table show that its columns are not just the parts."""
    if (stray := rows.first(_stray_column)) is not None:
        warn(
            f"The rows of X add up to a whole only without {column_label(stray, names)}, which "
            "may not be a part. If it is a total or a covariate, drop it."
        )
    elif rows.first(_is_transposed):
        warn(
            "The columns of X add up to a whole, and its rows do not. If each column is a sample, "
            "transpose the table."
        )


def _stray_column(block: Block) -> int | None:
    """Return the column, if any, without which most rows sum to 1, to 100 or to that column."""
    head = block.points[dense_batches(block.points)[0]][:256]
    parts = head.toarray() if sparse.issparse(head) else backend.to_host(head)
    if len(parts) < _CONVINCING_ROWS or parts.shape[1] < 3:
        return None
    totals = parts.sum(axis=1, keepdims=True)
    for whole in (1, 100, parts):
        completes = _is_near(totals - parts, whole).mean(axis=0) > 0.9
        if completes.sum() == 1 and not _is_near(totals, whole).mean() > 0.5:
            return int(completes.argmax())
    return None


def _is_transposed(block: Block) -> bool:
    parts = block.points if sparse.issparse(block.points) else backend.to_host(block.points)
    return parts.shape[1] >= _CONVINCING_ROWS and any(
        _is_near(parts.sum(axis=0), whole).all() and not _is_near(parts.sum(axis=1), whole).all()
        for whole in (1, 100)
    )


def _is_near(sums: np.ndarray, whole: Any) -> np.ndarray:
    """Tell which sums equal the whole, but for the rounding of their parts."""
    return abs(sums - whole) < 0.02 * whole
