"""The size of specimens, which their shapes leave out."""

from collections.abc import Callable
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.geometry.procrustes import centred
from geomstats_pns.spaces.landmarks import check_specimens, read_landmarks
from geomstats_pns.validation import check_integer, warn

# So many sizes do not agree by chance, and more than so many tell nothing new.
_FEWEST_COMPARED, _MOST_COMPARED = 5, 1000
# Sizes that agree to three digits are taken to be the same, since files are often rounded.
_SAME = 5e-4


def centroid_size(X: Any, ambient_dim: int | None = None) -> Array:
    """Return the root of the summed squared distances from a specimen's landmarks to their mean.

    Parameters
    ----------
    X : array-like, shape=[n_samples, k_landmarks, ambient_dim]
        Raw landmarks, or flat rows ``x1, y1, x2, y2, ...``.
    ambient_dim : {2, 3}, optional
        As in :class:`ShapeToSphere`.

    Returns
    -------
    sizes : array, shape=[n_samples]
        In the unit of the landmarks. A tensor for a tensor.

    Warns
    -----
    UserWarning
        If the specimens were scaled or Procrustes-aligned already.

    Examples
    --------
    >>> centroid_size([[[0, 0], [3, 0], [3, 4], [0, 4]]])
    array([5.])
    """
    if ambient_dim is not None:
        check_integer("ambient_dim", ambient_dim, 2, 3)
    rows, dim = read_landmarks(X, None, ambient_dim)

    def check(block: Array, first_row: int) -> Array:
        check_specimens(block, first_row, dim)
        return block

    return measure_sizes(rows, dim, check)


def measure_sizes(rows: Array, ambient_dim: int, check: Callable[[Array, int], Array]) -> Array:
    """Return the centroid sizes of flat rows, each block of which first goes through ``check``."""

    def offsets(block: Array, first_row: int) -> Array:
        return centred(check(block, first_row), ambient_dim)

    sizes = in_blocks(lambda block, first: backend.norms(offsets(block, first)), rows, None)
    if not backend.is_dask(rows) and len(rows) >= _FEWEST_COMPARED:
        _warn_if_scaled(backend.to_host(backend.to_backend(offsets(rows[:_MOST_COMPARED], 0))))
    return sizes


def _warn_if_scaled(offsets: np.ndarray) -> None:
    """Warn if the centred specimens keep an identity that only scaling leaves behind."""
    sizes, overlaps = np.linalg.norm(offsets, axis=1), offsets @ offsets.mean(0)
    # What is the same for all: after scaling, a tangent projection, and a full Procrustes fit.
    constants = np.array([sizes, overlaps, overlaps / sizes**2])
    if (constants.std(1) < _SAME * constants.mean(1)).any():
        warn(
            "These specimens seem to be scaled or Procrustes-aligned already, so their centroid "
            "sizes say nothing about the real ones, or about allometry. Pass the raw landmarks, "
            "or use the sizes that were saved before alignment, such as Csize from gpagen."
        )
