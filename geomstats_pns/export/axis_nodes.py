"""The frozen maps of axes, rotations and warps, restated as ONNX nodes."""

import numpy as np

from geomstats_pns.export import graph
from geomstats_pns.export.graph import Value
from geomstats_pns.export.nodes import forward, inverse
from geomstats_pns.geometry.axes import AxisMap, tie_breaker
from geomstats_pns.geometry.quaternions import (
    FORMS,
    IDENTITY,
    QuaternionMap,
    RotationMatrixMap,
    RotationVectorMap,
)
from geomstats_pns.geometry.warps import WarpMap

_FIRSTS, _SECONDS = np.divmod(np.arange(16), 4)


def _turned(vectors: Value, side: np.ndarray) -> Value:
    """Return unit vectors on the side of ``side``."""
    signs = (vectors @ np.column_stack([side, tie_breaker(len(side))])).apply("Sign")
    is_opposite = (signs @ np.array([[2.0], [1.0]]) < 0).cast()
    return graph.normalize(vectors, len(side)) * (1 - 2 * is_opposite)


@forward.register
def _axis_points(axes: AxisMap, rows: Value) -> Value:
    return _turned(rows, axes.side)


@inverse.register
def _axes(axes: AxisMap, points: Value) -> Value:
    return graph.normalize(points, axes.n_outputs)


@forward.register
def _quaternion_points(rotations: QuaternionMap, rows: Value) -> Value:
    return _turned(rows.take([1, 2, 3, 0]) if rotations.scalar_first else rows, rotations.side)


@inverse.register
def _quaternions(rotations: QuaternionMap, points: Value) -> Value:
    return graph.normalize(points.take([3, 0, 1, 2]) if rotations.scalar_first else points, 4)


def _times(outer: Value, vectors: Value) -> Value:
    """Multiply each flat 4 x 4 matrix by its vector."""
    return (outer * vectors.take(_SECONDS)) @ np.eye(4)[_FIRSTS]


@forward.register
def _matrix_points(rotations: RotationMatrixMap, rows: Value) -> Value:
    outer = rows @ FORMS + np.eye(4).ravel()
    # Runtimes have ArgMax in float32, which is enough to pick a long row.
    longest = outer.take([0, 5, 10, 15]).cast(np.float32).apply("ArgMax", axis=1).cast()
    is_longest = (graph.absolute(longest - np.arange(4)) < 0.5).cast()
    return _turned(_times(outer, _times(outer, is_longest)), rotations.side)


@inverse.register
def _matrices(rotations: RotationMatrixMap, points: Value) -> Value:
    unit = graph.normalize(points, 4)
    return (unit.take(_FIRSTS) * unit.take(_SECONDS)) @ FORMS.T


@forward.register
def _vector_points(rotations: RotationVectorMap, rows: Value) -> Value:
    angle = graph.norms(rows)
    parts = [rows * (graph.sin(angle / 2) / angle), graph.cos(angle / 2)]
    return _turned(graph.concatenate(parts), rotations.side)


@inverse.register
def _vectors(rotations: RotationVectorMap, points: Value) -> Value:
    unit = _turned(points, IDENTITY)
    sine = graph.norms(unit[:, :3])
    return unit[:, :3] * (2 * graph.arctan2(sine, unit[:, 3:]) / sine)


@forward.register
def _warp_points(warps: WarpMap, rows: Value) -> Value:
    return forward(warps.steps, (rows[:, 1:] - rows[:, :-1]).apply("Max", 0))


@inverse.register
def _warps(warps: WarpMap, points: Value) -> Value:
    elapsed = inverse(warps.steps, points).cumsum(1)
    inner = warps.start + (elapsed[:, :-1] / elapsed[:, -1:]) * np.array(warps.end - warps.start)
    return inner.apply("Min", warps.end).pad(1, 0, warps.start).pad(0, 1, warps.end)
