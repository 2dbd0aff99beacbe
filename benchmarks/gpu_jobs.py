"""The jobs of gpu.py. Each takes a tensor of rows, and returns numbers to compare."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.spd_matrices import SPDMatrices
from samples import arcs, cloud
from scipy.spatial.transform import Rotation
from sklearn.base import clone

import geomstats_pns as gp
from geomstats_pns.patches import PatchObliqueRandomForestClassifier, PatchProjection


class Job(NamedTuple):
    name: str
    rows: Callable[[], np.ndarray]
    run: Callable[[torch.Tensor], Any]
    follows_input: bool = False
    """Whether the result must have the device and dtype of the rows."""


def landmarks(n_rows: int, k_landmarks: int, ambient_dim: int) -> np.ndarray:
    """Shapes that bend along a curve, with a little noise."""
    rng, shape = np.random.default_rng(0), (k_landmarks, ambient_dim)
    mean, first, second = rng.normal(size=(3, *shape))
    age = rng.uniform(-1, 1, (n_rows, 1, 1))
    return mean + 0.3 * age * first + 0.1 * age**2 * second + rng.normal(0, 0.01, (n_rows, *shape))


def covariances() -> np.ndarray:
    draws = np.random.default_rng(0).normal(size=(100, 20, 3))
    return draws.mT @ draws / 20


def kinds_of_data(n_rows: int) -> list[tuple[Any, np.ndarray]]:
    """Every transformer, with rows to give it."""
    rng, points, turns = np.random.default_rng(0), arcs(n_rows, 12), arcs(n_rows, 4)
    angles = rng.normal(size=(n_rows, 1)) * [0.3, 0.6, 0.4] + rng.normal(3, 0.1, (n_rows, 3))
    parts = rng.dirichlet([30, 9, 5, 12], n_rows)
    near_identity = Rotation.from_rotvec(0.5 * turns[:, :3])
    reducers = [gp.PNS, gp.IntrinsicPNS, gp.ExtrinsicPNS, gp.TangentPCA, gp.ExactPGA, gp.PCA]
    return [
        *((kind(n_components=3), points) for kind in reducers),
        *((gp.PNS(PreShapeSpace(8, dim), 1), landmarks(n_rows, 8, dim)) for dim in (2, 3)),
        *((gp.TorusPCA(1, method=method), angles) for method in ("sphere", "wrapped")),
        (gp.CompositePNS([Hypersphere(11), Hypersphere(3)], 2), np.hstack([points, turns])),
        (gp.TorusToSphere(), angles),
        (gp.CompositionToSphere(), parts),
        (gp.LatLonToSphere(), rng.normal([20, 40], 10, (n_rows, 2))),
        (gp.AxisToSphere(), near_identity.as_quat() * rng.choice([-1, 1], (n_rows, 1))),
        (gp.RotationToSphere(), near_identity.as_matrix()),
        (gp.WarpToSphere(), np.pad(parts.cumsum(axis=1), [(0, 0), (1, 0)])),
        (PatchProjection(50), rng.random((n_rows, 8, 8))),
    ]


def fit_job(name: str, model: Any, rows: Callable[[], np.ndarray], **options: Any) -> Job:
    """A fit, judged by the coordinates that it gives the first rows."""
    return Job(name, rows, lambda X: clone(model).fit(X, **options).transform(X[:100]), True)


def transformer_jobs(model: Any, rows: np.ndarray) -> list[Job]:
    size = " x ".join(map(str, rows.shape[1:]))
    name = f"{getattr(model, 'method', '')} {type(model).__name__}, {size}".strip()
    fitted = clone(model).fit(rows)
    is_trainable = hasattr(fitted, "n_components_")
    layer_on = cache(lambda device: gp.to_torch(fitted, trainable=is_trainable).to(device))

    def gradient(X: torch.Tensor) -> torch.Tensor:
        X, layer = X.clone().requires_grad_(), layer_on(X.device)
        layer(X).sin().sum().backward()
        return X.grad

    runs = {"transform": fitted.transform, "layer's gradient": gradient}
    if hasattr(model, "inverse_transform"):
        runs["round trip"] = lambda X: fitted.inverse_transform(fitted.transform(X))
    if hasattr(model, "reconstruction_error"):
        runs["error"] = fitted.reconstruction_error
    jobs = [Job(f"{name}: {job}", rows.view, run, True) for job, run in runs.items()]
    return [fit_job(f"{name}: fit", model, rows.view), *jobs]


def checks(n_rows: int) -> list[Job]:
    """Every path, on a moderate number of rows."""
    jobs = [job for pair in kinds_of_data(n_rows) for job in transformer_jobs(*pair)]
    points, few = partial(arcs, n_rows, 12), partial(arcs, 300, 6)
    weights, labels = np.random.default_rng(0).random(n_rows), np.arange(300) % 2
    jobs += [
        fit_job(f"PNS: fit, {rule}", gp.PNS(None, 3, subsphere=rule), few)
        for rule in ("sequential", "bic", "small", "great")
    ]
    forest = PatchObliqueRandomForestClassifier(10)
    return [
        *jobs,
        fit_job("PNS: fit, pca_dim", gp.PNS(None, 3, pca_dim=5), points),
        fit_job("PNS: fit, weights", gp.PNS(None, 3), points, sample_weight=weights),
        fit_job("PNS: fit, robust", gp.PNS(None, 3, robust=True), points),
        fit_job("TangentPCA: fit, SPD", gp.TangentPCA(SPDMatrices(3), 2), covariances),
        Job("OutlierDetector", few, lambda X: gp.OutlierDetector().fit(X).score_samples(X)),
        fit_job("PNS: fit, wide", gp.PNS(None, 2), partial(cloud, 40, 600)),
        fit_job("PCA: fit, iterative", gp.PCA(3, svd_solver="iterative"), points),
        Job("FrechetMean", points, lambda X: gp.FrechetMean().fit(X, weights=weights).estimate_),
        Job("TwoNN", few, lambda X: gp.TwoNN().fit(X).dimension_),
        Job("Gride", few, lambda X: gp.Gride().fit(X).dimension_),
        Job("compare", few, lambda X: gp.compare(X).table["test_error"].to_numpy()),
        Job("two_sample_test", few, lambda X: gp.two_sample_test(X, labels).statistic),
        Job("forest", few, lambda X: forest.fit(X, labels).predict_proba(X), True),
    ]


def large_jobs(shrink: int) -> list[Job]:
    """The jobs that a GPU is for. ``transform`` is to be read beside one pass over the rows."""
    rows = cache(partial(cloud, 1_000_000 // shrink, 128, dtype=np.float32))
    fitted, size = gp.PNS(None, 10).fit(rows()[:5000]), f"{len(rows()):,} x 128"
    # As many shapes, of as many landmarks, as the rat skulls of R's shapes.
    skulls, n_resamples = partial(landmarks, 144, 8, 2), 10_000 // shrink

    def intervals(X: torch.Tensor) -> np.ndarray:
        result = gp.bootstrap(gp.PNS(PreShapeSpace(8, 2), 2), X, n_resamples)
        return result.table[["estimate", "low", "high"]].to_numpy()

    return [
        Job(f"bootstrap, {n_resamples:,} resamples of 144 shapes", skulls, intervals),
        fit_job(f"PNS: fit, {size}", gp.PNS(None, 10), rows),
        Job(f"PNS: transform, {size}", rows, fitted.transform, True),
        Job(f"One read of {size}", rows, torch.sum, True),
    ]
