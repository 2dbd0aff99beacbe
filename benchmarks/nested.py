"""PNS beside scikit-pns, pnspy and R shapes: python benchmarks/nested.py [--help].

The rats need R with its ``shapes`` package. For the other backend, set GEOMSTATS_BACKEND=pytorch.
"""

import argparse
import io
import warnings
from collections.abc import Callable

import numpy as np
from geomstats.datasets.utils import load_cities, load_hands
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import arcs, on_device, r_landmarks, run_r, unit
from sklearn.datasets import load_iris, load_wine
from timing import best_time, print_table

from geomstats_pns import PNS, ShapeToSphere
from geomstats_pns.backend import to_host

R_FIT = "x <- t(read.table(file('stdin'))); cat(system.time(pns(x, output=FALSE))[['elapsed']])"


def peer_fits(points: np.ndarray) -> list[Callable[[], object]]:
    import pns
    import skpns

    return [
        lambda: skpns.IntrinsicPNS(maxiter=30).fit(points),
        lambda: pns.pns(points, 1, maxiter=30),
    ]


def fit_row(name: str, points: np.ndarray, device: str, peers: bool) -> dict[str, object]:
    ours = on_device(points, device)
    small = best_time(lambda: PNS(subsphere="small").fit(ours), 0.5)
    default = best_time(lambda: PNS().fit(ours), 0.5)
    row = {"data": name, "shape": points.shape, "small ms": 1e3 * small}
    row |= {"default ms": 1e3 * default, "default / small": default / small}
    if peers:
        peer = min(best_time(fit, 0.5) for fit in peer_fits(points))
        row |= {"peer ms": 1e3 * peer, "speed-up": peer / small}
    return row


def fits(device: str, peers: bool) -> None:
    hands = to_host(load_hands()[0])
    # On so few rows, the peers' time depends much on the draw.
    data = [("arcs", arcs(100, 3, seed)) for seed in range(5)]
    data += [("arcs", arcs(*shape)) for shape in [(100_000, 3), (1000, 10), (2000, 30)]]
    data += [("cities", to_host(load_cities()[0])), ("iris", unit(load_iris().data))]
    data += [("wine", unit(np.sqrt(load_wine().data)))]
    rows = [fit_row(name, points, device, peers) for name, points in data]
    data = [("hands", ShapeToSphere().fit_transform(hands)), ("arcs", arcs(10_000, 30))]
    data += [("arcs", arcs(100_000, 30)), ("arcs", arcs(20_000, 100))]
    data += [("uniform", unit(np.random.default_rng(0).standard_normal((10_000, 30))))]
    print_table(rows + [fit_row(name, points, device, False) for name, points in data])


def transforms(device: str, peers: bool) -> None:
    points = arcs(100_000, 30)
    model, ours = PNS(n_components=2).fit(points[:200]), on_device(points, device)
    seconds = best_time(lambda: to_host(model.transform(ours)[:1]))
    row = {"job": "transform 100,000 x 30 to 2 scores", "ms": 1e3 * seconds}
    if peers:
        import pns
        import skpns

        theirs = skpns.IntrinsicPNS(2, maxiter=30).fit(points[:200])
        peer = min(
            best_time(lambda: theirs.transform(points)),
            best_time(lambda: pns.intrinsic_transform(points, theirs.v_, theirs.r_)),
        )
        row |= {"peer ms": 1e3 * peer, "speed-up": peer / seconds}
    print_table([row])


def embeddings(device: str, peers: bool) -> None:
    from embeddings import sentence_embeddings

    points = unit(sentence_embeddings(6000).astype(np.float64))
    svd = best_time(lambda: np.linalg.svd(points, full_matrices=False))
    row = fit_row("embeddings", points, device, False)
    print_table([row | {"SVD ms": 1e3 * svd, "small in SVDs": row["small ms"] / (1e3 * svd)}])


def rats(device: str, peers: bool) -> None:
    landmarks = r_landmarks("rats$x")
    points, text = ShapeToSphere().fit_transform(landmarks), io.StringIO()
    np.savetxt(text, points)
    jobs = {
        "default": lambda: PNS().fit(points),
        "sequential": lambda: PNS(subsphere="sequential").fit(points),
        "default, from raw landmarks": lambda: PNS(PreShapeSpace(8, 2)).fit(landmarks),
    }
    peer = float(run_r(R_FIT, text.getvalue()).split()[-1]) if peers else np.nan
    times = {name: best_time(job) for name, job in jobs.items()}
    print_table(
        [
            {"rats": name, "ms": 1e3 * t, "R ms": 1e3 * peer, "speed-up": peer / t}
            for name, t in times.items()
        ]
    )


PARTS = {part.__name__: part for part in (fits, transforms, embeddings, rats)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--device", default="cpu", help="a torch device, such as cuda")
    parser.add_argument("--no-peers", action="store_true", help="time only this package")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="skpns|pns")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.device, not arguments.no_peers)
