"""PNS of warping functions beside fdasrsf 2.7.5, with small spheres in both.

Install fdasrsf, and run ``python benchmarks/warps.py [warps.csv]``. The file has a warp of [0, 1]
in each row, and no header; without one, 21 warps on 101 points are simulated.

Each side goes from warps to scores. fdasrsf fits either every level or, as its ``fdahpns`` does,
only those of the principal axes that hold 99% of the variance; we then fit as many. The shares
are of the score variance, and both sides are given fdasrsf's unit vectors for them. fdasrsf
leaves the radius of the last circle out of its first score, so the shares agree only where that
circle is nearly great. It is not on the simulated warps.
"""

import contextlib
import io
import sys
from functools import partial

import numpy as np
from fdasrsf.geometry import gam_to_psi
from fdasrsf.pns import PNSmainHDLSS, fastpns
from timing import best_time, print_table

from geomstats_pns import PNS, WarpToSphere
from geomstats_pns.backend import to_host


def simulated_warps(n_rows: int = 21, n_times: int = 101) -> np.ndarray:
    rng, orders = np.random.default_rng(0), np.arange(1, 31)
    waves = np.cos(np.pi * np.outer(orders, np.linspace(0, 1, n_times - 1)))
    steps = np.exp((rng.normal(0, 0.25, (n_rows, len(orders))) / orders) @ waves)
    return np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)]) / steps.sum(axis=1, keepdims=True)


def their_vectors(warps: np.ndarray) -> np.ndarray:
    roots = gam_to_psi(warps.T)
    return roots / np.linalg.norm(roots, axis=0)


def their_scores(warps: np.ndarray, is_full: bool) -> np.ndarray:
    fit = PNSmainHDLSS if is_full else partial(fastpns, n_pc="Approx")
    with contextlib.redirect_stdout(io.StringIO()):
        return fit(their_vectors(warps), itype="small")[0]


def our_scores(warps: np.ndarray, model: PNS) -> np.ndarray:
    return model.fit_transform(WarpToSphere().fit_transform(warps))


def percentages(shares: np.ndarray) -> str:
    return " ".join(f"{100 * share:.1f}" for share in shares[:3])


def measure(warps: np.ndarray, is_full: bool) -> dict[str, object]:
    squares = np.square(their_scores(warps, is_full)).sum(axis=1)
    model = PNS(subsphere="small", pca_dim="auto" if is_full else len(squares))
    ours = best_time(partial(our_scores, warps, model), at_least=3)
    theirs = best_time(partial(their_scores, warps, is_full), at_least=3)
    return {
        "levels": len(squares),
        "ours ms": 1e3 * ours,
        "fdasrsf ms": 1e3 * theirs,
        "speed-up": theirs / ours,
        "our shares": percentages(to_host(model.fit(their_vectors(warps).T).score_variance_ratio_)),
        "fdasrsf shares": percentages(squares / squares.sum()),
    }


if __name__ == "__main__":
    data = np.loadtxt(sys.argv[1], delimiter=",") if sys.argv[1:] else simulated_warps()
    print_table([measure(data, is_full) for is_full in (True, False)])
