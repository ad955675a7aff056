"""Steps that add a Loop or a Scan, whose body indexes by the iteration."""

import numpy as np

from refops_conformance.graph import Body
from refops_conformance.graph.tensors import index_scalar, tensor_of, to_array, to_tensor
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.drafts import (
    drawn,
    emit,
)
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.scopes import (
    INSIDE,
    Scope,
    add_with_bodies,
    chain,
    condition_that,
)
from refops_conformance.search.grower.steps import grow
from refops_conformance.search.grower.targets import draft
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role


def _by_iteration(growth: Growth, value: str, axis: int, number: str) -> str:
    """Index a value by the number of the iteration: a row, a window, or as any operator can."""
    random, style = (
        growth.random,
        growth.random.below(16 if "indices" in growth.palette[0].parameters else 10),
    )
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
        return chain(growth, growth.add("onnx.Gather", value, number, axis=spelled))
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
    condition = condition_that(growth, value, random.chance(90)) if random.chance(50) else ""
    initial = [value] * (not count or random.chance(60))
    if initial and random.chance(25):
        initial.append(growth.more_data(growth.dtype(value), shape))
    scope = Scope(growth)
    number, again = scope.input("i", np.int64(0)), scope.input("again", True)
    state = [growth.keep(scope.input("carried", growth.value(name))) for name in initial]
    indexed = random.pick((value, *state, *state))
    result = growth.keep(_by_iteration(growth, indexed, axis, number))
    if random.chance(35):
        result = grow(growth, INSIDE, result)
    if condition and random.chance(30):
        flags = tensor_of([random.chance(65) for _ in range(5)], "bool")
        again = growth.add("onnx.Gather", growth.constant("flags", flags), number)
    # A second carried value takes over from the first, or stays as it is.
    results = [_carried_on(growth, state[0], result, axis)] if state else []
    results += [random.pick(state) for _ in state[1:]]
    if not state or (count and random.chance(55)):
        results.append(random.pick((result, result, *results[:1], *state[:1])))
        if random.chance(30):  # which shows what inference makes of a value that changes
            results[-1] = growth.add("onnx.Shape", results[-1])
    results += [scope.some_value()] if count and random.chance(30) else []
    body = scope.body(again, *results)
    return add_with_bodies(
        growth, "onnx.Loop", [trips, condition, *initial], len(results), body=body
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
    axis, scanned = random.pick((0, random.below(len(shape)))), value
    if random.chance(35):
        places = random.sample(range(shape[axis]), min(shape[axis], 3))
        scanned = growth.argument("indices", tensor_of(places, "int64"))
    along = axis if scanned == value else 0
    if growth.shape(scanned)[along] > 6:
        raise Redraw
    twin = (
        [growth.more_data(growth.dtype(value), shape)]
        if scanned == value and random.chance(25)
        else []
    )
    scope, state = Scope(growth), random.chance(35)
    total = [scope.input("total", growth.value(value))] if state else []
    row = scope.input("row", growth.value(scanned).take(0, along))
    for name in twin:
        row = growth.add("onnx.Sub", row, scope.input("row", growth.value(name).take(0, along)))
    if scanned == value:
        result = chain(growth, growth.keep(row))
    else:
        result = _by_iteration(growth, value, axis, row)
    body = scope.body(*(growth.add("onnx.Add", each, result) for each in total), result)
    rank = len(growth.shape(result)) + 1
    return add_scan(growth, [value] * state, [scanned, *twin], along, body, rank)


def add_scan(
    growth: Growth, states: list[str], inputs: list[str], axis: int, body: Body, rank: int
) -> str:
    """Each input and output may have either direction, and an output any axis below `rank`."""
    random, outputs = growth.random, body.outputs[len(states) :]
    spelled = growth.axis(axis, len(growth.shape(inputs[0])))
    lists = {
        "scan_input_axes": [spelled for _ in inputs],
        "scan_input_directions": [int(random.chance(40)) for _ in inputs],
        "scan_output_axes": [
            growth.axis(random.pick((0, random.below(rank))), rank) for _ in outputs
        ],
        "scan_output_directions": [int(random.chance(35)) for _ in outputs],
    }
    given = {name: tuple(entries) for name, entries in lists.items() if any(entries)}
    return add_with_bodies(
        growth,
        "onnx.Scan",
        states + inputs,
        len(body.outputs),
        body=body,
        num_scan_inputs=len(inputs),
        **given,
    )
