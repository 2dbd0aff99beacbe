"""PNS under the names and conventions of scikit-pns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import MapTransformer, in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64
from geomstats_pns.geometry.frames import SubsphereMap, axes_and_radii
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.component_count import most_on_sphere
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.reducer import Reducer
from geomstats_pns.learning.report import Report
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pns, keep_scores
from geomstats_pns.learning.summary import summarize_pns
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.samples import read_sample
from geomstats_pns.validation import check_integer

MAX_WIDTH = 4096
"""The paper's frames take time cubic in the width."""

_PAPER_AXES: WeakKeyDictionary[NestedSpheres, list[np.ndarray]] = WeakKeyDictionary()


class IntrinsicPNS(Reducer):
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
        self.n_components = n_components
        self.tol = tol
        self.maxiter = maxiter
        self.subsphere = subsphere
        self.alpha = alpha
        self.pca_dim = pca_dim
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Fit the nested spheres to points in rows. The arguments are those of :class:`PNS`."""
        sample = read_sample(X, None, sample_weight=sample_weight)
        data = sample.on_sphere("PNS")
        most = most_on_sphere(self.n_components, data, data.dim)
        record = _with_embedding(_fit_all_levels(sample, self), sample)
        return self._commit(X, keep_scores(record, self.n_components, most))

    mean_, basis_, radii_, levels_ = PNS.mean_, PNS.basis_, PNS.radii_, PNS.levels_
    nested_sphere, summary = PNS.nested_sphere, PNS.summary

    @property
    def v_(self) -> list[Array]:
        """The axis of each level from the top down, each in its own level's frame."""
        axes = _paper_axes(self._record.nested_spheres)[: self._n_levels]
        return [backend.to_backend(axis.copy()) for axis in axes]

    @property
    def r_(self) -> Array:
        """The radius of each level from the top down. The mean on the circle has radius 0."""
        radii = np.append(self._record.nested_spheres.radii[::-1], 0.0)
        return backend.to_backend(radii[: self._n_levels])

    @property
    def embedding_(self) -> Array:
        """The coordinates of the training rows."""
        embedding = self._record.embedding
        return embedding if backend.is_dask(embedding) else backend.to_backend(embedding)

    @property
    def _n_levels(self) -> int:
        return self._record.nested_spheres.n_scores

    def __dir__(self) -> list[str]:
        # A notebook evaluates all that is listed, and v_ takes time cubic in the width.
        return [name for name in object.__dir__(self) if name != "v_" and hasattr(self, name)]


class ExtrinsicPNS(MapTransformer):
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
    >>> from geomstats_pns.util import circular_data
    >>> on_circle = ExtrinsicPNS(2).fit_transform(circular_data(random_state=0))
    >>> tuple(on_circle.shape), round(float((on_circle[0] ** 2).sum()), 6)
    ((100, 2), 1.0)
    """

    _takes_sparse = True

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
        self.n_components = n_components
        self.tol = tol
        self.maxiter = maxiter
        self.subsphere = subsphere
        self.alpha = alpha
        self.pca_dim = pca_dim
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Fit the nested spheres to points in rows. The arguments are those of :class:`PNS`."""
        sample = read_sample(X, None, sample_weight=sample_weight)
        count = check_integer("n_components", self.n_components, 1, sample.geometry.width)
        record = _fit_all_levels(sample, self)
        record = record.ending_with(SubsphereMap.in_paper_frame(record.nested_spheres, count - 1))
        return self._commit(X, _with_embedding(record, sample))

    def inverse_transform(self, X: Any) -> Array:
        """Return unit vectors of the nested sphere as points of the original one."""
        return self._invert(X, are_directions=True)

    to_hypersphere = inverse_transform

    # Its coordinates are no scores, so it is no Reducer, and takes only what applies.
    reconstruction_error, score, space_ = PNS.reconstruction_error, PNS.score, PNS.space_
    n_components_, n_samples_, n_iter_ = PNS.n_components_, PNS.n_samples_, PNS.n_iter_
    mean_, basis_, radii_, levels_ = PNS.mean_, PNS.basis_, PNS.radii_, PNS.levels_
    v_, r_, embedding_ = IntrinsicPNS.v_, IntrinsicPNS.r_, IntrinsicPNS.embedding_
    nested_sphere, __dir__ = PNS.nested_sphere, IntrinsicPNS.__dir__

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        return summarize_pns(self._record, max(self._record.n_outputs - 1, 1))

    @property
    def _n_levels(self) -> int:
        return self._record.geometry.width - self._record.n_outputs


def _fit_all_levels(sample: Sample, model: IntrinsicPNS | ExtrinsicPNS) -> Record:
    if (width := sample.geometry.width) > MAX_WIDTH:
        raise ValueError(
            f"{type(model).__name__} keeps a frame for every level, and takes at most "
            f"{MAX_WIDTH} columns; X has {width}. Use PNS, which has no such limit."
        )
    max_iter = MAX_ITER if model.maxiter is None else model.maxiter
    record = fit_pns(sample, width - 1, model, max_iter, "maxiter")
    name_dominant_rows(sample, record.variances.frechet)
    return record


def _with_embedding(record: Record, sample: Sample) -> Record:
    """Add the float64 coordinates of the training rows, on the host or lazily."""
    is_lazy = backend.is_dask(sample.rows)
    rows = sample.rows.astype(np.float64) if is_lazy else as_float64(sample.rows)
    embedding = in_blocks(record.checked_forward, rows, record.n_outputs)
    return replace(record, embedding=embedding if is_lazy else backend.to_host(embedding))


def _paper_axes(spheres: NestedSpheres) -> list[np.ndarray]:
    """Return the axes in the paper's frames, which are worked out once for each fit."""
    if spheres not in _PAPER_AXES:
        _PAPER_AXES[spheres] = axes_and_radii(spheres)[0]
    return _PAPER_AXES[spheres]
