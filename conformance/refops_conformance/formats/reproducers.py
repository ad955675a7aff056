"""Write cases as a JSON case file."""

import json
import math
from collections.abc import Iterable
from typing import Any

from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.formats.document import FORMAT
from refops_conformance.formats.tensors import MOST_LISTED, write_tensor
from refops_conformance.graph import Body, Case, Node
from refops_conformance.graph.bodies import own_inputs, with_outer_names
from refops_conformance.spec.builder import GraphBuilder


def render_cases(cases: Iterable[Case]) -> str:
    """Return a JSON case file, with the oracle's answers unless they are too long to read."""
    tables = []
    for case in cases:
        entries = {"name": case.name, **_table(case)}.items()
        lines = ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in entries)
        tables.append(f"  {{\n{lines}\n  }}")
    return f'{{"format": {FORMAT}, "case": [\n' + ",\n".join(tables) + "\n]}\n"


def _table(case: Case) -> dict[str, Any]:
    builder, expectation = GraphBuilder.of(case), expect(case)
    table: dict[str, Any] = {"opset": builder.opset, "inputs": {}, "constants": {}}
    for name, (tensor, form, dims, default) in builder.sources.items():
        extras: dict[str, Any] = (
            {"dims": dims} if dims else {"node": True} if form == "node" else {}
        )
        if default:
            extras["default"] = write_tensor(default)
        table["inputs" if form == "input" else "constants"][name] = write_tensor(tensor) | extras
    table["node"] = list(map(_node_table, builder.nodes))
    table["outputs"] = builder.outputs
    if case.runs > 1:
        table["runs"] = case.runs
    if builder.is_huge:
        table["huge"] = True
    if builder.layout:
        table["layout"] = builder.layout
    if case.earlier:
        table["earlier"] = [_table(step._replace(earlier=())) for step in case.earlier]
    if isinstance(expectation, Returns) and all(
        math.prod(output.shape) <= MOST_LISTED for output in expectation.outputs
    ):
        outputs = list(map(write_tensor, expectation.outputs))
        table["expect"] = outputs if len(outputs) > 1 else outputs[0]
    elif isinstance(expectation, Invalid):
        table["rejects"] = expectation.rule
    return table


def _node_table(node: Node) -> dict[str, Any]:
    bodies = {name: _body_table(body) for name, body in with_outer_names(node).items()}
    return {
        "op": node.op,
        "inputs": own_inputs(node),
        **({"outputs": node.outputs} if node.outputs[1:] else {"output": node.output}),
        "attributes": dict(node.attributes) | bodies,
    }


def _body_table(body: Body) -> dict[str, Any]:
    return {
        "inputs": [port.name for port in body.inputs],
        "constants": {
            name: write_tensor(tensor) | ({"node": True} if as_node else {})
            for name, tensor, as_node in body.constants
        },
        "node": list(map(_node_table, body.nodes)),
        "outputs": [port.name for port in body.outputs],
    }
