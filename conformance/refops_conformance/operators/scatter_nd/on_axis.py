"""OpenVINO's ScatterUpdate, which writes where a Gather would read."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from refops.dialects import openvino
from refops_conformance.graph.tensors import NUMBERS, tensor_of, to_tensor
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.index_traits import axis_of, axis_traits, tuple_traits
from refops_conformance.operators.shared.indices import (
    INDEX_TYPES,
    draw_batch,
    draw_given_axis,
    draw_places,
)
from refops_conformance.operators.shared.moving import searched_natively
from refops_conformance.operators.shared.updates import draw_updates
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, DATA, INDICES, UPDATES, Spelling, without_opset
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = draw_given_axis(random, request.rank)
    index_rank, index = random.pick((1, 1, 1, 2, 2, 0, 3)), random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
        length, size = shape[axis], math.prod(shape)
        batch = draw_batch(random, index_rank, length, size // (length or 1), False)
        if batch is None:
            return None
        places = draw_places(random, length, math.prod(batch), False).reshape(batch)
        dims = shape[:axis] + batch + shape[axis + 1 :]
        return {
            "indices": tensor_of(places, index),
            "updates": draw_updates(random, request.dtype, dims, "none", value_kind, size),
        }

    return ArgumentGenerator({"axis": spelled}, draw)


def _corners() -> Iterator[Corner]:
    """Every list of distinct indices on a short axis: flat, as a row and as a column."""
    for before, after, length in itertools.product(((), (2,)), ((), (2,)), (1, 2, 3)):
        for count in range(length + 1):
            layouts = [(count,), (1, count), (count, 1), *[()] * (count == 1)]
            for places, dims in itertools.product(
                itertools.permutations(range(length), count), layouts
            ):
                arguments = {
                    "indices": to_tensor(np.array(places, np.int64).reshape(dims)),
                    "updates": other_data(before + dims + after),
                }
                yield Corner((*before, length, *after), arguments, {"axis": len(before)})


def _traits(call: Call) -> set[str]:
    """The plainest overwrites `[1]` on the first axis."""
    indices = call.inputs["indices"]
    return names_where_true(scalar_index=not indices.ndim).union(
        tuple_traits((call.data.shape[axis_of(call)],), indices.reshape(-1, 1)),
        axis_traits(call),
        at_least("indices_rank", indices.ndim),
    )


def _one_row(dtype: str) -> Arguments:
    return {"indices": tensor_of([1], "int32"), "updates": distinct(dtype, (1, 3), 9)}


_SPELLING = Spelling(
    "openvino.ScatterUpdate",
    without_opset(openvino.scatter_update),
    (DATA, INDICES, UPDATES),
    AXIS,
    rule="Copy the data, and overwrite the slice at each index. The updates have the axes of the "
    "indices, which may be none, in the place of the indexed axis. (OpenVINO ScatterUpdate-3)",
    required_attributes=("axis",),
    generator=_generator,
    least_rank=1,
    dtypes=NUMBERS,
    traits=_traits,
    aliases=("scatter",),
)
SEARCH = searched_natively(_SPELLING, probes(_SPELLING, _one_row, axis=0), _corners)
