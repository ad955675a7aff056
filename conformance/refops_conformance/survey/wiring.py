"""What stands around an indexing node, as far as the kit can evaluate it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import onnx

from refops_conformance.expectation.graph import OPERATORS
from refops_conformance.expectation.operator import Role
from refops_conformance.survey.pattern import (
    STAND_IN,
    Call,
    Context,
    Derivation,
    Fate,
    Neighbour,
    Operand,
)
from refops_conformance.survey.scope import Scope, call_of, op_of
from refops_conformance.tensors import FLOATS, INTEGERS

_MOST_STEPS = 10  # in the derivation of one argument


class Wiring:
    def __init__(self, graph: onnx.GraphProto, scope: Scope, opset: int) -> None:
        self._scope, self._opset = scope, opset
        self._outputs = {port.name for port in graph.output}
        self._makers = {name: node for node in graph.node for name in node.output}
        self._takers: defaultdict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._takers[name].append(node)

    def around(self, node: onnx.NodeProto, call: Call, result: str) -> Context:
        data, operand = node.input[0], call.by_name["data"]
        stand_in = None
        if operand.dtype in ("", *FLOATS, *INTEGERS):
            stand_in = Neighbour(Call(STAND_IN, call.opset, (operand,), ()), 0)
        before = after = None
        if data in self._makers and operand.form == "input":
            before = self._neighbour(self._makers[data], "") or stand_in
        if takers := self._takers[result] if result else ():
            after = next(filter(None, (self._neighbour(each, result) for each in takers)), stand_in)
        derivations = {
            parameter: self._derivation(name, data, iter(range(_MOST_STEPS)))
            for parameter, name in zip(OPERATORS[call.op].parameters, node.input, strict=False)
            if call.role(parameter) is not Role.DATA
        }
        return Context(
            before,
            after,
            tuple((parameter, each) for parameter, each in derivations.items() if each),
            self._fate(data) if before else Fate(),
            self._fate(result) if after else Fate(),
        )

    def _fate(self, name: str) -> Fate:
        return Fate(name in self._outputs, len(self._takers[name]) > 1)

    def _neighbour(self, node: onnx.NodeProto, through: str) -> Neighbour | None:
        """`through` is the input that joins it to the indexing node, if it comes after."""
        if op_of(node) not in OPERATORS:
            return None
        call, obstacle = call_of(node, self._scope, self._opset)
        position = list(node.input).index(through) if through else 0
        if obstacle or OPERATORS[call.op].role(position) is not Role.DATA:
            return None
        return Neighbour(call, position) if call.has_fixed_arguments else None

    def _derivation(self, name: str, data: str, steps: Iterator[int]) -> Derivation | None:
        """Follow a computed value back, until the steps are used up."""
        node = self._makers.get(name)
        if node is None or op_of(node) not in OPERATORS or self._scope.get(name, Operand()).value:
            return None
        call, obstacle = call_of(node, self._scope, self._opset, keeps_data=True)
        if obstacle or next(steps, None) is None:
            return None
        inputs: list[Derivation | Literal["data"] | None] = [
            "data" if each == data else self._derivation(each, data, steps) for each in node.input
        ]
        return Derivation(call, tuple(inputs), self._fate(name))
