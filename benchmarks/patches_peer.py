"""Time treeple's patch-oblique forest. patches.py runs this with the Python that has treeple."""

import json
import sys
import time
import timeit

import numpy as np


def measure(forest_type: type, path: str, seed: int, **options: object) -> dict[str, float]:
    """Fit one forest on the task stored at ``path``; both sides are timed by this function."""
    task = dict(np.load(path))
    forest = forest_type(
        n_estimators=100,
        data_dims=task["data_dims"],
        min_patch_dims=np.ones_like(task["data_dims"]),
        max_patch_dims=task["max_patch_dims"],
        random_state=seed,
        **options,
    )
    start = time.perf_counter()
    forest.fit(task["X_train"], task["y_train"])
    fit = time.perf_counter() - start
    predict = min(timeit.repeat(lambda: forest.predict(task["X_test"]), number=1))
    accuracy = forest.score(task["X_test"], task["y_test"])
    return {"fit": fit, "predict": predict, "accuracy": accuracy}


if __name__ == "__main__":
    from treeple import PatchObliqueRandomForestClassifier

    for request in sys.stdin:
        result = measure(PatchObliqueRandomForestClassifier, *json.loads(request))
        print(json.dumps(result), flush=True)
