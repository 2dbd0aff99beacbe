"""The geometry of a product of spheres, shapes and numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.fitting.mean import MAX_ITER, TOL, Mean
from geomstats_pns.geometry.tangent_frames import FrameMap
from geomstats_pns.spaces.factors import Factors, ShapeFactors
from geomstats_pns.validation import as_rows, as_samples, check_finite

# A direction with a smaller share of the largest spread is rounding, and need not be tangent.
_LEAST_SPREAD = 1e-9


@dataclass(frozen=True, eq=False)
class Product(Geometry):
    """Points of several factors, joined in a row. Their weighted distances add in squares."""

    stacks: tuple[Factors, ...]
    point_shape: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one point."""
        return self.point_shape

    @property
    def dim(self) -> int:
        """The sum of the factors' dimensions."""
        return sum(len(stack.columns) * stack.dim for stack in self.stacks)

    @property
    def has_shapes(self) -> bool:
        """Whether any factor is a shape."""
        return any(isinstance(stack, ShapeFactors) for stack in self.stacks)

    @cached_property
    def columns(self) -> np.ndarray:
        """The columns of the first stack, then those of the second, and so on."""
        return np.concatenate([stack.columns.ravel() for stack in self.stacks])

    @cached_property
    def places(self) -> np.ndarray:
        """Where each column stands in ``columns``."""
        return np.argsort(self.columns)

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return points, in their own shape or flat, as flat rows."""
        array = as_samples(X)
        if tuple(array.shape[1:]) not in (self.shape, (self.width,)):
            raise ValueError(
                f"X has shape {tuple(array.shape)}, but a point of this product has shape "
                f"{self.shape}. Stack such points along the first axis. For a list of spaces, "
                "flatten the points of each, and join them with np.hstack."
            )
        return as_rows(array.reshape((array.shape[0], self.width)), min_rows=min_rows, lazy=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are not points of every factor."""
        check_finite(block, first_row)
        for stack in self.stacks:
            stack.check(stack.points(backend.without_gradient(block)), first_row)
        return block

    def mean(self, sample: Sample, tol: float = TOL, max_iter: int = MAX_ITER) -> Mean:
        """Return the point that joins the factors' own Fréchet means."""
        means = [stack.means(stack.points(sample.rows), sample.weights) for stack in self.stacks]
        pairs = zip(self.stacks, means, strict=True)
        return Mean(
            self._joined(mean.point for mean in means),
            float(sum(stack.weights**2 @ mean.variance for stack, mean in pairs)),
            all(mean.is_unique.all() for mean in means),
            int(max(mean.n_iter.max() for mean in means)),
            all(mean.converged.all() for mean in means),
        )

    def log(self, rows: Array, base_point: np.ndarray) -> Array:
        """Return the factors' weighted logarithms, each in the columns of its factor."""
        base_point = backend.like(base_point, rows)
        return self._joined(
            stack.log(stack.points(rows), stack.points(base_point))
            * backend.like(stack.weights[:, None], rows)
            for stack in self.stacks
        )

    def exp(self, vectors: Array, base_point: np.ndarray) -> Array:
        """Return the rows that have these weighted logarithms."""
        base_point = backend.like(base_point, vectors)
        return self._joined(
            stack.exp(
                stack.points(vectors) / backend.like(stack.weights[:, None], vectors),
                stack.points(base_point),
            )
            for stack in self.stacks
        )

    def distance(self, rows_a: Array, rows_b: Array) -> Array:
        """Return the length of the factors' weighted distances."""
        found = [
            stack.distances(stack.points(rows_a), stack.points(rows_b))
            * backend.like(stack.weights, rows_a)
            for stack in self.stacks
        ]
        return backend.norms(backend.namespace(rows_a).concatenate(found, -1))

    def chart(
        self, rows: Array, base_point: np.ndarray, n_axes: int = 1
    ) -> tuple["ProductFrame", np.ndarray]:
        """Return ``n_axes`` or more tangent axes that span the rows, and the rows' coordinates."""
        logs = self.log(backend.to_host(rows), base_point)
        frame = linalg.orth(logs.T, _LEAST_SPREAD).T[: self.dim]
        if (n_missing := n_axes - len(frame)) > 0:
            # The logarithms of any other points supply the missing directions.
            steps = np.random.default_rng(0).uniform(0, 0.1, (n_missing, self.width))
            others = self.log(base_point + steps, base_point)
            frame = np.linalg.qr(np.vstack([frame, others]).T)[0].T
        return ProductFrame(self, base_point, frame), logs @ frame.T

    def _joined(self, stacked: Iterable[Array]) -> Array:
        """Return flat rows from the points of each stack."""
        parts = [each.reshape((*each.shape[:-2], -1)) for each in stacked]
        return backend.namespace(parts[0]).concatenate(parts, -1)[..., self.places]


@dataclass(frozen=True, eq=False)
class ProductFrame(FrameMap):
    """A :class:`FrameMap` whose ``space`` is a product of ours, which a file can hold."""

    space: Product

    def forward(self, rows: Array, /) -> Array:
        """Return the coordinates of flat points."""
        return self.space.log(rows, self.base_point) @ backend.like(self.frame, rows).T

    def inverse(self, coordinates: Array, /) -> Array:
        """Return the flat points that have these coordinates."""
        return self.space.exp(coordinates @ backend.like(self.frame, coordinates), self.base_point)
