"""The steps of principal nested spheres as functions, in the paper's frames.

Names, arguments and shapes are those of ``skpns.pns``. Points are rows. Tensors give tensors, and
anything else gives NumPy arrays.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.nested_spheres import fit_nested
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.span import find_span
from geomstats_pns.geometry import sphere
from geomstats_pns.geometry.frames import axes_and_radii, from_level_below, rotate
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.sphere import checked_log
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, warn_unconverged
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.validation import (
    as_floats,
    as_rows,
    check_choice,
    check_directions,
    check_finite,
    check_integer,
    read_direction,
)

__all__ = [
    "Exp",
    "Log",
    "embed",
    "from_unit_sphere",
    "pns",
    "proj",
    "pss",
    "reconstruct",
    "to_unit_sphere",
]


def pss(
    x: Any, tol: float = TOL, maxiter: int | None = None, *, subsphere: str = "small"
) -> tuple[Array, Array]:
    """Fit the principal subsphere: the axis and radius of least squared geodesic distance.

    Parameters
    ----------
    x : array-like, shape=[n_samples, m + 1]
        Points on the m-sphere.
    tol : float, default=1e-7
        Accuracy of the axis, in radians.
    maxiter : int, optional
        Most iterations; 200 by default.
    subsphere : str, default="small"
        Any rule of :class:`~geomstats_pns.PNS`.

    Returns
    -------
    v : array, shape=[m + 1]
        The axis. On a circle, the Fréchet mean.
    r : scalar
        The radius, at most ``pi / 2``. On a circle, 0.

    Examples
    --------
    >>> from geomstats_pns.util import circular_data
    >>> v, r = pss(circular_data(random_state=0))
    >>> [round(float(entry), 1) for entry in v], round(float(r), 1)
    ([0.6, -0.6, 0.6], 0.5)
    """
    x = as_rows(x)
    spheres = _fit(x, tol, maxiter, subsphere, top_only=True)
    if x.shape[1] == 2:
        return _level_like(spheres.mean, 0.0, x)
    return _level_like(spheres.basis[:, -1], spheres.radii[-1], x)


def pns(
    x: Any,
    tol: float = TOL,
    residual: str = "none",
    maxiter: int | None = None,
    *,
    subsphere: str | Sequence[str] = "small",
) -> Iterator[tuple[Array, ...]]:
    """Walk down the principal nested spheres, one level at a time.

    Parameters
    ----------
    x : array-like, shape=[n_samples, d + 1]
        Points on the d-sphere.
    tol, maxiter, subsphere
        As in :func:`pss`.
    residual : {"none", "scaled", "unscaled"}, default="none"
        Whether to yield residuals too: in radians of the original sphere, which makes them the
        scores of :class:`~geomstats_pns.PNS`, or in radians of each level's own unit sphere.

    Yields
    ------
    v : array, shape=[m + 1]
        The axis within the m-sphere, for m from d down to 1.
    r : scalar
        The radius.
    x_below : array, shape=[n_samples, m]
        The points on the sphere below. After the circle, zeros.
    residuals : array, shape=[n_samples, 1]
        Unless ``residual="none"``. On the circle they count in the direction of positive skew.

    Examples
    --------
    >>> from geomstats_pns.util import circular_data
    >>> [tuple(x_below.shape) for v, r, x_below in pns(circular_data(random_state=0))]
    [(100, 2), (100, 1)]
    """
    check_choice("residual", residual, ("none", "scaled", "unscaled"))
    x = as_rows(x)
    spheres = _fit(x, tol, maxiter, subsphere)
    points = check_directions(x)[0]
    scores = spheres.forward(points)
    if residual == "unscaled":
        scores = scores / backend.like(spheres.scales, scores)
    for axis, radius in zip(*axes_and_radii(spheres), strict=True):
        dim = len(axis) - 1
        if dim > 1:
            points = sphere.normalize(rotate(points, axis)[:, :-1])
        else:
            points = backend.namespace(points).zeros_like(points[:, :1])
        step = (*_level_like(axis, radius, x), points)
        yield step if residual == "none" else (*step, scores[:, dim - 1 : dim])


def proj(x: Any, v: Any, r: float) -> tuple[Array, Array]:
    """Move points to their nearest points at angle ``r`` from the axis ``v``.

    Returns
    -------
    projected : array, shape=[n_samples, m + 1]
    residuals : array, shape=[n_samples, 1]
        The angle from ``v``, less ``r``. On a circle the angle is signed, anticlockwise.

    Examples
    --------
    >>> projected, residuals = proj([[1, 0, 0]], v=[0, 0, 1], r=0.5)
    >>> projected.round(2), residuals.round(2)
    (array([[0.48, 0.  , 0.88]]), array([[1.07]]))
    """
    points = _as_points(x)
    axis, radius = _as_level(v, r, points.shape[1])
    turned, xp = rotate(points, axis), backend.namespace(points)
    across = turned[:, :-1]
    if len(axis) == 2:
        width, heading = -across, -xp.ones_like(across)
    else:
        width, heading = backend.norms(across)[:, None], sphere.normalize(across)
    return from_level_below(heading, axis, radius), xp.arctan2(width, turned[:, -1:]) - radius


def embed(x: Any, v: Any, r: float) -> Array:
    """Return points of the subsphere with axis ``v`` and radius ``r`` as unit vectors below.

    Shape ``[n_samples, m + 1]`` becomes ``[n_samples, m]``.

    Examples
    --------
    >>> embed([[0.6, 0, 0.8]], v=[0, 0, 1], r=0.6435).round(2)
    array([[1., 0.]])
    """
    points = _as_points(x)
    axis, radius = _as_level(v, r, points.shape[1])
    if not 0 < radius < math.pi:
        raise ValueError(f"A subsphere of radius {radius:g} is a point, with no sphere below it.")
    return rotate(points, axis)[:, :-1] / math.sin(radius)


def reconstruct(x: Any, v: Any, r: float) -> Array:
    """Undo :func:`embed`: shape ``[n_samples, m]`` becomes ``[n_samples, m + 1]``.

    Examples
    --------
    >>> reconstruct([[1, 0]], v=[0, 0, 1], r=0.6435).round(2)
    array([[0.6, 0. , 0.8]])
    """
    points = as_rows(x)
    check_finite(points)
    return from_level_below(points, *_as_level(v, r, points.shape[1] + 1))


to_unit_sphere = embed
from_unit_sphere = reconstruct


def Exp(z: Any) -> Array:
    """Map tangent vectors at the last pole, shape ``[n_samples, d]``, onto the d-sphere.

    Examples
    --------
    >>> Exp([[0.5, 0]]).round(2)
    array([[0.48, 0.  , 0.88]])
    """
    vectors = as_rows(z)
    check_finite(vectors)
    vectors = backend.namespace(vectors).concatenate([vectors, 0 * vectors[:, :1]], axis=1)
    return sphere.exp(vectors, _last_pole(vectors))


def Log(x: Any) -> Array:
    """Map points of the d-sphere to tangent vectors at the last pole, shape ``[n_samples, d]``.

    Examples
    --------
    >>> Log([[1, 0, 0]]).round(2)
    array([[1.57, 0.  ]])
    """
    points = _as_points(x)
    return checked_log(points, _last_pole(points))[:, :-1]


def _fit(
    x: Array, tol: float, maxiter: int | None, subsphere: Any, top_only: bool = False
) -> NestedSpheres:
    data = read_sample(x, None).unit
    max_iter = check_integer("maxiter", MAX_ITER if maxiter is None else maxiter, 1)
    rule = Rule(subsphere, data.dim, 0.05, tol, max_iter, 0)
    span = find_span(data, None, data.dim)
    fit = fit_nested(data.rows, span, rule, lowest=max(data.dim - 1, 1) if top_only else 1)
    (failed,) = (~fit.decisions.converged[0]).nonzero()
    warn_unconverged((span.n_optimised - 1 - failed).tolist(), max_iter, "maxiter")
    return fit.spheres()


def _as_points(x: Any) -> Array:
    return sphere.normalize(check_directions(as_rows(x, min_columns=2))[0])


def _as_level(v: Any, r: Any, width: int) -> tuple[np.ndarray, float]:
    radius = backend.to_host(as_floats(r if backend.is_tensor(r) else [r])).item()
    if not math.isfinite(radius):
        raise ValueError(f"r must be a finite angle in radians, got {radius}.")
    return read_direction(v, width, "v"), radius


def _level_like(axis: np.ndarray, radius: float, x: Array) -> tuple[Array, Array]:
    return backend.like(axis.copy(), x), backend.like(np.array([radius]), x)[0]


def _last_pole(points: Array) -> Array:
    return backend.like(np.eye(1, points.shape[1], points.shape[1] - 1)[0], points)
