"""The frozen maps of a product of spaces, whose points are joined in one flat row."""

from dataclasses import dataclass

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry.maps import FrozenMap, backward_through, forward_through
from geomstats_pns.geometry.nested import NestedSpheres


@dataclass(frozen=True, eq=False)
class ProductMap(FrozenMap):
    """Gives each of ``parts`` its own columns, joins what they return, and weights it.

    Attributes
    ----------
    parts : tuple of maps
    columns : array of int, shape=[n_inputs]
        The columns of the first part, then those of the second, and so on.
    places : array of int, shape=[n_inputs]
        Where each column stands in ``columns``.
    weights : array, shape=[n_outputs]
    """

    parts: tuple[FrozenMap, ...]
    columns: Array
    places: Array
    weights: Array

    @property
    def n_inputs(self) -> int:
        """Width of a row."""
        return self.columns.shape[0]

    @property
    def n_outputs(self) -> int:
        """Number of coordinates of all the parts."""
        return self.weights.shape[0]

    def spans(self) -> list[tuple[FrozenMap, slice, slice]]:
        """Return each part, with its stretch of ``columns`` and its stretch of the outputs."""
        spans, first_in, first_out = [], 0, 0
        for part in self.parts:
            end_in, end_out = first_in + part.n_inputs, first_out + part.n_outputs
            spans.append((part, slice(first_in, end_in), slice(first_out, end_out)))
            first_in, first_out = end_in, end_out
        return spans

    def forward(self, rows: Array, /) -> Array:
        """Return the weighted coordinates."""
        found = [part.forward(rows[..., self.columns[span]]) for part, span, _ in self.spans()]
        return backend.namespace(rows).concatenate(found, -1) * backend.like(self.weights, rows)

    def inverse(self, coordinates: Array, /) -> Array:
        """Return the rows that have these weighted coordinates."""
        plain = coordinates / backend.like(self.weights, coordinates)
        found = [part.inverse(plain[..., span]) for part, _, span in self.spans()]
        return backend.namespace(plain).concatenate(found, -1)[..., self.places]


@dataclass(frozen=True, eq=False)
class StackedSpheres(FrozenMap):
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
    def n_inputs(self) -> int:
        """Width of all the unit vectors, joined."""
        return self.bases.shape[0] * self.bases.shape[1]

    @property
    def n_outputs(self) -> int:
        """Number of scores of all the spheres."""
        return self.bases.shape[0] * (self.bases.shape[2] - 1)

    @property
    def nested(self) -> NestedSpheres:
        """All the models, for work on arrays of shape ``[n_spheres, n_rows, ...]``."""
        return NestedSpheres(self.bases, self.radii[:, None], self.bases.shape[2] - 1)

    def forward(self, rows: Array, /) -> Array:
        """Return the scores of the first sphere, then those of the second, and so on."""
        z = self._by_sphere(rows) @ backend.like(self.bases, rows)
        return _joined(self.nested.scores_of(z), rows)

    def inverse(self, scores: Array, /) -> Array:
        """Return the joined unit vectors that have these scores."""
        z = self.nested.unit_coordinates(self._by_sphere(scores))
        return _joined(z @ backend.like(self.bases, scores).mT, scores)

    def _by_sphere(self, rows: Array) -> Array:
        """Return shape ``[n_spheres, n_rows, width]``, so that each basis meets all its rows."""
        n_spheres = self.bases.shape[0]
        return rows.reshape((-1, n_spheres, rows.shape[-1] // n_spheres)).swapaxes(0, 1)


def _joined(by_sphere: Array, given: Array) -> Array:
    n_spheres, _, width = by_sphere.shape
    return by_sphere.swapaxes(0, 1).reshape((*given.shape[:-1], n_spheres * width))


@dataclass(frozen=True, eq=False)
class NumberMap(FrozenMap):
    """Takes the logarithms of positive numbers, and leaves any other numbers as they are."""

    n_numbers: int
    are_positive: bool

    @property
    def n_inputs(self) -> int:
        """Width of a row."""
        return self.n_numbers

    @property
    def n_outputs(self) -> int:
        """Width of a row."""
        return self.n_numbers

    def forward(self, numbers: Array, /) -> Array:
        """Return the coordinates."""
        return backend.namespace(numbers).log(numbers) if self.are_positive else numbers

    def inverse(self, values: Array, /) -> Array:
        """Return the numbers."""
        return backend.namespace(values).exp(values) if self.are_positive else values


@dataclass(frozen=True, eq=False)
class ChainMap(FrozenMap):
    """Several maps, one after another."""

    steps: tuple[FrozenMap, ...]

    @property
    def n_inputs(self) -> int:
        """Width that the first map takes."""
        return self.steps[0].n_inputs

    @property
    def n_outputs(self) -> int:
        """Width that the last map returns."""
        return self.steps[-1].n_outputs

    def forward(self, rows: Array, /) -> Array:
        """Apply each map in turn."""
        return forward_through(self.steps, rows)

    def inverse(self, rows: Array, /) -> Array:
        """Undo each map, starting with the last."""
        return backward_through(self.steps, rows)
