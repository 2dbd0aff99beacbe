"""Fitted models as ONNX graphs and torch modules. An extra is imported when it is first needed."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.pipeline import make_pipeline

from geomstats_pns import backend
from geomstats_pns.core.models import has_record, record_of, steps_of
from geomstats_pns.core.record import Record
from geomstats_pns.validation import as_floats, check_choice, check_output_order, column_names

__all__ = ["to_onnx", "to_torch"]


def to_onnx(model: Any, X: Any, *, inverse: bool = False, after: Any = None, **options: Any) -> Any:
    """Return the ONNX graph of a fitted model's ``transform`` or ``inverse_transform``.

    The graph takes any number of rows, uses standard operators only, and checks no input.

    Parameters
    ----------
    model : transformer or Pipeline
        Fitted. A pipeline may hold any step that skl2onnx converts; for ``inverse``, only ours.
    X : array-like, shape=[n_samples, ...]
        An example of the graph's input, such as ``X[:1]`` or ``scores[:1]``. Only its shape and
        type count: float32 gives a float32 graph, and all else a float64 one.
    inverse : bool, default=False
        Export ``inverse_transform``.
    after : onnx.ModelProto, optional
        A graph, such as an exported encoder, whose one output is to be the model's input. The
        result is the two joined, in the versions of this graph.
    **options
        Passed to ``skl2onnx.convert_sklearn``. ``target_opset`` must be 13 or later. By default
        it is 20, as for ``torch.onnx.export``.

    Returns
    -------
    graph : onnx.ModelProto
        Its one input is named ``"X"``, unless it has the inputs of ``after``.

    Examples
    --------
    >>> import pytest; _ = pytest.importorskip("skl2onnx")
    >>> import numpy as np
    >>> from onnxruntime import InferenceSession
    >>> from geomstats_pns import PNS, util
    >>> points = np.asarray(util.circular_data(random_state=0))
    >>> pns = PNS().fit(points)
    >>> session = InferenceSession(to_onnx(pns, points[:1]).SerializeToString())
    >>> (scores,) = session.run(None, {"X": points})
    >>> bool(abs(scores - pns.transform(points)).max() < 1e-12)
    True
    """
    check_choice("inverse", inverse, (False, True))
    _import_extra("skl2onnx", "onnx")
    from geomstats_pns.export import onnx_models
    from geomstats_pns.export.onnx_models import Step

    options.setdefault("name", f"ONNX({'inverse of ' * inverse}{type(model).__name__})")
    if inverse:
        transformers = transformers_of(model, "The export of an inverse")
        check_output_order(transformers[-1], X)
        model = make_pipeline(*(Step(step, inverse=True) for step in reversed(transformers)))
    else:
        _check_column_order(model, X)
    if after is None:
        return onnx_models.convert(model, _example(X), **options)
    return onnx_models.convert_after(after, model, _example(X), **options)


def to_torch(model: Any, *, trainable: bool = False) -> Any:
    """Return a fitted model as a differentiable ``torch.nn.Module``, under either backend.

    The module runs the same code as ``transform``, on a copy of the model's numbers. It checks the
    shape of its input, and not the values.

    Parameters
    ----------
    model : transformer or Pipeline
        A fitted transformer of this package, or a pipeline of them.
    trainable : bool, default=False
        Make axes, radii and means parameters. Under any optimiser, axes stay orthonormal and radii
        stay in ``(0, pi / 2]``. Adapters and patch projections stay fixed.

    Returns
    -------
    layer : torch.nn.Module
        Its ``forward``, ``inverse`` and ``reconstruction_error`` take any leading batch axes and
        follow their input's dtype. :func:`from_torch` turns it back into an estimator.

    Examples
    --------
    >>> import pytest; torch = pytest.importorskip("torch")
    >>> from geomstats_pns import PNS, util
    >>> points = util.circular_data(random_state=0)
    >>> layer = to_torch(PNS(n_components=1).fit(points), trainable=True)
    >>> batch = torch.as_tensor(points).reshape(4, 25, 3)
    >>> layer(batch).shape
    torch.Size([4, 25, 1])
    >>> loss = layer.reconstruction_error(batch).square().mean()
    >>> loss.backward()
    >>> torch.optim.Adam(layer.parameters()).step()
    """
    check_choice("trainable", trainable, (False, True))
    _import_extra("torch", "torch")
    from geomstats_pns.export.layers import Layer

    return Layer(model, trainable)


def _example(X: Any) -> np.ndarray:
    if sparse.issparse(X) or backend.is_dask(X):
        X = np.zeros((1, *X.shape[1:]), X.dtype)
    return backend.to_host(as_floats(X))


def _check_column_order(model: Any, X: Any) -> None:
    names = getattr(model, "feature_names_in_", None)
    if names is not None and column_names(X) not in (None, list(names)):
        raise ValueError(
            "The columns of X are not those of the fit, in their order, and the graph reads them "
            "by position. Pass X[model.feature_names_in_], here and to the graph."
        )


def _import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'This export needs {module}. Install it with: pip install "geomstats-pns[{extra}]"'
        ) from error


def transformers_of(model: Any, job: str) -> list[Any]:
    """Return the steps of a pipeline, or the model alone. All must be ours."""
    for step in (steps := steps_of(model)):
        if not (has_record(step) and isinstance(step, TransformerMixin)):
            raise TypeError(
                f"{job} takes a transformer of geomstats_pns, or a pipeline of them, and "
                f"{type(step).__name__} is not one. Slice the pipeline, as in pipeline[:-1], to "
                "leave other steps out."
            )
        exportable_record(step)
    return steps


def exportable_record(transformer: Any) -> Record:
    """Return a transformer's record, if its maps hold all that they need."""
    record = record_of(transformer)
    if record.geometry.runs_metric:
        raise TypeError(
            f"This {type(transformer).__name__} calls the metric of a geomstats manifold, "
            "which no export can follow. Run its transform in Python, and export what comes after."
        )
    return record
