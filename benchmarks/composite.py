"""Composite PNS beside a loop of PNS fits over its spokes, and its error beside tangent PCA's.

Run ``python benchmarks/composite.py [directions.npy]``. The file, if given, holds unit vectors of
shape ``(n_samples, n_spokes, 3)``.
"""

import sys
import warnings

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from samples import unit
from scipy.spatial.transform import Rotation
from sklearn.model_selection import KFold, cross_val_score
from timing import best_time, print_table

from geomstats_pns import PNS, CompositePNS, TangentPCA


def turning_spokes(n_rows: int, n_spokes: int, reach: float) -> np.ndarray:
    """Return spokes that turn together about one axis, by up to ``reach`` radians each way."""
    rng = np.random.default_rng(0)
    turns = Rotation.from_rotvec(np.outer(rng.uniform(-reach, reach, n_rows), [0, 0, 1]))
    spokes = unit(rng.standard_normal((n_spokes, 3))) @ turns.as_matrix()
    return unit(spokes + rng.normal(0, 0.03, spokes.shape))


def measure(name: str, spokes: np.ndarray) -> dict[str, object]:
    space, folds = (
        NFoldManifold(Hypersphere(2), spokes.shape[1]),
        KFold(5, shuffle=True, random_state=0),
    )
    stack = best_time(lambda: CompositePNS(space).fit(spokes), at_least=3)
    with warnings.catch_warnings(action="ignore"):
        loop = best_time(lambda: [PNS().fit(each) for each in spokes.swapaxes(0, 1)], at_least=3)
    row = {"data": name, "shape": spokes.shape, "ms": 1e3 * stack, "speed-up": loop / stack}
    for count in (1, 5):
        ours, flat = (
            cross_val_score(kind(space, count), spokes, cv=folds).mean()
            for kind in (CompositePNS, TangentPCA)
        )
        row[f"error ratio, {count}"] = ours / flat
    return row


if __name__ == "__main__":
    cases = {f"turn by {reach}": turning_spokes(177, 168, reach) for reach in (0.1, 0.5, 1.5)}
    cases |= {path: np.load(path).astype(np.float64) for path in sys.argv[1:]}
    print_table([measure(*case) for case in cases.items()])
