"""Torus PCA: principal nested spheres of angles."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.scores import N_ERRORS
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.torus import TorusMap, TorusSpheres, torus_dist
from geomstats_pns.learning.nested import MAX_ITER, TOL
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import Reconstructor, Sampler
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.summary import Levels, summarize
from geomstats_pns.spaces.torus import AngleTransformer
from geomstats_pns.spaces.torus_charts import column_centers
from geomstats_pns.validation import check_integer, is_integer


class TorusPCA(AngleTransformer, Reconstructor, Sampler):
    """Torus PCA (Eltzner, Huckemann and Mardia 2018): angles in, angles out.

    This is :class:`TorusToSphere` followed by :class:`PNS`, with errors measured on the torus.
    Reconstructions come in the unit and range of the data. Scores and errors are in radians.

    Parameters
    ----------
    n_components : int or float, optional
        How many scores to keep, as in :class:`PNS`. Centring and order are chosen for this many,
        or for one if it is not an integer below the number of angles.
    unit, range_start, center, order
        As in :class:`TorusToSphere`.
    subsphere, alpha, tol, max_iter, random_state
        As in :class:`PNS`.

    Attributes
    ----------
    center_, order_ : str
        The variant chosen.
    variance_ : float
        Mean squared distance on the torus from the training rows to their Fréchet mean.
    n_components_, n_iter_ : int
        As in :class:`PNS`.

    Examples
    --------
    >>> import numpy as np
    >>> turn = np.linspace(-60, 60, 50)
    >>> angles = np.column_stack([turn, 180 + turn / 2]) % 360
    >>> model = TorusPCA(1, unit="degrees").fit(angles)
    >>> model.transform(angles).shape, bool(model.residual_variance_ratio_[0] < 0.001)
    ((50, 1), True)
    """

    _map: TorusSpheres
    _spheres: NestedSpheres
    _levels: Levels
    _errors: np.ndarray
    center_: str
    order_: str
    variance_: float
    n_samples_: int

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        unit: str | None = None,
        range_start: float | None = None,
        center: str = "auto",
        order: str = "auto",
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.unit = unit
        self.range_start = range_start
        self.center = center
        self.order = order
        self.subsphere = subsphere
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the map to the sphere, and fit nested spheres there.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_angles]
            Angles in any range.
        y : None
            Ignored.

        Returns
        -------
        self : TorusPCA
        """
        angles = self._read_sample(X, min_rows=2)
        dim, count = angles.shape[1], self.n_components
        count = check_integer("n_components", count, 1, dim) if is_integer(count) else 1
        names = ("subsphere", "alpha", "tol", "max_iter", "random_state")
        options = {name: getattr(self, name) for name in names}
        new_rule = partial(Rule, dim=dim, **options)
        torus, chosen = self._choose_map(angles, count if count < dim else 1, new_rule)
        points = in_blocks(lambda block, _: torus.forward(block), angles, dim + 1)
        pns = PNS(n_components=self.n_components, **options).fit(points)
        kept = ("_spheres", "_variances", "_shares", "_levels", "n_samples_", "n_iter_")
        self._commit(
            X,
            TorusSpheres(torus, pns._spheres.truncate(pns.n_components_)),
            n_components_=pns.n_components_,
            variance_=float(column_centers(angles, torus.period, "mean")[1].sum()),
            _errors=_training_errors(angles, points, torus, pns._spheres, pns.n_components_),
            **{name: getattr(pns, name) for name in kept},
            **chosen,
        )
        return self

    @property
    def mean_(self) -> Array:
        """The angles whose scores are all zero."""
        return backend.to_backend(self._fitted_map().inverse(np.zeros(self._n_features_out)))

    @property
    def residual_variance_ratio_(self) -> Array:
        """Share of ``variance_`` that 1, 2, ... components leave, for up to ten of those kept."""
        self._fitted_map()
        return backend.to_backend(self._errors**2 / max(self.variance_, np.finfo(float).eps))

    @property
    def levels_(self) -> pd.DataFrame:
        """A row for each step down, from the full sphere to the circle."""
        self._fitted_map()
        return self._levels.frame(self._spheres, self._variances)

    def reconstruction_error(self, X: Any) -> Array:
        """Return the distance on the torus, in radians, from each row to its reconstruction."""
        self._fitted_map()
        return self._apply(self._map.errors, X, None)

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        left = ", ".join(f"{share:.1%}" for share in self.residual_variance_ratio_.tolist())
        title = f"Torus PCA of {self.n_samples_} rows of {self._map.n_inputs} angles"
        note = (
            f'With center="{self.center_}" and order="{self.order_}". Errors are measured on the '
            f"torus. Share of its variance left after each component: {left}."
        )
        report = summarize(title, self._shares[: self._n_features_out], self._errors, self.levels_)
        return Report(title, [note, *report.parts])


def _training_errors(
    angles: Array, points: Array, torus: TorusMap, spheres: NestedSpheres, n_components: int
) -> np.ndarray:
    """Return the root mean squared error on the torus with 1, 2, ... components."""
    models = [spheres.truncate(count + 1) for count in range(min(n_components, N_ERRORS))]

    def squared_errors(block: Array, first_row: int) -> Array:
        given, scores = angles[first_row : first_row + len(block)], models[-1].forward(block)
        found = (torus.inverse(each.inverse(scores[:, : each.n_scores])) for each in models)
        errors = [torus_dist(given, each, torus.period) ** 2 for each in found]
        return backend.namespace(block).stack(errors, -1)

    return np.sqrt(backend.to_host(in_blocks(squared_errors, points, len(models)).mean(0)))
