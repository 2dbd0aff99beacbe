"""Values as JSON that points to arrays, and back. Nothing is built that is not named here."""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.spaces import Adapter
from geomstats_pns.spaces.rotations import is_rotation_group, rotation_group
from geomstats_pns.storage.checks import check_part
from geomstats_pns.storage.schema import ESTIMATORS, RECORDS, name_of
from geomstats_pns.storage.spaces import SPACES, decode_space, encode_space
from geomstats_pns.validation import check_memory

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


class Encoder:
    """Turns values into JSON, and collects the arrays that it points to."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}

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
        if name := name_of(type(value), RECORDS):
            named = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"type": name} | self.encode_each(named)
        if isinstance(value, Adapter) and (name := name_of(type(value), ESTIMATORS)):
            parameters = self.encode_each(value.get_params())
            return {"type": "Adapter", "name": name, "parameters": parameters}
        if is_rotation_group(value):
            return {"type": "SO(3)", "shape": self.encode(value.shape)}
        if isinstance(value, Manifold):
            return encode_space(value)
        if isinstance(value, np.random.Generator):
            return {"type": "Generator", "state": self.encode(value.bit_generator.state)}
        if isinstance(value, np.random.RandomState):
            return {"type": "RandomState", "state": self.encode(value.get_state(legacy=False))}
        if hasattr(value, "__array__"):
            return self._encode_array(value)
        raise TypeError(f"A file cannot hold a {type(value).__name__}.")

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
        case name if name in SPACES:
            return decode_space(node)
        case "SO(3)":
            return rotation_group(decode(node["shape"], arrays))
        case "Adapter" if issubclass(kind := ESTIMATORS[node["name"]], Adapter):
            return kind(**decode_each(node["parameters"], arrays))
        case "Generator":
            return np.random.Generator(_bit_generator(decode(node["state"], arrays)))
        case "RandomState":
            state = decode(node["state"], arrays)
            random_state = np.random.RandomState(_bit_generator(state))
            random_state.set_state(state)
            return random_state
    fields = {name: value for name, value in node.items() if name != "type"}
    record = RECORDS[node["type"]](**decode_each(fields, arrays))
    check_part(record)
    return record


def decode_each(nodes: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Decode values by name."""
    return {name: decode(node, arrays) for name, node in nodes.items()}


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = state
    return bits
