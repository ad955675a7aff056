"""Operators that choose elements by a condition."""

import numpy as np

from planted.graph import Array
from planted.kernels.call import Call


def where(call: Call) -> Array:
    return np.asarray(np.where(call.tensor(0), call.tensor(1), call.tensor(2)), order="C")


def non_zero(call: Call) -> Array:
    # Unlike `nonzero`, this gives a scalar the zero rows that ONNX asks for.
    return np.argwhere(call.data).T.astype(np.int64, order="C")


def compress(call: Call) -> Array:
    data, condition = call.data, call.tensor(1)
    if data.ndim == 0 or condition.ndim != 1:
        raise ValueError("the input must have an axis, and the condition must have rank 1")
    data, axis = (data, call.axis()) if "axis" in call.attributes else (data.reshape(-1), 0)
    if condition[data.shape[axis] :].any():
        raise ValueError(f"the condition must select among {data.shape[axis]} slices")
    return data.take(np.flatnonzero(condition), axis)
