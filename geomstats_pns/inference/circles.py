"""How much two groups differ in their principal circles and their PNS means."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.core.record import record_of
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import Stack, fit_stack
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.maps import forward_through
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.inference.statistics import NamedStatistic
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL

# Every shuffle refits both groups, so they are compared within a nested sphere of this dimension.
_MOST_DIMENSIONS = 3
# Any three points lie on a circle.
_FEWEST_ROWS = 4
# Squared errors under this share of the variance are the solver's tolerance.
_NO_ERROR = 1e-10


def pns_statistic(tangent: TangentSample, n_smaller: int) -> NamedStatistic:
    """Set a PNS fit to each group against one fit to all rows.

    The statistic is the likelihood ratio for Gaussian noise with one variance along the circle and
    another across it. All that comes from the pooled fit ignores the labels, so p stays exact.
    """
    if tangent.sample.directions is None:
        raise TypeError('statistic="pns" needs data on a sphere. Use "goodall" on this space.')
    if n_smaller < _FEWEST_ROWS:
        raise ValueError(
            f'statistic="pns" fits a circle to each group, which needs {_FEWEST_ROWS} rows, but '
            f'one has {n_smaller}. Use "goodall".'
        )
    dim = min(_MOST_DIMENSIONS, n_smaller - 2, tangent.coordinates.shape[1])
    points, kinds = _on_nested_sphere(tangent, dim)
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


def _on_nested_sphere(tangent: TangentSample, dim: int) -> tuple[np.ndarray, list[str]]:
    """Return the rows as unit vectors of their nested sphere, and its levels from the top down."""
    rows = tangent.sample.rows
    points = forward_through(
        tangent.sample.maps, backend.to_host(rows) if backend.is_tensor(rows) else rows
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
