"""Evidence on whether a small sphere is more than an accident of the sample, and worth having.

Costs, radii, counts of rows and results have a value for each entry of the stack.
"""

import math

import geomstats.backend as gs
import numpy as np
from scipy import special

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import losses, offsets
from geomstats_pns.fitting.level import Level
from geomstats_pns.fitting.rounding import HALF_DIGITS, ROUNDING, TINY
from geomstats_pns.fitting.rows import BLOCK_ENTRIES, Block, Rows
from geomstats_pns.fitting.subsphere import Subspheres, fit_subspheres, pack
from geomstats_pns.validation import check_memory

# To fake this likelihood ratio, the rows that decide would need 25 times the others' variance.
_BEYOND_NOISE = 100.0
_MOST_DRAWS, _FIRST_DRAWS = 100, 5
# A statistic this many standard deviations above the draws so far will not be reached by the rest.
_OUT_OF_REACH = 10.0
# The fit to a simulated cluster need only be this close, in radians.
_DRAW_TOL = 1e-3
# Mean and standard deviation of the Tracy-Widom law for real matrices.
_TRACY_WIDOM = (-1.2065, 1.2680)
# The best great circle of a subsphere lies close to the span of this many leading directions.
_N_LEADING = 4
# A ring does harm only if the data surround it in more than a few directions. They do not if the
# others hold under this share of a great circle's squared error.
_FEW_DIRECTIONS, _NEGLIGIBLE = 5, 0.02


def likelihood_ratio(small_cost: Array, great_cost: Array, n_rows: Array) -> np.ndarray:
    """Return ``T = n log(cost_great / cost_small)``. Costs at rounding level count as equal."""
    return n_rows * np.log(np.maximum(great_cost / np.maximum(small_cost, ROUNDING**2), 1))


def likelihood_ratio_test(statistic: np.ndarray) -> np.ndarray:
    """Test that the great sphere fits as well: ``T`` against chi-square(1)."""
    return special.chdtrc(1, statistic)


def curvature_test(
    small: Subspheres,
    great: Subspheres,
    level: Level,
    n_rows: np.ndarray,
    is_open: np.ndarray,
    alpha: float,
) -> np.ndarray:
    """Test the same by Fisher's F, which holds on few rows.

    The rows where the two fits differ decide the curvature, so it is their noise that can fake it
    (White 1980). Where the choice ``is_open``, a result must stand up to that noise too.
    """
    freedom, noise = n_rows - level.dim - 1, np.maximum(small.cost, ROUNDING**2)
    gain = freedom * np.maximum(great.cost - noise, 0)
    p_values = special.fdtrc(1, freedom, gain / noise)
    is_close = likelihood_ratio(small.cost, great.cost, n_rows) <= _BEYOND_NOISE
    (entries,) = (is_open & is_close & (p_values <= alpha)).nonzero()
    if len(entries):
        side = np.copysign(1, np.vecdot(small.axis, great.axis))[:, None]
        axes, radii = (
            np.stack([small.axis, side * great.axis], 1),
            np.stack([small.radius, great.radius], 1),
        )
        sums = level.rows.select(entries).sum(
            _sums_by_gap, pack(axes[entries], np.tan(radii[entries] / 2))[0]
        )
        noise[entries] = np.maximum(noise[entries], sums[0] / sums[1])
        p_values = special.fdtrc(1, freedom, gain / noise)
    return p_values


def _sums_by_gap(block: Block, packed: np.ndarray) -> Array:
    residuals, _ = losses.residuals_from(block, packed)
    gaps = block.weigh((residuals[:, 1] - residuals[:, 0]) ** 2)
    return gs.stack([backend.row_products(gaps, residuals[:, 0] ** 2), gaps.sum(1)])


def hole_test(small: Subspheres, level: Level, n_rows: np.ndarray) -> np.ndarray:
    """Test that the data fill the small sphere, rather than leave a hole in its middle.

    Of all clusters that are densest at their centre, an evenly filled ball is most like a ring.
    In ``k`` dimensions, its distances from the centre vary by about their mean over ``k + 1``.
    """
    # The tangent in place of the radius allows for the curvature of the sphere.
    deviation = 2 * np.tan(small.radius / 2) / (_directions_around(small.axis, level) + 1)
    return special.chdtr(n_rows - level.dim - 1, n_rows * small.cost / deviation**2)


def _directions_around(axis: np.ndarray, level: Level) -> np.ndarray:
    """Return ``trace(S)^2 / trace(S^2)``, with ``S`` the second moments across the axis."""
    values, directions, _ = level.chart(False)
    along = (directions @ axis[..., None])[..., 0] ** 2
    # In the chart's eigenvectors all terms are positive, so a tight cluster loses no digits.
    across = 1 - along
    across[:, -1] = along[:, :-1].sum(1)
    diagonal, lost = values * across, values * along
    mixed = np.vecdot(lost[:, 1:], lost.cumsum(1)[:, :-1])
    return diagonal.sum(1) ** 2 / (np.vecdot(diagonal, diagonal) + 2 * mixed)


def isotropy_bound(small: Subspheres, level: Level, n_rows: np.ndarray, n_levels: int) -> Array:
    """Test that a round cluster of the same spread could look this thin, in closed form.

    A round cluster is thinnest across the ring around its centre. Were it that thin in all of its
    directions, the best fit would cost the least eigenvalue of a Wishart matrix, whose logarithm
    is close to Tracy-Widom. Each of ``n_levels`` is another chance to look thin.
    """
    # The variance across that ring, for tight clusters and uniform points alike.
    variance = level.spread / (level.dim * (2 - level.spread))
    rows, columns = np.sqrt(n_rows - 0.5), math.sqrt(level.dim + 0.5)
    edge = variance * (rows - columns) ** 2 / n_rows
    scale = np.cbrt(1 / columns - 1 / rows) / (rows - columns)
    statistic = np.log(edge / (small.cost + TINY)) / scale
    return np.minimum(n_levels * special.ndtr((_TRACY_WIDOM[0] - statistic) / _TRACY_WIDOM[1]), 1)


def isotropy_test(
    small: Subspheres, level: Level, entry: int, n_rows: int, alpha: float, rng: np.random.Generator
) -> float:
    """Test that one entry is a von Mises-Fisher cluster (Jung, Dryden and Marron 2012).

    The p-value is the share of up to 100 simulated clusters whose own small sphere has a larger
    ``Z = radius / sd``. They are drawn in growing stacks, until the decision at ``alpha`` is clear.
    """
    from scipy.stats import vonmises_fisher

    width, length = level.dim + 1, np.linalg.norm(level.mean[entry])
    check_memory(40 * n_rows * width, "The sequential rule", 'Use subsphere="auto".')
    # Past the upper limit a cluster is flat, and Z no longer depends on the concentration.
    concentration = length * (width - length**2) / level.spread[entry]
    cluster = vonmises_fisher(
        np.eye(width)[0], np.clip(concentration, HALF_DIGITS, 1 / HALF_DIGITS)
    )
    observed, drawn = _log_z(small, entry), np.empty(0)
    while len(drawn) < _MOST_DRAWS and (drawn > observed).sum() <= alpha * _MOST_DRAWS:
        count = min(max(len(drawn), _FIRST_DRAWS), _MOST_DRAWS - len(drawn))
        count = min(count, BLOCK_ENTRIES // (n_rows * width) + 1)
        points = backend.to_backend(cluster.rvs((count, n_rows), random_state=rng))
        frame, only_small = np.tile(np.eye(width), (count, 1, 1)), np.indices((2, count))[0] > 0
        null = Level(Rows.stack(points).then(offsets.enter, frame).keep(), frame)
        drawn = np.append(
            drawn, _log_z(fit_subspheres(null, only_small, _DRAW_TOL, _MOST_DRAWS), 1)
        )
        if len(drawn) >= _FIRST_DRAWS and observed > drawn.mean() + _OUT_OF_REACH * drawn.std():
            break
    return float((drawn > observed).mean())


def _log_z(fits: Subspheres, index: int) -> np.ndarray:
    return np.log(fits.radius[index]) - 0.5 * np.log(np.maximum(fits.cost[index], ROUNDING**2))


def error_ratio(small: Subspheres, level: Level) -> np.ndarray:
    """Estimate the squared error of one component inside this small sphere, over that without it.

    A hole can be real and still not help. Where the data surround it in many directions, as counts
    do, a circle on the ring is further from most rows than their centre is. Each error is that of
    the best great circle, from the second moments. Where the data span few directions, the small
    spheres below make up for any loss, and a few components gain much; there it is at most 1.
    """
    (values, directions, _), axis = level.chart(False), small.axis
    along = directions @ axis[..., None]
    leading = directions[:, -_N_LEADING:] - along[:, -_N_LEADING:] * axis[:, None]
    moments = np.linalg.svdvals(np.sqrt(values[:, -_N_LEADING:, None]) * leading) ** 2
    others = np.vecdot(values[:, :-_N_LEADING], 1 - along[:, :-_N_LEADING, 0] ** 2)
    mean = level.mean - np.vecdot(level.mean, axis)[:, None] * axis
    inside = small.cost + _circle_error(moments[:, :2].sum(1), moments[:, 2:].sum(1) + others, mean)
    without = _circle_error(values[:, -2:].sum(1), values[:, :-2].sum(1) + ROUNDING**2, level.mean)
    is_narrow = level.chart(True).values[:, :-_FEW_DIRECTIONS].sum(1) < _NEGLIGIBLE * without
    return np.minimum(inside / without, np.where(is_narrow, 1, np.inf))


def _circle_error(in_plane: np.ndarray, off_plane: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return the mean squared chord to a great circle, from mean squares in and off its plane."""
    in_plane = in_plane + TINY
    reach = np.sqrt(in_plane / (in_plane + off_plane))
    # The mean length in the plane falls short of its RMS: for centred points, as in Rayleigh's law.
    shortfall = (1 - math.sqrt(math.pi) / 2) * np.maximum(1 - np.vecdot(mean, mean) / in_plane, 0)
    return 2 * off_plane * (1 / (1 + reach) + shortfall * reach)
