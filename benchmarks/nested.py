"""PNS beside scikit-pns, pnspy, fdasrsf and R shapes: python benchmarks/nested.py [--help].

Both sides always use the same rule. The Python peers fit small spheres, and the speed-up is over
the fastest of them. A "cost" is a peer's mean squared residual, summed over the levels, over ours:
at 1 it found as good a fit, and above 1 a worse one.

The rats need R with its ``shapes`` package, whose sequential rule takes over a minute. For the
other backend, set GEOMSTATS_BACKEND=pytorch.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from geomstats.datasets.utils import load_cities, load_hands
from geomstats.geometry.pre_shape import PreShapeSpace
from nested_peers import R_ALPHA, cost, python_peers, r_shapes
from samples import arcs, on_device, r_landmarks, unit
from scipy.stats import special_ortho_group
from sklearn.datasets import load_iris, load_wine
from timing import best_time, print_table, timed

from geomstats_pns import PNS, ShapeToSphere
from geomstats_pns.backend import to_host


def our_cost(model: PNS, points: np.ndarray) -> float:
    return cost(model.fit_transform(points)[:, 1:])


def fit_row(name: str, points: np.ndarray, device: str, peers: bool) -> dict[str, object]:
    ours = on_device(points, device)
    small = best_time(lambda: PNS(subsphere="small").fit(ours), 0.5)
    default = best_time(lambda: PNS().fit(ours), 0.5)
    row = {"data": name, "shape": points.shape, "small ms": 1e3 * small}
    row |= {"default ms": 1e3 * default}
    if peers:
        least, times = our_cost(PNS(subsphere="small"), points), []
        for peer, fit in python_peers(points).items():
            seconds, residuals = timed(partial(fit, points), 0.5)
            row |= {f"{peer} ms": 1e3 * seconds, f"{peer} cost": cost(residuals) / least}
            times.append(seconds)
        row["speed-up"] = min(times) / small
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


def beside_r(rules: list[str], n_runs: int, device: str, peers: bool) -> None:
    shapes = ShapeToSphere().fit_transform(r_landmarks("rats$x"))
    # R's fit can fail on data that lie along the axes.
    points = shapes @ special_ortho_group.rvs(shapes.shape[1], random_state=0)
    rows, ours = [], on_device(points, device)
    for rule in rules:
        model = PNS(subsphere=rule, alpha=R_ALPHA)
        seconds = best_time(partial(model.fit, ours))
        rows.append({"rats": rule, "ms": 1e3 * seconds})
        if peers:
            peer, residuals = r_shapes(points, rule, n_runs)
            rows[-1] |= {"R ms": 1e3 * peer, "speed-up": peer / seconds}
            rows[-1] |= {"R cost": cost(residuals) / our_cost(model, points)}
    print_table(rows)


def rats(device: str, peers: bool) -> None:
    beside_r(["bic", "small"], 3, device, peers)
    default = partial(PNS(PreShapeSpace(8, 2)).fit, r_landmarks("rats$x"))
    print_table([{"rats": "default, from raw landmarks", "ms": 1e3 * best_time(default)}])


def rats_sequential(device: str, peers: bool) -> None:
    beside_r(["sequential"], 1, device, peers)


PARTS = {part.__name__: part for part in (fits, transforms, embeddings, rats, rats_sequential)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--device", default="cpu", help="a torch device, such as cuda")
    parser.add_argument("--no-peers", action="store_true", help="time only this package")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="skpns|pns|fdasrsf")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.device, not arguments.no_peers)
