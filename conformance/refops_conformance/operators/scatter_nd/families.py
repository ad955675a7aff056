"""The suite of onnx.ScatterND."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from refops.dialects.onnx import REDUCTION_SINCE
from refops_conformance.graph import DEFAULT_OPSET, PROBES, Case, Tensor
from refops_conformance.graph.tensors import (
    COMPLEX,
    DTYPES,
    NUMPY_DTYPE,
    tensor_of,
    to_array,
    to_tensor,
)
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.indices import draw_batch, draw_places, to_tuples
from refops_conformance.search.one_node import open_case, open_graph
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Family, Subject, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.values import (
    Shape,
    ValueKind,
    apply_value_kind,
    distinct,
    fill,
    small_shape,
    special_values,
)

OP = "onnx.ScatterND"
_COLLISION_RUNS = 9


def reductions(dtype: str, opset: int) -> list[str]:
    """Return the reductions to which the text gives a meaning."""
    most = 1 if dtype == "string" else 3 if dtype in ("bool", *COMPLEX) else len(REDUCTION_SINCE)
    return [
        name for name in list(REDUCTION_SINCE)[:most] if REDUCTION_SINCE[name] <= max(opset, 11)
    ]


def draw_updates(
    random: Random, dtype: str, shape: Shape, reduction: str, value_kind: ValueKind, data_size: int
) -> Tensor:
    if reduction == "none":
        return fill(random, dtype, shape, value_kind, after=data_size + 1)
    # Sums and products stay small, and so exact. Under max and min, either side can win.
    low, high = {"add": (1, 9), "mean": (1, 30), "mul": (2, 3)}.get(reduction, (1, data_size + 25))
    values = random.bulk.integers(low, min(high, 120 if dtype.endswith("8") else 2000) + 1, shape)
    if dtype == "bool":
        values = values % 2
    elif reduction == "mul" and values.size > 64:
        values = np.where(random.bulk.random(shape) < 0.7, 1, values)
    turned = values + 1j * (values % 3) if dtype in COMPLEX else values
    return to_tensor(
        apply_value_kind(random, dtype, np.asarray(turned).astype(NUMPY_DTYPE[dtype]), value_kind)
    )


def generator_for(
    depth: int, batch_rank: int, dtype: str, reduction: str | None, index: str
) -> ArgumentGenerator:
    how = reduction or "none"

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
        places, block = math.prod(shape[:depth]), math.prod(shape[depth:])
        batch = draw_batch(random, batch_rank, places, block, how != "none")
        if batch is None:
            return None
        count = math.prod(batch)
        chosen = draw_places(random, places, count, how != "none")
        return {
            "indices": to_tuples(random, chosen, shape[:depth], batch, index),
            "updates": draw_updates(
                random, dtype, batch + shape[depth:], how, value_kind, places * block
            ),
        }

    return ArgumentGenerator({"reduction": reduction}, draw)


def draw_reduction(random: Random, dtype: str, opset: int) -> str | None:
    reduction = random.pick(["none", *reductions(dtype, opset)])
    return None if reduction == "none" and (opset < 16 or not random.chance(30)) else reduction


def _generator(random: Random, rank: int, dtype: str, opset: int) -> ArgumentGenerator:
    depth = 0 if random.chance(4) else random.pick((1, rank, random.between(1, rank)))
    batch_rank = random.pick((1, 1, 1, 1, 2, 2, 0, 3, 4))
    index = "int32" if opset >= 29 and random.chance(50) else "int64"
    return generator_for(depth, batch_rank, dtype, draw_reduction(random, dtype, opset), index)


SUBJECT = Subject(OP, 1, DTYPES, (11, 13, 16, 18, 29), _generator)


def _feed(
    random: Random,
    generator: ArgumentGenerator,
    dtype: str,
    opset: int,
    draws: Sequence[tuple[Shape, ValueKind]],
) -> Iterator[Case]:
    graph = None
    for shape, value_kind in draws:
        if arguments := generator.draw(random, shape, value_kind):
            data = fill(random, dtype, shape, value_kind)
            graph = graph or open_graph(OP, data, arguments, generator.attributes, opset)
            yield Case(graph, (data, *filter(None, arguments.values())))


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
        generator = generator_for(depth, batch_rank, "float32", reduction, "int64")
        shapes = [(3, 2, 4, 2, 3)[:rank], *(small_shape(random, rank) for _ in range(4))]
        opset = max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
        yield from _feed(
            random, generator, "float32", opset, [(shape, "plain") for shape in shapes]
        )


def _reduction_rows() -> list[tuple[str, str, int]]:
    return [(t, r, rank) for t in DTYPES for r in reductions(t, 29) for rank in (1, 2)]


def _reductions(random: Random, rows: Sequence[tuple[str, str, int]]) -> Iterator[Case]:
    """Every dtype with every reduction, on single elements and on rows, short and long."""
    value_kinds: tuple[ValueKind, ...] = ("plain", "signed", "special")
    for dtype, reduction, rank in rows:
        generator = generator_for(1, 1, dtype, reduction, "int64")
        lengths = [random.between(2, random.pick((6, 6, 70))) for _ in range(21)]
        draws = [((3, n)[-rank:], value_kinds[i % 3]) for i, n in enumerate(lengths)]
        yield from _feed(
            random, generator, dtype, max(REDUCTION_SINCE[reduction], DEFAULT_OPSET), draws
        )


def _special_pairs(_random: Random, rows: Sequence[tuple[str, str, int]]) -> Iterator[Case]:
    """Each of a dtype's hardest values in the data meets each in the updates."""
    for dtype, reduction, rank in rows:
        hardest = special_values(dtype)
        count, opset = len(hardest), max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
        for i in range(count):
            data = to_tensor(hardest.reshape((1, count)[-rank:]))
            updates = to_tensor(np.roll(hardest, i).reshape(data.shape))
            indices = tensor_of(np.arange(data.shape[0])[:, None], "int64")
            arguments: Arguments = {"indices": indices, "updates": updates}
            yield open_case(OP, data, arguments, opset, reduction=reduction)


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
                yield open_case(OP, data, arguments, opset, reduction=reduction)


def _collisions(random: Random, number: int) -> Iterator[Case]:
    """Many updates to few places. Threads that share the work must not lose any."""
    sizes = ((2**12, 16), (2**14, 64), (2**18 + 7, 1), (2**16, 3), (2**20 + 1, 1))
    count, width = sizes[number % 5]
    reduction = "add" if number < 5 else ("mul", "max", "min", "add")[number % 4]
    dtype, places = ("int32", "float32")[number % 2], random.pick((4, 61)) if count < 2**20 else 3
    rows = (width,) if width > 1 else ()
    if reduction == "add":
        values = random.bulk.integers(1, 8, (count, *rows))
    elif reduction == "mul":  # signs, of which each one counts and none overflows
        values = random.bulk.integers(0, 2, (count, *rows)) * 2 - 1
    else:
        values = (random.bulk.permutation(count * width) - count * width // 2).reshape(count, *rows)
    indices = to_tuples(random, random.bulk.integers(0, places, count), (places,), (count,))
    arguments: Arguments = {"indices": indices, "updates": tensor_of(values, dtype)}
    case = open_case(OP, distinct(dtype, (places, *rows)), arguments, reduction=reduction)
    # Some run once, so that a fault which needs only the size is not taken for a race.
    runs = _COLLISION_RUNS if count < 2**18 else _COLLISION_RUNS // 3
    yield case._replace(runs=1 if number % 3 == 2 and number > 2 else runs)


def _covering(random: Random) -> Case:
    """Indices that cover an axis or a run of it, where a rule drops the data or the scatter."""
    builder, data = start(SUBJECT, random)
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
    value = builder.add(OP, data, indices, updates, reduction=reduction)
    return finish(builder, maybe_inner(builder, value))


def _written_back(random: Random) -> Case:
    """Rows are read with Slice and scattered into their source, at times to where they were."""
    builder, data = start(SUBJECT, random)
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
    value = builder.add(OP, data, indices, updates, reduction=reduction)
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
    builder, data = start(SUBJECT, random)
    builder.apply(SUBJECT, data)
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
    result = builder.add(OP, *inputs, **dict(node.attributes))
    if random.chance(40):  # the updates have another user
        return finish(builder, result, neighbours.elementwise(builder, inputs[2]))
    return finish(builder, result)


def _each_dtype(_random: Random, _number: int) -> Iterator[Case]:
    for dtype in DTYPES:
        arguments: Arguments = {
            "indices": tensor_of([[1], [0]], "int64"),
            "updates": distinct(dtype, (2,), 5),
        }
        for reduction in reductions(dtype, 29):
            opset = max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
            spelled = None if reduction == "none" else reduction
            case = open_case(OP, distinct(dtype, (3,)), arguments, opset, reduction=spelled)
            yield case._replace(name=f"{OP} {spelled}" if spelled else OP)


FAMILIES = [
    Family(PROBES, _each_dtype, (1, 1, 1)),
    enumerated("depths", _depth_rows, _depths, 30),
    enumerated("reductions", _reduction_rows, _reductions, 28),
    enumerated("special_pairs", _reduction_rows, _special_pairs, 12),
    Family("index_pairs", _index_pairs, (1, 12, 12)),
    Family("collisions", _collisions, (1, 15, 30)),
    context_family("covering", _covering, 16),
    context_family("written_back", _written_back, 4),
    context_family("computed_operands", _computed_operands, 14),
]
