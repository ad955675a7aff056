"""The step that adds one operator."""

import math

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import index_scalar, to_tensor
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.indices import counted, regular_places, to_tuples
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.drafts import (
    Draft,
    drawn,
    emit,
    emit_nearly,
)
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.operands import with_made_operand
from refops_conformance.search.grower.targets import (
    TO_TARGET,
    nearby_shape,
    other_length,
    reaching,
)
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.values import Shape, distinct


def operate(growth: Growth, value: str, spelling: Spelling | None = None) -> str:
    """Add an operator: with any arguments, or with some that suit what the graph has."""
    random = growth.random
    spelling, style = spelling or random.pick(growth.palette), random.below(10)
    is_indexed = spelling.is_onnx and "indices" in spelling.parameters[1:]
    if is_indexed and style > 7 and (result := growth.attempt(_by_a_range, value, spelling)):
        return result
    if style < 5 and spelling.name in TO_TARGET:
        shape, dtype = growth.shape(value), growth.dtype(value)
        for _ in range(5):
            try:
                made = TO_TARGET[spelling.name](growth, dtype, shape, _target(growth, value))
            except Redraw:
                continue
            return _emit_any_way(growth, value, made)
    elif style < 4 and is_indexed:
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
    if made.spelling.is_onnx and growth.random.chance(30 if has_tensors else 3):
        made = with_made_operand(growth, value, made)
    return emit_nearly(growth, value, made, 27)


def _target(growth: Growth, value: str) -> Shape:
    """Back to the shape before the last node, further on the same axis, or anywhere near."""
    random, shape, style = growth.random, growth.shape(value), growth.random.below(20)
    before = shape if value in growth.sources else growth.shape(data_of(growth.maker(value)))
    axes = [a for a, n in enumerate(shape) if len(before) == len(shape) and before[a] != n]
    if style < 6 and value not in growth.sources:
        return nearly(growth, before)
    if style < 11 and axes:
        axis = random.pick(axes)
        return with_length(shape, axis, other_length(growth, shape[axis]))
    if style < 2 or style == 11:
        return growth.shape(random.pick(growth.pool))
    return shape if style < 13 and style % 2 == 0 else nearby_shape(growth, shape)


def nearly(growth: Growth, shape: Shape) -> Shape:
    return tuple(growth.random.shuffled(shape)) if growth.random.chance(25) else shape


def _to_a_known_shape(growth: Growth, value: str, spelling: Spelling) -> str:
    result = emit(growth, value, drawn(growth, spelling, value))
    if growth.shape(result) not in map(growth.shape, growth.pool):
        raise Redraw
    return result


def _by_a_range(growth: Growth, value: str, spelling: Spelling) -> str:
    """The graph counts the indices: between any bounds, or from 0 up to one of the data's dims."""
    random, shape = growth.random, growth.shape(value)
    own = drawn(growth, spelling, value)
    axis = own.attributes.get("axis") or own.attributes.get("batch_dims") or 0
    if random.chance(50):
        indices = counted(growth, shape[axis])
    else:
        first, delta = (growth.constant("bound", index_scalar(n)) for n in (0, 1))
        limit = computed(growth, value, np.array(random.pick((shape[axis], *shape))))
        indices = growth.add("onnx.Range", first, limit, delta)
    count, given = growth.shape(indices), own.arguments["indices"]
    if spelling.role("indices") is Role.TUPLES:
        indices = emit(
            growth, indices, reaching(growth, "int64", count, (*count, 1), "onnx.Unsqueeze")
        )
    elif isinstance(given, Tensor) and len(given.shape) == len(shape) > 1:
        dims = with_length((1,) * len(shape), axis % len(shape), *count)
        indices = emit(growth, indices, reaching(growth, "int64", count, dims))
    return emit(growth, value, with_updates(growth, value, own.with_argument("indices", indices)))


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
    own = with_updates(growth, value, own.with_argument("indices", indices))
    return _emit_any_way(growth, value, own)


def with_updates(growth: Growth, value: str, own: Draft) -> Draft:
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
