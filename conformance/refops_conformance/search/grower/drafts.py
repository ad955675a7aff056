"""A node before it is added, and the small changes that make it coincide with the graph."""

import contextlib
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refops_conformance.graph import Node, Tensor
from refops_conformance.graph.tensors import FLOATS, NUMPY_DTYPE, to_array, to_tensor
from refops_conformance.operators.shared.indices import INDEX_TYPES
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.growth import Growth
from refops_conformance.spec.builder import attributes_of
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import OUTPUTS, Kind, Role, Spelling
from refops_conformance.spec.request import ArgumentGenerator
from refops_conformance.spec.table import spelling_of

_MOST_NUMBERS = 12


class Draft(NamedTuple):
    spelling: Spelling
    # The inputs other than the data, by parameter: a new tensor, or a value of the graph.
    arguments: dict[str, Tensor | str | None]
    attributes: dict[str, Any]

    @classmethod
    def of(cls, node: Node) -> "Draft":
        spelling = spelling_of(node.op)
        others = [(i, name) for i, name in enumerate(node.inputs) if i != spelling.data_position]
        return cls(spelling, {spelling.key(i): n or None for i, n in others}, attributes_of(node))

    def with_argument(self, key: str, argument: Tensor | str | None) -> "Draft":
        return self._replace(arguments=self.arguments | {key: argument})


def drawn(
    growth: Growth, spelling: Spelling, data: str, generator: ArgumentGenerator | None = None
) -> Draft:
    """Ask the operator's own generator."""
    shape, dtype = growth.shape(data), growth.dtype(data)
    if spelling.near_rank(len(shape)) != len(shape) or not spelling.takes(dtype, growth.opset):
        raise Redraw
    if spelling.generator is None or dtype not in spelling.dtypes:
        raise Redraw
    generator = generator or spelling.generator_for(growth.random, len(shape), dtype, growth.opset)
    arguments = generator.draw(
        growth.random, shape, "signed" if growth.value_kind == "signed" else "plain"
    )
    if arguments is None:
        raise Redraw
    return Draft(spelling, {**arguments}, {**generator.attributes})


def emit(growth: Growth, data: str, draft: Draft) -> str:
    spelling, inputs, own = draft.spelling, [], data
    for key, argument in draft.arguments.items():
        if isinstance(argument, Tensor):
            argument = _given(growth, spelling, key, argument, own)
        if key == "data":  # the operator needs particular values, or the value is another input
            data = argument or data
        else:
            inputs.append(argument or "")
    return growth.add(spelling.name, *spelling.with_data(data, inputs), **draft.attributes)


def _role(spelling: Spelling, key: str) -> Role:
    return spelling.role(spelling.data if key == "data" else key)


def _given(growth: Growth, spelling: Spelling, key: str, tensor: Tensor, data: str) -> str:
    name = "start" if key == "data" and spelling.data != key else key.rstrip("0123456789")
    is_attribute = growth.opset < spelling.attributes_before
    if _role(spelling, key) is Role.DATA and tensor.shape and not is_attribute:
        return growth.stored("data", tensor)
    if tensor.dtype == "int64" and len(tensor.shape) < 2 and len(tensor.data) <= 8 * _MOST_NUMBERS:
        growth.numbers += to_array(tensor).ravel().tolist()
        may_compute = spelling.is_onnx and growth.opset >= 11 and not is_attribute
        percent = growth.computed_percent // (6 if key in ("axes", "steps") else 1)
        if may_compute and tensor.data and growth.random.chance(percent):
            return growth.attempt(computed, data, to_array(tensor)) or growth.argument(name, tensor)
    return growth.argument(name, tensor, is_attribute)


def _tensor(growth: Growth, argument: Tensor | str) -> Tensor:
    return argument if isinstance(argument, Tensor) else to_tensor(growth.value(argument))


def _some_argument(growth: Growth, draft: Draft) -> tuple[str, Tensor]:
    given = [(key, argument) for key, argument in draft.arguments.items() if argument]
    if not given:
        raise Redraw
    key, argument = growth.random.pick(given)
    return key, _tensor(growth, argument)


def other_number(growth: Growth, data: str, draft: Draft) -> Draft:
    """Change one number to one that the graph has, or to a neighbour of it."""
    key, tensor = _some_argument(growth, draft)
    if tensor.dtype not in INDEX_TYPES or not tensor.data:
        raise Redraw
    numbers = to_array(tensor).copy()
    at, limits = growth.random.below(numbers.size), np.iinfo(numbers.dtype)
    number = growth.number(growth.shape(data), int(numbers.flat[at]))
    numbers.flat[at] = max(limits.min, min(number, limits.max))
    is_reshaped = numbers.size == 1 and growth.random.chance(15)  # a scalar for a list of one
    return draft.with_argument(
        key,
        to_tensor(to_array(tensor).reshape([1] * (not numbers.ndim)) if is_reshaped else numbers),
    )


def other_order(growth: Growth, _data: str, draft: Draft) -> Draft:
    """Reverse an argument, or sort it."""
    key, tensor = _some_argument(growth, draft)
    if not tensor.shape or tensor.shape[0] < 2:
        raise Redraw
    array = to_array(tensor)
    is_sorted = tensor.dtype in INDEX_TYPES and growth.random.chance(40)
    return draft.with_argument(key, to_tensor(np.sort(array, 0) if is_sorted else array[::-1]))


def swapped(growth: Growth, data: str, draft: Draft) -> Draft:
    """The value becomes another input: a later part, the other arm, or the updates."""
    keys = [
        key
        for key, given in draft.arguments.items()
        if given and _role(draft.spelling, key) is Role.DATA
    ]
    if not keys or "data" in keys:
        raise Redraw
    key = growth.random.pick(keys)
    return draft.with_argument("data", draft.arguments[key]).with_argument(key, data)


def uniform(growth: Growth, _data: str, draft: Draft) -> Draft:
    """Fill an argument with 0 or 1, with which many operators do nothing."""
    key, tensor = _some_argument(growth, draft)
    dtype, shape, _ = tensor
    filled = np.full(shape, growth.random.below(2), NUMPY_DTYPE[dtype])
    if dtype in FLOATS and not to_array(tensor).any():  # equal as numbers, but not the same
        filled = -to_array(tensor)
    return draft.with_argument(key, to_tensor(np.asarray(filled)))


def shared(growth: Growth, data: str, draft: Draft) -> Draft:
    """Take a value of the graph for an argument: one of its shape, or else of its rank."""
    key, (dtype, shape, _) = _some_argument(growth, draft)
    names = [*growth.pool, data]
    if _role(draft.spelling, key) is not Role.DATA:
        names += [n for node in growth.nodes for n in node.inputs[1:] if n and n not in names]
    alike = [n for n in names if growth.value(n).ndim == len(shape) and growth.dtype(n) == dtype]
    same = [name for name in alike if growth.shape(name) == shape]
    if not alike:
        raise Redraw
    chosen = growth.random.pick(same if same and growth.random.chance(80) else alike)
    return draft.with_argument(key, chosen)


def other_attribute(growth: Growth, data: str, draft: Draft) -> Draft:
    kinds = {
        name: kind for name, kind in draft.spelling.attributes.items() if kind is not Kind.BODY
    }
    if not kinds:
        raise Redraw
    name, rank = growth.random.pick(list(kinds)), len(growth.shape(data))
    random, old = growth.random, draft.attributes.get(name)
    value: Any
    if old is not None and random.chance(25):
        value = None
    elif kinds[name] is Kind.AXIS and rank:
        value = growth.axis(random.below(rank), rank)
    elif kinds[name] is Kind.INTEGER and random.chance(60):
        value = random.pick([n for n in (0, 0, 1, -1, (old or 0) + 1) if n != old])
    else:
        value = drawn(growth, draft.spelling, data).attributes.get(name)
    if value == old:
        raise Redraw
    return draft._replace(attributes=draft.attributes | {name: value})


def other_outputs(growth: Growth, _data: str, draft: Draft) -> Draft:
    count = max(draft.attributes.get(OUTPUTS, 1) + growth.random.pick((1, -1)), 1)
    given = {name: count for name in (OUTPUTS, "num_outputs") if draft.attributes.get(name)}
    return draft._replace(attributes=draft.attributes | given)


def redrawn_argument(growth: Growth, data: str, draft: Draft) -> Draft:
    key = _some_argument(growth, draft)[0]
    if not (tensor := drawn(growth, draft.spelling, data).arguments.get(key)):
        raise Redraw
    return draft.with_argument(key, tensor)


def with_other_lists(growth: Growth, data: str, draft: Draft) -> Draft:
    """Keep the attributes, the axes and the values, and draw the rest again."""
    again = drawn(growth, draft.spelling, data).arguments
    for key, argument in draft.arguments.items():
        if argument and again.get(key) and _role(draft.spelling, key) not in (Role.DATA, Role.AXES):
            draft = draft.with_argument(key, again[key])
    return draft


def shorter(_growth: Growth, _data: str, draft: Draft) -> Draft:
    """Leave out the last input."""
    if not draft.arguments or draft.spelling.input(len(draft.arguments)).occurs == "one":
        raise Redraw
    return draft._replace(arguments=dict(list(draft.arguments.items())[:-1]))


def shifted(_growth: Growth, _data: str, draft: Draft) -> Draft:
    """Skip the last input by an empty name, and give its value for the next."""
    count, keys = len(draft.arguments), draft.spelling.parameters
    if not count or count + 1 >= len(keys) or draft.spelling.inputs[count].occurs != "optional":
        raise Redraw
    return draft.with_argument(keys[count + 1], draft.arguments.get(keys[count])).with_argument(
        keys[count], None
    )


Change: TypeAlias = Callable[[Growth, str, Draft], Draft]


@cache
def _changes(spelling: Spelling) -> list[Change]:
    """Each attribute changes about as often as an input."""
    found: list[Change] = [other_attribute for _ in range(3 * len(spelling.attributes))]
    roles = {each.role for each in spelling.inputs if each.name != spelling.data}
    if roles - {Role.DATA}:
        found += [*(other_number,) * 4, shared, other_order, uniform, redrawn_argument]
    if Role.DATA in roles or spelling.is_variadic:
        found += [shared, shared, swapped, swapped, uniform, redrawn_argument]
    found += [other_outputs] * 4 * spelling.has_many_outputs
    found += [shifted] * ([each.occurs for each in spelling.inputs].count("optional") > 1)
    return found + [shorter] * (spelling.inputs[-1].occurs != "one")


def _other_index_type(growth: Growth, _data: str, draft: Draft) -> Draft:
    """Operators that allow both types allow them for indices."""
    if not (indices := draft.arguments.get("indices")):
        raise Redraw
    array = to_array(_tensor(growth, indices))
    other = np.int32 if array.dtype == np.int64 else np.int64
    return draft.with_argument("indices", to_tensor(array.astype(other)))


def _other_zero(growth: Growth, _data: str, draft: Draft) -> Draft:
    """Equal as numbers, but not the same."""
    given = [(key, _tensor(growth, each)) for key, each in draft.arguments.items() if each]
    floats = [(key, tensor) for key, tensor in given if tensor.dtype in FLOATS]
    if not floats:
        raise Redraw
    key, tensor = growth.random.pick(floats)
    array = to_array(tensor)
    return draft.with_argument(
        key, to_tensor(np.asarray(np.zeros_like(array) if array.any() else -array))
    )


@cache
def kinds_of_change(spelling: Spelling) -> list[Change]:
    """Each once, for a graph that tries them all."""
    found = [*dict.fromkeys(_changes(spelling)), _other_index_type, _other_zero]
    return found + [other_attribute] * 2 * len(spelling.attributes)


def changed(growth: Growth, data: str, draft: Draft) -> Draft:
    """Change one thing. The result need not be valid."""
    for _ in range(4 * bool(changes := _changes(draft.spelling))):
        with contextlib.suppress(Redraw):
            return growth.random.pick(changes)(growth, data, draft)
    raise Redraw


def emit_changed(growth: Growth, data: str, draft: Draft) -> str:
    return emit(growth, data, changed(growth, data, draft))


def emit_nearly(growth: Growth, data: str, draft: Draft, percent: int) -> str:
    """Add the node, this often with one thing changed if that can be done."""
    for _ in range(2 * (draft.spelling.is_onnx and growth.random.chance(percent))):
        if result := growth.attempt(emit_changed, data, draft):
            return result
    return emit(growth, data, draft)
