"""Operators that make a tensor from a description of it."""

import math

import numpy as np
from onnx import TensorProto, helper

from planted.graph import Array, Site
from planted.kernels.arguments import integer_list, wrap_axes
from planted.kernels.call import Call
from planted.signature import signature_of

_STASH_DTYPES = {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64"}


def constant_of_shape(site: Site, shape: Array) -> Array:
    value = site.node.attributes.get("value", np.zeros(1, np.float32))
    return np.full(integer_list("shape", shape), value.reshape(()), value.dtype)


def range_of(call: Call) -> Array:
    start, limit, delta = call.tensors()
    dtype = start.dtype
    if start.ndim or limit.ndim or delta.ndim or delta == 0:
        raise ValueError("Range takes three scalars, and delta must not be 0")
    if dtype.kind == "i":
        return np.array(range(int(start), int(limit), int(delta)), dtype)
    stash = call.attributes.get("stash_type", 1) if dtype.itemsize == 2 else TensorProto.DOUBLE
    if stash not in _STASH_DTYPES:
        raise ValueError(f"stash_type is {stash}; it must be float or double")
    start, limit, delta = (each.astype(_STASH_DTYPES[stash]) for each in (start, limit, delta))
    count = float((limit - start) / delta)
    if not math.isfinite(count):
        raise ValueError(f"Range from {start} to {limit} by {delta} has no finite length")
    steps = np.arange(max(math.ceil(count), 0)).astype(start.dtype)
    return np.asarray(start + steps * delta).astype(dtype)


def one_hot(call: Call) -> Array:
    indices, depths, values = call.tensors()
    if depths.shape not in ((), (1,)) or values.shape != (2,) or not 0 <= depths.item() < math.inf:
        raise ValueError("depth must be one count, and values must be a pair")
    depth = int(depths.item())
    (axis,) = wrap_axes([call.attributes.get("axis", -1)], indices.ndim + 1)
    # A double holds every index that is in range, and no other index wraps into range in it.
    positions = np.expand_dims(np.trunc(indices.astype(np.float64)), axis)
    if call.opset >= 11:
        positions = np.where(positions < 0, positions + depth, positions)
    classes = np.arange(depth).reshape(depth, *[1] * (indices.ndim - axis))
    hot: Array = (positions == classes).astype(np.intp)
    return values.take(hot)


def eye_like(call: Call) -> Array:
    if call.data.ndim != 2:
        raise ValueError(f"EyeLike's input has rank {call.data.ndim}; it must have 2")
    dtype, (rows, columns) = call.data.dtype, call.data.shape
    if call.attributes.get("dtype") in helper.get_all_tensor_dtypes():
        dtype = helper.tensor_dtype_to_np_dtype(call.attributes["dtype"])
    elif "dtype" in call.attributes:
        raise ValueError("dtype must name an element type")
    if dtype not in signature_of("EyeLike", call.opset).output_dtypes:
        raise ValueError(f"the output of EyeLike cannot be {dtype}")
    k = min(max(call.attributes.get("k", 0), -rows), columns)
    return np.eye(rows, columns, k, bool).astype(dtype)
