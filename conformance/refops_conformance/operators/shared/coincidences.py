"""The families in which shapes and numbers coincide, which is when optimisers rewrite a graph."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import Array, index_list, index_scalar, tensor_of
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.spec.builder import attributes_of
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw, until_valid
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape

# A fixed list, so that a new operator does not change the cases of the others.
_NAMES = """
    Transpose Transpose Reshape Reshape Slice Slice Gather Concat Split Pad Squeeze Unsqueeze
    Flatten Expand Tile Where Shape DepthToSpace SpaceToDepth NonZero
"""
_PARTNERS = tuple(f"onnx.{name}" for name in _NAMES.split())
_TRIES = 10


def _alike(subject: Spelling, random: Random, *later: Spelling) -> tuple[RandomGraphBuilder, str]:
    """Start with data whose axes are mostly of one length, and that would suit the later ones."""
    length = random.between(2, 4)
    rank = subject.near_rank(random.pick((2, 2, 3, 3, 1, 4)))
    lengths = random.pick(((length,), (length, length, 1), (length, 2, 3, 1)))
    shape = tuple(random.pick(lengths) for _ in range(rank))
    for each in later:
        if each.near_rank(rank) == rank:
            shape = each.generator_for(random, rank, "float32", each.usual_opsets[0]).fit(
                random, shape
            )
    return start(subject, random, shape)


def _preferring(
    builder: RandomGraphBuilder, spelling: Spelling, value: str, suits: Callable[[Shape], bool]
) -> str:
    """Add the operator, if it can be with a result that suits. The other tries stay unused."""
    for _ in range(_TRIES):
        with contextlib.suppress(Redraw, InvalidArgument, UnspecifiedResult):
            if suits(builder.shape(result := builder.apply(spelling, value))):
                return result
    return builder.apply(spelling, value)


def _lookalike(subject: Spelling, random: Random) -> Case:
    """A result of its input's shape, which a rule may take for the input itself."""
    builder, data = _alike(subject, random)
    data = maybe_inner(builder, data, 50)
    result = _preferring(builder, subject, data, builder.shape(data).__eq__)
    return finish(builder, maybe_inner(builder, result, 70))


def _start_pair(
    subject: Spelling, first: Spelling, second: Spelling, random: Random
) -> tuple[RandomGraphBuilder, str, str]:
    builder, data = _alike(first, random, second)
    builder.opset = subject.draw_opset(random, 25)
    return builder, data, builder.apply(first, maybe_inner(builder, data, 15))


def _pair(subject: Spelling, partner: str, comes_first: bool, random: Random) -> Case:
    first, second = (subject, spelling_of(partner))[:: 1 if comes_first else -1]
    builder, _, value = _start_pair(subject, first, second, random)
    return finish(builder, maybe_inner(builder, builder.apply(second, value), 20))


def _pairs(subject: Spelling, random: Random, number: int) -> Iterator[Case]:
    """Each partner in turn. A rule for an operator looks at what makes its input, more than not."""
    comes_first = number == 1
    for partner in random.shuffled(_PARTNERS):
        yield from until_valid(partial(_pair, subject, partner, comes_first), attempts=8)(random)


def _inverse(subject: Spelling, inverses: Sequence[str], random: Random) -> Case:
    """The second node restores the shape, or only the rank or size, so that it nearly does."""
    first, second = random.shuffled((subject, spelling_of(random.pick(inverses))))
    builder, data, value = _start_pair(subject, first, second, random)
    own, is_exact = builder.shape(data), random.chance(45)

    def suits(shape: Shape) -> bool:
        return shape == own if is_exact else shape != own and len(shape) == len(own)

    return finish(builder, maybe_inner(builder, _preferring(builder, second, value, suits), 25))


def _twice(subject: Spelling, random: Random) -> Case:
    """With the same attributes, and each argument the same or drawn again: what rules merge."""
    builder, data = _alike(subject, random)
    shape, value = builder.shape(data), maybe_inner(builder, data, 15)
    generator = subject.generator_for(random, len(shape), builder.dtype(data), builder.opset)
    value = builder.apply(subject, value, generator)
    first = builder.maker(value)
    if len(builder.shape(value)) != len(shape) or random.chance(25):
        return finish(builder, builder.apply(subject, value))
    second = builder.maker(builder.apply(subject, value, generator))
    inputs = list(second.inputs)
    for position, name in enumerate(first.inputs[: len(inputs)]):
        is_data = subject.input(position).role is Role.DATA
        if position != subject.data_position and random.chance(70 if is_data else 25):
            inputs[position] = name
    value = builder.add(subject.name, *inputs, **attributes_of(second))
    return finish(builder, maybe_inner(builder, value, 25))


def _of_parts(subject: Spelling, random: Random) -> Case:
    """After a Concat of parts that would each suit it, so that a rule may apply it to each."""
    builder, data = _alike(subject, random, subject)
    if not (shape := builder.shape(data)):
        raise Redraw
    axis = builder.axis(random.below(len(shape)), len(shape))
    joined = builder.add("onnx.Concat", data, neighbours.companion(builder, data, shape), axis=axis)
    return finish(builder, builder.apply(subject, joined))


def _broadcast(subject: Spelling, random: Random) -> Case:
    """Before arithmetic whose other side broadcasts, which may seem to make the node needless."""
    builder, data = _alike(subject, random)
    result = builder.apply(subject, data)
    shape = builder.shape(random.pick((result, result, data)))
    dims = [random.pick((n, n, 1)) for n in shape[random.pick((0, random.below(len(shape) + 1))) :]]
    both = random.shuffled((result, neighbours.companion(builder, result, tuple(dims))))
    return finish(builder, builder.add(random.pick(ARITHMETIC), *both))


def _from_shapes(builder: RandomGraphBuilder, data: str, numbers: Array) -> str:
    """Compute the numbers as exporters do: from the dims of the data, or of another tensor."""
    random, own, listed = builder.random, builder.shape(data), numbers.ravel().tolist()
    if numbers.ndim and all(0 < n < 9 for n in listed) and len(listed) < 5 and random.chance(35):
        return builder.add("onnx.Shape", builder.data("float32", tuple(listed), 0, 50))
    parts = []
    for number in listed:
        if number not in own and not (0 < number < 99 and random.chance(50)):
            parts.append(
                builder.constant(
                    "entry", tensor_of(np.reshape(number, (1,) * numbers.ndim), "int64")
                )
            )
            continue
        like = data if number in own else builder.data("float32", (2, number), 0, 50)
        dims = builder.shape(like)
        at = builder.axis(dims.index(number), len(dims))
        is_scalar = not numbers.ndim or random.chance(50)
        index = builder.constant("indices", index_scalar(at) if is_scalar else index_list((at,)))
        part = builder.add("onnx.Gather", builder.add("onnx.Shape", like), index)
        if is_scalar and numbers.ndim:
            part = builder.add("onnx.Unsqueeze", part, builder.integers("axes", [0]))
        parts.append(part)
    return builder.add("onnx.Concat", *parts, axis=0) if len(parts) > 1 else parts[0]


def _computed(subject: Spelling, random: Random) -> Case:
    """Arguments that shape inference works out, and may work out wrongly."""
    builder, data = start(subject, random)
    node = builder.maker(builder.apply(subject, data))
    inputs = list(node.inputs)
    for position, name in enumerate(node.inputs):
        if name and subject.input(position).role is not Role.DATA:
            numbers = builder.value(name)
            if numbers.dtype == np.int64 and numbers.ndim < 2 and 0 < numbers.size < 9:
                inputs[position] = _from_shapes(builder, data, numbers)
    if tuple(inputs) == node.inputs:
        raise Redraw
    result = builder.add(node.op, *inputs, **attributes_of(node))
    return finish(builder, neighbours.shape_of(builder, result) if random.chance(20) else result)


def coincidence_families(subject: Spelling, inverses: Sequence[str]) -> list[Family]:
    """`inverses` are the operators that can undo it."""
    # All that is asked of a node that reads only a shape is asked about the node before it.
    units = 9 if subject.reads_only_shape else 3
    families = [Family("pairs", partial(_pairs, subject), (1, units, units), is_bulk=False)]
    if inverses:
        families += [
            context_family("lookalikes", partial(_lookalike, subject), 1),
            context_family("inverses", partial(_inverse, subject, inverses), 2),
            context_family("twice", partial(_twice, subject), 2),
            context_family("of_parts", partial(_of_parts, subject), 1),
            context_family("broadcasts", partial(_broadcast, subject), 1),
        ]
    if any(each.role in (Role.LIST, Role.OPERAND) for each in subject.inputs):
        families.append(context_family("computed_arguments", partial(_computed, subject), 1))
    return families
