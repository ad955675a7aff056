"""QuantizeLinear and DequantizeLinear, per tensor and per axis, on integers of 8 bits or more."""

from typing import Any

import numpy as np
from onnx import helper

from planted.graph import Array
from planted.kernels.call import Call


def _named_dtype(call: Call, attribute: str, default: np.dtype[Any]) -> np.dtype[Any]:
    number = call.attributes.get(attribute, 0)
    return helper.tensor_dtype_to_np_dtype(number) if number else default


def _parameters(call: Call, quantized: np.dtype[Any]) -> tuple[Array, Array]:
    """Return the scale and an int64 zero point, shaped to broadcast against the data."""
    if call.attributes.get("block_size") or not np.issubdtype(quantized, np.integer):
        raise NotImplementedError("blocks, and narrow or float quantized types, are not supported")
    scale, zero = call.tensor(1), call.optional(2)
    zero = np.zeros(scale.shape, quantized) if zero is None else zero
    if scale.ndim > 1 or (zero.size, zero.dtype) != (scale.size, quantized):
        raise ValueError(f"there must be a {quantized} zero point for each of a row of scales")
    shape = [1] * call.data.ndim
    if scale.size != 1:
        axis = call.axis(1)
        shape[axis] = call.data.shape[axis]
        if scale.size != shape[axis]:
            raise ValueError(f"there are {scale.size} scales; there must be {shape[axis]}")
    return scale.reshape(shape), zero.reshape(shape).astype(np.int64)


def quantize(call: Call) -> Array:
    given = call.optional(2)
    dtype = _named_dtype(call, "output_dtype", np.dtype(np.uint8) if given is None else given.dtype)
    scale, zero = _parameters(call, dtype)
    precision = _named_dtype(call, "precision", scale.dtype)
    steps = np.asarray(call.data.astype(precision) / scale.astype(precision), np.float64)
    limits = np.iinfo(dtype)
    return np.asarray(np.clip(np.rint(steps) + zero, limits.min, limits.max)).astype(dtype)


def dequantize(call: Call) -> Array:
    scale, zero = _parameters(call, call.data.dtype)
    # Half precision cannot hold every 16-bit difference, so only the product is rounded to it.
    product = (call.data - zero).astype(np.float32) * scale.astype(np.float32)
    return np.asarray(product).astype(_named_dtype(call, "output_dtype", scale.dtype))
