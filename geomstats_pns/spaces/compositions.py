"""Compositions to the sphere and back."""

import numbers
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.record import Record, dense_batches
from geomstats_pns.fitting.directions import split
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.geometry.simplex import SimplexMap
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.sphere import MappedSphere
from geomstats_pns.validation import as_rows, check_finite, column_label, column_names, warn

# Fewer rows than this can add up to a round number by chance.
_CONVINCING_ROWS = 5


@dataclass(frozen=True, eq=False)
class Compositions(MappedSphere):
    """Non-negative parts, measured on the sphere of their powers."""

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return the rows, which stay sparse or lazy if they are."""
        return as_rows(X, min_rows=min_rows, large=True)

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

    def __init__(self, power: float = 0.5) -> None:
        self.power = power

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the compositions, and record their number of parts and their names.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_parts]
            Non-negative amounts, dense or sparse. Rows may have any positive sum.
        y : None
            Ignored.

        Returns
        -------
        self : CompositionToSphere
        """
        power = self.power
        if isinstance(power, bool) or not isinstance(power, numbers.Real) or not 0 < power <= 1:
            raise ValueError(f"power must be a number above 0 and at most 1, got {power!r}.")
        parts = as_rows(X, min_columns=2, large=True)
        rows, names = split(parts), column_names(X)
        list(rows.each(_check_block, names))
        _warn_of_layout(rows, names)
        chart = SimplexMap(parts.shape[1], float(power))
        return self._commit(X, Record(Compositions(chart), (chart,)))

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
