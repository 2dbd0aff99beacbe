"""A walk along one component, within the range of the data."""

from typing import Any

import numpy as np

from geomstats_pns.plotting.models import score_range, score_spreads, spheres_of

N_STOPS = 41
"""Stops on a walk. The middle one is the mean."""

_USUAL_SD = 2


def walk(
    reducer: Any, column: int, n_sd: float | None = None, n_stops: int = N_STOPS
) -> tuple[np.ndarray, np.ndarray]:
    """Return scores from one end of a component to the other, and the ends in standard deviations.

    By default an end is at two standard deviations, or at the last training row if that is nearer.
    """
    spreads = score_spreads(reducer)
    spread = spreads[column]
    ends = np.array([-1, 1]) * spread * (_USUAL_SD if n_sd is None else n_sd)
    if n_sd is None:
        low, high = score_range(reducer)[:, column]
        ends = np.clip(ends, min(low, 0), max(high, 0))
    if column == 0 and (spheres := spheres_of(reducer)) is not None:
        # Past a third of a turn, the ends of a circle would be nearer each other than the mean.
        third = 2 * np.pi / 3 * spheres.scales[0]
        ends = np.clip(ends, -third, third)
    scores = np.zeros((n_stops, len(spreads)))
    scores[:, column] = np.interp(np.linspace(-1, 1, n_stops), [-1, 0, 1], [ends[0], 0, ends[1]])
    return scores, ends / (spread or 1)


def sd_label(n_sd: float) -> str:
    """Write a signed count of standard deviations."""
    return f"{round(n_sd, 1) + 0.0:+g} sd".replace("-", "\N{MINUS SIGN}")
