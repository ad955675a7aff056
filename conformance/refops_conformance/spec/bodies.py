"""The oracle's values inside a body."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from refops import UnspecifiedResult
from refops_conformance.graph import Body, Node
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.spec.record import OUTPUTS, Answer
from refops_conformance.spec.table import compute, results_of, spelling_of


class BodyRun(NamedTuple):
    """One iteration, branch or call."""

    attribute: str
    values: dict[str, Array]


def body_values(body: Body, opset: int, inputs: Sequence[Array]) -> dict[str, Array]:
    """`inputs` are the body's own, then what it captures. Raises what the oracle raises."""
    names = [*(port.name for port in body.inputs), *body.captured]
    values = dict(zip(names, inputs, strict=True))
    values |= {name: to_array(tensor) for name, tensor, _ in body.constants}
    for node in body.nodes:
        values.update(zip(node.outputs, exact_results(node, opset, values), strict=True))
    return values


def exact_results(
    node: Node, opset: int, values: Mapping[str, Array], most: int | None = None
) -> tuple[Array, ...]:
    """Return results that another node may build on, as a runtime has to give just those."""
    result = compute(node, opset, values, most)
    if isinstance(result, Answer):
        raise UnspecifiedResult("graph/inner-value", f"{node.op} has several right answers", None)
    if exempt := spelling_of(node.op).exempt:
        exempt(node.op, *map(values.get, node.inputs), **dict(node.attributes))
    return results_of(result)


def runs_of(node: Node, opset: int, values: Mapping[str, Array]) -> list[BodyRun]:
    """Take a node with bodies that has an answer. Of an If, the branch that is taken is last."""
    runs: list[BodyRun] = []
    attributes = dict(node.attributes) | {OUTPUTS: len(node.outputs), "runs": runs}
    spelling_of(node.op).evaluate(*map(values.get, node.inputs), opset=opset, **attributes)
    return runs
