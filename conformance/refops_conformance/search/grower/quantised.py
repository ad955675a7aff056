"""Data movement between DequantizeLinear and QuantizeLinear, on values of which none rounds."""

from typing import NamedTuple

import numpy as np

from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.search.grower.drafts import drawn, emit
from refops_conformance.search.grower.echoes import undo
from refops_conformance.search.grower.elementwise import elementwise
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.operating import operate
from refops_conformance.search.grower.start import first_shape
from refops_conformance.search.grower.steps import grow
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.values import Shape, distinct_array

_DEQUANTIZE, _QUANTIZE = "onnx.DequantizeLinear", "onnx.QuantizeLinear"


class _Parameters(NamedTuple):
    """Scales are 1 or 2 units, and data and zero points even, so any scale divides any value."""

    scale: Array
    zero_point: Array
    axis: int | None


def _drawn(random: Random, shape: Shape, dtype: str, unit: float) -> _Parameters:
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    axis = random.pick(axes + [1] * (1 in axes)) if axes and random.chance(38) else None
    dims = () if axis is None else (shape[axis],)
    scale = unit * random.bulk.integers(1, 3, dims)
    zero_point = 2 * random.bulk.integers(0, 6, dims) * random.chance(68)
    if axis is not None and random.chance(25):
        axis -= len(shape)
    return _Parameters(np.asarray(scale, np.float32), np.asarray(zero_point, dtype), axis)


def _convert(growth: Growth, op: str, value: str, parameters: _Parameters) -> str:
    random, (scale, zero_point, axis) = growth.random, parameters
    inputs = [growth.constant("scale", to_tensor(scale))]
    is_implied = not zero_point.any() and (op == _DEQUANTIZE or zero_point.dtype == np.uint8)
    if not (is_implied and random.chance(55)):
        inputs.append(growth.constant("zero_point", to_tensor(zero_point)))
    spelled = None if axis == 1 and random.chance(65) else axis
    return growth.keep(growth.add(op, value, *inputs, axis=spelled))


def _nearly(random: Random, first: _Parameters, shape: Shape, unit: float) -> _Parameters:
    """Return the same parameters, on any axis that they fit, or with one part changed."""
    scale, zero_point, axis = first
    style, dtype = random.below(10), zero_point.dtype.name
    if axis is not None:
        fitting = [at for at, length in enumerate(shape) if length == scale.size]
        if not fitting:
            return _drawn(random, shape, dtype, unit)
        stays = -len(shape) <= axis < len(shape) and shape[axis] == scale.size
        axis = axis if stays and random.chance(70) else random.pick(fitting)
    if style == 0:
        return _drawn(random, shape, dtype, unit)
    if style in (1, 2):
        scale = np.asarray(3 * unit - scale, np.float32)
    elif style in (3, 4):
        zero_point = np.asarray(zero_point + 2, dtype)
    elif style == 5:
        zero_point = zero_point.astype(dtype[1:] if dtype[0] == "u" else f"u{dtype}")
    return _Parameters(scale, zero_point, axis)


def _source(growth: Growth, shape: Shape, parameters: _Parameters, unit: float, style: int) -> str:
    """From integers, through both conversions, from floats, or from floats to integers."""
    even = 2 * (distinct_array("int64", shape, 1 + growth.random.below(40)) % 53)
    even -= 40 * (parameters.zero_point.dtype.kind == "i" or style > 4) * growth.random.chance(75)
    array = (
        np.asarray(even, parameters.zero_point.dtype)
        if style < 5
        else np.asarray(2 * unit * even, np.float32)
    )
    value = growth.keep(growth.stored("data", to_tensor(array)))
    value = _convert(growth, _QUANTIZE, value, parameters) if style in (5, 6, 7, 9) else value
    return _convert(growth, _DEQUANTIZE, value, parameters) if style < 8 else value


def _takes_more_data(spelling: Spelling) -> bool:
    return spelling.is_variadic or [each.role for each in spelling.inputs].count(Role.DATA) > 1


def _with_second(growth: Growth, value: str, other: str) -> str:
    """Give the operator a second input that is quantised too."""
    made = drawn(growth, growth.palette[0], value)
    keys = [key for key in made.arguments if key != "data" and made.spelling.role(key) is Role.DATA]
    if not keys:
        raise Redraw
    if made.spelling.is_variadic:
        made = made._replace(arguments={})
    return emit(growth, value, made.with_argument(keys[0], other))


def quantised_chain(growth: Growth) -> str:
    """Convert before and after the graph's operator, or on one side."""
    random, unit, shape = growth.random, growth.random.pick((1, 0.5, 0.125)), first_shape(growth)
    dtype = random.pick(("uint8", "int8") * 2 + ("uint16", "int16") * (growth.opset >= 21))
    parameters, style = _drawn(random, shape, dtype, unit), random.below(10)
    first, second = _source(growth, shape, parameters, unit, style), None
    if random.chance(20):
        first = growth.attempt(grow, (elementwise,), first) or first
    if _takes_more_data(growth.palette[0]) and random.chance(70):
        near = _nearly(random, parameters, shape, unit)
        second = growth.attempt(
            lambda _: _with_second(growth, first, _source(growth, shape, near, unit, style))
        )
    value = growth.keep(second or operate(growth, first, growth.palette[0]))
    for _ in range(random.pick((0, 0, 0, 0, 1, 1, 2))):
        value = grow(
            growth,
            (operate, operate, undo, elementwise),
            random.pick((value, value, growth.some_value())),
        )
    last = _nearly(random, parameters, growth.shape(value), unit)
    if growth.dtype(value) == "float32" and (style == 8 or random.chance(80)):
        value = _convert(growth, _QUANTIZE, value, last)
    if growth.dtype(value) == last.zero_point.dtype.name and (style == 9 or random.chance(50)):
        return _convert(growth, _DEQUANTIZE, value, last)
    return value
