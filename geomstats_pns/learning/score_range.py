"""How far the training rows reach along each component, for the pictures of a model alone."""

from dataclasses import replace

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.record import Record

# A sample's range lies within that of all rows. Wide models take fewer rows, to bound the work.
_LEAST_ROWS, _MOST_ROWS, _MOST_PRODUCTS = 64, 256, 2**20


def with_score_range(record: Record, rows: Array, weights: np.ndarray | None = None) -> Record:
    """Add the least and greatest scores of evenly spaced rows, unless that needs a Dask pass."""
    if backend.is_dask(rows):
        return record
    (n_rows, width), kept = rows.shape, None if weights is None else weights.nonzero()[0]
    count = min(max(_MOST_PRODUCTS // (width * record.n_outputs), _LEAST_ROWS), _MOST_ROWS)
    if kept is not None:
        rows = rows[kept[np.linspace(0, len(kept) - 1, min(count, len(kept))).astype(int)]]
    elif n_rows > count:
        rows = rows[np.linspace(0, n_rows - 1, count).astype(int)]
    scores = in_blocks(record.checked_forward, backend.without_gradient(rows), record.n_outputs)
    xp = backend.namespace(scores)
    ends = backend.to_host(xp.stack([xp.amin(scores, 0), xp.amax(scores, 0)]))
    return replace(record, score_range=ends.astype(np.float64))
