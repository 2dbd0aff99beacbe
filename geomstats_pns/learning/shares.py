"""The two things that a share of variance is made of: errors, and the Fréchet variance."""

import math

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from geomstats_pns import backend
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.fitting.rows import Block
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.spaces.sphere import Sphere

# The variance is flat at the mean: a gradient of this share of the spread leaves 4e-4 of it.
_ROUGH = 0.02
_PIECE_ENTRIES, _FEWEST_ROWS = 2**15, 128


def frechet_variance(sample: Sample, score_variance: float) -> float:
    """Return the Fréchet variance, given the summed variance of the scores for its scale."""
    if not score_variance:
        return 0.0
    # Diffuse rows flatten the whole cost, so there a small gradient says less.
    tol = _ROUGH * math.sqrt(score_variance) / (1 + score_variance) ** 2
    with backend.undisturbed():
        return float(sample.geometry.mean(sample, tol=tol).variance)


def training_errors(sample: Sample, spheres: NestedSpheres, on_sphere: np.ndarray) -> np.ndarray:
    """Return the RMS error of 1, 2, ... components, in the data's own geometry.

    ``on_sphere`` holds the mean squared errors of the unit rows, which the solver has measured.
    """
    if isinstance(sample.geometry, Sphere):
        return np.sqrt(on_sphere)
    rows = sample.on_sphere("A fit").rows
    return np.sqrt(rows.mean(_summed, sample.geometry, sample.maps, spheres, len(on_sphere)))


def _summed(
    block: Block, geometry: Geometry, maps: tuple[FrozenMap], spheres: NestedSpheres, count: int
) -> np.ndarray:
    sums, (n_rows, width) = np.zeros(count), block.points.shape
    for rows in gen_batches(n_rows, max(_PIECE_ENTRIES // width, _FEWEST_ROWS)):
        part = block.take(rows)
        points = (
            part.points.toarray() if sparse.issparse(part.points) else backend.to_host(part.points)
        )
        sums += part.sum(geometry.nested_errors(points, maps, spheres, count))
    return sums
