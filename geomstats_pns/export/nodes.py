"""The frozen maps of the reducers and of patch projections, restated as ONNX nodes."""

import functools
import math

import numpy as np

from geomstats_pns.export import graph
from geomstats_pns.export.graph import Value
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.maps import FrozenMap, SpanningMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.sparse_map import SparseMap

# A dense product is the faster way to sum patches, while it is this small and this full.
_MOST_DENSE_ENTRIES = 2**22
_LEAST_DENSE_FILL = 1 / 64


@functools.singledispatch
def forward(frozen_map: FrozenMap, rows: Value) -> Value:
    """Add the nodes of ``frozen_map.forward(rows)``."""
    raise TypeError(f"{type(frozen_map).__name__} has no ONNX graph.")


@functools.singledispatch
def inverse(frozen_map: FrozenMap, rows: Value) -> Value:
    """Add the nodes of ``frozen_map.inverse(rows)``."""
    raise TypeError(f"{type(frozen_map).__name__} has no inverse.")


def _atoms(frozen_map: SpanningMap) -> np.ndarray:
    return frozen_map.expand(np.zeros(frozen_map.n_outputs))[1]


@forward.register
def _nested_scores(spheres: NestedSpheres, points: Value) -> Value:
    count = spheres.n_scores
    z = points.graph.node("Gemm", spheres.basis[:, : count + 1].T, points, transB=1)
    radii = np.append(0, spheres.radii[: count - 1])
    return graph.transpose((polar_angles(z) - radii[:, None]) * spheres.scales[:count, None])


def polar_angles(z: Value) -> Value:
    """Return ``atan2(z_1, z_0)``, then each ``atan2(|z_0 ... z_j|, z_(j+1))``.

    Samples are columns here, so that each node runs over long contiguous stretches.
    """
    lower = z[:-1]
    below = graph.sqrt((lower * lower).cumsum(0)[1:])
    return graph.arctan2(
        graph.concatenate([z[1:2], below], 0), graph.concatenate([z[:1], z[2:]], 0)
    )


@inverse.register
def _nested_points(spheres: NestedSpheres, scores: Value) -> Value:
    count, atoms = spheres.n_scores, _atoms(spheres)
    radii, scales = spheres.radii[: count - 1, None], spheres.scales[:count, None]
    coefficients = basis_coefficients(graph.transpose(scores), radii, scales)
    return coefficients.apply("Gemm", atoms[:-1], atoms[-1], transA=1)


def basis_coefficients(scores: Value, radii: np.ndarray, scales: np.ndarray) -> Value:
    """Return the unit vectors that have these scores. Levels run along the first axis of each."""
    # Measured from its second axis, the circle is one more level, above a level of angle zero.
    zero = np.zeros_like(scales[:1])
    rates = np.concatenate([zero, -1 / scales[:1], 1 / scales[1:]])
    offsets = np.concatenate([zero, zero + math.pi / 2, radii])
    angles = scores.take(np.r_[0, : len(scales)], 0) * rates + offsets
    return graph.cos(angles) * graph.products_after(graph.sin(angles), 0)


@forward.register
def _subsphere_coordinates(subsphere: SubsphereMap, points: Value) -> Value:
    z = points.graph.node("Gemm", subsphere.frame.T, points, transB=1)
    return graph.transpose(graph.normalize(z, subsphere.n_outputs, 0))


@inverse.register
def _subsphere_points(subsphere: SubsphereMap, coordinates: Value) -> Value:
    units = graph.normalize(graph.transpose(coordinates), subsphere.n_outputs, 0)
    return units.apply("Gemm", subsphere.radius * subsphere.frame.T, subsphere.center, transA=1)


@forward.register
def _linear_scores(linear: LinearMap, rows: Value) -> Value:
    rounded, encoder = linear.mean.astype(rows.graph.dtype), linear.encoder
    return (rows - rounded).apply("Gemm", encoder, (rounded - linear.mean) @ encoder)


@inverse.register
def _linear_rows(linear: LinearMap, scores: Value) -> Value:
    atoms = _atoms(linear)
    return scores.apply("Gemm", atoms[:-1], atoms[-1])


@forward.register
def _tangent_scores(tangent: TangentMap, points: Value) -> Value:
    encoder, base_point = tangent.linear.encoder, tangent.base_point
    cosines = points @ base_point[:, None]
    vectors = points - cosines * base_point
    sines = graph.norms(vectors)
    stretch = graph.arctan2(sines, cosines) / sines
    return (vectors @ encoder) * stretch - tangent.linear.mean @ encoder


@inverse.register
def _tangent_points(tangent: TangentMap, scores: Value) -> Value:
    linear, atoms = tangent.linear, _atoms(tangent)
    # The last step is along the part of the mean that lies off the axes.
    rest = np.linalg.norm(atoms[-2])
    atoms[-2] /= rest or 1
    steps = (scores * linear.units + linear.components @ linear.mean).pad(0, 1, rest)
    angles = graph.norms(steps)
    return graph.concatenate([graph.sin(angles) / angles * steps, graph.cos(angles)]) @ atoms


@forward.register
def _patch_sums(patches: SparseMap, rows: Value) -> Value:
    sizes = np.diff(patches.indptr)
    is_small = patches.n_inputs * patches.n_outputs <= _MOST_DENSE_ENTRIES
    if is_small and sizes.max() >= _LEAST_DENSE_FILL * patches.n_inputs:
        return rows @ patches.to_matrix().T.toarray()
    # Gather each patch's cells, padded with zero weights to the size of the largest.
    is_cell = np.arange(sizes.max(initial=1)) < sizes[:, None]
    indices, weights = np.zeros(is_cell.shape, np.int64), np.zeros(is_cell.shape)
    indices[is_cell], weights[is_cell] = patches.indices, patches.weights
    return (rows.take(indices) * weights).reduce("ReduceSum", 2, keepdims=False)
