"""The mean, tangent PCA, PCA and Procrustes alignment beside geomstats and scikit-learn.

Without ``--device`` it needs the NumPy backend, the only one that geomstats' TangentPCA runs on.
"""

import argparse
import logging
from collections.abc import Callable

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.learning.frechet_mean import FrechetMean as GeomstatsMean
from geomstats_pca import TangentPCA as GeomstatsTangentPCA
from samples import arcs, cloud, on_device
from scipy.stats import special_ortho_group
from sklearn import decomposition
from timing import best_time, print_table

from geomstats_pns import PCA, FrechetMean, ShapeToSphere, TangentPCA
from geomstats_pns.geometry import sphere

Job = Callable[[], object]


def race(job: str, shape: tuple[int, ...], ours: Job, peer: Job) -> dict[str, object]:
    mine, theirs = best_time(ours, 0.5), best_time(peer, 0.5)
    return {
        "job": job,
        "shape": shape,
        "ms": 1e3 * mine,
        "peer ms": 1e3 * theirs,
        "speed-up": theirs / mine,
    }


def on_sphere(points: np.ndarray) -> list[dict[str, object]]:
    shape, space = points.shape, Hypersphere(points.shape[1] - 1)
    means = {"gradient": FrechetMean(space), "peer gradient": GeomstatsMean(space)}
    mean_row = race("mean", shape, *(lambda mean=mean: mean.fit(points) for mean in means.values()))
    for name, mean in means.items():
        mean_row[name] = np.linalg.norm(sphere.log(points, mean.estimate_).mean(0))
    ours, theirs = TangentPCA(space, 5), GeomstatsTangentPCA(space, 5)
    return [
        mean_row,
        race("tangent PCA", shape, lambda: ours.fit(points), lambda: theirs.fit(points)),
    ]


def euclidean(shape: tuple[int, int], dtype: type) -> list[dict[str, object]]:
    rows, name = cloud(*shape, dtype=dtype), np.dtype(dtype).name
    ours, theirs = PCA(5), decomposition.PCA(5)
    return [
        race(f"PCA fit, {name}", shape, lambda: ours.fit(rows), lambda: theirs.fit(rows)),
        race(
            f"PCA transform, {name}",
            shape,
            lambda: ours.transform(rows),
            lambda: theirs.transform(rows),
        ),
    ]


def specimens(n_rows: int, ambient_dim: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    shapes = rng.standard_normal((20, ambient_dim)) + 0.2 * rng.standard_normal(
        (n_rows, 20, ambient_dim)
    )
    return shapes @ special_ortho_group.rvs(ambient_dim, n_rows, random_state=rng)


def procrustes(ambient_dim: int) -> list[dict[str, object]]:
    landmarks = specimens(10_000, ambient_dim)
    space = PreShapeSpace(20, ambient_dim).equip_with_group_action("rotations")
    space.equip_with_quotient()

    def geomstats_alignment() -> None:
        preshapes = space.projection(landmarks)
        space.fiber_bundle.align(preshapes, GeomstatsMean(space.quotient).fit(preshapes).estimate_)

    job = "mean shape and alignment"
    rows = [
        race(
            job,
            landmarks.shape,
            lambda: ShapeToSphere().fit_transform(landmarks),
            geomstats_alignment,
        )
    ]
    for n_rows in (1000, 100_000):
        many = specimens(n_rows, ambient_dim)
        seconds = best_time(lambda many=many: ShapeToSphere().fit_transform(many))
        rows.append({"job": job, "shape": many.shape, "ms": 1e3 * seconds})
    return rows


def beside_torch_svd(device: str) -> list[dict[str, object]]:
    import torch

    rows = on_device(cloud(1_000_000, 128), device)

    def svd() -> float:
        return float(torch.linalg.svd(rows - rows.mean(0), full_matrices=False)[1][0])

    return [race("PCA beside torch's SVD", tuple(rows.shape), lambda: PCA().fit(rows), svd)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="with cuda, time PCA beside torch's SVD")
    device = parser.parse_args().device
    logging.disable(logging.WARNING)
    if device != "cpu":
        print_table(beside_torch_svd(device))
    else:
        shapes = [(1000, 10), (100_000, 50), (20_000, 384)]
        print_table([row for shape in shapes for row in on_sphere(cloud(*shape))])
        print("On an arc of 4 radians:")
        print_table(on_sphere(np.asarray(arcs(100_000, 50))))
        shapes += [(500, 5000), (5000, 2000)]
        print_table(
            [
                row
                for dtype in (np.float64, np.float32)
                for shape in shapes
                for row in euclidean(shape, dtype)
            ]
        )
        print_table(procrustes(2) + procrustes(3))
