"""Other PNS programs, each run with the rule that ours is given, and the cost that each reaches.

A fit returns its scaled residuals, with a column for each level from the top down to the 2-sphere.
"""

import contextlib
import io

import numpy as np
from samples import run_r

R_RULES = {"sequential": "seq.test", "bic": "BIC", "small": "small"}
R_ALPHA = 0.1
# fdasrsf takes a full SVD, with a square matrix as large as the number of rows.
MOST_FDASRSF_ROWS = 5000


def cost(residuals: np.ndarray) -> float:
    """Return the mean squared residual, summed over the levels: what PNS lowers level by level."""
    return float(np.square(residuals).sum(axis=1).mean())


def scaled(residuals: np.ndarray, radii: np.ndarray) -> np.ndarray:
    return residuals * np.append(1, np.sin(radii[:-1]).cumprod())


def scikit_pns(points: np.ndarray) -> np.ndarray:
    import skpns

    return skpns.IntrinsicPNS(maxiter=30).fit(points).embedding_[:, :0:-1]


def pnspy(points: np.ndarray) -> np.ndarray:
    import pns

    _, radii, residuals, _ = pns.pns(points, 1, maxiter=30)
    return scaled(residuals[:, :-1], radii[:-1])


def fdasrsf(points: np.ndarray) -> np.ndarray:
    from fdasrsf.pns import PNSmainHDLSS

    with contextlib.redirect_stdout(io.StringIO()):
        scores, model = PNSmainHDLSS(points.T, "small")
    # Its own scales lag a level behind.
    return scaled((scores[::-1] / model["radii"])[:-1].T, model["dist"].ravel())


def python_peers(points: np.ndarray) -> dict[str, object]:
    """Return the peers that can fit small spheres to so many rows."""
    peers = {"scikit-pns": scikit_pns, "pnspy": pnspy}
    return peers | ({"fdasrsf": fdasrsf} if len(points) <= MOST_FDASRSF_ROWS else {})


def r_shapes(points: np.ndarray, rule: str, n_runs: int) -> tuple[float, np.ndarray]:
    """Return R's best time in seconds, without its start, and its residuals."""
    fit = f"pns(x, '{R_RULES[rule]}', alpha={R_ALPHA}, output=FALSE)"
    code = f"""x <- t(read.table(file('stdin'))); best <- Inf
        for (run in 1:{n_runs}) best <- min(best, system.time(fit <- {fit})[['elapsed']])
        cat(best, fit$resmat)"""
    np.savetxt(text := io.StringIO(), points)
    numbers = np.loadtxt(io.StringIO(run_r(code, text.getvalue()).splitlines()[-1]))
    return numbers[0], numbers[1:].reshape(len(points), -1)[:, :0:-1]
