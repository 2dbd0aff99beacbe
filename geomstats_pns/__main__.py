"""``python -m geomstats_pns``: fit the world's largest cities, compare methods, save a figure."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from geomstats.datasets.utils import load_cities
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from geomstats_pns import backend
from geomstats_pns.comparison import Comparison, compare
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pns import PNS
from geomstats_pns.plotting import plot_scores, plot_sphere


def main(arguments: Sequence[str] | None = None) -> None:
    """Print the summary and the comparison, and save the figure."""
    parser = argparse.ArgumentParser(
        prog="python -m geomstats_pns",
        description="Fit principal nested spheres to 50 large cities, and compare with PCA.",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("cities.png"),
        metavar="FILE",
        help="where to save the figure: .png, .pdf, .svg, ... (default: %(default)s)",
    )
    output = parser.parse_args(arguments).output
    if output.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        parser.error(f"{output} must end with a picture format, such as .png, .pdf or .svg")
    if not output.parent.is_dir():
        parser.error(f"the folder {output.parent} does not exist")

    cities = backend.to_host(load_cities()[0])
    pns, comparison = PNS().fit(cities), compare(cities)
    print(pns.summary(), comparison, sep="\n\n\n")
    try:
        _draw(cities, pns, comparison).savefig(output, dpi=120)
    except OSError as error:
        parser.error(f"cannot write {output}: {error.strerror}")
    print(f"\nSaved the figure as {output}")


def _draw(cities: np.ndarray, pns: PNS, comparison: Comparison) -> Figure:
    # A bare Figure needs no display.
    figure = Figure(figsize=(13.5, 4.5), layout="constrained")
    grid = figure.add_gridspec(1, 3, width_ratios=[4, 5.4, 4.2], wspace=0.04)
    globe, scores, errors = (figure.add_subfigure(grid[column]) for column in range(3))
    # geomstats puts Greenwich on the negative x axis.
    longitudes = np.degrees(np.arctan2(-cities[:, 1], -cities[:, 0]))
    regions = np.select([longitudes < -30, longitudes < 42], ["Americas", "Africa, Europe"], "Asia")
    others = [ExactPGA().fit(cities), FrechetMean().fit(cities)]
    plot_sphere(pns, cities, others=others, ax=globe.subplots())
    plot_scores(pns, cities, labels=regions, ax=scores.subplots())
    comparison.plot(ax=errors.subplots())
    globe.suptitle("50 large cities and their principal circle")
    scores.suptitle("PNS scores: along the circle, and off it")
    errors.suptitle("What one component leaves")
    return figure


if __name__ == "__main__":
    main()
