"""Statistics of the difference between two groups, each for many labellings at once.

A labelling is a row of zeros and ones that marks the first group. Coordinates are centred.
"""

from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.core.geometry import OffSphereError, Sample
from geomstats_pns.core.models import record_of
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import Stack, fit_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.inference.permutations import Statistic, ratio
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL

# Added to whitened covariances, which are singular where the groups separate without any spread.
_RIDGE = 1e-12
# Every shuffle refits both groups, so they are compared within a nested sphere of this dimension.
_MOST_DIMENSIONS = 3
# Any three points lie on a circle.
_FEWEST_ROWS = 4
# Squared errors under this share of the variance are the solver's tolerance.
_NO_ERROR = 1e-10


@dataclass(frozen=True, eq=False)
class NamedStatistic(Statistic):
    """A function of labellings, and what its user should know."""

    name: str
    notes: tuple[str, ...]


def _between_squares(labellings: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Return the sum of squares between the groups, ``|d|^2 / (1/n1 + 1/n2)``."""
    n_rows, n_first = len(coordinates), labellings[0].sum()
    sums = labellings @ coordinates
    return np.einsum("ij,ij->i", sums, sums) * n_rows / (n_first * (n_rows - n_first))


def hotelling(coordinates: np.ndarray) -> NamedStatistic:
    """Measure the difference by the pooled covariance.

    No labelling changes the total scatter, and the scatter within groups differs from it by a
    matrix of rank one. So after one whitening, no labelling needs an inverse.
    """
    white, notes = _whitened(coordinates)
    n_rows, dim = white.shape

    def of(labellings: np.ndarray) -> np.ndarray:
        return (n_rows - dim - 1) / dim * ratio(_between_squares(labellings, white), 1.0)

    return NamedStatistic(of, n_rows, "Hotelling's F", notes)


def james(coordinates: np.ndarray) -> NamedStatistic:
    """Measure the difference by each group's own covariance."""
    white, notes = _whitened(coordinates)
    n_rows, dim = white.shape

    def of(labellings: np.ndarray) -> np.ndarray:
        # The statistic is symmetric, and the smaller group is the quicker to gather.
        is_smaller = labellings == (2 * labellings[0].sum() <= n_rows)
        rows = white[np.nonzero(is_smaller)[1]].reshape(len(labellings), -1, dim)
        n_1, n_2 = rows.shape[1], n_rows - rows.shape[1]
        sums = rows.sum(axis=1)[..., None]
        scatter, outer = rows.mT @ rows, sums * sums.mT
        first = (scatter - outer / n_1) / (n_1 * (n_1 - 1))
        second = (np.eye(dim) * (1 + _RIDGE) - scatter - outer / n_2) / (n_2 * (n_2 - 1))
        difference = sums * (1 / n_1 + 1 / n_2)
        return (difference * np.linalg.solve(first + second, difference)).sum(axis=(1, 2))

    return NamedStatistic(of, (n_rows + 4 * dim) * dim, "James's T²", notes)


def _whitened(coordinates: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return principal coordinates with a total scatter of one, and what the user should know."""
    n_rows, dim = coordinates.shape
    notes: tuple[str, ...] = ()
    if dim > n_rows - 2:
        # Every labelling would separate the groups. The axes ignore the labels, so p stays exact.
        dim = (n_rows - 2) // 2
        notes = (
            f"{n_rows} rows are too few for a covariance in every dimension, so the statistic "
            f'uses the first {dim} principal components. statistic="goodall" uses them all.',
        )
    elif dim > n_rows / 2:
        notes = (
            f"A covariance in {dim} dimensions from {n_rows} rows is poorly known, so this test "
            'can easily miss a difference. statistic="goodall" needs none.',
        )
    return coordinates[:, :dim] / np.linalg.norm(coordinates[:, :dim], axis=0), notes


def pns_statistic(tangent: TangentSample, n_smaller: int) -> NamedStatistic:
    """Set a PNS fit to each group against one fit to all rows.

    The statistic is the likelihood ratio for Gaussian noise with one variance along the circle and
    another across it. All that comes from the pooled fit ignores the labels, so p stays exact.
    """
    try:
        sample = tangent.sample.on_sphere("PNS")
    except OffSphereError:
        raise TypeError('statistic="pns" needs data on a sphere. Use "goodall" here.') from None
    if n_smaller < _FEWEST_ROWS:
        raise ValueError(
            f'statistic="pns" fits a circle to each group, which needs {_FEWEST_ROWS} rows, but '
            f'one has {n_smaller}. Use "goodall".'
        )
    dim = min(_MOST_DIMENSIONS, n_smaller - 2, tangent.coordinates.shape[1])
    points, kinds = _on_nested_sphere(sample, dim)
    rule, n_rows = Rule(kinds or "great", dim, 0.05, TOL, MAX_ITER, 0), len(points)

    def fit(rows: np.ndarray) -> Stack:
        with backend.undisturbed():
            return fit_stack(rows, None, rule, n_errors=1)

    pooled = fit(points)
    floor = _NO_ERROR * pooled.variances.sum()

    def of(labellings: np.ndarray) -> np.ndarray:
        groups = [np.nonzero(labellings == mark)[1].reshape(len(labellings), -1) for mark in (0, 1)]
        shares = np.array([group.shape[1] / n_rows for group in groups])
        first, second = (fit(points[group]) for group in groups)
        across = shares @ [first.squared_errors[:, 0], second.squared_errors[:, 0]]
        along = shares @ [first.variances[:, 0], second.variances[:, 0]]
        between = shares.prod() * sphere.dist(_means(first), _means(second)) ** 2
        gain = (pooled.squared_errors[0, 0] + floor) / (across + floor)
        return n_rows * ((dim - 1) * np.log(gain.clip(1)) + np.log1p(between / (along + floor)))

    note = (
        "This statistic compares the groups' principal circles and PNS means, within the first "
        f"{dim} PNS component{'s' * (dim > 1)} of all rows."
    )
    return NamedStatistic(of, 4 * n_rows * (dim + 1), "PNS statistic", (note,))


def _on_nested_sphere(sample: Sample, dim: int) -> tuple[np.ndarray, list[str]]:
    """Return the rows as unit vectors of their nested sphere, and its levels from the top down."""
    rows = sample.rows
    points = forward_through(
        sample.charts, backend.to_host(rows) if backend.is_tensor(rows) else rows
    )
    model = PNS(n_components=dim).fit(points)
    frame = record_of(model).nested_spheres.basis[:, : dim + 1]
    levels = model.levels_
    return sphere.normalize(points @ frame), list(levels["subsphere"][len(levels) - dim + 1 :])


def _means(stack: Stack) -> np.ndarray:
    """Return each entry's point whose scores are all zero."""
    scales = NestedSpheres(stack.basis, stack.radii, 1).scales
    heights = np.cos(stack.radii) * scales[:, 1:]
    return scales[:, :1] * stack.basis[..., 0] + np.vecdot(stack.basis[..., 2:], heights[:, None])
