"""The frozen maps of compositions, angles, places and shapes, restated as ONNX nodes."""

import math

import numpy as np

from geomstats_pns.export import graph
from geomstats_pns.export.graph import Value
from geomstats_pns.export.nodes import forward, inverse, polar_angles
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.geometry.procrustes import ShapeMap, overlap_matrix
from geomstats_pns.geometry.simplex import SimplexMap
from geomstats_pns.geometry.torus import TorusMap, TorusScores, WrappedMap


def _close(parts: Value) -> Value:
    return parts / parts.reduce("ReduceSum")


@forward.register
def _composition_points(simplex: SimplexMap, parts: Value) -> Value:
    shares = _close(parts)
    roots = graph.sqrt(shares) if simplex.power == 0.5 else shares**simplex.power
    return roots / graph.norms(roots)


@inverse.register
def _compositions(simplex: SimplexMap, points: Value) -> Value:
    largest = points.reduce("ReduceMax")
    is_inside = (largest > 0).cast()
    corner = (1 - is_inside) * (1 - (points < largest).cast())
    inside = points.apply("Max", 0) / (largest * is_inside + (1 - is_inside))
    return _close((inside + corner) ** (1 / simplex.power))


def _wrap(angles: Value) -> Value:
    return angles - math.tau * (angles / math.tau).apply("Round")


def _to_range(radians: Value, period: float, middle: np.ndarray | float) -> Value:
    per_radian = period / math.tau
    return middle + per_radian * _wrap(radians - middle / per_radian)


def _from_geographic(longitude: Value, latitudes: Value) -> Value:
    """Return unit vectors, as rows, from a row of longitudes and rows of latitudes."""
    heights = graph.concatenate([graph.sin(longitude), graph.sin(latitudes)], 0)
    ring = graph.cos(longitude)
    shrink = graph.products_after(
        graph.concatenate([ring, graph.absolute(graph.cos(latitudes))], 0), 0
    )
    return graph.transpose(graph.concatenate([ring * shrink[:1], heights * shrink], 0))


@forward.register
def _wrapped_offsets(wrapped: WrappedMap, angles: Value) -> Value:
    return _wrap((angles - wrapped.centers) * (math.tau / wrapped.period))


@inverse.register
def _wrapped_angles(wrapped: WrappedMap, offsets: Value) -> Value:
    radians = offsets + wrapped.centers * (math.tau / wrapped.period)
    return _to_range(radians, wrapped.period, wrapped.middles)


@forward.register
def _torus_points(torus: TorusMap, angles: Value) -> Value:
    offsets = (graph.transpose(angles) - torus.centers[:, None]) * (math.tau / torus.period)
    ordered = _wrap(offsets).take(torus.permutation.argmax(0), 0)
    return _from_geographic(ordered[:1], ordered[1:] / 2)


@inverse.register
def _torus_angles(torus: TorusMap, points: Value) -> Value:
    # A polar angle is a right angle less the latitude, which is half of the offset.
    is_latitude = np.arange(torus.n_inputs)[:, None] > 0
    ordered = polar_angles(graph.transpose(points)) * np.where(is_latitude, -2, 1)
    offsets = (ordered + math.pi * is_latitude).take(torus.permutation.argmax(1), 0)
    radians = offsets + torus.centers[:, None] * (math.tau / torus.period)
    return graph.transpose(_to_range(radians, torus.period, torus.middles[:, None]))


@forward.register
def _torus_scores(model: TorusScores, angles: Value) -> Value:
    return forward(model.reducer, forward(model.torus, angles))


@inverse.register
def _torus_reconstructions(model: TorusScores, scores: Value) -> Value:
    return inverse(model.torus, inverse(model.reducer, scores))


@forward.register
def _place_points(globe: LatLonMap, places: Value) -> Value:
    radians = graph.transpose(places) * (math.tau / globe.period)
    column = globe.latitude_column
    return _from_geographic(radians.take([1 - column], 0), radians.take([column], 0))


@inverse.register
def _places(globe: LatLonMap, points: Value) -> Value:
    angles = polar_angles(graph.transpose(points))
    longitude = _to_range(angles[:1], globe.period, globe.middle)
    latitude = (math.pi / 2 - angles[1:]) * (globe.period / math.tau)
    columns = [longitude, latitude] if globe.latitude_column else [latitude, longitude]
    return graph.transpose(graph.concatenate(columns, 0))


def _preshapes(shapes: ShapeMap, rows: Value) -> Value:
    k_landmarks, ambient_dim = shapes.mean.shape
    coordinate_of = np.tile(np.eye(ambient_dim), k_landmarks)
    # Twice, since a large offset leaves a centroid of the size of its own rounding error.
    for _ in range(2):
        rows = rows - rows @ (coordinate_of.T / k_landmarks) @ coordinate_of
    return graph.normalize(rows, shapes.n_inputs)


@inverse.register
def _posed_shapes(shapes: ShapeMap, points: Value) -> Value:
    preshapes = _preshapes(shapes, points)
    if shapes.pose is None:
        return preshapes
    return (preshapes.reshape(*shapes.mean.shape) @ shapes.pose).reshape(shapes.n_inputs)


@forward.register
def _aligned_shapes(shapes: ShapeMap, rows: Value) -> Value:
    if shapes.template is not None:
        raise NotImplementedError(
            "Estimates of missing landmarks cannot be exported to ONNX. Complete the specimens "
            'with estimate_missing, and export a model with missing="error" that is fitted on them.'
        )
    if shapes.ambient_dim != 2:
        raise NotImplementedError(
            "Procrustes alignment in 3D cannot be exported to ONNX, which has no SVD. Use "
            "to_torch, or align with ShapeToSphere in Python and export a model that is fitted on "
            "its output. Planar shapes, and the inverse, do export."
        )
    preshapes, width = _preshapes(shapes, rows), shapes.n_inputs
    if shapes.reflect:
        overlaps = preshapes @ overlap_matrix(shapes.mean.reshape(1, -1), 2)
        hand = overlaps[:, :1] * overlaps[:, 3:] - overlaps[:, 1:2] * overlaps[:, 2:3]
        preshapes = preshapes * (1 - (hand < 0).cast() * np.resize([2, 0], width))
    turned = preshapes.take(np.arange(width) ^ 1) * np.resize([-1, 1], width)
    target = shapes.mean.reshape(-1, 1)
    turn = graph.normalize(graph.concatenate([preshapes @ target, turned @ target]), 2)
    return turn[:, :1] * preshapes + turn[:, 1:] * turned
