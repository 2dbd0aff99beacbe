"""Data and assertions shared by the tests."""

import numpy as np
from geomstats.datasets.utils import load_cities
from scipy.stats import ortho_group

from geomstats_pns import util
from geomstats_pns.backend import to_host

E1, E2, E3 = np.eye(3)


def close(actual, expected, atol):
    np.testing.assert_allclose(to_host(actual), to_host(expected), rtol=0, atol=atol)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def rotation(size, seed):
    return ortho_group.rvs(size, random_state=seed)


def equator(angles):
    angles = np.asarray(angles, dtype=float)
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)


def cities():
    return to_host(load_cities()[0])


def uniform(n_rows, width, seed=0):
    return unit(np.random.default_rng(seed).standard_normal((n_rows, width)))


def cluster(n_rows, width, spread=0.1, thinnest=1.0, seed=0):
    """A Gaussian cluster whose spreads run from ``thinnest * spread`` to ``spread``."""
    noise = np.random.default_rng(seed).standard_normal((n_rows, width - 1))
    points = np.column_stack(
        [np.ones(n_rows), noise * spread * np.linspace(thinnest, 1, width - 1)]
    )
    return unit(points) @ rotation(width, seed)


def make_nested_spheres(*args, **options):
    """The package's sample, as a NumPy array under every backend."""
    return to_host(util.make_nested_spheres(*args, **options))


def arcs(n_rows, width, seed=0):
    radii = np.linspace(0.8, 1.45, width - 2)
    noise = np.geomspace(0.05, 0.01, width - 2)
    return make_nested_spheres(n_rows, radii, noise=noise, random_state=seed)
