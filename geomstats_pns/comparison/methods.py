"""The methods of a comparison: which they are, and what they are called."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from geomstats_pns.comparison.log_ratio import LogRatioPCA
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.compositions import CompositionToSphere
from geomstats_pns.spaces.rotations import is_rotation_group
from geomstats_pns.spaces.torus import AngleTransformer, TorusToSphere


@dataclass(frozen=True)
class Method:
    """An unfitted estimator, and whether it is given the raw rows in place of unit vectors."""

    estimator: Any
    takes_raw: bool


def named_methods(methods: Any, raw_methods: Any, sample: Sample, count: int) -> dict[str, Method]:
    """Return copies of the estimators by name, each set to ``count`` components."""
    listed = _listed(_defaults(sample) if methods is None else methods, "methods")
    marked = [] if raw_methods is None else _listed(raw_methods, "raw_methods")
    if not listed + marked:
        raise ValueError("methods is empty. Pass a list of estimators, or leave it out.")
    seen: Counter[str] = Counter()
    named = {}
    for index, (name, estimator) in enumerate(listed + marked):
        takes_raw = index >= len(listed) or _brings_its_adapter(estimator)
        if takes_raw and sample.adapter is None:
            raise ValueError(f"{name} takes raw data, so pass its adapter as compare's space too.")
        seen[name] += 1
        unique = name if seen[name] == 1 else f"{name} ({seen[name]})"
        named[unique] = Method(_with_count(estimator, count), takes_raw)
    return named


def _defaults(sample: Sample) -> dict[str, Any]:
    """Return the methods on the sphere, after the usual one for this kind of data."""
    usual: dict[str, Any] = {}
    if isinstance(sample.adapter, CompositionToSphere) and not sparse.issparse(sample.raw):
        usual["Log-ratio PCA"] = LogRatioPCA()
    if isinstance(sample.adapter, TorusToSphere):
        usual["Wrapped PCA"] = TorusPCA(unit=sample.adapter.unit, method="wrapped")
    return usual | {
        "Euclidean PCA": PCA(),
        "Tangent PCA": TangentPCA(),
        "Exact PGA": ExactPGA(),
        "Great-sphere PNS": PNS(subsphere="great"),
        "PNS": PNS(),
    }


def _listed(methods: Any, parameter: str) -> list[tuple[str, Any]]:
    if isinstance(methods, Mapping):
        return [(str(name), estimator) for name, estimator in methods.items()]
    if isinstance(methods, list | tuple):
        return [(_name(estimator), estimator) for estimator in methods]
    raise TypeError(
        f"{parameter} must be a list of estimators, or a dict of them by name; got {methods!r}."
    )


def _brings_its_adapter(estimator: Any) -> bool:
    if isinstance(estimator, Pipeline):
        return _brings_its_adapter(estimator[0])
    space = getattr(estimator, "space", None)
    has_raw_space = isinstance(space, PreShapeSpace | Adapter) or is_rotation_group(space)
    return has_raw_space or isinstance(estimator, Adapter | AngleTransformer | LogRatioPCA)


def _reducer(estimator: Any) -> Any:
    """Return a pipeline's last step that has ``n_components``, or else its very last."""
    if not isinstance(estimator, Pipeline):
        return estimator
    steps = [_reducer(step) for _, step in reversed(estimator.steps)]
    return next((step for step in steps if hasattr(step, "n_components")), steps[0])


def library(estimator: Any) -> str:
    """Return the name of the package that defines an estimator."""
    return type(estimator).__module__.partition(".")[0]


def _name(estimator: Any) -> str:
    step = _reducer(estimator)
    name = type(step).__name__
    if library(step) in ("geomstats", "sklearn"):
        return f"{library(step)} {name}"
    rule = getattr(step, "subsphere", "auto")
    return f"{name} ({rule})" if isinstance(rule, str) and rule != "auto" else name


def _with_count(estimator: Any, count: int) -> Any:
    needed = ("fit", "transform", "inverse_transform")
    if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in needed):
        raise TypeError(
            "Each method must be an estimator with fit, transform and inverse_transform, such as "
            f"PNS(); got {estimator!r}."
        )
    copy = clone(estimator, safe=False)
    step = _reducer(copy)
    if isinstance(step, ExtrinsicPNS):
        raise TypeError(
            "ExtrinsicPNS gives unit vectors, not scores. Pass PNS: it is the same fit, and with "
            "y the scores on y list both."
        )
    if hasattr(step, "n_components"):
        step.n_components = count
    return copy
