"""Simulated points of products."""

import numpy as np
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.positive_reals import PositiveReals
from geomstats.geometry.pre_shape import PreShapeSpace

SPOKES = NFoldManifold(Hypersphere(2), 6)
LENGTHS = NFoldManifold(PositiveReals(), 6)
SKELETAL = [PreShapeSpace(5, 2), SPOKES, LENGTHS, Hypersphere(1), Euclidean(2), Hypersphere(4)]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def turning_spokes(n_rows=60):
    """Six spokes that turn together about the z axis, each at its own angle from it."""
    rng, tilts = np.random.default_rng(0), np.linspace(0.4, 1.1, 6)
    turns = rng.uniform(-1.5, 1.5, (n_rows, 1)) + np.arange(6)
    parts = np.sin(tilts) * np.cos(turns), np.sin(tilts) * np.sin(turns), np.cos(tilts) + 0 * turns
    return unit(np.stack(parts, axis=-1) + rng.normal(0, 0.01, (n_rows, 6, 3)))


def skeletal_models():
    """Sixty rows of ``SKELETAL``, with a cause that all the factors share."""
    rng, spokes = np.random.default_rng(1), turning_spokes()
    cause = spokes[:, 0, 1:2]

    def follow(width):
        mean, mode = rng.normal(size=(2, width))
        return mean + 0.3 * cause * mode + rng.normal(0, 0.03, (60, width))

    parts = follow(10), spokes.reshape(60, -1), np.exp(follow(6)), unit(follow(2)), follow(2)
    return np.hstack([*parts, unit(follow(5))])
