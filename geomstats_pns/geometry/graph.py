"""Arithmetic that writes ONNX nodes, so that a map's graph reads like its formula.

Only building a graph imports ``onnx``.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from geomstats_pns.geometry.sphere import axis_floor

MIN_OPSET = 13
MAX_BYTES = 2**31 - 2**20
"""An ONNX model is one protocol buffer, which holds under 2 GiB."""

_END = np.iinfo(np.int64).max
# Some runtimes run a float64 graph in float32, so every guard must be a number of that type.
_TINY = float(np.finfo(np.float32).tiny)
_FLOOR = axis_floor(_TINY)
_STEEPEST = math.tan(math.pi / 8)


class Graph:
    """The graph that skl2onnx is building, and the float type that it computes in."""

    def __init__(self, scope: Any, container: Any, dtype: type[np.floating]) -> None:
        if container.target_opset < MIN_OPSET:
            raise ValueError(
                f"target_opset is {container.target_opset}; pass {MIN_OPSET} or later."
            )
        self.scope, self.container, self.dtype = scope, container, dtype
        self.n_bytes = 0

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node. Inputs that are not yet in the graph become float constants."""
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        output = self.scope.get_unique_variable_name(f"pns_{operator.lower()}")
        name = self.scope.get_unique_operator_name(f"pns_{operator}")
        self.container.add_node(operator, names, output, name=name, **attributes)
        return Value(self, output)

    def constant(self, values: Any, dtype: type | None = None) -> Value:
        """Add a number or an array, by default in the graph's float type."""
        from onnx import numpy_helper

        self.n_bytes += np.size(values) * np.dtype(dtype or self.dtype).itemsize
        if self.n_bytes > MAX_BYTES:
            raise ValueError(
                "This model is past the 2 GiB that an ONNX file holds. Fit it with a smaller "
                "n_components, or use to_torch."
            )
        tensor = numpy_helper.from_array(np.asarray(values, dtype or self.dtype))
        name = self.scope.get_unique_variable_name("pns_constant")
        self.container.add_initializer(name, tensor.data_type, tensor.dims, tensor)
        return Value(self, name)

    def integers(self, values: Any) -> Value:
        """Add indices, axes or a shape."""
        return self.constant(values, np.int64)


def _method(operator: str, *, reflected: bool = False) -> Any:
    if reflected:
        return lambda self, other: self.graph.node(operator, other, self)
    return lambda self, other: self.graph.node(operator, self, other)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph. Its operators, and its ``[start:stop, start:stop]``, add nodes."""

    graph: Graph
    name: str

    # This makes ``array * value`` come here, and not loop over the array.
    __array_ufunc__ = None

    __add__ = __radd__ = _method("Add")
    __sub__, __rsub__ = _method("Sub"), _method("Sub", reflected=True)
    __truediv__, __rtruediv__ = _method("Div"), _method("Div", reflected=True)
    __pow__, __rpow__ = _method("Pow"), _method("Pow", reflected=True)
    __matmul__, __lt__, __gt__ = _method("MatMul"), _method("Less"), _method("Greater")

    def __neg__(self) -> Value:
        return self.apply("Neg")

    def __mul__(self, other: Any) -> Value:
        # onnxruntime would drop a Mul by a lone fitted number, if that is one in float32.
        if isinstance(other, np.ndarray) and other.size == 1:
            shift = 2.0 if abs(other.item()) < 1.5 else 0.5
            return self.apply("Mul", other / shift).apply("Mul", shift)
        return self.apply("Mul", other)

    __rmul__ = __mul__

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Value:
        spans = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(span, slice) and span.step in (None, 1) for span in spans):
            raise TypeError(
                "The rows of a graph take plain slices, such as rows[:, :2]. To pick or reorder "
                "columns, use rows.take([2, 0])."
            )
        starts = [span.start or 0 for span in spans]
        stops = [_END if span.stop is None else span.stop for span in spans]
        return self.apply("Slice", self.graph.integers(starts), self.graph.integers(stops))

    def apply(self, operator: str, *others: Any, **attributes: Any) -> Value:
        """Add a node whose first input is this tensor."""
        return self.graph.node(operator, self, *others, **attributes)

    def write_to(self, output: str) -> None:
        """Make this tensor the output that skl2onnx has declared under that name."""
        name = self.graph.scope.get_unique_operator_name("pns_Identity")
        self.graph.container.add_node("Identity", self.name, output, name=name)

    def cast(self, dtype: type | None = None) -> Value:
        """Convert to another type, by default the graph's float type."""
        from onnx import helper

        code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or self.graph.dtype))
        return self.apply("Cast", to=code)

    def take(self, indices: Any, axis: int = 1) -> Value:
        """Gather entries along an axis."""
        return self.apply("Gather", self.graph.integers(indices), axis=axis)

    def reshape(self, *shape: int) -> Value:
        """Give each row this shape."""
        return self.apply("Reshape", self.graph.integers([0, *shape]))

    def pad(self, before: int, after: int, value: float) -> Value:
        """Add constant columns."""
        return self.apply("Pad", self.graph.integers([0, before, 0, after]), value)

    def reduce(self, operator: str, axis: int = 1, *, keepdims: bool = True) -> Value:
        """Apply ``ReduceSum``, ``ReduceMax`` or one of their kind along an axis."""
        if operator == "ReduceSum" or self.graph.container.target_opset >= 18:
            return self.apply(operator, self.graph.integers([axis]), keepdims=int(keepdims))
        return self.apply(operator, axes=[axis], keepdims=int(keepdims))

    def cumsum(self, axis: int, **attributes: int) -> Value:
        """Sum along an axis, with ONNX's options ``exclusive`` and ``reverse``."""
        return self.apply("CumSum", self.graph.integers(axis), **attributes)


sin = functools.partial(Value.apply, operator="Sin")
absolute = functools.partial(Value.apply, operator="Abs")
sqrt = functools.partial(Value.apply, operator="Sqrt")
transpose = functools.partial(Value.apply, operator="Transpose", perm=[1, 0])


def cos(angles: Value) -> Value:
    """Return cosines. In float64, onnxruntime 1.22 has only the sine."""
    return angles.apply("Cos") if angles.graph.dtype == np.float32 else sin(math.pi / 2 - angles)


def concatenate(parts: list[Value], axis: int = 1) -> Value:
    """Join tensors along an axis."""
    return parts[0].apply("Concat", *parts[1:], axis=axis)


def _nudge(value: Value, step: Any) -> Value:
    # onnxruntime would drop an Add of so small a number.
    return value.apply("Sum", step)


def _is_zero(sizes: Value) -> Value:
    return 1 - sizes.apply("Sign")


def norms(rows: Value, axis: int = 1) -> Value:
    """Return lengths, which are never quite zero, and keep the axis."""
    squares = rows.reduce("ReduceSumSquare", axis)
    return sqrt(squares + _is_zero(squares) * _FLOOR)


def normalize(vectors: Value, width: int, axis: int = 1) -> Value:
    """Scale rows, or columns, to unit length. A zero vector goes to the first axis."""
    first_axis = np.eye(1, width) if axis == 1 else np.eye(width, 1)
    squares = (vectors * vectors).reduce("ReduceSum", axis)
    is_zero = _is_zero(squares)
    return (vectors + is_zero * first_axis) / sqrt(squares + is_zero)


def arctan2(y: Value, x: Value) -> Value:
    """Return ``sign(y) pi / 2 - atan(x / y)``, since ONNX has no Atan2; at the origin, zero."""
    if y.graph.dtype == np.float32:
        y, x = _nudge(y, _TINY), _nudge(x, _FLOOR**0.5)
        return y.apply("Sign") * (math.pi / 2) - (x / y).apply("Atan")
    # Runtimes have Atan only in float32. Halved twice, the angle is in reach of a short series.
    x_squared, run = x * x, absolute(y)
    for _ in range(2):
        run = run + sqrt(x_squared + run * run)
    # At the origin, or where squares underflow, the slope is infinite until it is clipped.
    slope = ((x + _is_zero(run) * _FLOOR**0.5) / run).apply("Clip", -_STEEPEST, _STEEPEST)
    square = slope * slope
    series = functools.reduce(lambda total, term: total * square + term, 4 * _atan_series())
    return (y.apply("Sign") + 0.5).apply("Sign") * (math.pi / 2 - slope * series)


def _atan_series() -> np.ndarray:
    """Return ``atan(t) / t`` in falling powers of ``t^2``, to rounding for angles up to pi / 8."""
    # Without its leading one, the fit is small and so is its rounding error.
    rest = Chebyshev.interpolate(
        lambda square: np.arctan(square**0.5) / square**0.5 - 1, 10, [0, _STEEPEST**2]
    )
    return (1 + rest.convert(kind=Polynomial)).coef[::-1]


def products_after(factors: Value, axis: int) -> Value:
    """Return the product of the later entries along an axis, since CumProd needs opset 26."""
    sizes = absolute(factors).apply("Log").cumsum(axis, exclusive=1, reverse=1).apply("Exp")
    n_negative = (factors < 0).cast().cumsum(axis, exclusive=1, reverse=1)
    return sizes * cos(n_negative * math.pi)


def polar_angles(z: Value) -> Value:
    """Return ``atan2(z_1, z_0)``, then each ``atan2(|z_0 ... z_j|, z_(j+1))``.

    Samples are columns here, so that each node runs over long contiguous stretches.
    """
    lower = z[:-1]
    below = sqrt((lower * lower).cumsum(0)[1:])
    return arctan2(concatenate([z[1:2], below], 0), concatenate([z[:1], z[2:]], 0))


def basis_coefficients(scores: Value, radii: np.ndarray, scales: np.ndarray) -> Value:
    """Return the unit vectors that have these scores. Levels run along the first axis of each."""
    # Measured from its second axis, the circle is one more level, above a level of angle zero.
    zero = np.zeros_like(scales[:1])
    rates = np.concatenate([zero, -1 / scales[:1], 1 / scales[1:]])
    offsets = np.concatenate([zero, zero + math.pi / 2, radii])
    angles = scores.take(np.r_[0, : len(scales)], 0) * rates + offsets
    return cos(angles) * products_after(sin(angles), 0)


def wrap(angles: Value) -> Value:
    """Return the same angles in [-pi, pi]."""
    return angles - math.tau * (angles / math.tau).apply("Round")


def to_range(radians: Value, period: float, middle: np.ndarray | float) -> Value:
    """Return angles in the unit of ``period``, within half a turn of ``middle``."""
    per_radian = period / math.tau
    return middle + per_radian * wrap(radians - middle / per_radian)


def from_geographic(longitude: Value, latitudes: Value) -> Value:
    """Return unit vectors, as rows, from a row of longitudes and rows of latitudes."""
    heights = concatenate([sin(longitude), sin(latitudes)], 0)
    ring = cos(longitude)
    shrink = products_after(concatenate([ring, absolute(cos(latitudes))], 0), 0)
    return transpose(concatenate([ring * shrink[:1], heights * shrink], 0))
