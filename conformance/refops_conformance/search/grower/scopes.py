"""Steps that put nodes into a branch, a loop or a local function."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from refops_conformance.graph import Body, Constant, Node, Port
from refops_conformance.graph.bodies import FUNCTION, bodies_of, capturing
from refops_conformance.graph.tensors import ONNX_TYPE, index_scalar, tensor_of, to_array, to_tensor
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.drafts import (
    Draft,
    drawn,
    emit,
    emit_changed,
    other_attribute,
)
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.steps import Step, elementwise, grow, operate, undo
from refops_conformance.search.grower.targets import draft
from refops_conformance.spec.builder import GraphBuilder, Source, data_of, make_node
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role
from refops_conformance.spec.table import spelling_of

_INSIDE: tuple[Step, ...] = (operate, operate, operate, elementwise, undo)


class _Scope:
    """What is added to the graph from now on, until it is moved into a body."""

    def __init__(self, growth: Growth) -> None:
        self._growth, self._nodes, self._pool = growth, len(growth.nodes), len(growth.pool)
        self._outer = {*growth.sources}
        self._inputs: list[str] = []

    def input(self, name: str, first_value: object) -> str:
        source = Source(to_tensor(np.asarray(first_value)))
        self._inputs.append(self._growth.give(name, source))
        return self._inputs[-1]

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
    return constant.tensor.dtype == "int64" and 0 < len(constant.tensor.data) <= 128


def _add(growth: Growth, op: str, inputs: Sequence[str], outputs: int, **attributes: object) -> str:
    node = make_node(op, (), attributes, "")
    node = capturing(node, inputs, bodies_of(node))
    if not node.inputs[spelling_of(op).data_position :]:  # it reads nothing from outside
        raise Redraw
    return growth.add(op, *node.inputs, outputs=outputs, **dict(node.attributes))


def _chain(growth: Growth, value: str) -> str:
    """The operator that the graph is for mostly comes first."""
    first = growth.random.pick((growth.palette[0],) * 4 + (growth.palette[-1],))
    value = grow(growth, (partial(operate, spelling=first),), value)
    for _ in range(growth.random.pick((0, 0, 1, 1, 2))):
        value = grow(growth, _INSIDE, value)
    return value


def _condition(growth: Growth, value: str, holds: bool) -> str:
    if growth.random.chance(35):
        number = computed(growth, value, np.array(growth.random.between(1, 3) * holds))
        return growth.add("onnx.Cast", number, to=ONNX_TYPE["bool"])
    return growth.argument("condition", tensor_of(holds, "bool"))


def branches(growth: Growth, value: str) -> str:
    """The other branch is mostly the first with one thing changed."""
    random = growth.random
    condition, scope = _condition(growth, value, random.chance(50)), _Scope(growth)
    result = _chain(growth, value)
    last = Draft.of(growth.maker(result))
    one = scope.body(result)
    last = last._replace(
        arguments={k: n and to_tensor(growth.value(str(n))) for k, n in last.arguments.items()}
    )
    scope = _Scope(growth)
    twin = growth.attempt(emit_changed, value, last) if random.chance(60) else None
    other = scope.body(twin or random.pick((_chain, elementwise))(growth, value))
    bodies = dict(zip(("then_branch", "else_branch"), random.shuffled((one, other)), strict=True))
    return _add(growth, "onnx.If", [condition], 1, **bodies)


def _by_iteration(growth: Growth, value: str, axis: int, number: str) -> str:
    """Index a value by the number of the iteration: a row, a window, or as any operator can."""
    random, style = growth.random, growth.random.below(10)
    spelled = growth.axis(axis, len(growth.shape(value)))
    if style < 2:
        if random.chance(30):
            number = growth.add("onnx.Sub", growth.constant("entry", index_scalar(-1)), number)
        return growth.add("onnx.Gather", value, number, axis=spelled)
    if style < 4:
        first = growth.add("onnx.Unsqueeze", number, growth.integers("axes", [0]))
        end = growth.add("onnx.Add", first, growth.integers("entry", [random.pick((1, 1, 2))]))
        bounds = {"starts": random.pick((first, first, [0])), "ends": end, "axes": [spelled]}
        return emit(growth, value, draft("Slice", bounds))
    made = drawn(growth, growth.palette[0], value)
    spelling, moved = made.spelling, 0
    for key, tensor in made.arguments.items():
        is_index = key != "data" and spelling.role(key) in (Role.LIST, Role.INDEX, Role.TUPLES)
        if is_index and not isinstance(tensor, str | None) and tensor.dtype == "int64":
            if moved == 2 or (moved and random.chance(30)):
                break
            first = growth.constant(key, to_tensor(to_array(tensor) * random.pick((1, 1, 0))))
            op = random.pick(("onnx.Add", "onnx.Add", "onnx.Sub"))
            made, moved = made.with_argument(key, growth.add(op, first, number)), moved + 1
    if not moved:
        return _chain(growth, growth.add("onnx.Gather", value, number, axis=spelled))
    return emit(growth, value, made)


def loop(growth: Growth, value: str) -> str:
    """It indexes an outer value or the carried one, and carries or stacks what comes of that."""
    random, shape = growth.random, growth.shape(value)
    if not shape:
        raise Redraw
    axis = random.below(len(shape))
    count = min(random.pick((shape[axis], shape[axis], 2, 2, 1, 0)), 5)
    is_computed = count and random.chance(35)
    trips = (
        computed(growth, value, np.array(count))
        if is_computed
        else growth.argument("trip_count", index_scalar(count))
    )
    condition = _condition(growth, value, random.chance(90)) if random.chance(50) else ""
    carries, scope = not count or random.chance(55), _Scope(growth)
    number, again = scope.input("i", np.int64(0)), scope.input("again", True)
    state = [growth.keep(scope.input("carried", growth.value(value)))] if carries else []
    result = growth.keep(_by_iteration(growth, random.pick((value, *state)), axis, number))
    if random.chance(35):
        result = grow(growth, _INSIDE, result)
    if condition and random.chance(30):
        flags = tensor_of([random.chance(65) for _ in range(5)], "bool")
        again = growth.add("onnx.Gather", growth.constant("flags", flags), number)
    results = [_carried_on(growth, each, result, axis) for each in state]
    results += [result] if not state or (count and random.chance(50)) else []
    body = scope.body(again, *results)
    return _add(
        growth, "onnx.Loop", [trips, condition, *[value] * carries], len(results), body=body
    )


def _carried_on(growth: Growth, state: str, result: str, axis: int) -> str:
    if len(growth.shape(result)) == len(growth.shape(state)) and growth.random.chance(70):
        if growth.random.chance(30):
            return growth.add("onnx.Concat", state, result, axis=axis)
        return result
    return growth.add("onnx.Add", state, result)


def scan(growth: Growth, value: str) -> str:
    """It scans the value, or indices into it. Either end may have any axis and direction."""
    random, shape = growth.random, growth.shape(value)
    if not shape or 0 in shape:
        raise Redraw
    axis, scanned = random.below(len(shape)), value
    if random.chance(35):
        places = random.sample(range(shape[axis]), min(shape[axis], 3))
        scanned = growth.argument("indices", tensor_of(places, "int64"))
    along = axis if scanned == value else 0
    if growth.shape(scanned)[along] > 6:
        raise Redraw
    scope, state = _Scope(growth), random.chance(35)
    total = [scope.input("total", growth.value(value))] if state else []
    row = scope.input("row", growth.value(scanned).take(0, along))
    if scanned == value:
        result = _chain(growth, growth.keep(row))
    else:
        result = _by_iteration(growth, value, axis, row)
    body = scope.body(*(growth.add("onnx.Add", each, result) for each in total), result)
    rank = len(growth.shape(result)) + 1
    lists = {
        "scan_input_axes": growth.axis(along, len(growth.shape(scanned))),
        "scan_output_axes": growth.axis(random.pick((0, random.below(rank))), rank),
        "scan_input_directions": random.chance(35),
        "scan_output_directions": random.chance(35),
    }
    given = {name: (int(entry),) for name, entry in lists.items() if entry}
    inputs = [*[value] * state, scanned]
    return _add(growth, "onnx.Scan", inputs, 1 + state, body=body, num_scan_inputs=1, **given)


def function(growth: Growth, value: str) -> str:
    """It is mostly called twice, with other data or with one attribute changed."""
    random, scope = growth.random, _Scope(growth)
    body = scope.body(_chain(growth, value))
    references = random.pick((None, "given", "given", "defaults", "defaults"))
    result = _add(growth, FUNCTION, [], 1, body=body, references=references)
    for _ in range(3 * random.chance(75)):
        if again := growth.attempt(_called_again, growth.maker(growth.keep(result)), value):
            return again
    return result


def _called_again(growth: Growth, call: Node, value: str) -> str:
    random, body = growth.random, bodies_of(call)["body"]
    nodes, at = list(body.nodes), random.below(len(body.nodes))
    if random.chance(70):
        changed = other_attribute(growth, data_of(nodes[at]), Draft.of(nodes[at])).attributes
        new = make_node(nodes[at].op, (), changed, "")
        nodes[at] = nodes[at]._replace(attributes=new.attributes)
    data = random.pick(
        (value, call.output, growth.more_data(growth.dtype(value), growth.shape(value)))
    )
    inputs = [data if name == value else name for name in call.inputs]
    attributes = dict(call.attributes) | {"body": body._replace(nodes=tuple(nodes))}
    return growth.add(FUNCTION, *inputs, outputs=1, **attributes)


SCOPES: tuple[Step, ...] = (branches, loop, loop, scan, function)
