"""Values as JSON that points to arrays, and back. Only a registered class is ever built.

A dataclass is held under its name, with the names of its fields. Adding or renaming a field, or
changing what one means, needs a new ``VERSION`` and a step in ``migrations.py``.
"""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any, get_origin, get_type_hints

import numpy as np
from geomstats.geometry.manifold import Manifold
from sklearn.pipeline import Pipeline

from geomstats_pns import backend
from geomstats_pns.core.geometry import Copies, Euclidean, Geometry
from geomstats_pns.core.record import Levels, Record, Variances
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, NumberMap, SphereLog, TangentMap
from geomstats_pns.geometry.maps import Map
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres
from geomstats_pns.geometry.tangent_frames import LogFrame
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.exact_pga import ExactPGA
from geomstats_pns.learning.frechet_mean import FrechetMean
from geomstats_pns.learning.pca import PCA
from geomstats_pns.learning.pns import PNS
from geomstats_pns.learning.scikit_pns import ExtrinsicPNS, IntrinsicPNS
from geomstats_pns.learning.tangent_pca import TangentPCA
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.outlier_detector import OutlierDetector
from geomstats_pns.outliers.screen import Screen
from geomstats_pns.patches.drawing import SparseMap
from geomstats_pns.patches.projection import Images, PatchProjection
from geomstats_pns.spaces import SAVED, Adapter, register
from geomstats_pns.storage.spaces import SPACES, decode_space, encode_space
from geomstats_pns.validation import check_memory

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


register(PNS, IntrinsicPNS, ExtrinsicPNS, CompositePNS, ExactPGA, TangentPCA, PCA, TorusPCA)
register(FrechetMean, OutlierDetector, Screen, PatchProjection, Images, SparseMap)
register(Record, Variances, Levels, Euclidean, Copies)
register(NestedSpheres, SubsphereMap, LinearMap, TangentMap, SphereLog, NumberMap, LogFrame)
register(ProductMap, StackedSpheres, ChainMap)


class UnknownClassError(ValueError):
    """A file names a class that is not registered."""


def is_saved(value: Any) -> bool:
    """Tell whether the class of this value is registered, or its namesake from the same cell."""
    kind = type(value)
    return kind.__name__ in SAVED and SAVED[kind.__name__].__module__ == kind.__module__


def class_named(name: str) -> Any:
    """Return the registered class of this name."""
    if name not in SAVED:
        raise UnknownClassError(name)
    return SAVED[name]


class Encoder:
    """Turns values into JSON, and collects the arrays that it points to."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays

    def encode(self, value: Any) -> Any:
        """Return plain JSON for a plain value, and an object with a ``"type"`` for any other."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | str):
            return value
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple | range):
            return {"type": "tuple", "items": self.encode(list(value))}
        if isinstance(value, dict):
            return {"type": "dict", "items": self.encode_each(value)}
        name = type(value).__name__
        if is_saved(value) and dataclasses.is_dataclass(value):
            named = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"type": name} | self.encode_each(named)
        if is_saved(value) and isinstance(value, Adapter):
            parameters = self.encode_each(value.get_params())
            return {"type": "Adapter", "name": name, "parameters": parameters}
        if type(value) is Pipeline:
            return {"type": "Pipeline", "steps": self.encode(list(value.steps))}
        if isinstance(value, Adapter | Map | Geometry):
            raise TypeError(
                f"To save a {name}, pass that class to geomstats_pns.spaces.register first."
            )
        if isinstance(value, Manifold):
            return encode_space(value)
        if isinstance(value, np.random.Generator):
            return {"type": "Generator", "state": self.encode(value.bit_generator.state)}
        if isinstance(value, np.random.RandomState):
            return {"type": "RandomState", "state": self.encode(value.get_state(legacy=False))}
        if hasattr(value, "__array__"):
            return self._encode_array(value)
        raise TypeError(
            f"A file cannot hold a {name}. If that is a parameter, replace it with set_params, "
            "which keeps the fit."
        )

    def encode_each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Encode values by name."""
        return {name: self.encode(value) for name, value in values.items()}

    def _encode_array(self, value: Any) -> Any:
        if backend.is_dask(value):
            check_memory(2 * value.nbytes, "Saving embedding_", "Fit PNS, which keeps none.")
        array = backend.to_host(value)
        if array.dtype.kind not in "biuf":
            return self.encode(array.tolist())
        known = (key for key, other in self.arrays.items() if other is array)
        key = next(known, f"array_{len(self.arrays)}")
        self.arrays[key] = array
        return {"type": "array", "key": key}


def decode(node: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Return the value that :meth:`Encoder.encode` was given."""
    if isinstance(node, list):
        return [decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "array":
            return arrays[node["key"]]
        case "tuple":
            return tuple(decode(node["items"], arrays))
        case "dict":
            return decode_each(node["items"], arrays)
        case name if name in SPACES or name == "SO(3)":
            return decode_space(node)
        case "Pipeline":
            return Pipeline(decode(node["steps"], arrays))
        case "Adapter" if issubclass(kind := class_named(node["name"]), Adapter):
            return kind(**decode_each(node["parameters"], arrays))
        case "Generator":
            return np.random.Generator(_bit_generator(decode(node["state"], arrays)))
        case "RandomState":
            state = decode(node["state"], arrays)
            random_state = np.random.RandomState(_bit_generator(state))
            random_state.set_state(state)
            return random_state
    fields = {name: value for name, value in node.items() if name != "type"}
    kind = class_named(node["type"])
    if lacking := [each.name for each in dataclasses.fields(kind) if each.name not in fields]:
        raise ValueError(f"its {kind.__name__} lacks {lacking}")
    part = kind(**decode_each(fields, arrays))
    _check_part(part)
    return part


def decode_each(nodes: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Decode values by name."""
    return {name: decode(node, arrays) for name, node in nodes.items()}


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = state
    return bits


def _check_part(part: Any) -> None:
    """Refuse a map, a geometry or a part of a record that no fit could have made."""
    kind, hints = type(part), get_type_hints(type(part))
    for field in dataclasses.fields(part):
        value, hint = getattr(part, field.name), hints[field.name]
        hint = numbers.Real if hint is float else get_origin(hint) or hint
        if hint in (int, numbers.Real, bool, tuple, dict) and not isinstance(value, hint):
            raise ValueError(f"{kind.__name__}.{field.name} has the wrong type")
        # A test that was not run gives NaN. Whether variances may be unknown is up to the record.
        is_known = kind is not Variances and (kind, field.name) != (Levels, "evidence")
        if isinstance(value, float | np.ndarray) and is_known and not np.isfinite(value).all():
            raise ValueError(f"{kind.__name__}.{field.name} holds NaN or infinity")
    if not part.is_valid():
        raise ValueError(f"its {kind.__name__} has impossible values")
