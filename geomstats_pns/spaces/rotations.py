"""Rotations in three dimensions as unit quaternions ``(x, y, z, w)``, which are axes."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np
from geomstats.geometry.manifold import Manifold
from scipy.spatial.transform import Rotation

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.geometry import Geometry
from geomstats_pns.geometry import graph, sphere
from geomstats_pns.geometry.graph import Value
from geomstats_pns.geometry.sphere import turn_toward
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.axes import Axes, AxisMap, turned_nodes
from geomstats_pns.validation import (
    UNIT_TOLERANCE,
    as_rows,
    as_samples,
    check_choice,
    check_finite,
    column_names,
    words_of,
)

IDENTITY = np.array([0.0, 0, 0, 1])
"""The quaternion that rotates nothing."""
_MATRIX_SHAPES = [(3, 3), (9,)]

_FIRSTS, _SECONDS = np.divmod(np.arange(16), 4)
_FORMS = "SciPy's Rotation converts between matrices, quaternions, vectors and Euler angles."
_SCALAR_NAMES = {"w", "qw"}
# Rounding each entry of a rotation matrix to two decimals moves it by at most half of this.
_MATRIX_TOLERANCE = 0.03


def _quadratic_forms() -> np.ndarray:
    """Return each entry of ``R = (w^2 - v.v) I + 2 v v' + 2 w [v]x`` as a form in ``(v, w)``."""
    eye, forms = np.eye(3), np.zeros((3, 3, 4, 4))
    outer = np.einsum("ai,bj->abij", eye, eye)
    forms[..., :3, :3] = outer + outer.swapaxes(2, 3)
    forms += np.multiply.outer(eye, np.diag([-1, -1, -1, 1]))
    forms[..., :3, 3] = forms[..., 3, :3] = np.cross(eye, eye[:, None])
    return forms.reshape(9, 16)


FORMS = _quadratic_forms()
"""With all flat, ``R = FORMS @ q q'``, and ``4 q q' = R @ FORMS + I``."""


@dataclass(frozen=True, eq=False)
class QuaternionMap(AxisMap):
    """Rotations given as quaternions, whose scalar part comes first or last."""

    scalar_first: bool

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of a quaternion and of a point."""
        return 4, 4

    def unturned(self, rows: Array) -> Array:
        """Return unit quaternions with the scalar last."""
        return sphere.normalize(rows[..., [1, 2, 3, 0]] if self.scalar_first else rows)

    def inverse(self, points: Array, /) -> Array:
        """Return unit quaternions in the order of the input."""
        return sphere.normalize(points[..., [3, 0, 1, 2]] if self.scalar_first else points)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        return turned_nodes(rows.take([1, 2, 3, 0]) if self.scalar_first else rows, self.side)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        return graph.normalize(points.take([3, 0, 1, 2]) if self.scalar_first else points, 4)


@dataclass(frozen=True, eq=False)
class RotationMatrixMap(AxisMap):
    """Rotations given as flat matrices, row after row."""

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of a flat matrix and of a point."""
        return 9, 4

    def unturned(self, rows: Array) -> Array:
        """Return a quaternion of each matrix."""
        outer = rows @ backend.like(FORMS, rows) + backend.like(np.eye(4).ravel(), rows)
        # Every row of 4 q q' is a multiple of q, and the longest has the largest diagonal entry.
        is_longest = outer[..., ::5].argmax(-1)[..., None] + 1 == backend.count_to(4, rows)
        outer = outer.reshape((*rows.shape[:-1], 4, 4))
        longest = backend.like(is_longest, rows)[..., None, :] @ outer
        # One more product takes a rounded matrix to its nearest rotation.
        return sphere.normalize((longest @ outer)[..., 0, :])

    def inverse(self, points: Array, /) -> Array:
        """Return flat rotation matrices."""
        unit = sphere.normalize(points)
        outer = (unit[..., None] * unit[..., None, :]).reshape((*points.shape[:-1], 16))
        return outer @ backend.like(FORMS.T, points)

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        outer = rows @ FORMS + np.eye(4).ravel()
        # Runtimes have ArgMax in float32, which is enough to pick a long row.
        longest = outer.take([0, 5, 10, 15]).cast(np.float32).apply("ArgMax", axis=1).cast()
        is_longest = (graph.absolute(longest - np.arange(4)) < 0.5).cast()
        return turned_nodes(_times(outer, _times(outer, is_longest)), self.side)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        unit = graph.normalize(points, 4)
        return (unit.take(_FIRSTS) * unit.take(_SECONDS)) @ FORMS.T


def _times(outer: Value, vectors: Value) -> Value:
    """Multiply each flat 4 x 4 matrix by its vector."""
    return (outer * vectors.take(_SECONDS)) @ np.eye(4)[_FIRSTS]


@dataclass(frozen=True, eq=False)
class RotationVectorMap(AxisMap):
    """Rotations given as their axis times their angle in radians."""

    @property
    def widths(self) -> tuple[int, int]:
        """The widths of a rotation vector and of a point."""
        return 3, 4

    def unturned(self, rows: Array) -> Array:
        """Return a quaternion of each vector."""
        halves = rows @ backend.like(np.eye(3, 4) / 2, rows)
        return sphere.exp(halves, backend.like(IDENTITY, rows))

    def inverse(self, points: Array, /) -> Array:
        """Return rotation vectors, no longer than pi."""
        identity = backend.like(IDENTITY, points)
        return 2 * sphere.log(turn_toward(sphere.normalize(points), identity), identity)[..., :3]

    def onnx_forward(self, rows: Value, /) -> Value:
        """Add the nodes of ``forward``."""
        angle = graph.norms(rows)
        parts = [rows * (graph.sin(angle / 2) / angle), graph.cos(angle / 2)]
        return turned_nodes(graph.concatenate(parts), self.side)

    def onnx_inverse(self, points: Value, /) -> Value:
        """Add the nodes of ``inverse``."""
        unit = turned_nodes(points, IDENTITY)
        sine = graph.norms(unit[:, :3])
        return unit[:, :3] * (2 * graph.arctan2(sine, unit[:, 3:]) / sine)


@dataclass(frozen=True, eq=False)
class Rotations(Axes):
    """Rotations, measured by the angle of the rotation that takes one to another.

    ``point_shape`` is that of one as the user holds it: ``(3, 3)``, ``(9,)``, ``(4,)`` or ``(3,)``.
    """

    point_shape: tuple[int, ...]

    sphere_radius: ClassVar[int] = 2
    view: ClassVar[str] = ""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one rotation."""
        return tuple(self.point_shape)

    @cached_property
    def manifold(self) -> Manifold:
        """The group of rotation matrices or vectors. geomstats has none of quaternions."""
        if self.shape not in _groups():
            return super().manifold
        return rotation_group(self.shape)

    def read(self, X: Any) -> Array:
        """Return rotations as flat rows."""
        if isinstance(X, Rotation) and self.width != 9:
            return self.chart.inverse(np.atleast_2d(X.as_quat()))
        array = as_samples(X)
        given = tuple(array.shape)
        if given[1:] not in (_MATRIX_SHAPES if self.width == 9 else [self.shape]):
            remedy = "Pass X[None] for a single one." if given == self.shape else _FORMS
            raise ValueError(
                f"X has shape {given}, but each of these rotations has shape {self.shape}. {remedy}"
            )
        return as_rows(array.reshape((given[0], self.width)), lazy=True)

    def check(self, block: Array, first_row: int, names: Any = None) -> Array:
        """Refuse rows that are no rotations, but for rounding."""
        check_finite(block, first_row)
        rows = backend.without_gradient(block)
        if len(rows) and isinstance(self.chart, QuaternionMap):
            _check_quaternions(rows, first_row)
        elif len(rows) and isinstance(self.chart, RotationMatrixMap):
            _check_matrices(rows, self.chart, first_row)
        elif len(rows):
            _check_vectors(rows, first_row)
        return block


def _check_quaternions(rows: Array, first_row: int) -> None:
    lengths = backend.norms(rows)
    if (gaps := abs(lengths - 1)).max() > UNIT_TOLERANCE:
        row = int(gaps.argmax())
        raise ValueError(
            f"Row {first_row + row} of X has length {float(lengths[row]):.4g}, so it is no unit "
            f"quaternion. If it is a quaternion, normalise the rows. {_FORMS}"
        )


def _check_vectors(rows: Array, first_row: int) -> None:
    lengths = backend.norms(rows)
    if lengths.max() > math.tau + UNIT_TOLERANCE:
        row = int(lengths.argmax())
        raise ValueError(
            f"Row {first_row + row} of X has length {float(lengths[row]):.4g}, which is more than "
            "a full turn in radians. If the vectors are in degrees, pass np.radians(X). If they do "
            "wind on, pass Rotation.from_rotvec(X).as_rotvec(), with SciPy."
        )


def _check_matrices(rows: Array, chart: RotationMatrixMap, first_row: int) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        is_near = backend.norms(chart.inverse(chart.unturned(rows)) - rows) <= _MATRIX_TOLERANCE
    if is_near.all():
        return
    row = int(backend.to_host(is_near).argmin())
    matrix = backend.to_host(rows[row]).reshape(3, 3)
    cause = "its columns are not orthonormal. Take out any scale or shear."
    if np.allclose(np.linalg.svd(matrix, compute_uv=False), 1, atol=_MATRIX_TOLERANCE):
        cause = "it is a reflection. Make its axes right-handed, by negating one."
    raise ValueError(f"Matrix {first_row + row} of X is not a rotation: {cause}")


def rotation_group(shape: tuple[int, ...]) -> Manifold:
    """Return geomstats' group of rotations that have this shape."""
    from geomstats.geometry.special_orthogonal import SpecialOrthogonal

    return SpecialOrthogonal(3, point_type="matrix" if shape == (3, 3) else "vector")


@cache
def _groups() -> dict[tuple[int, ...], Manifold]:
    return {shape: rotation_group(shape) for shape in [(3, 3), (3,)]}


def is_rotation_group(space: Any) -> bool:
    """Tell whether this is geomstats' ``SpecialOrthogonal(3)`` with its usual metric."""
    group = _groups().get(space.shape) if isinstance(space, Manifold) else None
    if group is None or type(space) is not type(group):
        return False
    return type(getattr(space, "metric", group.metric)) is type(group.metric)


def rotations_of(shape: tuple[int, ...], scalar_first: bool = False) -> Rotations:
    """Return the geometry of rotations that each have this shape."""
    if shape == (4,):
        return Rotations(QuaternionMap(IDENTITY, scalar_first), shape)
    return Rotations((RotationVectorMap if shape == (3,) else RotationMatrixMap)(IDENTITY), shape)


class RotationToSphere(Adapter):
    """Turns rotations in three dimensions into unit quaternions ``(x, y, z, w)`` on one side.

    It takes matrices, which may be flat rows of nine, unit quaternions, or SciPy's ``Rotation``.
    ``q`` and ``-q`` are the same rotation, so no result depends on the sign of any row. The inverse
    returns rotations in the form seen in ``fit``. :meth:`distance` is the angle, in radians, of the
    rotation that takes one to another: twice the angle between their quaternions.

    Parameters
    ----------
    scalar_first : bool, default=False
        Whether quaternions come as ``(w, x, y, z)``. The default is SciPy's order.
    rotvec : bool, default=False
        Whether rows are rotation vectors: the axis times the angle in radians. Otherwise three
        columns are refused, since they could be Euler angles.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.spatial.transform import Rotation
    >>> matrices = Rotation.from_euler("z", [[10], [40], [70]], degrees=True).as_matrix()
    >>> adapter = RotationToSphere().fit(matrices)
    >>> np.degrees(adapter.distance(matrices, matrices[:1])).round(6)
    array([ 0., 30., 60.])
    >>> adapter.inverse_transform(adapter.transform(matrices)).shape
    (3, 3, 3)
    """

    def __init__(self, scalar_first: bool = False, *, rotvec: bool = False) -> None:
        self.scalar_first = scalar_first
        self.rotvec = rotvec

    def read(self, X: Any, sample_weight: Any = None) -> tuple[Geometry, Array]:
        """Return the geometry of rotations, and their flat rows."""
        check_choice("scalar_first", self.scalar_first, (False, True))
        check_choice("rotvec", self.rotvec, (False, True))
        array = as_samples(X)
        shape = (3,) if self.rotvec else tuple(array.shape[1:])
        if not self.rotvec and shape not in [*_MATRIX_SHAPES, (4,)]:
            raise ValueError(
                f"X has shape {tuple(array.shape)}. Pass matrices, shape (n, 3, 3), or "
                "quaternions, shape (n, 4). For rotation vectors, set rotvec=True. For Euler "
                "angles, pass Rotation.from_euler(...).as_matrix(), with SciPy."
            )
        if shape == (4,):
            _check_scalar_place(column_names(X) or [], self.scalar_first)
        geometry = rotations_of(shape, bool(self.scalar_first))
        return geometry, geometry.read(X if isinstance(X, Rotation) else array)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return ``x``, ``y``, ``z`` and ``w``. Any ``input_features`` must be those of ``fit``."""
        super().get_feature_names_out(input_features)
        return np.array(["x", "y", "z", "w"], dtype=object)


def _check_scalar_place(names: list[str], scalar_first: bool) -> None:
    named = [name for name in names if _SCALAR_NAMES.intersection(words_of(name))]
    if len(named) == 1 and names.index(named[0]) != (0 if scalar_first else 3):
        raise ValueError(
            f"The scalar part, {named[0]!r}, is column {names.index(named[0])} of X. Put it last "
            "with scalar_first=False, or first with scalar_first=True."
        )
