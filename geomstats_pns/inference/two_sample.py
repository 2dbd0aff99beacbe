"""Whether two groups have the same mean, by permutation."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.inference import statistics
from geomstats_pns.inference.circles import pns_statistic
from geomstats_pns.inference.distances import written
from geomstats_pns.inference.permutations import (
    LEVEL,
    UNEVEN,
    null_distribution,
    p_value,
    too_few_permutations,
)
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.report import Report
from geomstats_pns.validation import (
    abridged,
    as_generator,
    check_choice,
    check_integer,
    read_labels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TANGENT_STATISTICS = {
    "goodall": statistics.goodall,
    "hotelling": statistics.hotelling,
    "james": statistics.james,
}
# With fewer rows in a group for each dimension, James's statistic is as far off as the others.
_ROWS_PER_DIMENSION = 3


def two_sample_test(
    X: Any,
    labels: Any,
    space: Any = None,
    *,
    statistic: str = "goodall",
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> "TwoSampleTest":
    """Test whether two groups differ in their mean, by shuffling their labels.

    The rows must be independent. For pairs or blocks, and for more groups, use :func:`anova`.

    Parameters
    ----------
    X : array-like, shape=[n_samples, n_features]
        The rows of both groups, as in :func:`compare`.
    labels : array-like, shape=[n_samples]
        The group of each row: any two values.
    space : manifold or adapter, optional
        Where the data lie. Without it, rows of any length are read as directions.
    statistic : {"goodall", "hotelling", "james", "pns"}, default="goodall"
        ``"goodall"`` weighs all directions alike, and works with few rows. ``"hotelling"`` weighs
        them by the pooled covariance, and ``"james"`` by each group's own. These three work in the
        tangent space at the mean of all rows. ``"pns"`` is for data along an arc: it compares
        the groups' principal circles and PNS means.
    n_resamples : int, default=9999
        How many times to shuffle. The least p-value is ``1 / (1 + n_resamples)``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the shuffles.

    Returns
    -------
    result : TwoSampleTest
        Prints as a table with a verdict, and has ``statistic``, ``pvalue`` and ``plot()``.

    Examples
    --------
    >>> from geomstats_pns.util import make_nested_spheres
    >>> points = make_nested_spheres(40, radii=[0.7], random_state=0)
    >>> two_sample_test(points, points[:, 0] > points[:, 0].mean()).pvalue
    0.0001
    """
    check_choice("statistic", statistic, (*_TANGENT_STATISTICS, "pns"))
    n_resamples, rng = check_integer("n_resamples", n_resamples, 1), as_generator(random_state)
    tangent = TangentSample.read(X, space)
    codes, names = _read_groups(labels, len(tangent.coordinates))
    if statistic == "pns":
        chosen = pns_statistic(tangent, np.bincount(codes).min())
    else:
        chosen = _TANGENT_STATISTICS[statistic](tangent.coordinates)
    labelling = (codes == codes[0]).astype(np.float64)
    observed = chosen.of(labelling[None])[0]
    null = null_distribution(chosen.of, labelling, n_resamples, chosen.n_entries, rng)

    sample, geometry, sizes = tangent.sample, tangent.sample.geometry, np.bincount(codes)
    with backend.undisturbed():
        means = [geometry.mean(geometry.weighted(sample, each)) for each in _averagers(codes)]
    variances = np.array([mean.variance for mean in means])
    between = statistics.between_squares(labelling[None], tangent.coordinates)[0]
    return TwoSampleTest(
        statistic=float(observed),
        pvalue=float(p_value(observed, null)),
        null_distribution=null,
        table=pd.DataFrame({"size": sizes, "spread": np.sqrt(variances)}, names),
        means={
            name: backend.to_backend(geometry.restore(mean.point))
            for name, mean in zip(names, means, strict=True)
        },
        distance=float(geometry.distance(means[0].point[None], means[1].point[None])[0]),
        r_squared=float(between / np.square(tangent.coordinates).sum()),
        name=chosen.name,
        notes=(
            *chosen.notes,
            *_doubts(sizes, variances, statistic, tangent.coordinates.shape[1]),
            *too_few_permutations(n_resamples),
        ),
        _tangent=tangent,
        _codes=codes,
    )


def _read_groups(labels: Any, n_rows: int) -> tuple[np.ndarray, pd.Index]:
    codes, names = pd.factorize(read_labels(labels, n_rows, "labels"), sort=True)
    if len(names) == 1:
        raise ValueError(
            f"Every row has the label {names[0]}, so there is only one group. Pass two."
        )
    if len(names) > 2:
        raise ValueError(
            f"labels name {len(names)} groups ({abridged(names, 5)}), and this test takes two. "
            "Keep the rows of two groups, or use anova."
        )
    if (sizes := np.bincount(codes)).min() < 2:
        raise ValueError(
            f"The group {names[sizes.argmin()]} has only one row. Each needs at least two rows."
        )
    return codes, pd.Index(names, name="group")


def _averagers(codes: np.ndarray) -> list[np.ndarray]:
    """Return, for each group, the weights on all rows that take its average."""
    return [(codes == code) / size for code, size in enumerate(np.bincount(codes))]


def _doubts(sizes: np.ndarray, variances: np.ndarray, statistic: str, dim: int) -> list[str]:
    """Say where the p-value may not mean what it seems to."""
    doubts, n_rows = [], int(sizes.sum())
    n_ways = math.comb(n_rows, min(sizes.min(), 10)) // (2 if sizes[0] == sizes[1] else 1)
    if n_ways < 1 / LEVEL:
        doubts.append(
            f"So few rows split in only {n_ways} ways, and no difference can reach p = {LEVEL}."
        )
    unbiased = variances * sizes / (sizes - 1)
    true, permuted = unbiased @ (1 / sizes), unbiased @ (1 / sizes[::-1])
    if true > UNEVEN * permuted or permuted > UNEVEN * true:
        effect = "small" if true > permuted else "large"
        remedy = "Groups of equal size suffer less from this."
        if statistic != "james" and sizes.min() >= _ROWS_PER_DIMENSION * dim:
            remedy = 'statistic="james" suffers less from this.'
        doubts.append(
            "The groups differ in both size and spread. As a test of their means alone, this "
            f"p-value may be too {effect}. {remedy}"
        )
    return doubts


@dataclass(frozen=True, eq=False, repr=False)
class TwoSampleTest:
    """The result of :func:`two_sample_test`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    statistic, pvalue : float
        The observed statistic, and the share of labellings that reach it.
    null_distribution : array, shape=[n_resamples]
        The statistic for each shuffle.
    table : DataFrame
        Each group's ``size``, and its ``spread``: the RMS distance from its mean.
    means : dict
        Each group's Fréchet mean, like a row of the data.
    distance : float
        The distance between those means. For places and angles, it and the spreads are in radians,
        even where they print in degrees.
    r_squared : float
        The share of the variance, in the tangent space, that lies between the groups.
    name : str
        The name of the statistic.
    notes : tuple of str
        Reasons to read this p-value with care.

    Examples
    --------
    >>> from geomstats_pns import two_sample_test, util
    >>> points = util.circular_data(random_state=0)
    >>> two_sample_test(points, ["a", "b"] * 50).table["size"].to_dict()
    {'a': 50, 'b': 50}
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    table: pd.DataFrame
    means: dict[Any, Array]
    distance: float
    r_squared: float
    name: str
    notes: tuple[str, ...]
    _tangent: TangentSample
    _codes: np.ndarray

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the statistics of the shuffled labels as a histogram, and mark the observed one."""
        from geomstats_pns.plotting.significance import draw_null

        return draw_null(self.null_distribution, self.statistic, self.pvalue, self.name, ax)

    def plot_means(
        self, *, magnify: float = 1, edges: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the two means. The options are those of :meth:`Anova.plot_term`."""
        names = self.table.index.map(str)
        weights = dict(zip(names, _averagers(self._codes), strict=True))
        return self._tangent.plot_predictions(
            weights, self._codes, "Group means", magnify, edges, ax
        )

    def __repr__(self) -> str:
        return repr(self._report())

    def _repr_html_(self) -> str:
        return self._report()._repr_html_()

    def _report(self) -> Report:
        geometry = self._tangent.sample.geometry
        spreads = [written(each, geometry) for each in self.table["spread"]]
        shown = self.table.assign(spread=spreads).reset_index()
        groups = "The groups {} and {}".format(*self.table.index)
        evidence = f"({self.name} = {self.statistic:.4g}, p = {self.pvalue:.2g})"
        verdict = f"{groups} differ by more than chance would give {evidence}."
        if self.pvalue > LEVEL:
            verdict = (
                f"{groups} differ by no more than chance could give {evidence}. That does not "
                "show that they are the same."
            )
        size = (
            f"Their means lie {written(self.distance, geometry)} apart, which accounts for "
            f"{self.r_squared:.1%} of the variance. Spread is the RMS distance of a group's rows "
            "from its mean."
        )
        title = f"Two-sample test, by {len(self.null_distribution):,} permutations"
        return Report(title, [shown, f"{verdict} {size}", *self.notes])
