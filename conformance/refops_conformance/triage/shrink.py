"""Make a failing case plainer and smaller for as long as it still fails."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from refops_conformance.evaluate.expectation import Expectation, Returns, expect
from refops_conformance.graph import Case, UsageError
from refops_conformance.graph.bodies import every_node
from refops_conformance.graph.huge import MOST_HUGE_BYTES
from refops_conformance.graph.tensors import Array, dtype_name, narrow_dtypes_in
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.record import Precedence
from refops_conformance.triage.moves import all_moves, formula_moves
from refops_conformance.triage.traits import case_dtype, plainest_opset, traits_of

# The budget counts small cases; one of this many bytes costs as much as another small case.
_BYTES_PER_TRY = 20_000


Moves: TypeAlias = Callable[[Case, dict[str, Array]], Iterable[GraphBuilder]]


class EvaluatedCase(NamedTuple):
    """A case with all that the oracle says of it."""

    case: Case
    expectation: Expectation
    values: dict[str, Array]
    traits: frozenset[str]

    @classmethod
    def of(cls, case: Case) -> "EvaluatedCase":
        values: dict[str, Array] = {}
        expectation = expect(case, values)
        return cls(case, expectation, values, traits_of(case, expectation, values))


def size_in_bytes(case: Case) -> int:
    if case.graph.is_huge:
        return MOST_HUGE_BYTES
    return sum(len(tensor.data) for tensor in case.tensors)


def _weight(evaluated: EvaluatedCase) -> tuple[float, ...]:
    graph, values = evaluated.case.graph, evaluated.values
    sources = [values[name] for name, *_ in (*graph.inputs, *graph.constants)]
    uses = [name for node in graph.nodes for name in node.inputs if name]
    narrow = narrow_dtypes_in(graph)
    small = [array for array in sources if array.size <= 64]
    numbers = [array for array in small if array.dtype.kind in "iuf" or dtype_name(array) in narrow]
    return (
        len([*every_node(graph.nodes)]),
        len(evaluated.traits) + bool(narrow),  # it stands for the opset that it needs
        len(uses) - len(set(uses)),
        case_dtype(graph) != "float32",
        sum(array.size for array in sources),
        len(graph.constants) + len(graph.outputs),
        sum(abs(x) for array in numbers for x in array.ravel().tolist() if abs(x) < 2**64),
    )


def shrink(
    start: EvaluatedCase,
    still_fails: Callable[[EvaluatedCase], bool | None],
    budget: int,
    keep: frozenset[str] = frozenset(),
    moves: Moves = all_moves,
) -> EvaluatedCase:
    """Return the plainest case found. `still_fails` gives None to stop the search.

    No step adds a trait, so a failure cannot slide into one with another signature, and a new
    failure never turns into a known one. No step removes a trait in `keep`.
    """
    tried = {hash(start.case)}
    # A node that only lays data out shows its own traits once the others are gone.
    possible = start.traits | traits_of(*start[:3], Precedence.LAYOUT)
    # The opset that a narrow dtype needs shows as a trait once the data is float32.
    graph = start.case.graph
    possible |= {f"opset:{plainest_opset(graph.nodes, narrow_dtypes_in(graph))}"}

    def untried(builders: Iterable[GraphBuilder]) -> Iterator[Case]:
        for builder in builders:
            case = builder.case()._replace(earlier=start.case.earlier)
            if case.graph.nodes and hash(case) not in tried and _symbols_agree(case):
                tried.add(hash(case))
                yield case

    def allowed(case: Case) -> EvaluatedCase | None:
        try:
            candidate = EvaluatedCase.of(case)
        except UsageError:  # past the size limit
            return None
        is_valid = isinstance(candidate.expectation, Returns)
        return candidate if is_valid and keep <= candidate.traits <= possible else None

    def lighter(best: EvaluatedCase) -> Iterator[EvaluatedCase]:
        nonlocal budget
        weight = _weight(best)
        for case in untried(moves(best.case, best.values)):
            budget -= size_in_bytes(case) // _BYTES_PER_TRY
            if budget < 0:
                return
            if (candidate := allowed(case)) and _weight(candidate) < weight:
                budget -= 1
                yield candidate

    def shorter_to_write(best: EvaluatedCase) -> Iterator[EvaluatedCase]:
        """These are few, and outside the budget, which a large case uses up at once."""
        return filter(None, map(allowed, untried(formula_moves(best.case))))

    return _descend(_descend(start, lighter, still_fails), shorter_to_write, still_fails)


def _symbols_agree(case: Case) -> bool:
    """A runtime may count on it that dims of one name have one length."""
    lengths = {
        (dim, length)
        for port, feed in zip(case.graph.inputs, case.feeds, strict=True)
        for dim, length in zip(port.dims, feed.shape, strict=True)
        if isinstance(dim, str)
    }
    return len(lengths) == len(dict(lengths))


def _descend(
    best: EvaluatedCase,
    candidates: Callable[[EvaluatedCase], Iterator[EvaluatedCase]],
    still_fails: Callable[[EvaluatedCase], bool | None],
) -> EvaluatedCase:
    """Move to the first candidate that fails, until none does."""
    waiting = candidates(best)
    while (candidate := next(waiting, None)) and (fails := still_fails(candidate)) is not None:
        if fails:
            best, waiting = candidate, candidates(candidate)
    return best
