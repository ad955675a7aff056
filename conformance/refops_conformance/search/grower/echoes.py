"""The steps that answer an earlier node: they repeat it, undo it, or share its arguments."""

from functools import cache

from refops_conformance.graph import Node
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.graph.tensors import ONNX_TYPE
from refops_conformance.search.grower.drafts import (
    Draft,
    drawn,
    emit_changed,
    emit_nearly,
    with_other_lists,
)
from refops_conformance.search.grower.elementwise import combined
from refops_conformance.search.grower.growth import Growth, partners
from refops_conformance.search.grower.operating import nearly, with_updates
from refops_conformance.search.grower.targets import (
    nearby_shape,
    reaching,
)
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, Spelling


@cache
def relatives(spelling: Spelling, opset: int) -> list[Spelling]:
    """Return the other operators that take an argument or attribute of its own kind."""

    def own(each: Spelling) -> set[object]:
        inputs = {i[:2] for i in each.inputs if i.role not in (Role.DATA, Role.AXES)}
        return inputs | each.attributes.keys() - {"axis", "mode"}

    others = dict.fromkeys(partners(opset))
    shares = {each: len(own(each) & own(spelling)) for each in others if each is not spelling}
    return [
        each for each, n in shares.items() for _ in range(n * (1 + 2 * _is_inverse(each, spelling)))
    ]


def _is_inverse(one: Spelling, other: Spelling) -> bool:
    """One writes where the other reads."""
    return ("updates" in one.parameters) != ("updates" in other.parameters)


def relate(growth: Growth, value: str, node: Node | None = None) -> str:
    """Give a node's arguments to a related operator, as a gather's indices to a scatter."""
    random, node = growth.random, node or _some_node(growth)
    first = Draft.of(node)
    if not (others := relatives(first.spelling, growth.opset)):
        return undo(growth, value)
    relative = random.pick(others)
    usual = data_of(node) if "updates" in relative.parameters else node.output
    data = random.pick((value, usual, usual, usual, data_of(node)))
    own = drawn(growth, relative, data)
    arguments = {
        k: first.arguments.get(k, v) if k != "updates" else v for k, v in own.arguments.items()
    }
    attributes = {
        k: first.attributes.get(k) if k in first.spelling.attributes else v
        for k, v in own.attributes.items()
    }
    related = with_updates(growth, data, Draft(own.spelling, arguments, attributes))
    return emit_nearly(growth, data, related, 50)


def _some_node(growth: Growth) -> Node:
    nodes = [node for node in growth.nodes if node.output in growth.pool and not bodies_of(node)]
    if not nodes:
        raise Redraw
    return nodes[-1] if growth.random.chance(65) else growth.random.pick(nodes)


def repeat(growth: Growth, value: str) -> str:
    """Repeat a node: beside itself, after itself or on other data, mostly with one change."""
    random, node = growth.random, _some_node(growth)
    data, style = data_of(node), random.below(10)
    if style < 4:
        result = emit_changed(growth, data, Draft.of(node))
    elif style < 5:
        return emit_nearly(growth, value, Draft.of(node), 50)
    elif style < 7:
        return emit_nearly(growth, value, with_other_lists(growth, value, Draft.of(node)), 20)
    else:
        shape = growth.shape(data)
        shape = random.pick(
            (shape, shape, shape[1:], nearly(growth, shape), nearby_shape(growth, shape))
        )
        other = growth.more_data(growth.dtype(data), shape)
        result = emit_nearly(growth, random.pick((other, other, data)), Draft.of(node), 40)
    if random.chance(45 if style < 4 else 80):
        return growth.attempt(combined, growth.keep(result), node.output) or result
    return result


def undo(growth: Growth, value: str, node: Node | None = None) -> str:
    """Add the near inverse of a node: just after it, or after others that stand between."""
    random = growth.random
    if node is None:
        node = _some_node(growth)
        value = value if random.chance(60) else node.output
    data = data_of(node)
    if growth.dtype(data) != growth.dtype(node.output):
        return growth.add("onnx.Cast", value, to=ONNX_TYPE[growth.dtype(data)])
    shapes = growth.shape(node.output), nearly(growth, growth.shape(data))
    same = node.op if shapes[0] == shapes[1] or random.chance(55) else ""
    return emit_nearly(growth, value, reaching(growth, growth.dtype(value), *shapes, same), 25)
