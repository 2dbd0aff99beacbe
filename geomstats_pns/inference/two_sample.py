"""Whether two groups have the same mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.inference import statistics
from geomstats_pns.inference.effects import Effect
from geomstats_pns.inference.groups import Groups, residuals, span, standardise
from geomstats_pns.inference.hypothesis import Hypothesis, f_ratio
from geomstats_pns.inference.permutations import LEVEL, Draws, Outcome, doubts
from geomstats_pns.inference.statistics import pns_statistic
from geomstats_pns.inference.tangent import TangentSample
from geomstats_pns.learning.report import Report, Result
from geomstats_pns.validation import abridged, check_choice, check_ids, read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Past this ratio of a difference's true variance to its variance under shuffling, p is off.
_UNEVEN = 1.25


def two_sample_test(
    X: Any,
    labels: Any,
    space: Any = None,
    *,
    statistic: str = "goodall",
    groups: Any = None,
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> "TwoSampleTest":
    """Test whether two groups differ in their mean.

    The default test flips the signs of residuals, so the two need not be equally spread. For more
    than two, or to allow for other variables, use :func:`anova`.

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
        the groups' principal circles and PNS means. All but ``"goodall"`` shuffle the labels,
        which assumes independent rows of even spread.
    groups : array-like, shape=[n_samples], optional
        A label for each row, such as the animal that it was measured on. If animals have rows under
        both ``labels``, this is the paired test. Only ``"goodall"`` takes it.
    n_resamples : int, default=9999
        How many times to flip or shuffle. The least p-value is ``1 / (1 + n_resamples)``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the resamples.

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
    check_choice("statistic", statistic, ("goodall", "hotelling", "james", "pns"))
    if groups is not None and statistic != "goodall":
        raise ValueError(
            f'statistic="{statistic}" shuffles single rows, so it cannot keep groups together. '
            'Use statistic="goodall".'
        )
    draws = Draws.read(n_resamples, random_state)
    check_ids(X, labels=labels, groups=groups)
    tangent = TangentSample.read(X, space)
    coordinates, n_rows = tangent.coordinates, len(tangent.coordinates)
    codes, names = _read_classes(labels, n_rows)

    sample, geometry, sizes = tangent.sample, tangent.sample.geometry, np.bincount(codes)
    with backend.undisturbed():
        means = [geometry.mean(geometry.weighted(sample, each)) for each in _averagers(codes)]
    variances = np.array([mean.variance for mean in means])

    labelling = (codes == codes[0]).astype(np.float64)
    column = standardise(labelling[:, None])[0]
    hypothesis = Hypothesis.of(column, column[:, :0], column, Groups.read(groups, n_rows))
    weights, centers = np.array(_averagers(codes)), np.array([mean.point for mean in means])
    if hypothesis.is_within:
        # The means are those that were tested, to which no group lends its own level.
        weights = Effect(column, hypothesis.groups, weights @ column).weights
        centers = tangent.points(weights)
    between = hypothesis.sum_of_squares(coordinates)
    if statistic == "goodall":
        n_groups = hypothesis.groups.count_in(Groups(codes, "labels"))
        name, outcome = "Goodall's F", hypothesis.test(coordinates, draws, n_groups)
        left = np.square(residuals(coordinates, span(column))).sum()
        observed, notes = f_ratio(between, 1, left, n_rows - 2), doubts({"the labels": outcome})
    else:
        chosen = _shuffled_statistic(statistic, tangent, sizes.min())
        observed, null = draws.shuffle(chosen, labelling)
        name, outcome = chosen.name, Outcome(observed, null, "rows", n_rows, n_rows, True)
        notes = [*chosen.notes, *_uneven_spread(sizes, variances)]
    return TwoSampleTest(
        statistic=observed,
        pvalue=outcome.pvalue,
        null_distribution=outcome.null_beside(observed),
        table=pd.DataFrame({"size": sizes, "spread": np.sqrt(variances)}, names),
        means=dict(zip(names, tangent.like_data(centers), strict=True)),
        distance=float(geometry.distance(centers[:1], centers[1:])[0]),
        r_squared=float(between / np.square(coordinates).sum()),
        name=name,
        notes=(*notes, *draws.notes),
        _tangent=tangent,
        _codes=codes,
        _weights=weights,
        _outcome=outcome,
    )


def _shuffled_statistic(
    statistic: str, tangent: TangentSample, n_smaller: int
) -> statistics.NamedStatistic:
    if statistic == "pns":
        return pns_statistic(tangent, n_smaller)
    build = statistics.hotelling if statistic == "hotelling" else statistics.james
    return build(tangent.coordinates)


def _read_classes(labels: Any, n_rows: int) -> tuple[np.ndarray, pd.Index]:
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


def _uneven_spread(sizes: np.ndarray, variances: np.ndarray) -> list[str]:
    """Say if shuffling gives the difference of the means another variance than it has."""
    unbiased = variances * sizes / (sizes - 1)
    true, shuffled = unbiased @ (1 / sizes), unbiased @ (1 / sizes[::-1])
    if true <= _UNEVEN * shuffled and shuffled <= _UNEVEN * true:
        return []
    effect = "small" if true > shuffled else "large"
    return [
        "The groups differ in both size and spread. As a test of their means alone, this p-value "
        f'may be too {effect}. statistic="goodall" allows for that.'
    ]


@dataclass(frozen=True, eq=False, repr=False)
class TwoSampleTest(Result):
    """The result of :func:`two_sample_test`. Print it, or leave it as a notebook cell's value.

    Attributes
    ----------
    statistic, pvalue : float
        The observed statistic, and the share of resamples that reach it.
    null_distribution : array, shape=[n_resamples]
        The statistic for each resample.
    table : DataFrame
        Each group's ``size``, and its ``spread``: the RMS distance from its mean.
    means : dict
        Each group's Fréchet mean, like a row of the data. In a paired test, they are averages in
        the tangent space, whose difference is measured within ``groups``.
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
    _weights: np.ndarray
    _outcome: Outcome

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the resampled statistics as a histogram, and mark the observed one."""
        from geomstats_pns.plotting.findings import draw_null

        return draw_null(self.null_distribution, self.statistic, self.pvalue, self.name, ax)

    def plot_means(
        self, *, magnify: float = 1, edges: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the two means. The options are those of :meth:`Anova.plot_term`."""
        names = self.table.index.map(str)
        weights = dict(zip(names, self._weights, strict=True))
        return self._tangent.plot_predictions(
            weights, self._codes, "Group means", magnify, edges, ax
        )

    def summary(self) -> Report:
        """Return the printed table, with what it means."""
        outcome = self._outcome
        geometry = self._tangent.sample.geometry
        spreads = [geometry.format_distance(each) for each in self.table["spread"]]
        shown = self.table.assign(spread=spreads).reset_index()
        groups = "The groups {} and {}".format(*self.table.index)
        evidence = f"({self.name} = {self.statistic:.4g}, p = {self.pvalue:.2g})"
        verdict = f"{groups} differ by more than chance would give {evidence}."
        if outcome.is_hopeless:
            verdict = outcome.why_hopeless("the difference")
        elif self.pvalue > LEVEL:
            verdict = (
                f"{groups} differ by no more than chance could give {evidence}. That does not "
                "show that they are the same."
            )
        size = (
            f"Their means lie {geometry.format_distance(self.distance)} apart, which accounts for "
            f"{self.r_squared:.1%} of the variance. Spread is the RMS distance of a group's rows "
            "from its mean."
        )
        method = "permutations" if outcome.is_shuffled else "sign flips"
        title = f"Two-sample test {outcome.scope}, by {len(outcome.null):,} {method}"
        return Report(title, [shown, f"{verdict} {size}", *self.notes])
