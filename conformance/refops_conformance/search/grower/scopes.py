"""Steps that put nodes into a branch or a local function."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from refops_conformance.graph import Body, Constant, Port
from refops_conformance.graph.bodies import FUNCTION, bodies_of, capturing
from refops_conformance.graph.tensors import ONNX_TYPE, tensor_of, to_array, to_tensor
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.drafts import (
    Draft,
    emit_changed,
    other_attribute,
)
from refops_conformance.search.grower.echoes import undo
from refops_conformance.search.grower.elementwise import combined, elementwise
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.operating import operate
from refops_conformance.search.grower.steps import Step, grow
from refops_conformance.search.grower.targets import nearby_shape
from refops_conformance.spec.builder import GraphBuilder, Source, attributes_of, data_of, make_node
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.table import spelling_of

INSIDE: tuple[Step, ...] = (operate, operate, operate, elementwise, undo)


class Scope:
    """What is added to the graph from now on, until it is moved into a body."""

    def __init__(self, growth: Growth) -> None:
        self._growth, self._nodes, self._pool = growth, len(growth.nodes), len(growth.pool)
        self._outer = {*growth.sources}
        self._inputs: list[str] = []

    def input(self, name: str, first_value: object) -> str:
        source = Source(to_tensor(np.asarray(first_value)))
        self._inputs.append(self._growth.give(name, source))
        return self._inputs[-1]

    def some_value(self) -> str:
        made = [node.output for node in self._growth.nodes[self._nodes :]]
        return self._growth.random.pick([*self._inputs, *made])

    def body(self, *results: str) -> Body:
        """Its small constants mostly move with it. The rest it reads from outside."""
        growth, outputs = self._growth, list[str]()
        for name in results:
            is_own = any(name in node.outputs for node in growth.nodes[self._nodes :])
            outputs.append(
                name if is_own and name not in outputs else growth.add("onnx.Identity", name)
            )
        inner = GraphBuilder()
        inner.nodes, keeps = growth.nodes[self._nodes :], growth.random.chance(70)
        inner.sources = {n: s for n, s in growth.sources.items() if n not in self._outer}
        graph = inner.case(*outputs).graph
        constants = tuple(filter(_is_small, graph.constants if keeps else ()))
        for name in (*self._inputs, *(constant.name for constant in constants)):
            del growth.sources[name]
        del growth.nodes[self._nodes :], growth.pool[self._pool :]
        return Body(graph.nodes, tuple(map(Port, self._inputs)), (), constants, graph.outputs)


def _is_small(constant: Constant) -> bool:
    return constant.tensor.dtype in ("int64", "float32") and 0 < len(constant.tensor.data) <= 128


def add_with_bodies(
    growth: Growth, op: str, inputs: Sequence[str], outputs: int, **attributes: object
) -> str:
    node = make_node(op, (), attributes, "")
    node = capturing(node, inputs, bodies_of(node))
    if not node.inputs[spelling_of(op).data_position :]:  # it reads nothing from outside
        raise Redraw
    return growth.add(op, *node.inputs, outputs=outputs, **dict(node.attributes))


def chain(growth: Growth, value: str) -> str:
    """The operator that the graph is for mostly comes first."""
    first = growth.random.pick((growth.palette[0],) * 4 + (growth.palette[-1],))
    step = (partial(operate, spelling=first),)
    if growth.random.chance(12):  # on a constant, which may be folded inside the body
        stored = growth.more_data(growth.dtype(value), growth.shape(value), constant=100)
        return combined(growth, grow(growth, step, stored), value)
    value = grow(growth, step, value)
    for _ in range(growth.random.pick((0, 0, 1, 1, 2))):
        value = grow(growth, (branches, function) if growth.random.chance(15) else INSIDE, value)
    return value


def _results(growth: Growth, value: str, count: int) -> list[str]:
    """A second result comes from the same value, or is just that."""
    results = [chain(growth, value)]
    if count > 1:
        results.append(value if growth.random.chance(30) else grow(growth, INSIDE, value))
    return results


def condition_that(growth: Growth, value: str, holds: bool) -> str:
    if growth.random.chance(35):
        number = computed(growth, value, np.array(growth.random.between(1, 3) * holds))
        return growth.add("onnx.Cast", number, to=ONNX_TYPE["bool"])
    return growth.argument("condition", tensor_of(holds, "bool"))


def branches(growth: Growth, value: str) -> str:
    """The other branch is mostly the first with one thing changed."""
    random = growth.random
    condition, scope = condition_that(growth, value, random.chance(50)), Scope(growth)
    count = random.pick((1, 1, 1, 2))
    results = _results(growth, value, count)
    last = Draft.of(growth.maker(results[0]))
    given = {k: n and to_tensor(growth.value(str(n))) for k, n in last.arguments.items()}
    has_twin = not bodies_of(growth.maker(results[0])) and random.chance(60)
    one, scope = scope.body(*results), Scope(growth)
    twin = has_twin and growth.attempt(emit_changed, value, last._replace(arguments={**given}))
    other = scope.body(*[twin, value][:count] if twin else _results(growth, value, count))
    bodies = dict(zip(("then_branch", "else_branch"), random.shuffled((one, other)), strict=True))
    return add_with_bodies(growth, "onnx.If", [condition], count, **bodies)


def function(growth: Growth, value: str) -> str:
    """It is mostly called twice, with other data or with one attribute changed."""
    random, scope = growth.random, Scope(growth)
    body = scope.body(*_results(growth, value, random.pick((1, 1, 1, 2))))
    references = random.pick((None, "given", "given", "defaults", "defaults"))
    result = add_with_bodies(
        growth, FUNCTION, [], len(body.outputs), body=body, references=references
    )
    for _ in range(3 * random.chance(60)):
        if second := growth.attempt(again, growth.keep(result)):
            return second
    return result


def again(growth: Growth, result: str) -> str:
    """Repeat the node with bodies that made a value: on other data, or changed inside."""
    random = growth.random
    if result in growth.sources or not (bodies := bodies_of(node := growth.maker(result))):
        raise Redraw
    if random.chance(75):
        changes = (_with_other_attribute,) * 3 * (node.op == FUNCTION) + (_with_other_constant,)
        bodies = {key: random.pick(changes)(growth, body) for key, body in bodies.items()}
    value = data_of(node)
    shape = random.pick((growth.shape(value), nearby_shape(growth, growth.shape(value))))
    data = random.pick((value, value, result, growth.more_data(growth.dtype(value), shape)))
    inputs = [data if name == value else name for name in node.inputs]
    return growth.add(node.op, *inputs, **attributes_of(node) | bodies)


def _with_other_attribute(growth: Growth, body: Body) -> Body:
    nodes = list(body.nodes)
    having = [at for at, node in enumerate(nodes) if spelling_of(node.op).attributes]
    if not having or bodies_of(node := nodes[at := growth.random.pick(having)]):
        return body
    changed = other_attribute(growth, data_of(node), Draft.of(node)).attributes
    nodes[at] = node._replace(attributes=make_node(node.op, (), changed, "").attributes)
    return body._replace(nodes=tuple(nodes))


def _with_other_constant(growth: Growth, body: Body) -> Body:
    constants = list(body.constants)
    if constants:
        at = growth.random.below(len(constants))
        numbers = to_array(constants[at].tensor)
        step = growth.random.pick((1, -1)) * (abs(numbers) < 99)
        other = np.asarray(growth.random.pick((numbers + step, np.flip(numbers))), numbers.dtype)
        constants[at] = constants[at]._replace(tensor=to_tensor(other))
    return body._replace(constants=tuple(constants))
