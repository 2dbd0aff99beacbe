"""Leading principal axes of float32 rows from float32 products, where those lose nothing."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.principal import PrincipalAxes, leading_axes
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import centred_moments

_FLOAT32 = np.finfo(np.float32)
# Fewer rows do not repay the checks, and wider ones are quicker to iterate on.
_LEAST_ROWS, _MOST_COLUMNS = 10_000, 1000
# A sum in float32 runs over one block, whose centred copy stays in cache.
_BLOCK_ROWS, _PROBED_ROWS = 4096, 256
# Rounding the rows moves a variance by up to 2 eps sqrt(variance * largest), and rounding their
# products by about eps * largest. Down to this share of the largest, the two are alike.
_LEAST_SHARE = 1 / 64
_TOL = 3e-8


def float32_axes(matrix: Array, count: int) -> tuple[np.ndarray, PrincipalAxes] | None:
    """Return the mean and ``count`` axes, or ``None`` if it takes float64 to resolve them."""
    n_rows, width = matrix.shape
    is_float32 = isinstance(matrix, np.ndarray) and matrix.dtype == np.float32
    if not (is_float32 and n_rows >= _LEAST_ROWS and count < width < _MOST_COLUMNS):
        return None
    firsts = np.linspace(0, n_rows - _PROBED_ROWS, 4, dtype=int)
    probe = np.concatenate([matrix[first : first + _PROBED_ROWS] for first in firsts])
    blocks = [
        Block(part, range(len(part)))
        for part in np.split(matrix, range(_BLOCK_ROWS, n_rows, _BLOCK_ROWS))
    ]
    with np.errstate(all="ignore"):
        center = probe.mean(axis=0, dtype=float).astype(np.float32)
        if not _rounds_at_random(probe - center):
            return None
        moments = sum(centred_moments(block, center).astype(float) for block in blocks) / n_rows
    if not np.isfinite(moments).all():
        return None

    shift = moments[0]
    found = leading_axes(moments[1:] - np.outer(shift, shift), count, _TOL)
    values = found.values
    # The variance that is left out is reported too.
    least, largest = min(values[-1], found.total - values.sum()), values[0] + shift @ shift
    if least < max(_LEAST_SHARE * largest, _FLOAT32.tiny**0.5):
        return None
    return center + shift, found


def _rounds_at_random(probe: np.ndarray) -> bool:
    """Sum squares in both precisions: where values repeat, their rounding errors add up."""
    exact = backend.squared_column_norms(probe.astype(float))
    return bool(abs((probe.T @ probe).diagonal() - exact).sum() < 3 * _FLOAT32.eps * exact.sum())
