"""PNS under the names and conventions of scikit-pns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from geomstats.geometry.manifold import Manifold
from sklearn.pipeline import Pipeline

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import in_blocks
from geomstats_pns.core.geometry import Sample
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64
from geomstats_pns.geometry.frames import SubsphereMap, axes_and_radii
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.learning.pns import Nested
from geomstats_pns.learning.reducer import Reducer, most_on_sphere
from geomstats_pns.learning.report import Report, summarize_pns
from geomstats_pns.learning.spheres_fit import MAX_ITER, TOL, fit_pns, keep_scores
from geomstats_pns.outliers.dominant import name_dominant_rows
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.validation import check_integer

MAX_WIDTH = 4096
"""The paper's frames take time cubic in the width."""

_PAPER_AXES: WeakKeyDictionary[NestedSpheres, list[np.ndarray]] = WeakKeyDictionary()


class PaperFrames(Nested):
    """Nested spheres with every level, each also in the frame that the paper gives it."""

    _needs: tuple[str, ...] = ("embedding",)

    def __init__(
        self,
        n_components: int | float | str | None = None,
        tol: float = TOL,
        maxiter: int | None = None,
        *,
        space: Any = None,
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        pca_dim: int | str | None = "auto",
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.maxiter = maxiter
        self.space = space
        self.subsphere = subsphere
        self.alpha = alpha
        self.pca_dim = pca_dim
        self.random_state = random_state
        self.verbose = verbose

    def _read(self, X: Any, sample_weight: Any) -> Sample:
        if isinstance(self.n_components, Manifold | Adapter | Pipeline):
            raise TypeError(
                f"The first argument is a count. Write {type(self).__name__}(space=...)."
            )
        return super()._read(X, sample_weight)

    def _fit_all_levels(self, sample: Sample) -> Record:
        if (width := sample.unit.width) > MAX_WIDTH:
            raise ValueError(
                f"{type(self).__name__} keeps a frame for every level, and takes at most "
                f"{MAX_WIDTH} columns; X has {width}. Use PNS, which has no such limit."
            )
        max_iter = MAX_ITER if self.maxiter is None else self.maxiter
        record = fit_pns(sample, sample.unit.dim, self, max_iter, "maxiter")
        name_dominant_rows(sample, record.variances.frechet)
        return record

    @property
    def v_(self) -> list[Array]:
        """The axis of each level from the top down, each in its own level's frame."""
        axes = _paper_axes(self._record.nested_spheres)[: self._n_levels]
        return [backend.to_backend(axis.copy()) for axis in axes]

    @property
    def r_(self) -> Array:
        """The radius of each level from the top down. The mean on the circle has radius 0."""
        radii = np.append(self._record.nested_spheres.up_to_the_top().radii[::-1], 0.0)
        return backend.to_backend(radii[: self._n_levels])

    @property
    def embedding_(self) -> Array:
        """The coordinates of the training rows."""
        embedding = self._record.embedding
        return embedding if backend.is_dask(embedding) else backend.to_backend(embedding)

    @property
    def _n_levels(self) -> int:
        return self._record.nested_spheres.n_inputs - 1

    def __dir__(self) -> list[str]:
        # A notebook evaluates all that is listed, and v_ takes time cubic in the width.
        return [name for name in object.__dir__(self) if name != "v_" and hasattr(self, name)]


class IntrinsicPNS(PaperFrames, Reducer):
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
    space, subsphere, alpha, pca_dim, random_state, verbose
        As in :class:`PNS`.

    Examples
    --------
    >>> from geomstats_pns.util import circular_data
    >>> pns = IntrinsicPNS(1).fit(circular_data(random_state=0))
    >>> tuple(pns.embedding_.shape), [round(float(radius), 1) for radius in pns.r_]
    ((100, 2), [0.5, 0.0])
    """

    def _solve(self, sample: Sample) -> Record:
        sample = sample.on_sphere("IntrinsicPNS")
        most = most_on_sphere(self.n_components, sample.unit, sample.unit.dim)
        record = _with_embedding(self._fit_all_levels(sample), sample)
        return keep_scores(record, self.n_components, most)


class ExtrinsicPNS(PaperFrames):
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
    space, subsphere, alpha, pca_dim, random_state, verbose
        As in :class:`PNS`.

    Examples
    --------
    >>> from geomstats_pns.util import circular_data
    >>> on_circle = ExtrinsicPNS(2).fit_transform(circular_data(random_state=0))
    >>> tuple(on_circle.shape), round(float((on_circle[0] ** 2).sum()), 6)
    ((100, 2), 1.0)
    """

    def __init__(
        self,
        n_components: int = 2,
        tol: float = TOL,
        maxiter: int | None = None,
        *,
        space: Any = None,
        subsphere: str | Sequence[str] = "auto",
        alpha: float = 0.05,
        pca_dim: int | str | None = "auto",
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        options: dict[str, Any] = {"subsphere": subsphere, "alpha": alpha, "pca_dim": pca_dim}
        super().__init__(
            n_components,
            tol,
            maxiter,
            space=space,
            random_state=random_state,
            verbose=verbose,
            **options,
        )

    def _solve(self, sample: Sample) -> Record:
        sample = sample.on_sphere("ExtrinsicPNS")
        count = check_integer("n_components", self.n_components, 1, sample.unit.dim + 1)
        record = self._fit_all_levels(sample)
        subsphere = SubsphereMap.in_paper_frame(record.nested_spheres, count - 1)
        return _with_embedding(replace(record, reduction=subsphere), sample)

    def inverse_transform(self, X: Any) -> Array:
        """Return unit vectors of the nested sphere as points of the original one."""
        return self._invert(X, are_directions=True)

    to_hypersphere = inverse_transform

    def summary(self) -> Report:
        """Describe the components and the levels, for ``print`` or as a notebook cell's value."""
        return summarize_pns(self._record, max(self._record.n_outputs - 1, 1))

    @property
    def _n_levels(self) -> int:
        return self._record.nested_spheres.n_inputs - self._record.n_outputs


def _with_embedding(record: Record, sample: Sample) -> Record:
    """Add the float64 coordinates of the training rows, on the host or lazily."""
    is_lazy = backend.is_dask(sample.rows)
    rows = sample.rows.astype(np.float64) if is_lazy else as_float64(sample.rows)
    embedding = in_blocks(record.checked_forward, rows, record.n_outputs)
    return replace(record, embedding=embedding if is_lazy else backend.to_host(embedding))


def _paper_axes(spheres: NestedSpheres) -> list[np.ndarray]:
    """Return the axes in the paper's frames, which are worked out once for each fit."""
    if spheres not in _PAPER_AXES:
        _PAPER_AXES[spheres] = axes_and_radii(spheres.up_to_the_top())[0]
    return _PAPER_AXES[spheres]
