"""What every fit satisfies. A file is held to it before it is believed."""

import dataclasses
import itertools
import math
import numbers
from typing import Any, get_origin, get_type_hints

import numpy as np

from geomstats_pns.core.levels import EVIDENCE, Levels
from geomstats_pns.core.record import Record, Variances
from geomstats_pns.geometry.axes import AxisMap
from geomstats_pns.geometry.frames import SubsphereMap
from geomstats_pns.geometry.linear import LinearMap, TangentMap
from geomstats_pns.geometry.maps import FrozenMap
from geomstats_pns.geometry.nested import NestedSpheres
from geomstats_pns.geometry.places import LatLonMap
from geomstats_pns.geometry.procrustes import ShapeMap
from geomstats_pns.geometry.product import ChainMap, ProductMap, StackedSpheres
from geomstats_pns.geometry.simplex import SimplexMap
from geomstats_pns.geometry.sparse_map import SparseMap
from geomstats_pns.geometry.torus import TorusMap, TorusScores, WrappedMap
from geomstats_pns.geometry.warps import WarpMap
from geomstats_pns.outliers.screen import Screen
from geomstats_pns.spaces.factors import Factors
from geomstats_pns.spaces.products import Product
from geomstats_pns.spaces.sphere import Sphere

# Axes that came from scikit-learn or torch may have been float32.
_ROUNDING = 1e-4
# An estimator with the attribute on the left needs the field on the right.
_NEEDS = {
    "nested_sphere": "spheres",
    "basis_": "levels",
    "estimate_": "mean",
    "embedding_": "embedding",
    "offset_": "embedding",
}


def check_part(part: Any) -> None:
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
    if getattr(part, "period", 360) not in (360, math.tau) or not _is_possible(part):
        raise ValueError(f"its {kind.__name__} has impossible values")


def check_model(kind: type, record: Record) -> None:
    """Refuse a record that lacks what this class of estimator reads."""
    needs = {field for name, field in _NEEDS.items() if hasattr(kind, name)}
    if not record.n_samples:
        # A model that was trained in torch knows no rows, and chose no levels.
        needs.discard("levels")
    lacks = [getattr(record, field) is None for field in needs]
    if hasattr(kind, "transform"):
        n_scores = record.n_outputs if hasattr(kind, "explained_variance_") else 0
        lacks.append(record.n_outputs < 1 or len(record.variances.of_scores) < n_scores)
    if any(lacks):
        raise ValueError(f"its record is not that of a {kind.__name__}")


def _is_possible(part: Any) -> bool | np.bool_:
    match part:
        case Record():
            return _fits_together(part)
        case Variances():
            is_whole = part.score_shares.shape == part.of_scores.shape
            values = np.r_[part.of_scores, part.score_shares, part.errors, part.frechet, part.noise]
            is_wrong = ((values < 0) | np.isinf(values)).any() or sum(
                part.score_shares
            ) > 1 + _ROUNDING
            return is_whole and not is_wrong
        case Levels():
            count = len(part.n_iter)
            shapes = part.is_small.shape, part.converged.shape, part.evidence.shape
            is_whole = shapes == ((count,), (count,), (count, len(EVIDENCE)))
            return is_whole and count < part.dim and part.left_out >= 0
        case NestedSpheres():
            count, radii = part.basis.shape[1] - 1, part.radii
            is_whole = radii.shape == (count - 1,) and 1 <= part.n_scores <= count
            in_range = ((radii > 0) & (radii < math.pi / 2 + _ROUNDING)).all()
            return is_whole and in_range and _is_orthonormal(part.basis)
        case SubsphereMap():
            is_on_sphere = _is_unit(np.append(part.center, part.radius)) and part.radius >= 0
            is_whole = part.center.shape == (part.n_inputs,)
            return is_whole and is_on_sphere and (not part.radius or _is_orthonormal(part.frame))
        case LinearMap():
            is_whole = part.gains.shape + part.mean.shape == part.components.shape
            return is_whole and part.gains.min() >= 0 and _is_orthonormal(part.components.T)
        case TangentMap():
            is_whole = part.base_point.shape == (part.n_inputs,)
            return is_whole and _is_unit(part.base_point) and part.radius > 0
        case ShapeMap():
            is_posed = part.pose is None or _is_orthonormal(part.pose)
            return part.ambient_dim in (2, 3) and _is_unit(part.mean) and is_posed
        case SimplexMap():
            return part.n_parts >= 2 and 0 < part.power <= 1
        case LatLonMap():
            return part.latitude_column in (0, 1)
        case AxisMap():
            is_whole = part.side.ndim == 1 and (type(part) is AxisMap or part.n_outputs == 4)
            return is_whole and _is_unit(part.side)
        case WarpMap():
            return part.n_points >= 3 and part.start < part.end
        case TorusMap():
            order = part.permutation
            is_whole = order.shape == (*part.centers.shape, *part.middles.shape)
            return is_whole and np.isin(order, [0, 1]).all() and _is_orthonormal(order)
        case WrappedMap():
            return part.centers.shape == part.middles.shape
        case TorusScores():
            return part.torus.n_outputs == part.reducer.n_inputs
        case Screen():
            scores, pairs = part.score_means.shape, (part.medians.shape, part.steps.shape)
            is_whole = part.axes.shape == scores + part.center.shape and pairs == ((2,), (2,))
            is_whole = is_whole and part.score_spreads.shape == scores
            return is_whole and min(part.score_spreads.min(), part.steps.min()) > 0
        case StackedSpheres():
            models = zip(part.bases, part.radii, strict=True)
            return all(_is_possible(NestedSpheres(basis, radii, 1)) for basis, radii in models)
        case ChainMap():
            return all(a.n_outputs == b.n_inputs for a, b in itertools.pairwise(part.steps))
        case ProductMap():
            _, inputs, outputs = part.spans()[-1]
            is_whole = (inputs.stop, outputs.stop) == (part.n_inputs, part.n_outputs)
            is_undone = _is_in_order(part.columns[part.places], part.n_inputs)
            return is_whole and is_undone and part.weights.min() > 0
        case Factors():
            return part.weights.shape == part.columns.shape[:1] and part.weights.min() > 0
        case Product():
            return _is_in_order(np.sort(part.columns), part.width)
        case SparseMap():
            # SciPy's product trusts its indices.
            part.to_matrix().check_format(full_check=True)
    return True


def _fits_together(record: Record) -> bool:
    width, maps, names = record.geometry.width, record.maps, record.feature_names
    spread = record.variances
    measured = np.concatenate(
        [spread.of_scores, spread.score_shares, spread.errors, [spread.noise]]
    )
    checks = [
        not record.n_samples or not np.isnan(measured).any(),
        record.n_samples >= 0 and record.n_iter >= 0,
        all(isinstance(each, FrozenMap) for each in maps),
        not maps or maps[0].n_inputs == width,
        all(first.n_outputs == second.n_inputs for first, second in itertools.pairwise(maps)),
        names is None or len(names) == width,
        record.inliers is None or record.inliers.sum() == record.n_samples,
    ]
    if record.mean is not None:
        checks.append(record.geometry.read_point(record.mean, "its mean").shape == (width,))
        checks.append(not isinstance(record.geometry, Sphere) or _is_unit(record.mean))
    return all(checks)


def _is_in_order(indices: np.ndarray, size: int) -> bool:
    return (
        indices.shape == (size,)
        and indices.dtype.kind == "i"
        and bool((indices == np.arange(size)).all())
    )


def _is_unit(vector: np.ndarray) -> bool:
    return bool(abs(np.linalg.norm(vector) - 1) < _ROUNDING)


def _is_orthonormal(columns: np.ndarray) -> bool:
    """Test on a few random vectors, which costs no more than reading the columns."""
    if not 1 <= columns.shape[1] <= len(columns):
        return False
    probes = np.random.default_rng(0).standard_normal((columns.shape[1], 3))
    return bool(abs(columns.T @ (columns @ probes) - probes).max() < 10 * _ROUNDING)
