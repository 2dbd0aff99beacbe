"""Arcs and long clusters of every kind of data, and the models whose bootstrap is tried on them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import unit
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

from geomstats_pns import (
    PNS,
    AxisToSphere,
    CompositionToSphere,
    FrechetMean,
    LatLonToSphere,
    RotationToSphere,
    ShapeToSphere,
    TangentPCA,
    TorusPCA,
    TorusToSphere,
    WarpToSphere,
)

HOUSE = np.array([[0, 0], [2, 0], [2, 1], [1, 2], [0, 1.0]])

Draw = Callable[[np.random.Generator, int], np.ndarray]


def arc(dim: int, radius: float = 0.7, length: float = 2.5) -> Draw:
    """Rows along a circle about the first axis, with noise that falls from each direction on."""

    def draw(rng: np.random.Generator, n_rows: int) -> np.ndarray:
        turn = rng.uniform(-length / 2, length / 2, n_rows)
        radii = radius * rng.normal(1, 0.04, n_rows)
        circle = [np.cos(radii), np.sin(radii) * np.cos(turn), np.sin(radii) * np.sin(turn)]
        rest = rng.normal(size=(n_rows, dim - 2)) * 0.02 * radius * 0.85 ** np.arange(dim - 2)
        return unit(np.column_stack([*circle, rest]))

    return draw


def cluster(*spreads: float) -> Draw:
    """Rows round the first axis, with these spreads along a great circle and across it."""

    def draw(rng: np.random.Generator, n_rows: int) -> np.ndarray:
        turn, *across = (rng.normal(size=(n_rows, len(spreads))) * spreads).T
        return unit(np.column_stack([np.cos(turn), np.sin(turn), *across]))

    return draw


def written(write: Callable[[np.ndarray], np.ndarray], draw: Draw) -> Draw:
    return lambda rng, n_rows: write(draw(rng, n_rows))


def as_places(points: np.ndarray) -> np.ndarray:
    x, y, z = Rotation.from_euler("yz", [-30, 170], degrees=True).apply(points).T
    return np.degrees(np.column_stack([np.arcsin(z), np.arctan2(y, x)]))


def as_axes(points: np.ndarray) -> np.ndarray:
    return points * np.resize([1, -1], len(points))[:, None]


def as_rotations(points: np.ndarray) -> np.ndarray:
    return Rotation.from_quat(points).as_matrix()


def as_parts(points: np.ndarray) -> np.ndarray:
    """Turn the first axis to the middle of the positive orthant, and square."""
    turn = np.linalg.qr(np.ones((points.shape[1], 1)), mode="complete")[0]
    return (points @ turn.T) ** 2


def as_warps(points: np.ndarray) -> np.ndarray:
    elapsed = as_parts(points).cumsum(axis=1)
    return np.pad(elapsed / elapsed[:, -1:], [(0, 0), (1, 0)])


def swinging_roofs(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    turn, houses = rng.uniform(-1.2, 1.2, n_rows), HOUSE + rng.normal(0, 0.02, (n_rows, 5, 2))
    houses[:, 3] += np.column_stack([np.sin(turn), np.cos(turn) - 1])
    return houses


def varied_houses(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    houses = HOUSE + rng.normal(0, 0.02, (n_rows, 5, 2))
    houses[:, 3] += rng.normal(0, [0.08, 0.25], (n_rows, 2))
    return houses


def broken_houses(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """A third of the houses have lost the top of their roof, which is what varies most."""
    houses = varied_houses(rng, n_rows)
    houses[rng.random(n_rows) < 1 / 3, 3] = np.nan
    return houses


def flat_triangles(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """Triangles so flat that some lie close to their mirror images."""
    triangles = np.tile([[-1.0, 0], [1, 0], [0, 0.2]], (n_rows, 1, 1))
    triangles[:, 2] += rng.normal(0, [0.5, 0.2], (n_rows, 2))
    return triangles


def bent_angles(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    turn, radii = rng.uniform(-1.25, 1.25, n_rows), rng.normal(0.7, 0.03, n_rows)
    return np.column_stack([3 + radii * np.sin(turn), 1 + radii * np.cos(turn)]) % (2 * np.pi)


def long_angles(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    """The first angle goes all the way round, so any cut passes through the rows."""
    return rng.normal([3, 1], [1.6, 0.2], (n_rows, 2)) % (2 * np.pi)


def small(dim: int, space: Any = None) -> PNS:
    return PNS(space, 1, subsphere=["great"] * (dim - 2) + ["small"])


def great(space: Any = None) -> PNS:
    return PNS(space, 1, subsphere="great")


torus = partial(TorusToSphere, "radians")
# Axes and rotations reach the edge of any hemisphere.
AXES = written(as_axes, cluster(0.9, 0.1))
ROTATIONS = written(as_rotations, cluster(0.8, 0.1, 0.05))

CASES: dict[str, tuple[Any, Draw]] = {
    "S^2 arc": (small(2), arc(2)),
    "S^2 cluster": (great(), cluster(0.25, 0.1)),
    "S^10 arc": (small(10), arc(10)),
    "S^10 cluster": (great(), cluster(0.25, 0.1, *0.04 * 0.85 ** np.arange(8))),
    "shapes arc": (small(6, PreShapeSpace(5, 2)), swinging_roofs),
    "shapes cluster": (great(PreShapeSpace(5, 2)), varied_houses),
    "compositions arc": (small(3, CompositionToSphere()), written(as_parts, arc(3, 0.35))),
    "compositions cluster": (
        great(CompositionToSphere()),
        written(as_parts, cluster(0.12, 0.04, 0.02)),
    ),
    "places arc": (small(2, LatLonToSphere()), written(as_places, arc(2, 0.2))),
    "places cluster": (great(LatLonToSphere()), written(as_places, cluster(0.25, 0.05))),
    "axes arc": (small(2, AxisToSphere()), written(as_axes, arc(2, 1.0))),
    "axes cluster": (great(AxisToSphere()), AXES),
    "rotations arc": (small(3, RotationToSphere()), written(as_rotations, arc(3, 1.0))),
    "rotations cluster": (great(RotationToSphere()), ROTATIONS),
    "warps arc": (small(4, WarpToSphere()), written(as_warps, arc(4, 0.3))),
    "warps cluster": (great(WarpToSphere()), written(as_warps, cluster(0.1, 0.04, 0.02, 0.01))),
}
TORUS_CASES: dict[str, tuple[Any, Draw]] = {
    "torus arc": (make_pipeline(torus(), small(2)), bent_angles),
    "torus cluster": (make_pipeline(torus(), great()), long_angles),
}
OTHER_CASES: dict[str, tuple[Any, Draw]] = {
    "axes, then PNS": (make_pipeline(AxisToSphere(), great()), AXES),
    "axes, then FrechetMean": (make_pipeline(AxisToSphere(), FrechetMean()), AXES),
    "FrechetMean of axes": (FrechetMean(AxisToSphere()), AXES),
    "rotations, then TangentPCA": (
        make_pipeline(RotationToSphere(), TangentPCA(n_components=1)),
        ROTATIONS,
    ),
    "shapes, then PNS": (make_pipeline(ShapeToSphere(), great()), varied_houses),
    "PNS of shapes with gaps": (great(ShapeToSphere(missing="estimate")), broken_houses),
    "PNS of either hand": (great(ShapeToSphere(reflect=True)), flat_triangles),
    "a given torus map, then PNS": (
        make_pipeline(torus(center="mean", order="widest_last"), great()),
        long_angles,
    ),
    "torus, then FrechetMean": (make_pipeline(torus(center="mean"), FrechetMean()), bent_angles),
    "TorusPCA arc": (TorusPCA(1), bent_angles),
    "TorusPCA cluster": (TorusPCA(1), long_angles),
}
HARD_CASES: dict[str, tuple[Any, Draw]] = {
    "S^2 short arc": (small(2), arc(2, length=0.3)),
    "S^2 round cluster": (great(), cluster(0.105, 0.1)),
}
