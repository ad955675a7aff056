"""The families in which shapes and numbers coincide, which is when optimisers rewrite a graph."""

import contextlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import Array, index_list, index_scalar, tensor_of
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.spec.builder import attributes_of
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape

# A fixed list, so that a new operator does not change the cases of the others.
_NAMES = """
    Transpose Transpose Reshape Reshape Slice Slice Gather Concat Split Pad Squeeze Unsqueeze
    Flatten Expand Tile Where Shape Size DepthToSpace SpaceToDepth
"""
_PARTNERS = tuple(f"onnx.{name}" for name in _NAMES.split())
_TRIES = 10


def _alike(subject: Spelling, random: Random) -> tuple[RandomGraphBuilder, str]:
    """Start with data whose axes are mostly of one length."""
    length = random.between(2, 4)
    rank = subject.near_rank(random.pick((2, 2, 3, 3, 1, 4)))
    lengths = random.pick(((length,), (length, length, 1), (length, 2, 3, 1)))
    return start(subject, random, tuple(random.pick(lengths) for _ in range(rank)))


def _toward(builder: RandomGraphBuilder, spelling: Spelling, value: str, shape: Shape) -> str:
    """Add the operator, if it can be with arguments that give this shape. The rest stay unused."""
    for _ in range(_TRIES):
        with contextlib.suppress(Redraw, InvalidArgument, UnspecifiedResult):
            if builder.shape(result := builder.apply(spelling, value)) == shape:
                return result
    return builder.apply(spelling, value)


def _lookalike(subject: Spelling, random: Random) -> Case:
    """A result of its input's shape, which a rule may take for the input itself."""
    builder, data = _alike(subject, random)
    data = maybe_inner(builder, data, 50)
    result = _toward(builder, subject, data, builder.shape(data))
    return finish(builder, maybe_inner(builder, result, 70))


def _pair(subject: Spelling, partners: Sequence[str], restores: bool, random: Random) -> Case:
    first, second = random.shuffled((subject, spelling_of(random.pick(partners))))
    builder, data = _alike(first, random)
    builder.opset = subject.draw_opset(random, 25)
    value = builder.apply(first, maybe_inner(builder, data, 15))
    if restores:
        value = _toward(builder, second, value, builder.shape(data))
    else:
        value = builder.apply(second, value)
    return finish(builder, maybe_inner(builder, value, 25))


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
    families = [context_family("pairs", partial(_pair, subject, _PARTNERS, False), 2)]
    if inverses:
        families.append(context_family("lookalikes", partial(_lookalike, subject), 1))
        families.append(context_family("inverses", partial(_pair, subject, inverses, True), 2))
    if any(each.role in (Role.LIST, Role.OPERAND) for each in subject.inputs):
        families.append(context_family("computed_arguments", partial(_computed, subject), 1))
    return families
