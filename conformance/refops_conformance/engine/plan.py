"""The units of a run, in order, and the cases in each."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import refops_cases
from refops_conformance.backends.interface import About, about
from refops_conformance.engine.settings import Selection
from refops_conformance.engine.settling import settled
from refops_conformance.expectation.graph import Expectation, Invalid, Returns, expect
from refops_conformance.files.cases import read_cases
from refops_conformance.lowering.graph import lower, reaches_onnx
from refops_conformance.model import DEFAULT_OPSET, PROBES, PROFILES, Case, Graph, UsageError
from refops_conformance.suites.catalogue import (
    NATIVE_SUITES,
    ONLY_NATIVE,
    SUITE_OF,
    SUITES,
    operators_named,
)
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Family

_WRITTEN_PER_UNIT = 20
_LEAST_GRAPHS = 3
WRITTEN, NOT_VALID = "written", "invalid_and_unspecified"


class Unit(NamedTuple):
    op: str
    family: str
    number: int
    cases: tuple[Case, ...] | None = None  # those that its family does not generate
    most_graphs: int | None = None
    most_cases: int | None = None


class Ready(NamedTuple):
    """A case as the backend will see it, and what the oracle says of it as it was written."""

    case: Case
    expectation: Expectation


def selected_ops(selection: Selection) -> list[str]:
    """Return those that were asked for, and that the backend can be given."""
    backend = about(selection.backend)
    possible = [
        op
        for op in SUITES
        if op in backend.native or (backend.takes_onnx and op not in ONLY_NATIVE)
    ]
    named: set[str] = set()
    for name in selection.ops:
        if not (found := {*operators_named(name)} & {*possible}):
            raise UsageError(f"{name!r} cannot be checked here; use one of {', '.join(possible)}")
        named |= found
    return [op for op in possible if op in named or not named]


def _families(op: str, backend: About) -> dict[str, Family]:
    return (NATIVE_SUITES if op in backend.native else SUITES)[op]


def plan(selection: Selection) -> list[Unit]:
    """Each family's units are spread evenly over the run, and its first comes before any second."""
    ops, backend = selected_ops(selection), about(selection.backend)
    paths = selection.cases or [refops_cases.WRITTEN]
    written = [case for case in read_cases(map(Path, paths)) if _can_take(backend, case.graph)]
    units = _written_units(written, ops if selection.ops else None, backend)
    if not selection.cases:
        level, placed = PROFILES.index(selection.profile), []
        for op in ops:
            for position, family in enumerate(_families(op, backend).values()):
                count, most = _extent(family, level, backend)
                brief = None if level else family.smoke_cases
                for n in range(count):
                    share = 1 + n / count if n and family.comes_last else n / count
                    placed.append(((share, position), Unit(op, family.name, n, None, most, brief)))
        units += [unit for _, unit in sorted(placed, key=lambda pair: (pair[0], pair[1][:3]))]
    shard, shards = selection.shard or (1, 1)
    return units[shard - 1 :: shards]


def _extent(family: Family, level: int, backend: About) -> tuple[int, int | None]:
    """Return how many units a family has, and the most graphs in each."""
    if PROFILES[level] == "exhaustive":
        return family.units[level], None
    due = family.units[level] * backend.shares[family.is_bulk]
    count, most = math.ceil(due), backend.most_graphs
    return count, most and max(round(most * due / max(count, 1)), _LEAST_GRAPHS)


def _is_native(backend: About, graph: Graph) -> bool:
    return all(node.op in backend.native for node in graph.nodes)


def _can_take(backend: About, graph: Graph) -> bool:
    as_onnx = backend.takes_onnx and all(reaches_onnx(node.op) for node in graph.nodes)
    return as_onnx or _is_native(backend, graph)


def _bare(graph: Graph) -> Graph:
    """Return the graph without what only ONNX has."""
    constants = tuple(constant._replace(as_node=False) for constant in graph.constants)
    return graph._replace(constants=constants, opset=DEFAULT_OPSET, defaults=())


def _written_units(cases: Iterable[Case], ops: list[str] | None, backend: About) -> list[Unit]:
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        nodes = [node.op for node in case.graph.nodes]
        suites = [op if op in backend.native else SUITE_OF[op] for op in nodes if op in SUITE_OF]
        op = min(suites or nodes, key=lambda op: op == "onnx.Gather")
        # Apart, since input that is not valid may corrupt the process that runs it.
        family = WRITTEN if isinstance(expect(case), Returns) else NOT_VALID
        if ops is None or op in ops:
            groups.setdefault((op, family), []).append(case)
    return [
        Unit(op, family, number, tuple(group[first : first + _WRITTEN_PER_UNIT]))
        for (op, family), group in groups.items()
        for number, first in enumerate(range(0, len(group), _WRITTEN_PER_UNIT))
    ]


def ready_cases(
    unit: Unit,
    seed: int,
    opset: int | None = None,
    default_opset: int = DEFAULT_OPSET,
    backend: str = "",
) -> Iterator[Ready]:
    """Yield the unit's distinct cases. Neighbours with equal graphs get the same graph object.

    `opset` moves every case to that opset, and `default_opset` those that have the default one.
    Left out are a case that does not exist there, and one without a right answer unless it was
    written in ONNX.
    """
    facts = about(backend)
    if unit.cases is not None:
        return _ready(unit.cases, True, opset, default_opset, facts)
    dice = Dice.seeded(f"{seed}/{unit.op}/{unit.family}/{unit.number}")
    cases = _families(unit.op, facts)[unit.family].unit(dice, unit.number)
    ready = _ready(itertools.islice(cases, unit.most_cases), False, opset, default_opset, facts)
    if facts.most_graphs is None:
        return ready
    return map(Ready._make, settled(ready, dice, unit.most_graphs, unit.family == PROBES))


def _ready(
    cases: Iterable[Case], are_given: bool, opset: int | None, default_opset: int, facts: About
) -> Iterator[Ready]:
    feeds_by_graph: dict[Graph, set[object]] = {}
    last, seen = None, set()
    for graph, alike in itertools.groupby(cases, lambda case: case.graph):
        target = opset or (default_opset if graph.opset == DEFAULT_OPSET else graph.opset)
        foreign = any(not node.op.startswith("onnx.") for node in graph.nodes)
        is_native = foreign and _is_native(facts, graph)
        if is_native:
            graph, target = _bare(graph), DEFAULT_OPSET
        elif not _can_take(facts, graph):
            continue
        for written in alike:
            case = written._replace(graph=graph) if is_native else written
            if target != graph.opset:
                case = written._replace(graph=graph._replace(opset=target))
            expectation = expect(case)
            if (foreign or not are_given) and not isinstance(expectation, Returns):
                continue
            if foreign and not is_native:
                case = lower(case)
            # Opset 13 is the first that can express whatever lowering writes.
            is_doubtful = target != graph.opset or (foreign and target < 13)
            if is_doubtful and not _exists(case, written):
                continue
            if case.graph is not last:
                if case.graph != last:
                    last, seen = case.graph, feeds_by_graph.setdefault(case.graph, set())
                case = Case(last, *case[1:])
            count = len(seen)
            seen.add(case[1:] if are_given else case.feeds)
            if len(seen) > count:
                yield Ready(case, expectation)


def _exists(moved: Case, written: Case) -> bool:
    """Return whether a case is still what it was, now that it has another opset or dialect."""
    now, before = expect(moved), expect(written)
    if isinstance(now, Invalid) and isinstance(before, Invalid):
        return now.rule == before.rule
    return type(now) is type(before)
