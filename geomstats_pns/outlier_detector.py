"""Outlier detection on curved data."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.base import Estimator, in_blocks
from geomstats_pns.core.record import Record
from geomstats_pns.fitting.directions import as_float64
from geomstats_pns.geometry.maps import checked_through
from geomstats_pns.learning.report import Report
from geomstats_pns.outliers.inliers import Study
from geomstats_pns.outliers.screen import Screen
from geomstats_pns.spaces.reading import read_sample
from geomstats_pns.validation import check_directions, check_integer, check_real

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_ROWS, _MOST_LISTED = 10, 20
_N_FOLDS = 10


class OutlierDetector(OutlierMixin, Estimator):
    """Finds the rows that do not fit in with the others, among its training rows or new ones.

    It sets gross outliers aside as ``robust=True`` does, and fits a few components to the rest.
    A row is an outlier if it lies unusually far along those components, or off them. The limit
    comes from held-out rows.

    Parameters
    ----------
    space : manifold or adapter, optional
        Where the data lie, as in :func:`compare`. Without it, rows are read as directions.
    n_components : int, optional
        The dimension of the model. By default five, or fewer on under 60 rows.
    alpha : float, default=0.01
        The share of ordinary new rows that it may flag.

    Examples
    --------
    >>> import numpy as np
    >>> from geomstats_pns.util import make_nested_spheres
    >>> points = make_nested_spheres(60, radii=[0.7, 1.2], noise=0.02, random_state=0)
    >>> points[7] *= -1
    >>> np.flatnonzero(OutlierDetector().fit_predict(points) == -1)
    array([7])
    """

    _takes_sparse = True
    _needs = ("embedding", "reduction")

    def __init__(
        self, space: Any = None, n_components: int | None = None, *, alpha: float = 0.01
    ) -> None:
        self.space = space
        self.n_components = n_components
        self.alpha = alpha

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what ordinary rows are like.

        Parameters
        ----------
        X : array-like, shape=[n_samples, ...]
            Ten or more points of the space, of which up to 15% may be outliers.
        y : None
            Ignored.

        Returns
        -------
        self : OutlierDetector
        """
        alpha = check_real("alpha", self.alpha, 0, 1)
        sample = read_sample(X, self.space, _FEWEST_ROWS)
        study = Study.of(sample)
        n_axes, is_inlier = self._n_axes(study, sample.geometry.dim), study.inliers()
        is_fitted = is_inlier[study.drawn]
        screen = study.screen(is_fitted, n_axes)
        distances = study.distances(screen)
        # The rows that were not drawn are held out already.
        scores = distances.max(1)
        scores[study.drawn[is_fitted]] = held_out_scores(study, is_fitted, n_axes)
        # Tied rows share a score, so a limit that fell on it could flag them all.
        margin = study.resolution / float(screen.score_spreads.min())
        limit = upper_limit(scores[is_inlier], alpha) + margin
        screen = replace(study.for_all_rows(screen), limit=limit, alpha=alpha)
        geometry, point = sample.geometry, study.base_point
        charts = sample.charts if point is None else (geometry.log_map(point),)
        record = Record(geometry, charts, screen, n_samples=len(scores), embedding=distances)
        return self._commit(X, record)

    def _n_axes(self, study: Study, dim: int) -> int:
        if self.n_components is None:
            return study.n_axes
        count, n_rows = check_integer("n_components", self.n_components, 1, dim), len(study.points)
        if count >= n_rows // 3:
            raise ValueError(
                f"n_components={count} is too many for the {n_rows} rows that the detector learns "
                f"from. Set it to {n_rows // 3 - 1} or less."
            )
        # A curved model needs one axis more than it has dimensions.
        return count + (study.base_point is None)

    def score_samples(self, X: Any) -> Array:
        """Return how ordinary each row is: about 0 for a typical one, and far below for an outlier.

        It is minus the greater of the row's two distances, along the components and off them. Each
        counts from the median of the training rows, in steps of the way to their 80th percentile.
        The result is a NumPy array, or a lazy one for a Dask array.
        """
        record, rows = self._record, self._read_new(X)
        rows = backend.to_host(rows) if backend.is_tensor(rows) else rows
        return in_blocks(lambda block, first: _scores(record, block, first), rows, None)

    def decision_function(self, X: Any) -> Array:
        """Return :meth:`score_samples` less ``offset_``, which is negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Return -1 for each outlier, and 1 for each other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @property
    def offset_(self) -> float:
        """The score below which a row is an outlier."""
        return -self._record.part(Screen).limit

    def summary(self) -> Report:
        """List the outliers among the training rows, to print or to show in a notebook."""
        record, limit = self._record, -self.offset_
        distances, alpha = np.asarray(record.embedding), record.part(Screen).alpha
        greater = distances.max(1)
        flagged = np.argsort(-greater, kind="stable")[: (greater > limit).sum()]
        listed = flagged[:_MOST_LISTED]
        along, off = distances[listed].T
        table = pd.DataFrame(
            {
                "row": listed,
                "distance": [f"{each:.1f}" for each in greater[listed]],
                "mainly": np.where(along > off, "along the components", "off the components"),
            }
        )
        meaning = (
            f"A typical row has a distance near 0, and the limit is {limit:.1f}. Up to "
            f"{100 * alpha:g}% of ordinary rows pass it by chance, so look at a row before you "
            "drop it. Rows count from 0."
        )
        if len(flagged) > len(listed):
            meaning += f" These are the farthest {len(listed)}; predict gives all."
        title = f"Outliers: {len(flagged)} of {record.n_samples} rows"
        return Report(title, [table, meaning] if len(listed) else [meaning])

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each training row's distance beside the limit, and number the farthest outliers."""
        from geomstats_pns.plotting.findings import draw_outliers

        return draw_outliers(np.asarray(self._record.embedding).max(1), -self.offset_, ax)


def _scores(record: Record, block: Array, first_row: int) -> np.ndarray:
    points = as_float64(record.geometry.check(block, first_row, record.feature_names))
    points, screen = checked_through(record.charts, points, first_row), record.part(Screen)
    if screen.is_curved:
        points, squares = check_directions(points)
        points = backend.scale_rows(points, squares**-0.5)
    return -backend.to_host(screen.forward(points)).max(1)


def held_out_scores(study: Study, is_kept: np.ndarray, n_axes: int) -> np.ndarray:
    """Return the greater distance of each kept row, from a screen fitted without it."""
    kept = np.flatnonzero(is_kept)
    folds = np.array_split(np.random.default_rng(0).permutation(len(kept)), _N_FOLDS)
    scores = np.empty(len(kept))
    for fold in filter(len, folds):
        screen = study.screen(np.delete(kept, fold), n_axes)
        scores[fold] = screen.on_host(study.points[kept[fold]]).max(1)
    return scores


def upper_limit(scores: np.ndarray, alpha: float) -> float:
    """Return what a new score exceeds with probability ``alpha`` at most.

    It falls in each gap between the sorted scores with equal chance. Past the greatest, the tail
    is taken to fall exponentially, at the rate of the top fifth.
    """
    falling, n_beyond = np.sort(scores)[::-1], alpha * (len(scores) + 1)
    if n_beyond >= 1:
        return float(falling[min(int(n_beyond), len(scores)) - 1])
    n_top = max(len(scores) // 5, 1)
    return float(falling[0] - math.log(n_beyond) * (falling[:n_top].mean() - falling[n_top]))
