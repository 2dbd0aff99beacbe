"""A sample as points of a Euclidean space, in which outliers are sought."""

import numpy as np

from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.rows import Rows

# Looking at this many rows takes no time to speak of.
CHEAP_ROWS = 1000


def euclidean_rows(sample: Sample, base_point: np.ndarray | None) -> Rows:
    """Return the sample's unit rows or, if it has none, its logarithms at ``base_point``."""
    if sample.directions is not None:
        return sample.directions.rows
    rows = split(sample.rows).weighted(sample.weights).view(as_float64)
    return rows.view(sample.geometry.log, base_point)


def fitted_rows(sample: Sample) -> np.ndarray:
    """Return where the rows that have any weight stand in the user's data."""
    if sample.weights is None:
        return np.arange(sample.rows.shape[0])
    return np.flatnonzero(sample.weights)
