"""If, Loop and Scan, which run the bodies that were compiled for their site."""

import contextlib
from collections.abc import Sequence

import numpy as np

from planted.graph import Array, Graph
from planted.kernels.arguments import wrap_axes, zeros_like
from planted.kernels.call import Call

# A fault can keep a condition true for ever, and that should be an error and not a hang.
MOST_ITERATIONS = 2**16


def _run(call: Call, attribute: str, arguments: Sequence[Array]) -> list[Array]:
    node, body = call.site.node, call.attributes[attribute]
    if len(arguments) != len(body.inputs):
        raise ValueError(f"{attribute} of {node.op} must take {len(arguments)} inputs")
    outer = dict(zip(node.captures, _tensors_from(call, len(node.inputs)), strict=True))
    values = {name: outer[name] for name in body.captures}
    return call.site.runners[attribute](values | dict(zip(body.inputs, arguments, strict=True)))


def _tensors_from(call: Call, start: int, stop: int | None = None) -> list[Array]:
    return [call.tensor(position) for position in range(len(call.inputs))[start:stop]]


def _columns(rows: list[list[Array]]) -> list[Array]:
    return [np.stack(column) for column in zip(*rows, strict=True)]


def _empty_columns(call: Call, arguments: Sequence[Array], first: int) -> list[Array]:
    """Return the scan outputs of no iterations, which are those of the body from `first` on."""
    body: Graph = call.attributes["body"]
    declared = [body.output_types[name] for name in body.outputs[first:]]
    if any(dtype is None or shape is None or None in shape for dtype, shape in declared):
        # A trial run shows what the declarations leave open, unless it indexes out of bounds.
        with contextlib.suppress(ValueError):
            trial = _run(call, "body", [array.copy() for array in arguments])
            declared = [(array.dtype, array.shape) for array in trial[first:]]
    if any(dtype is None for dtype, _ in declared):
        raise NotImplementedError("a scan output of no iterations needs a declared type")
    return [np.empty((0, *(size or 0 for size in shape or ())), dtype) for dtype, shape in declared]


def branch(call: Call) -> list[Array]:
    return _run(call, "then_branch" if call.data.item() else "else_branch", [])


def loop(call: Call) -> list[Array]:
    body: Graph = call.attributes["body"]
    limit, condition = call.optional(0), call.optional(1)
    state = [array.copy() for array in _tensors_from(call, 2, len(call.site.node.inputs))]
    going = condition is None or condition.item()
    # Some exporters declare the counter and the condition as vectors of one element.
    counter_shape, going_shape = (body.static_shape(name) or () for name in list(body.inputs)[:2])
    rows: list[list[Array]] = []

    def arguments() -> list[Array]:
        return [np.full(counter_shape, len(rows), np.int64), np.full(going_shape, going), *state]

    # Without a first condition the body's is passed on, but does not end the loop.
    while (going or condition is None) and (limit is None or len(rows) < limit.item()):
        if len(rows) == MOST_ITERATIONS:
            raise ValueError(f"a Loop must end within {MOST_ITERATIONS} iterations")
        again, *results = _run(call, "body", arguments())
        going, state = again.item(), results[: len(state)]
        rows.append(results[len(state) :])
    return state + (_columns(rows) if rows else _empty_columns(call, arguments(), 1 + len(state)))


def _layout(call: Call, side: str, arrays: list[Array]) -> list[tuple[Array, int, int]]:
    """Return each scanned input or output with its axis and its step."""
    axes = call.attributes.get(f"scan_{side}_axes", [0] * len(arrays))
    directions = call.attributes.get(f"scan_{side}_directions", [0] * len(arrays))
    return [
        (array, wrap_axes([axis], array.ndim)[0], -1 if backwards else 1)
        for array, axis, backwards in zip(arrays, axes, directions, strict=True)
    ]


def scan(call: Call) -> list[Array]:
    if call.opset < 9:
        raise NotImplementedError("the batched Scan of opset 8 is not supported")
    given = _tensors_from(call, 0, len(call.site.node.inputs))
    count = len(given) - call.attributes["num_scan_inputs"]
    state = [array.copy() for array in given[:count]]
    sequences = [
        np.moveaxis(array, axis, 0)[::step]
        for array, axis, step in _layout(call, "input", given[count:])
    ]
    if len(set(map(len, sequences))) != 1:
        raise ValueError("the scanned inputs must be of one length")
    rows = []
    for index in range(len(sequences[0])):
        results = _run(call, "body", state + [each[index, ...].copy() for each in sequences])
        state = results[:count]
        rows.append(results[count:])
    blanks = [zeros_like(each, each.shape[1:]) for each in sequences]
    columns = _columns(rows) if rows else _empty_columns(call, state + blanks, count)
    return state + [
        np.moveaxis(column[::step], 0, axis).copy()
        for column, axis, step in _layout(call, "output", columns)
    ]
