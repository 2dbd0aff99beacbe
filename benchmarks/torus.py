"""The held-out error of torus PCA's default and of its sphere, over that of wrapped PCA.

Run ``python benchmarks/torus.py``.
"""

import numpy as np
import pandas as pd

from geomstats_pns import TorusPCA

N_TRAIN, N_TEST = 300, 1000


def samples(n_angles: int) -> dict[str, np.ndarray]:
    rng, shape = np.random.default_rng(0), (N_TRAIN + N_TEST, n_angles)
    factors = rng.uniform(-1.5, 1.5, (shape[0], 2)) @ rng.uniform(-0.6, 0.6, (2, n_angles))
    turn = rng.uniform(-2, 2, shape[0])
    arc = np.column_stack([np.cos(turn), np.sin(turn)]) @ rng.normal(0, 0.5, (2, n_angles))
    return {
        "two factors": factors + rng.normal(0, 0.6, shape),
        "rotamers": np.radians(rng.choice([-60, 60, 180], shape) + rng.normal(0, 12, shape)),
        "arc": arc + rng.normal(0, 0.05, shape),
    }


def error(angles: np.ndarray, method: str) -> float:
    try:
        model = TorusPCA(1, method=method, unit="radians").fit(angles[:N_TRAIN])
    except ValueError:
        return np.nan
    return -model.score(angles[N_TRAIN:])


if __name__ == "__main__":
    rows = [
        {"data": name, "angles": n_angles}
        | {each: error(angles, each) / error(angles, "wrapped") for each in ("auto", "sphere")}
        for n_angles in (2, 8, 40, 200)
        for name, angles in samples(n_angles).items()
    ]
    print(pd.DataFrame(rows).pivot_table(index="data", columns="angles").round(2))
