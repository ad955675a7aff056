"""Add a model's nodes to a builder, with generated values for all that it leaves open."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import NUMBERS, dtype_name, tensor_of, to_array
from refops_conformance.models.arguments import Lengths
from refops_conformance.models.pattern import (
    ArgumentProducer,
    ModelNode,
    Neighbour,
    Operand,
    OtherUses,
)
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.stand_ins import NO_OP, STAND_IN
from refops_conformance.spec.builder import GraphBuilder, Source
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, require_size
from refops_conformance.spec.values import Shape, ValueKind, cropped, distinct, fill

MOST_DATA_ELEMENTS = 2**22
_MOST_OPEN_ELEMENTS = 2**12


def _give(builder: GraphBuilder, name: str, operand: Operand, tensor: Tensor) -> str:
    if operand.form != "input":
        return builder.give(name, Source(tensor, operand.form))
    name = builder.new_name(name)
    dims = operand.dims if operand.dims and len(operand.dims) == len(tensor.shape) else None
    # A symbol is named after its tensor, since a cropped length may differ from its namesake's.
    declared = tuple(
        length if isinstance(dim, int) else dim and f"{name}_{axis}"
        for axis, (dim, length) in enumerate(
            zip(dims or (None,) * len(tensor.shape), tensor.shape, strict=True)
        )
    )
    return builder.give(
        name, Source(tensor, "input", None if declared == tensor.shape else declared)
    )


def add_data(
    builder: GraphBuilder,
    random: Random,
    operand: Operand,
    shape: Shape,
    value_kind: ValueKind,
    small: bool = False,
) -> str:
    """`small` floats fit in float16, so that a neighbour does not round them."""
    value_kind = "plain" if operand.is_one_constant else value_kind
    after = sum(math.prod(source.tensor.shape) for source in builder.sources.values())
    if small and operand.dtype in ("float32", "float64"):
        tensor = tensor_of(
            to_array(fill(random, "float16", shape, value_kind, after)), operand.dtype
        )
    else:
        tensor = fill(random, operand.dtype, shape, value_kind, after)
    return _give(builder, "data", operand, tensor)


def add_node(
    builder: GraphBuilder, call: ModelNode, data: str, given: Mapping[str, Tensor | str]
) -> str:
    """`given` has each other input: as a tensor, or as the name of a value in the builder."""
    inputs, spelling = [], call.spelling
    is_fixed = call.has_fixed_arguments and call.data.dims == builder.value(data).shape
    for position, operand in enumerate(call.operands):
        name = spelling.key(position)
        if operand is None or name == spelling.data:
            inputs.append(data if operand else "")
            continue
        value = operand.value or given.get(name)
        if value is None:
            raise Redraw
        is_drawn_data = call.role(name) is Role.DATA and not operand.value
        if is_drawn_data and operand.is_one_constant and isinstance(value, Tensor):
            value = distinct(value.dtype, value.shape, 90 + position)
        if (
            is_fixed
            and operand.is_static
            and isinstance(value, Tensor)
            and value.shape != operand.dims
        ):
            # The model fixes everything, so the case has it as it is, right or not.
            dims: Any = operand.dims
            require_size(name, dims)
            value = distinct(value.dtype, dims)
        inputs.append(value if isinstance(value, str) else _give(builder, name, operand, value))
    result = builder.add(call.op, *inputs, **call.all_attributes)
    builder.outputs += builder.nodes[-1].outputs * (call.outputs > 1)
    return result


def refill(builder: GraphBuilder, call: ModelNode, data: str, drawn: Mapping[str, Tensor]) -> None:
    """Give the data the values that the model fixes, or that the operator needs."""
    if data in builder.sources and (own := call.data.value or drawn.get(call.spelling.data)):
        builder.replace(data, own)


def add_neighbour(builder: GraphBuilder, lengths: Lengths, neighbour: Neighbour, value: str) -> str:
    """Its other data has the value's shape, but for the dims that the model fixes."""
    (call, joined), array, inputs = neighbour, builder.value(value), []
    for position, operand in enumerate(call.operands):
        if operand is None or position == joined:
            inputs.append(value if operand else "")
        elif operand.value:
            name = SPELLINGS[call.op].input(position).name
            inputs.append(_give(builder, name, operand, operand.value))
        else:
            dims = array.shape if operand.dims is None else operand.dims
            like = (*[1] * len(dims), *array.shape)[-len(dims) :] if dims else ()
            shape = tuple(d if isinstance(d, int) else n for d, n in zip(dims, like, strict=True))
            other = operand._replace(dtype=dtype_name(array))
            shape = cropped(shape, MOST_DATA_ELEMENTS)
            if SPELLINGS[call.op].is_variadic or other.dtype not in NUMBERS:
                inputs.append(add_data(builder, lengths.random, other, shape, "plain", small=True))
            else:  # a term or a factor
                ones_and_twos = tensor_of(lengths.random.bulk.integers(1, 3, shape), other.dtype)
                inputs.append(_give(builder, "operand", other, ones_and_twos))
    return builder.add(call.op, *inputs, **call.all_attributes)


def add_producer(
    builder: GraphBuilder, lengths: Lengths, producer: ArgumentProducer, data: str
) -> str:
    (call, sources, other_uses), inputs = producer, []
    # Before some opset, the last operands are attributes and not among the node's inputs.
    for position, (operand, source) in enumerate(itertools.zip_longest(call.operands, sources)):
        if operand is None:
            inputs.append("")
        elif isinstance(source, ArgumentProducer):
            inputs.append(add_producer(builder, lengths, source, data))
        elif source == "data":
            inputs.append(data)
        else:
            tensor = operand.value or _counts(lengths, operand, builder.value(data).shape)
            inputs.append(_give(builder, SPELLINGS[call.op].input(position).name, operand, tensor))
    return add_other_uses(builder, builder.add(call.op, *inputs, **call.all_attributes), other_uses)


def _counts(lengths: Lengths, operand: Operand, data: Shape) -> Tensor:
    """What an argument is computed from is mostly a length, so it is drawn above 0."""
    random, shape = lengths.random, cropped(lengths.shape(operand), _MOST_OPEN_ELEMENTS)
    if operand.dtype == "bool":
        return tensor_of(random.bulk.random(shape) < 0.5, "bool")
    if operand.dtype not in NUMBERS:
        raise Redraw
    return tensor_of(random.bulk.integers(1, random.pick(data or (1,)) + 2, shape), operand.dtype)


def add_other_uses(builder: GraphBuilder, value: str, other_uses: OtherUses) -> str:
    if other_uses.is_output:
        builder.outputs.append(value)
    if other_uses.is_shared:
        is_number = dtype_name(builder.value(value)) in NUMBERS
        builder.outputs.append(builder.add(STAND_IN if is_number else NO_OP, value))
    return value
