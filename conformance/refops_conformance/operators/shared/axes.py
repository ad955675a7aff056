"""Draw axes, and name the traits that follow from the roles of a node's arguments."""

from collections.abc import Sequence

import numpy as np

from refops_conformance.spec.call import Call
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Kind, Role
from refops_conformance.spec.request import Request
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape


def draw_axis_in(random: Random, request: Request, default: int | None, rank: int) -> int | None:
    """Spell an axis of this rank: from the front, from the back, or left out if it may be."""
    axis = random.pick((0, rank - 1, random.below(rank), random.below(rank)))
    if (
        default is not None
        and -rank <= default < rank
        and default % rank == axis
        and random.chance(45)
    ):
        return None
    return axis - rank if request.opset >= 11 and random.chance(35) else axis


def spell_axes(random: Random, axes: Sequence[int], rank: int, opset: int) -> tuple[int, ...]:
    """Sorted or not, and some or all from the back."""
    percent = random.pick((0, 0, 50, 50, 100)) if opset >= 11 else 0
    ordered = sorted(axes) if random.chance(45) else axes
    return tuple(axis - rank * random.chance(percent) for axis in ordered)


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def argument_traits(call: Call) -> set[str]:
    """The plainest call names the first axis, from the front, and its result is not empty."""
    spelling, rank = spelling_of(call.node.op), call.data.ndim
    axes = [
        value
        for each in spelling.inputs
        if each.role is Role.AXES
        for value in call.values(each.name)
    ]
    found = names_where_true(
        empty_result=any(not result.size for result in call.results),
        int32_indices=any(
            array.dtype == np.int32 and spelling.role(key) not in (Role.DATA, Role.OPERAND)
            for key, array in call.inputs.items()
        ),
        axis_left_out="axis" in spelling.attributes and call.attribute("axis") is None,
        axes_left_out="axes" in (*spelling.attributes, *spelling.parameters)
        and "axes" not in (*call.inputs, *dict(call.node.attributes)),
    )
    for name, value in call.node.attributes:
        if spelling.attributes[name] is Kind.WORD:
            found.add(f"mode:{value}")
        axes += [value] if name == "axis" else value if name == "axes" else []
    places = [axis + rank * (axis < 0) for axis in axes]
    return (
        found
        | at_least("axes", len(axes))
        | names_where_true(
            negative_axis=min(axes, default=0) < 0,
            unsorted_axes=places != sorted(places),
            inner_axis=any(places),
            last_axis=rank > 1 and rank - 1 in places,
        )
    )
