"""QuantizeLinear and DequantizeLinear, which only surround the operators under test.

They have an answer only where nothing rounds: in float32, with scales that are powers of two.
"""

from collections.abc import Callable

import numpy as np

from refops import InvalidArgument
from refops_conformance.graph.tensors import Array, dtype_name
from refops_conformance.operators.shared.unjudged import judged_if
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.record import AXIS, DATA, Input, Precedence, Role, Spelling

_SINCE = {"int8": 13, "uint8": 13, "int16": 21, "uint16": 21}  # with `axis`
_MOST_EXPONENT = 20
_QUANTIZE, _DEQUANTIZE = "onnx.QuantizeLinear", "onnx.DequantizeLinear"


def _parameters(
    op: str, opset: int, shape: tuple[int, ...], scale: Array, zero_point: Array, axis: int
) -> tuple[Array, Array]:
    """Return both in float64, so that they broadcast along the axis."""
    is_usual = scale.dtype == np.float32 and _SINCE.get(dtype_name(zero_point), np.inf) <= opset
    judged_if(op, is_usual and scale.ndim < 2, "it has another dtype, opset or granularity")
    if scale.shape != zero_point.shape:
        raise InvalidArgument(f"{op}/arguments", "the scale and the zero point differ in shape")
    fraction, exponent = np.frexp(scale)
    is_exact = (fraction == 0.5) & (abs(exponent) <= _MOST_EXPONENT)
    judged_if(op, is_exact.all(), "a scale may round")
    along: tuple[int, ...] = ()
    if scale.ndim:
        judged_if(op, scale.size > 1, "a list of one scale may stand for a scalar")
        if not -len(shape) <= axis < len(shape) or shape[axis] != scale.size:
            raise InvalidArgument(f"{op}/arguments", f"axis {axis} needs one scale per element")
        along = (-1,) + (1,) * (len(shape) - 1 - axis % len(shape))
    return scale.astype(np.float64).reshape(along), zero_point.astype(np.float64).reshape(along)


def _quantize(
    data: Array, scale: Array, zero_point: Array | None = None, *, opset: int, axis: int = 1
) -> Array:
    zero_point = np.zeros(scale.shape, np.uint8) if zero_point is None else zero_point
    judged_if(_QUANTIZE, data.dtype == np.float32, "the data is not float32")
    step, zero = _parameters(_QUANTIZE, opset, data.shape, scale, zero_point, axis)
    steps, limits = data / step, np.iinfo(zero_point.dtype)
    judged_if(_QUANTIZE, ((steps == steps.round()) & (abs(steps) < 2**24)).all(), "it rounds")
    return np.asarray(np.clip(steps + zero, limits.min, limits.max), zero_point.dtype)


def _dequantize(
    data: Array, scale: Array, zero_point: Array | None = None, *, opset: int, axis: int = 1
) -> Array:
    zero_point = np.zeros(scale.shape, data.dtype) if zero_point is None else zero_point
    if zero_point.dtype != data.dtype:
        raise InvalidArgument(f"{_DEQUANTIZE}/arguments", "the zero point needs the data's dtype")
    step, zero = _parameters(_DEQUANTIZE, opset, data.shape, scale, zero_point, axis)
    return np.asarray((data - zero) * step, np.float32)


def _spelling(op: str, evaluate: Callable[..., Array]) -> Spelling:
    inputs = (DATA, Input("scale", Role.INDEX), Input("zero_point", Role.INDEX, "optional"))
    return Spelling(op, evaluate, inputs, AXIS, in_models=False, precedence=Precedence.UNCHECKED)


OPERATOR = Operator([], [_spelling(_QUANTIZE, _quantize), _spelling(_DEQUANTIZE, _dequantize)])
