"""Hold each node of a real run to the oracle."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import onnx

from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.evaluate.verdict import Verdict, judge
from refops_conformance.graph import Port, Tensor, UsageError
from refops_conformance.graph.tensors import ALL_FLOATS, DTYPE_OF_NUMBER, INTEGERS, to_array
from refops_conformance.models.arrays import Values
from refops_conformance.models.as_case import as_case
from refops_conformance.models.cutting import CUT_PREFIX, Cutter, Piece, Style
from refops_conformance.models.protos import all_nodes, name_of
from refops_conformance.models.randomness import is_random
from refops_conformance.models.scope import CHECKED_IN_MODELS, declared_operand, op_of
from refops_conformance.operators.shared.spans import DISPUTE


class Doubt(NamedTuple):
    position: int  # among the cutter's nodes
    text: str
    is_wrong: bool  # or else the node has no one right answer


def audit(cutter: Cutter, positions: Iterable[int]) -> Iterator[Doubt]:
    """Yield the nodes whose values in the cutter the oracle does not vouch for."""
    for position in positions:
        node = cutter.nodes[position]
        if op_of(node) not in CHECKED_IN_MODELS:
            continue
        piece = cutter.piece([position], Style(has_stand_ins=False))
        try:
            expectation = (case := as_case(piece, is_plain=False)) and expect(case)
        except UsageError:  # past the size limit
            continue
        name = name_of(node)
        if expectation is None:
            continue
        if not isinstance(expectation, Returns):
            kind = "invalid" if isinstance(expectation, Invalid) else "unspecified"
            yield Doubt(position, f"{name} is {kind}: {expectation.message}", False)
        elif expectation.disputed:
            yield Doubt(position, f"{name} is disputed: {DISPUTE}", False)
        elif judge(expectation, tuple(piece.wanted.values())) is not Verdict.PASS:
            yield Doubt(position, f"the reference is wrong at {name}", True)


def open_result(nodes: Iterable[onnx.NodeProto], values: Values) -> str:
    """Name a node that the oracle cannot judge, and that the specification leaves open."""
    for node in nodes:
        op, name, reads = op_of(node), name_of(node), [values.get(each) for each in node.input]
        numbers = {attribute.name: attribute.i for attribute in node.attribute}
        if is_random(node):
            return f"{name} draws random numbers"
        if op == "onnx.TopK" and numbers.get("sorted") == 0:
            return f"{name} may give its results in any order"
        if op == "onnx.Cast" and _overflows(reads[0], DTYPE_OF_NUMBER.get(numbers.get("to", 0))):
            return f"{name} casts a float that its integer type cannot hold"
        if op in ("onnx.Div", "onnx.Mod") and _has_integer_zero(reads[1]):
            return f"{name} divides an integer by zero"
    return ""


def _overflows(tensor: Tensor | None, dtype: str | None) -> bool:
    if tensor is None or tensor.dtype not in ALL_FLOATS or dtype not in INTEGERS:
        return False
    whole, limits = np.trunc(to_array(tensor).astype(float)), np.iinfo(dtype)
    return not ((whole >= limits.min) & (whole <= limits.max)).all()


def _has_integer_zero(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype in INTEGERS and not to_array(tensor).all()


def excuse(cutter: Cutter, piece: Piece) -> str:
    """Say what frees a backend from giving the reference's answer for a piece, if anything."""
    graph, lengths = piece.model.graph, dict[str, int]()
    if why := open_result(all_nodes(graph), cutter.values):
        return why
    for name, count in Counter(node.name for node in graph.node if node.name).most_common(1):
        if count > 1:
            return f"the model has {count} nodes named {name}, which ONNX does not allow"
    for name in (name for name, tensor in piece.feeds.items() if _has_nan(tensor)):
        return f"{name.removeprefix(CUT_PREFIX)} holds NaN, for which few operators have a rule"
    for port in (*graph.input, *graph.value_info, *graph.output):
        dims, tensor = declared_operand(port).dims, cutter.values.get(port.name)
        if dims is None or tensor is None:
            continue
        claimed = tuple(
            lengths.setdefault(dim, length) if isinstance(dim, str) else dim
            for dim, length in zip(dims, tensor.shape, strict=False)
        )
        if len(dims) != len(tensor.shape) or not Port("", "", claimed).admits(tensor):
            declared, real = list(dims), list(tensor.shape)
            return f"the model declares {port.name} as {declared}, and it has shape {real}"
    return ""


def _has_nan(tensor: Tensor) -> bool:
    return tensor.dtype in ALL_FLOATS and bool(np.isnan(to_array(tensor)).any())
