"""The methods of a comparison: which they are, and what they are called."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.comparison.inputs import Inputs
from geomstats_pns.core.geometry import Geometry, Sample
from geomstats_pns.core.models import steps_of, weight_parameters
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.reading import takes_unit_rows


@dataclass(frozen=True)
class Method:
    """An unfitted estimator, and whether it is given the raw rows in place of the points."""

    estimator: Any
    takes_raw: bool


class UsualPCA(BaseEstimator):
    """PCA of the coordinates in which a kind of data is usually studied, such as log-ratios."""

    def __init__(self, geometry: Geometry, n_components: int | None = None) -> None:
        self.geometry = geometry
        self.n_components = n_components

    def fit(self, X: Any, sample_weight: np.ndarray | None = None) -> Self:
        """Find the coordinates and their principal axes, for rows that are checked already."""
        rows = backend.to_backend(self.geometry.read(X))
        self.chart_ = self.geometry.usual_chart(Sample(self.geometry, rows, weights=sample_weight))
        self.pca_ = PCA(self.n_components).fit(self._charted(rows), sample_weight=sample_weight)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the scores of raw rows."""
        return self.pca_.transform(self._charted(self.geometry.read(X)))

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        """Return the raw rows that have these scores."""
        return self.chart_.inverse(self.pca_.inverse_transform(scores))

    def _charted(self, rows: Array) -> np.ndarray:
        return self.chart_.forward(backend.to_host(rows).astype(np.float64, copy=False))


def named_methods(methods: Any, raw_methods: Any, inputs: Inputs, count: int) -> dict[str, Method]:
    """Return copies of the estimators by name, each set to ``count`` components."""
    listed = _listed(_defaults(inputs) if methods is None else methods, "methods")
    marked = [] if raw_methods is None else _listed(raw_methods, "raw_methods")
    if not listed + marked:
        raise ValueError("methods is empty. Pass a list of estimators, or leave it out.")
    seen: Counter[str] = Counter()
    named = {}
    for index, (name, estimator) in enumerate(listed + marked):
        copy = _with_count(estimator, count)
        if not inputs.is_on_sphere and getattr(copy, "space", False) is None:
            # Without a space, it would read these rows as directions.
            copy.space = inputs.space
        takes_raw = index >= len(listed) or _brings_its_space(copy)
        if takes_raw and inputs.geometry.is_sphere:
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
    return weight_parameters(estimator, weights / weights.mean())


def _defaults(inputs: Inputs) -> dict[str, Any]:
    """Return the usual method for this kind of data, and then all that the space allows."""
    geometry, methods = inputs.geometry, dict[str, Any]()
    if geometry.usual_method and not sparse.issparse(inputs.raw):
        methods[geometry.usual_method] = UsualPCA(geometry)
    if inputs.is_on_sphere:
        return methods | {
            "Euclidean PCA": PCA(),
            "Tangent PCA": TangentPCA(),
            "Exact PGA": ExactPGA(),
            "Great-sphere PNS": PNS(subsphere="great"),
            "PNS": PNS(),
        }
    if geometry.has_nearest:
        methods["Euclidean PCA"] = PCA()
    # Off the sphere, the usual method is tangent PCA under another name.
    if not geometry.usual_method:
        methods["Tangent PCA"] = TangentPCA()
    if geometry.factors and not (geometry.runs_metric or geometry.is_euclidean):
        methods["Composite PNS"] = CompositePNS(inputs.space)
    return methods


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
    first = steps_of(estimator)[0]
    has_space = not takes_unit_rows(getattr(first, "space", None))
    return has_space or isinstance(first, Adapter | TorusPCA | UsualPCA)


def _reducer(estimator: Any) -> Any:
    """Return a pipeline's last step that has ``n_components``, or else its very last."""
    steps = steps_of(estimator)[::-1]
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
