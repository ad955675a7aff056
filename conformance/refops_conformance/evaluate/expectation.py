"""Run a graph through the oracle."""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops.dialects.onnx import require_opset
from refops_conformance.graph import MOST_ELEMENTS, Case, Graph, Node, Tensor
from refops_conformance.graph.huge import MOST_HUGE_BYTES, abridged, expanded
from refops_conformance.graph.tensors import FLOATS, Array, to_array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.bodies import exact_results
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.record import Answer
from refops_conformance.spec.table import compute

_LAST_ATTRIBUTE_OPSET = max(each.attributes_before for each in SPELLINGS.values()) - 1
_EXEMPTIONS = {op: each.exempt for op, each in SPELLINGS.items() if each.exempt}
_TOLERATED_RULES = {f"{op}/{r}" for op, each in SPELLINGS.items() for r in each.tolerated_rules}
_small_array = lru_cache(maxsize=2048)(to_array)  # bounds, which come again and again


class Returns(NamedTuple):
    outputs: tuple[Tensor, ...]
    tolerance: tuple[Array | None, ...] = ()  # per output, if any has some
    disputed: tuple[Tensor, ...] = ()  # the other answer, if there is one


class Invalid(NamedTuple):
    rule: str
    message: str


class Unspecified(NamedTuple):
    rule: str
    message: str


Expectation: TypeAlias = Returns | Invalid | Unspecified


def expect(case: Case, values: dict[str, Array] | None = None) -> Expectation:
    """Say what the case must give. `values` receives every value that could be computed."""
    values = {} if values is None else values
    answer = oracle_answer(case, values)
    if isinstance(answer, Returns):
        try:
            for op, inputs, _, attributes in case.graph.nodes:
                if op in _EXEMPTIONS:
                    _EXEMPTIONS[op](op, *map(values.get, inputs), **dict(attributes))
        except UnspecifiedResult as unspecified:
            return Unspecified(unspecified.rule, unspecified.message)
    elif answer.rule in _TOLERATED_RULES:
        return Unspecified(*answer)
    return answer


def oracle_answer(case: Case, values: dict[str, Array]) -> Expectation:
    """Say what the oracle gives, before the exemptions."""
    graph = case.graph
    if graph.is_huge:
        answer, stand_ins = _huge_answer(case[:2])
        values.update(stand_ins)
        return answer
    for port, feed in zip(graph.inputs, case.feeds):  # noqa: B905 (`strict` is slow)
        values[port[0]] = (_small_array if len(feed[2]) <= 64 else to_array)(feed)
    for name, tensor, _ in graph.constants:
        values[name] = to_array(tensor)
    answers: dict[str, Answer] = {}
    try:
        for node in graph.nodes:
            if graph.opset <= _LAST_ATTRIBUTE_OPSET:
                _require_old_forms(graph, node)
            result = compute(node, graph.opset, values)
            if isinstance(result, Answer):
                answers[node.output] = result
                result = result.result
            if isinstance(result, tuple):
                values.update(zip(node.outputs, result, strict=True))
            else:
                values[node[2][0]] = result
    except InvalidArgument as invalid:
        if not answers:
            return Invalid(invalid.rule, invalid.message)
        return _OPEN_INNER_VALUE
    except UnspecifiedResult as unspecified:
        return Unspecified(unspecified.rule, unspecified.message)
    outputs = tuple([to_tensor(values[port[0]]) for port in graph.outputs])
    return _with_tolerance(graph, outputs, answers) if answers else Returns(outputs)


@lru_cache(maxsize=64)
def _huge_answer(case: tuple[Graph, tuple[Tensor, ...]]) -> tuple[Expectation, dict[str, Array]]:
    """Of a long value, only the shape and dtype are kept."""
    graph, feeds = case
    values = {port.name: expanded(feed) for port, feed in zip(graph.inputs, feeds, strict=True)}
    values |= {name: to_array(tensor) for name, tensor, _ in graph.constants}
    answer: Expectation
    try:
        for node in graph.nodes:
            most = MOST_HUGE_BYTES // values[data_of(node)].itemsize
            values.update(
                zip(node.outputs, exact_results(node, graph.opset, values, most), strict=True)
            )
        answer = Returns(tuple(abridged(values[port.name]) for port in graph.outputs))
    except InvalidArgument as invalid:
        answer = Invalid(invalid.rule, invalid.message)
    except UnspecifiedResult as unspecified:
        answer = Unspecified(unspecified.rule, unspecified.message)
    return answer, {
        name: np.broadcast_to(np.ones((), x.dtype), x.shape) if x.size > MOST_ELEMENTS else x.copy()
        for name, x in values.items()
    }


_OPEN_INNER_VALUE = Unspecified(
    "graph/inner-value", "the graph builds on a value that has more than one right answer"
)


def _with_tolerance(
    graph: Graph, outputs: tuple[Tensor, ...], answers: dict[str, Answer]
) -> Expectation:
    if any(name in answers for node in graph.nodes for name in node.inputs):
        return _OPEN_INNER_VALUE
    disputed = [each.disputed for each in answers.values() if each.disputed is not None]
    if not disputed:
        tolerance = [
            answers[p.name].tolerance if p.name in answers else None for p in graph.outputs
        ]
        return Returns(outputs, tuple(tolerance))
    if len(graph.nodes) > 1 or len(outputs) > 1:
        return _OPEN_INNER_VALUE
    return Returns(outputs, disputed=(to_tensor(disputed[0]),))


def _require_old_forms(graph: Graph, node: Node) -> None:
    spelling = SPELLINGS[node.op]
    constants = {constant.name: constant for constant in graph.constants}
    for position, name in enumerate(node.inputs):
        each = spelling.input(position)
        parameter, since = each.name, each.attribute_before
        if graph.opset < since and name and name not in constants:
            raise InvalidArgument(
                f"{node.op}/opset",
                f"the opset is {graph.opset}; {parameter} that is not a constant needs {since}",
            )
        # Arguments that become attributes, or that lowering rewrites, need no Constant node.
        stays = graph.opset >= since and (spelling.is_onnx or not position)
        if stays and name in constants and constants[name].as_node:
            dtype = constants[name].tensor.dtype
            require_opset(
                node.op, f"a Constant node of {dtype}", graph.opset, 9 * (dtype not in FLOATS)
            )
