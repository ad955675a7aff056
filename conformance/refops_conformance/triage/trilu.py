"""The traits of a Trilu node, and how to make it plainer."""

import itertools
from collections.abc import Iterator

import numpy as np

from refops_conformance.spec.call import (
    PLAIN_LIMITS,
    Call,
    Edit,
    limit_traits,
    names_where_true,
    other_lengths,
    resized,
    without_axis,
)


def traits(call: Call) -> set[str]:
    """The plainest is the upper triangle of a square matrix, with k = 0."""
    rows, columns = call.inputs["data"].shape[-2:]
    k, upper = int(call.inputs.get("k", 0)), call.attribute("upper")
    return limit_traits("k", k) | names_where_true(
        lower=upper == 0,
        upper_left_out=upper is None and call.node.op == "onnx.Trilu",
        k_left_out="k" not in call.inputs,
        k_nonzero=k,
        k_negative=k < 0,
        k_beyond_one=abs(k) > 1,
        k_outside=k and not -rows < k < columns,
        not_square=rows != columns,
        tall=rows > columns,
    )


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, k = call.inputs["data"], int(call.inputs.get("k", 0))
    rows, columns = data.shape[-2:]
    for axis in range(data.ndim - 2 if owns_data else 0):
        yield Edit({"data": without_axis(data, axis)})
    yield Edit({}, {"upper": 1})
    yield Edit({"k": np.array(-k if k > -(2**63) else 0)}, {"upper": 1})
    sign = 1 if k > 0 else -1
    near = [0, 1, -1, 2, -2, 3 * sign, 4 * sign, columns - 1, columns, 1 - rows, -rows, k // 2]
    far = PLAIN_LIMITS if limit_traits("", k) else ()
    yield from (Edit({"k": np.array(other)}) for other in (*near, *far))
    if not owns_data:
        return
    for height, width in sorted(itertools.product(range(2, 5), repeat=2), key=sum):
        small = resized(resized(data, -2 % data.ndim, height), data.ndim - 1, width)
        yield Edit({"data": small})
        for other in (0, sign, 2 * sign, width if k > 0 else -height):
            yield Edit({"data": small, "k": np.array(other)})
    for n in other_lengths(min(rows, columns)):
        yield Edit({"data": resized(resized(data, data.ndim - 2, n), data.ndim - 1, n)})
    for axis, length in enumerate(data.shape):
        yield from (Edit({"data": resized(data, axis, n)}) for n in other_lengths(length))
