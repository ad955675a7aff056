"""Add a model's nodes to a draft, with generated values in the place of all that it leaves open."""

import itertools
import math
from collections.abc import Mapping

from refops_conformance.draft import Draft, Source
from refops_conformance.expectation.graph import OPERATORS
from refops_conformance.expectation.operator import Role, require_size
from refops_conformance.model import Tensor
from refops_conformance.suites.data import Flavour, Shape, fill
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.forms import Misfit
from refops_conformance.suites.scatter_nd import draw_updates
from refops_conformance.survey.arguments import Lengths, cropped
from refops_conformance.survey.pattern import STAND_IN, Call, Derivation, Fate, Neighbour, Operand
from refops_conformance.tensors import NUMBERS, dtype_name, tensor_of, to_array

MOST_DATA_ELEMENTS = 2**22
_MOST_OPEN_ELEMENTS = 2**12


def _give(draft: Draft, name: str, operand: Operand, tensor: Tensor) -> str:
    if operand.form != "input":
        return draft.give(name, Source(tensor, operand.form))
    name = draft.new_name(name)
    dims = operand.dims if operand.dims and len(operand.dims) == len(tensor.shape) else None
    # A symbol is named after its tensor, since a cropped length may differ from its namesake's.
    declared = tuple(
        length if isinstance(dim, int) else dim and f"{name}_{axis}"
        for axis, (dim, length) in enumerate(
            zip(dims or (None,) * len(tensor.shape), tensor.shape, strict=True)
        )
    )
    return draft.give(name, Source(tensor, "input", None if declared == tensor.shape else declared))


def add_data(
    draft: Draft, dice: Dice, operand: Operand, shape: Shape, flavour: Flavour, small: bool = False
) -> str:
    """`small` floats fit in float16, so that a neighbour does not round them."""
    after = sum(math.prod(source.tensor.shape) for source in draft.sources.values())
    if small and operand.dtype in ("float32", "float64"):
        tensor = tensor_of(to_array(fill(dice, "float16", shape, flavour, after)), operand.dtype)
    else:
        tensor = fill(dice, operand.dtype, shape, flavour, after)
    return _give(draft, "data", operand, tensor)


def add_node(
    draft: Draft,
    dice: Dice,
    call: Call,
    data: str,
    given: Mapping[str, Tensor | str],
    flavour: Flavour,
) -> str:
    """`given` has each computed argument: as a tensor, or as the name of a value in the draft."""
    inputs, array, attributes = [data], draft.value(data), dict(call.attributes)
    for position, operand in enumerate(call.operands[1:], 1):
        name = OPERATORS[call.op].parameter(position)
        if operand is None:
            inputs.append("")
        elif call.role(name) is Role.DATA:
            due = _shape_of_updates(call, array.shape, draft.value(inputs[1]).shape)
            require_size("updates", due)
            how = attributes.get("reduction", "none")
            updates = draw_updates(dice, dtype_name(array), due, how, flavour, array.size)
            inputs.append(_give(draft, name, operand, updates))
        else:
            value = operand.value or given[name]
            inputs.append(value if isinstance(value, str) else _give(draft, name, operand, value))
    return draft.add(call.op, *inputs, **attributes)


def _shape_of_updates(call: Call, data: Shape, indices: Shape) -> Shape:
    given = call.by_name
    if given["updates"].is_static and given["indices"].value and given["data"].dims == data:
        # The model fixes all three, so the case has them as they are, right or not.
        return tuple(dim for dim in given["updates"].dims or () if isinstance(dim, int))
    return indices[:-1] + data[sum(indices[-1:]) :] if call.takes_tuples else indices


def add_neighbour(draft: Draft, lengths: Lengths, neighbour: Neighbour, value: str) -> str:
    """Its other data has the value's shape, but for the dims that the model fixes."""
    (call, joined), array, inputs = neighbour, draft.value(value), []
    for position, operand in enumerate(call.operands):
        if operand is None or position == joined:
            inputs.append(value if operand else "")
        elif operand.value:
            name = OPERATORS[call.op].parameter(position)
            inputs.append(_give(draft, name, operand, operand.value))
        else:
            dims = array.shape if operand.dims is None else operand.dims
            like = (*[1] * len(dims), *array.shape)[-len(dims) :] if dims else ()
            shape = tuple(d if isinstance(d, int) else n for d, n in zip(dims, like, strict=True))
            other = operand._replace(dtype=dtype_name(array))
            shape = cropped(shape, MOST_DATA_ELEMENTS)
            if OPERATORS[call.op].is_variadic or other.dtype not in NUMBERS:
                inputs.append(add_data(draft, lengths.dice, other, shape, "plain", small=True))
            else:  # a term or a factor
                ones_and_twos = tensor_of(lengths.dice.bulk.integers(1, 3, shape), other.dtype)
                inputs.append(_give(draft, "operand", other, ones_and_twos))
    return draft.add(call.op, *inputs, **dict(call.attributes))


def add_derivation(draft: Draft, lengths: Lengths, derivation: Derivation, data: str) -> str:
    (call, sources, fate), inputs = derivation, []
    # Before some opset, the last operands are attributes and not among the node's inputs.
    for position, (operand, source) in enumerate(itertools.zip_longest(call.operands, sources)):
        if operand is None:
            inputs.append("")
        elif isinstance(source, Derivation):
            inputs.append(add_derivation(draft, lengths, source, data))
        elif source == "data":
            inputs.append(data)
        else:
            tensor = operand.value or _counts(lengths, operand, draft.value(data).shape)
            inputs.append(_give(draft, OPERATORS[call.op].parameter(position), operand, tensor))
    return add_fate(draft, draft.add(call.op, *inputs, **dict(call.attributes)), fate)


def _counts(lengths: Lengths, operand: Operand, data: Shape) -> Tensor:
    """What an argument is computed from is mostly a length, so it is drawn above 0."""
    dice, shape = lengths.dice, cropped(lengths.shape(operand), _MOST_OPEN_ELEMENTS)
    if operand.dtype == "bool":
        return tensor_of(dice.bulk.random(shape) < 0.5, "bool")
    if operand.dtype not in NUMBERS:
        raise Misfit
    return tensor_of(dice.bulk.integers(1, dice.pick(data or (1,)) + 2, shape), operand.dtype)


def add_fate(draft: Draft, value: str, fate: Fate) -> str:
    if fate.is_output:
        draft.outputs.append(value)
    if fate.is_shared:
        is_number = dtype_name(draft.value(value)) in NUMBERS
        draft.outputs.append(draft.add(STAND_IN if is_number else "onnx.Identity", value))
    return value
