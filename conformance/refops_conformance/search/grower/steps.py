"""The steps by which a graph grows. Each takes a value of the graph, and returns a new one."""

import itertools
import math
from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from refops_conformance.graph import Node, Tensor
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.graph.tensors import NUMPY_DTYPE, ONNX_TYPE, index_scalar, to_tensor
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.indices import regular_places, to_tuples
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.search.grower.drafts import (
    Draft,
    drawn,
    emit,
    emit_changed,
    emit_nearly,
    with_other_lists,
)
from refops_conformance.search.grower.growth import Growth, partners
from refops_conformance.search.grower.operands import with_made_operand
from refops_conformance.search.grower.targets import (
    TO_TARGET,
    draft,
    joining,
    nearby_shape,
    other_length,
    reaching,
    slice_of,
)
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, distinct

Step: TypeAlias = Callable[[Growth, str], str]


def operate(growth: Growth, value: str, spelling: Spelling | None = None) -> str:
    """Add an operator: with any arguments, or with some that suit what the graph has."""
    random = growth.random
    spelling, style = spelling or random.pick(growth.palette), random.below(10)
    if style < 5 and spelling.name in TO_TARGET:
        shape, dtype = growth.shape(value), growth.dtype(value)
        for _ in range(5):
            try:
                made = TO_TARGET[spelling.name](growth, dtype, shape, _target(growth, value))
            except Redraw:
                continue
            return _emit_any_way(growth, value, made)
    elif style < 4 and spelling.is_onnx and "indices" in spelling.parameters[1:]:
        if result := growth.attempt(_counting_indices, value, spelling):
            return result
    elif style < 4:
        for _ in range(3):
            if result := growth.attempt(_to_a_known_shape, value, spelling):
                return result
    return _emit_any_way(growth, value, drawn(growth, spelling, value))


def _emit_any_way(growth: Growth, value: str, made: Draft) -> str:
    has_tensors = made.spelling.is_variadic or Role.LIST not in {
        i.role for i in made.spelling.inputs
    }
    if made.spelling.is_onnx and growth.random.chance(22 if has_tensors else 3):
        made = with_made_operand(growth, value, made)
    return emit_nearly(growth, value, made, 27)


def _target(growth: Growth, value: str) -> Shape:
    """Back to the shape before the last node, further on the same axis, or anywhere near."""
    random, shape, style = growth.random, growth.shape(value), growth.random.below(20)
    before = shape if value in growth.sources else growth.shape(data_of(growth.maker(value)))
    axes = [a for a, n in enumerate(shape) if len(before) == len(shape) and before[a] != n]
    if style < 6 and value not in growth.sources:
        return _nearly(growth, before)
    if style < 11 and axes:
        axis = random.pick(axes)
        return with_length(shape, axis, other_length(growth, shape[axis]))
    if style < 2 or style == 11:
        return growth.shape(random.pick(growth.pool))
    return shape if style < 13 and style % 2 == 0 else nearby_shape(growth, shape)


def _nearly(growth: Growth, shape: Shape) -> Shape:
    return tuple(growth.random.shuffled(shape)) if growth.random.chance(25) else shape


def _to_a_known_shape(growth: Growth, value: str, spelling: Spelling) -> str:
    result = emit(growth, value, drawn(growth, spelling, value))
    if growth.shape(result) not in map(growth.shape, growth.pool):
        raise Redraw
    return result


def _counting_indices(growth: Growth, value: str, spelling: Spelling) -> str:
    """They go through the data in order, or nearly so."""
    random, shape = growth.random, growth.shape(value)
    if not shape or 0 in shape:
        raise Redraw
    own, axis = drawn(growth, spelling, value), random.below(len(shape))
    if spelling.role("indices") is Role.TUPLES:
        axes = shape[: random.pick((1, 1, 2))]
        places = regular_places(random, math.prod(axes))
        is_whole = len(places) == math.prod(axes) and random.chance(50)
        indices = to_tuples(random, places, axes, axes if is_whole else places.shape)
    else:
        places = regular_places(random, shape[axis]).reshape(-1, *[1] * (len(shape) - 1 - axis))
        indices = to_tensor(np.broadcast_to(places, with_length(shape, axis, len(places))))
    own = own._replace(
        attributes=own.attributes | {"axis": axis} if "axis" in own.attributes else own.attributes
    )
    own = _with_updates(growth, value, own.with_argument("indices", indices))
    return _emit_any_way(growth, value, own)


def _with_updates(growth: Growth, value: str, own: Draft) -> Draft:
    """Give a scatter updates that fit its indices: new ones, or a value of the graph."""
    if "updates" not in own.arguments or not (indices := own.arguments.get("indices")):
        return own
    dims = indices.shape if isinstance(indices, Tensor) else growth.shape(indices)
    if dims and own.spelling.role("indices") is Role.TUPLES:
        dims = (*dims[:-1], *growth.shape(value)[dims[-1] :])
    fitting = [name for name in growth.pool if growth.shape(name) == dims]
    is_old = fitting and growth.random.chance(70)
    updates = (
        growth.random.pick(fitting + fitting[-1:])
        if is_old
        else distinct(growth.dtype(value), dims, 60)
    )
    return own.with_argument("updates", updates)


@cache
def _relatives(spelling: Spelling, opset: int) -> list[Spelling]:
    """Return the other operators that take an argument or attribute of its own kind."""

    def own(each: Spelling) -> set[object]:
        inputs = {i[:2] for i in each.inputs if i.role not in (Role.DATA, Role.AXES)}
        return inputs | each.attributes.keys() - {"axis", "mode"}

    others = dict.fromkeys(partners(opset))
    shares = {each: len(own(each) & own(spelling)) for each in others if each is not spelling}
    return [
        each for each, n in shares.items() for _ in range(n * (1 + 2 * _is_inverse(each, spelling)))
    ]


def _is_inverse(one: Spelling, other: Spelling) -> bool:
    """One writes where the other reads."""
    return ("updates" in one.parameters) != ("updates" in other.parameters)


def relate(growth: Growth, value: str) -> str:
    """Give a node's arguments to a related operator, as a gather's indices to a scatter."""
    random, node = growth.random, _some_node(growth)
    first = Draft.of(node)
    if not (relatives := _relatives(first.spelling, growth.opset)):
        return undo(growth, value)
    relative = random.pick(relatives)
    usual = data_of(node) if "updates" in relative.parameters else node.output
    data = random.pick((value, usual, usual, usual, data_of(node)))
    own = drawn(growth, relative, data)
    arguments = {
        k: first.arguments.get(k, v) if k != "updates" else v for k, v in own.arguments.items()
    }
    attributes = {
        k: first.attributes.get(k) if k in first.spelling.attributes else v
        for k, v in own.attributes.items()
    }
    related = _with_updates(growth, data, Draft(own.spelling, arguments, attributes))
    return emit_nearly(growth, data, related, 50)


def _some_node(growth: Growth) -> Node:
    nodes = [node for node in growth.nodes if node.output in growth.pool and not bodies_of(node)]
    if not nodes:
        raise Redraw
    return nodes[-1] if growth.random.chance(65) else growth.random.pick(nodes)


def repeat(growth: Growth, value: str) -> str:
    """Repeat a node: beside itself, after itself or on other data, mostly with one change."""
    random, node = growth.random, _some_node(growth)
    data, style = data_of(node), random.below(10)
    if style < 4:
        result = emit_changed(growth, data, Draft.of(node))
    elif style < 6:
        return emit_nearly(growth, value, Draft.of(node), 50)
    elif style < 8:
        return emit_nearly(growth, value, with_other_lists(growth, value, Draft.of(node)), 20)
    else:
        other = growth.more_data(growth.dtype(data), growth.shape(data))
        result = emit_nearly(growth, random.pick((other, other, data)), Draft.of(node), 40)
    if random.chance(45):
        return growth.attempt(_combined, growth.keep(result), node.output) or result
    return result


def _combined(growth: Growth, one: str, other: str) -> str:
    both, rank = growth.random.shuffled((one, other)), len(growth.shape(one))
    if growth.random.chance(40) or not rank:
        return growth.add(growth.random.pick(ARITHMETIC), *both)
    return growth.add("onnx.Concat", *both, axis=growth.axis(growth.random.below(rank), rank))


def undo(growth: Growth, value: str, node: Node | None = None) -> str:
    """Add the near inverse of a node: just after it, or after others that stand between."""
    random = growth.random
    if node is None:
        node = _some_node(growth)
        value = value if random.chance(60) else node.output
    data = data_of(node)
    if growth.dtype(data) != growth.dtype(node.output):
        return growth.add("onnx.Cast", value, to=ONNX_TYPE[growth.dtype(data)])
    shapes = growth.shape(node.output), _nearly(growth, growth.shape(data))
    same = node.op if shapes[0] == shapes[1] or random.chance(55) else ""
    return emit_nearly(growth, value, reaching(growth, growth.dtype(value), *shapes, same), 25)


def _lengths(growth: Growth, value: str, axis: int) -> list[int]:
    """Cut an axis where it was joined, evenly, or anywhere."""
    random, shape = growth.random, growth.shape(value)
    length, inputs = shape[axis], () if value in growth.sources else growth.maker(value).inputs
    joined = [dims[axis] for dims in map(growth.shape, filter(None, inputs)) if len(dims) > axis]
    if len(joined) > 1 and sum(joined) == length and random.chance(80):
        return joined
    count = min(length, random.pick((2, 2, 3, 4)))
    if random.chance(60):
        edges = list(range(0, length, -(-length // count)))[1:]
    else:
        edges = sorted(random.sample(range(1, length), count - 1))
    return np.diff([0, *edges, length]).tolist()  # type: ignore[no-any-return]


def _parts(growth: Growth, value: str, axis: int) -> list[str]:
    random, shape, lengths = growth.random, growth.shape(value), _lengths(growth, value, axis)
    spelled, style = growth.axis(axis, len(shape)), random.below(10)
    if style < 3:
        is_even = growth.opset >= 18 and len({*lengths[:-1]}) == 1 and random.chance(40)
        given, count = ({}, len(lengths)) if is_even else ({"split": lengths}, None)
        split = draft("Split", given, axis=spelled, num_outputs=count, outputs=len(lengths))
        return list(growth.maker(emit(growth, value, split)).outputs)
    edges = [0, *itertools.accumulate(lengths)]
    ranges = [(first, end, 1) for first, end in itertools.pairwise(edges)]
    if random.chance(12):  # interleaved
        ranges = [(first, edges[-1], len(lengths)) for first in range(len(lengths))]
    if style < 5:
        as_scalars = max(lengths) == 1 and random.chance(70)
        picks = [index_scalar(each[0]) if as_scalars else [*range(*each)] for each in ranges]
        drafts = [draft("Gather", {"indices": each}, axis=spelled) for each in picks]
    else:
        brief = random.chance(30)
        drafts = [slice_of(growth, shape, {axis: each}, brief) for each in ranges]
    odd = random.below(3 * len(drafts))
    order = random.pick((drafts, drafts, random.shuffled(drafts)))
    parts = {id(d): emit_nearly(growth, value, d, 100 * (n == odd)) for n, d in enumerate(order)}
    return [parts[id(each)] for each in drafts]


def cut(growth: Growth, value: str) -> str:
    """Cut a value into parts that nearly tile it. Treat them alike, or join them again."""
    random, shape = growth.random, growth.shape(value)
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    if not axes:
        raise Redraw
    axis = random.pick(axes)
    if value not in growth.sources and (maker := growth.maker(value)).op == "onnx.Concat":
        axis = random.pick((dict(maker.attributes)["axis"] % len(shape),) * 4 + (axis,))
    parts = _parts(growth, value, axis) if shape[axis] > 1 else [value]
    if random.chance(25):
        node = growth.maker(random.pick((operate, elementwise))(growth, parts[0]))
        parts = [node.output, *(emit_nearly(growth, p, Draft.of(node), 15) for p in parts[1:])]
    near = (parts[::-1], random.shuffled(parts), parts[1:], parts[:-1], [*parts, parts[0]])
    first, *others = random.pick((parts, random.pick(near))) or parts
    if random.chance(45) or not (rank := len(growth.shape(first))):
        return [growth.keep(part) for part in (first, *others)][-1]
    onto = axis if axis < rank and random.chance(70) else random.below(rank)
    return emit(growth, first, joining(others, growth.axis(onto, rank)))


def elementwise(growth: Growth, value: str) -> str:
    """Its other side may be a value of the graph, may broadcast, and may change nothing."""
    random, shape, style = growth.random, growth.shape(value), growth.random.below(10)
    if style < 3:
        op = random.pick(
            ("onnx.Identity", "onnx.Neg", "onnx.Neg", "onnx.Relu", "onnx.Relu", "onnx.Abs")
        )
        return growth.add(op, value)
    if style < 5:
        return neighbours.cast(growth, value)
    if style < 7:
        return _combined(growth, value, random.pick(growth.pool))
    shape = growth.shape(random.pick((value, value, *growth.pool[-2:])))
    kept = random.pick((shape, shape, (), (1, *shape), shape[random.below(len(shape) + 1) :]))
    dims = tuple(random.pick((n, n, 1) if n != 1 else (1, 1, 3)) for n in kept)
    op, dtype = random.pick(ARITHMETIC), growth.dtype(value)
    if random.chance(30):
        neutral = np.full(dims, op == "onnx.Mul", NUMPY_DTYPE[dtype])
        other = growth.constant("operand", to_tensor(neutral))
    else:
        other = growth.more_data(dtype, dims, constant=60)
    return growth.add(op, *((other, value) if random.chance(30) else (value, other)))


def regroup(growth: Growth, value: str) -> str:
    """Split axes, work on the parts, and merge axes again: how models spell many an operator."""
    random, shape, dtype = growth.random, growth.shape(value), growth.dtype(value)
    dims: list[int] = []
    for length in shape:
        factor = random.pick([n for n in (2, 2, 3, 1) if not length % n])
        dims += random.shuffled((factor, length // factor)) if random.chance(55) else [length]
    value = growth.keep(
        emit(growth, value, reaching(growth, dtype, shape, (*dims,), "onnx.Reshape"))
    )
    op = random.pick((spelling_of("onnx.Transpose"),) * 2 + (*growth.palette[:2],))
    value = growth.keep(operate(growth, value, op))
    merged = list(growth.shape(value))
    while len(merged) > max(len(shape), 1):
        at = random.below(len(merged) - 1)
        merged[at : at + 2] = [merged[at] * merged[at + 1]]
    target = shape if math.prod(shape) == math.prod(merged) and random.chance(35) else (*merged,)
    return emit(growth, value, reaching(growth, dtype, growth.shape(value), target, "onnx.Reshape"))


def measure(growth: Growth, value: str) -> str:
    """A shape is folded from what inference says. It is then data, or an argument, like any."""
    rank, random = len(growth.shape(value)), growth.random
    start, end = (
        random.between(-rank - 1, rank + 1) if growth.opset >= 15 and random.chance(35) else None
        for _ in range(2)
    )
    start = growth.axis(random.below(rank), rank) if rank and start is not None else start
    return growth.add("onnx.Shape", value, start=start, end=end)


STEPS: tuple[Step, ...] = (
    *(operate,) * 8,
    *(repeat,) * 4,
    *(undo,) * 3,
    *(elementwise,) * 4,
    *(cut, cut, relate, relate, regroup, measure),
)


def _keeping_enough(growth: Growth, step: Step, value: str) -> str:
    """A result of one element hides most of what went wrong, and a no-op can do little wrong."""
    before, after = growth.value(value), growth.value(result := step(growth, value))
    is_same = before.shape == after.shape and before.tobytes() == after.tobytes()
    if (is_same or after.size < 2 < before.size) and growth.random.chance(60):
        raise Redraw
    return result


def grow(growth: Growth, steps: tuple[Step, ...] = STEPS, value: str = "") -> str:
    """Take one step, on this value or on any."""
    for _ in range(6):
        step, data = growth.random.pick(steps), value or growth.some_value()
        if result := growth.attempt(_keeping_enough, step, data):
            return growth.keep(result)
    raise Redraw
