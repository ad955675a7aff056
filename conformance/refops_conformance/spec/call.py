"""One node with its input values, and the edits to it that an operator's shrinker makes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from refops_conformance.evaluate.expectation import OPERATORS
from refops_conformance.graph import Node
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.spec.builder import GraphBuilder, Source
from refops_conformance.spec.values import distinct

_SHORT_LENGTHS = (3, 2, 4, 5, 6, 7, 8, 9, 12)
_LENGTHS = (*_SHORT_LENGTHS, *(2**n + by for n in range(4, 21) for by in (0, 1, 3)))


class Call(NamedTuple):
    node: Node
    inputs: dict[str, Array]  # by parameter; those that are left out are missing

    @classmethod
    def of(cls, node: Node, values: Mapping[str, Array]) -> "Call":
        operator = OPERATORS[node.op]
        given = enumerate(node.inputs)
        return cls(node, {operator.parameter(i): values[name] for i, name in given if name})

    def attribute(self, name: str, default: Any = None) -> Any:
        return dict(self.node.attributes).get(name, default)


class Edit(NamedTuple):
    """New values for some inputs, and attributes to set. None removes either."""

    inputs: Mapping[str, Array | None]
    attributes: Mapping[str, Any] = {}


def edited(builder: GraphBuilder, call: Call, edit: Edit) -> GraphBuilder | None:
    """Return the builder after the edit, or None if it needs a change to a computed argument."""
    node = call.node
    operator, builder = OPERATORS[node.op], builder.copy()
    parameters = operator.parameters
    if not edit.attributes.keys() <= operator.attributes.keys():  # of another dialect
        return None
    inputs = [*node.inputs, *[""] * (len(parameters) - len(node.inputs))]
    for parameter, array in edit.inputs.items():
        position = parameters.index(parameter)
        name = inputs[position]
        if array is None:
            inputs[position] = ""
        elif not name:  # a new input takes the form of the first argument
            form = builder.sources[inputs[1]].form if inputs[1] in builder.sources else "input"
            inputs[position] = builder.give(parameter, Source(to_tensor(array), form))
        elif name in builder.sources:
            builder.sources[name] = builder.sources[name].holding(to_tensor(array))
        elif parameter != "data":
            return None
        if parameter == "data" and array is not None:
            _reshape_others(builder, name, call.inputs["data"].shape, array.shape)
    while not inputs[-1]:
        inputs.pop()
    attributes = {**dict(node.attributes), **edit.attributes}
    kept = tuple(sorted(item for item in attributes.items() if item[1] is not None))
    builder.nodes[builder.nodes.index(node)] = node._replace(inputs=tuple(inputs), attributes=kept)
    return builder


def _reshape_others(
    builder: GraphBuilder, name: str, old: tuple[int, ...], new: tuple[int, ...]
) -> None:
    """Give the new shape to the other data that had the old one, such as what a neighbour takes."""
    for other, source in list(builder.sources.items()):
        if other != name and other.startswith("data") and source.tensor.shape == old != new:
            builder.sources[other] = source.holding(distinct(source.tensor.dtype, new))


def other_lengths(length: int) -> Iterator[int]:
    """Yield lengths to try in place of this one, the plainest first."""
    yield from (n for n in _LENGTHS if n < length or (n <= 3 and length < 2))
    if length > 9:
        yield length - 1


def resized(array: Array, axis: int, length: int) -> Array:
    """Crop an axis, or lengthen it by repeating it."""
    if array.shape[axis]:
        return np.asarray(array.take(np.arange(length) % array.shape[axis], axis))
    shape = (*array.shape[:axis], length, *array.shape[axis + 1 :])
    return np.full(shape, "s" if array.dtype == object else 1, array.dtype)


def without_axis(array: Array, axis: int) -> Array:
    return resized(array, axis, 1).squeeze(axis)


def limit_traits(role: str, value: int) -> set[str]:
    """Return how near an integer is to the limits of int32 and int64."""
    if abs(value) < 2**31 - 2:
        return set()
    holds = {
        "huge": True,
        "beyond_int32": not -(2**31) <= value < 2**31,
        "near_int64_limit": abs(value) >= 2**62,
        "at_max": value in (2**31 - 1, 2**63 - 1),
        "at_min": value in (-(2**31), -(2**63)),
    }
    return {f"{role}_{name}" for name, true in holds.items() if true}


def names_where_true(**holds: object) -> set[str]:
    return {name for name, true in holds.items() if true}


# One value of each class that `limit_traits` tells apart, and its negation.
PLAIN_LIMITS = tuple(
    sign * value
    for value in (2**31 - 2, 2**31 - 1, 2**31, 2**32, 2**32 + 1, 2**63 - 2, 2**63 - 1, 2**63)
    for sign in (1, -1)
    if sign * value < 2**63
)
