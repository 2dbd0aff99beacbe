"""Leading principal axes of float32 rows from float32 products, where those lose nothing."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.principal import SPARE_AXES, WORTH_ITERATING, PrincipalAxes, lanczos
from geomstats_pns.fitting.rows import Block
from geomstats_pns.fitting.scatter import centred_moments

_FLOAT32 = np.finfo(np.float32)
# A sum in float32 runs over one block, whose centred copy stays in cache.
_BLOCK_ROWS = 4096
# Rounding the rows moves a variance by up to 2 eps sqrt(variance * largest), and rounding their
# products by about eps * largest. Down to this share of the largest, the two are alike.
_LEAST_SHARE = 1 / 64
# Axes that take more iterations than this are better found from all of the covariance.
_MOST_ITERATIONS = 12


def float32_axes(matrix: Array, count: int) -> tuple[np.ndarray, PrincipalAxes] | None:
    """Return the mean and ``count`` axes, or ``None`` if it takes float64 to resolve them."""
    n_rows, width = matrix.shape
    is_tall = count < width < WORTH_ITERATING and n_rows > 2 * _BLOCK_ROWS
    can_iterate = 2 * _MOST_ITERATIONS * (count + SPARE_AXES) < min(n_rows, width)
    is_float32 = isinstance(matrix, np.ndarray) and matrix.dtype == np.float32
    if not (is_float32 and (is_tall or (can_iterate and min(n_rows, width) >= WORTH_ITERATING))):
        return None
    parts = np.split(matrix, range(_BLOCK_ROWS, n_rows, _BLOCK_ROWS))
    probe = matrix[:: n_rows // WORTH_ITERATING + 1]
    with np.errstate(all="ignore"):
        center = probe.mean(axis=0, dtype=float).astype(np.float32)
        if not _rounds_at_random(probe - center):
            return None
        if is_tall:
            blocks = (Block(part, range(len(part))) for part in parts)
            moments = sum(centred_moments(block, center).astype(float) for block in blocks) / n_rows
            shift, covariance = moments[0], moments[1:] - np.outer(moments[0], moments[0])
            total = covariance.trace()
        else:
            parts = [part - center for part in parts]
            shift = sum((np.ones(len(part), "f4") @ part).astype(float) for part in parts) / n_rows
            total = sum(backend.squared_norms(part).sum(dtype=float) for part in parts) / n_rows
            total -= shift @ shift
    if not _FLOAT32.tiny**0.5 < total < _FLOAT32.max**0.5:
        return None

    def times(axes: np.ndarray) -> np.ndarray:
        if is_tall:
            return covariance @ axes
        sums = sum(((part @ axes.astype(np.float32)).T @ part).T.astype(float) for part in parts)
        return sums / n_rows - np.outer(shift, shift @ axes)

    rng, eps = np.random.default_rng(0), float(_FLOAT32.eps)
    found = lanczos(times, width, count, 0, _MOST_ITERATIONS, rng, eps) if can_iterate else None
    if found is None or not found.converged:
        if not is_tall:
            return None
        values, axes = np.linalg.eigh(covariance)
        found = PrincipalAxes(values[::-1], axes[:, ::-1], total)
    values, axes = found.values[:count], found.axes[:, :count]
    # The variance that is left out is reported too.
    if min(values[-1], total - values.sum()) < _LEAST_SHARE * (values[0] + shift @ shift):
        return None
    return center + shift, PrincipalAxes(values, axes, total, found.n_iter)


def _rounds_at_random(probe: np.ndarray) -> bool:
    """Sum squares in both precisions: where values repeat, their rounding errors add up."""
    probe = probe[:, :: 2 * probe.shape[1] // WORTH_ITERATING + 1]
    exact = backend.squared_column_norms(probe.astype(float))
    return bool(abs((probe.T @ probe).diagonal() - exact).sum() < 3 * _FLOAT32.eps * exact.sum())
