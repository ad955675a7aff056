"""Hold each node of a real run to the oracle."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.evaluate.verdict import Verdict, judge
from refops_conformance.graph import Port, UsageError
from refops_conformance.models.as_case import as_case
from refops_conformance.models.cutting import Cutter, Piece, Style
from refops_conformance.models.loading import all_nodes, name_of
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


def excuse(cutter: Cutter, piece: Piece) -> str:
    """Say what frees a backend from giving the reference's answer for a piece, if anything."""
    graph, lengths = piece.model.graph, dict[str, int]()
    for node in filter(is_random, all_nodes(graph)):
        return f"{name_of(node)} draws random numbers"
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
