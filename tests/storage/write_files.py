"""Write the missing samples of the current format: python -m tests.storage.write_files

Each is saved beside what it then did. Once a format is released, its files never change.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from geomstats.geometry.pre_shape import PreShapeSpace
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, FrechetMean, OutlierDetector, TangentPCA
from geomstats_pns.backend import to_host
from geomstats_pns.spaces import AxisToSphere, CompositionToSphere
from geomstats_pns.storage import save
from geomstats_pns.storage.migrations import VERSION
from tests.export.models import angles, counts, fitted, landmarks, points
from tests.kinds import KINDS
from tests.products import SKELETAL, skeletal_models

NAMES = ["pns_two", "intrinsic", "extrinsic", "pga", "planar_tangent", "pca", "torus_pca"]
NAMES += ["solid_adapter", "composition", "torus", "places_degrees", "patches", "wrapped_pca"]
NAMES += ["axes", "quaternions", "rotation_matrices", "rotation_vectors", "warps"]
NAMES += ["places_pipeline", "skeletal"]


def models():
    yield from ((name, *fitted(name, n_rows=20)) for name in NAMES)
    frame = pd.DataFrame(points(), columns=list("abcde"))
    yield "named", PNS(None, 1, random_state=np.random.default_rng(1)).fit(frame), frame
    yield "product_tangent", TangentPCA(SKELETAL, 2).fit(skeletal_models()), skeletal_models()
    yield "mean", FrechetMean(PreShapeSpace(5, 2)).fit(landmarks(2)), landmarks(2)
    yield "robust", PNS(None, 1, robust=True).fit(points()), points()
    for name in ("matrices", "plunges", "angles"):
        space, rows, _ = KINDS[name]
        yield f"pns_of_{name}", PNS(space, 2).fit(rows), rows
    yield "angle_detector", OutlierDetector(KINDS["angles"].space).fit(angles(360)), angles(360)
    yield "product_detector", OutlierDetector(SKELETAL).fit(skeletal_models()), skeletal_models()
    chained = make_pipeline(CompositionToSphere(), AxisToSphere())
    yield "chained", PNS(chained, 1).fit(counts()), counts()
    yield "detector", OutlierDetector(PreShapeSpace(5, 2)).fit(landmarks(2)), landmarks(2)


def behaviour(model, rows):
    if isinstance(model, FrechetMean):
        return {"estimate_": to_host(model.estimate_)}
    if isinstance(model, OutlierDetector):
        return {"decision_function": model.decision_function(rows)}
    if hasattr(model, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=model.feature_names_in_)
    results = {"transform": model.transform(rows)}
    if hasattr(model, "inverse_transform"):
        results["inverse_transform"] = model.inverse_transform(results["transform"])
    for name in [
        "explained_variance_",
        "explained_variance_ratio_",
        "score_variance_ratio_",
        "radii_",
        "r_",
    ]:
        if hasattr(model, name) and not isinstance(getattr(model, name), list):
            results[name] = to_host(getattr(model, name))
    return results


if __name__ == "__main__":
    folder = Path(__file__).parent / f"version_{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, model, rows in models():
        if (folder / f"{name}.npz").exists():
            continue
        save(model, folder / f"{name}.npz")
        rows = np.asarray(rows)[:2]
        record = {"rows": rows} | behaviour(model, rows)
        text = json.dumps({key: value.tolist() for key, value in record.items()})
        (folder / f"{name}.json").write_text(text + "\n")
