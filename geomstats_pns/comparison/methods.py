"""The methods of a comparison: which they are, and what they are called."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from geomstats_pns.comparison.log_ratio import LogRatioPCA
from geomstats_pns.comparison.sample import Sample
from geomstats_pns.geometry.manifolds import is_round
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.compositions import Compositions
from geomstats_pns.spaces.manifold import AnyManifold
from geomstats_pns.spaces.product_spaces import known_product
from geomstats_pns.spaces.sphere import Sphere
from geomstats_pns.spaces.torus import AngleTransformer, TorusToSphere


@dataclass(frozen=True)
class Method:
    """An unfitted estimator, and whether it is given the raw rows in place of the points."""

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
        copy = _with_count(estimator, count)
        if not sample.is_on_sphere and getattr(copy, "space", False) is None:
            # Without a space, it would read these rows as directions.
            copy.space = sample.space
        takes_raw = index >= len(listed) or _brings_its_space(copy)
        if takes_raw and isinstance(sample.geometry, Sphere):
            raise ValueError(f"{name} takes raw data, so pass its adapter as compare's space too.")
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = Method(copy, takes_raw)
    return named


def weight_options(estimator: Any, weights: np.ndarray | None) -> dict[str, np.ndarray]:
    """Return the arguments of ``fit`` that give the weights to every step that takes them."""
    if weights is None:
        return {}
    if not has_fit_parameter(_reducer(estimator), "sample_weight"):
        raise TypeError(
            f"{type(_reducer(estimator)).__name__} takes no sample_weight, so it cannot be "
            "compared with weights. Leave out that method, or the weights."
        )
    # With a mean of one, they do not change the strength of a method's own penalty.
    return dict.fromkeys(_weight_parameters(estimator), weights / weights.mean())


def _weight_parameters(estimator: Any) -> list[str]:
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return [f"{name}__{each}" for name, step in steps for each in _weight_parameters(step)]
    return ["sample_weight"] if has_fit_parameter(estimator, "sample_weight") else []


def _defaults(sample: Sample) -> dict[str, Any]:
    """Return the usual method for this kind of data, and then all that the space allows."""
    methods: dict[str, Any] = {}
    if isinstance(sample.geometry, Compositions) and not sparse.issparse(sample.raw):
        methods["Log-ratio PCA"] = LogRatioPCA()
    if is_torus := isinstance(sample.space, TorusToSphere):
        methods["Wrapped PCA"] = TorusPCA(unit=sample.space.unit, method="wrapped")
    if sample.is_on_sphere:
        return methods | {
            "Euclidean PCA": PCA(),
            "Tangent PCA": TangentPCA(),
            "Exact PGA": ExactPGA(),
            "Great-sphere PNS": PNS(subsphere="great"),
            "PNS": PNS(),
        }
    geometry, product = sample.geometry, known_product(sample.space)
    if geometry.has_projection if isinstance(geometry, AnyManifold) else product is None:
        methods["Euclidean PCA"] = PCA()
    composite = {"Composite PNS": CompositePNS(sample.space)} if product else {}
    # On the torus, wrapped PCA is tangent PCA.
    return methods if is_torus else methods | {"Tangent PCA": TangentPCA()} | composite


def _listed(methods: Any, parameter: str) -> list[tuple[str, Any]]:
    if isinstance(methods, Mapping):
        return [(str(name), estimator) for name, estimator in methods.items()]
    if isinstance(methods, list | tuple):
        return [(_name(estimator), estimator) for estimator in methods]
    raise TypeError(
        f"{parameter} must be a list of estimators, or a dict of them by name; got {methods!r}."
    )


def _brings_its_space(estimator: Any) -> bool:
    """Tell whether a method reads something other than unit vectors."""
    if isinstance(estimator, Pipeline):
        return _brings_its_space(estimator[0])
    if (space := getattr(estimator, "space", None)) is not None:
        return not (isinstance(space, Hypersphere) and is_round(space) and not space.intrinsic)
    return isinstance(estimator, Adapter | AngleTransformer | LogRatioPCA)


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
