"""Older files, rewritten as the current format. Only their JSON changes; their arrays stay."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Node = dict[str, Any]


def upgraded(header: Node, arrays: Mapping[str, np.ndarray]) -> Node:
    """Return a header of any earlier version as one of the current version."""
    if header["version"] == 1:
        header = header | {"version": 2, "record": _record_of_version_1(header, arrays)}
    return header


def _record_of_version_1(header: Node, arrays: Mapping[str, np.ndarray]) -> Node:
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


def _geometry_of_version_1(state: Node, arrays: Mapping[str, np.ndarray]) -> Node:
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
