"""Maps that are made of others: side by side in one flat row, or one after another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import graph
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.maps import (
    Map,
    backward_through,
    checked_through,
    do_join,
    forward_through,
)
from geomstats_pns.geometry.nested import NestedSpheres


@dataclass(frozen=True, eq=False)
class ProductMap(Map):
    """Gives each of ``parts`` its own columns, joins what they return, and weights it.

    Attributes
    ----------
    parts : tuple of maps
    columns : array of int, shape=[n_inputs]
        The columns of the first part, then those of the second, and so on.
    places : array of int, shape=[n_inputs]
        Where each column stands in ``columns``.
    weights : array, shape=[n_outputs]
    order, back : array of int, shape=[n_outputs], optional
        The order in which the joined coordinates are returned, and the one that undoes it.
    """

    parts: tuple[Map, ...]
    columns: Array
    places: Array
    weights: Array
    order: Array | None = None
    back: Array | None = None

    @property
    def widths(self) -> tuple[int, int]:
        """The width of a row, and the number of coordinates of all the parts."""
        return self.columns.shape[0], self.weights.shape[0]

    def spans(self) -> list[tuple[Map, slice, slice]]:
        """Return each part, with its stretch of ``columns`` and its stretch of the outputs."""
        spans, first_in, first_out = [], 0, 0
        for part in self.parts:
            end_in, end_out = first_in + part.n_inputs, first_out + part.n_outputs
            spans.append((part, slice(first_in, end_in), slice(first_out, end_out)))
            first_in, first_out = end_in, end_out
        return spans

    def forward(self, rows: Array, /) -> Array:
        """Return the weighted coordinates."""
        return self._joined([part.forward(given) for part, given in self._split(rows)])

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Refuse a row at which any part has no value."""
        return self._joined([part.checked_forward(x, first_row) for part, x in self._split(rows)])

    def _split(self, rows: Array) -> Iterator[tuple[Map, Array]]:
        return ((part, rows[..., self.columns[span]]) for part, span, _ in self.spans())

    def _joined(self, found: list[Array]) -> Array:
        joined = backend.namespace(found[0]).concatenate(found, -1)
        joined = joined * backend.like(self.weights, joined)
        return joined if self.order is None else joined[..., self.order]

    def inverse(self, coordinates: Array, /) -> Array:
        """Return the rows that have these weighted coordinates."""
        coordinates = coordinates if self.back is None else coordinates[..., self.back]
        plain = coordinates / backend.like(self.weights, coordinates)
        found = [part.inverse(plain[..., span]) for part, _, span in self.spans()]
        return backend.namespace(plain).concatenate(found, -1)[..., self.places]

    def is_valid(self) -> bool:
        """Tell whether the parts share out the columns, and each shuffle is undone."""
        _, inputs, outputs = self.spans()[-1]
        is_whole = (inputs.stop, outputs.stop) == self.widths and self.weights.min() > 0
        if self.order is not None and not counts_up(self.order[self.back], self.n_outputs):
            return False
        return is_whole and counts_up(self.columns[self.places], self.n_inputs)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        found = [part.onnx_forward(rows.take(self.columns[span])) for part, span, _ in self.spans()]
        joined = graph.concatenate(found) * self.weights
        return joined if self.order is None else joined.take(self.order)

    def onnx_inverse(self, scores: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        scores = scores if self.back is None else scores.take(self.back)
        plain = scores * (1 / self.weights)
        found = [part.onnx_inverse(plain[:, span]) for part, _, span in self.spans()]
        return graph.concatenate(found).take(self.places)


@dataclass(frozen=True, eq=False)
class StackedSpheres(Map):
    """The nested spheres of many spheres of one size, with all their scores.

    Attributes
    ----------
    bases : array, shape=[n_spheres, width, q + 1]
    radii : array, shape=[n_spheres, q - 1]
        For each sphere, the fields of :class:`NestedSpheres`.
    """

    bases: Array
    radii: Array

    @property
    def widths(self) -> tuple[int, int]:
        """The width of all the unit vectors, and the number of all their scores."""
        n_spheres, width, n_columns = self.bases.shape
        return n_spheres * width, n_spheres * (n_columns - 1)

    @property
    def nested(self) -> NestedSpheres:
        """All the models, for work on arrays of shape ``[n_spheres, n_rows, ...]``."""
        return NestedSpheres(self.bases, self.radii[:, None], self.bases.shape[2] - 1)

    def forward(self, rows: Array, /) -> Array:
        """Return the scores of the first sphere, then those of the second, and so on."""
        z = self._by_sphere(rows) @ backend.like(self.bases, rows)
        return _in_rows(self.nested.scores_of(z), rows)

    def inverse(self, scores: Array, /) -> Array:
        """Return the joined unit vectors that have these scores."""
        z = self.nested.unit_coordinates(self._by_sphere(scores))
        return _in_rows(z @ backend.like(self.bases, scores).mT, scores)

    def _by_sphere(self, rows: Array) -> Array:
        """Return shape ``[n_spheres, n_rows, width]``, so that each basis meets all its rows."""
        n_spheres = self.bases.shape[0]
        return rows.reshape((-1, n_spheres, rows.shape[-1] // n_spheres)).swapaxes(0, 1)

    def is_valid(self) -> bool:
        """Tell whether each sphere's model is."""
        models = zip(self.bases, self.radii, strict=True)
        return all(NestedSpheres(basis, radii, 1).is_valid() for basis, radii in models)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        points = rows.reshape(*self.bases.shape[:2])
        radii, scales = self._by_level()
        # Some runtimes fuse Transpose and MatMul into a node that they lack in float64.
        angles = graph.polar_angles(points.apply("Einsum", self.bases, equation="nsi,sij->jsn"))
        scores = (angles - np.insert(radii, 0, 0, axis=0)) * scales
        return scores.apply("Transpose", perm=[2, 1, 0]).reshape(self.n_outputs)

    def onnx_inverse(self, scores: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        levels = scores.reshape(len(self.bases), self.nested.n_scores).apply(
            "Transpose", perm=[2, 1, 0]
        )
        z = graph.basis_coefficients(levels, *self._by_level())
        return z.apply("Einsum", self.bases, equation="jsn,sij->nsi").reshape(self.n_inputs)

    def _by_level(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the radii and the scales, shape ``[n_levels, n_spheres, 1]``."""
        return self.radii.T[..., None], self.nested.scales.transpose(2, 0, 1)


def _in_rows(by_sphere: Array, given: Array) -> Array:
    n_spheres, _, width = by_sphere.shape
    return by_sphere.swapaxes(0, 1).reshape((*given.shape[:-1], n_spheres * width))


@dataclass(frozen=True, eq=False)
class ChainMap(Map):
    """Several maps, one after another."""

    steps: tuple[Map, ...]

    @property
    def widths(self) -> tuple[int, int]:
        """What the first map takes, and what the last returns."""
        return self.steps[0].n_inputs, self.steps[-1].n_outputs

    def forward(self, rows: Array, /) -> Array:
        """Apply each map in turn."""
        return forward_through(self.steps, rows)

    def checked_forward(self, rows: Array, first_row: int) -> Array:
        """Refuse a row at which any map has no value."""
        return checked_through(self.steps, rows, first_row)

    def inverse(self, rows: Array, /) -> Array:
        """Undo each map, starting with the last."""
        return backward_through(self.steps, rows)

    def is_valid(self) -> bool:
        """Tell whether the maps join."""
        return do_join(self.steps)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        for step in self.steps:
            rows = step.onnx_forward(rows)
        return rows

    def onnx_inverse(self, rows: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        for step in reversed(self.steps):
            rows = step.onnx_inverse(rows)
        return rows


def counts_up(indices: np.ndarray, size: int) -> bool:
    """Tell whether these are the integers from zero to below ``size``, in order."""
    is_whole = indices.shape == (size,) and indices.dtype.kind == "i"
    return is_whole and bool((indices == np.arange(size)).all())
