"""The families that put any operator among other nodes, where optimisers meet it."""

from collections.abc import Callable
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import ONNX_TYPE
from refops_conformance.operators.shared import neighbours
from refops_conformance.spec.builder import attributes_of, data_of
from refops_conformance.spec.family import Family, repeated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw, until_valid
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape, small_shape

PER_UNIT = 20
_DTYPES = ("float32",) * 8 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
_LOSSY_CASTS = (
    *[("int64", "int32")] * 3,
    *(("int32", "uint8"), ("uint64", "int64"), ("int32", "bool"), ("float32", "bool")),
)
_MOST_ELEMENTS = 3000


def start(
    subject: Spelling, random: Random, shape: Shape | None = None
) -> tuple[RandomGraphBuilder, str]:
    """Return a new builder, and the name of its data."""
    builder = RandomGraphBuilder.for_optimisers(random, subject)
    if shape is None:
        shape = small_shape(random, subject.near_rank(random.pick((2, 2, 3, 3, 1, 4))))
    return builder, builder.data(random.pick(_DTYPES), shape)


def maybe_inner(builder: RandomGraphBuilder, value: str, percent: int = 40) -> str:
    """At times pass a value through a node: many rules spare a graph's inputs and outputs."""
    return neighbours.elementwise(builder, value) if builder.random.chance(percent) else value


def finish(builder: RandomGraphBuilder, *values: str) -> Case:
    """End the graph. At times an inner value is also an output, or has a second consumer."""
    random, outputs = builder.random, list(values)
    if random.chance(25):
        shared = random.pick([node.inputs[0] for node in builder.nodes])
        if shared in builder.sources or random.chance(50):
            shared = neighbours.elementwise(builder, shared)
        outputs.insert(random.below(len(outputs) + 1), shared)
    if any(builder.value(name).size > _MOST_ELEMENTS for name in outputs):
        raise Redraw
    return builder.case(*outputs)


def _surrounded(subject: Spelling, random: Random) -> Case:
    builder, value = start(subject, random)
    before, after = random.pick(((1, 0), (0, 1)) * 3 + ((1, 1), (1, 1), (2, 0), (0, 2), (2, 1)))
    for _ in range(before):
        value = random.pick(neighbours.NEIGHBOURS)(builder, value)
    value = builder.apply(subject, value)
    for _ in range(after):
        value = random.pick(neighbours.NEIGHBOURS)(builder, value)
    return finish(builder, value)


def _sandwiched(subject: Spelling, random: Random) -> Case:
    """Between a node and its inverse, which optimisers cancel by moving the operator."""
    builder, data = start(subject, random)
    rank, style = len(builder.shape(data)), random.below(5)
    if style < 3:
        perm = random.shuffled(range(rank))
        inverse = [perm.index(axis) for axis in range(rank)] if random.chance(80) else perm
        value = builder.apply(subject, builder.add("onnx.Transpose", data, perm=tuple(perm)))
        return finish(builder, builder.add("onnx.Transpose", value, perm=tuple(inverse)))
    if style == 3:
        value = builder.apply(subject, neighbours.cast(builder, data))
        return finish(builder, builder.add("onnx.Cast", value, to=ONNX_TYPE[builder.dtype(data)]))
    axes = builder.integers("axes", [builder.axis(random.below(rank + 1), rank + 1)])
    value = builder.apply(subject, builder.add("onnx.Unsqueeze", data, axes))
    return finish(builder, builder.add("onnx.Squeeze", value, axes))


def _lossy_cast(subject: Spelling, random: Random) -> Case:
    """Beside a Cast that changes values in a way the text defines, so that the order matters."""
    builder = RandomGraphBuilder.for_optimisers(random, subject)
    builder.value_kind = "special"
    source, target = random.pick(_LOSSY_CASTS)
    value = builder.data(source, small_shape(random, subject.near_rank(random.between(1, 2))))
    if random.chance(60 if subject.changes_dtype else 25):  # else its result hides the change
        return builder.case(
            builder.apply(subject, builder.add("onnx.Cast", value, to=ONNX_TYPE[target]))
        )
    return builder.case(
        builder.add("onnx.Cast", builder.apply(subject, value), to=ONNX_TYPE[target])
    )


def _twin(subject: Spelling, builder: RandomGraphBuilder, first: str, data: str) -> str:
    """Add the node that made `first` again, the same but for one argument or its attributes."""
    random, shape, node = builder.random, builder.shape(data), builder.maker(first)
    if subject.near_rank(len(shape)) != len(shape) or builder.dtype(data) not in subject.dtypes:
        raise Redraw
    generator = subject.generator_for(random, len(shape), builder.dtype(data), builder.opset)
    drawn = [
        item for item in (generator.draw(random, shape, "plain") or {}).items() if item[0] != "data"
    ]
    others = [name for i, name in enumerate(node.inputs) if i != subject.data_position]
    changed = random.below(len(others) + 1) - 1
    attributes = dict(generator.attributes) if changed < 0 else attributes_of(node)
    if 0 <= changed < len(drawn) and (tensor := drawn[changed][1]):
        others[changed] = builder.argument(
            drawn[changed][0], tensor, builder.opset < subject.attributes_before
        )
    twin = builder.add(node.op, *subject.with_data(data, others), **attributes)
    builder.value(twin)
    return twin


def _chained(subject: Spelling, random: Random) -> Case:
    builder, value = start(subject, random)
    value = builder.apply(subject, maybe_inner(builder, value, 15))
    for _ in range(random.pick((1, 1, 1, 2))):
        if random.chance(35):
            value = _twin(subject, builder, value, value)
        else:
            value = builder.apply(subject, maybe_inner(builder, value, 10))
    return finish(builder, maybe_inner(builder, value, 25))


def _siblings(subject: Spelling, random: Random) -> Case:
    """One value feeds the operator and something else, so it must not be changed in place."""
    builder, data = start(subject, random)
    data = maybe_inner(builder, data, 60)
    earlier_user = neighbours.elementwise(builder, data)
    first, style = builder.apply(subject, data), random.below(7)
    if style < 2:
        second = _twin(subject, builder, first, data)
    elif style == 2:
        second = builder.apply(subject, data)
    elif style == 3:
        second = data if data not in builder.sources else earlier_user
        first = maybe_inner(builder, first, 60)
    elif style == 4:
        second = earlier_user
    else:
        first = maybe_inner(builder, first)
        second = neighbours.elementwise(builder, data)
    if builder.shape(first) == builder.shape(second) and random.chance(40):
        return finish(
            builder, builder.add("onnx.Add", first, data if random.chance(30) else second)
        )
    return finish(builder, *random.shuffled((first, second)))


def _shared_arguments(subject: Spelling, random: Random) -> Case:
    """Two nodes share their arguments, so a rule that moves one must not edit them in place."""
    builder, data = start(subject, random)
    movable = (neighbours.transpose,) * 2 + (
        neighbours.pad,
        neighbours.unsqueeze,
        neighbours.concat,
    )
    neighbour, before = random.pick((*movable, neighbours.cut)), random.chance(70)
    moved = builder.apply(subject, neighbour(builder, data) if before else data)
    node = builder.nodes[-1]
    other = neighbours.companion(builder, data, builder.shape(random.pick((data, data_of(node)))))
    stays = builder.again(node, other)
    return finish(builder, moved if before else neighbour(builder, moved), stays)


def _inferred_shape(subject: Spelling, random: Random) -> Case:
    """Shape is folded from what shape inference says, not from what the kernel does."""
    builder, data = start(subject, random)
    value = builder.apply(subject, data)
    shape = neighbours.shape_of(builder, value)
    return builder.case(shape, value) if random.chance(30) else builder.case(shape)


def context_family(name: str, build: Callable[[Random], Case], units: int) -> Family:
    return repeated(name, until_valid(build), PER_UNIT, (1, units, units * 5 // 4))._replace(
        is_bulk=False, is_context=True
    )


def context_families(subject: Spelling, weight: float = 1) -> list[Family]:
    return [
        context_family(name, partial(build, subject), max(1, round(units * weight)))
        for name, build, units in (
            ("neighbours", _surrounded, 45),
            ("sandwiches", _sandwiched, 8),
            ("casts", _lossy_cast, 8),
            ("chains", _chained, 18),
            ("siblings", _siblings, 14),
            ("shared_arguments", _shared_arguments, 6),
            ("inferred_shape", _inferred_shape, 6),
        )
    ]
