"""Older files, rewritten as the current format. Their arrays stay, and a few may be added."""

from dataclasses import MISSING, fields, is_dataclass
from typing import Any

import numpy as np

from geomstats_pns.core.models import is_empty
from geomstats_pns.spaces import SAVED
from geomstats_pns.storage.values import Encoder, decode

VERSION = 3
Node = dict[str, Any]
Arrays = dict[str, np.ndarray]


def upgraded(header: Node, arrays: Arrays) -> Node:
    """Return a header of any earlier version as one of the current version."""
    if header["version"] == 1:
        header = header | {"version": 2, "record": _record_of_version_1(header, arrays)}
    return _model_of_version_2(header, arrays) if header["version"] == 2 else header


def _model_of_version_2(model: Any, arrays: Arrays) -> Any:
    if is_empty(model):
        return model
    if model["estimator"] == "Pipeline":
        steps = [[name, _model_of_version_2(step, arrays)] for name, step in model["steps"]]
        return model | {"steps": steps}
    record = _record_of_version_2(model["record"], model["estimator"], arrays)
    return model | {"record": _parts_of_version_2(record, arrays)}


def _record_of_version_2(old: Node, estimator: str, arrays: Arrays) -> Node:
    """Version 2 held one list of ``maps``, and in ``chosen`` what those now hold themselves."""
    record = {name: value for name, value in old.items() if name not in ("maps", "chosen")}
    maps, chosen = list(old["maps"]["items"]), old["chosen"]["items"]
    if estimator == "TorusPCA":
        (whole,) = maps
        maps = [whole["torus"], whole.get("spheres") or whole["linear"]]
    if estimator.startswith("Torus"):
        names = ("center", "order") if maps[0]["type"] == "TorusMap" else ("center",)
        maps[0] = maps[0] | {name: chosen[name] for name in names}
    if estimator == "OutlierDetector":
        maps[-1] = maps[-1] | {name: chosen[name] for name in ("limit", "alpha")}
        if not maps[-1]["is_curved"]:
            maps.insert(0, _log_map(record["geometry"], record.pop("mean"), arrays))
    reduction = maps.pop() if maps and not estimator.endswith("ToSphere") else None
    return record | {"charts": _tuple(maps), "reduction": reduction}


def _parts_of_version_2(node: Any, arrays: Arrays) -> Any:
    """Rewrite the parts of a product, and give every part the fields that it lacks."""
    if isinstance(node, list):
        return [_parts_of_version_2(each, arrays) for each in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "ProductFrame":
        log = _log_map(node["space"], node["base_point"], arrays)
        node = {"type": "LogFrame", "frame": node["frame"], "log": log}
    elif node.get("type", "").endswith("Factors"):
        geometry = _factor_of_version_2(node, arrays[node["columns"]["key"]].shape[1])
        node = {"type": "Copies", "geometry": geometry} | _kept(node, "columns", "weights")
    node = {name: _parts_of_version_2(value, arrays) for name, value in node.items()}
    if not is_dataclass(kind := SAVED.get(node.get("type", ""))):
        return node
    # Scores of rotations stay in half angles, since the default of sphere_radius is 1.
    lacking = [each for each in fields(kind) if each.name not in node]
    defaults = {each.name: each.default for each in lacking if each.default is not MISSING}
    makers = {each.name: each.default_factory for each in lacking}
    defaults |= {name: make() for name, make in makers.items() if callable(make)}
    return node | Encoder(arrays).encode_each(defaults)


def _factor_of_version_2(node: Node, width: int) -> Node:
    if node["type"] == "SphereFactors":
        return {"type": "Sphere", "n_columns": width, "must_be_unit": True}
    if node["type"] == "ShapeFactors":
        size = {"k_landmarks": width // node["ambient_dim"]}
        return {"type": "Shapes"} | size | _kept(node, "ambient_dim")
    return {"type": "Numbers"} | _kept(node, "are_positive")


def _log_map(geometry: Node, point: Node, arrays: Arrays) -> Node:
    found = decode(_parts_of_version_2(geometry, arrays), arrays)
    return Encoder(arrays).encode(found.log_map(decode(point, arrays)))


def _kept(node: Node, *names: str) -> Node:
    return {name: node[name] for name in names}


def _record_of_version_1(header: Node, arrays: Arrays) -> Node:
    """Version 1 held an estimator's attributes one by one, as its ``state``."""
    state, names = header["state"], header["feature_names"]
    maps = [state["map"]] if "map" in state else []
    if maps and "alignment" in state.get("domain", {}):
        maps.insert(0, state["domain"]["alignment"])
    variances = _renamed(
        state,
        of_scores="variances",
        score_shares="shares",
        errors="errors",
        frechet="variance",
        noise="noise_variance",
    )
    return {
        "type": "Record",
        "geometry": _geometry_of_version_1(state, arrays),
        "maps": _tuple(maps),
        "feature_names": None if names is None else _tuple(names),
        "variances": {"type": "Variances"} | variances,
        "chosen": {"type": "dict", "items": _renamed(state, center="center", order="order")},
    } | _renamed(
        state,
        n_samples="n_samples",
        n_iter="n_iter",
        spheres="spheres",
        levels="levels",
        embedding="embedding",
        mean="point",
    )


def _geometry_of_version_1(state: Node, arrays: Arrays) -> Node:
    source = state.get("domain") or state["map"]
    match source["type"]:
        case "SphereDomain":
            unit = source["must_be_unit"]
            return {"type": "Sphere", "n_columns": source["width"], "must_be_unit": unit}
        case "ShapeDomain" | "ShapeMap":
            k_landmarks, ambient_dim = arrays[source.get("alignment", source)["mean"]["key"]].shape
            sizes = {"k_landmarks": k_landmarks, "ambient_dim": ambient_dim}
            return {"type": "Shapes", "is_flat": state.get("is_flat", False)} | sizes
        case "TorusMap" | "TorusSpheres":
            torus = source.get("torus", source)
            given = {"is_unit_given": state["is_unit_given"]}
            return {"type": "Torus", "period": torus["period"], "middles": torus["middles"]} | given
        case "SimplexMap":
            return {"type": "Compositions", "chart": source}
        case "LatLonMap":
            return {"type": "Places", "chart": source}
        case "SparseMap":
            return {"type": "Images", "n_columns": state["n_features"], "dims": state["data_dims"]}
    return {"type": "Euclidean", "n_columns": state["n_features"]}


def _renamed(state: Node, **old_names: str) -> Node:
    return {new: state[old] for new, old in old_names.items() if old in state}


def _tuple(items: list[Any]) -> Node:
    return {"type": "tuple", "items": items}
