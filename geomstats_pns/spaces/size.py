"""The size of specimens, which their shapes leave out."""

from typing import Any

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.geometry.procrustes import centred
from geomstats_pns.spaces.landmarks import check_specimens, read_landmarks
from geomstats_pns.validation import check_integer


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

    Examples
    --------
    >>> centroid_size([[[0, 0], [3, 0], [3, 4], [0, 4]]])
    array([5.])
    """
    if ambient_dim is not None:
        check_integer("ambient_dim", ambient_dim, 2, 3)
    rows, dim = read_landmarks(X, None, ambient_dim)

    def measure(block: Array, first_row: int) -> Array:
        check_specimens(block, first_row, dim)
        return backend.norms(centred(block, dim))

    return in_blocks(measure, rows, None)
