"""Composite principal nested spheres, for products of spheres, shapes and numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Euclidean, Sample
from geomstats_pns.core.models import record_of
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres
from geomstats_pns.learning.composite_fit import composite_errors, fit_factors
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import (
    Reducer,
    chosen_components,
    most_components,
    with_score_range,
)
from geomstats_pns.learning.report import Report, summarize
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, settings_of
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.products import side_by_side
from geomstats_pns.spaces.reading import product_of, read_sample
from geomstats_pns.validation import check_choice


class CompositePNS(Reducer):
    """PNS of points that join spheres, shapes, rotations and numbers (Pizer et al. 2013).

    Each factor gets its own nested spheres, except numbers. Positive ones become logarithms.
    The scores are weighted and joined, and PCA finds how they vary together. Every step has an
    exact inverse. Errors are distances in the product, with the same weights.

    Parameters
    ----------
    space : NFoldManifold, ProductManifold or list of spaces
        Made of ``Hypersphere``, ``PreShapeSpace``, ``SpecialOrthogonal(3)``, ``PositiveReals`` and
        ``Euclidean``, nested in any way. Points of a manifold keep its shape. For a list, each row
        joins the flattened points of the spaces.
    n_components : int or float, optional
        How many scores to keep. A share between 0 and 1 keeps the fewest that reach it. By default,
        the dimension of the space or ``n_samples - 1``, whichever is less.
    block_weights : list, optional
        What the distances in each space of the product are multiplied by, to give all one unit.
        The entry for a space that is itself a product is one number, or one for each of its own.
    subsphere : {"auto", "sequential", "bic", "small", "great"}, default="auto"
        How each level of each factor chooses its sphere, as in :class:`PNS`.
    alpha, tol, max_iter, random_state, robust
        As in :class:`PNS`.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats.geometry.hypersphere import Hypersphere
    >>> from geomstats.geometry.nfold_manifold import NFoldManifold
    >>> turns = np.linspace(0, 3, 40)[:, None] + [0, 2]
    >>> spokes = np.stack([0.6 * np.cos(turns), 0.6 * np.sin(turns), 0.8 + 0 * turns], axis=-1)
    >>> model = CompositePNS(NFoldManifold(Hypersphere(2), 2), n_components=1).fit(spokes)
    >>> model.inverse_transform(model.transform(spokes)).shape
    (40, 2, 3)
    >>> round(float(model.explained_variance_ratio_[0]), 6)
    1.0
    """

    _takes_sparse = False
    _needs = ("linear",)

    def __init__(
        self,
        space: Any,
        n_components: int | float | None = None,
        *,
        block_weights: Any = None,
        subsphere: str = "auto",
        alpha: float = 0.05,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: Any = 0,
        robust: bool = False,
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.block_weights = block_weights
        self.subsphere = subsphere
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.robust = robust

    def _read(self, X: Any, sample_weight: Any) -> Sample:
        check_choice("subsphere", self.subsphere, ("auto", "sequential", "bic", "small", "great"))
        return read_sample(X, product_of(self.space, self.block_weights), 2, sample_weight)

    def _solve(self, sample: Sample) -> Record:
        product, n_rows = sample.geometry, sample.n_rows
        most = most_components(self.n_components, min(product.dim, n_rows - 1), product.dim)
        parts, n_iter = fit_factors(sample, most, PNS(**settings_of(self)))
        factors = side_by_side(product.factors, parts)
        joined = in_blocks(lambda block, _: factors.forward(block), sample.rows, factors.n_outputs)
        product.name_slips(sample.rows, sample.weights)
        flat = Sample(Euclidean(factors.n_outputs), joined, weights=sample.weights)
        name_dominant_rows(flat, np.inf, np.zeros(factors.n_outputs))
        axes = record_of(PCA(most).fit(joined, sample_weight=sample.weights))
        record = replace(axes, geometry=product, charts=(factors,), n_iter=n_iter)
        frechet = product.mean(sample).variance
        # Rows that differ only by rounding have no variance to share out.
        frechet *= frechet > LEAST_SPREAD**2 * (factors.weights @ factors.weights)
        errors = composite_errors(record, sample, joined)
        variances = replace(axes.variances, errors=errors, frechet=frechet)
        kept = axes.linear.truncate(chosen_components(self.n_components, most, variances.shares))
        return with_score_range(replace(record, reduction=kept, variances=variances), sample)

    @property
    def mean_(self) -> Array:
        """The point whose scores are all zero."""
        record = self._record
        return backend.to_backend(record.as_points(record.linear.mean))

    @property
    def bases_(self) -> list[Array]:
        """For each factor but numbers, in the order of the space, the ``basis_`` of its PNS."""
        return [backend.to_backend(each.basis.copy()) for each in self._nested_spheres()]

    @property
    def radii_(self) -> list[Array]:
        """For each factor but numbers, in the order of the space, the ``radii_`` of its PNS."""
        return [backend.to_backend(each.radii.copy()) for each in self._nested_spheres()]

    def _nested_spheres(self) -> list[NestedSpheres]:
        factors = self._record.part(ProductMap)
        by_column = {}
        for part, span, _ in factors.spans():
            columns = factors.columns[span]
            if isinstance(part, StackedSpheres):
                _, width, n_columns = part.bases.shape
                for column, basis, radii in zip(
                    columns[::width], part.bases, part.radii, strict=True
                ):
                    by_column[column] = NestedSpheres(basis, radii, n_columns - 1)
            elif isinstance(part, ChainMap):
                first, spheres = part.steps[0], part.steps[-1]
                assert isinstance(spheres, NestedSpheres)
                by_column[columns[0]] = replace(spheres, basis=first.posed(spheres.basis.T).T)
        return [by_column[column] for column in sorted(by_column)]

    def summary(self) -> Report:
        """Describe the components, for ``print`` or as a notebook cell's value."""
        record, fits = self._record, self._nested_spheres()
        points = f" of {record.n_samples} points" if record.n_samples else ""
        title = f"Composite PNS{points} in {record.geometry.dim} dimensions"
        n_bent = sum(bool((each.radii < np.pi / 2).any()) for each in fits)
        note = (
            f"Of {len(fits)} curved factors, {n_bent} have a small sphere. Errors join the "
            "factors' distances, each times its block weight."
        )
        components = summarize(title, record, self.n_components_, unit="the weighted unit")
        return Report(title, [note, *components.parts])
