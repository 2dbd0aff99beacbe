"""The mean and tangent PCA on other manifolds, beside geomstats run to the same gradient.

It needs the NumPy backend. For curves and Euclidean space, the mean of geomstats is a closed form.
"""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from geomstats.datasets.utils import load_connectomes
from geomstats.geometry.discrete_curves import DiscreteCurvesStartingAtOrigin
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.grassmannian import Grassmannian
from geomstats.geometry.hyperboloid import Hyperboloid
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.poincare_ball import PoincareBall
from geomstats.geometry.spd_matrices import SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from geomstats.learning.frechet_mean import FrechetMean as TheirMean
from geomstats_pca import TangentPCA as TheirPCA
from timing import best_time, print_table

from geomstats_pns import FrechetMean, TangentPCA

GRADIENT = 1e-8


def cluster(space: Any, center: Any, n_rows: int, radius: float) -> tuple[Any, np.ndarray]:
    rng, center = np.random.default_rng(0), np.array(center, dtype=float)
    vectors = space.to_tangent(rng.normal(size=(n_rows, *space.shape)), center)
    scale = radius / np.sqrt(space.metric.squared_norm(vectors, center).mean())
    return space, space.metric.exp(scale * vectors, center)


def samples() -> Iterator[tuple[str, Any, np.ndarray]]:
    curve = np.linspace([0.1, 0], [2, 1], 49)
    yield "86 connectomes", SPDMatrices(28), load_connectomes()[0]
    yield "1,000 SPD(3)", *cluster(SPDMatrices(3), np.eye(3), 1000, 1.5)
    yield "1,000 on H^2", *cluster(Hyperboloid(2), [1, 0, 0], 1000, 1.5)
    yield "1,000 in a Poincaré ball", *cluster(PoincareBall(5), np.zeros(5), 1000, 1.5)
    yield "40 SO(4)", *cluster(SpecialOrthogonal(4), np.eye(4), 40, 0.7)
    yield "40 Gr(5, 2)", *cluster(Grassmannian(5, 2), np.diag([1, 1, 0, 0, 0]), 40, 0.4)
    yield "500 of (S^2)^3", *cluster(NFoldManifold(Hypersphere(2), 3), np.eye(3), 500, 0.7)
    yield "100 curves", *cluster(DiscreteCurvesStartingAtOrigin(2, 50), curve, 100, 0.3)
    yield "1,000 in R^10", *cluster(Euclidean(10), np.zeros(10), 1000, 1)


def their_mean(space: Any, method: str) -> Any:
    mean = TheirMean(space)
    if hasattr(mean, "set"):
        # The two methods give epsilon different meanings.
        epsilon = GRADIENT**2 / space.dim if method == "default" else GRADIENT
        mean.method = method
        mean.set(epsilon=epsilon, max_iter=100)
    return mean


def measure(name: str, space: Any, points: np.ndarray) -> dict[str, object]:
    def gradient_and_time(mean: Any) -> tuple[float, float]:
        seconds = best_time(lambda: mean.fit(points), 0.3, 2)
        pull = space.metric.log(points, mean.estimate_).mean(axis=0)
        return abs(space.metric.squared_norm(pull, mean.estimate_)) ** 0.5, seconds

    our_gradient, our_seconds = gradient_and_time(FrechetMean(space, tol=GRADIENT))
    means = [their_mean(space, method) for method in ("default", "adaptive")]
    runs = [(mean, *gradient_and_time(mean)) for mean in means]
    # The quicker of those that reach the gradient, or else the one that comes closest.
    mean, gradient, seconds = min(runs, key=lambda run: (max(run[1], GRADIENT), run[2]))
    ours, theirs = TangentPCA(space, 2), TheirPCA(space, 2)
    theirs.mean_estimator = mean
    pca_seconds = [best_time(partial(pca.fit, points), 0.3, 2) for pca in (ours, theirs)]
    return {
        "data": name,
        "mean ms": 1000 * our_seconds,
        "mean speed-up": seconds / our_seconds,
        "PCA ms": 1000 * pca_seconds[0],
        "PCA speed-up": pca_seconds[1] / pca_seconds[0],
        "our gradient": our_gradient,
        "their gradient": gradient,
    }


if __name__ == "__main__":
    logging.disable()
    print_table([measure(*sample) for sample in samples()])
