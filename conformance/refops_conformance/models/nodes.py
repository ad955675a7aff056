"""Find a model's indexing nodes."""

from collections import ChainMap
from collections.abc import Iterator

import onnx

from refops_conformance.models.graph_index import GraphIndex
from refops_conformance.models.pattern import Operand, Use
from refops_conformance.models.protos import name_of, subgraphs
from refops_conformance.models.scope import (
    CHECKED_IN_MODELS,
    Scope,
    call_of,
    data_input,
    op_of,
    opset_of,
    read_scope,
)
from refops_conformance.operators import SPELLINGS


def indexing_nodes(model: onnx.ModelProto) -> list[Use]:
    return list(_uses(model.graph, ChainMap(), opset_of(model), model.ir_version >= 4, ""))


def _uses(
    graph: onnx.GraphProto, outer: Scope, opset: int, may_override: bool, path: str
) -> Iterator[Use]:
    scope = read_scope(graph, outer, opset, may_override)
    index = GraphIndex(graph, scope, opset)
    for node in graph.node:
        name = path + name_of(node)
        if op_of(node) in CHECKED_IN_MODELS:
            data, result = data_input(node), next(iter(node.output), "")
            own = scope.get(data, Operand())
            if data and not own.dtype and not SPELLINGS[op_of(node)].changes_dtype:
                scope[data] = own._replace(dtype=scope.get(result, own).dtype)
            call, obstacle = call_of(node, scope, opset)
            call = call.without_weights()
            if obstacle:
                yield Use(name, call, obstacle=obstacle)
            else:
                context = index.around(node, call, result)
                near = tuple((path + name_of(n), op_of(n)) for n in index.near(node, context))
                yield Use(name, call, context, () if path else tuple(node.input), near=near)
        for inner in subgraphs(node):
            uses = _uses(inner, scope, opset, may_override, f"{name} > ")
            if _is_never_taken(inner, node, scope):
                uses = (use._replace(obstacle="its branch is never taken") for use in uses)
            yield from uses


def _is_never_taken(branch: onnx.GraphProto, node: onnx.NodeProto, scope: Scope) -> bool:
    condition = scope.get(next(iter(node.input), ""), Operand())
    if op_of(node) != "onnx.If" or condition.value is None or condition.form == "input":
        return False
    skipped = "else_branch" if any(condition.value.data) else "then_branch"
    return [a.name for a in node.attribute if a.g == branch] == [skipped]
