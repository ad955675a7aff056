"""List where the elements that are not zero stand."""

import math
from collections.abc import Iterator

import numpy as np

from refops.dialects import onnx
from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import DTYPES, Array, to_array, to_tensor
from refops_conformance.operators.shared.conditions import draw_condition, every_condition
from refops_conformance.operators.shared.corners import Corner, every_shape, other_data
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Input
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill

_DTYPES = tuple(dtype for dtype in DTYPES if dtype != "string")  # strings have no zero


def _with_zeros(data: Tensor, kept: Array) -> Arguments:
    array = to_array(data)
    return {"data": to_tensor(np.where(kept, array, np.zeros((), array.dtype)))}


def _generator(_random: Random, request: Request) -> ArgumentGenerator:
    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        kept = draw_condition(random, shape)
        if request.dtype == "bool":
            return {"data": to_tensor(kept)}
        data = to_array(fill(random, request.dtype, shape, value_kind))
        if value_kind != "plain" and random.chance(50):  # only one part of an element is set
            parts = np.zeros((data.size, data.itemsize), np.uint8)
            parts[np.arange(data.size), random.bulk.integers(0, data.itemsize, data.size)] = 0x20
            data = parts.view(data.dtype).reshape(shape)
        return _with_zeros(to_tensor(data), kept)

    return ArgumentGenerator({}, draw)


def _corners() -> Iterator[Corner]:
    for shape in every_shape(range(4), (0, 1, 2, 3)):
        if math.prod(shape) <= 4 or shape in ((2, 3), (3, 2)):
            for kept in every_condition(math.prod(shape)):
                yield Corner(shape, _with_zeros(other_data(shape), to_array(kept).reshape(shape)))


NON_ZERO = moving(
    "onnx.NonZero",
    onnx.non_zero,
    (Input("mask"),),
    rule="Give a row per axis, and a column of coordinates per element that is not zero, in "
    "row-major order. A scalar has no row. (ONNX NonZero 13)",
    changes_dtype=True,
    generator=_generator,
    dtypes=_DTYPES,
)
OPERATOR = Operator(
    [
        searched(
            NON_ZERO,
            probes(NON_ZERO, lambda dtype: _with_zeros(distinct(dtype, (2, 3)), np.tri(2, 3) > 0)),
            _corners,
        )
    ]
)
