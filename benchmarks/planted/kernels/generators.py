"""Supporting operators that make a tensor whose shape depends on the values of their inputs."""

import math

import numpy as np

from planted.graph import Array, Site
from planted.kernels.arguments import integer_list, require_one_dtype


def constant_of_shape(site: Site, shape: Array) -> Array:
    value = site.node.attributes.get("value", np.zeros(1, np.float32))
    return np.full(integer_list("shape", shape), value.reshape(()), value.dtype)


def non_zero(site: Site, data: Array) -> Array:
    # Unlike `nonzero`, this gives a scalar the zero rows that ONNX asks for.
    return np.argwhere(data).T.astype(np.int64, order="C")


def range_of(site: Site, start: Array, limit: Array, delta: Array) -> Array:
    require_one_dtype(start, limit, delta)
    if start.ndim or limit.ndim or delta.ndim or delta == 0:
        raise ValueError("Range takes three scalars, and delta must not be 0")
    if start.dtype.kind == "i":
        return np.array(range(int(start), int(limit), int(delta)), start.dtype)
    count = (float(limit) - float(start)) / float(delta)
    if not math.isfinite(count):
        raise ValueError(f"Range from {start} to {limit} by {delta} has no finite length")
    return (float(start) + np.arange(math.ceil(count)) * float(delta)).astype(start.dtype)
