"""Composite principal nested spheres, for products of spheres, shapes and numbers."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Euclidean, Sample
from geomstats_pns.core.record import Record, record_of
from geomstats_pns.fitting.rounding import LEAST_SPREAD
from geomstats_pns.geometry.linear import LinearMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.procrustes import ShapeMap
from geomstats_pns.geometry.product import ChainMap, StackedSpheres
from geomstats_pns.learning.component_count import chosen_components, most_components
from geomstats_pns.learning.composite_errors import training_errors
from geomstats_pns.learning.composite_fit import fit_factors
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.score_range import with_score_range
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL
from geomstats_pns.learning.summary import summarize
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.product_spaces import product_of
from geomstats_pns.validation import check_choice, check_ids, check_weights


class CompositePNS(Reducer):
    """PNS of points that join several spheres, shapes and numbers (Pizer et al. 2013).

    Each sphere and each shape gets its own nested spheres, and positive numbers become logarithms.
    The scores are weighted and joined, and PCA finds how they vary together. Every step has an
    exact inverse. Errors are distances in the product, with the same weights.

    Parameters
    ----------
    space : NFoldManifold, ProductManifold or list of spaces
        Made of ``Hypersphere``, ``PreShapeSpace``, ``PositiveReals`` and ``Euclidean``, nested in
        any way. Points of a manifold keep its shape. For a list, each row joins the flattened
        points of the spaces.
    n_components : int or float, optional
        How many scores to keep. A share between 0 and 1 keeps the fewest that reach it. By default,
        the dimension of the space or ``n_samples - 1``, whichever is less.
    block_weights : list, optional
        What the distances in each space of the product are multiplied by, to give all one unit.
        The entry for a space that is itself a product is one number, or one for each of its own.
    subsphere : {"auto", "sequential", "bic", "small", "great"}, default="auto"
        How each level of each factor chooses its sphere, as in :class:`PNS`.
    alpha, tol, max_iter, random_state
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
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.block_weights = block_weights
        self.subsphere = subsphere
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit nested spheres to each factor, and principal axes to all their scores.

        Parameters
        ----------
        X : array-like, shape=[n_samples, *space.shape] or [n_samples, n_features]
            Points of the product. A ``PreShapeSpace`` takes raw landmarks.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale.

        Returns
        -------
        self : CompositePNS
        """
        check_choice("subsphere", self.subsphere, ("auto", "sequential", "bic", "small", "great"))
        product = product_of(self.space, self.block_weights)
        rows = product.read(X, min_rows=2)
        check_ids(X, sample_weight=sample_weight)
        weights = check_weights(sample_weight, rows.shape[0], min_rows=2)
        sample = replace(product.sample(rows), weights=weights)
        n_rows = sample.n_rows
        most = most_components(self.n_components, min(product.dim, n_rows - 1), product.dim)
        names = ("subsphere", "alpha", "tol", "max_iter", "random_state")
        settings = PNS(**{name: getattr(self, name) for name in names})
        factors, n_iter = fit_factors(sample, most, settings, float(backend.finfo(rows).eps))

        joined = in_blocks(lambda block, _: factors.forward(block), sample.rows, factors.n_outputs)
        flat = Sample(Euclidean(factors.n_outputs), joined, weights=weights)
        name_dominant_rows(flat, np.inf, np.zeros(factors.n_outputs))
        axes = record_of(PCA(most).fit(joined, sample_weight=sample.weights))
        linear, frechet = axes.linear, product.mean(sample).variance
        # Rows that differ only by rounding have no variance to share out.
        frechet *= frechet > LEAST_SPREAD**2 * (factors.weights @ factors.weights)
        record = Record(
            product, (factors, linear), n_samples=n_rows, n_iter=n_iter, variances=axes.variances
        )
        errors = training_errors(record, sample, joined)
        variances = replace(axes.variances, errors=errors, frechet=frechet)
        count = chosen_components(self.n_components, most, variances.shares)
        kept = LinearMap(linear.mean, linear.components[:count], linear.gains[:count])
        record = replace(record, variances=variances).ending_with(kept)
        return self._commit(X, with_score_range(record, sample.rows, weights))

    @property
    def mean_(self) -> Array:
        """The point whose scores are all zero."""
        record = self._record
        return backend.to_backend(record.as_points(record.linear.mean))

    @property
    def bases_(self) -> list[Array]:
        """For each sphere and shape, in the order of the space, the ``basis_`` of its PNS."""
        return [backend.to_backend(each.basis.copy()) for each in self._nested_spheres()]

    @property
    def radii_(self) -> list[Array]:
        """For each sphere and shape, in the order of the space, the ``radii_`` of its PNS."""
        return [backend.to_backend(each.radii.copy()) for each in self._nested_spheres()]

    def _nested_spheres(self) -> list[NestedSpheres]:
        factors: Any = self._record.maps[0]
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
                spheres: Any = part.steps[-1]
                if isinstance(first := part.steps[0], ShapeMap):
                    spheres = replace(spheres, basis=first.posed(spheres.basis.T).T)
                by_column[columns[0]] = spheres
        return [by_column[column] for column in sorted(by_column)]

    def summary(self) -> Report:
        """Describe the components, for ``print`` or as a notebook cell's value."""
        record, fits = self._record, self._nested_spheres()
        points = f" of {record.n_samples} points" if record.n_samples else ""
        title = f"Composite PNS{points} in {record.geometry.dim} dimensions"
        n_bent = sum(bool((each.radii < np.pi / 2).any()) for each in fits)
        note = (
            f"Of {len(fits)} spheres and shapes, {n_bent} have a small sphere. Errors join the "
            "factors' distances, each times its block weight."
        )
        components = summarize(title, record, self.n_components_, unit="the weighted unit")
        return Report(title, [note, *components.parts])
