"""The methods of a comparison: which they are, and what they are called."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from geomstats_pns.learning.coordinates import ExtrinsicPNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.tangent_pca import TangentPCA


def named_methods(methods: Any, count: int) -> dict[str, Any]:
    """Return unfitted copies of the estimators by name, each set to ``count`` components."""
    if methods is None:
        methods = {
            "Euclidean PCA": PCA(),
            "Tangent PCA": TangentPCA(),
            "Exact PGA": ExactPGA(),
            "Great-sphere PNS": PNS(subsphere="great"),
            "PNS": PNS(),
        }
    if not isinstance(methods, Mapping | list | tuple) or not methods:
        raise TypeError(
            f"methods must be a list of estimators, or a dict of them by name; got {methods!r}."
        )
    estimators = list(methods.values() if isinstance(methods, Mapping) else methods)
    copies = [_with_count(estimator, count) for estimator in estimators]
    names = map(str, methods) if isinstance(methods, Mapping) else map(_name, estimators)
    seen: Counter[str] = Counter()
    named = {}
    for name, copy in zip(names, copies, strict=True):
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = copy
    return named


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
            "ExtrinsicPNS gives unit vectors, not scores. Pass PNS: it is the same fit."
        )
    if hasattr(step, "n_components"):
        step.n_components = count
    return copy
