"""The check after every fit for a few rows that hold most of the variance."""

import math
from dataclasses import replace

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Sample
from geomstats_pns.fitting.directions import as_float64, split
from geomstats_pns.fitting.rounding import HALF_DIGITS
from geomstats_pns.fitting.rows import Block, Rows
from geomstats_pns.outliers.screen import RESOLUTION
from geomstats_pns.outliers.ties import reach_of
from geomstats_pns.validation import OutlierWarning, abridged, warn

# A row is far if its squared distance is this many times the variance. A distant cluster of up to
# a sixth of the rows still is.
_FAR = 5.0
# Far rows that hold more of the variance than this have taken over. In clean data they hold half
# as much, or less.
_MOST_SHARE = 0.7
# Of many rows, this many are looked at first.
_N_PROBED = 128
# Looking at this many rows takes no time to speak of.
CHEAP_ROWS = 1000


def name_dominant_rows(
    sample: Sample,
    variance: float,
    mean: np.ndarray | None = None,
    numbers: np.ndarray | None = None,
    squares: np.ndarray | None = None,
) -> None:
    """Warn of the rows, if any, that are plain mistakes or that take over a fit.

    ``variance`` is roughly the Fréchet variance. Data off a sphere need their ``mean``.
    ``numbers`` are those of the sample's rows in the user's data, if some were taken out.
    ``squares`` are the squared distances from ``mean`` to the rows with weight, if they are known.
    """
    sample.geometry.name_slips(sample.rows, sample.weights)
    if sample.geometry.runs_metric and mean is not None:
        # Here coordinates take dim**2 inner products of the metric, and distances one a row.
        if squares is None:
            points = backend.to_host(sample.rows)[sample.counted].astype(np.float64)
            squares = sample.geometry.distance(points, mean[None]) ** 2
        _name_far_rows(sample, squares, mean, numbers)
        return
    rows = euclidean_rows(sample, mean)
    if rows.n_rows > CHEAP_ROWS:
        if sample.directions is not None:
            # The variance of unit rows along straight lines is at most this.
            variance = math.sin(min(math.sqrt(variance), math.pi / 2)) ** 2
        if _usual_square(rows) > variance * 0.9:
            return
    if sample.directions is None:
        rows = rows.keep_if_small(sample.geometry.width)
    center = rows.mean(Block.sum)
    squares = backend.to_host(rows.gather(_squared_distances, center))
    _name_far_rows(sample, squares, center, numbers)


def _name_far_rows(
    sample: Sample, squares: np.ndarray, center: np.ndarray, numbers: np.ndarray | None
) -> None:
    parts = squares
    if sample.weights is not None:
        weights = sample.weights[sample.weights > 0]
        parts = squares * weights / weights.mean()
    total = parts.sum()
    # A rough row of little weight is far but holds little, and a heavy one need not be far.
    is_far = np.minimum(squares, parts) > _FAR * total / len(squares)
    rounding = RESOLUTION**2 * (center @ center)
    if parts @ is_far <= _MOST_SHARE * total or total <= rounding * len(squares):
        return
    is_far &= ~_is_near_copies(squares, rounding)
    if (held := parts @ is_far) > _MOST_SHARE * total:
        numbers = sample.counted if numbers is None else numbers
        warn(_message(numbers[is_far], len(squares), held / total), OutlierWarning)


def _is_near_copies(squares: np.ndarray, rounding: float) -> np.ndarray:
    """Mark the rows within reach of the copies, if half the rows are copies of one."""
    middle = np.median(squares)
    is_copy = np.isclose(squares, middle, rtol=HALF_DIGITS, atol=rounding)
    if is_copy.mean() < 0.5:
        return is_copy
    gaps = np.sqrt(abs(squares - middle))
    return gaps <= reach_of(gaps[~is_copy])


def _usual_square(rows: Rows) -> float:
    """Return the upper quartile of the weighted squared distances, from a few rows at each end.

    It passes the variance in clean data, and falls short of it where a few rows hold most of that.
    """
    ends = rows.blocks[:: max(len(rows.blocks) - 1, 1)]
    if not rows.is_lazy:
        ends = list(map(_thinned, ends))
    return min(replace(rows, blocks=ends).each(_upper_quartile))


def _thinned(block: Block) -> Block:
    return block.take(slice(None, None, len(block.positions) // (_N_PROBED + 1) + 1))


def _upper_quartile(block: Block) -> float:
    block = _thinned(block)
    if not (count := len(block.positions)):
        return 0.0
    center = backend.to_host(block.sum()) / block.total_weight()
    parts = backend.to_host(block.weigh(_squared_distances(block, center)))
    return float(np.sort(parts)[3 * count // 4])


def _squared_distances(block: Block, center: np.ndarray) -> Array:
    lengths = backend.to_backend(backend.squared_norms(block.points))
    return lengths - block.dot(2 * center) + center @ center


def _message(far: np.ndarray, n_rows: int, share: float) -> str:
    if len(far) == 1:
        who, them = f"Row {far[0]} (counting from 0) holds", "it"
    else:
        who, them = (
            f"Rows {abridged(far, 20)} ({len(far)} of {n_rows}, counting from 0) hold",
            "them",
        )
    return (
        f"{who} {math.floor(100 * share)}% of the variance, so the fit describes {them} more than "
        f"the rest. Check {them} for a missing-value code, a mirror image or a slip of the hand. "
        "OutlierDetector lists such rows, and robust=True leaves them out of PNS, TangentPCA, "
        "ExactPGA, CompositePNS, TorusPCA and FrechetMean."
    )


def euclidean_rows(sample: Sample, base_point: np.ndarray | None) -> Rows:
    """Return the sample's unit rows or, if it has none, its logarithms at ``base_point``."""
    if sample.directions is not None:
        return sample.directions.rows
    rows = split(sample.rows).weighted(sample.weights).view(as_float64)
    return rows.view(sample.geometry.log, base_point)
