"""What the estimators of nested spheres share: one fit, and the attributes that describe it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting.directions import Directions
from geomstats_pns.fitting.nested import fit_nested
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.scores import Spread
from geomstats_pns.fitting.span import find_span
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.manifolds import NestedSphere
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.reducer import SphereTransformer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.summary import Levels, summarize
from geomstats_pns.validation import abridged, check_integer, warn

TOL = 1e-7
MAX_ITER = 200


def warn_unconverged(dims: list[int], max_iter: int, cap_name: str) -> None:
    """Warn once about the levels, if any, whose solver ran out of iterations."""
    if dims:
        where = abridged([f"S^{dim}" for dim in dims], 8)
        warn(
            f"The subsphere of {where} did not converge in {max_iter} iterations. "
            f"Raise {cap_name} or tol.",
            ConvergenceWarning,
        )


class SpheresEstimator(SphereTransformer):
    """An estimator whose model is a sequence of nested spheres."""

    n_samples_: int
    _spheres: NestedSpheres
    _variances: np.ndarray
    _shares: np.ndarray
    _errors: np.ndarray

    @staticmethod
    def _model_attributes(
        data: Directions, spheres: NestedSpheres, spread: Spread, n_iter: int
    ) -> dict[str, Any]:
        return {
            "_spheres": spheres,
            "_variances": spread.variances,
            "_shares": spread.shares,
            "_errors": spread.errors,
            "n_samples_": data.rows.n_rows,
            "n_iter_": n_iter,
        }

    def _fitted_spheres(self) -> NestedSpheres:
        self._fitted_map()
        return self._spheres

    def nested_sphere(self, dim: int) -> NestedSphere:
        """Return one of the fitted spheres as a geomstats manifold.

        Parameters
        ----------
        dim : int
            Its dimension: 1 is the principal circle. Its ``projection`` is the reconstruction from
            that many components.

        Returns
        -------
        sphere : NestedSphere
        """
        spheres = self._fitted_spheres()
        dim = check_integer("dim", dim, 1, spheres.n_scores)
        return NestedSphere(SubsphereMap.of(spheres, dim))


class NestedEstimator(SpheresEstimator):
    """An estimator whose model is fitted from the top down, by PNS."""

    subsphere: Any
    alpha: float
    pca_dim: Any
    tol: float
    random_state: Any
    verbose: bool
    _levels: Levels

    def _fit_spheres(
        self, data: Directions, n_scores: int, max_iter: int, cap_name: str
    ) -> dict[str, Any]:
        """Run the fit, with at least ``n_scores`` levels stored, and return what is to be kept."""
        check_integer(cap_name, max_iter, 1)
        rule = Rule(self.subsphere, data.dim, self.alpha, self.tol, max_iter, self.random_state)
        with backend.undisturbed():
            span = find_span(data, self.pca_dim, n_scores)
            fit = fit_nested(data, span, rule, _with_progress_bar if self.verbose else iter)
        warn_unconverged(fit.unconverged, max_iter, cap_name)
        levels = Levels.of(fit, span, data.dim)
        n_iter = int(levels.n_iter.max(initial=1))
        return self._model_attributes(data, fit.spheres, fit.spread, n_iter) | {"_levels": levels}

    @property
    def mean_(self) -> Array:
        """The PNS mean: the point whose scores are all zero."""
        mean = self._fitted_spheres().mean
        return backend.to_backend(self._domain.restore(mean))

    @property
    def basis_(self) -> Array:
        """Orthonormal columns: to the circle's mean, along the circle, then each axis upward."""
        return backend.to_backend(self._fitted_spheres().basis.copy())

    @property
    def radii_(self) -> Array:
        """Geodesic radius of each nested sphere in the next, from the circle up."""
        return backend.to_backend(self._fitted_spheres().radii.copy())

    @property
    def levels_(self) -> pd.DataFrame:
        """A row for each step down, from the full sphere to the circle."""
        spheres = self._fitted_spheres()
        return self._levels.frame(spheres, self._variances)

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        levels = self.levels_
        title = f"Principal nested spheres of {self.n_samples_} points on S^{self._levels.dim}"
        return summarize(title, self._shares[: self._n_scores_shown()], self._errors, levels)

    def _n_scores_shown(self) -> int:
        return self._n_features_out


def _with_progress_bar(dims: range) -> Iterable[int]:
    from tqdm.auto import tqdm

    return tqdm(dims, desc="Fitting nested spheres", unit="level")
