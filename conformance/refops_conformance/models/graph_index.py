"""What stands around an indexing node, as far as the kit can evaluate it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import onnx

from refops_conformance.models.pattern import (
    ArgumentProducer,
    Context,
    ModelNode,
    Neighbour,
    Operand,
    OtherUses,
    stand_in,
)
from refops_conformance.models.scope import READABLE, Scope, call_of, data_input, op_of
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.record import Role

_MOST_STEPS = 10  # in the derivation of one argument
_MOST_INPUTS = 8
_MOST_BOUNDS = 16  # in a constant that an argument is made from; a longer one may be a weight


class GraphIndex:
    def __init__(self, graph: onnx.GraphProto, scope: Scope, opset: int) -> None:
        self._scope, self._opset = scope, opset
        self._outputs = {port.name for port in graph.output}
        self._makers = {name: node for node in graph.node for name in node.output}
        self._takers: defaultdict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._takers[name].append(node)

    def around(self, node: onnx.NodeProto, call: ModelNode, result: str) -> Context:
        data = data_input(node)
        before = after = None
        is_data = call.role(call.spelling.data) is Role.DATA
        if data in self._makers and call.data.form == "input" and is_data:
            before = self._neighbour(self._makers[data], 0) or stand_in(call)
        if takers := self._takers[result] if result else ():
            afters = (self._neighbour(each, list(each.input).index(result)) for each in takers)
            after = next(filter(None, afters), stand_in(call))
        producers = {
            parameter: self._producer(name, data, iter(range(_MOST_STEPS)))
            for parameter, name in zip(SPELLINGS[call.op].parameters, node.input, strict=False)
            if call.role(parameter) is not Role.DATA and parameter != call.spelling.data
        }
        return Context(
            before,
            after,
            tuple((parameter, each) for parameter, each in producers.items() if each),
            self._other_uses(data) if before else OtherUses(),
            self._other_uses(result) if after else OtherUses(),
        )

    def near(self, node: onnx.NodeProto, context: Context) -> Iterator[onnx.NodeProto]:
        """Yield the nodes that a context has, or has a stand-in for."""
        if context.before:
            yield self._makers[data_input(node)]
        if context.after:
            takers = self._takers[node.output[0]]
            yield next((n for n in takers if op_of(n) == context.after.call.op), takers[0])
        inputs = dict(zip(SPELLINGS[op_of(node)].parameters, node.input, strict=False))
        for parameter, producer in context.producers:
            yield from self._makers_in(producer, inputs[parameter])

    def _makers_in(self, producer: ArgumentProducer, name: str) -> Iterator[onnx.NodeProto]:
        yield (node := self._makers[name])
        for source, each in zip(producer.inputs, node.input, strict=True):
            if isinstance(source, ArgumentProducer):
                yield from self._makers_in(source, each)

    def _other_uses(self, name: str) -> OtherUses:
        return OtherUses(name in self._outputs, len(self._takers[name]) > 1)

    def _neighbour(self, node: onnx.NodeProto, position: int) -> Neighbour | None:
        call = self._evaluable(node)
        if call and call.has_fixed_arguments and call.spelling.input(position).role is Role.DATA:
            return Neighbour(call.without_weights(), position)
        return None

    def _evaluable(self, node: onnx.NodeProto) -> ModelNode | None:
        if op_of(node) not in READABLE or len(node.input) > _MOST_INPUTS:
            return None
        call, obstacle = call_of(node, self._scope, self._opset)
        return None if obstacle or call.outputs > 1 else call

    def _producer(self, name: str, data: str, steps: Iterator[int]) -> ArgumentProducer | None:
        """Follow a computed value back, until the steps are used up."""
        node = self._makers.get(name)
        if node is None or self._scope.get(name, Operand()).value:
            return None
        call = self._evaluable(node)
        if call is None or next(steps, None) is None:
            return None
        inputs: list[ArgumentProducer | Literal["data"] | None] = [
            "data" if each == data else self._producer(each, data, steps) for each in node.input
        ]
        return ArgumentProducer(
            call.without_weights(_MOST_BOUNDS), tuple(inputs), self._other_uses(name)
        )
