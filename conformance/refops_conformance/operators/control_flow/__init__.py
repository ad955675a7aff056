"""If, Loop, Scan and a call of a local function, which only surround the operators under test.

What their spec leaves open, such as the shape of what no iteration has stacked, is unspecified.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from refops import InvalidArgument
from refops_conformance.graph import Body, UsageError
from refops_conformance.graph.bodies import FUNCTION
from refops_conformance.graph.tensors import DTYPES, Array, dtype_name
from refops_conformance.operators.shared.unjudged import judged_if
from refops_conformance.spec.bodies import BodyRun, body_values
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.record import (
    Input,
    Kind,
    Precedence,
    Role,
    Spelling,
    named,
    require_size,
)

_JUDGED_SINCE = 13  # before it, a body's nodes have arguments as attributes
_MOST_ITERATIONS = 1000
_TRUE = np.array(True)

_Arrays: TypeAlias = Sequence[Array]


class _Call:
    """One node with its values."""

    def __init__(
        self, op: str, opset: int, bodies: dict[str, Body], values: _Arrays, runs: list[BodyRun]
    ) -> None:
        self._op, self._opset, self.bodies, self._runs = op, opset, bodies, runs
        count = len(values) - max(len(body.captured) for body in bodies.values())
        self.require(count >= 0, "a body reads a value that the node does not have")
        self.values, self._captured = list(values[:count]), values[count:]

    def require(self, holds: object, otherwise: str) -> None:
        if not holds:
            raise InvalidArgument(f"{self._op}/arguments", otherwise)

    def judged_if(self, holds: object, otherwise: str) -> None:
        judged_if(self._op, holds, otherwise)

    def run(self, name: str, *inputs: Array) -> list[Array]:
        body = self.bodies[name]
        self.require(
            len(inputs) == len(body.inputs),
            f"{name} has {len(body.inputs)} inputs, and is given {len(inputs)}",
        )
        names = [port.name for port in body.outputs]
        computed = {output for node in body.nodes for output in node.outputs}
        is_own = computed.issuperset(names) and len({*names}) == len(names)
        self.judged_if(is_own, f"an output of {name} has no node of its own")
        values = body_values(body, self._opset, [*inputs, *self._captured])
        self._runs.append(BodyRun(name, values))
        return [values[output] for output in names]

    def scalar(self, name: str, array: Array, dtype: str) -> Any:
        self.require(dtype_name(array) == dtype, f"{name} must have dtype {dtype}")
        self.require(array.size == 1, f"{name} must have one element")
        self.judged_if(not array.ndim, f"{name} is not a scalar")
        return array.item()

    def alike(self, these: _Arrays, those: _Arrays, what: str, exactly: bool = False) -> None:
        dtypes = [[array.dtype for array in each] for each in (these, those)]
        self.require(dtypes[0] == dtypes[1], f"{what} differ in number or dtype")
        shapes = [[a.shape if exactly else a.ndim for a in each] for each in (these, those)]
        self.judged_if(shapes[0] == shapes[1], f"{what} differ in shape")

    def stacked(self, rows: Sequence[_Arrays]) -> list[Array]:
        for row in rows:
            self.alike(row, rows[0], "the results of two iterations", exactly=True)
        for array in rows[0]:
            require_size(f"a result of {self._op}", (len(rows), *array.shape))
        return [np.stack(column) for column in zip(*rows, strict=True)]


def _if(call: _Call, condition: Array) -> list[Array]:
    """The other branch has to be valid too, or a runtime may refuse the model."""
    call.require(not call.values, "it takes only a condition")
    is_true = call.scalar("the condition", condition, "bool")
    other, taken = ("else_branch", "then_branch")[:: 1 if is_true else -1]
    try:
        unused = call.run(other)
    except InvalidArgument:
        unused = []
    call.judged_if(unused, "the branch that is not taken is invalid")
    results = call.run(taken)
    call.alike(results, unused, "the results of the branches")
    return results


def _loop(call: _Call, trip_count: Array | None, condition: Array | None) -> list[Array]:
    call.judged_if(trip_count is not None or condition is not None, "the loop has no end")
    most = None if trip_count is None else call.scalar("the trip count", trip_count, "int64")
    goes_on = condition is None or call.scalar("the condition", condition, "bool")
    state, rows = call.values, []

    def iterate(number: int) -> tuple[bool, list[Array], list[Array]]:
        again, *results = call.run("body", np.array(number, np.int64), _TRUE, *state)
        call.alike(results[: len(state)], state, "the carried values of two iterations")
        is_again = call.scalar("the body's condition", again, "bool")
        call.judged_if(is_again or condition is not None, "only the body has a condition")
        return is_again, results[: len(state)], results[len(state) :]

    for number in itertools.count():
        if not goes_on or (most is not None and number >= most):
            break
        if number == _MOST_ITERATIONS:
            raise UsageError(f"onnx.Loop: the limit is {_MOST_ITERATIONS:,} iterations")
        goes_on, state, row = iterate(number)
        rows.append(row)
    if rows:
        return [*state, *call.stacked(rows)]
    try:
        is_plain = not iterate(0)[2]
    except InvalidArgument:
        is_plain = False
    call.judged_if(is_plain, "a body that never runs is invalid, or has results to stack")
    return state


def _scan(call: _Call, num_scan_inputs: int, **lists: Sequence[int]) -> list[Array]:
    def turned(arrays: _Arrays, side: str) -> list[tuple[Array, int, int]]:
        """Return each with its axis, and the step along it."""
        axes, directions = (
            lists.get(f"scan_{side}_{name}", [0] * len(arrays)) for name in ("axes", "directions")
        )
        call.require(len(axes) == len(directions) == len(arrays), f"each {side} needs one entry")
        call.require({*directions} <= {0, 1}, "a direction must be 0 or 1")
        triples = list(zip(arrays, axes, (1 - 2 * each for each in directions), strict=True))
        call.require(all(-x.ndim <= axis < x.ndim for x, axis, _ in triples), "an axis is outside")
        return triples

    call.require(0 < num_scan_inputs <= len(call.values), "num_scan_inputs is out of range")
    state, rows = call.values[:-num_scan_inputs], []
    given = turned(call.values[-num_scan_inputs:], "input")
    scanned = [np.moveaxis(array, axis, 0)[::step] for array, axis, step in given]
    length = len(scanned[0])
    call.require(all(len(each) == length for each in scanned), "the scanned axes differ in length")
    call.judged_if(length, "there is nothing to scan")
    if length > _MOST_ITERATIONS:
        raise UsageError(f"onnx.Scan: the limit is {_MOST_ITERATIONS:,} iterations")
    for number in range(length):
        results = call.run("body", *state, *(each[number, ...] for each in scanned))
        call.alike(results[: len(state)], state, "the states of two iterations", exactly=True)
        state = results[: len(state)]
        rows.append(results[len(state) :])
    stacked = turned(call.stacked(rows), "output")
    return [*state, *(np.moveaxis(array[::step], 0, axis) for array, axis, step in stacked)]


def _function(call: _Call, references: str = "given") -> list[Array]:
    call.require(references in ("given", "defaults"), 'references must be "given" or "defaults"')
    call.require(not call.values, "it takes only what its body reads")
    return call.run("body")


def _spelling(
    op: str,
    function: Callable[..., list[Array]],
    own: tuple[Input, ...],
    kinds: dict[str, Kind],
    required: tuple[str, ...] = ("body",),
    title: str = "",
) -> Spelling:
    def evaluate(
        *inputs: Array, opset: int, outputs: int, runs: list[BodyRun] | None = None, **given: Any
    ) -> tuple[Array, ...]:
        bodies = {name: given.pop(name) for name, kind in kinds.items() if kind is Kind.BODY}
        call = _Call(op, opset, bodies, inputs[len(own) :], [] if runs is None else runs)
        call.judged_if(opset >= _JUDGED_SINCE, f"the opset is below {_JUDGED_SINCE}")
        results = function(call, *inputs[: len(own)], **given)
        call.require(len(results) == outputs, f"it has {len(results)} results, not {outputs}")
        dtypes = {*map(dtype_name, (*call.values, *results))}
        is_old = dtypes <= {*DTYPES} and (opset >= 16 or "bfloat16" not in dtypes)
        call.judged_if(is_old, "it passes a dtype that only later opsets have")
        return tuple(results)

    return Spelling(
        op,
        evaluate,
        (*own, Input("values", occurs="many")),
        kinds,
        data="values",
        has_many_outputs=True,
        required_attributes=required,
        in_models=False,
        precedence=Precedence.UNCHECKED,
        title=title,
    )


_BODY, _BRANCHES = {"body": Kind.BODY}, ("then_branch", "else_branch")
_SCAN_LISTS = [f"scan_{side}_{n}" for side in ("input", "output") for n in ("axes", "directions")]

OPERATOR = Operator(
    [],
    [
        _spelling(
            "onnx.If",
            _if,
            named(Role.INDEX, "condition"),
            dict.fromkeys(_BRANCHES, Kind.BODY),
            _BRANCHES,
        ),
        _spelling(
            "onnx.Loop",
            _loop,
            named(Role.INDEX, "trip_count", "condition", occurs="optional"),
            _BODY,
        ),
        _spelling(
            "onnx.Scan",
            _scan,
            (),
            _BODY | {"num_scan_inputs": Kind.INTEGER} | dict.fromkeys(_SCAN_LISTS, Kind.INTEGERS),
            ("body", "num_scan_inputs"),
        ),
        _spelling(
            FUNCTION, _function, (), _BODY | {"references": Kind.WORD}, title="a local function"
        ),
    ],
)
