"""Three ideas of the centre, and how far apart they lie."""

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.learning.pns import PNS

# An average this short is rounding, and points nowhere.
_NO_DIRECTION = 1e-12


def find_means(sample: Sample) -> tuple[dict[str, np.ndarray], float]:
    """Return the means of all rows as flat rows, and the Fréchet variance."""
    with backend.undisturbed():
        frechet = sample.geometry.mean(sample.checked)
    means, points = {"Fréchet": frechet.point}, sample.points
    if sample.is_on_sphere:
        weights = np.ones(points.shape[0]) if sample.weights is None else sample.weights
        pns = PNS(n_components=1).fit(points, sample_weight=sample.weights)
        vectors = {"PNS": backend.to_host(pns.mean_), "Euclidean": weights @ points / weights.sum()}
        for name, vector in vectors.items():
            if np.linalg.norm(vector) > _NO_DIRECTION:
                means[name] = sample.rows_from_points(vector[None])[0]
    return means, float(frechet.variance)


def distances_between(means: dict[str, np.ndarray], sample: Sample) -> pd.DataFrame:
    """Return the table of distances between the means."""
    rows = np.array(list(means.values()))
    distances = np.array([sample.geometry.distance(rows, mean[None]) for mean in rows])
    np.fill_diagonal(distances, 0)
    return pd.DataFrame(distances, list(means), list(means))
