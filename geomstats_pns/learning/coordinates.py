"""PNS under the names and conventions of scikit-pns."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.fitting.directions import Directions, as_float64
from geomstats_pns.geometry.frames import SubsphereMap, axes_and_radii
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.learning.domain import Domain, read_sample
from geomstats_pns.learning.nested import MAX_ITER, TOL, NestedEstimator
from geomstats_pns.learning.reducer import SphereReducer, chosen_components
from geomstats_pns.validation import check_directions, check_integer

MAX_WIDTH = 4096
"""The paper's frames take time cubic in the width."""


class _PaperEstimator(NestedEstimator):
    """Keeps every level, and describes them in the paper's frames."""

    maxiter: int | None
    _embedding: Array

    def __init__(
        self,
        n_components: Any,
        tol: float,
        maxiter: int | None,
        subsphere: str | Sequence[str],
        alpha: float,
        pca_dim: int | str | None,
        random_state: Any,
        verbose: bool,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.maxiter = maxiter
        self.subsphere = subsphere
        self.alpha = alpha
        self.pca_dim = pca_dim
        self.random_state = random_state
        self.verbose = verbose

    def _fit_all_levels(self, data: Directions) -> dict[str, Any]:
        if data.width > MAX_WIDTH:
            raise ValueError(
                f"{type(self).__name__} keeps a frame for every level, and takes at most "
                f"{MAX_WIDTH} columns; X has {data.width}. Use PNS, which has no such limit."
            )
        max_iter = MAX_ITER if self.maxiter is None else self.maxiter
        return self._fit_spheres(data, data.dim, max_iter, "maxiter") | {"_cache": {}}

    def _n_levels(self) -> int:
        return self._fitted_spheres().n_scores

    def _paper_levels(self) -> tuple[list[np.ndarray], np.ndarray]:
        spheres, cache = self._fitted_spheres(), vars(self)["_cache"]
        if not cache:
            cache["axes"], cache["radii"] = axes_and_radii(spheres)
        return cache["axes"][: self._n_levels()], cache["radii"][: self._n_levels()]

    @property
    def v_(self) -> list[Array]:
        """The axis of each level from the top down, each in its own level's frame."""
        return [backend.to_backend(axis.copy()) for axis in self._paper_levels()[0]]

    @property
    def r_(self) -> Array:
        """The radius of each level from the top down. The mean on the circle has radius 0."""
        return backend.to_backend(self._paper_levels()[1].copy())

    @property
    def embedding_(self) -> Array:
        """The coordinates of the training rows."""
        self._fitted_map()
        embedding = self._embedding
        return embedding if backend.is_dask(embedding) else backend.to_backend(embedding)


def _embed(X: Any, domain: Domain, frozen_map: FrozenMap) -> Array:
    """Return the float64 coordinates of the training rows, on the host or lazily."""
    rows = domain.read(X)

    def on_block(block: Array, first_row: int) -> Array:
        return frozen_map.forward(domain.check(block, first_row))

    if backend.is_dask(rows):
        return in_blocks(on_block, rows.astype(np.float64), frozen_map.n_outputs)
    return backend.to_host(in_blocks(on_block, as_float64(rows), frozen_map.n_outputs))


class IntrinsicPNS(_PaperEstimator, SphereReducer):
    """:class:`PNS` with the signature and attributes of its namesake in scikit-pns.

    Its scores are those of :class:`PNS`. ``embedding_`` keeps all of them for the training rows,
    whatever ``n_components`` is, and ``v_`` and ``r_`` end with the mean on the circle.

    Parameters
    ----------
    n_components : int, float or "intrinsic", optional
        How many scores to keep, as in :class:`PNS`.
    tol : float, default=1e-7
        Accuracy of each axis, in radians.
    maxiter : int, optional
        Most iterations for one level; 200 by default.
    subsphere, alpha, pca_dim, random_state, verbose
        As in :class:`PNS`.

    Examples
    --------
    >>> from geomstats_pns.util import circular_data
    >>> pns = IntrinsicPNS(1).fit(circular_data(random_state=0))
    >>> tuple(pns.embedding_.shape), [round(float(radius), 1) for radius in pns.r_]
    ((100, 2), [0.5, 0.0])
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        tol: float = TOL,
        maxiter: int | None = None,
        *,
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        pca_dim: int | str | None = "auto",
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components, tol, maxiter, subsphere, alpha, pca_dim, random_state, verbose
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the nested spheres to points in rows. ``y`` is ignored."""
        domain, data = read_sample(X, None)
        most = self._most_components(data, data.dim)
        fitted = self._fit_all_levels(data)
        spheres = fitted["_spheres"]
        count = chosen_components(self.n_components, most, fitted["_shares"])
        fitted |= {"_domain": domain, "_embedding": _embed(X, domain, spheres)}
        self._commit(X, spheres.truncate(count), n_components_=count, **fitted)
        return self


class ExtrinsicPNS(_PaperEstimator):
    """Projects points onto a nested sphere, and gives them as unit vectors of that sphere.

    ``ExtrinsicPNS(k)`` is the sphere of ``PNS(n_components=k - 1)``. Its coordinates are those that
    chaining ``proj`` and ``embed`` with ``v_`` and ``r_`` gives.

    Parameters
    ----------
    n_components : int, default=2
        Width of the unit vectors: 2 for a circle, 3 for a 2-sphere. With 1, only the mean is left.
    tol : float, default=1e-7
        Accuracy of each axis, in radians.
    maxiter : int, optional
        Most iterations for one level; 200 by default.
    subsphere, alpha, pca_dim, random_state, verbose
        As in :class:`PNS`.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats_pns.util import circular_data
    >>> on_circle = ExtrinsicPNS(2).fit_transform(circular_data(random_state=0))
    >>> on_circle.shape, bool(np.allclose(np.hypot(*on_circle.T), 1))
    ((100, 2), True)
    """

    def __init__(
        self,
        n_components: int = 2,
        tol: float = TOL,
        maxiter: int | None = None,
        *,
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        pca_dim: int | str | None = "auto",
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components, tol, maxiter, subsphere, alpha, pca_dim, random_state, verbose
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the nested spheres to points in rows. ``y`` is ignored."""
        domain, data = read_sample(X, None)
        count = check_integer("n_components", self.n_components, 1, data.width)
        fitted = self._fit_all_levels(data)
        frozen_map = SubsphereMap.in_paper_frame(fitted["_spheres"], count - 1)
        fitted |= {"_domain": domain, "_embedding": _embed(X, domain, frozen_map)}
        self._commit(X, frozen_map, n_components_=count, **fitted)
        return self

    def to_hypersphere(self, X: Any) -> Array:
        """Return unit vectors of the nested sphere as points of the original one."""
        return self.inverse_transform(X)

    def _check_coordinates(self, block: Array, first_row: int) -> Array:
        return check_directions(block, first_row)[0]

    def _n_levels(self) -> int:
        return self._map.n_inputs - self._map.n_outputs

    def _n_scores_shown(self) -> int:
        return max(self._n_features_out - 1, 1)
