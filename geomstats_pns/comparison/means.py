"""Three ideas of the centre, and how far apart they lie."""

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pns import PNS

# An average this short is rounding, and points nowhere.
_NO_DIRECTION = 1e-12


def find_means(sample: Sample) -> tuple[dict[str, np.ndarray], float]:
    """Return the means of all rows as raw data, and the Fréchet variance in the data's geometry."""
    points = sample.points
    frechet = FrechetMean().fit(points)
    vectors = {
        "Fréchet": backend.to_host(frechet.estimate_),
        "PNS": backend.to_host(PNS(n_components=1).fit(points).mean_),
        "Euclidean": np.asarray(points.mean(axis=0, dtype=np.float64)),
    }
    means = {
        name: sample.to_raw(vector[None])[0]
        for name, vector in vectors.items()
        if np.linalg.norm(vector) > _NO_DIRECTION
    }
    variance = frechet.variance_ if sample.adapter is None else sample.adapter.variance(sample.raw)
    return means, variance


def distances_between(means: dict[str, np.ndarray], sample: Sample) -> pd.DataFrame:
    """Return the table of distances between the means."""
    raw = np.array(list(means.values()))
    distances = np.array([sample.distance(raw, mean[None]) for mean in raw])
    np.fill_diagonal(distances, 0)
    return pd.DataFrame(distances, list(means), list(means))
