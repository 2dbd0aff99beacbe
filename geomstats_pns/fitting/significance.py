"""Evidence on whether a small sphere is more than an accident of the sample, and worth having."""

import functools
import math

import numpy as np
from scipy import special

from geomstats_pns import backend
from geomstats_pns.fitting import offsets
from geomstats_pns.fitting.cost import ROUNDING
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.subsphere import Subsphere, fit_subspheres
from geomstats_pns.validation import check_memory

_N_DRAWS = 100
_MIN_DRAWS = 5
# A statistic this many standard deviations above the draws so far will not be reached by the rest.
_OUT_OF_REACH = 10.0
# Mean and standard deviation of the Tracy-Widom law for real matrices.
_TRACY_WIDOM = (-1.2065, 1.2680)
# The best great circle of a subsphere lies close to the span of this many leading directions.
_N_LEADING = 4
# A ring does harm only if the data surround it in more than a few directions. They do not if the
# others hold under this share of a great circle's squared error.
_FEW_DIRECTIONS, _NEGLIGIBLE = 5, 0.02


def likelihood_ratio(small_cost: float, great_cost: float, n_rows: int) -> float:
    """Return ``T = n log(cost_great / cost_small)``. Costs at rounding level count as equal."""
    floor = ROUNDING**2
    return max(n_rows * math.log(max(great_cost, floor) / max(small_cost, floor)), 0.0)


def likelihood_ratio_test(statistic: float) -> float:
    """Test that the great sphere fits as well: ``T`` against chi-square(1)."""
    return float(special.chdtrc(1, statistic))


def hole_test(small: Subsphere, n_rows: int) -> float:
    """Test that the data fill the middle of the small sphere, rather than leave a hole there.

    In the folded-normal model of Eltzner, Huckemann and Mardia (2018) a hole opens at
    ``mu = sigma``. This compares the variance of the angles from the axis with that of the
    borderline law of the same mean, so it needs no further pass over the data.
    """
    dim = small.dim
    variance = _angle_variance(dim, small.radius, offset=1)
    # As the dimension grows, that law closes in on a round cluster's. Without a margin, enough rows
    # would find a hole in any cluster whose tails are a little light.
    variance *= 0.7 + 0.6 / dim
    return float(special.chdtr(n_rows - dim - 1, n_rows * small.cost / variance))


def isotropy_bound(small: Subsphere, level: Level, n_rows: int) -> float:
    """Test that a round cluster of the same spread could look this thin, in closed form.

    A round cluster is thinnest across the ring around its centre. Were it that thin in all of its
    directions, the best fit would cost the least eigenvalue of a Wishart matrix, whose logarithm
    is close to Tracy-Widom. So the test errs on the side of great spheres.
    """
    width = small.dim + 1
    variance = _angle_variance(width - 1, math.asin(min(level.spread, 1) ** 0.5), offset=0)
    rows, columns = math.sqrt(n_rows - 0.5), math.sqrt(width - 0.5)
    edge = variance * (rows - columns) ** 2 / n_rows
    scale = (1 / columns - 1 / rows) ** (1 / 3) / (rows - columns)
    statistic = math.log(edge / max(small.cost, 1e-200)) / scale
    return float(special.ndtr((_TRACY_WIDOM[0] - statistic) / _TRACY_WIDOM[1]))


def isotropy_test(small: Subsphere, level: Level, alpha: float, rng: np.random.Generator) -> float:
    """Test that the data are a von Mises-Fisher cluster (Jung, Dryden and Marron 2012).

    The p-value is the share of up to 100 simulated clusters whose own small sphere has a larger
    ``Z = radius / sd``. Drawing stops once the decision at level ``alpha`` is clear.
    """
    from scipy.stats import vonmises_fisher

    n_rows, width = level.rows.n_rows, small.dim + 1
    check_memory(40 * n_rows * width, "The sequential rule", 'Use subsphere="auto".')
    length = math.sqrt(level.mean @ level.mean)
    # Past the upper limit a cluster is flat, and Z no longer depends on the concentration.
    concentration = np.clip(length * (width - length**2) / level.spread, 1e-8, 1e8)
    frame = np.eye(width)
    cluster = vonmises_fisher(frame[0], concentration)

    observed, n_larger = _log_z(small), 0
    drawn: list[float] = []
    while len(drawn) < _N_DRAWS and n_larger <= alpha * _N_DRAWS:
        points = Rows.split(backend.to_backend(cluster.rvs(n_rows, random_state=rng)))
        null = Level(points.view(offsets.enter, frame).keep(), frame)
        drawn.append(_log_z(fit_subspheres(null, [True], 1e-3, 50)[0]))
        n_larger += drawn[-1] > observed
        if len(drawn) >= _MIN_DRAWS and observed > np.mean(drawn) + _OUT_OF_REACH * np.std(drawn):
            break
    return n_larger / len(drawn)


def error_ratio(small: Subsphere, level: Level) -> float:
    """Estimate the squared error of one component inside this small sphere, over that without it.

    A hole can be real and still not help. Where the data surround it in many directions, as counts
    do, a circle on the ring is further from most rows than their centre is. Each error is that of
    the best great circle, from the second moments. Where the data span few directions, the small
    spheres below make up for any loss, and a few components gain much; there it is at most 1.
    """
    chart = level.chart(False)
    values, directions = chart.values, chart.directions
    along = directions @ small.axis
    leading = directions[-_N_LEADING:] - along[-_N_LEADING:, None] * small.axis
    moments = np.linalg.svdvals(np.sqrt(values[-_N_LEADING:, None]) * leading) ** 2
    off_plane = moments[2:].sum() + values[:-_N_LEADING] @ (1 - along[:-_N_LEADING] ** 2)
    mean = level.mean - (level.mean @ small.axis) * small.axis
    inside = small.cost + _circle_error(moments[:2].sum(), off_plane, mean)
    without = _circle_error(values[-2:].sum(), values[:-2].sum() + ROUNDING**2, level.mean)
    is_narrow = level.chart(True).values[:-_FEW_DIRECTIONS].sum() < _NEGLIGIBLE * without
    return min(inside / without, 1.0) if is_narrow else inside / without


def _circle_error(in_plane: float, off_plane: float, mean: np.ndarray) -> float:
    """Return the mean squared chord to a great circle, from mean squares in and off its plane."""
    in_plane += 1e-200
    reach = math.sqrt(in_plane / (in_plane + off_plane))
    # The mean length in the plane falls short of its RMS: for centred points, as in Rayleigh's law.
    shortfall = (1 - math.sqrt(math.pi) / 2) * max(1 - mean @ mean / in_plane, 0)
    return float(2 * off_plane * (1 / (1 + reach) + shortfall * reach))


def _log_z(small: Subsphere) -> float:
    return math.log(small.radius) - 0.5 * math.log(max(small.cost, ROUNDING**2))


def _angle_variance(dim: int, mean: float, offset: int) -> float:
    """Return the variance of the law ``sin(a)^(dim-1) exp(-a^2 / 2s^2) cosh(offset a / s)``.

    Its scale ``s`` is the one that gives this mean.
    """
    return float(np.interp(mean, *_angle_table(dim, offset))) * math.sin(mean) ** 2


@functools.lru_cache(maxsize=2048)
def _angle_table(dim: int, offset: int) -> tuple[np.ndarray, np.ndarray]:
    """Tabulate that law's mean, and its variance over the squared sine of the mean."""
    modes = np.linspace(0.01, np.pi / 2 - 0.001, 16)[:, None]
    scales = 2 * modes / (offset + np.sqrt(offset + 4 * (dim - 1) * modes / np.tan(modes)))
    reach = 8 / np.sqrt((dim - 1) / np.sin(modes) ** 2 + 1 / scales**2)
    low, high = np.maximum(modes - reach, 0), np.minimum(modes + reach, np.pi)
    angles = low + (high - low) * (np.arange(32) + 0.5) / 32
    standard = angles / scales
    log_density = (dim - 1) * np.log(np.sin(angles) / np.sin(modes)) - 0.5 * standard**2
    weights = np.exp(log_density - log_density.max(1, keepdims=True)) * np.cosh(offset * standard)
    weights /= weights.sum(1, keepdims=True)
    means = (weights * angles).sum(1)
    return means, (weights * (angles - means[:, None]) ** 2).sum(1) / np.sin(means) ** 2
