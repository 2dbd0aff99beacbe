"""What the benchmark of the whole surface runs: each public method, through each interface."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import torch
from export import runner
from samples import unit
from sklearn.base import clone

import geomstats_pns as gp
from geomstats_pns import backend, patches

Job = Callable[[], object]
N_COMPONENTS = 3
SIZES = {"one row": 1, "small": 777, "large": 150_000}
# No other benchmark or test uses these data, so nothing is tuned to them.
WIDTHS = {"one row": 13, "small": 13, "large": 47}


def bent(n_rows: int, width: int) -> np.ndarray:
    """Rows along a cubic curve, with heavy-tailed noise."""
    rng = np.random.default_rng(11)
    curve = np.vander(rng.uniform(-1, 1, n_rows), 4) @ rng.standard_normal((4, width))
    return curve + 0.1 * rng.standard_t(5, (n_rows, width))


def directions(n_rows: int, width: int) -> np.ndarray:
    return unit(bent(n_rows, width))


def counts(n_rows: int, width: int) -> np.ndarray:
    return np.ceil(20 * np.exp(0.3 * bent(n_rows, width)))


def angles(n_rows: int, width: int) -> np.ndarray:
    return bent(n_rows, 5) % (2 * np.pi)


def places(n_rows: int, width: int) -> np.ndarray:
    return np.tanh(0.3 * bent(n_rows, 2)) * [90, 180]


def landmarks(n_rows: int, width: int) -> np.ndarray:
    return 0.2 * bent(n_rows, width + 1) + np.cos(np.arange(width + 1) ** 2)


def images(n_rows: int, width: int) -> np.ndarray:
    return bent(n_rows, 81)


@dataclass(frozen=True)
class Case:
    model: Any
    data: Callable[[int, int], np.ndarray]
    methods: tuple[str, ...] = ("transform", "inverse_transform")
    interfaces: tuple[str, ...] = ("ONNX",)
    """Those beyond the two backends."""
    most_rows: int = SIZES["large"]


_ALL = ("ONNX", "torch module", "Dask")
_REDUCER = ("transform", "inverse_transform", "reconstruction_error", "score")
_PATCH = {"data_dims": (9, 9), "min_patch_dims": (1, 1), "max_patch_dims": (4, 4)}
CASES = [
    Case(gp.PNS(None, N_COMPONENTS), directions, (*_REDUCER, "sample"), _ALL),
    Case(gp.IntrinsicPNS(N_COMPONENTS), directions, interfaces=_ALL),
    Case(gp.ExtrinsicPNS(N_COMPONENTS), directions, interfaces=_ALL),
    Case(gp.TangentPCA(None, N_COMPONENTS), directions, _REDUCER, _ALL),
    Case(gp.ExactPGA(None, N_COMPONENTS), directions, _REDUCER, _ALL),
    Case(gp.PCA(N_COMPONENTS), bent, interfaces=_ALL),
    Case(gp.FrechetMean(), directions, (), ("Dask",)),
    Case(gp.ShapeToSphere(ambient_dim=2), landmarks, interfaces=()),
    Case(gp.CompositionToSphere(), counts),
    Case(gp.LatLonToSphere(), places),
    Case(gp.TorusToSphere(), angles),
    Case(gp.TorusPCA(N_COMPONENTS), angles),
    Case(gp.TwoNN(), bent, (), (), 20_000),
    Case(gp.Gride(), bent, (), (), 20_000),
    Case(patches.PatchProjection(20, **_PATCH, random_state=0), images, ("transform",)),
    Case(
        patches.PatchObliqueRandomForestClassifier(20, **_PATCH, random_state=0),
        images,
        ("predict",),
        (),
        20_000,
    ),
]


def jobs(size: str) -> Iterator[tuple[str, str, Job]]:
    """Yield the name of a method, an interface, and a call. Only one backend is active."""
    for case in CASES:
        n_rows = min(SIZES[size], case.most_rows)
        rows = case.data(max(n_rows, SIZES["small"]), WIDTHS[size])
        labels = rows[:, 0] > np.median(rows[:, 0])
        model, name = clone(case.model).fit(rows, labels), type(case.model).__name__
        if n_rows > 1:
            for interface, given in _inputs(case, rows):
                yield f"{name}.fit", interface, partial(clone(model).fit, given, labels)
            yield from _bare(f"{name}.fit", rows.T, rows)
        for method in case.methods:
            yield from _calls(case, model, method, rows[:n_rows])
    if size != "one row":
        yield from _functions(directions(SIZES[size], WIDTHS[size]))


def _inputs(case: Case, rows: np.ndarray) -> Iterator[tuple[str, Any]]:
    if backend.USES_TORCH:
        yield "PyTorch", torch.tensor(rows)
    else:
        yield "NumPy", rows
        if "Dask" in case.interfaces:
            yield "Dask", da.from_array(rows, chunks=(40_000, -1))


def _calls(case: Case, model: Any, method: str, rows: np.ndarray) -> Iterator[tuple[str, str, Job]]:
    name, call = f"{type(model).__name__}.{method}", getattr(model, method)
    if method == "sample":
        yield name, next(_inputs(case, rows))[0], partial(call, len(rows))
        return
    is_inverse = method == "inverse_transform"
    given = model.transform(rows) if is_inverse else rows
    for interface, data in _inputs(case, given):
        yield name, interface, partial(_finished, call, data)
    if backend.USES_TORCH:
        return
    # The least that a linear map could do: one product, to or from a few columns.
    n_columns = rows.shape[1] if is_inverse else N_COMPONENTS + 1
    yield from _bare(name, given, np.ones((given.shape[1], n_columns)))
    if method.endswith("transform") and "ONNX" in case.interfaces:
        yield name, "ONNX", runner(gp.to_onnx(model, given[:1], inverse=is_inverse), given)
    if method.endswith("transform") and "torch module" in case.interfaces:
        layer = gp.to_torch(model)
        layer_call = layer.inverse if is_inverse else layer
        yield name, "torch module", partial(layer_call, torch.tensor(given))


def _bare(name: str, left: np.ndarray, right: np.ndarray) -> Iterator[tuple[str, str, Job]]:
    if not backend.USES_TORCH:
        yield name, "matrix product", partial(np.matmul, left, right)


def _finished(call: Callable[[Any], Any], data: Any) -> object:
    result = call(data)
    return result.compute() if isinstance(result, da.Array) else result


def _functions(rows: np.ndarray) -> Iterator[tuple[str, str, Job]]:
    interface, given = next(_inputs(CASES[0], rows))
    model = gp.PNS(None, N_COMPONENTS).fit(given)
    yield "compare", interface, partial(gp.compare, given)
    yield "PNS.summary", interface, model.summary
    yield "to_onnx", interface, partial(gp.to_onnx, model, rows[:1])
    yield "to_torch", interface, partial(gp.to_torch, model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        yield "save", interface, partial(gp.save, model, path)
        yield "load", interface, partial(gp.load, path)
