"""The training error of composite PNS with each count of components, which gives its shares."""

from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.procrustes import ShapeMap, kendall_dist
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres

# The error is measured after each of the first components, and after any with this share.
_FEWEST_MEASURED, _LEAST_MEASURED_SHARE = 10, 0.01


def training_errors(record: Record, sample: Sample, joined: Array) -> np.ndarray:
    """Return the root mean squared geodesic error with 1, 2, ... components.

    ``joined`` holds the factors' weighted scores. Among the minor components, the error is measured
    each time that their count doubles. In between, it falls in step with the variance of the
    scores, as it would exactly on a flat space.
    """
    shares, linear, count = record.variances.score_shares, record.linear, record.n_outputs
    n_major = max(_FEWEST_MEASURED, np.count_nonzero(shares >= _LEAST_MEASURED_SHARE))
    counts = np.unique(
        np.r_[1:n_major, n_major * 2 ** np.arange(count.bit_length())].clip(max=count)
    )
    factors: Any = record.maps[0]

    def squared_errors(block: np.ndarray, first_row: int) -> np.ndarray:
        rows = backend.to_host(sample.rows[first_row : first_row + len(block)])
        scores, misses, found = linear.forward(block), block - linear.mean, []
        for first, end in zip([0, *counts], counts, strict=False):
            misses -= scores[:, first:end] @ linear.components[first:end]
            found.append(_squared_distances(factors, rows, block, misses))
        return np.column_stack(found)

    squares = in_blocks(squared_errors, backend.to_host(joined), len(counts))
    measured, explained = np.average(squares, 0, sample.weights), shares[:count].cumsum()
    return np.sqrt(np.interp(explained, explained[counts - 1], measured))


def _squared_distances(
    factors: ProductMap, rows: np.ndarray, joined: np.ndarray, misses: np.ndarray
) -> np.ndarray:
    """Return how far the rows lie from the points whose scores fall short by ``misses``."""
    total = np.zeros(len(rows))
    for part, inputs, outputs in factors.spans():
        given, missed, weights = joined[:, outputs], misses[:, outputs], factors.weights[outputs]
        if isinstance(part, StackedSpheres):
            weights = weights[:: part.nested.n_scores]
            total += _stacked_angles(part, weights, given, missed) ** 2 @ weights**2
        elif isinstance(part, ChainMap):
            pair = rows[:, factors.columns[inputs]], part.inverse((given - missed) / weights)
            if isinstance(first := part.steps[0], ShapeMap):
                total += (weights[0] * kendall_dist(*pair, first.ambient_dim)) ** 2
            else:
                total += (weights[0] * sphere.dist(*map(sphere.normalize, pair))) ** 2
        else:
            total += backend.squared_norms(missed)
    return total


def _stacked_angles(
    spheres: StackedSpheres, weights: np.ndarray, given: np.ndarray, missed: np.ndarray
) -> np.ndarray:
    """Return the angles on each sphere, by the haversine formula from the circle up.

    It works on differences, so float32 is accurate for angles of any size, and far quicker.
    """
    lengths = spheres.nested.scales[:, 0] * weights[:, None]
    n_levels = lengths.shape[1]

    def angles(scores: np.ndarray, level: int) -> np.ndarray:
        return (scores[:, level::n_levels] / lengths[:, level]).astype(np.float32)

    haversines = np.sin(angles(missed, 0) / 2) ** 2
    for level in range(1, n_levels):
        polar = angles(given, level) + spheres.radii[:, level - 1].astype(np.float32)
        gaps = angles(missed, level)
        haversines = np.sin(gaps / 2) ** 2 + np.sin(polar) * np.sin(polar - gaps) * haversines
    return 2 * np.arcsin(np.sqrt(haversines.clip(0, 1)))
