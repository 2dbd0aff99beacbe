"""Rotations in three dimensions to the sphere and back."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from geomstats.geometry.manifold import Manifold

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.core.record import Record
from geomstats_pns.geometry.axes import AxisMap
from geomstats_pns.geometry.quaternions import (
    IDENTITY,
    QuaternionMap,
    RotationMatrixMap,
    RotationVectorMap,
)
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.axes import Axes
from geomstats_pns.validation import (
    UNIT_TOLERANCE,
    as_rows,
    as_samples,
    check_choice,
    check_finite,
    check_ids,
    check_weights,
    column_names,
    words_of,
)

_MATRIX_SHAPES = [(3, 3), (9,)]
_FORMS = "SciPy's Rotation converts between matrices, quaternions, vectors and Euler angles."
_SCALAR_NAMES = {"w", "qw"}
# Rounding each entry of a rotation matrix to two decimals moves it by at most half of this.
_MATRIX_TOLERANCE = 0.03


@dataclass(frozen=True, eq=False)
class Rotations(Axes):
    """Rotations, measured by the angle of the rotation that takes one to another.

    ``point_shape`` is that of one as the user holds it: ``(3, 3)``, ``(9,)``, ``(4,)`` or ``(3,)``.
    """

    point_shape: tuple[int, ...]

    sphere_radius: ClassVar[float] = 2.0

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

    def read(self, X: Any, min_rows: int = 1) -> Array:
        """Return rotations as flat rows."""
        array = as_samples(X)
        given = tuple(array.shape)
        if given[1:] not in (_MATRIX_SHAPES if self.width == 9 else [self.shape]):
            remedy = "Pass X[None] for a single one." if given == self.shape else _FORMS
            raise ValueError(
                f"X has shape {given}, but each of these rotations has shape {self.shape}. {remedy}"
            )
        return as_rows(array.reshape((given[0], self.width)), min_rows=min_rows, lazy=True)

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


def rotations_of(
    X: Any, shape: tuple[int, ...], scalar_first: bool = False, sample_weight: Any = None
) -> Rotations:
    """Return the geometry for training rotations that each have this shape."""
    chart: AxisMap = RotationMatrixMap(IDENTITY)
    if shape == (3,):
        chart = RotationVectorMap(IDENTITY)
    elif shape == (4,):
        chart = QuaternionMap(IDENTITY, scalar_first)
    geometry = Rotations(chart, shape)
    rows = geometry.read(X)
    return geometry.sided_for(rows, check_weights(sample_weight, rows.shape[0]))


class RotationToSphere(Adapter):
    """Turns rotations in three dimensions into unit quaternions ``(x, y, z, w)`` on one side.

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

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Check the rotations, and choose the side that their quaternions are turned to.

        Parameters
        ----------
        X : array-like, shape=[n_samples, 3, 3] or [n_samples, 4]
            Rotation matrices, which may also be flat rows of nine, or unit quaternions. SciPy's
            ``Rotation`` is read as matrices.
        y : None
            Ignored.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative, on any scale. Zero leaves a row out.

        Returns
        -------
        self : RotationToSphere
        """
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
        check_ids(X, sample_weight=sample_weight)
        geometry = rotations_of(array, shape, bool(self.scalar_first), sample_weight)
        return self._commit(X, Record(geometry, (geometry.chart,)))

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
