"""Arithmetic, comparisons, Cast and Identity, which only surround the operators under test.

They are not what is being judged, so only their uncontroversial part has an answer here.
Anything that rounds, overflows or depends on a corner of their own spec is unspecified. Only what
their schemas forbid is invalid.

The families draw again where there is no answer, so a new answer changes the cases of a seed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from refops import InvalidArgument
from refops_conformance.graph.tensors import (
    DTYPE_OF_NUMBER,
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMPY_DTYPE,
    Array,
    dtype_name,
)
from refops_conformance.operators.elementwise.dtypes import require_cast_target, require_dtypes
from refops_conformance.operators.shared.stand_ins import ARITHMETIC, PLACEHOLDERS
from refops_conformance.operators.shared.unjudged import judged_if
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.record import (
    DATA,
    Kind,
    Precedence,
    Role,
    Spelling,
    named,
    require_size,
)

_JUDGED_SINCE = 9  # before it, several have other attributes and do not broadcast


_SHORT = ("int8", "int16", "uint8", "uint16")


def _cast(opset: int, data: Array, to: int) -> Array:
    require_cast_target(opset, to)
    judged_if("onnx.Cast", opset >= _JUDGED_SINCE, f"the opset is below {_JUDGED_SINCE}")
    target = DTYPE_OF_NUMBER.get(to, "")
    is_wide = target in DTYPES and dtype_name(data) in DTYPES
    judged_if("onnx.Cast", is_wide, "it casts to or from a narrow type")
    judged_if("onnx.Cast", "string" not in (target, dtype_name(data)), "it reads or writes strings")
    with np.errstate(all="ignore"):
        result = data.astype(NUMPY_DTYPE[target])
    # The spec defines "nonzero is true" and "drop the high bits".
    defined = target == "bool" or (target in INTEGERS and dtype_name(data) in INTEGERS)
    judged_if("onnx.Cast", defined or result.tolist() == data.tolist(), "a value is rounded")
    return result


def _require_broadcast(op: str, opset: int, inputs: Sequence[Array]) -> None:
    judged_if(op, opset >= _JUDGED_SINCE, f"the opset is below {_JUDGED_SINCE}")
    try:
        require_size(f"the result of {op}", np.broadcast_shapes(*(x.shape for x in inputs)))
    except ValueError as error:
        raise InvalidArgument(f"{op}/arguments", str(error)) from error


def _arithmetic(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def compute(opset: int, *inputs: Array) -> Array:
        dtype = dtype_name(inputs[0])
        judged_if(op, opset >= 14 or dtype not in _SHORT, "it takes short integers before opset 14")
        _require_broadcast(op, opset, inputs)
        with np.errstate(all="ignore"):
            result = np.asarray(function(*inputs)).astype(inputs[0].dtype)
            exact = np.asarray(function(*(x.astype(np.float64) for x in inputs)))
        judged_if(op, np.array_equal(result.astype(np.float64), exact), "it rounds or overflows")
        zeros = [x[x == 0] for x in (result, *inputs)] if dtype in FLOATS else []
        judged_if(op, not any(np.signbit(x).any() for x in zeros), "it meets -0.0")
        return result

    return compute


def _divide(opset: int, a: Array, b: Array) -> Array:
    """Integers are truncated. Floats may be multiplied by a reciprocal, if that is exact."""
    op = "onnx.Div"
    judged_if(
        op,
        b.all() and max(np.abs(x.astype(float)).max(initial=0) for x in (a, b)) < 2**24,
        "it divides by 0, or has large numbers",
    )
    if dtype_name(a) in INTEGERS:
        return _arithmetic(op, lambda a, b: np.trunc(a / b))(opset, a, b)
    judged_if(op, (np.abs(np.frexp(b.astype(float))[0]) == 0.5).all(), "it may round")
    return _arithmetic(op, np.divide)(opset, a, b)


def _comparison(op: str, function: Callable[..., Array]) -> Callable[..., Array]:
    def compute(opset: int, *inputs: Array) -> Array:
        _require_broadcast(op, opset, inputs)
        judged_if(op, all((x == x).all() for x in inputs), "it meets NaN")
        return np.asarray(function(*inputs))

    return compute


def _spelling(op: str, function: Callable[..., Array], *fields: Any, **more: Any) -> Spelling:
    def evaluate(*arrays: Array, opset: int, **attributes: int) -> Array:
        require_dtypes(op, opset, list(map(dtype_name, arrays)))
        return function(opset, *arrays, **attributes)

    precedence = Precedence.PLACEHOLDER if op in PLACEHOLDERS else Precedence.UNCHECKED
    return Spelling(op, evaluate, *fields, precedence=precedence, **more)


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "onnx.Add": np.add,
    "onnx.Sub": np.subtract,
    "onnx.Mul": np.multiply,
    "onnx.Abs": np.abs,
    "onnx.Neg": np.negative,
    "onnx.Relu": lambda x: np.maximum(x, 0),
}
_ONLY_GROWN: dict[str, Callable[..., Array]] = {
    "onnx.Div": _divide,
    "onnx.Max": _arithmetic("onnx.Max", np.maximum),
    "onnx.Min": _arithmetic("onnx.Min", np.minimum),
    "onnx.Less": _comparison("onnx.Less", np.less),
    "onnx.Equal": _comparison("onnx.Equal", np.equal),
    "onnx.Not": _comparison("onnx.Not", np.logical_not),
}
_BOTH = named(Role.DATA, "a", "b")

OPERATOR = Operator(
    [],
    [
        _spelling("onnx.Identity", lambda _, data: data),
        _spelling("onnx.Cast", _cast, (DATA,), {"to": Kind.INTEGER}, required_attributes=("to",)),
        *(
            _spelling(
                op,
                _arithmetic(op, function),
                _BOTH if op in ARITHMETIC else (DATA,),
            )
            for op, function in _FUNCTIONS.items()
        ),
        *(
            _spelling(op, function, (DATA,) if op == "onnx.Not" else _BOTH, in_models=False)
            for op, function in _ONLY_GROWN.items()
        ),
    ],
)
