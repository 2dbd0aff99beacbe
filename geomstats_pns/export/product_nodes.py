"""The frozen maps of a product, restated as ONNX nodes."""

import numpy as np

from geomstats_pns.export import graph
from geomstats_pns.export.graph import Value
from geomstats_pns.export.nodes import basis_coefficients, forward, inverse, polar_angles
from geomstats_pns.geometry.product import ChainMap, NumberMap, ProductMap, StackedSpheres


@forward.register
def _joined_scores(product: ProductMap, rows: Value) -> Value:
    found = [forward(part, rows.take(product.columns[span])) for part, span, _ in product.spans()]
    return graph.concatenate(found) * product.weights


@inverse.register
def _joined_points(product: ProductMap, scores: Value) -> Value:
    plain = scores * (1 / product.weights)
    found = [inverse(part, plain[:, span]) for part, _, span in product.spans()]
    return graph.concatenate(found).take(product.places)


def _permuted(values: Value, *order: int) -> Value:
    return values.apply("Transpose", perm=order)


def _by_level(spheres: StackedSpheres) -> tuple[np.ndarray, np.ndarray]:
    """Return the radii and the scales, shape ``[n_levels, n_spheres, 1]``."""
    return spheres.radii.T[..., None], spheres.nested.scales.transpose(2, 0, 1)


@forward.register
def _stacked_scores(spheres: StackedSpheres, rows: Value) -> Value:
    points = rows.reshape(*spheres.bases.shape[:2])
    radii, scales = _by_level(spheres)
    # Some runtimes fuse Transpose and MatMul into a node that they lack in float64.
    angles = polar_angles(points.apply("Einsum", spheres.bases, equation="nsi,sij->jsn"))
    scores = (angles - np.insert(radii, 0, 0, axis=0)) * scales
    return _permuted(scores, 2, 1, 0).reshape(spheres.n_outputs)


@inverse.register
def _stacked_points(spheres: StackedSpheres, scores: Value) -> Value:
    levels = _permuted(scores.reshape(len(spheres.bases), spheres.nested.n_scores), 2, 1, 0)
    z = basis_coefficients(levels, *_by_level(spheres))
    return z.apply("Einsum", spheres.bases, equation="jsn,sij->nsi").reshape(spheres.n_inputs)


@forward.register
def _number_coordinates(numbers: NumberMap, rows: Value) -> Value:
    return rows.apply("Log") if numbers.are_positive else rows


@inverse.register
def _numbers(numbers: NumberMap, values: Value) -> Value:
    return values.apply("Exp") if numbers.are_positive else values


@forward.register
def _chain_forward(chain: ChainMap, rows: Value) -> Value:
    for step in chain.steps:
        rows = forward(step, rows)
    return rows


@inverse.register
def _chain_inverse(chain: ChainMap, rows: Value) -> Value:
    for step in reversed(chain.steps):
        rows = inverse(step, rows)
    return rows
