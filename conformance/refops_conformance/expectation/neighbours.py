"""The ONNX operators that surround those under test.

They are not what is being judged, so only their uncontroversial part has an answer here.
Anything that rounds, overflows or depends on a corner of their own text is unspecified.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops.dialects.onnx import require_opset
from refops_conformance.expectation.operator import (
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
from refops_conformance.tensors import (
    DTYPE_OF_NUMBER,
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMPY_DTYPE,
    SIGNED,
    Array,
    dtype_name,
)

_SHORT = ("int8", "int16", "uint8", "uint16")


def _require(op: str, holds: object, rule: str) -> None:
    if not holds:
        raise InvalidArgument(f"{op}/arguments", rule)


def _require_integers(op: str, name: str, values: Array) -> list[int]:
    _require(op, values.dtype == np.int64 and values.ndim == 1, f"{name} must be a list of int64")
    return values.tolist()  # type: ignore[no-any-return]


def _require_one_dtype(op: str, arrays: Sequence[Array]) -> None:
    _require(op, len({x.dtype for x in arrays}) == 1, "the inputs must have one dtype")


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
    _require_one_dtype("onnx.Concat", inputs)
    _require_front_axes("onnx.Concat", opset, [axis])
    require_size("the result of Concat", [sum(x.size for x in inputs)])
    return np.concatenate(inputs, axis)


def _pad(opset: int, data: Array, pads: Array) -> Array:
    widths = _require_integers("onnx.Pad", "pads", pads)
    _require("onnx.Pad", len(widths) == 2 * data.ndim, "pads must have two entries per axis")
    _plain("onnx.Pad", data.size and min(widths, default=-1) >= 0, "it crops or has no elements")
    if dtype_name(data) not in FLOATS:
        require_opset("onnx.Pad", "an integer dtype", opset, 11)
    before, after = widths[: data.ndim], widths[data.ndim :]
    shape = [sum(parts) for parts in zip(before, data.shape, after, strict=True)]
    require_size("the result of Pad", shape)
    result = np.zeros(shape, data.dtype)
    result[tuple(slice(b, b + n) for b, n in zip(before, data.shape, strict=True))] = data
    return result


def _cast(opset: int, data: Array, to: int) -> Array:
    target = DTYPE_OF_NUMBER.get(to)
    if target not in (*NUMBERS, "bool"):
        raise InvalidArgument("onnx.Cast/arguments", f"to is {to}; it must name a real dtype")
    if target == "bfloat16":
        require_opset("onnx.Cast", target, opset, 13)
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
    return np.array(data.nonzero(), np.int64)


def _range(_opset: int, start: Array, limit: Array, delta: Array) -> Array:
    scalars = all(x.ndim == 0 and x.dtype == np.int64 for x in (start, limit, delta))
    _require("onnx.Range", scalars and delta, "the inputs must be int64 scalars, delta not 0")
    values = range(int(start), int(limit), int(delta))
    require_size("the result of Range", [len(values)])
    return np.array(values, np.int64)


def _broadcast(op: str, *shapes: Sequence[int]) -> tuple[int, ...]:
    shape = np.broadcast_shapes(*shapes)
    require_size(f"the result of {op}", shape)
    return shape


def _expand(_opset: int, data: Array, shape: Array) -> Array:
    dims = _require_integers("onnx.Expand", "shape", shape)
    return np.broadcast_to(data, _broadcast("onnx.Expand", data.shape, dims))


def _where(opset: int, condition: Array, x: Array, y: Array) -> Array:
    _require("onnx.Where", condition.dtype == bool, "condition must be bool")
    _require_one_dtype("onnx.Where", (x, y))
    if dtype_name(x) == "bfloat16":
        require_opset("onnx.Where", "bfloat16", opset, 16)
    _broadcast("onnx.Where", condition.shape, x.shape, y.shape)
    return np.where(condition, x, y)


def _arithmetic(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def compute(opset: int, *inputs: Array) -> Array:
        _require_one_dtype(op, inputs)
        dtype = dtype_name(inputs[0])
        if dtype in _SHORT or (op == "onnx.Relu" and dtype in INTEGERS):
            require_opset(op, dtype, opset, 14)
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
    dtypes: tuple[str, ...] = DTYPES,
    since: int = 9,
    is_variadic: bool = False,
) -> tuple[str, Operator]:
    def checked(opset: int, *arrays: Array, **given: object) -> Array:
        require_opset(op, "the operator, as it is known here,", opset, since)
        dtype = dtype_name(arrays[0])
        _require(op, dtype in dtypes, f"the dtype is {dtype}; it must be one of {dtypes}")
        if dtype == "bfloat16":
            require_opset(op, dtype, opset, 13)
        try:
            return compute(opset, *arrays, **given)
        except InvalidArgument:
            raise
        except (ValueError, IndexError, TypeError, OverflowError) as error:
            raise InvalidArgument(f"{op}/arguments", str(error)) from error

    return op, Operator(checked, inputs, {}, attributes, is_variadic)


NEIGHBOURS = dict(
    [
        _neighbour("onnx.Identity", lambda _, data: data, since=1),
        _neighbour("onnx.Transpose", _transpose, DATA, {"perm": Kind.INTEGERS}),
        _neighbour("onnx.Reshape", _reshape, DATA | lists_named("shape")),
        _neighbour("onnx.Concat", _concat, data_named("inputs"), AXIS, is_variadic=True),
        _neighbour("onnx.Pad", _pad, DATA | lists_named("pads"), dtypes=NUMBERS),
        _neighbour("onnx.Cast", _cast, DATA, integers_named("to"), dtypes=(*NUMBERS, "bool")),
        _neighbour("onnx.Squeeze", _squeeze, DATA | lists_named("axes"), since=1),
        _neighbour("onnx.Unsqueeze", _unsqueeze, DATA | lists_named("axes"), since=1),
        _neighbour("onnx.Shape", _shape, DATA, integers_named("start", "end")),
        _neighbour("onnx.NonZero", _non_zero, indices_named("mask"), dtypes=("bool",)),
        _neighbour("onnx.Range", _range, indices_named("start", "limit", "delta"), since=11),
        _neighbour("onnx.Expand", _expand, DATA | lists_named("shape")),
        _neighbour("onnx.Where", _where, indices_named("condition") | data_named("x", "y")),
        *(
            _neighbour(op, _arithmetic(op, function), inputs, dtypes=dtypes)
            for op, function, inputs, dtypes in (
                ("onnx.Add", np.add, data_named("a", "b"), NUMBERS),
                ("onnx.Sub", np.subtract, data_named("a", "b"), NUMBERS),
                ("onnx.Mul", np.multiply, data_named("a", "b"), NUMBERS),
                ("onnx.Abs", np.abs, DATA, NUMBERS),
                ("onnx.Neg", np.negative, DATA, FLOATS + SIGNED),
                ("onnx.Relu", lambda x: np.maximum(x, 0), DATA, FLOATS + SIGNED),
            )
        ),
    ]
)
