"""The printed form of a bootstrap."""

import math

import pandas as pd

from geomstats_pns.inference.resampled import MOST_TURN, Resampled
from geomstats_pns.inference.resamples import FEWEST_UNITS, Resamples
from geomstats_pns.learning.report import Report
from geomstats_pns.validation import abridged

_MOST_SHOWN = 5
_TRUSTED_UNITS = 20
# A block that is worth this many independent rows hides about a tenth of a series' variance.
_INDEPENDENT_IN_BLOCK = 5


def report(resampled: Resampled) -> Report:
    """Return the table of intervals, what they mean, and where they cannot be trusted."""
    resamples, level = resampled.resamples, f"{100 * resampled.calibration.confidence:g}%"
    title = (
        f"Bootstrap of {type(resampled.model).__name__}: {resamples.count} resamples of "
        f"{resamples.n_units} {resamples.noun}, {level} confidence"
    )
    parts = [_shown(resampled), " ".join(_findings(resampled)), " ".join(_doubts(resampled))]
    if resampled.n_independent is not None:
        parts.append(_series_advice(resamples, resampled.n_independent))
    return Report(title, [part for part in parts if len(part)])


def _shown(resampled: Resampled) -> pd.DataFrame:
    table = resampled.table
    is_late = table.index.str.extract(r"(\d+)", expand=False).astype(float) > _MOST_SHOWN
    is_great = table.index.str.startswith("radius") & (table["low"] == table["high"])
    rows = [
        [name, *(format(value, "z.2%" if "share" in name else "#.4g") for value in values)]
        for name, values in table[~(is_great | is_late)].iterrows()
    ]
    return pd.DataFrame(rows, columns=["quantity", *table.columns])


def _findings(resampled: Resampled) -> list[str]:
    geometry, reach = resampled.geometry, resampled.mean_ellipsoid.lengths[0]
    text = ["Each interval holds the values that these data leave plausible."]
    if not resampled.n_modes and resampled.geometry.is_in_degrees:
        text.append("The variance is in square radians.")
    if geometry.globe is None:
        distance = resampled.geometry.format_distance(reach)
        return [*text, f"The true mean is within a distance of {distance} of the estimate."]
    mean = geometry.format_direction(geometry.globe.forward(resampled.means[0]))
    text.append(f"The mean is within {math.degrees(reach):.3g}° of {mean}.")
    if resampled.has_poles:
        reach = math.degrees(resampled.axis_ellipsoid(0).lengths[0])
        radius, low, high = resampled.table.loc["radius_degrees"]
        size = f"its radius is {radius:.2f}° ({low:.2f}° to {high:.2f}°)"
        pole = geometry.format_direction(resampled.refits.axes[0, 0])
        text.append(
            f"The circle's pole is within {reach:.3g}° of {pole}, "
            f"and {size if low < high else 'it is taken to be a great circle'}."
        )
    return text


def _doubts(resampled: Resampled) -> list[str]:
    text, stability, resamples = [], resampled.stability, resampled.resamples
    if resampled.record.inliers is not None and not resampled.record.inliers.all():
        text.append(
            f"The robust fit rests on {resampled.record.inliers.sum()} of {len(resamples.weights)} "
            "rows, and only those were resampled."
        )
    if unstable := stability.index[~stability["is_stable"]].tolist():
        noun = "components" if len(unstable) > 1 else "component"
        text.append(
            f"Too unstable to interpret: {noun} {abridged(unstable, 10)}. Such a mode turns by "
            f"over {MOST_TURN:g}° between resamples, and its intervals and regions are too narrow."
        )
    if _is_circle_loose(resampled):
        is_inside_small = (resampled.record.nested_spheres.radii[1:] < math.pi / 2).any()
        text.append(
            "These data do not fix the circle's pole and radius, so the truth may well lie outside "
            "their region and interval. The arc may be too short for its noise. Or it is long "
            "enough, but fits as well in other small spheres: band() shows how well it is known."
            if is_inside_small
            else "The arc is too short or too noisy to fix its circle, so the truth may well lie "
            'outside these intervals and regions. Consider subsphere="great".'
        )
    if resampled.mean_ellipsoid.is_ball:
        text.append(
            f"There are too few {resamples.noun} to tell the shape of a region in so many "
            "dimensions, so each is a ball, which the leading modes set."
        )
    if round(resamples.n_effective) < _TRUSTED_UNITS:
        text.append(
            f"The data count as only {resamples.n_effective:.0f} {resamples.noun}. With under "
            f"{_TRUSTED_UNITS}, intervals tend to be too narrow."
        )
    return text


def _series_advice(resamples: Resamples, n_independent: float) -> str:
    n_blocks = max(int(n_independent / _INDEPENDENT_IN_BLOCK), FEWEST_UNITS)
    n_rows, noun = len(resamples.weights), resamples.noun
    remedy = f"Merge neighbouring groups into {n_blocks} blocks."
    if noun == "rows":
        remedy = (
            f"To draw {n_blocks} blocks, pass groups=np.arange({n_rows})*{n_blocks}//{n_rows}. If "
            "the rows come from several subjects, pass those as groups instead."
        )
    return (
        f"Each of the {noun} lies close to the one before. Unless they were only sorted, they are "
        f"a time series, worth about {n_independent:.0f} independent {noun}, and these intervals "
        f"are too narrow. {remedy}"
    )


def _is_circle_loose(resampled: Resampled) -> bool:
    """Tell whether the pole of a small circle is uncertain by more than half its radius."""
    if not resampled.has_poles:
        return False
    radius, low, high = resampled.table.loc["radius_1"]
    return bool(low < high and resampled.axis_ellipsoid(0).lengths[0] > radius / 2)
