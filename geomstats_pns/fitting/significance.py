"""Evidence on whether a small sphere is more than an accident of the sample, and worth having."""

import math

import geomstats.backend as gs
import numpy as np
from scipy import special

from geomstats_pns import backend
from geomstats_pns.backend import Array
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


def without_far_rows(level: Level, n_rows: int) -> Level | None:
    """Return the level less the rows that could bend a sphere alone, or ``None`` if it has none.

    A row's pull on the curvature grows as the fourth power of its distance from the mean. So it
    matches that of all the others from about ``n ** (1 / 4)`` mean distances on.
    """
    rows = level.rows
    extents = np.array(list(rows.each(_sum_and_largest_distance, level.offset)))
    reach = (1 + n_rows**0.25) * extents[:, 0].sum() / rows.n_rows
    if extents[:, 1].max() <= reach:
        return None
    near = rows.view(_within_reach, level.offset, reach)
    sizes = list(near.each(lambda block: block.shape[1]))
    blocks = [block for block, size in zip(near.blocks, sizes, strict=True) if size]
    near = type(near)(blocks, [size for size in sizes if size], near.steps)
    return Level(near if near.is_lazy else near.keep(), level.frame)


def likelihood_ratio(small_cost: float, great_cost: float, n_rows: int) -> float:
    """Return ``T = n log(cost_great / cost_small)``. Costs at rounding level count as equal."""
    floor = ROUNDING**2
    return max(n_rows * math.log(max(great_cost, floor) / max(small_cost, floor)), 0.0)


def likelihood_ratio_test(statistic: float) -> float:
    """Test that the great sphere fits as well: ``T`` against chi-square(1)."""
    return float(special.chdtrc(1, statistic))


def f_test(gain: float, noise: float, dim: int, n_rows: int) -> float:
    """Test the same by a law that holds on few rows. ``gain`` is the fall in cost."""
    freedom = n_rows - dim - 1
    return float(special.fdtrc(1, freedom, freedom * max(gain, 0) / noise))


def noise_where_fits_differ(small: Subsphere, great: Subsphere, level: Level) -> float:
    """Return the small sphere's cost with each row weighted by the squared gap between the fits.

    Those rows decide the curvature, so it is their noise that can fake it (White 1980).
    """
    axes = np.array([small.axis, math.copysign(1, small.axis @ great.axis) * great.axis])
    pole_versines = 0.5 * ((axes - np.eye(1, axes.shape[1])) ** 2).sum(1)
    packed = np.column_stack([[small.radius, great.radius], pole_versines, -axes])
    weighted, total = level.rows.sum(_sum_by_gap, packed)
    return float(weighted / total)


def hole_test(small: Subsphere, level: Level, n_rows: int) -> float:
    """Test that the data fill the small sphere, rather than leave a hole in its middle.

    Of all clusters that are densest at their centre, an evenly filled ball is most like a ring.
    In ``k`` dimensions, its distances from the centre vary by about their mean over ``k + 1``.
    """
    # The tangent in place of the radius allows for the curvature of the sphere.
    deviation = 2 * math.tan(small.radius / 2) / (_directions_around(small.axis, level) + 1)
    return float(special.chdtr(n_rows - small.dim - 1, n_rows * small.cost / deviation**2))


def _directions_around(axis: np.ndarray, level: Level) -> float:
    """Return ``trace(S)^2 / trace(S^2)``, with ``S`` the second moments across the axis."""
    chart = level.chart(False)
    along = chart.directions @ axis
    across = chart.directions - along[:, None] * axis
    # In the chart's eigenvectors all terms are positive, so a tight cluster loses no digits.
    diagonal, lost = chart.values * np.vecdot(across, across), chart.values * along**2
    return float(diagonal.sum() ** 2 / (diagonal @ diagonal + 2 * lost[1:] @ lost.cumsum()[:-1]))


def isotropy_bound(small: Subsphere, level: Level, n_rows: int) -> float:
    """Test that a round cluster of the same spread could look this thin, in closed form.

    A round cluster is thinnest across the ring around its centre. Were it that thin in all of its
    directions, the best fit would cost the least eigenvalue of a Wishart matrix, whose logarithm
    is close to Tracy-Widom. So the test errs on the side of great spheres.
    """
    width = small.dim + 1
    # The variance across that ring, for tight clusters and uniform points alike.
    variance = level.spread / (small.dim * (2 - level.spread))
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


def _sum_by_gap(block: Array, packed: np.ndarray) -> Array:
    block, lengths = offsets.with_lengths(block)
    packed = backend.like(packed, block)
    versines = backend.thin_product(packed[:, 1:], block)
    if lengths is not None:
        versines = 1 - (1 - versines) / lengths
    angles = gs.arctan2(gs.sqrt(abs(versines * (2 - versines))), 1 - versines)
    from_small, from_great = angles - packed[:, :1]
    gaps = (from_great - from_small) ** 2
    return gs.stack([gaps @ from_small**2, gaps.sum()])


def _distances(block: Array, offset: np.ndarray) -> Array:
    """Return each point's distance from the pole plus this offset."""
    reading = np.concatenate([[offset @ offset], -2 * offsets.from_pole(offset)])
    return gs.sqrt(abs(backend.like(reading, block) @ block))


def _sum_and_largest_distance(block: Array, offset: np.ndarray) -> tuple[float, float]:
    distances = _distances(block, offset)
    return float(distances.sum()), float(distances.max())


def _within_reach(block: Array, offset: np.ndarray, reach: float) -> Array:
    return block[:, _distances(block, offset) <= reach]
