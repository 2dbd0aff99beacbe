"""Stacks of default fits beside a loop of single ones. The rats need R with ``shapes``."""

import warnings

import numpy as np
from samples import r_landmarks
from timing import best_time, print_table

from geomstats_pns import PNS, ShapeToSphere
from geomstats_pns.backend import to_host
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import fit_stack
from geomstats_pns.geometry.sphere import normalize
from geomstats_pns.util import make_nested_spheres

RNG = np.random.default_rng(0)


def stack_row(name: str, points: np.ndarray, weights: np.ndarray | None) -> dict[str, object]:
    rule = Rule("auto", points.shape[-1] - 1, 0.05, 1e-7, 200, 0)
    jobs = [(rows, None) for rows in points] if weights is None else [(points, w) for w in weights]
    singles = []
    loop = best_time(lambda: singles.extend(PNS().fit(X, sample_weight=w) for X, w in jobs), 0)
    seconds, stack = (
        best_time(lambda: fit_stack(points, weights, rule)),
        fit_stack(points, weights, rule),
    )
    gap = max(
        abs(stack.spheres(entry).forward(X) - single.transform(X)).max()
        for entry, ((X, _), single) in enumerate(zip(jobs, singles, strict=True))
    )
    times = {"loop s": loop, "stack s": seconds, "speed-up": loop / seconds}
    return (
        {"stack": name, "fits": len(jobs), "of": points.shape[-2:]} | times | {"largest gap": gap}
    )


def resamples(n_rows: int) -> np.ndarray:
    return RNG.multinomial(n_rows, np.full(n_rows, 1 / n_rows), 1000).astype(float)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*of the variance")
    spreads = RNG.uniform(0.05, 0.3, (168, 1, 3))
    spokes = normalize(
        normalize(RNG.normal(size=(168, 1, 3))) + spreads * RNG.normal(size=(168, 177, 3))
    )
    arc = to_host(make_nested_spheres(39, [0.2], noise=0.005, arc=2.0, random_state=0))
    rats = ShapeToSphere().fit_transform(r_landmarks("rats$x"))
    rats = normalize(rats @ np.linalg.svd(rats, full_matrices=False)[2][:13].T)
    jobs = [("clusters", spokes, None), ("arc", arc, resamples(39)), ("rats", rats, resamples(144))]
    print_table([stack_row(*job) for job in jobs])
