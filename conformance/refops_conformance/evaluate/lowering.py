"""Rewrite other dialects' nodes as ONNX nodes.

Bounds and indices go through as they were written wherever ONNX can take them, so that the runtime
does the wrapping and clamping and the check is not circular.
"""

from refops_conformance.graph import Case
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.stand_ins import NO_OP
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.writer import Writer


def reaches_onnx(op: str) -> bool:
    return SPELLINGS[op].is_onnx or SPELLINGS[op].lower is not None


def lower(case: Case) -> Case:
    """Return a valid case as ONNX nodes with the same result."""
    source = GraphBuilder.of(case)
    builder = source.copy()
    for node in source.nodes:
        if write := SPELLINGS[node.op].lower:
            count = len(builder.nodes)
            arrays = [source.value(name) if name else None for name in node.inputs]
            if write(Writer(builder, node, arrays)) == node.inputs[0]:
                builder.add(NO_OP, node.inputs[0])
            *inner, last = builder.nodes[count:]
            del builder.nodes[count:]
            at = builder.nodes.index(node)
            builder.nodes[at : at + 1] = [*inner, last._replace(outputs=node.outputs)]
    return builder.case()._replace(name=case.name, earlier=case.earlier, origin=case)
