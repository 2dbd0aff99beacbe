"""Tests of whether points can be told from uniform ones."""

import numpy as np
from scipy import linalg, stats

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.fitting.rows import Rows

# The twelve corners of an icosahedron first differ from uniform at degree 6.
_N_DEGREES = 6
_MOST_PAIRED_ROWS = 1000
_MOST_SCATTER_COLUMNS = 1024


def uniformity_p_value(inputs: Inputs, rng: np.random.Generator) -> float:
    """Test a sample against the uniform law of its space. A general manifold has none: NaN."""
    geometry, kept = inputs.geometry, slice(None) if inputs.weights is None else inputs.weights > 0
    if (p_value := geometry.uniformity(inputs.rows[kept])) is not None:
        return p_value
    if not inputs.is_on_sphere:
        return np.nan
    return _on_sphere(geometry.unaligned(inputs.points[kept], rng), rng)


def _on_sphere(points: Array, rng: np.random.Generator) -> float:
    """Test unit rows, dense or sparse, against the uniform law on their sphere.

    For each degree ``k``, sum ``h_k(x_i . x_j)`` over the pairs of rows, where ``h_k`` is the
    Gegenbauer polynomial of unit variance. Degree 1 is Rayleigh's test, which sees a mean; degree 2
    is Bingham's, which sees poles and girdles; the higher ones see balanced clusters. Bonferroni's
    rule joins them. Degrees 1 and 2 use every row, and the others a subsample.
    """
    n_rows, width = points.shape
    chosen = points[rng.permutation(n_rows)[:_MOST_PAIRED_ROWS]].astype(np.float64)
    n_chosen = chosen.shape[0]
    cosines = backend.gram(chosen.T)[np.triu_indices(n_chosen, 1)]
    sums = _harmonics(cosines, width).sum(axis=1)
    sizes = np.full(_N_DEGREES, float(n_chosen))
    if n_chosen < n_rows:
        low = _low_degree_sums(points)
        sums[: len(low)], sizes[: len(low)] = low, n_rows
    return min(1.0, _N_DEGREES * float(_tail_probabilities(sums, sizes, width).min()))


def _recurrence(width: int, count: int) -> np.ndarray:
    """Return ``a_1 ... a_count``, where ``t h_k = a_(k+1) h_(k+1) + a_k h_(k-1)``."""
    k = np.arange(2.0, count + 1)
    return np.sqrt(
        np.append(1 / width, k * (k + width - 3) / ((2 * k + width - 2) * (2 * k + width - 4)))
    )


def _harmonics(cosines: np.ndarray, width: int) -> np.ndarray:
    """Return ``h_1, h_2, ...`` at these cosines, a row per degree."""
    steps = _recurrence(width, _N_DEGREES)
    values = [np.ones_like(cosines), cosines / steps[0]]
    for k in range(1, _N_DEGREES):
        values.append((cosines * values[k] - steps[k - 1] * values[k - 1]) / steps[k])
    return np.array(values[1:])


def _low_degree_sums(points: Array) -> list[float]:
    """Return the sum for degree 1 and, if the scatter matrix is small, 2, without forming pairs."""
    n_rows, width = points.shape
    first, second = _recurrence(width, 2)
    total = points.T @ np.ones(n_rows, points.dtype)
    sums = [(float(total @ total) - n_rows) / (2 * first)]
    if width <= _MOST_SCATTER_COLUMNS:
        scatter = Rows.split(points).sum(
            lambda block: backend.gram(block.points.astype(np.float64))
        )
        excess = np.square(scatter - np.eye(width) * n_rows / width).sum()
        sums.append((excess - n_rows * (1 - 1 / width)) / (2 * first * second))
    return sums


def _tail_probabilities(sums: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
    """Return each sum's p-value, from the gamma law that has its exact first three moments.

    The usual chi-square limit needs many more rows than columns. Here the terms are independent in
    pairs, so only single pairs and triangles of rows add to the third moment.
    """
    n_nodes = 2 * _N_DEGREES
    nodes, vectors = linalg.eigh_tridiagonal(np.zeros(n_nodes), _recurrence(width, n_nodes - 1))
    cubes = _harmonics(nodes, width) ** 3 @ vectors[0] ** 2
    peaks = _harmonics(np.ones(1), width)[:, 0]
    n_pairs = sizes * (sizes - 1) / 2
    skews = (cubes + 2 * (sizes - 2) / peaks) / np.sqrt(n_pairs)
    return stats.pearson3.sf(sums / np.sqrt(n_pairs), skews)
