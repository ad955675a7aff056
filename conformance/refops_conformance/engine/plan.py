"""The units of a run, in order, and the cases in each."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import refops_cases
from refops_conformance.engine.settings import Selection
from refops_conformance.expectation.graph import Expectation, Invalid, Returns, expect
from refops_conformance.files.cases import read_cases
from refops_conformance.lowering import lower, needs_lowering
from refops_conformance.model import DEFAULT_OPSET, PROFILES, Case, Graph
from refops_conformance.suites.catalogue import SUITE_OF, SUITES, operator_named
from refops_conformance.suites.dice import Dice

_WRITTEN_PER_UNIT = 20
WRITTEN, NOT_VALID = "written", "invalid_and_unspecified"


class Unit(NamedTuple):
    op: str
    family: str
    number: int
    cases: tuple[Case, ...] | None = None  # those that its family does not generate


class Ready(NamedTuple):
    """A case as the backend will see it, and what the oracle says of it as it was written."""

    case: Case
    expectation: Expectation


def selected_ops(selection: Selection) -> list[str]:
    named = {operator_named(name) for name in selection.ops}
    return [op for op in SUITES if op in named or not named]


def plan(selection: Selection) -> list[Unit]:
    """Each family's units are spread evenly over the run, and its first comes before any second."""
    ops = selected_ops(selection)
    paths = selection.cases or [refops_cases.WRITTEN]
    units = _written_units(read_cases(map(Path, paths)), ops if selection.ops else None)
    if not selection.cases:
        level, placed = PROFILES.index(selection.profile), []
        for op in ops:
            for position, family in enumerate(SUITES[op].values()):
                count = family.units[level]
                for n in range(count):
                    share = 1 + n / count if n and family.comes_last else n / count
                    placed.append(((share, position), Unit(op, family.name, n)))
        units += [unit for _, unit in sorted(placed)]
    shard, shards = selection.shard or (1, 1)
    return units[shard - 1 :: shards]


def _written_units(cases: Iterable[Case], ops: list[str] | None) -> list[Unit]:
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        nodes = [node.op for node in case.graph.nodes]
        op = next((SUITE_OF[op] for op in nodes if op in SUITE_OF), nodes[0])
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
    unit: Unit, seed: int, opset: int | None = None, default_opset: int = DEFAULT_OPSET
) -> Iterator[Ready]:
    """Yield the unit's distinct cases. Neighbours with equal graphs get the same graph object.

    `opset` moves every case to that opset, and `default_opset` those that have the default one.
    Left out are a case that does not exist there, and one without a right answer unless it was
    written in ONNX.
    """
    cases: Iterable[Case] | None = unit.cases
    if cases is None:
        dice = Dice.seeded(f"{seed}/{unit.op}/{unit.family}/{unit.number}")
        cases = SUITES[unit.op][unit.family].unit(dice, unit.number)
    feeds_by_graph: dict[Graph, set[object]] = {}
    last, seen = None, set()
    for graph, alike in itertools.groupby(cases, lambda case: case.graph):
        target = opset or (default_opset if graph.opset == DEFAULT_OPSET else graph.opset)
        foreign = needs_lowering(graph)
        for written in alike:
            case = written
            if target != graph.opset:
                case = written._replace(graph=graph._replace(opset=target))
            expectation = expect(case)
            if (foreign or unit.cases is None) and not isinstance(expectation, Returns):
                continue
            if foreign:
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
            seen.add(case.feeds if unit.cases is None else case[1:])
            if len(seen) > count:
                yield Ready(case, expectation)


def _exists(moved: Case, written: Case) -> bool:
    """Return whether a case is still what it was, now that it has another opset or dialect."""
    now, before = expect(moved), expect(written)
    if isinstance(now, Invalid) and isinstance(before, Invalid):
        return now.rule == before.rule
    return type(now) is type(before)
