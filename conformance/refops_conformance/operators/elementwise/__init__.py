"""The ONNX operators that surround those under test.

They are not what is being judged, so only their uncontroversial part has an answer here.
Anything that rounds, overflows or depends on a corner of their own text is unspecified. Only what
their schemas forbid is invalid.

The suites draw again where there is no answer, so a new answer changes the cases of a seed.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops.dialects.onnx import require_opset
from refops_conformance.expectation.neighbour_dtypes import require_cast_target, require_dtypes
from refops_conformance.graph.tensors import (
    DTYPE_OF_NUMBER,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMPY_DTYPE,
    Array,
    dtype_name,
)
from refops_conformance.spec.record import (
    AXIS,
    DATA,
    Kind,
    Operator,
    Role,
    data_named,
    indices_named,
    integers_named,
    lists_named,
    require_size,
)

_JUDGED_SINCE = 9  # before it, several have other attributes and do not broadcast
_SHORT = ("int8", "int16", "uint8", "uint16")


def _require(op: str, holds: object, rule: str) -> None:
    if not holds:
        raise InvalidArgument(f"{op}/arguments", rule)


def _require_integers(op: str, name: str, values: Array) -> list[int]:
    _require(op, values.ndim == 1, f"{name} must be a list")
    return values.tolist()  # type: ignore[no-any-return]


def _plain(op: str, holds: object, otherwise: str) -> None:
    if not holds:
        raise UnspecifiedResult(f"{op}/neighbour", f"{otherwise}, which is not judged", None)


def _transpose(_opset: int, data: Array, perm: tuple[int, ...] | None = None) -> Array:
    is_permutation = perm is None or sorted(perm) == list(range(data.ndim))
    _require("onnx.Transpose", is_permutation, "perm must list each axis once")
    return data.transpose(perm)


def _reshape(_opset: int, data: Array, shape: Array) -> Array:
    _plain("onnx.Reshape", data.size, "the data is empty")
    dims = _require_integers("onnx.Reshape", "shape", shape)
    _require("onnx.Reshape", min(dims, default=0) >= -1, "a dim must be -1 or more")
    return data.reshape([dim or data.shape[axis] for axis, dim in enumerate(dims)])


def _concat(opset: int, *inputs: Array, axis: int) -> Array:
    _require_front_axes("onnx.Concat", opset, [axis])
    require_size("the result of Concat", [sum(x.size for x in inputs)])
    return np.concatenate(inputs, axis)


def _pad(_opset: int, data: Array, pads: Array) -> Array:
    widths = _require_integers("onnx.Pad", "pads", pads)
    _require("onnx.Pad", len(widths) == 2 * data.ndim, "pads must have two entries per axis")
    _plain("onnx.Pad", data.size and min(widths, default=-1) >= 0, "it crops or has no elements")
    _plain("onnx.Pad", dtype_name(data) in NUMBERS, "it pads other values than real numbers")
    before, after = widths[: data.ndim], widths[data.ndim :]
    shape = [sum(parts) for parts in zip(before, data.shape, after, strict=True)]
    require_size("the result of Pad", shape)
    result = np.zeros(shape, data.dtype)
    result[tuple(slice(b, b + n) for b, n in zip(before, data.shape, strict=True))] = data
    return result


def _cast(opset: int, data: Array, to: int) -> Array:
    require_cast_target(opset, to)
    _plain("onnx.Cast", opset >= _JUDGED_SINCE, f"the opset is below {_JUDGED_SINCE}")
    target = DTYPE_OF_NUMBER.get(to, "")
    _plain("onnx.Cast", target, "it casts to a narrow type")
    _plain("onnx.Cast", "string" not in (target, dtype_name(data)), "it reads or writes strings")
    with np.errstate(all="ignore"):
        result = data.astype(NUMPY_DTYPE[target])
    # The text defines "nonzero is true" and "drop the high bits".
    defined = target == "bool" or (target in INTEGERS and dtype_name(data) in INTEGERS)
    _plain("onnx.Cast", defined or result.tolist() == data.tolist(), "a value is rounded")
    return result


def _require_front_axes(op: str, opset: int, axes: Sequence[int]) -> None:
    if min(axes, default=0) < 0:
        require_opset(op, "a negative axis", opset, 11)


def _axes(op: str, opset: int, axes: Array) -> tuple[int, ...]:
    listed = _require_integers(op, "axes", axes)
    _plain(op, listed, "axes is empty")
    _require_front_axes(op, opset, listed)
    return tuple(listed)


def _squeeze(opset: int, data: Array, axes: Array) -> Array:
    return data.squeeze(_axes("onnx.Squeeze", opset, axes))


def _unsqueeze(opset: int, data: Array, axes: Array) -> Array:
    return np.expand_dims(data, _axes("onnx.Unsqueeze", opset, axes))


def _shape(opset: int, data: Array, start: int | None = None, end: int | None = None) -> Array:
    if start is not None or end is not None:
        require_opset("onnx.Shape", "start or end", opset, 15)
    return np.array(data.shape[start:end], np.int64)


def _non_zero(_opset: int, data: Array) -> Array:
    _plain("onnx.NonZero", data.ndim, "the data is a scalar")
    _plain("onnx.NonZero", dtype_name(data) != "string", "the data holds strings")
    return np.array((data != 0).nonzero(), np.int64)


def _range(_opset: int, start: Array, limit: Array, delta: Array) -> Array:
    scalars = all(x.ndim == 0 for x in (start, limit, delta))
    _require("onnx.Range", scalars and delta, "the inputs must be scalars, delta not 0")
    _plain("onnx.Range", dtype_name(start) in INTEGERS, "it counts in floats")
    values = range(int(start), int(limit), int(delta))
    require_size("the result of Range", [len(values)])
    return np.array(values, start.dtype)


def _broadcast(op: str, *shapes: Sequence[int]) -> tuple[int, ...]:
    shape = np.broadcast_shapes(*shapes)
    require_size(f"the result of {op}", shape)
    return shape


def _expand(_opset: int, data: Array, shape: Array) -> Array:
    dims = _require_integers("onnx.Expand", "shape", shape)
    return np.broadcast_to(data, _broadcast("onnx.Expand", data.shape, dims))


def _where(_opset: int, condition: Array, x: Array, y: Array) -> Array:
    _broadcast("onnx.Where", condition.shape, x.shape, y.shape)
    return np.where(condition, x, y)


def _arithmetic(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def compute(opset: int, *inputs: Array) -> Array:
        dtype = dtype_name(inputs[0])
        _plain(op, opset >= 14 or dtype not in _SHORT, "it takes short integers before opset 14")
        _broadcast(op, *(x.shape for x in inputs))
        with np.errstate(all="ignore"):
            result = np.asarray(function(*inputs)).astype(inputs[0].dtype)
            exact = np.asarray(function(*(x.astype(np.float64) for x in inputs)))
        _plain(op, np.array_equal(result.astype(np.float64), exact), "it rounds or overflows")
        zeros = [x[x == 0] for x in (result, *inputs)] if dtype in FLOATS else []
        _plain(op, not any(np.signbit(x).any() for x in zeros), "it meets -0.0")
        return result

    return compute


def _neighbour(
    op: str,
    compute: Callable[..., Array],
    inputs: Mapping[str, Role] = DATA,
    attributes: Mapping[str, Kind] = {},
    judged_since: int = _JUDGED_SINCE,
    is_variadic: bool = False,
) -> tuple[str, Operator]:
    def checked(opset: int, *arrays: Array, **given: object) -> Array:
        require_dtypes(op, opset, [dtype_name(x) for x in arrays if x is not None])
        _plain(op, opset >= judged_since, f"the opset is below {judged_since}")
        try:
            return compute(opset, *arrays, **given)
        except InvalidArgument:
            raise
        except (ValueError, IndexError, TypeError, OverflowError) as error:
            raise InvalidArgument(f"{op}/arguments", str(error)) from error

    return op, Operator(checked, inputs, {}, attributes, is_variadic)


NEIGHBOURS = dict(
    [
        _neighbour("onnx.Identity", lambda _, data: data, judged_since=1),
        _neighbour("onnx.Transpose", _transpose, DATA, {"perm": Kind.INTEGERS}),
        _neighbour("onnx.Reshape", _reshape, DATA | lists_named("shape")),
        _neighbour("onnx.Concat", _concat, data_named("inputs"), AXIS, is_variadic=True),
        _neighbour("onnx.Pad", _pad, DATA | lists_named("pads")),
        _neighbour("onnx.Cast", _cast, DATA, integers_named("to"), judged_since=1),
        _neighbour("onnx.Squeeze", _squeeze, DATA | lists_named("axes"), judged_since=1),
        _neighbour("onnx.Unsqueeze", _unsqueeze, DATA | lists_named("axes"), judged_since=1),
        _neighbour("onnx.Shape", _shape, DATA, integers_named("start", "end")),
        _neighbour("onnx.NonZero", _non_zero, indices_named("mask")),
        _neighbour("onnx.Range", _range, indices_named("start", "limit", "delta")),
        _neighbour("onnx.Expand", _expand, DATA | lists_named("shape")),
        _neighbour("onnx.Where", _where, indices_named("condition") | data_named("x", "y")),
        *(
            _neighbour(op, _arithmetic(op, function), inputs)
            for op, function, inputs in (
                ("onnx.Add", np.add, data_named("a", "b")),
                ("onnx.Sub", np.subtract, data_named("a", "b")),
                ("onnx.Mul", np.multiply, data_named("a", "b")),
                ("onnx.Abs", np.abs, DATA),
                ("onnx.Neg", np.negative, DATA),
                ("onnx.Relu", lambda x: np.maximum(x, 0), DATA),
            )
        ),
    ]
)
