"""The cases of one pattern: the node alone and between its neighbours, as the model has them."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.draft import Draft, Source
from refops_conformance.expectation.graph import OPERATORS
from refops_conformance.expectation.operator import Role, require_size
from refops_conformance.model import Case, Port, Tensor, UsageError
from refops_conformance.suites.data import Flavour, Shape, fill
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.forms import Misfit
from refops_conformance.suites.scatter_nd import draw_updates
from refops_conformance.survey.arguments import DRAWS, Lengths, cropped, least_rank, with_room
from refops_conformance.survey.pattern import Call, Context, Neighbour, Operand
from refops_conformance.tensors import dtype_name

MOST_DATA_ELEMENTS = 2**22
_ELEMENTS_PER_DRAW = 60_000  # on average, so that a pattern with large data gets fewer draws
_FLAVOURS: tuple[Flavour, ...] = ("plain", "plain", "plain", "signed", "special")
_USUAL_DTYPES = ("float32", "float16", "int64")  # where the model does not say
_NO_CASE = (Misfit, InvalidArgument, UnspecifiedResult, UsageError)


class Observed(NamedTuple):
    """What a node was given in a real run: the data's dtype and shape, and the indices."""

    dtype: str
    shape: Shape
    arguments: tuple[tuple[str, Tensor], ...]


def observed_case(call: Call, seen: Observed, dice: Dice) -> Case | None:
    if math.prod(seen.shape) <= MOST_DATA_ELEMENTS * 4:
        with contextlib.suppress(*_NO_CASE):
            draft = Draft(call.opset)
            data = _add_data(
                draft, dice, call.by_name["data"]._replace(dtype=seen.dtype), seen.shape, "plain"
            )
            return draft.case(_add_node(draft, dice, call, data, dict(seen.arguments), "plain"))
    return None


def swept_cases(call: Call, contexts: Sequence[Context], dice: Dice, draws: int) -> Iterator[Case]:
    """A quarter of the draws have neighbours. The cases need not be valid."""
    budget = draws * _ELEMENTS_PER_DRAW
    for number in range(draws):
        context = contexts[number // 4 % len(contexts)] if number % 4 == 3 else Context(None, None)
        # One in 32 is large enough for a runtime to share it among threads.
        is_large = number % 32 == 5
        lengths = Lengths(
            dice, 100 if is_large else dice.pick((0, 0, 35)), 2**18 if is_large else 9000
        )
        with contextlib.suppress(*_NO_CASE):
            case = _draw(call, context, lengths, "plain" if is_large else dice.pick(_FLAVOURS))
            budget -= sum(math.prod(tensor.shape) for tensor in case.feeds)
            budget -= sum(math.prod(constant.tensor.shape) for constant in case.graph.constants)
            yield case._replace(runs=3 if is_large else 1)
        if budget < 0 and number >= 3:
            return


def _draw(call: Call, context: Context, lengths: Lengths, flavour: Flavour) -> Case:
    dice, draft, own = lengths.dice, Draft(call.opset), call.by_name["data"]
    if context.before or context.after:
        flavour = "plain"  # which a neighbour does not round
    first = own if context.before is None else context.before.call.operands[0]
    assert first is not None
    shape = lengths.shape(first, least_rank(call))
    shape = cropped(shape if context.before else with_room(call, shape, dice), MOST_DATA_ELEMENTS)
    dtype = first.dtype or own.dtype or dice.pick(_USUAL_DTYPES)
    value = _add_data(draft, dice, first._replace(dtype=dtype), shape, flavour)
    if context.before is not None:
        value = _add_neighbour(draft, lengths, context.before, value)
        shape = draft.value(value).shape
        if own.dims is not None and not Port("", "", own.dims).admits(Tensor("", shape, b"")):
            raise Misfit
    drawn = {} if call.has_fixed_arguments else DRAWS[call.op](call, lengths, shape)
    value = _add_node(draft, dice, call, value, drawn, flavour)
    if context.after is not None:
        value = _add_neighbour(draft, lengths, context.after, value)
    return draft.case(value)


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


def _add_data(draft: Draft, dice: Dice, operand: Operand, shape: Shape, flavour: Flavour) -> str:
    after = sum(math.prod(source.tensor.shape) for source in draft.sources.values())
    tensor = fill(dice, operand.dtype, shape, flavour, after)
    return _give(draft, "data", operand, tensor)


def _add_node(
    draft: Draft, dice: Dice, call: Call, data: str, drawn: Mapping[str, Tensor], flavour: Flavour
) -> str:
    inputs, array, attributes = [data], draft.value(data), dict(call.attributes)
    for position, operand in enumerate(call.operands[1:], 1):
        name = OPERATORS[call.op].parameter(position)
        if operand is None:
            inputs.append("")
            continue
        if call.role(name) is Role.DATA:
            due = _shape_of_updates(call, array.shape, draft.value(inputs[1]).shape)
            require_size("updates", due)
            how = attributes.get("reduction", "none")
            tensor = draw_updates(dice, dtype_name(array), due, how, flavour, array.size)
        else:
            tensor = operand.value or drawn[name]
        inputs.append(_give(draft, name, operand, tensor))
    return draft.add(call.op, *inputs, **attributes)


def _shape_of_updates(call: Call, data: Shape, indices: Shape) -> Shape:
    given = call.by_name
    if given["updates"].is_static and given["indices"].value and given["data"].dims == data:
        # The model fixes all three, so the case has them as they are, right or not.
        return tuple(dim for dim in given["updates"].dims or () if isinstance(dim, int))
    return indices[:-1] + data[sum(indices[-1:]) :] if call.takes_tuples else indices


def _add_neighbour(draft: Draft, lengths: Lengths, neighbour: Neighbour, value: str) -> str:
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
            inputs.append(_add_data(draft, lengths.dice, other, shape, "plain"))
    return draft.add(call.op, *inputs, **dict(call.attributes))
