"""Data movement between DequantizeLinear and QuantizeLinear, on values of which none rounds."""

from typing import NamedTuple

import numpy as np

from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.start import first_shape
from refops_conformance.search.grower.steps import grow, operate, undo
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import Shape, distinct_array

_DEQUANTIZE, _QUANTIZE = "onnx.DequantizeLinear", "onnx.QuantizeLinear"


class _Parameters(NamedTuple):
    """Scales are 1 or 2 units, and data and zero points even, so any scale divides any value."""

    scale: Array
    zero_point: Array
    axis: int | None


def _drawn(random: Random, shape: Shape, dtype: str, unit: float) -> _Parameters:
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    axis = random.pick(axes + [1] * (1 in axes)) if axes and random.chance(45) else None
    dims = () if axis is None else (shape[axis],)
    scale = unit * random.bulk.integers(1, 3, dims)
    zero_point = 2 * random.bulk.integers(0, 6, dims) * random.chance(80)
    if axis is not None and random.chance(25):
        axis -= len(shape)
    return _Parameters(np.asarray(scale, np.float32), np.asarray(zero_point, dtype), axis)


def _convert(growth: Growth, op: str, value: str, parameters: _Parameters) -> str:
    random, (scale, zero_point, axis) = growth.random, parameters
    inputs = [growth.constant("scale", to_tensor(scale))]
    is_implied = not zero_point.any() and (op == _DEQUANTIZE or zero_point.dtype == np.uint8)
    if not (is_implied and random.chance(40)):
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


def quantised_chain(growth: Growth) -> str:
    """Start from integers or from floats, and convert around the graph's operator."""
    random, unit = growth.random, growth.random.pick((1, 0.5, 0.125))
    shape = first_shape(growth)
    dtype = random.pick(("uint8", "int8") * 2 + ("uint16", "int16") * (growth.opset >= 21))
    even = 2 * (distinct_array("int64", shape, 1 + random.below(20)) % 53)
    parameters, style = _drawn(random, shape, dtype, unit), random.below(10)
    if style < 6:
        value = growth.keep(growth.stored("data", to_tensor(np.asarray(even, dtype))))
    else:
        value = growth.keep(
            growth.stored("data", to_tensor(np.asarray(2 * unit * even, np.float32)))
        )
        if style < 9:
            value = _convert(growth, _QUANTIZE, value, parameters)
    if style < 9 and random.chance(90):
        value = _convert(growth, _DEQUANTIZE, value, parameters)
    value = growth.keep(operate(growth, value, growth.palette[0]))
    for _ in range(random.pick((0, 0, 0, 1, 1, 2))):
        value = grow(
            growth, (operate, operate, undo), random.pick((value, value, growth.some_value()))
        )
    last = _nearly(random, parameters, growth.shape(value), unit)
    if growth.dtype(value) == "float32" and (style == 9 or random.chance(85)):
        value = _convert(growth, _QUANTIZE, value, last)
    if growth.dtype(value) == last.zero_point.dtype.name and random.chance(50):
        return _convert(growth, _DEQUANTIZE, value, last)
    return value
