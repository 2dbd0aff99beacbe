"""Sample data, and meshes for drawing on the 2-sphere."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.principal import orthonormalize
from geomstats_pns.geometry.frames import circle_points, from_level_below, sphere_mesh
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.validation import (
    as_generator,
    check_choice,
    check_integer,
    check_real,
    read_direction,
)

__all__ = ["circle", "circular_data", "make_nested_spheres", "unit_sphere"]

_BANDS = {"small": (0.1 * math.pi, 0.2 * math.pi), "large": (0.4 * math.pi, 0.5 * math.pi)}


def circular_data(dim: int = 3, scale: str = "small", random_state: Any = None) -> Array:
    """Draw 100 points from three quarters of a band around the axis ``(1, -1, 1)``.

    Parameters
    ----------
    dim : {3, 2}, default=3
        With 2, only the direction of each point around the axis.
    scale : {"small", "large"}, default="small"
        The band lies 18 to 36 degrees from the axis, or 72 to 90.
    random_state : int, Generator or RandomState, optional
        Makes the draw repeatable. Without it, ``numpy.random.seed`` does.

    Returns
    -------
    points : array, shape=[100, dim]
        An array of the active backend.

    Examples
    --------
    >>> tuple(circular_data(scale="large", random_state=0).shape)
    (100, 3)
    """
    check_integer("dim", dim, 2, 3)
    check_choice("scale", scale, _BANDS)
    rng = as_generator(check_random_state(None) if random_state is None else random_state)
    around = rng.uniform(0, 1.5 * math.pi, 100)
    directions = np.column_stack([np.cos(around), np.sin(around)])
    if dim == 2:
        return backend.to_backend(directions)
    axis = np.array([1, -1, 1]) / math.sqrt(3)
    return backend.to_backend(
        from_level_below(directions, axis, rng.uniform(*_BANDS[scale], (100, 1)))
    )


def make_nested_spheres(
    n_samples: int = 100,
    radii: Sequence[float] = (0.7,),
    *,
    noise: float | Sequence[float] = 0.05,
    arc: float = 4.0,
    random_state: Any = None,
) -> Array:
    """Draw points along a noisy arc of a circle that lies in randomly turned nested spheres.

    Parameters
    ----------
    n_samples : int, default=100
        How many points to draw.
    radii : sequence of float, default=(0.7,)
        Geodesic radius of each nested sphere in the next, from the circle up, like ``PNS.radii_``.
        ``pi / 2`` is a great sphere. The points have ``len(radii) + 2`` columns.
    noise : float or sequence of float, default=0.05
        Standard deviation of the distance from each of those spheres, in radians. PNS removes the
        thinnest direction first, so it recovers each level if the noise falls from the circle up.
    arc : float, default=4.0
        The angle that the points cover around the circle.
    random_state : int, Generator or RandomState, optional
        Makes the draw repeatable.

    Returns
    -------
    points : array, shape=[n_samples, len(radii) + 2]
        An array of the active backend.

    Examples
    --------
    >>> tuple(make_nested_spheres(5, radii=[0.7, 1.2], random_state=0).shape)
    (5, 4)
    """
    check_integer("n_samples", n_samples, 1)
    angles = np.array([check_real("Each radius", radius, 0, math.pi) for radius in radii])
    spreads = np.asarray(noise, dtype=float)
    if spreads.shape not in [(), angles.shape] or not (np.isfinite(spreads) & (spreads >= 0)).all():
        raise ValueError(f"noise must be a non-negative number, or one per radius; got {noise!r}.")
    rng, width = as_generator(random_state), len(angles) + 2
    spheres = NestedSpheres(orthonormalize(rng.standard_normal((width, width))), angles, width - 1)
    along = check_real("arc", arc, 0) * spheres.scales[0] * rng.uniform(-0.5, 0.5, n_samples)
    scores = np.column_stack([along, spreads * rng.standard_normal((n_samples, width - 2))])
    return backend.to_backend(spheres.inverse(scores))


def unit_sphere() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return x, y and z grids of shape ``[100, 100]`` for ``ax.plot_surface``.

    Examples
    --------
    >>> x, y, z = unit_sphere()
    >>> round(float((x**2 + y**2 + z**2).min()), 9)
    1.0
    """
    return sphere_mesh(100, 100)


def circle(v: Any, theta: float, n: int = 100) -> np.ndarray:
    """Return the closed circle at angle ``theta`` from the axis ``v``, shape ``[3, n]``.

    Examples
    --------
    >>> x, y, z = circle([0, 0, 1], theta=0.5, n=3)
    >>> z.round(2)
    array([0.88, 0.88, 0.88])
    """
    axis = read_direction(v, 3, "v")
    return circle_points(axis, float(theta), check_integer("n", n, 1)).T
