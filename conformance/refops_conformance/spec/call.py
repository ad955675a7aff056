"""One node with its input values, and the edits to it that an operator's shrinker makes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from refops_conformance.graph import Node
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.spec.builder import GraphBuilder, Source, attributes_of, make_node
from refops_conformance.spec.record import OUTPUTS
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, distinct

_SHORT_LENGTHS = (3, 2, 4, 5, 6, 7, 8, 9, 12)
_LENGTHS = (*_SHORT_LENGTHS, *(2**n + by for n in range(4, 21) for by in (0, 1, 3)))


class Call(NamedTuple):
    node: Node
    inputs: dict[str, Array]  # by parameter; those that are left out are missing
    results: tuple[Array, ...]
    data: Array

    @classmethod
    def of(cls, node: Node, values: Mapping[str, Array]) -> "Call":
        spelling = spelling_of(node.op)
        inputs = {spelling.key(i): values[name] for i, name in enumerate(node.inputs) if name}
        return cls(node, inputs, tuple(values[n] for n in node.outputs), inputs[spelling.data])

    def attribute(self, name: str, default: Any = None) -> Any:
        return dict(self.node.attributes).get(name, default)

    def values(self, name: str) -> list[Any]:
        return self.inputs[name].ravel().tolist() if name in self.inputs else []


class Edit(NamedTuple):
    """New values for some inputs, and attributes to set. None removes either."""

    inputs: Mapping[str, Array | None]
    attributes: Mapping[str, Any] = {}


def edited(builder: GraphBuilder, call: Call, edit: Edit) -> GraphBuilder | None:
    """Return the builder after the edit, or None if it needs a change to a computed argument."""
    node = call.node
    spelling, builder = spelling_of(node.op), builder.copy()
    if not edit.attributes.keys() <= {*spelling.attributes, OUTPUTS}:  # of another dialect
        return None
    inputs = {spelling.key(position): name for position, name in enumerate(node.inputs)}
    inputs = dict.fromkeys(spelling.parameters, "") | inputs
    # A new input takes the form of the first argument.
    first = builder.sources.get(next(iter(node.inputs[1:]), ""))
    for parameter, array in edit.inputs.items():
        name = inputs.get(parameter, "")
        if array is None:
            inputs[parameter] = ""
        elif not name:
            source = Source(to_tensor(array), first.form if first else "input")
            inputs[parameter] = builder.give(parameter, source)
        elif name in builder.sources:
            builder.sources[name] = builder.sources[name].holding(to_tensor(array))
        elif parameter != spelling.data:
            return None
        if parameter == spelling.data and array is not None:
            own = {inputs.get(key) for key in edit.inputs}
            _reshape_others(builder, own, call.data.shape, array.shape)
    names = [name for name in inputs.values() if name or not spelling.is_variadic]
    while not names[-1]:
        names.pop()
    new = make_node(node.op, names, attributes_of(node) | dict(edit.attributes), node.output)
    if len(new.outputs) == len(node.outputs):
        new = new._replace(outputs=node.outputs)
    elif len(builder.nodes) == 1:
        builder.outputs = list(new.outputs)
    else:
        return None
    builder.nodes[builder.nodes.index(node)] = new
    return builder


def _reshape_others(builder: GraphBuilder, own: set[str | None], old: Shape, new: Shape) -> None:
    """Give the new shape to the other data that had the old one, such as what a neighbour takes."""
    for other, source in list(builder.sources.items()):
        if other not in own and other.startswith("data") and source.tensor.shape == old != new:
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
