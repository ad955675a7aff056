"""The families of onnx.ScatterND."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from refops.dialects.onnx import REDUCTION_SINCE
from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.tensors import (
    tensor_of,
    to_array,
    to_tensor,
)
from refops_conformance.operators.scatter_nd.spellings import SCATTER_ND
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.indices import to_tuples
from refops_conformance.operators.shared.reduction_families import (
    COLLISIONS,
    EACH_DTYPE,
    EACH_REDUCTION,
    SPECIAL_PAIRS,
)
from refops_conformance.operators.shared.updates import draw_reduction, tuple_scatter
from refops_conformance.spec.cases import fed, open_case
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.request import Arguments, Request
from refops_conformance.spec.values import (
    Shape,
    distinct,
    small_shape,
)


def _depth_rows() -> list[tuple[int, int, int, str]]:
    """Every tuple depth of ranks 1 to 5, with every index rank from 1 to 5 and every reduction."""
    return [
        (rank, depth, index_rank - 1, reduction)
        for rank in range(1, 6)
        for depth in range(rank + 1)
        for index_rank in range(1, 6)
        for reduction in REDUCTION_SINCE
    ]


def _depths(random: Random, rows: Sequence[tuple[int, int, int, str]]) -> Iterator[Case]:
    for rank, depth, batch_rank, reduction in rows:
        generator = tuple_scatter(
            depth, batch_rank, Request(rank, "float32", DEFAULT_OPSET), reduction, "int64"
        )
        shapes = [(3, 2, 4, 2, 3)[:rank], *(small_shape(random, rank) for _ in range(4))]
        opset = max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
        yield from fed(
            SCATTER_ND.name,
            random,
            generator,
            "float32",
            opset,
            [(shape, "plain") for shape in shapes],
        )


def _index_pairs(_random: Random, number: int) -> Iterator[Case]:
    """Every pair of indices on an axis of length 1 to 6, which is the first or the second."""
    reduction, second = list(REDUCTION_SINCE)[number // 2], number % 2
    opset = max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
    for length in range(1, 7):
        data = distinct("float32", (2, length) if second else (length, 2), 30)
        updates = distinct("float32", (2,) if second else (2, 2), 33 + length % 2 * 20)
        for a, b in itertools.product(range(-length, length), repeat=2):
            if reduction != "none" or (a - b) % length:
                indices = tensor_of([[1, a], [-1, b]] if second else [[a], [b]], "int64")
                arguments: Arguments = {"indices": indices, "updates": updates}
                yield open_case(SCATTER_ND.name, data, arguments, opset, reduction=reduction)


def _covering(random: Random) -> Case:
    """Indices that cover an axis or a run of it, where a rule drops the data or the scatter."""
    builder, data = start(SCATTER_ND, random)
    data, shape, dtype = maybe_inner(builder, data, 25), builder.shape(data), builder.dtype(data)
    reduction = draw_reduction(random, dtype, builder.opset)
    depth = random.pick((1, 1, 1, min(2, len(shape))))
    every = list(range(math.prod(shape[:depth])))
    if not every:
        raise Redraw
    near = [every[::-1], random.shuffled(every), every[:-1], every[1:], every[::2], every[1:-1]]
    if reduction not in (None, "none"):
        near += [[*every[:-1], 0], [*every, 0]]
    places = every if random.chance(40) else random.pick(near)
    if depth == 1 and places == every[: len(places)] and random.chance(40):
        indices = _counted_up_to(builder, data, len(every) - len(places))
    else:
        batch = shape[:depth] if len(places) == len(every) and random.chance(50) else (len(places),)
        tuples = to_tuples(random, np.array(places, np.int64), shape[:depth], batch)
        indices = builder.argument("indices", tuples)
    updates = _updates_for(builder, data, builder.shape(indices)[:-1] + shape[depth:])
    value = builder.add(SCATTER_ND.name, data, indices, updates, reduction=reduction)
    return finish(builder, maybe_inner(builder, value))


def _written_back(random: Random) -> Case:
    """Rows are read with Slice and scattered into their source, at times to where they were."""
    builder, data = start(SCATTER_ND, random)
    length = builder.shape(data)[0]
    first = random.between(0, max(length - 1, 0))
    end = random.between(first + 1, max(length, 1))
    rows = list(range(first, end))
    places = random.pick(
        (rows, rows, rows[::-1], list(range(len(rows))), [(r + 1) % end for r in rows])
    )
    bounds = [
        builder.integers(name, [at]) for name, at in (("starts", first), ("ends", end), ("axes", 0))
    ]
    source = data if random.chance(85) else neighbours.companion(builder, data, builder.shape(data))
    updates = maybe_inner(builder, builder.add("onnx.Slice", source, *bounds), 25)
    indices = builder.argument("indices", tensor_of([[place] for place in places], "int64"))
    reduction = draw_reduction(random, builder.dtype(data), builder.opset)
    value = builder.add(SCATTER_ND.name, data, indices, updates, reduction=reduction)
    return finish(
        builder, builder.add("onnx.Slice", value, *bounds) if random.chance(25) else value
    )


def _counted_up_to(builder: RandomGraphBuilder, data: str, short: int) -> str:
    """Add `arange(data.shape[0] - short)[:, None]`, as exporters write it."""
    zero, one, less = (builder.constant("operand", tensor_of(n, "int64")) for n in (0, 1, short))
    length = builder.add("onnx.Gather", builder.add("onnx.Shape", data), zero, axis=0)
    length = builder.add("onnx.Sub", length, less) if short else length
    counted = builder.add("onnx.Range", zero, length, one)
    return builder.add("onnx.Unsqueeze", counted, builder.integers("axes", [-1]))


def _updates_for(builder: RandomGraphBuilder, data: str, shape: Shape) -> str:
    if shape == builder.shape(data) and builder.random.chance(20):
        return maybe_inner(builder, data, 50)  # the updates alias the data
    return maybe_inner(builder, neighbours.companion(builder, data, shape), 15)


def _computed_operands(random: Random) -> Case:
    """Data or updates that are all zeros or ones; indices and updates that other nodes make."""
    builder, data = start(SCATTER_ND, random)
    builder.apply(SCATTER_ND, data)
    node = builder.nodes.pop()
    inputs, style = list(node.inputs), random.below(6)
    if style < 3:
        position = 0 if style < 2 else 2
        name = inputs[position]
        same = np.full(builder.shape(name), random.pick((0, 0, 1)), builder.value(name).dtype)
        if random.chance(40) and same.size and same.ndim:
            scalar = builder.constant("operand", to_tensor(same.ravel()[:1]))
            inputs[position] = builder.add(
                "onnx.Expand", scalar, builder.integers("shape", same.shape)
            )
        else:
            inputs[position] = builder.constant("operand", to_tensor(same))
    elif style == 3:
        narrow = builder.argument("indices", to_tensor(builder.value(inputs[1]).astype(np.int32)))
        inputs[1] = builder.add("onnx.Cast", narrow, to=7)
    else:
        position = random.between(1, 2)
        stored = to_array(builder.sources[inputs[position]].tensor)
        if stored.ndim < 2:
            raise Redraw
        inputs[position] = builder.add(
            "onnx.Transpose", builder.argument("turned", to_tensor(stored.T))
        )
    result = builder.add(SCATTER_ND.name, *inputs, **dict(node.attributes))
    if random.chance(40):  # the updates have another user
        return finish(builder, result, neighbours.elementwise(builder, inputs[2]))
    return finish(builder, result)


FAMILIES = [
    EACH_DTYPE,
    enumerated("depths", _depth_rows, _depths, 30),
    EACH_REDUCTION,
    SPECIAL_PAIRS,
    Family("index_pairs", _index_pairs, (1, 12, 12)),
    COLLISIONS,
    context_family("covering", _covering, 16),
    context_family("written_back", _written_back, 4),
    context_family("computed_operands", _computed_operands, 14),
]
